//! A fitted tree: plain data that knows nothing of how it grew.

mod audit;
mod flat;
mod levels;
mod losses;
mod nodes;
mod rule;

pub use flat::Flat;
pub use levels::Levels;
pub use losses::Losses;
pub use nodes::{Node, Nodes, Split};
pub use rule::{Question, Rule, Side, Surrogate, Surrogates, Threshold};

use crate::error::{Error, Result, require};
use crate::params::PruneOn;
use crate::runtime::memory;

/// What holds for a tree as a whole, however it is pruned.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub n_features: usize,
    pub n_outputs: usize,
    pub gain_exponent: i32,
    pub prune_on: PruneOn,
    pub losses: Losses,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    header: Header,
    contents: Nodes,
    /// Each split's right child. Its left child is the next node.
    right_children: Vec<u32>,
    depth: usize,
    is_plain: bool,
}

impl Tree {
    /// Links nodes into a tree.
    pub fn new(header: Header, contents: Nodes) -> Result<Self> {
        let (n_nodes, n_values) = (contents.nodes.len(), contents.values.len());
        require!((1..=u32::MAX as usize).contains(&n_nodes), "a tree cannot have {n_nodes} nodes");
        require!(
            n_values > 0 && n_values.is_multiple_of(n_nodes.saturating_mul(header.n_outputs)),
            "{n_values} values cannot be shared among {n_nodes} nodes"
        );
        memory::check(n_nodes * size_of::<u32>(), "the tree")?;
        let (mut right_children, mut awaiting_right) = (vec![0; n_nodes], Vec::new());
        let (mut depth, mut deepest, mut is_plain) = (0, 0, true);
        for (id, node) in contents.nodes.iter().enumerate() {
            deepest = depth.max(deepest);
            if let Some(rule) = node.rule() {
                is_plain &= rule.as_threshold().is_some();
                depth += 1;
                awaiting_right.push((id, depth));
            } else if let Some((parent, child_depth)) = awaiting_right.pop() {
                right_children[parent] = id as u32 + 1;
                depth = child_depth;
            } else {
                require!(id + 1 == n_nodes, "the tree is complete at node {id}, but more follow");
                return Ok(Self { header, contents, right_children, depth: deepest, is_plain });
            }
        }
        Err(Error::Invalid("the tree has a split without two children".into()))
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn contents(&self) -> &Nodes {
        &self.contents
    }

    pub fn nodes(&self) -> &[Node] {
        &self.contents.nodes
    }

    /// Every node's values, end to end.
    pub fn values(&self) -> &[f64] {
        &self.contents.values
    }

    pub fn values_per_node(&self) -> usize {
        self.values().len() / self.nodes().len()
    }

    pub fn values_per_output(&self) -> usize {
        self.values_per_node() / self.header.n_outputs
    }

    pub fn value(&self, id: usize) -> &[f64] {
        let width = self.values_per_node();
        &self.values()[id * width..][..width]
    }

    /// The class that a node predicts for each output.
    pub fn classes(&self, id: usize) -> impl Iterator<Item = usize> {
        let outputs = self.value(id).chunks(self.values_per_output());
        outputs.map(|probabilities| self.header.losses.cheapest(probabilities))
    }

    /// A node's risk as a leaf, for each unit of the root's weight.
    pub fn risk(&self, id: usize) -> f64 {
        let Nodes { nodes, errors, .. } = &self.contents;
        errors
            .get(id)
            .copied()
            .unwrap_or_else(|| nodes[id].weight / nodes[0].weight * nodes[id].impurity)
    }

    /// The child of split `id` on one side.
    #[inline]
    pub fn child(&self, id: usize, side: Side) -> usize {
        match side {
            Side::Left => id + 1,
            Side::Right => self.right_children[id] as usize,
        }
    }

    pub fn children(&self, id: usize) -> [usize; 2] {
        [Side::Left, Side::Right].map(|side| self.child(id, side))
    }

    /// Each child's share of a split's weight, with the priors in it and not the losses.
    pub fn covers(&self, id: usize) -> [f64; 2] {
        let weights = self.children(id).map(|child| {
            self.nodes()[child].weight / self.header.losses.mean_class_cost(self.value(child))
        });
        weights.map(|weight| weight / (weights[0] + weights[1]))
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn n_leaves(&self) -> usize {
        self.nodes().len().div_ceil(2)
    }

    /// Whether every rule is a [`Threshold`].
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// The leaf that a row reaches.
    #[inline]
    pub fn leaf(&self, value_of: impl Fn(usize) -> f64) -> usize {
        let mut id = 0;
        while let Some(rule) = self.nodes()[id].rule() {
            id = self.child(id, rule.side(&value_of));
        }
        id
    }

    /// The subtree with the splits that `keeps` accepts, of those that it reaches.
    pub fn keeping(&self, keeps: impl Fn(usize) -> bool) -> Result<Self> {
        let (mut kept, mut waiting) = (Nodes::default(), vec![0]);
        while let Some(id) = waiting.pop() {
            let keeps_split = self.nodes()[id].split.is_some() && keeps(id);
            if keeps_split {
                waiting.extend([Side::Right, Side::Left].map(|side| self.child(id, side)));
            }
            kept.copy_from(&self.contents, id, keeps_split);
        }
        Self::new(self.header.clone(), kept)
    }

    /// Each feature's share of the credit for all splits, or zeros if nothing was gained.
    pub fn feature_importances(&self) -> Vec<f64> {
        let mut credits = vec![0.0; self.header.n_features];
        for split in self.nodes().iter().filter_map(|node| node.split.as_ref()) {
            credits[split.rule.feature as usize] += split.credit();
            for surrogate in split.rule.surrogates() {
                credits[surrogate.feature as usize] += surrogate.adjusted * split.credit();
            }
        }
        let total: f64 = credits.iter().sum();
        credits.into_iter().map(|credit| if total > 0.0 { credit / total } else { 0.0 }).collect()
    }
}
