//! Ruling out whole columns from a coarser histogram, in which neighbouring bins form blocks.
//!
//! Scoring and bounding every bin is most of the work in a node of a few thousand rows. Blocks
//! are treated as bins are, but there are an eighth as many.

use super::bin_set::BinSet;
use super::histogram::ColumnSums;
use super::search::{BinMoves, Search};
use crate::criterion::{Additive, add_cells};
use crate::split::{Gap, Shortlist, SortedRows, scan};

/// Where each block ends, of 256 bins. A few rows can gain most at either end of a column, so the
/// blocks must be short there to rule anything out.
const ENDS: [usize; 28] = [
    1, 2, 4, 7, 11, 17, 25, 35, 47, 61, 76, 92, 110, 128, 146, 164, 180, 195, 209, 221, 231, 239,
    245, 249, 252, 254, 255, 256,
];

impl<C: Additive> Search<'_, C> {
    /// Those of the `columns` that may have the best cut. Raises the floor of the `shortlist`, which
    /// is empty, to just below a cut that they are known to have.
    pub(super) fn promising(
        &self,
        columns: &[usize],
        cursor: &mut C::Cursor,
        shortlist: &mut Shortlist<Gap>,
    ) -> Vec<usize> {
        let (criterion, tuning) = (self.query.context.criterion, self.query.context.tuning);
        let n_bins = |column: usize| self.encoding.columns[column].bins.missing_code();
        let is_long = |column: &usize| 4 * n_bins(*column) > tuning.max_bins;
        let (long, mut kept): (Vec<_>, Vec<_>) = columns.iter().copied().partition(is_long);
        if long.len() < 2 {
            return columns.to_vec();
        }
        let length = (ENDS.len() + 1) * criterion.width();
        let mut cells = vec![C::Cell::default(); long.len() * length];
        for (&column, blocks) in long.iter().zip(cells.chunks_exact_mut(length)) {
            sum_blocks(criterion, self.sums(column).cells, blocks);
        }
        let blocks = || {
            long.iter()
                .zip(cells.chunks(length).map(|cells| ColumnSums::new(criterion, None, cells)))
        };

        let (mut edges, no_rows) = (shortlist.offshoot(), &SortedRows::default());
        for (&column, sums) in blocks() {
            let moves = BinMoves { sums, opened: &BinSet::EMPTY, rows: no_rows };
            scan(column, &moves, &self.limits(column), cursor, &mut edges);
        }
        self.scan_edges(&kept, cursor, &mut edges);
        // A short column whose bins are single values has no cuts but those just scanned.
        kept.retain(|&column| {
            !self.encoding.columns[column].is_exact
                || edges.finalists().any(|found| found.slot == column)
        });
        for (&column, sums) in blocks() {
            let mut could_win = false;
            self.bound_bins(column, &sums, edges.safe_floor(), cursor, |_, _| could_win = true);
            kept.extend(could_win.then_some(column));
        }
        tuning.effort.columns_ruled_out_by_blocks.add(columns.len() - kept.len());
        if !shortlist.exceeds(edges.safe_floor()) {
            shortlist.presume(edges.safe_floor());
        }
        kept.sort_unstable();
        kept
    }
}

/// Both lists end with the missing rows.
fn sum_blocks<C: Additive>(criterion: &C, bins: &[C::Cell], blocks: &mut [C::Cell]) {
    let width = criterion.width();
    let (n_bins, mut start) = (bins.len() / width - 1, 0);
    let ends = ENDS.iter().map(|end| end * n_bins / 256).chain([n_bins + 1]);
    for (end, block) in ends.zip(blocks.chunks_exact_mut(width)) {
        bins[start * width..end * width].chunks_exact(width).for_each(|bin| add_cells(block, bin));
        start = end;
    }
}
