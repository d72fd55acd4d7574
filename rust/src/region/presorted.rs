//! The strategy for small nodes: sort each column once, and keep its order when dividing.
//! The whole subtree is then finished in cache, without another comparison.

use super::members::positions_by_side;
use super::{Context, Found, Members, Region, Rows};
use crate::criterion::{Criterion, Cursor, Summary};
use crate::data::Sorter;
use crate::split::{Draw, Gap, Moves, Shortlist, break_ties, scan};
use crate::threads::Workers;
use crate::tree::{Rule, Side};

/// Ranks and member numbers have sixteen bits each, and the top rank means missing.
pub const MAX_ROWS: usize = u16::MAX as usize;

/// A row's place in one column's order. Equal values have equal ranks.
#[derive(Clone, Copy, Default)]
struct Entry(u32);

impl Entry {
    const MISSING: u32 = u16::MAX as u32;

    fn new(rank: u32, member: usize) -> Self {
        Self(rank << 16 | member as u32)
    }

    #[inline]
    fn rank(self) -> u32 {
        self.0 >> 16
    }

    #[inline]
    fn member(self) -> usize {
        self.0 as u16 as usize
    }
}

pub struct Presorted<T> {
    members: Members<T>,
    /// Those that varied in the parent.
    features: Vec<u32>,
    /// Each feature's order, followed by one spare entry for [`distribute`] to write to.
    entries: Vec<Entry>,
}

#[derive(Default)]
pub struct Scratch {
    shortlist: Shortlist<usize>,
    sides: Vec<Side>,
    positions: [Vec<u32>; 2],
    renumbering: Vec<u32>,
    varying: Vec<usize>,
}

impl<T: Copy + Send + Sync> Presorted<T> {
    pub fn new<C>(
        context: &Context<C>,
        members: Members<T>,
        features: &[u32],
        workers: Workers,
    ) -> Self {
        context.tuning.effort.presorted_subtrees.add(1);
        let (stride, share) = (members.len() + 1, workers.share(features.len()));
        let mut entries = vec![Entry::default(); features.len() * stride];
        let table = context.table;
        workers.for_each(
            features.chunks(share).zip(entries.chunks_mut(share * stride)),
            |(features, entries)| {
                let (mut values, mut sorter) = (Vec::new(), Sorter::default());
                for (&feature, entries) in features.iter().zip(entries.chunks_mut(stride)) {
                    values.clear();
                    table.gather(feature as usize, &members.rows, &mut values);
                    rank(&values, &mut sorter, entries);
                }
            },
        );
        Self { members, features: features.to_vec(), entries }
    }

    #[inline]
    fn order(&self, slot: usize) -> &[Entry] {
        let n_rows = self.members.len();
        &self.entries[slot * (n_rows + 1)..][..n_rows]
    }

    #[inline]
    fn varies(&self, slot: usize) -> bool {
        let order = self.order(slot);
        order[0].rank() != order[order.len() - 1].rank()
    }

    pub fn search<C: Criterion<Target = T>>(
        &self,
        context: &Context<C>,
        node: &Summary<C::Detail>,
        draw: Draw,
        workers: Workers,
        scratch: &mut super::Scratch<C>,
    ) -> Option<Found> {
        let cursor = scratch.measure(context.criterion, node, [self.members.targets.as_slice()]);
        let (samples, shortlist) = (scratch.samples.as_slice(), &mut scratch.presorted.shortlist);
        let cut = draw.search(&self.features, &mut scratch.slots, |slots| {
            shortlist.reset(cursor.node_loss());
            shortlist.gather(workers, slots, &cursor, |slots, cursor, shortlist| {
                for &slot in slots.iter().filter(|&&slot| self.varies(slot)) {
                    scan(
                        slot,
                        &Column::new(self.order(slot), samples),
                        &context.limits,
                        cursor,
                        shortlist,
                    );
                }
            });
            let cuts = shortlist.finalists().map(|found| {
                let (feature, order) = (self.features[found.slot], self.order(found.slot));
                let value = |entry: Entry| {
                    context
                        .table
                        .value(self.members.rows[entry.member()] as usize, feature as usize)
                };
                found.cut(feature, |place| Gap {
                    lower: value(order[place]),
                    upper: value(order[place + 1]),
                })
            });
            break_ties(cuts, context.survey)
        });
        cut.map(|cut| Found::new(cut, &cursor))
    }

