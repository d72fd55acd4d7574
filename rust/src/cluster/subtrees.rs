//! Finishing small nodes with the local engine, and joining them to the top of the tree.

use serde::{Deserialize, Serialize};

use super::Plan;
use super::wire::Wire;
use crate::error::{Result, require};
use crate::grow::{Grown, Origin, best_first_subtree};
use crate::learn::{Dataset, Fitted};
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::Builder;

/// The part of the tree that the whole cluster grew.
#[derive(Serialize, Deserialize)]
pub struct Top {
    pub grown: Grown,
    pub pending: Vec<PendingSubtree>,
}

/// A leaf of the top, below which one worker is to grow the rest.
#[derive(Serialize, Deserialize)]
pub struct PendingSubtree {
    /// Its place among the top's nodes, in pre-order.
    pub position: usize,
    /// The node's number in the coordinator's requests.
    pub id: usize,
    pub origin: Origin,
}

impl Plan {
    /// From the last step's state: each pending subtree's number, its rows, and its origin.
    pub fn subtrees(&self, state: &[u8]) -> Result<Vec<(usize, u32, Vec<u8>)>> {
        let Top { grown, pending } = Top::from_bytes(state);
        let top = self.finish(grown)?.tree;
        let describe = |root: PendingSubtree| {
            (root.id, top.nodes()[root.position].n_rows, root.origin.to_bytes())
        };
        Ok(pending.into_iter().map(describe).collect())
    }

    fn finish(&self, grown: Grown) -> Result<Fitted> {
        self.with_setup(&self.no_rows()?, Vec::new(), |setup| setup.finish(grown))
    }

    /// `data` has all of a pending subtree's rows.
    pub fn grow_subtree(&self, data: &Dataset, origin: &[u8], jobs: Jobs) -> Result<Vec<u8>> {
        let (rows, origin) = (data.valid_rows()?, Some(Origin::from_bytes(origin)));
        let grown = Workers::run(jobs, true, |workers| {
            self.with_setup(data, rows, |mut setup| setup.grow(origin, workers))
        })??;
        Ok(grown.to_bytes())
    }

    /// `subtrees` are in the order of [`Self::subtrees`].
    pub fn assemble(&self, state: &[u8], subtrees: &[&[u8]]) -> Result<Fitted> {
        let Top { grown, pending } = Top::from_bytes(state);
        let Grown { gain_exponent, mut root_lacks_cut, .. } = grown;
        require!(pending.len() == subtrees.len(), "the tree needs {} subtrees", pending.len());
        let top = self.finish(grown)?.tree;
        let (mut all, mut grafts) = (Builder::default(), pending.iter().zip(subtrees).peekable());
        for position in 0..top.n_nodes() {
            let Some((_, bytes)) = grafts.next_if(|(leaf, _)| leaf.position == position) else {
                all.copy_node(&top, position, true);
                continue;
            };
            let Grown { nodes: subtree, root_lacks_cut: lacks_cut, .. } = Grown::from_bytes(bytes);
            root_lacks_cut = lacks_cut;
            require!(
                subtree.n_rows() == u64::from(top.nodes()[position].n_rows),
                "X or y changed while the tree was being fitted"
            );
            all.append(subtree);
        }
        let mut fitted = self.finish(Grown { nodes: all, gain_exponent, root_lacks_cut })?;
        // Each part was grown as if it had every leaf to itself.
        if let Some(max_leaves) = self.params.max_leaf_nodes {
            fitted.tree = best_first_subtree(&fitted.tree, max_leaves)?;
        }
        Ok(fitted)
    }
}
