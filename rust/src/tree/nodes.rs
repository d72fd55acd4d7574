//! What is recorded about each node.

use serde::{Deserialize, Serialize};

use super::Rule;
use crate::runtime::interrupt::checkpoint_at;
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

/// Nodes in pre-order, which alone gives a tree its shape. Each other list has the same
/// number of entries for every node, and that may be none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Nodes {
    pub nodes: Vec<Node>,
    /// Each output's class probabilities, or its quantity.
    pub values: Vec<f64>,
    /// The rows of each class, where weights keep the values from telling.
    pub class_counts: Vec<u32>,
    /// The cost of the node's mistakes for each unit of the root's weight, if pruning weighs it.
    pub errors: Vec<f64>,
}

impl Nodes {
    /// Levels and surrogates aside.
    pub fn n_bytes(&self) -> usize {
        size_of_val(&*self.nodes)
            + size_of_val(&*self.values)
            + size_of_val(&*self.class_counts)
            + size_of_val(&*self.errors)
    }

    /// Call before adding a node. Whenever the lists are due to double, it checks that they can.
    #[inline]
    pub fn expect_another(&self) {
        if self.nodes.len() == self.nodes.capacity() {
            memory::ensure(3 * self.n_bytes(), "the tree");
        }
        checkpoint_at(self.nodes.len());
    }

    /// Appends node `id` of `source`, as a leaf unless it `keeps_split`.
    pub fn copy_from(&mut self, source: &Self, id: usize, keeps_split: bool) {
        fn copy<T: Copy>(into: &mut Vec<T>, from: &[T], id: usize, n_nodes: usize) {
            let width = from.len() / n_nodes;
            into.extend_from_slice(&from[id * width..][..width]);
        }
        let (node, n_nodes) = (&source.nodes[id], source.nodes.len());
        self.expect_another();
        self.nodes.push(if keeps_split {
            node.clone()
        } else {
            Node { split: None, float32_misplaced: 0, ..*node }
        });
        copy(&mut self.values, &source.values, id, n_nodes);
        copy(&mut self.class_counts, &source.class_counts, id, n_nodes);
        copy(&mut self.errors, &source.errors, id, n_nodes);
    }
}
