//! One column's rows in order of value, at four bytes a row.

use std::ops::Range;

use crate::criterion::Cursor;
use crate::data::Sorter;
use crate::split::{LevelColumn, Moves};
use crate::tree::Side;

/// Ranks and member numbers have sixteen bits each, and the top rank means missing.
pub const MAX_ROWS: usize = u16::MAX as usize;
const MISSING: u32 = u16::MAX as u32;
/// Runs of equal values are taken whole if they are at least this long on average.
const ROWS_PER_RUN: usize = 2;
/// The counters that each code has in a counting sort.
const COUNTERS: usize = 4;

/// A value's rank in the high half, and its row's number in the node in the low half.
/// Equal values have equal ranks. A level is its own rank, if all of its column's can be.
pub type Entry = u32;
/// What one rank adds to an entry.
pub const RANK_STEP: Entry = 1 << 16;

#[inline(always)]
pub fn rank(entry: Entry) -> u32 {
    entry >> 16
}

#[inline(always)]
pub fn member(entry: Entry) -> usize {
    entry as u16 as usize
}

/// A number for every possible member, so that looking one up needs no check.
pub struct ByMember(Box<[u32; MAX_ROWS + 1]>);

impl Default for ByMember {
    fn default() -> Self {
        Self(vec![0; MAX_ROWS + 1].try_into().expect("the length is that of the array"))
    }
}

impl ByMember {
    #[inline(always)]
    pub fn get(&self, entry: Entry) -> u32 {
        self.0[member(entry)]
    }

    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [u32] {
        self.0.as_mut_slice()
    }
}

pub fn ranks_are_levels(column: &LevelColumn) -> bool {
    column.n_levels <= MISSING
}

/// Replaces the ranks of a categorical column's `order`, whose members have these `values`.
pub fn rank_by_level(values: &[f64], column: &LevelColumn, order: &mut [Entry]) {
    for entry in order.iter_mut().filter(|entry| rank(**entry) != MISSING) {
        *entry = column.level(values[member(*entry)]) << 16 | member(*entry) as u32;
    }
}

/// Sorts and ranks members by their `values`.
pub fn write_order(values: &[f64], sorter: &mut Sorter, order: &mut [Entry]) {
    let (mut rank, mut previous) = (0, f64::INFINITY);
    for (entry, (member, value)) in order.iter_mut().zip(sorter.sort(values)) {
        rank += u32::from(value > previous);
        *entry = rank << 16 | member as u32;
        previous = value;
    }
    let is_missing = |entry: &&mut Entry| values[member(**entry)].is_nan();
    order.iter_mut().rev().take_while(is_missing).for_each(|entry| *entry |= MISSING << 16);
}

/// Sorts members by counting their bins, which each hold a single value. The last bin is for missing.
/// Each of the `codes` is for one of the `members`.
pub fn write_order_of_codes(codes: &[u8], n_codes: usize, members: &[u32], order: &mut [Entry]) {
    // Members take turns at several counters, since a run of one code would wait on a single one.
    let mut slots = [[0_u16; COUNTERS]; 256];
    for_each_in_turn(codes, |_, turn, code| slots[code][turn] += 1);
    let mut start = 0;
    for slot in slots[..n_codes].as_flattened_mut() {
        start += std::mem::replace(slot, start);
    }
    let members = &members[..codes.len()];
    for_each_in_turn(codes, |position, turn, code| {
        let slot = &mut slots[code][turn];
        order[usize::from(*slot)] = (code << 16) as Entry | members[position];
        *slot += 1;
    });
    let n_present = n_codes.checked_sub(2).map_or(0, |last| slots[last][COUNTERS - 1]);
    order[n_present.into()..].iter_mut().for_each(|entry| *entry |= MISSING << 16);
}

/// Calls `visit` with the position of each code, its counter and the code.
#[inline(always)]
fn for_each_in_turn(codes: &[u8], mut visit: impl FnMut(usize, usize, usize)) {
    let (rounds, rest) = codes.as_chunks::<COUNTERS>();
    let mut visit_round = |round: usize, codes: &[u8]| {
        for (turn, &code) in codes.iter().enumerate() {
            visit(round * COUNTERS + turn, turn, code.into());
        }
    };
    rounds.iter().enumerate().for_each(|(round, codes)| visit_round(round, codes));
    visit_round(rounds.len(), rest);
}

