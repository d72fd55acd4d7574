//! The search for a node of two rows, which a third of a full tree's splits are.
//! Every column that tells the rows apart makes the same cut, so only the tie rule is left.

use crate::criterion::{Criterion, Cursor};
use crate::region::Context;
use crate::split::{Cut, Gap, break_ties};
use crate::tree::Side;

/// `cursor` has one of the two `rows` on each side.
#[inline]
pub fn best_cut<C: Criterion>(
    context: &Context<C>,
    rows: [u32; 2],
    features: impl Iterator<Item = u32>,
    cursor: &C::Cursor<'_>,
) -> Option<Cut> {
    if !context.limits.allow_both(cursor) {
        return None;
    }
    let gain = cursor.gain().value();
    let cuts = features.filter_map(|feature| {
        let [a, b] = rows.map(|row| context.table.value(row as usize, feature as usize));
        if a.is_nan() || b.is_nan() {
            let cut = Cut { gain, feature, gap: Gap::ABOVE_ALL, missing: Some(Side::Right) };
            return (a.is_nan() != b.is_nan()).then_some(cut);
        }
        let gap = Gap { lower: a.min(b), upper: a.max(b) };
        (a != b).then_some(Cut { gain, feature, gap, missing: None })
    });
    break_ties(cuts, context.survey)
}
