//! The strategy for small nodes: sort each column once, and keep its order when dividing.
//! The whole subtree is then finished in cache, without another comparison.

mod order;
mod pair;
mod partition;
mod screen;

pub use order::MAX_ROWS;
use order::{Entry, OrderMoves, count_present, member, varies, write_order, write_order_of_codes};
use partition::Destinations;
use screen::Screen;

use super::{
    Buffers, Children, Context, Division, Members, Opened, Query, Region, Rows, Searchable,
    at_midpoint,
};
use crate::criterion::{Criterion, Cursor, Summary};
use crate::data::{Sorter, Table};
use crate::split::{Cut, Gap, Shortlist, break_ties, scan};
use crate::threads::Workers;
use crate::tree::{Rule, Side};
use crate::watch::checkpoint_if_long;

/// The entries in the widest vector. Buffers have this many to spare.
const PADDING: usize = 16;
/// From this many rows, finding a threshold in an order beats looking up each row's value.
const ROUTED_BY_ORDER: usize = 16;

/// Gives a column's number of codes, and each member's code, if those say all that its values do.
pub type Coded<'a> = dyn Fn(usize, &mut Vec<u8>) -> Option<usize> + Sync + 'a;

pub struct Presorted<T> {
    pub members: Members<T>,
    /// Those that varied in the parent.
    features: Vec<u32>,
    /// Each feature's order, end to end. A pair of rows may do without.
    entries: Vec<Entry>,
}

#[derive(Default)]
pub struct Scratch {
    shortlist: Shortlist<usize>,
    screen: Screen,
    screen_buffers: screen::Buffers,
    bounds: Vec<f64>,
    contenders: Vec<usize>,
    destinations: Destinations,
    varying: Vec<usize>,
}

impl<T: Copy + Send + Sync> Presorted<T> {
    pub fn new<C>(
        context: &Context<C>,
        members: Members<T>,
        features: &[u32],
        coded: &Coded,
        workers: Workers,
    ) -> Self {
        context.tuning.effort.presorted_subtrees.add(1);
        let (table, n_rows, share) = (context.table, members.len(), workers.share(features.len()));
        let mut entries = vec![0; features.len() * n_rows];
        let tasks = features.chunks(share).zip(entries.chunks_mut(share * n_rows)).enumerate();
        workers.for_each(tasks, |(task, (features, entries))| {
            let (mut codes, mut uncoded, mut orders) = (Vec::new(), Vec::new(), Vec::new());
            for ((slot, &feature), order) in
                (task * share..).zip(features).zip(entries.chunks_mut(n_rows))
            {
                if let Some(n_codes) = coded(slot, &mut codes) {
                    write_order_of_codes(&codes, n_codes, order);
                } else {
                    uncoded.push(feature);
                    orders.push(order);
                }
            }
            let mut sorter = Sorter::default();
            table.for_each_column(&uncoded, &members.rows, &mut Vec::new(), |index, values| {
                write_order(values, &mut sorter, orders[index]);
            });
        });
        Self { members, features: features.to_vec(), entries }
    }

    #[inline]
    fn order(&self, slot: usize) -> &[Entry] {
        &self.entries[slot * self.members.len()..][..self.members.len()]
    }

    /// The orders of these slots, with neighbours joined so that they take one pass.
    #[inline]
    fn runs<'a>(&'a self, slots: &'a [usize]) -> impl Iterator<Item = &'a [Entry]> {
        let n_rows = self.members.len();
        slots
            .chunk_by(|a, b| a + 1 == *b)
            .map(move |run| &self.entries[run[0] * n_rows..][..run.len() * n_rows])
    }

    /// Runs `task` on the columns, with one of `targets` for each member.
    #[inline]
    pub fn open<C: Searchable, R>(
        &self,
        node: &Summary<C::Detail>,
        targets: &[C::Target],
        query: &Query<C>,
        Buffers { samples, presorted: scratch, .. }: &mut Buffers<C::Sample>,
        task: impl FnOnce(Opened<C>) -> R,
    ) -> R {
        let (context, rows) = (query.context, self.members.rows.as_slice());
        task(Opened {
            features: &self.features,
            cursor: &mut context.criterion.measure(node, targets, samples),
            varies: &|slot| context.table.varies(self.features[slot], rows),
            best_cut: &mut |slots, cursor| {
                self.best_cut(query, slots, samples, cursor, scratch).map(at_midpoint)
            },
            take_census: &|slot, column, census| {
                let source = (&context.table, self.features[slot], column);
                census.of_rows(source, context.criterion, [rows], samples.iter().copied());
            },
        })
    }

    #[inline]
    fn best_cut<C: Criterion>(
        &self,
        query: &Query<C>,
        slots: &[usize],
        samples: &[C::Sample],
        cursor: &mut C::Cursor,
        scratch: &mut Scratch,
    ) -> Option<Cut> {
        if let [first, second] = self.members.rows[..] {
            cursor.rewind();
            cursor.take_row(samples[0]);
            let features = slots.iter().map(|&slot| self.features[slot]);
            return pair::best_cut(query, [first, second], features, cursor);
        }
        self.fill_shortlist(query, slots, samples, cursor, scratch);
        let cuts = scratch.shortlist.finalists().map(|found| {
            let (feature, order) = (self.features[found.slot], self.order(found.slot));
            let row = |place: usize| self.members.rows[member(order[place])] as usize;
            let value = |place| query.context.table.value(row(place), feature as usize);
            found.cut(feature, |place| Gap { lower: value(place), upper: value(place + 1) })
        });
        break_ties(cuts, query.context.survey)
    }

