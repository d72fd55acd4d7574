//! Finishing a subtree of a few rows in one loop.
//!
//! Making an [`OpenNode`] and passing it along costs as much as searching a few rows does. Under
//! the usual options a node needs only its depth and its set of rows, so this does without.

use super::{Grower, HeldOut, OpenNode, Part};
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::threads::Workers;
use crate::search::{Lineage, Scratch, Searchable, Tiny};
use crate::tree::Side;

impl<C: Searchable> Grower<'_, C> {
    /// Whether every node searches all columns, all numeric, with nothing inherited from its
    /// ancestors such as bounds or a random stream.
    pub fn can_finish_tiny_subtrees(&self) -> bool {
        let (context, params) = (&self.context, self.context.params);
        context.level_columns.is_empty()
            && params.max_surrogates.is_none()
            && params.monotonic_cst.is_empty()
            && params.feature_costs.is_empty()
            && !params.breaks_ties_at_random
            && params.max_features.is_none_or(|n_drawn| n_drawn >= context.table.n_columns())
    }

    /// The node's rows, if they are few and are to be searched.
    #[inline]
    pub fn as_tiny(&self, open: &mut OpenNode<C>) -> Option<Tiny<C::Target>> {
        self.needs_search(&open.rows.summary, open.lineage.depth, open.held_out.as_ref())
            .then_some(())?;
        open.rows.as_tiny(&self.query(&open.lineage, Workers::SERIAL))
    }

    /// Appends the node's whole subtree to `part`.
    #[inline(never)]
    pub fn finish_tiny(
        &self,
        open: OpenNode<C>,
        Tiny { subtree, rows }: Tiny<C::Target>,
        part: &mut Part,
        scratch: &mut Scratch<C>,
    ) {
        let query = &self.query(&open.lineage, Workers::SERIAL);
        checkpoint_if_long(open.rows.n_values(&self.context));
        let (context, criterion) = (&self.context, self.context.criterion);
        let mut waiting = Vec::with_capacity(8);
        waiting.push((rows, open.rows.summary, open.lineage.depth, open.held_out));
        while let Some((rows, node, depth, held_out)) = waiting.last_mut() {
            let mut choice = None;
            if self.needs_search(node, *depth, held_out.as_ref()) {
                choice = subtree
                    .search_all(*rows, node, query, scratch)
                    .and_then(|found| self.accept(found));
            }
            let Some(mut choice) = choice else {
                self.record(node, Lineage::UNBOUNDED, None, part);
                waiting.pop();
                continue;
            };
            let [left_rows, right_rows] = subtree.divide(context, *rows, &choice.split.rule);
            let left = subtree.summarize(criterion, left_rows, scratch);
            let right = subtree.summarize(criterion, right_rows, scratch);
            if !choice.meets_missing {
                choice.split.rule.missing = Side::heavier([left.weight, right.weight]);
            }
            let [held_left, held_right] =
                HeldOut::divide(held_out.take(), &context.table, &choice.split);
            self.record(node, Lineage::UNBOUNDED, Some(&choice), part);
            // The right child takes its parent's place, and the left comes next.
            (*rows, *node, *depth, *held_out) = (right_rows, right, *depth + 1, held_right);
            let depth = *depth;
            waiting.push((left_rows, left, depth, held_left));
        }
    }
}