    pub fn divide<C: Criterion<Target = T>>(
        self,
        context: &Context<C>,
        rule: &Rule,
        may_split: impl Fn(&Summary<C::Detail>) -> bool,
        workers: Workers,
        scratch: &mut Scratch,
    ) -> [Region<C>; 2] {
        self.members.route(&context.table, rule, &mut scratch.sides);
        positions_by_side(&scratch.sides, &mut scratch.positions);
        let mut children = scratch.positions.each_ref().map(|positions| {
            let mut members = Members::with_capacity(positions.len());
            members.extend_from(&self.members, positions);
            Self { members, features: Vec::new(), entries: Vec::new() }
        });
        let [left, right] =
            children.each_ref().map(|child| context.criterion.summarize(&child.members.targets));
        if may_split(&left) || may_split(&right) {
            self.hand_down_orders(&mut children, workers, scratch);
        }
        let [left_rows, right_rows] = children.map(Rows::Presorted);
        [Region { summary: left, rows: left_rows }, Region { summary: right, rows: right_rows }]
    }

    fn hand_down_orders(&self, children: &mut [Self; 2], workers: Workers, scratch: &mut Scratch) {
        let Scratch { sides, positions, renumbering, varying, .. } = scratch;
        renumbering.resize(sides.len(), 0);
        for positions in positions {
            for (new, &old) in positions.iter().enumerate() {
                renumbering[old as usize] = old ^ new as u32;
            }
        }
        varying.clear();
        varying.extend((0..self.features.len()).filter(|&slot| self.varies(slot)));

        let share = workers.share(varying.len());
        let strides = children.each_ref().map(|child| child.members.len() + 1);
        let [left, right] = children.each_mut().map(|child| {
            let stride = child.members.len() + 1;
            child.features = varying.iter().map(|&slot| self.features[slot]).collect();
            child.entries = vec![Entry::default(); varying.len() * stride];
            child.entries.chunks_mut(share * stride)
        });
        workers.for_each(varying.chunks(share).zip(left.zip(right)), |(slots, (left, right))| {
            for (index, &slot) in slots.iter().enumerate() {
                let halves = [&mut left[index * strides[0]..], &mut right[index * strides[1]..]];
                distribute(self.order(slot), sides, renumbering, halves);
            }
        });
    }
}

fn rank(values: &[f64], sorter: &mut Sorter, entries: &mut [Entry]) {
    let (mut rank, mut previous) = (0, f64::INFINITY);
    for (entry, member) in entries.iter_mut().zip(sorter.order(values)) {
        let value = values[member];
        rank += u32::from(value > previous);
        *entry = Entry::new(if value.is_nan() { Entry::MISSING } else { rank }, member);
        previous = value;
    }
}

/// A stable partition with no branch: each entry is written to both sides, and only its own
/// side moves on. `renumbering` turns a member's old number into its new one by XOR.
#[inline]
fn distribute(
    order: &[Entry],
    sides: &[Side],
    renumbering: &[u32],
    [left, right]: [&mut [Entry]; 2],
) {
    let renumbering = &renumbering[..sides.len()];
    let mut n_right = 0;
    for (position, entry) in order.iter().enumerate() {
        let moved = Entry(entry.0 ^ renumbering[entry.member()]);
        left[position - n_right] = moved;
        right[n_right] = moved;
        n_right += sides[entry.member()] as usize;
    }
}

struct Column<'a, S> {
    present: &'a [Entry],
    missing: &'a [Entry],
    samples: &'a [S],
}

impl<'a, S> Column<'a, S> {
    #[inline]
    fn new(order: &'a [Entry], samples: &'a [S]) -> Self {
        let n_missing =
            order.iter().rev().take_while(|entry| entry.rank() == Entry::MISSING).count();
        let (present, missing) = order.split_at(order.len() - n_missing);
        Self { present, missing, samples }
    }
}

impl<K: Cursor<Sample: Copy>> Moves<K> for Column<'_, K::Sample> {
    /// The position of the last entry on the left.
    type Place = usize;

    #[inline]
    fn has_missing(&self) -> bool {
        !self.missing.is_empty()
    }

    #[inline]
    fn take_missing(&self, cursor: &mut K) {
        self.missing.iter().for_each(|entry| cursor.take_row(self.samples[entry.member()]));
    }

    #[inline]
    fn take_present(&self, cursor: &mut K, mut at_cut: impl FnMut(&K, usize)) {
        let Some((&first, rest)) = self.present.split_first() else { return };
        let mut entry = first;
        for (place, &next) in rest.iter().enumerate() {
            cursor.take_row(self.samples[entry.member()]);
            if entry.rank() != next.rank() {
                at_cut(cursor, place);
            }
            entry = next;
        }
        cursor.take_row(self.samples[entry.member()]);
    }
}
