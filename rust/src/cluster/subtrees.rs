//! Finishing small nodes with the local engine, and joining them to the top of the tree.

use serde::{Deserialize, Serialize};

use super::Plan;
use crate::error::{Result, require};
use crate::fit::{Dataset, Fitted, Growth, pooling};
use crate::grow::{Grown, Origin, best_first_subtree};
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::{Header, Losses, Nodes, Tree};
use crate::wire::Wire;

/// The part of the tree that the whole cluster grew.
#[derive(Serialize, Deserialize)]
pub struct Top {
    pub grown: Grown,
    pub stumps: Vec<Stump>,
}

/// A leaf of the top, which one worker is to grow on.
#[derive(Serialize, Deserialize)]
pub struct Stump {
    /// Among the top's nodes.
    pub position: usize,
    /// Its number in the requests.
    pub id: usize,
    pub n_rows: u32,
    pub origin: Origin,
}

impl Plan {
    /// From the last step's state: each stump's number, its rows, and its origin.
    pub fn subtrees(&self, state: &[u8]) -> Vec<(usize, u32, Vec<u8>)> {
        Top::from_bytes(state)
            .stumps
            .iter()
            .map(|stump| (stump.id, stump.n_rows, stump.origin.to_bytes()))
            .collect()
    }

    /// `data` has all of a stump's rows.
    pub fn grow_subtree(&self, data: &Dataset, origin: &[u8], jobs: Jobs) -> Result<Vec<u8>> {
        let (rows, origin) = (data.valid_rows()?, Some(Origin::from_bytes(origin)));
        let grown = Workers::run(jobs, true, |workers| {
            self.with_job(data.table, workers, |job| {
                self.dispatch(data, Growth { job, rows, nonzeros: None, origin })
            })
        })??;
        Ok(grown.to_bytes())
    }

    /// `subtrees` are in the order of [`Self::subtrees`].
    pub fn assemble(&self, state: &[u8], subtrees: &[&[u8]]) -> Result<Fitted> {
        let Top { grown, stumps } = Top::from_bytes(state);
        let Grown { nodes: top, gain_exponent, mut root_lacks_cut } = grown;
        require!(stumps.len() == subtrees.len(), "the tree needs {} subtrees", stumps.len());
        let (mut all, mut grafts) = (Nodes::default(), stumps.iter().zip(subtrees).peekable());
        for position in 0..top.nodes.len() {
            let Some((stump, bytes)) = grafts.next_if(|(stump, _)| stump.position == position)
            else {
                all.copy_from(&top, position, true);
                continue;
            };
            let Grown { nodes: subtree, root_lacks_cut: lacks_cut, .. } = Grown::from_bytes(bytes);
            root_lacks_cut = lacks_cut;
            require!(
                subtree.nodes[0].n_rows == stump.n_rows,
                "X or y changed while the tree was being fitted"
            );
            (0..subtree.nodes.len()).for_each(|id| all.copy_from(&subtree, id, true));
        }
        let (n_features, prune_on) = (self.survey.n_columns(), self.params.prune_on);
        let header =
            Header { n_features, n_outputs: 1, gain_exponent, prune_on, losses: Losses::default() };
        let mut tree = Tree::new(header, all)?;
        // Each part was grown as if it had every leaf to itself.
        if let Some(max_leaves) = self.params.max_leaf_nodes {
            tree = best_first_subtree(&tree, max_leaves)?;
        }
        Ok(Fitted {
            tree,
            had_missing: self.survey.has_missing(),
            ranges: self.survey.ranges(),
            prior_factors: Vec::new(),
            pooled_levels: pooling::pooled_levels(&self.level_columns),
            root_lacks_cut,
        })
    }
}
