//! Borrowed dense tables of either float type, in either memory order.

use super::transpose;
use crate::error::{Result, require};
use crate::runtime::simd::{MOST_LANES, prefetch};

/// A type that a table is read in. Widening to `f64` is exact, so nothing is narrowed.
pub trait Float: Copy + Default + PartialOrd + Into<f64> + Send + Sync {
    /// The largest value of this type that is at most `value`; NaN for NaN.
    fn at_most(value: f64) -> Self;

    fn nearest(value: f64) -> Self;

    #[inline(always)]
    fn is_missing(self) -> bool {
        self.partial_cmp(&self).is_none()
    }
}

impl Float for f64 {
    #[inline]
    fn nearest(value: f64) -> Self {
        value
    }

    #[inline]
    fn at_most(value: f64) -> Self {
        value
    }
}

impl Float for f32 {
    #[inline]
    fn nearest(value: f64) -> Self {
        value as f32
    }

    #[inline]
    fn at_most(value: f64) -> Self {
        let nearest = value as f32;
        // One step down in value is one step in the bits, towards zero only if the sign is plus.
        let (bits, is_above) = (nearest.to_bits() as i32, i32::from(f64::from(nearest) > value));
        f32::from_bits((bits - is_above * (bits >> 31 | 1)) as u32)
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
    pub fn value(&self, row: usize, column: usize) -> f64 {
        widen(self.values[row * self.row_stride + column * self.column_stride])
    }

    #[inline]
    pub(super) fn column(&self, column: usize, rows: &[u32]) -> impl Iterator<Item = f64> {
        let (values, stride) = (&self.values[column * self.column_stride..], self.row_stride);
        rows.iter().map(move |&row| widen(values[row as usize * stride]))
    }

    /// Starts to fetch both ends of each row, so that the waits for them overlap.
    #[inline]
    pub(super) fn prefetch_rows(&self, rows: &[u32]) {
        for start in rows.iter().map(|&row| row as usize * self.row_stride) {
            prefetch(self.values, start);
            prefetch(self.values, start + self.row_stride - 1);
        }
    }

    /// The `columns` are in increasing order.
    #[inline]
    pub(super) fn read_row(&self, row: usize, columns: &[u32], values: &mut [f64]) {
        let row = &self.values[row * self.row_stride..];
        if self.column_stride == 1 && columns.len() == self.n_columns {
            values.iter_mut().zip(&row[..columns.len()]).for_each(|(to, &from)| *to = widen(from));
        } else {
            for (value, &column) in values.iter_mut().zip(columns) {
                *value = widen(row[column as usize * self.column_stride]);
            }
        }
    }

    /// Fills each buffer with one column's values at `rows`. The `columns` are in increasing order.
    pub(super) fn read(&self, columns: &[u32], rows: &[u32], buffers: &mut [Vec<f64>]) {
        if self.column_stride == 1 && self.n_columns >= MOST_LANES {
            return transpose::read(self, columns, rows, buffers);
        }
        for (&column, values) in columns.iter().zip(buffers) {
            values.clear();
            values.extend(self.column(column as usize, rows));
        }
    }
}

/// Adding zero turns -0.0 into 0.0, so that equal values have equal bits.
#[inline]
pub(super) fn widen(value: impl Float) -> f64 {
    value.into() + 0.0
}
