//! The steps of bound and refine: score the edges, open the bins that could match the best
//! of them, then fetch, sort and scan those bins' rows.

use super::encoding::Encoding;
use super::histogram::{ColumnSums, Histogram};
use super::pages::PageView;
use crate::criterion::{Additive, Cursor, GroupCursor, Summary, SummedGroups};
use crate::region::members::pick;
use crate::region::{Opened, Query, Routing, at_midpoint};
use crate::split::{
    Census, Cut, Gap, LevelColumn, Limits, Moves, Shortlist, SortedRows, break_ties, scan,
    start_sweep, sweeps, without_missing,
};
use crate::tree::Side;

type BinSet = [bool; 256];
const NO_BINS: BinSet = [false; 256];

pub struct Search<'a, C: Additive> {
    pub node: &'a Summary<C::Detail>,
    pub pages: &'a [PageView<'a, C::Target>],
    pub encoding: &'a Encoding,
    pub scale: &'a C::Scale,
    pub histogram: &'a Histogram<C::Cell>,
    pub query: &'a Query<'a, C>,
}

/// Some bins of one column, whose rows are to be scanned one by one.
struct Batch {
    column: usize,
    bins: BinSet,
    /// How many of its rows are in bins with far more than an even share of the node.
    crowded_rows: usize,
}

impl<'a, C: Additive> Search<'a, C> {
    /// Runs `task` on the `live` columns, of which there are some. Also returns how many rows
    /// it met in crowded bins.
    pub fn open<R>(&self, live: &[usize], task: impl FnOnce(Opened<C>) -> R) -> (R, usize) {
        let (context, features) = (self.query.context, self.encoding.features(live));
        let (rows, mut crowded_rows) = (|| self.pages.iter().flat_map(|page| page.rows), 0);
        let result = task(Opened {
            features: &features,
            cursor: &mut context.criterion.cursor(
                self.node,
                self.scale,
                &self.sums(live[0]).totals(),
            ),
            varies: &|slot| context.table.varies(features[slot], rows()),
            best_cut: &mut |slots, cursor| {
                let columns: Vec<usize> = slots.iter().map(|&slot| live[slot]).collect();
                self.best_cut(&columns, cursor, &mut crowded_rows).map(at_midpoint)
            },
            take_census: &|slot, levels, census| self.take_census(live[slot], levels, census),
        });
        (result, crowded_rows)
    }

    fn take_census(
        &self,
        column: usize,
        levels: &LevelColumn,
        census: &mut Census<SummedGroups<C::Cell>>,
    ) {
        let (context, encoded) = (self.query.context, &self.encoding.columns[column]);
        if encoded.is_by_level {
            return census.of_sums(levels, context.criterion, self.sums(column).cells);
        }
        let targets = self.pages.iter().flat_map(|page| page.targets);
        census.of_rows(
            (&context.table, encoded.feature, levels),
            context.criterion,
            self.pages.iter().map(|page| page.rows),
            targets.map(|&target| context.criterion.sample(self.scale, target)),
        );
    }

    /// The best cut of these columns. Adds the rows met in crowded bins to `crowded_rows`.
    fn best_cut(
        &self,
        columns: &[usize],
        cursor: &mut C::Cursor,
        crowded_rows: &mut usize,
    ) -> Option<Cut> {
        let workers = self.query.workers.only_if(columns.len() > 1);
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
            self.query.workers.only_if(batches.len() > 1),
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
        let feature_of = |column: usize| self.encoding.columns[column].feature;
        let cuts = shortlist.finalists().map(|found| found.cut(feature_of(found.slot), |gap| gap));
        let mut cuts: Vec<Cut> = cuts.filter(|cut| cut.gap.lower <= cut.gap.upper).collect();
        cuts.sort_by_key(|cut| cut.feature);
        break_ties(cuts.into_iter(), self.query.context.survey)
    }

    fn limits(&self, column: usize) -> Limits {
        self.query.limits(self.encoding.columns[column].feature)
    }

    fn sums(&self, column: usize) -> ColumnSums<'a, C> {
        self.histogram.column(self.query.context.criterion, self.encoding, column)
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
        let (mut has_missing, mut present) = (moves.sums.has_missing(), None);
        if has_missing && limits.skips_missing {
            (has_missing, present) =
                (false, without_missing(cursor, |cursor| moves.take_missing(cursor)));
            if present.is_none() {
                return contenders;
            }
        }
        let cursor = present.as_mut().unwrap_or(cursor);
        for &missing in sweeps(has_missing) {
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
        let batch_rows = (self.node.n_rows / 16).max(tuning.page_rows);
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
            if bin.n_rows * tuning.max_bins.min(32) > self.node.n_rows {
                batch.crowded_rows += bin.n_rows;
            }
        }
        batches.push(batch);
    }

    fn fetch(&self, batch: &Batch, sorted: &mut SortedRows<C::Sample>) {
        let n_rows = self
            .sums(batch.column)
            .bins()
            .filter(|bin| batch.bins[bin.code])
            .map(|bin| bin.n_rows)
            .sum();
        self.query.context.tuning.effort.refined_rows.add(n_rows);
        let (context, mut routing) = (self.query.context, Routing::default());
        let (mut rows, mut targets) = (Vec::with_capacity(n_rows), Vec::with_capacity(n_rows));
        for page in self.pages {
            let is_wanted = page.column(batch.column).map(|code| batch.bins[usize::from(code)]);
            let positions = routing.select(is_wanted);
            pick(&mut rows, page.rows, positions);
            pick(&mut targets, page.targets, positions);
        }
        let (feature, mut values) = (self.encoding.columns[batch.column].feature, Vec::new());
        context.table.gather(feature as usize, &rows, &mut values);
        sorted.sort(&values, |row| context.criterion.sample(self.scale, targets[row]));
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
