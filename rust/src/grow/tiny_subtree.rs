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
        scratch.start_subtree();
        let mut waiting = Vec::with_capacity(8);
        waiting.push((rows, open.lineage.depth, open.held_out));
        while let Some((rows, depth, held_out)) = waiting.pop() {
            let node = &subtree.summarize(criterion, rows, scratch);
            if self.needs_search(node, depth, held_out.as_ref())
                && let Some((found, sides)) = subtree.search_all(rows, node, query, scratch)
                && let Some(choice) = &mut self.accept(found)
            {
                if !choice.meets_missing {
                    choice.split.rule.missing = Side::heavier(sides.weights);
                }
                let [left, right] = HeldOut::divide(held_out, &context.table, &choice.split);
                waiting.push((sides.rows[1], depth + 1, right));
                waiting.push((sides.rows[0], depth + 1, left));
                self.record(node, Lineage::UNBOUNDED, Some(choice), part);
            } else {
                self.record(node, Lineage::UNBOUNDED, None, part);
            }
        }
    }
}
