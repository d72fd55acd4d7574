//! Criteria that need only a few sums over a group of rows, and so can use histograms.

use super::passes::AtHand;
use super::sum::Sum;
use super::{Blocks, Criterion, GroupCursor, Passes, Summary};
use crate::runtime::simd::vectorized_if_long;

pub trait Additive: Criterion<Cursor: GroupCursor<Cell = Self::Cell>> {
    /// What a pass over some of a node's rows adds up, towards its summary.
    type Totals: Send;
    /// The units in which a node's rows are turned into integers.
    type Scale: Clone + Send + Sync;
    /// A running sum. A group of rows is summed in [`Self::width`] of them.
    type Cell: Sum;

    /// [`Criterion::summarize`] for rows that may be elsewhere. It stops at the first pass that
    /// is pending, and asks for the same passes in the same order each time that it is called.
    fn summarize_in_passes<P: Passes<Self::Target, Self::Totals>>(
        &self,
        rows: &mut P,
    ) -> Result<Summary<Self::Detail>, P::Pending>;

    #[inline]
    fn summarize_at_hand(&self, targets: &impl Blocks<Self::Target>) -> Summary<Self::Detail> {
        let Ok(node) = self.summarize_in_passes(&mut AtHand(targets));
        node
    }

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

    /// How many cells a group of rows takes.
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
}
