//! Dividing a presorted node, mostly from its orders, without reading the table.

use std::sync::Arc;

use super::order::{Entry, count_present, member, rank, ranks_are_levels, varies};
use super::partition::Destinations;
use super::{PADDING, Presorted};
use crate::runtime::threads::Workers;
use crate::search::{
    Buffers, Children, Context, Division, NodeRows, OnDemand, Rows, Searchable, tiny,
};
use crate::tree::{Question, Rule, Side};

#[derive(Default)]
pub struct DivisionBuffers {
    destinations: Destinations,
    /// The slots of the features that vary in the node.
    varying: Vec<usize>,
    /// The orders of the last node divided, whose memory is still in cache.
    spare: Vec<Entry>,
}

impl<T: Copy + Send + Sync> Presorted<T> {
    pub fn divide<C: Searchable<Target = T>>(
        self,
        division: &Division<C>,
        Buffers { routing, presorted, .. }: &mut Buffers<C::Sample>,
    ) -> Children<C> {
        let (&Division { context, rule, workers, .. }, scratch) =
            (division, &mut presorted.division);
        self.route(context, rule, &mut routing.sides);
        let halves = self.members.divide(routing);
        let summaries = halves.each_ref().map(|half| context.criterion.summarize(&half.targets));
        let may_split = summaries.each_ref().map(division.may_split);
        let n_rows = summaries.each_ref().map(|node| node.n_rows);
        let keeps_orders =
            [0, 1].map(|side| may_split[side] && n_rows[side] > tiny::most_rows(context));

        let features =
            may_split.contains(&true).then(|| self.varying_features(&mut scratch.varying));
        let mut entries = [Vec::new(), Vec::new()];
        if keeps_orders.contains(&true) {
            scratch.destinations.set(&routing.positions);
            entries = self.divide_orders(n_rows, workers, scratch);
            scratch.spare = self.entries;
        }
        let mut child = |side: usize, members, summary| {
            let rows = match features.as_ref().filter(|_| may_split[side]).cloned() {
                None => Rows::Dropped,
                Some(features) if keeps_orders[side] => {
                    let entries = std::mem::take(&mut entries[side]);
                    Rows::Presorted(Self { members, features, entries, n_below: None })
                }
                Some(features) => Rows::OnDemand(OnDemand::dense(members, features)),
            };
            NodeRows::new(summary, rows)
        };
        let ([left_half, right_half], [left, right]) = (halves, summaries);
        [child(0, left_half, left), child(1, right_half, right)]
    }

    /// Replaces `sides` with the side that each member goes to.
    #[inline]
    pub fn route<C>(&self, context: &Context<C>, rule: &Rule, sides: &mut Vec<Side>) {
        let (table, rows) = (&context.table, &self.members.rows);
        let order = self.order(self.features.partition_point(|&feature| feature < rule.feature));
        let (present, missing) = order.split_at(count_present(order));
        let unplaced = |entry| {
            let value_of = |feature| table.value(rows[member(entry)] as usize, feature);
            rule.unplaced_side().unwrap_or_else(|| rule.side(value_of))
        };
        sides.clear();
        sides.resize(rows.len(), Side::Right);
        let of_member = sides.as_mut_slice();
        match (&rule.question, self.n_below) {
            (Question::AtMost(_), Some(n_below)) => {
                present[..n_below].iter().for_each(|&entry| of_member[member(entry)] = Side::Left);
            }
            (Question::Among(levels), _)
                if context.level_column(rule.feature).is_some_and(ranks_are_levels) =>
            {
                for &entry in present {
                    of_member[member(entry)] =
                        levels.side(rank(entry).into()).unwrap_or_else(|| unplaced(entry));
                }
            }
            _ => return rule.route(table, rows, sides),
        }
        missing.iter().for_each(|&entry| of_member[member(entry)] = unplaced(entry));
    }

    /// The features that vary in this node. Their slots are written to `slots`.
    #[inline]
    fn varying_features(&self, slots: &mut Vec<usize>) -> Arc<[u32]> {
        slots.resize(self.features.len(), 0);
        let mut found = 0;
        for (slot, order) in
            self.entries.chunks_exact(self.members.len()).take(slots.len()).enumerate()
        {
            slots[found] = slot;
            found += usize::from(varies(order));
        }
        slots.truncate(found);
        if found == self.features.len() {
            return Arc::clone(&self.features);
        }
        slots.iter().map(|&slot| self.features[slot]).collect()
    }

    /// The orders of the varying features, for children of `n_rows` each.
    fn divide_orders(
        &self,
        n_rows: [usize; 2],
        workers: Workers,
        scratch: &mut DivisionBuffers,
    ) -> [Vec<Entry>; 2] {
        let DivisionBuffers { destinations, varying, spare, .. } = scratch;
        let share = workers.share(varying.len());
        let mut entries = n_rows.map(|n_rows| match varying.len() * n_rows + PADDING {
            length if (length..2 * length).contains(&spare.len()) => std::mem::take(spare),
            length => vec![0; length],
        });
        // A lone task may spill into the padding, and so write whole vectors to the end.
        let spill = if workers.is_serial() { PADDING } else { 0 };
        let [left, right] = &mut entries;
        let [left, right] = [(left, n_rows[0]), (right, n_rows[1])]
            .map(|(entries, n_rows)| entries.chunks_mut((share * n_rows + spill).max(1)));
        workers.for_each(varying.chunks(share).zip(left.zip(right)), |(slots, (left, right))| {
            let mut filled = [0, 0];
            for entries in self.runs(slots) {
                destinations.distribute(entries, [left, right], &mut filled);
            }
        });
        entries
    }
}
