//! The search for a node of two rows, which a third of a full tree's splits are.
//! Every column that tells the rows apart makes the same cut, so only the tie rule is left.

use crate::criterion::{Criterion, Cursor};
use crate::region::Query;
use crate::split::{Cut, Gap, break_ties};
use crate::tree::Side;

/// `cursor` has the first of the `rows` on its left, and the second on its right.
#[inline]
pub fn best_cut<C: Criterion>(
    query: &Query<C>,
    rows: [u32; 2],
    features: impl Iterator<Item = u32>,
    cursor: &mut C::Cursor,
) -> Option<Cut> {
    let context = query.context;
    if !context.limits.allow(cursor) {
        return None;
    }
    let gain = cursor.gain();
    let cuts = features.filter_map(|feature| {
        let [a, b] = rows.map(|row| context.table.value(row as usize, feature as usize));
        if let Some(monotone) = query.limits(feature).monotone {
            let predictions = cursor.predictions();
            if !monotone.allows(if a < b || b.is_nan() {
                predictions
            } else {
                predictions.mirrored()
            }) {
                return None;
            }
        }
        if a.is_nan() || b.is_nan() {
            let cut = Cut::new(gain, feature, Gap::ABOVE_ALL, Some(Side::Right));
            return (a.is_nan() != b.is_nan() && !context.limits.skips_missing).then_some(cut);
        }
        let gap = Gap { lower: a.min(b), upper: a.max(b) };
        (a != b).then_some(Cut::new(gain, feature, gap, None))
    });
    break_ties(cuts, context.survey)
}
