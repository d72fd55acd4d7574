//! Ruling out most of each column from a coarser histogram, in which neighbouring bins form blocks.
//!
//! Scoring and bounding every bin is most of the work in a node of a few thousand rows. Blocks
//! are treated as bins are, but there are an eighth as many.

use std::iter::once;
use std::ops::Range;

use super::bin_set::BinSet;
use super::histogram::ColumnSums;
use super::search::{BinMoves, Search};
use crate::criterion::Additive;
use crate::split::{Gap, Shortlist, SortedRows, scan};

/// Where each block ends, of 256 bins. A few rows can gain most at either end of a column, so the
/// blocks must be short there to rule anything out.
const ENDS: [usize; 28] = [
    1, 2, 4, 7, 11, 17, 25, 35, 47, 61, 76, 92, 110, 128, 146, 164, 180, 195, 209, 221, 231, 239,
    245, 249, 252, 254, 255, 256,
];

/// A column, and those of its bins that may hold the best cut, or lie beside it.
pub type InPlay = (usize, BinSet);

impl<C: Additive> Search<'_, C> {
    /// What is in play of these `columns`, in their order. Raises the floor of the `shortlist`,
    /// which is empty, to just below a cut that they are known to have.
    pub(super) fn in_play(
        &self,
        columns: &[usize],
        cursor: &mut C::Cursor,
        shortlist: &mut Shortlist<Gap>,
    ) -> Vec<InPlay> {
        let (criterion, tuning) = (self.query.context.criterion, self.query.context.tuning);
        let n_bins = |column: usize| self.encoding.columns[column].bins.missing_code();
        let whole = columns.iter().map(|&column| (column, BinSet::FULL));
        let (long, mut kept): (Vec<_>, Vec<_>) =
            whole.partition(|&(column, _)| 4 * n_bins(column) > tuning.max_bins);
        if long.is_empty() {
            return kept;
        }
        let length = (ENDS.len() + 1) * criterion.width();
        let mut cells = vec![C::Cell::default(); long.len() * length];
        for (&(column, _), blocks) in long.iter().zip(cells.chunks_exact_mut(length)) {
            sum_blocks(&self.sums(column), blocks);
        }
        let blocks = || {
            long.iter()
                .zip(cells.chunks(length).map(|cells| ColumnSums::new(criterion, None, cells)))
        };

        let (mut edges, rows) = (shortlist.offshoot(), &SortedRows::default());
        for (&(column, ref scored), sums) in blocks() {
            let moves = BinMoves { sums, scored, opened: &BinSet::EMPTY, rows };
            scan(column, &moves, &self.limits(column), cursor, &mut edges);
        }
        self.scan_edges(&kept, cursor, &mut edges);
        // A short column whose bins are single values has no cuts but those just scanned.
        kept.retain(|&(column, _)| {
            !self.encoding.columns[column].is_exact
                || edges.finalists().any(|found| found.slot == column)
        });
        for (&(column, _), sums) in blocks() {
            let mut bins = BinSet::EMPTY;
            self.bound_bins(
                column,
                &sums,
                &BinSet::FULL,
                edges.safe_floor(),
                cursor,
                |block, _| {
                    bins_of(block, n_bins(column)).for_each(|code| bins.insert(code));
                },
            );
            kept.extend((bins != BinSet::EMPTY).then_some((column, bins)));
        }
        tuning.effort.columns_ruled_out_by_blocks.add(columns.len() - kept.len());
        if !shortlist.exceeds(edges.safe_floor()) {
            shortlist.presume(edges.safe_floor());
        }
        kept.sort_unstable_by_key(|&(column, _)| column);
        kept
    }
}

#[inline]
fn bins_of(block: usize, n_bins: usize) -> Range<usize> {
    let start = block.checked_sub(1).map_or(0, |previous| ENDS[previous]);
    start * n_bins / 256..ENDS[block] * n_bins / 256
}

/// The `blocks` end with the missing rows.
fn sum_blocks<C: Additive>(sums: &ColumnSums<C>, blocks: &mut [C::Cell]) {
    let (n_bins, width) = (sums.n_bins(), sums.missing.len());
    let ranges =
        (0..ENDS.len()).map(|block| bins_of(block, n_bins)).chain(once(n_bins..n_bins + 1));
    ranges.zip(blocks.chunks_exact_mut(width)).for_each(|(bins, block)| sums.sum(bins, block));
}
