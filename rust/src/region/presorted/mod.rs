//! The strategy for small nodes: sort each column once, and keep its order when dividing.
//! The whole subtree is then finished in cache, without another comparison.

mod class_squares;
mod order;
mod partition;
mod screen;

use std::sync::Arc;

pub use order::MAX_ROWS;
use order::{
    Entry, OrderMoves, count_present, member, rank, rank_by_level, ranks_are_levels, varies,
    write_order, write_order_of_codes,
};
use partition::Destinations;
use screen::Screen;

use super::{
    Buffers, Children, Context, Division, Listed, Members, Opened, Query, Region, Rows, Searchable,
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

/// Gives a column's number of codes, and each member's code, if those say all that its values do.
pub type Coded<'a> = dyn Fn(usize, &mut Vec<u8>) -> Option<usize> + Sync + 'a;

pub struct Presorted<T> {
    pub members: Members<T>,
    /// Those that varied in the parent.
    features: Arc<[u32]>,
    /// Each feature's order, end to end.
    entries: Vec<Entry>,
    /// The slot of the cut that the search chose, and how many present values it leaves below.
    chosen: Option<(usize, usize)>,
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
    /// The orders of the last node divided, whose memory is still in cache.
    spare: Vec<Entry>,
}

impl<T: Copy + Send + Sync> Presorted<T> {
    pub fn new<C: Sync>(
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
                if let Some(column) =
                    context.level_column(uncoded[index]).filter(|column| ranks_are_levels(column))
                {
                    rank_by_level(values, column, orders[index]);
                }
            });
        });
        Self { members, features: features.into(), entries, chosen: None }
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

    /// Notes where the last search's best cut of `feature` lies, to save looking up its rows.
    #[inline]
    pub fn choose(&mut self, feature: u32, Scratch { shortlist, .. }: &Scratch) {
        let own = shortlist.finalists().filter(|found| self.features[found.slot] == feature);
        self.chosen = own.filter_map(|found| Some((found.slot, found.place? + 1))).min();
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
                if ranks_are_levels(column) {
                    let order = self.order(slot).iter();
                    let levels = order.clone().map(|&entry| rank(entry).min(column.n_levels));
                    census.of_levels(
                        column,
                        context.criterion,
                        levels,
                        order.map(|&entry| samples[member(entry)]),
                    );
                } else {
                    let source = (&context.table, self.features[slot], column);
                    census.of_rows(source, context.criterion, [rows], samples.iter().copied());
                }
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
        if screen.is_tight() {
            // Unless a limit forbids it, some cut gains this much, and lesser ones can be skipped.
            shortlist.presume(likely);
            scan_between(shortlist.safe_floor(), f64::INFINITY, shortlist);
            if shortlist.exceeds(likely) {
                return;
            }
            shortlist.presume(0.0);
        }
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
        let [left, right] = self.members.divide(routing).map(|members| {
            let summary = context.criterion.summarize(&members.targets);
            (division.may_split(&summary), summary, members)
        });
        let features = if left.0 || right.0 {
            Some(self.varying_features(&mut scratch.varying))
        } else {
            None
        };
        let keeps_orders =
            [&left, &right].map(|child| child.0 && child.1.n_rows > context.tuning.handful_rows);
        let mut entries = [Vec::new(), Vec::new()];
        if keeps_orders != [false; 2] {
            scratch.destinations.set(&routing.positions);
            entries = self.divide_orders([left.1.n_rows, right.1.n_rows], workers, scratch);
            scratch.spare = self.entries;
        }
        let child = |(may_split, summary, members), keeps_orders, entries| {
            let rows = match features.as_ref().filter(|_| may_split).cloned() {
                None => Rows::Dropped,
                Some(features) if keeps_orders => {
                    Rows::Presorted(Self { members, features, entries, chosen: None })
                }
                Some(features) => Rows::Listed(Listed::dense(members, features)),
            };
            Region::new(summary, rows)
        };
        let [left_entries, right_entries] = entries;
        [child(left, keeps_orders[0], left_entries), child(right, keeps_orders[1], right_entries)]
    }

    /// Also replaces `slots` with theirs.
    #[inline]
    fn varying_features(&self, slots: &mut Vec<usize>) -> Arc<[u32]> {
        slots.resize(self.features.len(), 0);
        let mut found = 0;
        for (slot, order) in
            self.entries.chunks_exact(self.members.len()).take(slots.len()).enumerate()
        {
            slots[found] = slot;
            found += usize::from(varies(order));
        }
        slots.truncate(found);
        if found == self.features.len() {
            return Arc::clone(&self.features);
        }
        slots.iter().map(|&slot| self.features[slot]).collect()
    }

    #[inline]
    fn route(&self, table: &Table, rule: &Rule, sides: &mut Vec<Side>) {
        let rows = &self.members.rows;
        let (Some(threshold), Some((slot, n_left))) = (rule.as_threshold(), self.chosen) else {
            return rule.route(table, rows, sides);
        };
        let order = self.order(slot);
        let (present, missing) = order.split_at(count_present(order));
        sides.clear();
        sides.resize(rows.len(), Side::Right);
        let sides = sides.as_mut_slice();
        present[..n_left].iter().for_each(|&entry| sides[member(entry)] = Side::Left);
        missing.iter().for_each(|&entry| sides[member(entry)] = threshold.missing);
    }

    /// The orders of the varying features, for children with these many rows.
    fn divide_orders(
        &self,
        n_rows: [usize; 2],
        workers: Workers,
        scratch: &mut Scratch,
    ) -> [Vec<Entry>; 2] {
        let Scratch { destinations, varying, spare, .. } = scratch;
        let share = workers.share(varying.len());
        let mut entries = n_rows.map(|n_rows| match varying.len() * n_rows + PADDING {
            length if (length..2 * length).contains(&spare.len()) => std::mem::take(spare),
            length => vec![0; length],
        });
        // A lone task may spill into the padding, and so write whole vectors to the end.
        let spill = if workers.is_serial() { PADDING } else { 0 };
        let [left, right] = &mut entries;
        let [left, right] = [(left, n_rows[0]), (right, n_rows[1])]
            .map(|(entries, n_rows)| entries.chunks_mut((share * n_rows + spill).max(1)));
        workers.for_each(varying.chunks(share).zip(left.zip(right)), |(slots, (left, right))| {
            let mut filled = [0, 0];
            for entries in self.runs(slots) {
                destinations.distribute(entries, [left, right], &mut filled);
            }
        });
        entries
    }
}
