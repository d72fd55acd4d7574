//! The copy of a table that extra trees read.

use super::LANES;
use crate::data::{Float, Table, in_other_order};
use crate::runtime::memory;
use crate::runtime::simd::vectorized;
use crate::runtime::threads::Workers;

/// About the size of a core's own cache.
const CACHE_BYTES: usize = 1 << 20;

/// A copy of a table in the narrower type that holds it exactly.
pub enum NarrowTable {
    F32(BothOrders<f32>),
    F64(BothOrders<f64>),
}

/// A table's values by row for small nodes, and by column for large ones.
pub struct BothOrders<T> {
    /// Padded, so that whole vectors can be read from the last row.
    by_row: Vec<T>,
    by_column: Vec<T>,
    n_rows: usize,
    pub n_columns: usize,
}

impl NarrowTable {
    /// `None` if the table has an infinity, since lanes keep only one range for each column.
    pub fn new(table: &Table, workers: Workers) -> Option<Self> {
        let is_narrow = |value: f64| value.is_finite() & (f64::from(value as f32) == value);
        let wide = || BothOrders::copy(table, workers, f64::is_finite).map(Self::F64);
        BothOrders::copy(table, workers, is_narrow).map(Self::F32).or_else(wide)
    }
}

impl<T: Float> BothOrders<T> {
    /// `None` unless every present value `fits`.
    fn copy(table: &Table, workers: Workers, fits: impl Fn(f64) -> bool + Sync) -> Option<Self> {
        let (n_rows, n_columns) = (table.n_rows(), table.n_columns());
        memory::ensure(n_rows * n_columns * size_of::<T>(), "a copy of the table");
        let mut by_row = vec![T::default(); n_rows * n_columns + LANES];
        let (columns, share) = (Vec::from_iter(0..n_columns as u32), workers.share(n_rows));
        let tasks = by_row[..n_rows * n_columns].chunks_mut(share * n_columns).enumerate();
        let are_copied = workers.map(tasks, |(task, part)| {
            let mut wide = vec![0.0; n_columns];
            vectorized!((task * share..).zip(part.chunks_mut(n_columns)).all(
                #[inline(always)]
                |(row, own)| {
                    table.read_rows(&[row as u32], &columns, &mut wide);
                    own.iter_mut().zip(&wide).for_each(|(to, &from)| *to = T::nearest(from));
                    wide.iter().fold(true, |all, &value| all & (value.is_nan() | fits(value)))
                }
            ))
        });
        are_copied.into_iter().all(|is_copied| is_copied).then(|| {
            let by_column = in_other_order(&by_row[..n_rows * n_columns], n_columns, 0, workers);
            Self { by_row, by_column, n_rows, n_columns }
        })
    }

    /// Whether a node's rows would outgrow the cache, so that reading all columns costs too much.
    pub fn is_large(&self, n_rows: usize) -> bool {
        n_rows * self.n_columns * size_of::<T>() > CACHE_BYTES
    }

    #[inline(always)]
    pub fn lanes(&self, row: u32, first_column: usize) -> &[T; LANES] {
        let rest = &self.by_row[row as usize * self.n_columns + first_column..];
        rest.first_chunk().expect("the values are padded")
    }

    /// Appends the column's values at `rows`.
    #[inline]
    pub fn gather(&self, feature: u32, rows: &[u32], values: &mut Vec<f64>) {
        let (column, step) = match self.is_large(rows.len()) {
            true => (&self.by_column[feature as usize * self.n_rows..], 1),
            false => (&self.by_row[feature as usize..], self.n_columns),
        };
        values.extend(rows.iter().map(|&row| column[row as usize * step].into()));
    }
}
