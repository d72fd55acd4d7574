//! Choosing the bins to open.
//!
//! Where the signal is weak, a large node's bins are too coarse to rule many out. Such columns
//! are *refined*: summed again by finer codes, which costs far less than opening their bins.

use super::bin_set::BinSet;
use super::blocks::InPlay;
use super::histogram::ColumnSums;
use super::search::Search;
use super::source::Batch;
use crate::criterion::{Additive, GroupCursor};
use crate::split::{start_sweep, sweeps, without_missing};
use crate::tree::Side;

/// However large the node, a batch ends at the first bin that takes it past this many rows.
const MOST_BATCH_ROWS: usize = 1 << 20;
/// About this many can be sorted within a core's own cache.
const CACHED_BATCH_ROWS: usize = 28_000;
/// Opening a row costs about as much as refining this many values.
const OPENING_COST: usize = 8;
/// Reading a row to refine it costs about as much as this many of its values.
const READING_COST: usize = 4;
/// A bin is crowded if so many of its size would hold more rows than the node has.
const CROWDED_BINS: usize = 80;
/// Columns that are refined together, few enough that their sums stay in cache.
pub const REFINED_TOGETHER: usize = 16;

/// One column's bins that could hold the best cut, and the rows in them.
#[derive(Clone, Copy)]
struct CandidateBins {
    column: usize,
    bins: BinSet,
    n_rows: usize,
}

