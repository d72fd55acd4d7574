//! The scan. Every strategy scores its cuts here, except in a node of two rows.

use super::{Limits, Shortlist};
use crate::criterion::Cursor;
use crate::tree::Side;

/// One column of a node, as rows or summed groups of rows that a cursor can take in order.
pub trait Moves<K> {
    /// Identifies a cut between two present values.
    type Place: Copy;

    fn has_missing(&self) -> bool;

    fn take_missing(&self, cursor: &mut K);

    /// Takes every present row, lowest first, and calls `at_cut` between distinct values.
    /// The missing rows stay where `missing` says that they are.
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

#[inline]
pub fn start_sweep<K: Cursor>(moves: &impl Moves<K>, missing: Option<Side>, cursor: &mut K) {
    cursor.rewind();
    if missing == Some(Side::Left) {
        moves.take_missing(cursor);
    }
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
    for &missing in sweeps(moves.has_missing()) {
        // Ties go to the lowest threshold, so a cut must beat all earlier ones in its sweep.
        let mut bar = shortlist.floor();
        start_sweep(moves, missing, cursor);
        moves.take_present(
            missing,
            cursor,
            #[inline(always)]
            |cursor, place| {
                if let Some(gain) = gain_over(bar, limits, cursor) {
                    bar = gain;
                    shortlist.add(gain, slot, Some(place), missing);
                }
            },
        );
        if missing == Some(Side::Right)
            && cursor.rows()[0] > 0
            && let Some(gain) = gain_over(bar, limits, cursor)
        {
            shortlist.add(gain, slot, None, missing);
        }
    }
}

/// The cut's gain, if that exceeds `bar` and the limits allow the cut.
#[inline(always)]
fn gain_over(bar: f64, limits: &Limits, cursor: &mut impl Cursor) -> Option<f64> {
    if !cursor.ceiling().exceeds(bar) {
        return None;
    }
    Some(cursor.gain()).filter(|&gain| gain > bar && limits.allow(cursor))
}
