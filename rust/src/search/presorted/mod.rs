//! The strategy for small nodes: sort each column once, and keep its order when dividing.
//! The whole subtree is then finished in cache, without another comparison.

mod agreement;
mod class_squares;
mod division;
mod lane_squares;
mod level_screen;
mod order;
mod partition;
mod quantile_gains;
mod screen;
mod series;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

pub use order::MAX_ROWS;
use order::{
    Entry, OrderMoves, is_mostly_lowest, member, rank, rank_by_level, ranks_are_levels, varies,
    write_order, write_order_of_codes,
};
use screen::Screen;

use super::{Buffers, Context, Members, Opened, Query, Searchable, at_midpoint};
use crate::criterion::{Criterion, Cursor, Summary};
use crate::data::{Sorter, Table};
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::threads::Workers;
use crate::split::{Cut, Gap, Shortlist, likely_gain, scan};

/// The entries in the widest vector. Buffers have this many to spare.
const PADDING: usize = 16;

/// If each of a column's bins holds a single value, writes each member's bin and returns the
/// number of bins. Such a column is sorted by counting.
pub type Coded<'a> = dyn Fn(usize, &mut Vec<u8>) -> Option<usize> + Sync + 'a;

pub struct Presorted<T> {
    pub members: Members<T>,
    /// The features that varied in the parent.
    features: Arc<[u32]>,
    /// Each feature's order, end to end.
    entries: Vec<Entry>,
    /// How many present values are below the threshold that the search chose.
    n_below: Option<usize>,
}

#[derive(Default)]
pub struct PresortedBuffers {
    shortlist: Shortlist<usize>,
    screen: Screen,
    screen_buffers: screen::Buffers,
    bounds: Vec<f64>,
    candidates: Vec<usize>,
    division: division::DivisionBuffers,
}

