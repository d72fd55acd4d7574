//! The steps of bound and refine: score the edges, open the bins that could match the best
//! of them, then fetch, sort and scan those bins' rows.

use super::Binned;
use super::histogram::{ColumnSums, Histogram};
use crate::criterion::{Additive, Cursor, GroupCursor};
use crate::region::{Members, Query, Routing};

use crate::split::{
    Cut, Gap, Limits, Moves, Shortlist, SortedRows, break_ties, scan, start_sweep, sweeps,
};

use crate::tree::Side;

type BinSet = [bool; 256];
const NO_BINS: BinSet = [false; 256];

pub struct Search<'a, C: Additive> {
    pub binned: &'a Binned<C>,
    pub histogram: &'a Histogram<C::Cell>,
    pub query: &'a Query<'a, C>,
    pub n_rows: usize,
}

/// Some bins of one column, whose rows are to be scanned one by one.
struct Batch {
    column: usize,
    bins: BinSet,
    /// How many of its rows are in bins with far more than an even share of the node.
    crowded_rows: usize,
}

impl<'a, C: Additive> Search<'a, C> {
    /// The best cut of these columns. Adds the rows met in crowded bins to `crowded_rows`.
    pub fn best_cut(
        &self,
        columns: &[usize],
        cursor: &mut C::Cursor,
        crowded_rows: &mut usize,
    ) -> Option<Cut> {
        let workers = self.query.workers;
        let (mut shortlist, mut rows) = (Shortlist::default(), SortedRows::default());
        shortlist.reset(cursor.node_loss());
        shortlist.gather(
            workers,
            columns,
            cursor,
            &mut rows,
            |columns, cursor, no_rows, shortlist| {
                for &column in columns {
                    scan(
                        column,
                        &self.moves(column, &NO_BINS, no_rows),
                        &self.limits(column),
                        cursor,
                        shortlist,
                    );
                }
            },
        );

        let batches = workers.map(columns.chunks(workers.share(columns.len())), |columns| {
            let (mut cursor, mut batches) = (cursor.clone(), Vec::new());
            for &column in columns {
                let contenders = self.contenders(column, shortlist.safe_floor(), &mut cursor);
                self.add_batches(column, &contenders, &mut batches);
            }
            batches
        });
        let batches: Vec<Batch> = batches.into_iter().flatten().collect();
        *crowded_rows += batches.iter().map(|batch| batch.crowded_rows).sum::<usize>();

        shortlist.gather(
            workers.only_if(batches.len() > 1),
            &batches,
            cursor,
            &mut rows,
            |batches, cursor, rows, shortlist| {
                for batch in batches {
                    self.fetch(batch, rows);
                    scan(
                        batch.column,
                        &self.moves(batch.column, &batch.bins, rows),
                        &self.limits(batch.column),
                        cursor,
                        shortlist,
                    );
                }
            },
        );

        // An edge beside an unopened bin has no known gap. If it ties for the best, then
        // the bin was a contender, and the same cut is here again with its gap.
        let feature_of = |column: usize| self.binned.encoding.columns[column].feature;
        let cuts = shortlist.finalists().map(|found| found.cut(feature_of(found.slot), |gap| gap));
        let mut cuts: Vec<Cut> = cuts.filter(|cut| cut.gap.lower <= cut.gap.upper).collect();
        cuts.sort_by_key(|cut| cut.feature);
        break_ties(cuts.into_iter(), self.query.context.survey)
    }

    fn limits(&self, column: usize) -> Limits {
        self.query.limits(self.binned.encoding.columns[column].feature)
    }

