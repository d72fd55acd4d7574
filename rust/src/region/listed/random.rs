//! The random splitter: one drawn threshold for each feature, and the best of those.

use super::columns::{Buffers, Columns};
use crate::criterion::{Criterion, Cursor};
use crate::region::Query;

use crate::split::{Cut, OneCut, Shortlist, break_ties, scan};
use crate::tree::{Rule, Side};

/// A drawn rule, and whether the node has missing values for it to route.
pub type Drawn = (Rule, bool);

/// The best cut, and its threshold.
pub fn best_drawn_cut<C: Criterion>(
    columns: &Columns<C::Sample>,
    slots: &[usize],
    query: &Query<C>,
    cursor: &mut C::Cursor,
    shortlist: &mut Shortlist<Drawn>,
    buffers: &mut Buffers<C::Sample>,
) -> Option<(Cut, f64)> {
    let features = columns.source.features();
    shortlist.reset(cursor.node_loss());
    shortlist.gather(
        columns.workers_for(slots, query),
        slots,
        cursor,
        buffers,
        |slots, cursor, buffers, shortlist| {
            for &slot in slots {
                let (feature, (values, sample_at, routing)) =
                    (features[slot], columns.unsorted(slot, buffers));
                let Some(place @ (rule, _)) =
                    values.draw_rule(feature, query.draw.random.for_feature(feature))
                else {
                    continue;
                };
                // Any one row is likelier to be on the larger side, so the other is moved.
                // Zeros that are not listed cannot be moved at all.
                let staying = if values.n_zeros > 0 { 0.0 } else { values.listed[0] };
                let side = if rule.side(staying) == Side::Left { Side::Right } else { Side::Left };
                let positions =
                    routing.select(values.listed.iter().map(|&value| rule.side(value) == side));
                scan(
                    slot,
                    &OneCut { place, side, positions, sample_at },
                    &query.limits(feature),
                    cursor,
                    shortlist,
                );
            }
        },
    );

    let finalists = || shortlist.finalists().filter_map(|found| Some((found, found.place?)));

    let cuts = finalists().map(|(found, (rule, has_missing))| {
        let gap = columns.unsorted(found.slot, buffers).0.gap_around(rule.threshold);
        Cut {
            gain: found.gain,
            feature: rule.feature,
            gap,
            missing: has_missing.then_some(rule.missing),
        }
    });
    let cut = break_ties(cuts, query.context.survey)?;
    let (_, (rule, _)) = finalists().find(|(_, (rule, _))| rule.feature == cut.feature)?;
    Some((cut, rule.threshold))
}
