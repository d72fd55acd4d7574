//! Rows fetched from the table and sorted for one scan.

use super::{Gap, Moves};
use crate::criterion::Cursor;
use crate::data::Sorter;

/// Values with their samples, lowest first and missing last. Its buffers are reused.
pub struct SortedRows<S> {
    rows: Vec<(f64, S)>,
    n_present: usize,
    sorter: Sorter,
}

impl<S> Default for SortedRows<S> {
    fn default() -> Self {
        Self { rows: Vec::new(), n_present: 0, sorter: Sorter::default() }
    }
}

impl<S: Copy> SortedRows<S> {
    pub fn fill(&mut self, values: &[f64], sample_of: impl Fn(usize) -> S) {
        self.rows.clear();
        self.rows.reserve_exact(values.len());
        self.rows.extend(self.sorter.order(values).map(|row| (values[row], sample_of(row))));
        self.n_present = self.rows.partition_point(|(value, _)| !value.is_nan());
    }

    /// Takes the rows in `range`, which follow the value `previous` if there is one.
    /// Returns the last value taken.
    #[inline]
    pub fn take_range<K: Cursor<Sample = S>>(
        &self,
        range: std::ops::Range<usize>,
        mut previous: Option<f64>,
        cursor: &mut K,
        at_cut: &mut impl FnMut(&K, Gap),
    ) -> Option<f64> {
        for &(upper, sample) in &self.rows[range] {
            if let Some(lower) = previous.filter(|&lower| lower != upper) {
                at_cut(cursor, Gap { lower, upper });
            }
            cursor.take_row(sample);
            previous = Some(upper);
        }
        previous
    }
}

impl<K: Cursor<Sample: Copy>> Moves<K> for SortedRows<K::Sample> {
    type Place = Gap;

    fn has_missing(&self) -> bool {
        self.n_present < self.rows.len()
    }

    #[inline]
    fn take_missing(&self, cursor: &mut K) {
        self.rows[self.n_present..].iter().for_each(|&(_, sample)| cursor.take_row(sample));
    }

    #[inline]
    fn take_present(&self, cursor: &mut K, mut at_cut: impl FnMut(&K, Gap)) {
        self.take_range(0..self.n_present, None, cursor, &mut at_cut);
    }
}
