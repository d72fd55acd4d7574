//! The scan. Every strategy scores its cuts here.

use super::{Candidate, Limits, Shortlist};
use crate::criterion::Cursor;
use crate::tree::Side;

/// One column of a node, as rows or summed groups of rows that a cursor can take in order.
pub trait Moves<K> {
    /// Identifies a cut between two present values.
    type Place: Copy;

    /// Whether a cut that only ties with an earlier one may still win.
    fn keeps_ties(&self) -> bool {
        false
    }

    fn has_missing(&self) -> bool;

    fn take_missing(&self, cursor: &mut K);

    /// Takes every present row, lowest first, and calls `at_cut` between distinct values.
    /// The missing rows stay where `missing` says that they are. Unless that is the right, the rows
    /// after the last cut may be left there.
    fn take_present(
        &self,
        missing: Option<Side>,
        cursor: &mut K,
        at_cut: impl FnMut(&mut K, Self::Place),
    );
}

/// Where missing rows are kept in each sweep that a column needs; `None` if it has none.
#[inline]
pub fn sweeps(has_missing: bool) -> &'static [Option<Side>] {
    if has_missing { &[Some(Side::Right), Some(Side::Left)] } else { &[None] }
}

/// Puts every row on the right, and then the missing ones on the side where they are kept.
#[inline]
pub fn start_sweep<K: Cursor>(
    cursor: &mut K,
    missing: Option<Side>,
    take_missing: impl FnOnce(&mut K),
) {
    cursor.rewind();
    if missing == Some(Side::Left) {
        take_missing(cursor);
    }
}

/// A cursor for the rows that `take_missing` leaves, if there are enough to cut.
pub fn without_missing<K: Cursor>(cursor: &mut K, take_missing: impl FnOnce(&mut K)) -> Option<K> {
    cursor.rewind();
    take_missing(cursor);
    (cursor.rows()[1] > 1).then(|| cursor.remainder())
}

/// Offers the shortlist each cut of column `slot` that the limits allow.
#[inline(always)]
pub fn scan<K: Cursor, M: Moves<K>>(
    slot: usize,
    moves: &M,
    limits: &Limits,
    cursor: &mut K,
    shortlist: &mut Shortlist<M::Place>,
) {
    if limits.skips_missing && moves.has_missing() {
        return scan_present(slot, moves, limits, cursor, shortlist);
    }
    for &missing in sweeps(moves.has_missing()) {
        sweep(slot, moves, missing, limits, cursor, shortlist);
    }
}

#[inline(never)]
fn scan_present<K: Cursor, M: Moves<K>>(
    slot: usize,
    moves: &M,
    limits: &Limits,
    cursor: &mut K,
    shortlist: &mut Shortlist<M::Place>,
) {
    if let Some(mut present) = without_missing(cursor, |cursor| moves.take_missing(cursor)) {
        sweep(slot, moves, None, limits, &mut present, shortlist);
    }
}

#[inline(always)]
fn sweep<K: Cursor, M: Moves<K>>(
    slot: usize,
    moves: &M,
    missing: Option<Side>,
    limits: &Limits,
    cursor: &mut K,
    shortlist: &mut Shortlist<M::Place>,
) {
    // Ties go to the lowest threshold, so a cut must beat all earlier ones in its sweep.
    let mut bar = shortlist.floor();
    start_sweep(cursor, missing, |cursor| moves.take_missing(cursor));
    moves.take_present(
        missing,
        cursor,
        #[inline(always)]
        |cursor, place| {
            if let Some(merit) = merit_over(bar, limits, cursor, shortlist) {
                let is_reversed = cursor.is_reversed();
                shortlist.add(Candidate { merit, slot, place: Some(place), missing, is_reversed });
                bar = if moves.keeps_ties() { shortlist.floor() } else { merit };
            }
        },
    );
    if missing == Some(Side::Right)
        && cursor.rows()[0] > 0
        && let Some(merit) = merit_over(bar, limits, cursor, shortlist)
    {
        shortlist.add(Candidate { merit, slot, place: None, missing, is_reversed: false });
    }
}

/// The cut's merit, if that exceeds `bar` and the limits allow the cut.
#[inline(always)]
fn merit_over<P: Copy>(
    bar: f64,
    limits: &Limits,
    cursor: &mut impl Cursor,
    shortlist: &Shortlist<P>,
) -> Option<f64> {
    if !cursor.ceiling().exceeds(bar) {
        return None;
    }
    let merit = shortlist.merit(cursor.gain(), cursor);
    (merit > bar && limits.allow(cursor)).then_some(merit)
}
