//! The order of best-first growth.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use crate::error::Result;
use crate::params::GAIN_TOLERANCE;
use crate::tree::Tree;

/// The greatest gain first, and then the leftmost leaf. A float that is not negative sorts as
/// its bits do.
type Priority = (Reverse<u64>, usize);

/// Leaves that wait to be split, each with the least gain that would tie with its own.
pub struct Frontier<T>(BTreeMap<Priority, (f64, T)>);

impl<T> Default for Frontier<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Frontier<T> {
    /// Positions increase from left to right.
    pub fn push(&mut self, [gain, tolerance]: [f64; 2], position: usize, leaf: T) {
        self.0.insert((Reverse(gain.to_bits()), position), (gain - tolerance, leaf));
    }

    /// The leftmost of the leaves that tie for the greatest gain.
    pub fn pop(&mut self) -> Option<T> {
        let (&best, &(floor, _)) = self.0.first_key_value()?;
        // Equal gains are already in order, so only the first of each is visited.
        let next_gain = |&(gain, _): &Priority| {
            let (&next, _) = self.0.range((Excluded((gain, usize::MAX)), Unbounded)).next()?;
            (f64::from_bits(next.0.0) > floor).then_some(next)
        };
        let leftmost =
            std::iter::successors(Some(best), next_gain).min_by_key(|&(_, position)| position)?;
        self.0.remove(&leftmost).map(|(_, leaf)| leaf)
    }

    pub fn into_leaves(self) -> impl Iterator<Item = T> {
        self.0.into_values().map(|(_, leaf)| leaf)
    }
}

/// The tree that best-first growth would have stopped at, given one that contains it.
pub fn best_first_subtree(tree: &Tree, max_leaves: usize) -> Result<Tree> {
    let (mut frontier, mut is_split) = (Frontier::default(), vec![false; tree.nodes().len()]);
    let offer = |frontier: &mut Frontier<usize>, id: usize| {
        let (node, root) = (&tree.nodes()[id], &tree.nodes()[0]);
        let loss =
            node.weight / root.weight * libm::scalbn(node.impurity, -tree.header().gain_exponent);
        if let Some(split) = &node.split {
            frontier.push([split.gain, loss * GAIN_TOLERANCE], id, id);
        }
    };
    offer(&mut frontier, 0);
    for _ in 1..max_leaves {
        let Some(id) = frontier.pop() else { break };
        is_split[id] = true;
        tree.children(id).into_iter().for_each(|child| offer(&mut frontier, child));
    }
    tree.keeping(|id| is_split[id])
}