impl<T: Copy + Send + Sync> Presorted<T> {
    pub fn new<C: Criterion<Target = T>>(
        context: &Context<C>,
        mut members: Members<T>,
        features: &[u32],
        coded: &Coded,
        workers: Workers,
    ) -> Self {
        context.tuning.effort.presorted_subtrees.add(1);
        // Where a class is a run of members, the screen can tell it from the number in an entry.
        let numbers = &members.sort_by_class(context.criterion);
        let (table, n_rows, share) = (context.table, members.len(), workers.share(features.len()));
        let mut entries = vec![0; features.len() * n_rows];
        let tasks = features.chunks(share).zip(entries.chunks_mut(share * n_rows)).enumerate();
        workers.for_each(tasks, |(task, (features, entries))| {
            let (mut codes, mut uncoded, mut orders) = (Vec::new(), Vec::new(), Vec::new());
            for ((slot, &feature), order) in
                (task * share..).zip(features).zip(entries.chunks_mut(n_rows))
            {
                if let Some(n_codes) = coded(slot, &mut codes) {
                    write_order_of_codes(&codes, n_codes, numbers, order);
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
        Self { members, features: features.into(), entries, n_below: None }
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

    /// Notes where a cut from the last search lies, to save looking up every row's value.
    #[inline]
    pub fn remember_cut(
        &mut self,
        table: &Table,
        cut: &Cut,
        PresortedBuffers { shortlist, .. }: &PresortedBuffers,
    ) {
        let own = shortlist.finalists().filter(|found| self.features[found.slot] == cut.feature);
        let mut places = own.filter_map(|found| Some((found.slot, found.place?)));
        let last_below =
            places.find(|&(slot, place)| self.value(table, slot, place) == cut.gap.lower);
        self.n_below = last_below.map(|(_, place)| place + 1);
    }

    #[inline]
    fn value(&self, table: &Table, slot: usize, place: usize) -> f64 {
        let row = self.members.rows[member(self.order(slot)[place])];
        table.value(row as usize, self.features[slot] as usize)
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
        let scratch = RefCell::new(scratch);
        task(Opened {
            features: &self.features,
            cursor: &mut context.criterion.measure(node, targets, samples),
            varies: &|slot| context.table.varies(self.features[slot], rows),
            best_cut: &mut |slots, cursor| {
                self.best_cut(query, slots, samples, cursor, &mut scratch.borrow_mut())
                    .map(at_midpoint)
            },
            bound_levels: &|slot, column| {
                let PresortedBuffers { screen, screen_buffers, .. } = &mut **scratch.borrow_mut();
                match ranks_are_levels(column) {
                    true => screen.bound_levels(self.order(slot), column.n_levels, screen_buffers),
                    false => f64::INFINITY,
                }
            },
            group_levels: &|slot, column, by_level| {
                if column.is_plain() {
                    let row = |&entry| (rank(entry).min(column.n_levels), samples[member(entry)]);
                    let rows = self.order(slot).iter().map(row);
                    by_level.of_sorted_levels(column, context.criterion, rows);
                } else if ranks_are_levels(column) {
                    let order = self.order(slot).iter();
                    let levels = order.clone().map(|&entry| rank(entry).min(column.n_levels));
                    by_level.of_levels(
                        column,
                        (context.criterion, node),
                        levels,
                        order.clone().map(|&entry| targets[member(entry)]),
                        order.map(|&entry| samples[member(entry)]),
                    );
                } else {
                    let source = (&context.table, self.features[slot], column);
                    let (targets, samples) = (targets.iter().copied(), samples.iter().copied());
                    by_level.of_rows(source, (context.criterion, node), [rows], targets, samples);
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
        scratch: &mut PresortedBuffers,
    ) -> Option<Cut> {
        self.fill_shortlist(query, slots, samples, cursor, scratch);
        let cuts = scratch.shortlist.finalists().map(|found| {
            let value = |place| self.value(&query.context.table, found.slot, place);
            let gap_at = |place| Gap { lower: value(place), upper: value(place + 1) };
            found.cut(self.features[found.slot], gap_at)
        });
        query.tie_rule().best_cut(cuts)
    }

    #[inline]
    fn fill_shortlist<C: Criterion>(
        &self,
        query: &Query<C>,
        slots: &[usize],
        samples: &[C::Sample],
        cursor: &mut C::Cursor,
        PresortedBuffers { shortlist, screen, screen_buffers, bounds, candidates, .. }: &mut PresortedBuffers,
    ) {
        let Query { context, workers, .. } = *query;
        let scan_all = |slots: &[usize],
                        cursor: &mut C::Cursor,
                        narrowed: &mut Option<(usize, Range<usize>)>,
                        shortlist: &mut Shortlist<usize>| {
            for &slot in slots.iter().filter(|&&slot| varies(self.order(slot))) {
                checkpoint_if_long(samples.len() / 8);
                let places = narrowed.take_if(|(narrowed, _)| *narrowed == slot);
                scan(
                    slot,
                    &OrderMoves::new(self.order(slot), samples, places.map(|(_, places)| places)),
                    &query.limits(self.features[slot]),
                    cursor,
                    shortlist,
                );
            }
        };
        shortlist.reset(cursor);
        // The screen visits every row, where a scan by runs skips a flag's zeros.
        let n_flags = || slots.iter().filter(|&&slot| is_mostly_lowest(self.order(slot))).count();
        if samples.len() < context.tuning.screen_rows
            || (C::Cursor::TAKES_RUNS && (slots.len() == 1 || 10 * n_flags() > 9 * slots.len()))
            || !screen.prepare(cursor, samples, &context.limits)
        {
            screen.forget();
            return shortlist.gather(workers, slots, cursor, &mut None, scan_all);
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

        let likely = likely_gain(bounds);
        let mut scan_between =
            |low: f64, high: f64, mut narrowed, shortlist: &mut Shortlist<usize>| {
                candidates.resize(slots.len(), 0);
                let mut found = 0;
                for (&slot, &bound) in slots.iter().zip(&*bounds) {
                    candidates[found] = slot;
                    found += usize::from((low < bound) & (bound <= high));
                }
                scan_all(&candidates[..found], cursor, &mut narrowed, shortlist);
            };
        if let Some(share) = screen.tightness().filter(|_| likely > 0.0) {
            let presumed = share * likely;
            // Some cut probably gains this much. If one does, all lesser ones can be skipped.
            shortlist.presume(presumed);
            let best = workers
                .is_serial()
                .then(|| screen.best_places(screen_buffers, shortlist.safe_floor()));
            let narrowed = best.flatten().and_then(|(at, places)| Some((*slots.get(at)?, places)));
            scan_between(shortlist.safe_floor(), f64::INFINITY, narrowed, shortlist);
            if shortlist.exceeds(presumed) {
                return;
            }
            shortlist.clear::<C::Cursor>();
        }
        scan_between(likely, f64::INFINITY, None, shortlist);
        if shortlist.safe_floor() < likely {
            scan_between(shortlist.safe_floor(), likely, None, shortlist);
            shortlist.sort_by_slot();
        }
    }
}
