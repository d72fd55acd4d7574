//! Borrowed dense tables of either float type, in either memory order.

use std::ops::Mul;

use crate::error::{Result, require};

/// Rows of a row-major table that are read together, and so stay in the nearest cache.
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
    pub(super) fn value(&self, row: usize, column: usize) -> f64 {
        widen(self.values[row * self.row_stride + column * self.column_stride])
    }

    #[inline]
    pub(super) fn column(&self, column: usize, rows: &[u32]) -> impl Iterator<Item = f64> {
        let (values, stride) = (&self.values[column * self.column_stride..], self.row_stride);
        rows.iter().map(move |&row| widen(values[row as usize * stride]))
    }

    /// Fills each buffer with one column's values at `rows`.
    pub(super) fn read(&self, columns: &[u32], rows: &[u32], buffers: &mut [Vec<f64>]) {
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
pub(super) fn widen(value: impl Float) -> f64 {
    value.into() + 0.0
}
