//! A fitted tree: plain data that knows nothing of how it grew.

mod rule;

pub use rule::{Rule, Side};

use crate::error::{Result, require};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    pub rule: Rule,
    /// The fall in impurity times the node's share of the weight, in units of
    /// `2^gain_exponent`, which keep it finite for targets of any size.
    pub gain: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub split: Option<Split>,
    /// Whether rounding to float32 would move a training row across the split.
    pub needs_float64: bool,
    pub n_rows: u32,
    pub weight: f64,
    pub impurity: f64,
}

/// Nodes in pre-order, with what each predicts. The order alone gives a tree its shape.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Nodes {
    pub nodes: Vec<Node>,
    /// The same number for each node: each output's class probabilities, or its quantity.
    pub values: Vec<f64>,
}

/// How many values a tree takes for a row, and how many it predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub n_features: usize,
    pub n_outputs: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    nodes: Vec<Node>,
    values: Vec<f64>,
    /// Each split's right child. Its left child is the next node.
    right_children: Vec<u32>,
    depth: usize,
    shape: Shape,
    gain_exponent: i32,
}

impl Tree {
    /// Links nodes into a tree, checking everything that later code relies on.
    pub fn new(Nodes { nodes, values }: Nodes, shape: Shape, gain_exponent: i32) -> Result<Self> {
        let Shape { n_features, n_outputs } = shape;
        require!(
            (1..=u32::MAX as usize).contains(&nodes.len()),
            "a tree cannot have {} nodes",
            nodes.len()
        );
        require!(
            !values.is_empty()
                && values.len().is_multiple_of(nodes.len().saturating_mul(n_outputs)),
            "{} values cannot be shared among {} nodes",
            values.len(),
            nodes.len()
        );
        let mut right_children = vec![0; nodes.len()];
        let mut awaiting_right = Vec::new();
        let (mut depth, mut deepest) = (0, 0);
        for (id, node) in nodes.iter().enumerate() {
            deepest = depth.max(deepest);
            if let Some(Split { rule, .. }) = node.split {
                require!(
                    (rule.feature as usize) < n_features && !rule.threshold.is_nan(),
                    "node {id} splits feature {} of {n_features} at {}",
                    rule.feature,
                    rule.threshold
                );
                depth += 1;
                awaiting_right.push((id, depth));
            } else if let Some((parent, child_depth)) = awaiting_right.pop() {
                right_children[parent] = id as u32 + 1;
                depth = child_depth;
            } else {
                require!(
                    id + 1 == nodes.len(),
                    "the tree is complete at node {id}, but more follow"
                );
                return Ok(Self {
                    nodes,
                    values,
                    right_children,
                    depth: deepest,
                    shape,
                    gain_exponent,
                });
            }
        }
        Err(crate::error::Error::Invalid("the tree has a split without two children".into()))
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Every node's values, end to end.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn values_per_node(&self) -> usize {
        self.values.len() / self.nodes.len()
    }

    pub fn value(&self, id: usize) -> &[f64] {
        let width = self.values_per_node();
        &self.values[id * width..][..width]
    }

    /// The child of split `id` on one side.
    pub fn child(&self, id: usize, side: Side) -> usize {
        match side {
            Side::Left => id + 1,
            Side::Right => self.right_children[id] as usize,
        }
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn n_leaves(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn gain_exponent(&self) -> i32 {
        self.gain_exponent
    }

    /// The nodes that a row passes through, from the root to its leaf.
    pub fn path(&self, value_of: impl Fn(usize) -> f64) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), move |&id| {
            let rule = self.nodes[id].split?.rule;
            Some(self.child(id, rule.side(value_of(rule.feature as usize))))
        })
    }

    /// Each feature's share of the total gain, or zeros if nothing was gained.
    pub fn feature_importances(&self) -> Vec<f64> {
        let mut gains = vec![0.0; self.shape.n_features];
        for split in self.nodes.iter().filter_map(|node| node.split) {
            gains[split.rule.feature as usize] += split.gain;
        }
        let total: f64 = gains.iter().sum();
        gains.into_iter().map(|gain| if total > 0.0 { gain / total } else { 0.0 }).collect()
    }
}
