//! The nodes that rows pass through.

use super::PARALLEL_STEPS;
use crate::error::Result;
use crate::runtime::interrupt::checkpoint;
use crate::runtime::memory;
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::Tree;

/// Rows whose paths are written together, each a step at a time, so that their loads overlap.
const ROWS_TOGETHER: usize = 128;

/// Each node's parent, and the number of nodes from the root to it.
pub struct Ancestry {
    parents: Vec<u32>,
    lengths: Vec<u32>,
}

impl Ancestry {
    pub fn of(tree: &Tree) -> Self {
        let n_nodes = tree.nodes().len();
        memory::ensure(n_nodes * 8, "the rows' paths");
        let (mut parents, mut lengths) = (vec![0; n_nodes], vec![1; n_nodes]);
        for id in (0..n_nodes).filter(|&id| tree.nodes()[id].split.is_some()) {
            for child in tree.children(id) {
                (parents[child], lengths[child]) = (id as u32, lengths[id] + 1);
            }
        }
        Self { parents, lengths }
    }

    /// Fills `ends`, which is one longer than `leaves`, with where their paths start and end.
    pub fn measure(&self, leaves: &[u32], ends: &mut [i64]) {
        let mut total = 0;
        for (end, &leaf) in ends[1..].iter_mut().zip(leaves) {
            total += i64::from(self.lengths[leaf as usize]);
            *end = total;
        }
    }

    /// Fills `nodes` with the paths end to end, and `marks` with ones.
    pub fn write(
        &self,
        leaves: &[u32],
        ends: &[i64],
        jobs: Jobs,
        (mut nodes, mut marks): (&mut [u32], &mut [isize]),
    ) -> Result<()> {
        Workers::run_brief(jobs, nodes.len() >= PARALLEL_STEPS, |workers| {
            let share = workers.share(leaves.len());
            let parts =
                (0..).step_by(share).zip(leaves.chunks(share)).filter_map(|(first, leaves)| {
                    let (ends, start) = (&ends[first + 1..][..leaves.len()], ends[first]);
                    let length = (ends[leaves.len() - 1] - start) as usize;
                    Some((
                        leaves,
                        start,
                        ends,
                        nodes.split_off_mut(..length)?,
                        marks.split_off_mut(..length)?,
                    ))
                });
            workers.for_each(parts, |(leaves, start, ends, nodes, marks)| {
                marks.fill(1);
                let mut climbing = Vec::new();
                for (leaves, ends) in leaves.chunks(ROWS_TOGETHER).zip(ends.chunks(ROWS_TOGETHER)) {
                    checkpoint();
                    climbing.extend(
                        leaves.iter().zip(ends).map(|(&leaf, end)| (leaf, (end - start) as usize)),
                    );
                    self.climb(&mut climbing, nodes);
                }
            });
        })
    }

    /// Takes each row's leaf and the end of its path in `nodes`, and writes the path backwards
    /// from there. It leaves `climbing` empty.
    fn climb(&self, climbing: &mut Vec<(u32, usize)>, nodes: &mut [u32]) {
        while !climbing.is_empty() {
            let (rows, mut n_left) = (climbing.as_mut_slice(), 0);
            for index in 0..rows.len() {
                let (id, end) = rows[index];
                nodes[end - 1] = id;
                rows[n_left] = (self.parents[id as usize], end - 1);
                n_left += usize::from(id != 0);
            }
            climbing.truncate(n_left);
        }
    }
}
