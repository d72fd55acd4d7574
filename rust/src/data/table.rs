//! The features, however they are stored.

use super::{Column, Compressed, Matrix};
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::memory;
use crate::runtime::threads::Workers;

/// Columns read together, so that each cache line of a row-major table comes once.
const COLUMNS_PER_READ: usize = 32;

/// The features, with their type chosen at run time so that the engine is compiled once.
#[derive(Clone, Copy, Debug)]
pub enum Table<'a> {
    F32(Matrix<'a, f32>),
    F64(Matrix<'a, f64>),
    /// There is at least one, and all have the same length.
    Columns(&'a [Column<'a>]),
    Sparse(Compressed<'a>),
}

impl Table<'_> {
    pub fn n_rows(&self) -> usize {
        match self {
            Self::F32(matrix) => matrix.n_rows,
            Self::F64(matrix) => matrix.n_rows,
            Self::Columns(columns) => columns[0].n_rows(),
            Self::Sparse(matrix) => matrix.n_rows,
        }
    }

    pub fn n_columns(&self) -> usize {
        match self {
            Self::F32(matrix) => matrix.n_columns,
            Self::F64(matrix) => matrix.n_columns,
            Self::Columns(columns) => columns.len(),
            Self::Sparse(matrix) => matrix.n_columns,
        }
    }

    /// How many values are stored.
    pub fn n_values(&self) -> usize {
        match self {
            Self::Sparse(matrix) => matrix.n_stored(),
            _ => self.n_rows() * self.n_columns(),
        }
    }

    #[inline]
    pub fn value(&self, row: usize, column: usize) -> f64 {
        match self {
            Self::F32(matrix) => matrix.value(row, column),
            Self::F64(matrix) => matrix.value(row, column),
            Self::Columns(columns) => columns[column].value(row),
            Self::Sparse(matrix) => matrix.value(row, column),
        }
    }

    /// Starts to bring a value of a matrix, and its neighbours, into the cache.
    #[inline(always)]
    pub fn expect_value(&self, row: usize, column: usize) {
        match self {
            Self::F32(matrix) => matrix.expect_value(row, column),
            Self::F64(matrix) => matrix.expect_value(row, column),
            Self::Columns(_) | Self::Sparse(_) => {}
        }
    }

    /// Whether the column has two different values at `rows`, counting missing as a value.
    pub fn varies<'r>(&self, column: u32, rows: impl IntoIterator<Item = &'r u32>) -> bool {
        any_differ(rows.into_iter().map(|&row| self.value(row as usize, column as usize)))
    }

    /// Appends the column's values at `rows`.
    pub fn gather(&self, column: usize, rows: &[u32], values: &mut Vec<f64>) {
        checkpoint_if_long(rows.len());
        self.map_column(column, rows, values, |value| value);
    }

    /// Calls `visit` with each column's position in `columns`, and its values at `rows`.
    /// `buffers` are only for reuse.
    #[inline]
    pub fn for_each_column(
        &self,
        columns: &[u32],
        rows: &[u32],
        buffers: &mut Vec<Vec<f64>>,
        mut visit: impl FnMut(usize, &[f64]),
    ) {
        buffers.resize(COLUMNS_PER_READ, Vec::new());
        for (first, columns) in
            (0..).step_by(COLUMNS_PER_READ).zip(columns.chunks(COLUMNS_PER_READ))
        {
            if first > 0 {
                checkpoint_if_long(rows.len() * 4);
            }
            let buffers = &mut buffers[..columns.len()];
            self.read_columns(columns, rows, buffers);
            (first..).zip(buffers).for_each(|(position, values)| visit(position, values));
        }
    }

    /// Fills each buffer with one column's values at `rows`. The `columns` are in increasing order.
    #[inline]
    pub fn read_columns(&self, columns: &[u32], rows: &[u32], buffers: &mut [Vec<f64>]) {
        match self {
            Self::F32(matrix) => matrix.read(columns, rows, buffers),
            Self::F64(matrix) => matrix.read(columns, rows, buffers),
            Self::Columns(_) | Self::Sparse(_) => {
                for (&column, values) in columns.iter().zip(buffers) {
                    values.clear();
                    self.gather(column as usize, rows, values);
                }
            }
        }
    }

    /// What `convert` makes of each column's values.
    pub fn map_whole_columns<R: Send>(
        &self,
        workers: Workers,
        convert: impl Fn(&[f64]) -> R + Sync,
    ) -> Vec<R> {
        let (n_rows, per_task) = (self.n_rows(), self.columns_per_task(workers));
        memory::ensure(workers.threads() * per_task * n_rows * 8, "the table's columns");
        let rows = Vec::from_iter(0..n_rows as u32);
        let columns = Vec::from_iter(0..self.n_columns() as u32);
        let by_task = workers.map(columns.chunks(per_task), |columns| {
            let mut results = Vec::new();
            self.for_each_column(columns, &rows, &mut Vec::new(), |_, values| {
                results.push(convert(values))
            });
            results
        });
        by_task.into_iter().flatten().collect()
    }

    /// Whole columns that one task reads, so that each cache line of a row-major table comes few times.
    pub fn columns_per_task(&self, workers: Workers) -> usize {
        workers.share(self.n_columns()).min((4096 / self.n_rows()).max(8))
    }

    /// Writes the `columns` of each of the `rows` to the start of its equal part of `values`.
    pub fn read_rows(&self, rows: &[u32], columns: &[u32], values: &mut [f64]) {
        let width = values.len() / rows.len();
        match self {
            Self::F32(matrix) => matrix.read_rows(rows, columns, values.chunks_exact_mut(width)),
            Self::F64(matrix) => matrix.read_rows(rows, columns, values.chunks_exact_mut(width)),
            Self::Columns(all) => {
                for (place, &column) in columns.iter().enumerate() {
                    all[column as usize].read(rows, values[place..].iter_mut().step_by(width));
                }
            }
            Self::Sparse(matrix) => {
                for (&row, values) in rows.iter().zip(values.chunks_exact_mut(width)) {
                    for (value, &column) in values.iter_mut().zip(columns) {
                        *value = matrix.value(row as usize, column as usize);
                    }
                }
            }
        }
    }

    /// Appends `convert` of the column's values at `rows`.
    #[inline]
    pub fn map_column<R>(
        &self,
        column: usize,
        rows: &[u32],
        results: &mut Vec<R>,
        convert: impl Fn(f64) -> R,
    ) {
        match self {
            Self::F32(matrix) => results.extend(matrix.column(column, rows).map(convert)),
            Self::F64(matrix) => results.extend(matrix.column(column, rows).map(convert)),
            Self::Columns(columns) => columns[column].map(rows, results, convert),
            Self::Sparse(matrix) => {
                results.extend(rows.iter().map(|&row| convert(matrix.value(row as usize, column))))
            }
        }
    }
}

/// Whether two of the values differ. NaN equals only NaN.
pub fn any_differ(mut values: impl Iterator<Item = f64>) -> bool {
    values.next().is_some_and(|first| {
        values.any(|value| value != first && !(value.is_nan() && first.is_nan()))
    })
}
