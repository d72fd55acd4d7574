//! The strategy that prepares nothing: a column is read when a node draws it.
//!
//! It serves sparse tables, the random splitter, nodes that draw few of many columns, and
//! large nodes whose criterion cannot be binned.

mod columns;
mod random;
mod screen;

use std::sync::Arc;

use columns::ColumnBuffers;
pub use columns::{Columns, Source};

use super::{Children, Division, Members, NodeRows, Opened, Query, Rows, Searchable, at_midpoint};
use crate::criterion::{Criterion, Scores, Summary};
use crate::data::{ABSENT, Nonzeros};
use crate::params::Splitter;
use crate::split::{Cut, Gap, Shortlist, likely_gain, scan};

pub struct OnDemand<T> {
    pub members: Members<T>,
    source: Source,
}

type SortingBuffers<S> = (Shortlist<Gap>, ColumnBuffers<S>, Scores);

pub struct OnDemandBuffers<S> {
    /// For sparse tables: each row's number in the current node, or [`ABSENT`].
    member_of_row: Vec<u32>,
    random_shortlist: Shortlist<random::Drawn>,
    pub sorting: SortingBuffers<S>,
}

impl<S> Default for OnDemandBuffers<S> {
    fn default() -> Self {
        let (member_of_row, random_shortlist, sorting) = Default::default();
        Self { member_of_row, random_shortlist, sorting }
    }
}

impl<T: Copy + Send + Sync> OnDemand<T> {
    pub fn sparse(members: Members<T>, nonzeros: Arc<Nonzeros>) -> Self {
        Self { members, source: Source::Sparse(nonzeros) }
    }

    /// `features` are those that may still vary.
    pub fn dense(members: Members<T>, features: Arc<[u32]>) -> Self {
        Self { members, source: Source::Dense(features) }
    }

