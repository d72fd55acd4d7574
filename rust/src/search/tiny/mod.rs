//! The strategy for nodes of a few rows, which are nine in ten of a full tree's splits.
//!
//! The rows are copied once for the whole subtree, and a node is then a set of bits. Vector lanes
//! stand for columns. The search looks for the best *bipartition* of the rows, and then asks all
//! columns at once which of them make it, so that it seldom has to sort one.

mod bipartitions;
mod margins;
mod screen;
mod values;

use std::sync::Arc;

pub use bipartitions::Bipartitions;
use bipartitions::{Node, Sides, Verdict};
use values::Values;

use super::on_demand::{self, Columns, OnDemandBuffers, Source};
use super::{
    Buffers, Children, Context, Division, Found, Members, NodeRows, Opened, Query, Rows, Scratch,
    Searchable, at_midpoint,
};
use crate::criterion::{Criterion, Summary};
use crate::data::any_differ;
use crate::runtime::simd::set_bits;
use crate::split::Cut;
use crate::tree::Rule;

/// Some of a subtree's rows, a bit for each.
pub type RowSet = u32;
pub const MOST_ROWS: usize = RowSet::BITS as usize;
/// Up to this many rows, all bipartitions can be scored in less time than the columns be scanned.
const MOST_UNSCREENED_ROWS: usize = 6;

#[derive(Clone)]
pub struct Tiny<T> {
    pub subtree: Arc<Subtree<T>>,
    pub rows: RowSet,
}

pub struct Subtree<T> {
    members: Members<T>,
    source: Source,
    values: Values,
}

/// The most rows that a tiny node of this fit may have.
#[inline]
pub fn most_rows<C: Criterion>(context: &Context<C>) -> usize {
    let most = if can_screen(context) { MOST_ROWS } else { MOST_UNSCREENED_ROWS };
    most.min(context.tuning.tiny_rows)
}

/// Whether the screen's best cut is likely to be the true best. Of the limits on a cut it knows
/// only the fewest rows, and its scores must give the gain itself and not just a bound.
#[inline]
fn can_screen<C: Criterion>(context: &Context<C>) -> bool {
    let Context { criterion, limits, params, .. } = context;
    criterion.has_exact_scores()
        && limits.weight == 0.0
        && !limits.skips_missing
        && params.monotonic_cst.is_empty()
}

impl<T: Copy + Send + Sync> Tiny<T> {
    pub fn new<C: Criterion>(
        context: &Context<C>,
        members: Members<T>,
        features: Arc<[u32]>,
    ) -> Self {
        let source = Source::Dense(features);
        let values = Values::read(context, &members.rows, source.features(), can_screen(context));
        let rows = RowSet::MAX >> (MOST_ROWS - members.len());
        Self { subtree: Arc::new(Subtree { members, source, values }), rows }
    }

    /// The rows' positions in the table, each as a block of its own.
    pub fn blocks(&self) -> Vec<&[u32]> {
        Vec::from_iter(set_bits(self.rows).map(|row| &self.subtree.members.rows[row..=row]))
    }

    /// Runs `task` on the columns, with one of `targets` for each member.
    #[inline]
    pub(super) fn open<C: Searchable, R>(
        &self,
        node: &Summary<C::Detail>,
        targets: &[C::Target],
        query: &Query<C>,
        Buffers { samples, on_demand, tiny, .. }: &mut Buffers<C::Sample>,
        task: impl FnOnce(Opened<C>) -> R,
    ) -> R {
        let (context, subtree) = (query.context, &*self.subtree);
        let cursor = &mut context.criterion.measure(node, targets, samples);
        let (features, tiny_node) = (subtree.source.features(), subtree.node(self.rows, samples));
        tiny.screen.forget_scores();
        task(Opened {
            features,
            cursor,
            varies: &|slot| any_differ(set_bits(self.rows).map(|row| subtree.values.of(row, slot))),
            best_cut: &mut |slots, cursor| match tiny.search(&tiny_node, slots, query, cursor) {
                Verdict::Best(cut, _) => Some(at_midpoint(cut)),
                Verdict::Scan(slots) => {
                    subtree.scan(&tiny_node, slots, query, cursor, on_demand).map(at_midpoint)
                }
            },
            bound_levels: &|_, _| f64::INFINITY,
            group_levels: &|slot, column, by_level| {
                let mut levels = [0; MOST_ROWS];
                for (level, row) in levels.iter_mut().zip(set_bits(self.rows)) {
                    *level = column.level(subtree.values.of(row, slot));
                }
                let levels = levels[..targets.len()].iter().copied();
                let (targets, samples) = (targets.iter().copied(), samples.iter().copied());
                by_level.of_levels(column, (context.criterion, node), levels, targets, samples);
            },
        })
    }