    fn sums(&self, column: usize) -> ColumnSums<'a, C> {
        self.histogram.column(self.query.context.criterion, &self.binned.encoding, column)
    }

    fn moves<'m>(
        &'m self,
        column: usize,
        opened: &'m BinSet,
        rows: &'m SortedRows<C::Sample>,
    ) -> BinMoves<'m, C> {
        BinMoves { sums: self.sums(column), opened, rows }
    }

    /// The bins of several values within which, or beside which, a cut might gain `enough`.
    fn contenders(&self, column: usize, enough: f64, cursor: &mut C::Cursor) -> BinSet {
        let (limits, no_rows) = (self.limits(column), SortedRows::default());
        let moves = self.moves(column, &NO_BINS, &no_rows);
        let mut contenders = NO_BINS;
        if moves.sums.bins().all(|bin| bin.single_value.is_some()) {
            return contenders;
        }
        for &missing in sweeps(moves.sums.has_missing()) {
            start_sweep(&moves, missing, cursor);
            for bin in moves.sums.bins() {
                let could_win = bin.single_value.is_none()
                    && cursor.bound(bin.sums, enough) >= enough
                    && limits.allow_size(cursor, Side::Right);
                cursor.take_group(bin.sums);
                if could_win && limits.allow_size(cursor, Side::Left) {
                    contenders[bin.code] = true;
                }
            }
        }
        contenders
    }

    /// Cuts the contenders into batches of a size that bounds memory and can be shared out.
    /// Neighbouring batches have a bin in common, so that every edge lies within one.
    fn add_batches(&self, column: usize, contenders: &BinSet, batches: &mut Vec<Batch>) {
        if *contenders == NO_BINS {
            return;
        }
        let tuning = self.query.context.tuning;
        let batch_rows = (self.n_rows / 16).max(tuning.page_rows);
        let mut batch = Batch { column, bins: NO_BINS, crowded_rows: 0 };
        let (mut in_batch, mut previous) = (0, 0);
        for bin in self.sums(column).bins().filter(|bin| contenders[bin.code]) {
            if in_batch >= batch_rows {
                batches.push(std::mem::replace(
                    &mut batch,
                    Batch { column, bins: NO_BINS, crowded_rows: 0 },
                ));
                (batch.bins[previous], in_batch) = (true, 0);
            }
            (batch.bins[bin.code], previous) = (true, bin.code);
            in_batch += bin.n_rows;
            if bin.n_rows * tuning.max_bins.min(32) > self.n_rows {
                batch.crowded_rows += bin.n_rows;
            }
        }
        batches.push(batch);
    }

    fn fetch(&self, batch: &Batch, sorted: &mut SortedRows<C::Sample>) {
        let Binned { pages, encoding, scale, .. } = self.binned;
        let n_rows = self
            .sums(batch.column)
            .bins()
            .filter(|bin| batch.bins[bin.code])
            .map(|bin| bin.n_rows)
            .sum();
        self.query.context.tuning.effort.refined_rows.add(n_rows);
        let (mut routing, mut members) = (Routing::default(), Members::with_capacity(n_rows));
        for page in &pages.pages {
            let is_wanted = page.column(batch.column).map(|code| batch.bins[usize::from(code)]);
            members.extend_from(&page.members, routing.select(is_wanted));
        }
        let mut values = Vec::new();
        self.query.context.table.gather(
            encoding.columns[batch.column].feature as usize,
            &members.rows,
            &mut values,
        );
        sorted
            .sort(&values, |row| self.query.context.criterion.sample(scale, members.targets[row]));
    }
}

/// A column as whole bins, except that the `opened` ones give their rows one by one.
struct BinMoves<'a, C: Additive> {
    sums: ColumnSums<'a, C>,
    opened: &'a BinSet,
    rows: &'a SortedRows<C::Sample>,
}

impl<C: Additive, K: GroupCursor<Sample = C::Sample, Cell = C::Cell>> Moves<K> for BinMoves<'_, C> {
    /// A value that only opening a bin would reveal is NaN.
    type Place = Gap;

    fn has_missing(&self) -> bool {
        self.sums.has_missing()
    }

    #[inline]
    fn take_missing(&self, cursor: &mut K) {
        cursor.take_group(self.sums.missing);
    }

    #[inline]
    fn take_present(&self, _: Option<Side>, cursor: &mut K, mut at_cut: impl FnMut(&mut K, Gap)) {
        let (mut previous, mut rows_taken) = (None, 0);
        for bin in self.sums.bins() {
            if self.opened[bin.code] {
                previous = self.rows.take_range(
                    rows_taken..rows_taken + bin.n_rows,
                    previous,
                    cursor,
                    &mut at_cut,
                );
                rows_taken += bin.n_rows;
            } else {
                let upper = bin.single_value.unwrap_or(f64::NAN);
                if let Some(lower) = previous.replace(upper) {
                    at_cut(cursor, Gap { lower, upper });
                }
                cursor.take_group(bin.sums);
            }
        }
    }
}
