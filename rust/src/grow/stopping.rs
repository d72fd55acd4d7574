//! The stopping rules that apply before a node is searched.

use crate::params::{Params, RELATIVE_TOLERANCE};

#[derive(Clone, Copy)]
pub struct StoppingRules {
    pub max_depth: usize,
    min_samples_split: usize,
    /// The least that a leaf may have.
    pub leaf_rows: usize,
    pub leaf_weight: f64,
}

impl StoppingRules {
    pub fn new(params: &Params, root_weight: f64) -> Self {
        Self {
            max_depth: params.max_depth.unwrap_or(usize::MAX),
            min_samples_split: params.min_samples_split,
            leaf_rows: params.min_samples_leaf.max(1),
            leaf_weight: params.min_weight_fraction_leaf * root_weight * (1.0 - RELATIVE_TOLERANCE),
        }
    }

    /// Whether a node is worth searching, if it is not pure.
    #[inline]
    pub fn allow_split(&self, depth: usize, n_rows: usize, weight: f64) -> bool {
        depth < self.max_depth
            && n_rows >= self.min_samples_split
            && n_rows / 2 >= self.leaf_rows
            && weight / 2.0 >= self.leaf_weight
    }
}
