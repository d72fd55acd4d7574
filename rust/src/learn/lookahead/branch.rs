//! A greedy tree on some node's rows, and what any branch of it is worth.

use std::sync::Arc;

use super::candidates::Candidate;
use super::loss::Loss;
use super::teacher::Teacher;
use crate::prune::Pruner;
use crate::tree::{Node, Rule, Side, Tree};

pub struct Rollout {
    pub tree: Tree,
    /// Its root's weight over the whole sample's.
    share: f64,
    /// The cost of a leaf.
    alpha: f64,
    /// Whether pruning leaves each node a leaf.
    collapses: Vec<bool>,
}

/// A node of a rollout, with all that is below it.
#[derive(Clone)]
pub struct Branch {
    pub rollout: Arc<Rollout>,
    pub id: usize,
}

/// Sums over the leaves that pruning would leave. Less is better.
#[derive(Clone, Copy, Default)]
pub struct Losses {
    /// The risk, plus alpha for each leaf.
    pub objective: f64,
    pub on_rows: f64,
    pub on_probes: f64,
}

impl Branch {
    /// The whole of a `tree` on this `share` of the sample's weight.
    pub fn new(tree: Tree, share: f64, alpha: f64) -> Self {
        let pruner = Pruner::new(&tree);
        let collapses = (0..tree.n_nodes()).map(|id| pruner.collapses(id, alpha / share)).collect();
        Self { rollout: Arc::new(Rollout { tree, share, alpha, collapses }), id: 0 }
    }

    pub fn root(&self) -> &Node {
        &self.rollout.tree.nodes()[self.id]
    }

    /// Its first rule, unless pruning would remove it.
    pub fn kept_rule(&self) -> Option<&Rule> {
        self.rollout.kept_rule(self.id)
    }

    pub fn children(&self) -> [Self; 2] {
        self.rollout.tree.children(self.id).map(|id| Self { id, ..self.clone() })
    }

    /// Its splits before pruning, in pre-order, each with its depth in the branch.
    pub fn splits(&self) -> impl Iterator<Item = (&Node, usize)> {
        let (tree, mut waiting) = (&self.rollout.tree, vec![(self.id, 0)]);
        let nodes = std::iter::from_fn(move || {
            let (id, depth) = waiting.pop()?;
            if tree.nodes()[id].split.is_some() {
                waiting.extend(tree.children(id).map(|child| (child, depth + 1)).iter().rev());
            }
            Some((&tree.nodes()[id], depth))
        });
        nodes.filter(|(node, _)| node.split.is_some())
    }

    /// The splits below its first, from the one that gains most.
    pub fn strongest_below(&self) -> Vec<Candidate> {
        let mut splits = Vec::from_iter(self.splits().skip(1).flat_map(|(node, _)| &node.split));
        splits.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        splits.iter().map(|split| Candidate::from(&split.rule)).collect()
    }

    /// The `probes` are those that reach the branch.
    pub fn losses(&self, loss: &Loss, teacher: &Teacher, probes: &[u32]) -> Losses {
        let (Rollout { tree, share, alpha, .. }, mut total) = (&*self.rollout, Losses::default());
        let mut waiting = vec![(self.id, probes.to_vec())];
        while let Some((id, probes)) = waiting.pop() {
            if let Some(rule) = self.rollout.kept_rule(id) {
                let sides = divide(&probes, rule, |probe, feature| teacher.value(probe, feature));
                waiting.extend(tree.children(id).into_iter().zip(sides));
                continue;
            }
            let forecast = &loss.forecast(tree.value(id));
            total.objective += tree.risk(id) * share + alpha;
            total.on_rows += loss.of_own_rows(tree, id);
            total.on_probes +=
                probes.iter().map(|&it| teacher.loss(loss, forecast, it)).sum::<f64>();
        }
        total
    }

    /// The node at which a row stops.
    pub fn leaf(&self, value_of: impl Fn(usize) -> f64) -> usize {
        let mut id = self.id;
        while let Some(rule) = self.rollout.kept_rule(id) {
            id = self.rollout.tree.child(id, rule.side(&value_of));
        }
        id
    }
}

impl Rollout {
    #[inline]
    fn kept_rule(&self, id: usize) -> Option<&Rule> {
        self.tree.nodes()[id].rule().filter(|_| !self.collapses[id])
    }
}

/// The rows or probes that go each way, in their order. `value` takes one of them and a feature.
pub fn divide(items: &[u32], rule: &Rule, value: impl Fn(u32, usize) -> f64) -> [Vec<u32>; 2] {
    let mut sides = [Side::Left, Side::Right].map(|_| Vec::with_capacity(items.len()));
    for &item in items {
        sides[rule.side(|feature| value(item, feature)) as usize].push(item);
    }
    sides
}