#[inline(always)]
pub fn varies(order: &[Entry]) -> bool {
    rank(order[0]) != rank(order[order.len() - 1])
}

/// Whether seven rows in eight have the lowest value.
#[inline]
pub fn is_mostly_lowest(order: &[Entry]) -> bool {
    rank(order[0]) == rank(order[order.len() * 7 / 8])
}

#[inline(always)]
pub fn count_present(order: &[Entry]) -> usize {
    let is_present = |&entry: &Entry| rank(entry) != MISSING;
    if order.last().is_some_and(is_present) {
        order.len()
    } else {
        order.partition_point(is_present)
    }
}

pub struct OrderMoves<'a, S> {
    present: &'a [Entry],
    missing: &'a [Entry],
    samples: &'a [S],
    /// Set if only the cuts at these places are wanted.
    places: Option<Range<usize>>,
}

impl<'a, S> OrderMoves<'a, S> {
    /// Any `places` are ignored if some value is missing.
    #[inline]
    pub fn new(order: &'a [Entry], samples: &'a [S], places: Option<Range<usize>>) -> Self {
        let (present, missing) = order.split_at(count_present(order));
        Self { present, missing, samples, places: places.filter(|_| missing.is_empty()) }
    }
}

impl<S: Copy> OrderMoves<'_, S> {
    #[inline]
    fn take_all(&self, entries: &[Entry], cursor: &mut impl Cursor<Sample = S>) {
        cursor.take_rows(entries.iter().map(|&entry| self.samples[member(entry)]));
    }

    /// Does the work of [`Moves::take_present`] a run of equal values at a time. The last run has no
    /// cut after it, and the first is not visited if it is most of the column, as a flag's zeros are.
    fn take_runs<K: Cursor<Sample = S>>(
        &self,
        missing: Option<Side>,
        cursor: &mut K,
        mut at_cut: impl FnMut(&mut K, usize),
    ) {
        let (present, mut start) = (self.present, 0);
        let on_right = if missing == Some(Side::Right) { self.missing } else { &[] };
        loop {
            let own = rank(present[start]);
            let end = start + present[start..].partition_point(|&entry| rank(entry) == own);
            if end == present.len() && on_right.is_empty() {
                return;
            }
            if start == 0 && end > present.len() - end + on_right.len() {
                cursor.rewind();
                [&present[end..], on_right].iter().for_each(|rest| self.take_all(rest, cursor));
                cursor.mirror();
            } else {
                self.take_all(&present[start..end], cursor);
            }
            if end == present.len() {
                return;
            }
            at_cut(cursor, end - 1);
            start = end;
        }
    }
}

impl<K: Cursor> Moves<K> for OrderMoves<'_, K::Sample> {
    /// The position of the last entry on the left.
    type Place = usize;

    #[inline]
    fn has_missing(&self) -> bool {
        !self.missing.is_empty()
    }

    #[inline]
    fn take_missing(&self, cursor: &mut K) {
        self.take_all(self.missing, cursor);
    }

    #[inline(always)]
    fn take_present(
        &self,
        missing: Option<Side>,
        cursor: &mut K,
        mut at_cut: impl FnMut(&mut K, usize),
    ) {
        let [first, .., last] = *self.present else { return self.take_all(self.present, cursor) };
        let n_values = (rank(last) - rank(first)) as usize + 1;
        let Range { start, end } = match self.places.clone() {
            Some(places) => places,
            None if K::TAKES_RUNS && n_values * ROWS_PER_RUN <= self.present.len() => {
                return self.take_runs(missing, cursor, at_cut);
            }
            None => 0..self.present.len() - 1,
        };
        if start > 0 {
            self.take_all(&self.present[..start], cursor);
        }
        let mut entry = self.present[start];
        for (place, &next) in (start..).zip(&self.present[start + 1..=end]) {
            if K::READS_AHEAD {
                cursor.expect_row(self.samples[member(next)]);
            }
            cursor.take_row(self.samples[member(entry)]);
            if rank(entry) != rank(next) {
                at_cut(cursor, place);
            }
            entry = next;
        }
        cursor.take_row(self.samples[member(entry)]);
    }
}
