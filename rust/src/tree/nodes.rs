//! Every node with all its figures, by its number in pre-order.
//!
//! This takes several times the memory of the stored tree, so it is unpacked when first asked for.

use serde::{Deserialize, Serialize};

use super::figures::Record;
use super::{Builder, Figures, Measure, Rule, Side, Tree, sums};
use crate::error::Result;
use crate::runtime::interrupt::{checkpoint_at, halt};
use crate::runtime::memory;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Split {
    pub rule: Rule,
    /// The fall in impurity times the node's share of the weight, in units of
    /// `2^gain_exponent`, which keep it finite for targets of any size.
    pub gain: f64,
}

impl Split {
    /// The gain that the split was chosen for, which leaves out rows placed by surrogates.
    pub fn credit(&self) -> f64 {
        self.rule.surrogates.as_ref().map_or(self.gain, |surrogates| surrogates.present_gain)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub split: Option<Split>,
    /// How many training rows would cross the split if they were rounded to float32.
    pub float32_misplaced: u32,
    pub n_rows: u32,
    pub weight: f64,
    pub impurity: f64,
}

impl Node {
    #[inline]
    pub fn rule(&self) -> Option<&Rule> {
        self.split.as_ref().map(|split| &split.rule)
    }
}

/// Each list has the same number of entries for every node, which may be none. See [`Figures`].
#[derive(Debug)]
pub struct Nodes {
    pub nodes: Vec<Node>,
    pub values: Vec<f64>,
    pub class_counts: Vec<u32>,
    pub raw_shares: Vec<f64>,
    pub errors: Vec<f64>,
    /// Each node's mean cost of a class, which its weight includes. Empty without a loss matrix.
    pub class_costs: Vec<f64>,
    /// A split's left child is the next node.
    pub(super) right_children: Vec<u32>,
}

impl Nodes {
    pub(super) fn of(tree: &Tree) -> Result<Self> {
        let (n_nodes, width, figures) =
            (tree.n_nodes(), tree.values_per_node(), &tree.stored.figures);
        let n_counts = if figures.has_class_counts { width } else { 0 };
        let n_raw = if figures.has_raw_shares { width } else { 0 };
        let node_bytes = size_of::<Node>() + 8 * (width + n_raw) + 4 * n_counts + 12;
        memory::check(n_nodes.saturating_mul(node_bytes), "the tree's nodes")?;
        let mut all = Self {
            nodes: Vec::with_capacity(n_nodes),
            values: Vec::with_capacity(n_nodes * width),
            class_counts: vec![0; n_nodes * n_counts],
            raw_shares: Vec::with_capacity(n_nodes * n_raw),
            errors: Vec::with_capacity(if figures.has_errors { n_nodes } else { 0 }),
            class_costs: Vec::new(),
            right_children: vec![0; n_nodes],
        };
        let mut left_leaves = tree.splits().packed.iter().map(|split| split.left_leaves());
        tree.read(|id, Record { split, float32_misplaced, figures }| {
            let Figures { n_rows, weight, impurity, values, class_counts, raw_shares, error } =
                figures;
            checkpoint_at(id);
            if split.is_some() {
                all.right_children[id] = id as u32 + 2 * left_leaves.next().unwrap_or(0);
            } else if n_counts > 0 {
                all.class_counts[id * n_counts..][..n_counts].copy_from_slice(class_counts);
            }
            let split = split.map(|(at, gain)| Split { rule: tree.splits().rule(at), gain });
            all.nodes.push(Node { split, float32_misplaced, n_rows, weight, impurity });
            all.values.extend(values.iter().copied());
            all.raw_shares.extend(raw_shares.iter().copied());
            all.errors.extend(error);
            Ok(())
        })?;
        sums::count_rows(&mut all);
        if let Some(measure) = tree.stored.summed_by {
            sums::sum_figures(&mut all, tree.header(), measure);
        }
        if !tree.header().losses.matrix().is_empty() {
            let shares = if figures.has_raw_shares { &all.raw_shares } else { &all.values };
            let mean_cost = |shares| tree.header().losses.mean_class_cost(shares);
            all.class_costs = shares.chunks(width).map(mean_cost).collect();
        }
        Ok(all)
    }

