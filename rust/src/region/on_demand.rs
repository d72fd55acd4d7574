//! The search for nodes that draw few of many columns: sort those, and touch no others.

use super::{Context, Found, Pages, Scratch};
use crate::criterion::{Criterion, Cursor, Summary};
use crate::split::{Draw, Shortlist, SortedRows, break_ties, scan};
use crate::threads::Workers;

pub fn search<C: Criterion>(
    Pages { pages, .. }: &Pages<C::Target>,
    features: &[u32],
    context: &Context<C>,
    node: &Summary<C::Detail>,
    draw: Draw,
    workers: Workers,
    scratch: &mut Scratch<C>,
) -> Option<Found> {
    let targets = pages.iter().map(|page| page.members.targets.as_slice());
    let cursor = scratch.measure(context.criterion, node, targets);
    let samples = &scratch.samples;
    let mut shortlist = Shortlist::default();
    let cut = draw.search(features, &mut scratch.slots, |slots| {
        context.tuning.effort.on_demand_sorts.add(slots.len());
        shortlist.reset(cursor.node_loss());
        shortlist.gather(workers, slots, &cursor, |slots, cursor, shortlist| {
            let (mut values, mut sorted) = (Vec::with_capacity(node.n_rows), SortedRows::default());
            for &slot in slots {
                values.clear();
                for page in pages {
                    context.table.gather(features[slot] as usize, &page.members.rows, &mut values);
                }
                if values.iter().any(|&value| value != values[0]) {
                    sorted.fill(&values, |row| samples[row]);
                    scan(slot, &sorted, &context.limits, cursor, shortlist);
                }
            }
        });
        break_ties(
            shortlist.finalists().map(|found| found.cut(features[found.slot], |gap| gap)),
            context.survey,
        )
    });
    cut.map(|cut| Found::new(cut, &cursor))
}
