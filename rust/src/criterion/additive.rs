//! Criteria that need only a few sums over a group of rows, and so can use histograms.

use std::ops::{AddAssign, SubAssign};

use super::{Criterion, Cursor, Summary};
use crate::runtime::simd::vectorized_if_long;
use crate::wire::Wire;

pub trait Additive: Criterion<Cursor: GroupCursor<Cell = Self::Cell>> {
    /// The units in which a node's rows are turned into integers.
    type Scale: Clone + Send + Sync;
    /// A running sum. A group of rows is summed in [`Self::width`] of them.
    type Cell: Copy + Default + AddAssign + SubAssign + Send + Sync + Wire;

    fn scale(&self, node: &Summary<Self::Detail>) -> Self::Scale;

    /// Whether an ancestor's scale is still fine enough for this node.
    fn can_inherit(&self, scale: &Self::Scale, node: &Summary<Self::Detail>) -> bool;

    fn sample(&self, scale: &Self::Scale, target: Self::Target) -> Self::Sample;

    /// Replaces `samples` with one for each of the `targets`.
    #[inline]
    fn sample_all(
        &self,
        scale: &Self::Scale,
        targets: &[Self::Target],
        samples: &mut Vec<Self::Sample>,
    ) {
        let Some(&first) = targets.first() else { return samples.clear() };
        samples.resize(targets.len(), self.sample(scale, first));
        vectorized_if_long(
            targets.len(),
            #[inline(always)]
            || {
                let scale = &scale.clone();
                samples
                    .iter_mut()
                    .zip(targets)
                    .for_each(|(to, &target)| *to = self.sample(scale, target));
            },
        );
    }

    fn width(&self) -> usize;

    /// Adds a row to the group whose cells begin at `start`.
    fn tally(&self, cells: &mut [Self::Cell], start: usize, sample: Self::Sample);

    fn rows_in(&self, group: &[Self::Cell]) -> usize;

    /// A cursor with all of the node's rows, which sum to `totals`, on its right.
    fn cursor(
        &self,
        node: &Summary<Self::Detail>,
        scale: &Self::Scale,
        totals: &[Self::Cell],
    ) -> Self::Cursor;

    /// [`Criterion::measure`], in the node's own scale.
    #[inline]
    fn measure_by_sums(
        &self,
        node: &Summary<Self::Detail>,
        targets: &[Self::Target],
        samples: &mut Vec<Self::Sample>,
    ) -> Self::Cursor {
        let scale = self.scale(node);
        self.sample_all(&scale, targets, samples);
        let (mut few, mut many) = ([Self::Cell::default(); 2], Vec::new());
        let totals = few.get_mut(..self.width()).unwrap_or_else(|| {
            many.resize(self.width(), Self::Cell::default());
            &mut many
        });
        samples.iter().for_each(|&sample| self.tally(totals, 0, sample));
        self.cursor(node, &scale, totals)
    }
}

/// A cursor that can take a summed group of rows at once.
pub trait GroupCursor: Cursor {
    type Cell;

    fn take_group(&mut self, group: &[Self::Cell]);

    /// At least the gain of any cut that takes some, all or none of `bin` to the left.
    /// The work stops at the first bound that is below `enough`.
    fn bound(&self, bin: &[Self::Cell], enough: f64) -> f64;
}

/// Adds `part` to `cells`, element by element.
pub fn add_cells<T: Copy + AddAssign>(cells: &mut [T], part: &[T]) {
    for (cell, &extra) in cells.iter_mut().zip(part) {
        *cell += extra;
    }
}

/// The sum of two tallies.
pub fn merged<T: Copy + AddAssign>(mut cells: Vec<T>, part: Vec<T>) -> Vec<T> {
    add_cells(&mut cells, &part);
    cells
}