    /// Each split and its two children, from the last to the first.
    pub(super) fn upwards(
        right_children: &[u32],
    ) -> impl DoubleEndedIterator<Item = (usize, [usize; 2])> {
        let splits = right_children.iter().enumerate().rev().filter(|(_, right)| **right > 0);
        splits.map(|(id, &right)| (id, [id + 1, right as usize]))
    }
}

/// These unpack the nodes, and keep them for as long as this copy of the tree lives.
impl Tree {
    #[inline]
    pub fn contents(&self) -> &Nodes {
        self.unpacked.get_or_init(|| Box::new(Nodes::of(self).unwrap_or_else(|error| halt(error))))
    }

    #[inline]
    pub fn nodes(&self) -> &[Node] {
        &self.contents().nodes
    }

    #[inline]
    pub fn value(&self, id: usize) -> &[f64] {
        let width = self.values_per_node();
        &self.contents().values[id * width..][..width]
    }

    pub fn figures(&self, id: usize) -> Figures<'_> {
        let (all, values) = (self.contents(), self.value(id));
        let Node { n_rows, weight, impurity, .. } = all.nodes[id];
        let class_counts = all.class_counts.chunks(values.len()).nth(id).unwrap_or_default();
        Figures {
            n_rows,
            weight,
            impurity,
            values,
            class_counts,
            raw_shares: all.raw_shares.chunks(values.len()).nth(id).unwrap_or_default(),
            error: all.errors.get(id).copied(),
        }
    }

    /// A node's risk as a leaf, for each unit of the root's weight.
    pub fn risk(&self, id: usize) -> f64 {
        let Nodes { nodes, errors, .. } = self.contents();
        let by_impurity = || nodes[id].weight / nodes[0].weight * nodes[id].impurity;
        errors.get(id).copied().unwrap_or_else(by_impurity)
    }

    /// The child of split `id` on one side.
    #[inline]
    pub fn child(&self, id: usize, side: Side) -> usize {
        self.children(id)[side as usize]
    }

    #[inline]
    pub fn children(&self, id: usize) -> [usize; 2] {
        [id + 1, self.contents().right_children[id] as usize]
    }

    /// The weight that a node's probabilities are shares of. Priors count in it, but a loss
    /// matrix does not.
    pub fn mass(&self, id: usize) -> f64 {
        let Nodes { nodes, class_costs, .. } = self.contents();
        nodes[id].weight / class_costs.get(id).map_or(1.0, |cost| cost / class_costs[0])
    }

    /// Each child's share of a split's [mass](Self::mass).
    pub fn covers(&self, id: usize) -> [f64; 2] {
        let weights = self.children(id).map(|child| self.mass(child));
        // A refit may have brought no rows here.
        let total = weights[0] + weights[1];
        weights.map(|weight| if total > 0.0 { weight / total } else { 0.5 })
    }

    /// The tree that is left when each split that `keeps` rejects becomes a leaf.
    pub fn keeping(&self, keeps: impl Fn(usize) -> bool) -> Result<Self> {
        self.rebuilt(keeps, self.stored.summed_by)
    }

    /// The same tree without its splits' recorded figures, which about halves its size. They
    /// come back by summing, to within rounding, if its values are its rows' weighted means.
    pub fn summed(&self, measure: Measure) -> Result<Self> {
        if self.stored.summed_by == Some(measure) {
            return Ok(self.clone());
        }
        self.clone().rebuilt(|_| true, Some(measure))
    }

    fn rebuilt(&self, keeps: impl Fn(usize) -> bool, summed_by: Option<Measure>) -> Result<Self> {
        let (mut kept, mut waiting) = (Builder::default(), vec![0]);
        while let Some(id) = waiting.pop() {
            let node = &self.nodes()[id];
            let rule = node.rule().filter(|_| keeps(id));
            if rule.is_some() {
                waiting.extend([Side::Right, Side::Left].map(|side| self.child(id, side)));
            }
            match rule {
                Some(rule) if summed_by.is_some() => kept.push_split(rule, node.float32_misplaced),
                _ => kept.copy_node(self, id, rule.is_some()),
            }
        }
        match summed_by {
            Some(measure) => kept.finish_summed(self.header().clone(), measure),
            None => kept.finish(self.header().clone()),
        }
    }
}
