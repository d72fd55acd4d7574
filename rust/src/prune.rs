//! Cost-complexity pruning. It reads each split's gain, and knows nothing of what was gained.

use std::collections::BinaryHeap;

use crate::error::Result;
use crate::params::GAIN_TOLERANCE;
use crate::tree::{Node, Nodes, Side, Tree};

/// The nested sequence of a tree's best subtrees.
pub struct Pruner<'a> {
    tree: &'a Tree,
    /// The alpha at which each split collapses, unless an ancestor has done so first.
    alphas: Vec<f64>,
    /// Every group of splits that collapse together, weakest first.
    links: Vec<Link>,
}

/// The alphas at which the tree shrinks, from 0, and the leaves' total impurity after each.
#[derive(Debug, PartialEq)]
pub struct Path {
    pub alphas: Vec<f64>,
    pub impurities: Vec<f64>,
}

/// A split, with those below it that are too strong to collapse before it does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    /// The bits of the gain per split, which is never negative and so sorts as they do.
    strength: u64,
    n_splits: u32,
}

impl Link {
    fn strength(self) -> f64 {
        f64::from_bits(self.strength)
    }

    fn gain(self) -> f64 {
        self.strength() * f64::from(self.n_splits)
    }
}

impl<'a> Pruner<'a> {
    /// Works upwards, keeping each branch's links in a heap. A split absorbs the links below
    /// it that are stronger than itself, since they can only go when it does. Each link is
    /// absorbed at most once, so no step revisits the tree.
    pub fn new(tree: &'a Tree) -> Self {
        let mut alphas = vec![0.0; tree.nodes().len()];
        let mut branches: Vec<BinaryHeap<Link>> = Vec::new();
        for (id, node) in tree.nodes().iter().enumerate().rev() {
            let mut links = BinaryHeap::new();
            if let Some(split) = node.split {
                for mut child in branches.drain(branches.len() - 2..) {
                    links.append(&mut child);
                }
                let (mut gain, mut n_splits) = (split.gain, 1);
                while let Some(&link) =
                    links.peek().filter(|link| link.strength() * f64::from(n_splits) >= gain)
                {
                    links.pop();
                    gain += link.gain();
                    n_splits += link.n_splits;
                }
                let strength = gain / f64::from(n_splits);
                links.push(Link { strength: strength.to_bits(), n_splits });
                alphas[id] = libm::scalbn(strength, tree.gain_exponent());
            }
            branches.push(links);
        }
        Self { tree, alphas, links: branches.pop().unwrap_or_default().into_vec() }
    }

    pub fn path(mut self) -> Path {
        let root_weight = self.tree.nodes()[0].weight;
        let leaves = self.tree.nodes().iter().filter(|node| node.split.is_none());
        let mut impurity: f64 = leaves.map(|leaf| leaf.weight / root_weight * leaf.impurity).sum();
        let mut path = Path { alphas: vec![0.0], impurities: vec![impurity] };
        self.links.sort_unstable();
        for link in &self.links {
            let [alpha, gain] =
                [link.strength(), link.gain()].map(|x| libm::scalbn(x, self.tree.gain_exponent()));
            impurity += gain;
            let last = path.alphas.len() - 1;
            if collapses(alpha, path.alphas[last]) {
                path.impurities[last] = impurity;
            } else {
                path.alphas.push(alpha);
                path.impurities.push(impurity);
            }
        }
        path
    }

    /// The smallest subtree with the least impurity plus `alpha`, a positive cost, per leaf.
    pub fn prune(&self, alpha: f64) -> Result<Tree> {
        let tree = self.tree;
        let (mut kept, mut waiting) = (Nodes::default(), vec![0]);
        while let Some(id) = waiting.pop() {
            let node = tree.nodes()[id];
            let split = node.split.filter(|_| !collapses(self.alphas[id], alpha));
            if split.is_some() {
                waiting.extend([Side::Right, Side::Left].map(|side| tree.child(id, side)));
            }
            kept.nodes.push(Node {
                split,
                needs_float64: node.needs_float64 && split.is_some(),
                ..node
            });
            kept.values.extend(tree.value(id));
        }
        Tree::new(kept, tree.shape(), tree.gain_exponent())
    }
}

/// Whether a link of this strength goes at `alpha`. Tied links go together.
fn collapses(strength: f64, alpha: f64) -> bool {
    strength <= alpha * (1.0 + GAIN_TOLERANCE)
}
