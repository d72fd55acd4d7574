//! Cost-complexity pruning. It reads only each split's gain, so it serves every criterion.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::error::Result;
use crate::params::{GAIN_TOLERANCE, PruneOn};
use crate::runtime::interrupt::checkpoint_at;
use crate::runtime::memory;
use crate::tree::Tree;

/// The nested sequence of a tree's best subtrees.
pub struct Pruner<'a> {
    tree: &'a Tree,
    /// The alpha at which each split collapses, unless an ancestor has done so first.
    alphas: Vec<f64>,
    /// Whether each node is a split that was set by hand, or is above one. It never collapses.
    is_pinned: Vec<bool>,
    /// Breiman's weakest links, in no order. Their gains are in units of `2^exponent`.
    links: Vec<Link>,
    exponent: i32,
}

/// The alphas at which the tree shrinks, from 0, and its leaves and their risk after each.
#[derive(Debug, PartialEq)]
pub struct Path {
    pub alphas: Vec<f64>,
    pub risks: Vec<f64>,
    pub n_leaves: Vec<usize>,
}

/// Splits that are pruned together: one, and those below it that gain too much to go sooner.
#[derive(Clone, Copy, PartialEq)]
struct Link {
    /// Their mean gain, which is the alpha at which they are pruned.
    strength: f64,
    n_splits: u32,
}

impl Link {
    fn gain(self) -> f64 {
        self.strength * f64::from(self.n_splits)
    }
}

impl Eq for Link {}

impl Ord for Link {
    fn cmp(&self, other: &Self) -> Ordering {
        self.strength.total_cmp(&other.strength).then(self.n_splits.cmp(&other.n_splits))
    }
}

impl PartialOrd for Link {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<'a> Pruner<'a> {
    /// Prunes on the risk that the tree was fitted to be pruned on.
    pub fn new(tree: &'a Tree) -> Self {
        match tree.contents().errors.as_slice() {
            [] => {
                let gain =
                    |id: usize| tree.nodes()[id].split.as_ref().map_or(0.0, |split| split.gain);
                Self::by_gains(tree, gain, tree.header().gain_exponent)
            }
            errors => Self::by_gains(tree, |id| fall(tree, errors, id).max(0.0), 0),
        }
    }

    /// The smallest subtree whose leaves have the least of these `risks`, one for each node.
    pub fn least_risk(tree: &Tree, risks: &[f64]) -> Result<Tree> {
        let pruner = Pruner::by_gains(tree, |id| fall(tree, risks, id), 0);
        let pays =
            |id: usize| pruner.alphas[id] > risks[id] * GAIN_TOLERANCE / tree.n_leaves() as f64;
        tree.keeping(|id| pays(id) || pruner.is_pinned[id])
    }

    /// Works upwards, keeping each branch's links in a heap. A split absorbs the links below
    /// it that are stronger than itself, since they can only go when it does. Each link is
    /// absorbed at most once, so no step revisits the tree.
    fn by_gains(tree: &'a Tree, gain_of: impl Fn(usize) -> f64, exponent: i32) -> Self {
        memory::ensure(tree.nodes().len() * 64, "pruning");
        let mut alphas = vec![0.0; tree.nodes().len()];
        let mut is_pinned = vec![false; tree.nodes().len()];
        let mut branches: Vec<BinaryHeap<Link>> = Vec::new();
        for (id, node) in tree.nodes().iter().enumerate().rev() {
            checkpoint_at(id);
            let mut links = BinaryHeap::new();
            if let Some(rule) = node.rule() {
                for mut child in branches.drain(branches.len() - 2..) {
                    links.append(&mut child);
                }
                is_pinned[id] = rule.is_pinned || tree.children(id).iter().any(|&it| is_pinned[it]);
            }
            if node.split.is_some() && !is_pinned[id] {
                let (mut gain, mut n_splits) = (gain_of(id), 1);
                while let Some(&link) =
                    links.peek().filter(|link| link.strength * f64::from(n_splits) >= gain)
                {
                    links.pop();
                    gain += link.gain();
                    n_splits += link.n_splits;
                }
                let strength = gain / f64::from(n_splits);
                links.push(Link { strength, n_splits });
                alphas[id] = libm::scalbn(strength, exponent);
            }
            branches.push(links);
        }
        Self {
            tree,
            alphas,
            is_pinned,
            links: branches.pop().unwrap_or_default().into_vec(),
            exponent,
        }
    }

    pub fn path(&mut self) -> Path {
        let (nodes, mut n_leaves) = (self.tree.nodes(), self.tree.n_leaves());
        let leaves = (0..nodes.len()).filter(|&id| nodes[id].split.is_none());
        let mut risk: f64 = leaves.map(|id| self.tree.risk(id)).sum();
        let mut path = Path { alphas: vec![0.0], risks: vec![risk], n_leaves: vec![n_leaves] };
        self.links.sort_unstable();
        for link in &self.links {
            let [alpha, gain] =
                [link.strength, link.gain()].map(|x| libm::scalbn(x, self.exponent));
            (risk, n_leaves) = (risk + gain, n_leaves - link.n_splits as usize);
            if n_leaves == 1 {
                risk = self.tree.risk(0);
            }
            let last = path.alphas.len() - 1;
            if !is_reached(alpha, path.alphas[last]) {
                path.alphas.push(alpha);
                path.risks.push(risk);
                path.n_leaves.push(n_leaves);
            } else if self.prunes_at(path.alphas[last]) {
                (path.risks[last], path.n_leaves[last]) = (risk, n_leaves);
            }
        }
        path
    }

    /// Whether node `id` is a leaf at `alpha`, or would be if its ancestors stayed.
    pub fn collapses(&self, id: usize, alpha: f64) -> bool {
        self.tree.nodes()[id].split.is_none()
            || (self.prunes_at(alpha) && is_reached(self.alphas[id], alpha) && !self.is_pinned[id])
    }

    /// The smallest subtree with the least risk plus `alpha` for each leaf.
    pub fn prune(&self, alpha: f64) -> Result<Tree> {
        self.tree.keeping(|id| !self.collapses(id, alpha))
    }

    /// As in scikit-learn, an alpha of zero spares even splits that lower no impurity.
    fn prunes_at(&self, alpha: f64) -> bool {
        alpha > 0.0 || self.tree.header().prune_on == PruneOn::Error
    }
}

/// How much less risk a split's children have than it does. A difference that rounding could
/// explain is zero.
fn fall(tree: &Tree, risks: &[f64], id: usize) -> f64 {
    let [left, right] = tree.children(id);
    let fall = risks[id] - (risks[left] + risks[right]);
    if fall.abs() > risks[id] * GAIN_TOLERANCE { fall } else { 0.0 }
}

/// Whether a link of this strength is pruned at `alpha`. The tolerance prunes tied links together.
fn is_reached(strength: f64, alpha: f64) -> bool {
    strength <= alpha * (1.0 + GAIN_TOLERANCE)
}