    #[inline]
    fn fill_shortlist<C: Criterion>(
        &self,
        query: &Query<C>,
        slots: &[usize],
        samples: &[C::Sample],
        cursor: &mut C::Cursor,
        Scratch { shortlist, screen, screen_buffers, bounds, contenders, .. }: &mut Scratch,
    ) {
        let Query { context, workers, .. } = *query;
        let scan_all = |slots: &[usize],
                        cursor: &mut C::Cursor,
                        (): &mut (),
                        shortlist: &mut Shortlist<usize>| {
            for &slot in slots.iter().filter(|&&slot| varies(self.order(slot))) {
                checkpoint_if_long(samples.len() / 8);
                scan(
                    slot,
                    &OrderMoves::new(self.order(slot), samples),
                    &query.limits(self.features[slot]),
                    cursor,
                    shortlist,
                );
            }
        };
        shortlist.reset(cursor.node_loss());
        if samples.len() < context.tuning.screen_rows
            || !screen.prepare(cursor, samples, &context.limits)
        {
            return shortlist.gather(workers, slots, cursor, &mut (), scan_all);
        }

        bounds.clear();
        if workers.is_serial() {
            self.runs(slots).for_each(|entries| screen.bound(entries, screen_buffers, bounds));
        } else {
            let parts = workers.map(slots.chunks(workers.share(slots.len())), |slots| {
                let (mut buffers, mut bounds) = Default::default();
                self.runs(slots)
                    .for_each(|entries| screen.bound(entries, &mut buffers, &mut bounds));
                bounds
            });
            bounds.extend(parts.into_iter().flatten());
        }

        // The columns that look best go first, since their gain rules out most others.
        let likely = 0.999
            * bounds
                .iter()
                .fold(0.0, |best, &bound| if bound > best { bound } else { best })
                .min(f64::MAX);

        let mut scan_between = |low: f64, high: f64, shortlist: &mut Shortlist<usize>| {
            contenders.resize(slots.len(), 0);
            let mut found = 0;
            for (&slot, &bound) in slots.iter().zip(&*bounds) {
                contenders[found] = slot;
                found += usize::from((low < bound) & (bound <= high));
            }
            scan_all(&contenders[..found], cursor, &mut (), shortlist);
        };
        scan_between(likely, f64::INFINITY, shortlist);
        if shortlist.safe_floor() < likely {
            scan_between(shortlist.safe_floor(), likely, shortlist);
            shortlist.sort_by_slot();
        }
    }

    pub fn divide<C: Searchable<Target = T>>(
        self,
        division: &Division<C>,
        Buffers { routing, presorted: scratch, .. }: &mut Buffers<C::Sample>,
    ) -> Children<C> {
        let Division { context, rule, workers, .. } = *division;
        self.route(&context.table, rule, &mut routing.sides);
        let mut children = self.members.divide(routing).map(|members| Self {
            members,
            features: Vec::new(),
            entries: Vec::new(),
        });
        let [left, right] =
            children.each_ref().map(|child| context.criterion.summarize(&child.members.targets));
        scratch.varying.clear();
        if division.may_split(&left) || division.may_split(&right) {
            scratch
                .varying
                .extend((0..self.features.len()).filter(|&slot| varies(self.order(slot))));
        }
        for child in children.iter_mut().filter(|child| child.members.len() > 1) {
            child.features = scratch.varying.iter().map(|&slot| self.features[slot]).collect();
        }
        if [&left, &right].iter().any(|child| child.n_rows > 2 && division.may_split(child)) {
            scratch.destinations.set(&routing.positions);
            self.hand_down_orders(&mut children, workers, scratch);
        }
        let [left_rows, right_rows] = children.map(Rows::Presorted);
        [Region::new(left, left_rows), Region::new(right, right_rows)]
    }

    #[inline]
    fn route(&self, table: &Table, rule: &Rule, sides: &mut Vec<Side>) {
        let rows = &self.members.rows;
        let Some(threshold) = rule.as_threshold().filter(|_| rows.len() >= ROUTED_BY_ORDER) else {
            return rule.route(table, rows, sides);
        };
        let order = self.order(self.features.partition_point(|&feature| feature < rule.feature));
        let (present, missing) = order.split_at(count_present(order));
        let value = |entry| table.value(rows[member(entry)] as usize, rule.feature as usize);
        let n_left = present.partition_point(|&entry| threshold.side(value(entry)) == Side::Left);
        sides.clear();
        sides.resize(rows.len(), Side::Right);
        let sides = sides.as_mut_slice();
        present[..n_left].iter().for_each(|&entry| sides[member(entry)] = Side::Left);
        missing.iter().for_each(|&entry| sides[member(entry)] = threshold.missing);
    }

    fn hand_down_orders(&self, children: &mut [Self; 2], workers: Workers, scratch: &mut Scratch) {
        let Scratch { destinations, varying, .. } = &*scratch;
        let share = workers.share(varying.len());
        let [left, right] = children.each_mut().map(|child| {
            child.entries = vec![0; varying.len() * child.members.len() + PADDING];
            // A lone task may spill into the padding, and so write whole vectors to the end.
            let spill = if workers.is_serial() { PADDING } else { 0 };
            child.entries.chunks_mut((share * child.members.len() + spill).max(1))
        });
        workers.for_each(varying.chunks(share).zip(left.zip(right)), |(slots, (left, right))| {
            let mut filled = [0, 0];
            for entries in self.runs(slots) {
                destinations.distribute(entries, [left, right], &mut filled);
            }
        });
    }
}
