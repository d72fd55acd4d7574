//! The strategy that prepares nothing: a column is read when a node draws it.
//!
//! It serves sparse tables, the random splitter, nodes that draw few of many columns, and
//! large nodes whose criterion cannot be binned.

mod columns;
mod random;

use std::sync::Arc;

use columns::{Buffers, Columns, Source};

use super::{Children, Division, Found, Members, Query, Region, Rows, Searchable};
use crate::criterion::{Criterion, Cursor, Summary};
use crate::data::{ABSENT, Nonzeros};
use crate::params::Splitter;
use crate::split::{Cut, Gap, Shortlist, break_ties, scan};

pub struct Listed<T> {
    members: Members<T>,
    source: Source,
}

pub struct Scratch<S> {
    /// For sparse tables: each row's number in the current node, or [`ABSENT`].
    member_of_row: Vec<u32>,
    shortlist: Shortlist<Gap>,
    random_shortlist: Shortlist<random::Drawn>,
    buffers: Buffers<S>,
}

impl<S> Default for Scratch<S> {
    fn default() -> Self {
        let (member_of_row, shortlist, random_shortlist, buffers) = Default::default();
        Self { member_of_row, shortlist, random_shortlist, buffers }
    }
}

impl<T: Copy + Send + Sync> Listed<T> {
    pub fn root(members: Members<T>, n_features: usize, nonzeros: Option<Nonzeros>) -> Self {
        match nonzeros {
            Some(nonzeros) => Self { members, source: Source::Sparse(Arc::new(nonzeros)) },
            None => Self::dense(members, (0..n_features as u32).collect()),
        }
    }

    /// `features` are those that may still vary.
    pub fn dense(members: Members<T>, features: Arc<[u32]>) -> Self {
        Self { members, source: Source::Dense(features) }
    }

    pub fn as_dense(&mut self) -> Option<(&mut Members<T>, &[u32])> {
        match &self.source {
            Source::Dense(features) => Some((&mut self.members, features)),
            Source::Sparse(_) => None,
        }
    }

    pub fn n_values(&self) -> usize {
        match &self.source {
            Source::Dense(features) => self.members.len() * features.len(),
            Source::Sparse(nonzeros) => self.members.len() + nonzeros.n_entries(),
        }
    }

    pub fn search<C: Criterion<Target = T>>(
        &mut self,
        node: &Summary<C::Detail>,
        query: &Query<C>,
        super::Scratch { samples, deck, listed: scratch, .. }: &mut super::Scratch<C>,
    ) -> Option<Found> {
        let context = query.context;
        let mut cursor = context.criterion.measure(node, &self.members.targets, samples);
        let Scratch { member_of_row, shortlist, random_shortlist, buffers } = scratch;
        self.mark_members(context.table.n_rows(), member_of_row);
        self.source.narrow(member_of_row, node.n_rows, query.draw, query.workers);

        let rows = &self.members.rows;
        let columns =
            Columns { table: context.table, source: &self.source, rows, member_of_row, samples };
        let mut drawn_threshold = None;
        let cut = query.draw.search(
            self.source.features(),
            deck,
            |slot| columns.varies(slot),
            |slots| {
                if context.params.splitter == Splitter::Best {
                    return best_cut(&columns, slots, query, &mut cursor, shortlist, buffers);
                }
                let (cut, threshold) = random::best_drawn_cut(
                    &columns,
                    slots,
                    query,
                    &mut cursor,
                    random_shortlist,
                    buffers,
                )?;
                drawn_threshold = Some(threshold);
                Some(cut)
            },
        );
        self.unmark_members(member_of_row);
        let found = Found::new(cut?, &cursor);
        Some(Found { threshold: drawn_threshold.unwrap_or(found.threshold), ..found })
    }

    pub fn divide<C: Searchable<Target = T>>(
        self,
        &Division { context, rule, workers, .. }: &Division<C>,
        super::Scratch { routing, .. }: &mut super::Scratch<C>,
    ) -> Children<C> {
        match &self.source {
            Source::Dense(_) => self.members.route(&context.table, &rule, &mut routing.sides),
            Source::Sparse(nonzeros) => {
                routing.sides.clear();
                routing.sides.resize(self.members.len(), rule.side(0.0));
                let slot = nonzeros.features.partition_point(|&feature| feature < rule.feature);
                let (rows, values) = nonzeros.column(slot);
                for (row, &value) in rows.iter().zip(values) {
                    if let Ok(member) = self.members.rows.binary_search(row) {
                        routing.sides[member] = rule.side(value);
                    }
                }
            }
        }
        self.members.divide(routing).map(|members| {
            let summary = members.summarize(context.criterion, workers);
            Region::new(summary, Rows::Listed(Self { members, source: self.source.clone() }))
        })
    }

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

fn best_cut<C: Criterion>(
    columns: &Columns<C::Sample>,
    slots: &[usize],
    query: &Query<C>,
    cursor: &mut C::Cursor,
    shortlist: &mut Shortlist<Gap>,
    buffers: &mut Buffers<C::Sample>,
) -> Option<Cut> {
    let features = columns.source.features();
    query.context.tuning.effort.on_demand_sorts.add(slots.len());
    shortlist.reset(cursor.node_loss());
    shortlist.gather(
        columns.workers_for(slots, query),
        slots,
        cursor,
        buffers,
        |slots, cursor, buffers, shortlist| {
            for &slot in slots {
                if let Some(sorted) = columns.sorted(slot, buffers) {
                    scan(slot, sorted, &query.limits(features[slot]), cursor, shortlist);
                }
            }
        },
    );
    let cuts = shortlist.finalists().map(|found| found.cut(features[found.slot], |gap| gap));
    break_ties(cuts, query.context.survey)
}
