//! Finishing small nodes with the local engine, and joining them to the top of the tree.

use serde::{Deserialize, Serialize};

use super::Plan;
use crate::error::{Result, require};
use crate::grow::{Grown, Origin, best_first_subtree};
use crate::learn::{Dataset, Fitted};
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::Nodes;
use crate::wire::Wire;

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
    pub n_rows: u32,
    pub origin: Origin,
}

impl Plan {
    /// From the last step's state: each pending subtree's number, its rows, and its origin.
    pub fn subtrees(&self, state: &[u8]) -> Vec<(usize, u32, Vec<u8>)> {
        let Top { pending, .. } = Top::from_bytes(state);
        pending.iter().map(|leaf| (leaf.id, leaf.n_rows, leaf.origin.to_bytes())).collect()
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
        let Grown { nodes: top, gain_exponent, mut root_lacks_cut } = grown;
        require!(pending.len() == subtrees.len(), "the tree needs {} subtrees", pending.len());
        let (mut all, mut grafts) = (Nodes::default(), pending.iter().zip(subtrees).peekable());
        for position in 0..top.nodes.len() {
            let Some((leaf, bytes)) = grafts.next_if(|(leaf, _)| leaf.position == position) else {
                all.copy_from(&top, position, true);
                continue;
            };
            let Grown { nodes: subtree, root_lacks_cut: lacks_cut, .. } = Grown::from_bytes(bytes);
            root_lacks_cut = lacks_cut;
            require!(
                subtree.nodes[0].n_rows == leaf.n_rows,
                "X or y changed while the tree was being fitted"
            );
            (0..subtree.nodes.len()).for_each(|id| all.copy_from(&subtree, id, true));
        }
        let grown = Grown { nodes: all, gain_exponent, root_lacks_cut };
        let mut fitted =
            self.with_setup(&self.no_rows()?, Vec::new(), |setup| setup.finish(grown))?;
        // Each part was grown as if it had every leaf to itself.
        if let Some(max_leaves) = self.params.max_leaf_nodes {
            fitted.tree = best_first_subtree(&fitted.tree, max_leaves)?;
        }
        Ok(fitted)
    }
}
