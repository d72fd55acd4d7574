//! The random splitter: one drawn threshold for each feature, and the best of those.

use super::columns::{ColumnBuffers, Columns};
use crate::criterion::Criterion;
use crate::search::Query;
use crate::split::{Cut, Extremes, OneCut, Shortlist, scan};
use crate::tree::Threshold;

/// A drawn threshold, and whether the node has missing values for it to route.
pub type Drawn = (Threshold, bool);

/// The best cut, and its threshold.
pub fn best_drawn_cut<C: Criterion>(
    columns: &Columns<C::Sample>,
    slots: &[usize],
    query: &Query<C>,
    cursor: &mut C::Cursor,
    shortlist: &mut Shortlist<Drawn>,
    buffers: &mut ColumnBuffers<C::Sample>,
) -> Option<(Cut, f64)> {
    let features = columns.source.features();
    shortlist.reset(cursor);
    shortlist.gather(
        columns.workers_for(slots, query),
        slots,
        cursor,
        buffers,
        |slots, cursor, buffers, shortlist| {
            for &slot in slots {
                let (feature, (values, sample_at, [moving, skipping])) =
                    (features[slot], columns.unsorted(slot, buffers));
                let random = query.draw.random.for_feature(feature);
                let extremes @ Extremes { has_missing, .. } = values.extremes();
                let Some(threshold) = extremes.draw_threshold(random) else {
                    continue;
                };
                // The cursor takes the rows of one side. The first row is likelier to be on the
                // larger side, so it takes the other. A sparse column's zeros must stay.
                let staying = if values.n_zeros > 0 { 0.0 } else { values.listed[0] };
                let side = threshold.side(staying).opposite();
                let (limits, listed) = (query.limits(feature), values.listed.iter());
                let (mut moved, mut skipped) = (threshold, [].as_slice());
                if has_missing && limits.skips_missing {
                    moved.missing = side.opposite();
                    skipped = skipping.select(listed.clone().map(|value| value.is_nan()));
                }
                let positions = moving.select(listed.map(|&value| moved.side(value) == side));
                let place = (threshold, has_missing && skipped.is_empty());
                let moves = OneCut { place, side, positions, skipped, sample_at };
                scan(slot, &moves, &limits, cursor, shortlist);
            }
        },
    );

    let finalists = || shortlist.finalists().filter_map(|found| Some((found, found.place?)));
    let cuts = finalists().map(|(found, (threshold, has_missing))| {
        let gap = columns.unsorted(found.slot, buffers).0.gap_around(threshold.value);
        Cut::new(found.merit, features[found.slot], gap, has_missing.then_some(threshold.missing))
    });
    let cut = query.tie_rule().best_cut(cuts)?;
    let (_, (threshold, _)) = finalists().find(|(found, _)| features[found.slot] == cut.feature)?;
    Some((cut, threshold.value))
}
