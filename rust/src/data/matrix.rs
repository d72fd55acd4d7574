//! Borrowed dense tables of either float type, in either memory order.

use std::ops::Mul;

use crate::error::{Result, require};

/// A tile that is read together, so that each cache line of a row-major table comes once.
const COLUMNS_PER_READ: usize = 32;
const ROWS_PER_READ: usize = 64;
const CACHE_LINE: usize = 64;

/// A type that a table is read in. Widening to `f64` is exact, so nothing is narrowed.
pub trait Float: Copy + PartialOrd + Mul<Output = Self> + Into<f64> + Send + Sync {
    /// The largest value of this type that is at most `value`; NaN for NaN.
    fn at_most(value: f64) -> Self;
}

impl Float for f64 {
    fn at_most(value: f64) -> Self {
        value
    }
}

impl Float for f32 {
    fn at_most(value: f64) -> Self {
        let nearest = value as f32;
        if f64::from(nearest) > value { nearest.next_down() } else { nearest }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    RowMajor,
    ColumnMajor,
}

#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, T> {
    pub(crate) values: &'a [T],
    pub(crate) n_rows: usize,
    pub(crate) n_columns: usize,
    pub(crate) row_stride: usize,
    pub(crate) column_stride: usize,
}

impl<'a, T: Float> Matrix<'a, T> {
    pub fn new(values: &'a [T], n_rows: usize, n_columns: usize, order: Order) -> Result<Self> {
        require!(
            n_rows.checked_mul(n_columns) == Some(values.len()),
            "{} values do not fill {n_rows} rows of {n_columns} columns",
            values.len()
        );
        let (row_stride, column_stride) = match order {
            Order::RowMajor => (n_columns, 1),
            Order::ColumnMajor => (1, n_rows),
        };
        Ok(Self { values, n_rows, n_columns, row_stride, column_stride })
    }

    #[inline]
    fn value(&self, row: usize, column: usize) -> f64 {
        widen(self.values[row * self.row_stride + column * self.column_stride])
    }

    #[inline]
    fn column(&self, column: usize, rows: &[u32]) -> impl Iterator<Item = f64> {
        let (values, stride) = (&self.values[column * self.column_stride..], self.row_stride);
        rows.iter().map(move |&row| widen(values[row as usize * stride]))
    }

    /// Fills each buffer with one column's values at `rows`.
    fn read(&self, columns: &[u32], rows: &[u32], buffers: &mut [Vec<f64>]) {
        for values in &mut *buffers {
            values.clear();
            values.reserve(rows.len());
        }
        let is_row_major = self.column_stride == 1;
        for rows in rows.chunks(if is_row_major { ROWS_PER_READ } else { usize::MAX }) {
            if is_row_major {
                self.warm(columns, rows);
            }
            for (&column, values) in columns.iter().zip(&mut *buffers) {
                values.extend(self.column(column as usize, rows));
            }
        }
    }

    /// Brings a tile into the cache in order of address, which takes half the time of
    /// letting it arrive column by column.
    fn warm(&self, columns: &[u32], rows: &[u32]) {
        let (step, mut all_zero) = (CACHE_LINE / size_of::<T>(), true);
        for &row in rows {
            let row = &self.values[row as usize * self.row_stride..];
            for &column in columns.iter().step_by(step).chain(columns.last()) {
                all_zero &= row[column as usize].into() == 0.0;
            }
        }
        std::hint::black_box(all_zero);
    }
}

/// Adding zero turns -0.0 into 0.0, so that equal values have equal bits.
#[inline]
fn widen(value: impl Float) -> f64 {
    value.into() + 0.0
}

/// The features, with their type chosen at run time so that the engine is compiled once.
#[derive(Clone, Copy, Debug)]
pub enum Table<'a> {
    F32(Matrix<'a, f32>),
    F64(Matrix<'a, f64>),
}

impl Table<'_> {
    pub fn n_rows(&self) -> usize {
        match self {
            Self::F32(matrix) => matrix.n_rows,
            Self::F64(matrix) => matrix.n_rows,
        }
    }

    pub fn n_columns(&self) -> usize {
        match self {
            Self::F32(matrix) => matrix.n_columns,
            Self::F64(matrix) => matrix.n_columns,
        }
    }

    #[inline]
    pub fn value(&self, row: usize, column: usize) -> f64 {
        match self {
            Self::F32(matrix) => matrix.value(row, column),
            Self::F64(matrix) => matrix.value(row, column),
        }
    }

    /// Appends the column's values at `rows`.
    pub fn gather(&self, column: usize, rows: &[u32], values: &mut Vec<f64>) {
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
            let buffers = &mut buffers[..columns.len()];
            match self {
                Self::F32(matrix) => matrix.read(columns, rows, buffers),
                Self::F64(matrix) => matrix.read(columns, rows, buffers),
            }
            (first..).zip(buffers).for_each(|(position, values)| visit(position, values));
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
        }
    }
}