impl<C: Additive> Search<'_, C> {
    /// The bins of several values within which, or beside which, a cut might gain `enough`.
    pub(super) fn candidate_batches(
        &self,
        columns: &[InPlay],
        cursor: &C::Cursor,
        enough: f64,
    ) -> Vec<Batch> {
        let workers = self.query.workers;
        let parts = workers.map(columns.chunks(workers.share(columns.len())), |columns| {
            let cursor = &mut cursor.clone();
            let of_column = |&(column, ref bins): &InPlay| {
                let mut found = CandidateBins { column, bins: BinSet::EMPTY, n_rows: 0 };
                self.bound_bins(
                    column,
                    &self.sums(column),
                    bins,
                    enough,
                    cursor,
                    |code, n_rows| {
                        found.n_rows += n_rows * usize::from(!found.bins.contains(code));
                        found.bins.insert(code);
                    },
                );
                (found.n_rows > 0).then_some(found)
            };
            let mixed =
                columns.iter().filter(|(column, _)| !self.encoding.columns[*column].is_exact);
            mixed.filter_map(of_column).collect::<Vec<_>>()
        });
        let mut all: Vec<CandidateBins> = parts.into_iter().flatten().collect();
        self.refine(&mut all, cursor, enough);
        let mut batches = Vec::new();
        all.iter().for_each(|found| self.add_batches(found.column, &found.bins, &mut batches));
        batches
    }

    /// Drops the bins in which no finer one is a candidate, from columns where that should pay.
    fn refine(&self, all: &mut [CandidateBins], cursor: &C::Cursor, enough: f64) {
        let (context, workers, n_rows) = (self.query.context, self.query.workers, self.node.n_rows);
        let fewest =
            (n_rows / OPENING_COST).max(2 * context.tuning.page_rows * context.criterion.width());
        let mut chosen: Vec<_> = all.iter_mut().filter(|found| found.n_rows > fewest).collect();
        let saving = chosen.iter().map(|found| found.n_rows * OPENING_COST).sum::<usize>();
        if saving <= n_rows * (READING_COST + chosen.len()) {
            return;
        }
        context.tuning.effort.refined_columns.add(chosen.len());
        let n_tasks = chosen.len().div_ceil(REFINED_TOGETHER).next_multiple_of(workers.threads());
        let share = chosen.len().div_ceil(n_tasks);
        workers.for_each(chosen.chunks_mut(share), |group| {
            let columns: Vec<usize> = group.iter().map(|found| found.column).collect();
            let fine_sums = self.source.sum_finely(&columns).into_iter().flatten();
            for (found, cells) in group.iter_mut().zip(fine_sums) {
                found.bins = self.remaining_candidates(found, &cells, enough, &mut cursor.clone());
            }
        });
    }

    /// Those of the `found` bins that hold a candidate among the column's sums by fine code.
    fn remaining_candidates(
        &self,
        found: &CandidateBins,
        cells: &[C::Cell],
        enough: f64,
        cursor: &mut C::Cursor,
    ) -> BinSet {
        let sums = ColumnSums::new(self.query.context.criterion, None, cells);
        let (bins, mut kept) = (&self.encoding.columns[found.column].bins, BinSet::EMPTY);
        self.bound_bins(found.column, &sums, &BinSet::FULL, enough, cursor, |fine_code, _| {
            let code = bins.code_of_fine(fine_code);
            if found.bins.contains(code) {
                kept.insert(code);
            }
        });
        kept
    }

    /// Calls `on_candidate` with the code and the rows of each bin `among` these that could hold
    /// the best cut. The full set stands for all, however many.
    /// A bin may come twice, once for each side that missing rows can take.
    pub(super) fn bound_bins(
        &self,
        column: usize,
        sums: &ColumnSums<C>,
        among: &BinSet,
        enough: f64,
        cursor: &mut C::Cursor,
        mut on_candidate: impl FnMut(usize, usize),
    ) {
        if sums.bins().all(|bin| bin.single_value.is_some()) {
            return;
        }
        let (limits, mut present) = (self.limits(column), None);
        let take_missing = |cursor: &mut C::Cursor| cursor.take_group(sums.missing);
        if sums.has_missing() && limits.skips_missing {
            present = without_missing(cursor, take_missing);
            if present.is_none() {
                return;
            }
        }
        let cursor = present.as_mut().unwrap_or(cursor);
        for &missing in sweeps(sums.has_missing() && !limits.skips_missing) {
            start_sweep(cursor, missing, take_missing);
            sums.visit(
                among,
                #[inline(always)]
                |bin| {
                    let could_win = among.contains(bin.code)
                        && bin.single_value.is_none()
                        && cursor.bound(bin.sums, enough) >= enough
                        && limits.allow_size(cursor, Side::Right);
                    cursor.take_group(bin.sums);
                    if could_win && limits.allow_size(cursor, Side::Left) {
                        on_candidate(bin.code, bin.n_rows);
                    }
                },
            );
        }
    }

    /// Cuts the candidates into batches of a size that bounds memory and can be shared out.
    /// Neighbouring batches have a bin in common, so that every edge lies within one.
    fn add_batches(&self, column: usize, candidates: &BinSet, batches: &mut Vec<Batch>) {
        if *candidates == BinSet::EMPTY {
            return;
        }
        let tuning = self.query.context.tuning;
        // Each batch takes a pass over the node, so a smaller node's may be as large as the root's.
        let n_rows =
            self.node.n_rows.max(self.query.context.table.n_rows().min(16 * CACHED_BATCH_ROWS));
        let batch_rows =
            (n_rows / 16).clamp(tuning.page_rows.min(MOST_BATCH_ROWS), MOST_BATCH_ROWS);
        let empty = Batch { column, bins: BinSet::EMPTY, n_rows: 0, crowded_rows: 0 };
        let (mut batch, mut in_batch, mut previous) = (empty, 0, (0, 0));
        for bin in self.sums(column).bins().filter(|bin| candidates.contains(bin.code)) {
            if in_batch >= batch_rows {
                batches.push(std::mem::replace(&mut batch, empty));
                batch.bins.insert(previous.0);
                (batch.n_rows, in_batch) = (previous.1, 0);
            }
            batch.bins.insert(bin.code);
            previous = (bin.code, bin.n_rows);
            batch.n_rows += bin.n_rows;
            in_batch += bin.n_rows;
            if bin.n_rows * tuning.max_bins.min(CROWDED_BINS) > self.node.n_rows {
                batch.crowded_rows += bin.n_rows;
            }
        }
        batches.push(batch);
    }
}