    #[inline]
    pub fn divide<C: Searchable<Target = T>>(
        self,
        division: &Division<C>,
        scratch: &mut Scratch<C>,
    ) -> Children<C> {
        let (&Division { context, rule, .. }, subtree) = (division, &self.subtree);
        subtree.divide(context, self.rows, rule).map(|rows| {
            let summary = subtree.summarize(context.criterion, rows, scratch);
            let is_searched = (division.may_split)(&summary);
            let tiny = || Rows::Tiny(Self { subtree: Arc::clone(subtree), rows });
            NodeRows::new(summary, if is_searched { tiny() } else { Rows::Dropped })
        })
    }
}

impl<T: Copy + Send + Sync> Subtree<T> {
    /// Replaces `targets` with those of these `rows`.
    #[inline(always)]
    pub(super) fn read_targets(&self, rows: RowSet, targets: &mut Vec<T>) {
        targets.clear();
        set_bits(rows).for_each(|row| targets.push(self.members.targets[row]));
    }

    #[inline(always)]
    pub fn summarize<C: Searchable<Target = T>>(
        &self,
        criterion: &C,
        rows: RowSet,
        scratch: &mut Scratch<C>,
    ) -> Summary<C::Detail> {
        // Most nodes have one row or two, and knowing that strips out every loop and half the work.
        if rows.is_power_of_two() {
            return criterion.summarize(&[self.members.targets[rows.trailing_zeros() as usize]]);
        }
        self.read_targets(rows, &mut scratch.targets);
        match *scratch.targets {
            [first, second] => criterion.summarize(&[first, second]),
            _ => criterion.summarize(&scratch.targets),
        }
    }

    /// The best cut of the node of these `rows`, if all columns are numeric and all are searched.
    /// It was the last to be summarised. Call [`Scratch::start_subtree`] before the first search.
    #[inline(always)]
    pub fn search_all<C: Searchable<Target = T>>(
        &self,
        rows: RowSet,
        node: &Summary<C::Detail>,
        query: &Query<C>,
        Scratch { buffers: Buffers { samples, on_demand, tiny, .. }, targets, slots, .. }: &mut Scratch<C>,
    ) -> Option<(Found, Sides)> {
        let cursor = &mut query.context.criterion.measure(node, targets, samples);
        let (node, n_slots) = (&self.node(rows, samples), self.source.features().len());
        slots.extend(slots.len()..n_slots);
        let (cut, sides) = match tiny.search(node, &slots[..n_slots], query, cursor) {
            Verdict::Best(cut, sides) => (cut, sides),
            Verdict::Scan(slots) => {
                let cut = self.scan(node, slots, query, cursor, on_demand)?;
                let [left, _] =
                    self.divide(query.context, rows, &Found::at_midpoint(cut, cursor).rule);
                (cut, node.move_to(left, cursor))
            }
        };
        let mut found = Found::at_midpoint(cut, cursor);
        if found.needs_float64() {
            // Built again, since borrowing `found` here would force it out of registers everywhere.
            let rule = Found::at_midpoint(cut, cursor).rule;
            found.float32_misplaced =
                rule.count_float32_misplaced(&query.context.table, &self.table_rows(rows));
        }
        Some((found, sides))
    }

    #[inline(always)]
    fn node<'a, S>(&'a self, rows: RowSet, samples: &'a [S]) -> Node<'a, S> {
        Node { values: &self.values, features: self.source.features(), rows, samples }
    }

    fn scan<C: Criterion>(
        &self,
        node: &Node<C::Sample>,
        slots: &[usize],
        query: &Query<C>,
        cursor: &mut C::Cursor,
        on_demand: &mut OnDemandBuffers<C::Sample>,
    ) -> Option<Cut> {
        let (table, source, rows) =
            (query.context.table, &self.source, &self.table_rows(node.rows));
        let columns = Columns { table, source, rows, member_of_row: &[], samples: node.samples };
        on_demand::best_cut(&columns, slots, query, cursor, &mut on_demand.sorting)
    }

    /// The `rows` that go left, and those that go right.
    #[inline(always)]
    fn divide<C>(&self, context: &Context<C>, rows: RowSet, rule: &Rule) -> [RowSet; 2] {
        let slot = self.source.features().partition_point(|&feature| feature < rule.feature);
        let side_of = |row| match rule.as_threshold() {
            Some(threshold) => threshold.side(self.values.of(row, slot)),
            None => {
                rule.side(|feature| context.table.value(self.members.rows[row] as usize, feature))
            }
        };
        let right = set_bits(rows).fold(0, |right, row| right | (side_of(row) as RowSet) << row);
        [rows & !right, right]
    }

    /// The positions of these `rows` in the table.
    pub fn table_rows(&self, rows: RowSet) -> Vec<u32> {
        let mut found = Vec::with_capacity(MOST_ROWS);
        found.extend(set_bits(rows).map(|row| self.members.rows[row]));
        found
    }
}
