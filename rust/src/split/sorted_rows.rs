//! A column's rows in order of value, fetched for one scan.

use std::ops::Range;

use super::{Gap, Moves};
use crate::criterion::Cursor;
use crate::data::Sorter;
use crate::tree::Side;

/// Values with their samples, lowest first and missing last. Its buffers are reused.
pub struct SortedRows<S> {
    rows: Vec<(f64, S)>,
    n_present: usize,
    /// Whether the node has other rows, whose value is zero.
    has_zeros: bool,
    sorter: Sorter,
}

impl<S> Default for SortedRows<S> {
    fn default() -> Self {
        Self { rows: Vec::new(), n_present: 0, has_zeros: false, sorter: Sorter::default() }
    }
}

impl<S: Copy> SortedRows<S> {
    pub fn sort(&mut self, values: &[f64], sample_of: impl Fn(usize) -> S) {
        self.rows.clear();
        self.rows.reserve_exact(values.len());
        self.rows.extend(self.sorter.sort(values).map(|(row, value)| (value, sample_of(row))));
        self.finish(false);
    }

    /// Takes the non-zero rows of a node of `n_rows`, which are in order already.
    #[inline]
    pub fn copy_nonzeros(&mut self, rows: impl Iterator<Item = (f64, S)>, n_rows: usize) {
        self.rows.clear();
        rows.for_each(|row| self.rows.push(row));
        self.finish(self.rows.len() < n_rows);
    }

    #[inline]
    fn finish(&mut self, has_zeros: bool) {
        let n_missing = self.rows.iter().rev().take_while(|(value, _)| value.is_nan()).count();
        (self.n_present, self.has_zeros) = (self.rows.len() - n_missing, has_zeros);
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Takes the rows in `range`, which follow the value `previous` if there is one.
    /// Returns the last value taken.
    #[inline]
    pub fn take_range<K: Cursor<Sample = S>>(
        &self,
        range: Range<usize>,
        mut previous: Option<f64>,
        cursor: &mut K,
        at_cut: &mut impl FnMut(&mut K, Gap),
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

    #[inline]
    fn take_all<K: Cursor<Sample = S>>(&self, range: Range<usize>, cursor: &mut K) {
        cursor.take_rows(self.rows[range].iter().map(|&(_, sample)| sample));
    }
}

impl<K: Cursor> Moves<K> for SortedRows<K::Sample> {
    type Place = Gap;

    #[inline]
    fn has_missing(&self) -> bool {
        self.n_present < self.rows.len()
    }

    #[inline]
    fn take_missing(&self, cursor: &mut K) {
        self.take_all(self.n_present..self.rows.len(), cursor);
    }

    #[inline(always)]
    fn take_present(
        &self,
        missing: Option<Side>,
        cursor: &mut K,
        mut at_cut: impl FnMut(&mut K, Gap),
    ) {
        let (mut first, mut previous) = (0, None);
        if self.has_zeros {
            first = self.rows.iter().take_while(|(value, _)| *value < 0.0).count();
            if let Some(lower) = self.take_range(0..first, None, cursor, &mut at_cut) {
                at_cut(cursor, Gap { lower, upper: 0.0 });
            }
            // After the zeros, the left side is everything that is not on the right.
            let end = if missing == Some(Side::Right) { self.rows.len() } else { self.n_present };
            cursor.rewind();
            self.take_all(first..end, cursor);
            cursor.mirror();
            previous = Some(0.0);
        }
        // No cut follows the greatest value, which in a small sparse node is often the only one.
        let rest = &self.rows[first..self.n_present];
        let Some(&(upper, _)) = rest.last() else { return };
        let end = self.n_present - rest.iter().rev().take_while(|row| row.0 == upper).count();
        let lower = self.take_range(first..end, previous, cursor, &mut at_cut);
        if let Some(lower) = lower.filter(|&lower| lower != upper) {
            at_cut(cursor, Gap { lower, upper });
        }
        if missing == Some(Side::Right) {
            self.take_all(end..self.n_present, cursor);
        }
    }
}
