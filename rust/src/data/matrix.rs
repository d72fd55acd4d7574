//! Borrowed dense tables of either float type, in either memory order.

use super::transpose;
use crate::error::{Result, require};
use crate::runtime::simd::{MOST_LANES, prefetch};

/// A type that a table is read in. Widening to `f64` is exact, so nothing is narrowed.
pub trait Float: Copy + Default + PartialOrd + Into<f64> + Send + Sync {}

impl Float for f32 {}
impl Float for f64 {}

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
    pub fn value(&self, row: usize, column: usize) -> f64 {
        widen(self.values[row * self.row_stride + column * self.column_stride])
    }

    #[inline(always)]
    pub(super) fn expect_value(&self, row: usize, column: usize) {
        prefetch(self.values, row * self.row_stride + column * self.column_stride);
    }

    #[inline]
    pub(super) fn column(&self, column: usize, rows: &[u32]) -> impl Iterator<Item = f64> {
        let (values, stride) = (&self.values[column * self.column_stride..], self.row_stride);
        rows.iter().map(move |&row| widen(values[row as usize * stride]))
    }

    /// Writes each row's `columns`, which are in increasing order, to the next of the `parts`.
    #[inline]
    pub(super) fn read_rows<'p>(
        &self,
        rows: &[u32],
        columns: &[u32],
        parts: impl Iterator<Item = &'p mut [f64]>,
    ) {
        let starts = rows.iter().map(|&row| row as usize * self.row_stride);
        // Both ends of every row are asked for first, so that the waits for them overlap.
        for start in starts.clone() {
            prefetch(self.values, start);
            prefetch(self.values, start + self.row_stride - 1);
        }
        for (row, values) in starts.map(|start| &self.values[start..]).zip(parts) {
            if self.column_stride == 1 && columns.len() == self.n_columns {
                values
                    .iter_mut()
                    .zip(&row[..columns.len()])
                    .for_each(|(to, &from)| *to = widen(from));
            } else {
                for (value, &column) in values.iter_mut().zip(columns) {
                    *value = widen(row[column as usize * self.column_stride]);
                }
            }
        }
    }

    /// Fills each buffer with one column's values at `rows`. The `columns` are in increasing order.
    pub(super) fn read(&self, columns: &[u32], rows: &[u32], buffers: &mut [Vec<f64>]) {
        if self.column_stride == 1 {
            let span = columns.last().map_or(0, |last| last - columns[0]) as usize;
            match columns.len() {
                0 | 1 => {}
                2 => return self.read_few::<2>(columns, rows, buffers),
                3 => return self.read_few::<3>(columns, rows, buffers),
                4 => return self.read_few::<4>(columns, rows, buffers),
                5 => return self.read_few::<5>(columns, rows, buffers),
                6 => return self.read_few::<6>(columns, rows, buffers),
                7 => return self.read_few::<7>(columns, rows, buffers),
                8 if span > 2 * MOST_LANES => return self.read_few::<8>(columns, rows, buffers),
                _ => return transpose::read(self, columns, rows, buffers),
            }
        }
        for (&column, values) in columns.iter().zip(buffers) {
            values.clear();
            values.extend(self.column(column as usize, rows));
        }
    }

    /// A few columns of a row-major matrix are read quickest a row at a time.
    fn read_few<const N: usize>(&self, columns: &[u32], rows: &[u32], buffers: &mut [Vec<f64>]) {
        let columns: [u32; N] = std::array::from_fn(|position| columns[position]);
        let buffers = buffers.first_chunk_mut::<N>().expect("each column has a buffer");
        let mut buffers = buffers.each_mut().map(|values| {
            values.resize(rows.len(), 0.0);
            &mut values[..rows.len()]
        });
        for (position, &row) in rows.iter().enumerate() {
            let row = &self.values[row as usize * self.n_columns..][..self.n_columns];
            for (values, column) in buffers.iter_mut().zip(columns) {
                values[position] = widen(row[column as usize]);
            }
        }
    }
}

/// Adding zero turns -0.0 into 0.0, so that equal values have equal bits.
#[inline]
pub(super) fn widen(value: impl Float) -> f64 {
    value.into() + 0.0
}
