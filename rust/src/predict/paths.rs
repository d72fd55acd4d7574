//! The nodes above each leaf.

use super::PARALLEL_STEPS;
use crate::error::Result;
use crate::memory;
use crate::threads::{Jobs, Workers};
use crate::tree::Tree;
use crate::watch::checkpoint;

/// Rows whose paths are written between checkpoints.
const ROWS_PER_CHECK: usize = 256;

/// Each node's parent, and the number of nodes from the root to it.
pub struct Ancestry(Vec<(u32, u32)>);

impl Ancestry {
    pub fn of(tree: &Tree) -> Self {
        memory::ensure(tree.nodes().len() * 8, "the rows' paths");
        let mut nodes = vec![(0, 1); tree.nodes().len()];
        for id in (0..nodes.len()).filter(|&id| tree.nodes()[id].split.is_some()) {
            let entry = (id as u32, nodes[id].1 + 1);
            tree.children(id).into_iter().for_each(|child| nodes[child] = entry);
        }
        Self(nodes)
    }

    /// Where each leaf's path starts and ends, and the paths end to end.
    pub fn paths(&self, leaves: &[u32], jobs: Jobs) -> Result<(Vec<i64>, Vec<i64>)> {
        let length = |leaf: u32| self.0[leaf as usize].1 as usize;
        let (mut ends, mut total) = (Vec::with_capacity(leaves.len() + 1), 0);
        ends.push(0);
        ends.extend(leaves.iter().map(|&leaf| {
            total += length(leaf);
            total as i64
        }));
        memory::check(total * size_of::<i64>(), "the rows' paths")?;
        let mut nodes = vec![0; total];
        Workers::run(jobs, total >= PARALLEL_STEPS, |workers| {
            let (share, mut rest) = (workers.share(leaves.len()), nodes.as_mut_slice());
            let parts =
                (0..).step_by(share).zip(leaves.chunks(share)).filter_map(|(first, leaves)| {
                    Some((
                        leaves,
                        rest.split_off_mut(..(ends[first + leaves.len()] - ends[first]) as usize)?,
                    ))
                });
            workers.for_each(parts, |(leaves, mut nodes)| {
                for leaves in leaves.chunks(ROWS_PER_CHECK) {
                    checkpoint();
                    for &leaf in leaves {
                        let mut id = leaf;
                        for slot in
                            nodes.split_off_mut(..length(leaf)).unwrap_or_default().iter_mut().rev()
                        {
                            (*slot, id) = (id.into(), self.0[id as usize].0);
                        }
                    }
                }
            });
        })?;
        Ok((ends, nodes))
    }
}