    pub fn as_dense(&mut self) -> Option<(&mut Members<T>, &Arc<[u32]>)> {
        match &self.source {
            Source::Dense(features) => Some((&mut self.members, features)),
            Source::Sparse(_) => None,
        }
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.source, Source::Sparse(_))
    }

    pub fn n_values(&self) -> usize {
        match &self.source {
            Source::Dense(features) => self.members.len() * features.len(),
            Source::Sparse(nonzeros) => self.members.len() + nonzeros.n_entries(),
        }
    }

    /// Gives a sparse node a copy of its own non-zeros in place of an ancestor's, if that will pay.
    pub fn narrow<C>(&mut self, query: &Query<C>, buffers: &mut super::Buffers<impl Sized>) {
        let (n_rows, member_of_row) = (self.members.len(), &mut buffers.on_demand.member_of_row);
        if let Source::Sparse(nonzeros) = &self.source
            && self.source.is_too_wide(n_rows, query.draw)
        {
            let own = nonzeros.select_few(&self.members.rows).unwrap_or_else(|| {
                self.mark_members(query.context.table.n_rows(), member_of_row);
                let own = nonzeros.select(member_of_row, n_rows, query.workers);
                self.unmark_members(member_of_row);
                own
            });
            self.source = Source::Sparse(Arc::new(own));
        }
    }

    /// Runs `task` on the columns, with one of `targets` for each member.
    pub fn open<C: Searchable, R>(
        &self,
        node: &Summary<C::Detail>,
        targets: &[C::Target],
        query: &Query<C>,
        super::Buffers { samples, on_demand: scratch, .. }: &mut super::Buffers<C::Sample>,
        task: impl FnOnce(Opened<C>) -> R,
    ) -> R {
        let (context, features) = (query.context, self.source.features());
        let cursor = &mut context.criterion.measure(node, targets, samples);
        let OnDemandBuffers { member_of_row, random_shortlist, sorting } = scratch;
        self.mark_members(context.table.n_rows(), member_of_row);
        let rows = self.members.rows.as_slice();
        let columns =
            &Columns { table: context.table, source: &self.source, rows, member_of_row, samples };
        let result = task(Opened {
            features,
            cursor,
            varies: &|slot| columns.varies(slot),
            best_cut: &mut |slots, cursor| match context.params.splitter {
                Splitter::Best | Splitter::Lookahead | Splitter::Optimal => {
                    best_cut(columns, slots, query, cursor, sorting).map(at_midpoint)
                }
                Splitter::Random => random::best_drawn_cut(
                    columns,
                    slots,
                    query,
                    cursor,
                    random_shortlist,
                    &mut sorting.1,
                ),
            },
            bound_levels: &|_, _| f64::INFINITY,
            group_levels: &|slot, column, by_level| {
                let source = (&context.table, features[slot], column);
                let (targets, samples) = (targets.iter().copied(), samples.iter().copied());
                by_level.of_rows(source, (context.criterion, node), [rows], targets, samples);
            },
        });
        self.unmark_members(member_of_row);
        result
    }

    pub fn divide<C: Searchable<Target = T>>(
        self,
        &Division { context, rule, workers, .. }: &Division<C>,
        super::Buffers { routing, on_demand: OnDemandBuffers { member_of_row, .. }, .. }: &mut super::Buffers<
            C::Sample,
        >,
    ) -> Children<C> {
        if let (Source::Sparse(nonzeros), Some(threshold)) = (&self.source, rule.as_threshold()) {
            routing.sides.clear();
            routing.sides.resize(self.members.len(), threshold.side(0.0));
            let slot = nonzeros.features.partition_point(|&feature| feature < rule.feature);
            let (rows, values) = nonzeros.column(slot);
            self.mark_members(context.table.n_rows(), member_of_row);
            for (&row, &value) in rows.iter().zip(values) {
                // A row of another node is `ABSENT`, which is out of range.
                if let Some(side) = routing.sides.get_mut(member_of_row[row as usize] as usize) {
                    *side = threshold.side(value);
                }
            }
            self.unmark_members(member_of_row);
        } else {
            rule.route(&context.table, &self.members.rows, &mut routing.sides);
        }
        self.members.divide(routing).map(|members| {
            let summary = members.summarize(context.criterion, workers);
            NodeRows::new(summary, Rows::OnDemand(Self { members, source: self.source.clone() }))
        })
    }

    /// For a sparse table, notes each row's number in this node until [`Self::unmark_members`].
    fn mark_members(&self, n_rows: usize, member_of_row: &mut Vec<u32>) {
        if let Source::Sparse(_) = self.source {
            member_of_row.resize(n_rows, ABSENT);
            (0..)
                .zip(&self.members.rows)
                .for_each(|(member, &row)| member_of_row[row as usize] = member);
        }
    }

    fn unmark_members(&self, member_of_row: &mut [u32]) {
        if let Source::Sparse(_) = self.source {
            self.members.rows.iter().for_each(|&row| member_of_row[row as usize] = ABSENT);
        }
    }
}

/// Sorts and scans these columns, apart from any that the screen rules out.
pub fn best_cut<C: Criterion>(
    columns: &Columns<C::Sample>,
    slots: &[usize],
    query: &Query<C>,
    cursor: &mut C::Cursor,
    (shortlist, buffers, scores): &mut SortingBuffers<C::Sample>,
) -> Option<Cut> {
    shortlist.reset(cursor);
    let features = columns.source.features();
    let bounds = screen::bounds(columns, slots, query, cursor, scores);
    let mut scan_all = |slots: &[usize], shortlist: &mut Shortlist<Gap>| {
        query.context.tuning.effort.on_demand_sorts.add(slots.len());
        let workers = columns.workers_for(slots, query);
        shortlist.gather(workers, slots, cursor, buffers, |slots, cursor, buffers, shortlist| {
            for &slot in slots {
                if let Some(sorted) = columns.sorted(slot, buffers) {
                    scan(slot, sorted, &query.limits(features[slot]), cursor, shortlist);
                }
            }
        });
    };
    if let Some(bounds) = bounds {
        let between = |low: f64, high: f64| {
            let kept =
                slots.iter().zip(&bounds).filter(|(_, bound)| low < **bound && **bound <= high);
            Vec::from_iter(kept.map(|(&slot, _)| slot))
        };
        let likely = likely_gain(&bounds);
        scan_all(&between(likely, f64::INFINITY), shortlist);
        scan_all(&between(shortlist.safe_floor(), likely), shortlist);
        shortlist.sort_by_slot();
    } else {
        scan_all(slots, shortlist);
    }
    let cuts = shortlist.finalists().map(|found| found.cut(features[found.slot], |gap| gap));
    query.tie_rule().best_cut(cuts)
}
