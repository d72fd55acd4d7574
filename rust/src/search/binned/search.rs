//! The steps of bound and refine: score the edges, open the bins that could match the best
//! of them, then fetch, sort and scan those bins' rows.

use std::collections::BTreeMap;

use super::bin_set::BinSet;
use super::blocks::InPlay;
use super::histogram::{ColumnSums, Histogram};
use super::source::{Batch, Fetched, Source};
use crate::criterion::{Additive, GroupCursor, Summary};
use crate::data::Encoding;
use crate::search::{Opened, Query, at_midpoint};
use crate::split::{Cut, Gap, Limits, Moves, Shortlist, SortedRows, scan};
use crate::tree::Side;

/// By column, the rows opened in bins that have far more than an even share of the node.
pub type CrowdedRows = BTreeMap<usize, usize>;

pub struct Search<'a, C: Additive> {
    pub node: &'a Summary<C::Detail>,
    pub source: &'a dyn Source<C>,
    pub encoding: &'a Encoding,
    pub scale: &'a C::Scale,
    pub histogram: &'a Histogram<C::Cell>,
    pub query: &'a Query<'a, C>,
}

impl<'a, C: Additive> Search<'a, C> {
    /// Runs `task` on the `live` columns, of which there are some.
    pub fn open<R>(&self, live: &[usize], task: impl FnOnce(Opened<C>) -> R) -> (R, CrowdedRows) {
        let (context, features) = (self.query.context, self.encoding.features(live));
        let mut crowded_rows = CrowdedRows::new();
        let result = task(Opened {
            features: &features,
            cursor: &mut context.criterion.cursor(
                self.node,
                self.scale,
                &self.sums(live[0]).totals(),
            ),
            varies: &|slot| self.source.varies(live[slot]),
            best_cut: &mut |slots, cursor| {
                let columns: Vec<usize> = slots.iter().map(|&slot| live[slot]).collect();
                self.best_cut(&columns, cursor, &mut crowded_rows).map(at_midpoint)
            },
            bound_levels: &|_, _| f64::INFINITY,
            group_levels: &|slot, levels, by_level| {
                if self.encoding.columns[live[slot]].is_by_level && !levels.needs_evidence() {
                    by_level.of_sums(levels, context.criterion, self.sums(live[slot]).cells, None);
                } else {
                    self.source.group_levels(self.node, live[slot], levels, by_level);
                }
            },
        });
        (result, crowded_rows)
    }

    /// The best cut of these columns. Adds the rows met in crowded bins to `crowded_rows`.
    fn best_cut(
        &self,
        columns: &[usize],
        cursor: &mut C::Cursor,
        crowded_rows: &mut CrowdedRows,
    ) -> Option<Cut> {
        let mut shortlist = Shortlist::default();
        shortlist.reset(cursor);
        let columns = &self.in_play(columns, cursor, &mut shortlist);
        self.scan_edges(columns, cursor, &mut shortlist);
        let batches = self.candidate_batches(columns, cursor, shortlist.safe_floor());
        for batch in batches.iter().filter(|batch| batch.crowded_rows > 0) {
            *crowded_rows.entry(batch.column).or_default() += batch.crowded_rows;
        }
        self.open_bins(&batches, cursor, &mut shortlist);

        // An edge beside an unopened bin has no known gap. If it ties for the best, then
        // the bin was a candidate, and the same cut is here again with its gap.
        let feature_of = |column: usize| self.encoding.columns[column].feature;
        let cuts = shortlist.finalists().map(|found| found.cut(feature_of(found.slot), |gap| gap));
        let mut cuts: Vec<Cut> = cuts.filter(|cut| cut.gap.lower <= cut.gap.upper).collect();
        cuts.sort_by_key(|cut| cut.feature);
        self.query.tie_rule().best_cut(cuts.into_iter())
    }

    pub(super) fn scan_edges(
        &self,
        columns: &[InPlay],
        cursor: &mut C::Cursor,
        shortlist: &mut Shortlist<Gap>,
    ) {
        let workers = self.query.workers.only_if(columns.len() > 1);
        shortlist.gather(
            workers,
            columns,
            cursor,
            &mut SortedRows::default(),
            |columns, cursor, no_rows, shortlist| {
                for &(column, ref scored) in columns {
                    let moves = BinMoves { scored, ..self.moves(column, &BinSet::EMPTY, no_rows) };
                    scan(column, &moves, &self.limits(column), cursor, shortlist);
                }
            },
        );
    }

    fn open_bins(&self, batches: &[Batch], cursor: &mut C::Cursor, shortlist: &mut Shortlist<Gap>) {
        let (context, workers) =
            (self.query.context, self.query.workers.only_if(batches.len() > 1));
        shortlist.gather(
            workers,
            batches,
            cursor,
            &mut SortedRows::default(),
            |batches, cursor, rows, shortlist| {
                for batch @ &Batch { column, ref bins, .. } in batches {
                    self.source.open_bins(
                        batch,
                        shortlist,
                        &mut |Fetched { values, targets }, list| {
                            context.tuning.effort.opened_rows.add(values.len());
                            rows.sort(values, |row| {
                                context.criterion.sample(self.scale, targets[row])
                            });
                            scan(
                                column,
                                &self.moves(column, bins, rows),
                                &self.limits(column),
                                cursor,
                                list,
                            );
                        },
                    );
                }
            },
        );
    }

    pub(super) fn limits(&self, column: usize) -> Limits {
        self.query.limits(self.encoding.columns[column].feature)
    }

    pub(super) fn sums(&self, column: usize) -> ColumnSums<'a, C> {
        self.histogram.column(self.query.context.criterion, self.encoding, column)
    }

    fn moves<'m>(
        &'m self,
        column: usize,
        opened: &'m BinSet,
        rows: &'m SortedRows<C::Sample>,
    ) -> BinMoves<'m, C> {
        BinMoves { sums: self.sums(column), scored: &BinSet::EMPTY, opened, rows }
    }
}

/// A column as whole bins, except that the `opened` ones give their rows one by one.
pub(super) struct BinMoves<'a, C: Additive> {
    pub sums: ColumnSums<'a, C>,
    /// The bins whose lower edge is offered as a cut. Both edges of an opened bin always are.
    pub scored: &'a BinSet,
    pub opened: &'a BinSet,
    pub rows: &'a SortedRows<C::Sample>,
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
        let (mut previous, mut rows_taken, mut was_opened) = (None, 0, false);
        self.sums.visit(
            &self.scored.union(self.opened),
            #[inline(always)]
            |bin| {
                let follows_opened =
                    std::mem::replace(&mut was_opened, self.opened.contains(bin.code));
                if was_opened {
                    previous = self.rows.take_range(
                        rows_taken..rows_taken + bin.n_rows,
                        previous,
                        cursor,
                        &mut at_cut,
                    );
                    rows_taken += bin.n_rows;
                } else {
                    let upper = bin.single_value.unwrap_or(f64::NAN);
                    if let Some(lower) = previous.replace(upper)
                        && (follows_opened || self.scored.contains(bin.code))
                    {
                        at_cut(cursor, Gap { lower, upper });
                    }
                    cursor.take_group(bin.sums);
                }
            },
        );
    }
}
