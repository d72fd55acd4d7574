//! Leaving out the parts of a fold's tree that cannot change its held-out error.
//!
//! A surrogate matters only if a training or held-out row reaches it.
//!
//! A branch that no held-out row reaches matters only if it delays the pruning of an ancestor
//! that some do reach. For that it must gain more for each split than the ancestor does itself,
//! and it cannot gain more than its own loss. Most nodes of a full regression tree fail that test.

use crate::data::Table;
use crate::tree::{Side, Split};

/// Leaves room for rounding, which can make a branch's gains sum to a little over its loss.
const SAFETY: f64 = 1.001;
/// Fewer rows do not repay the buffers that routing them without a branch takes.
const FEWEST_ROUTED_TOGETHER: usize = 8;

/// The rows on which a tree's pruned subtrees will be scored, which is all that it is for.
#[derive(Clone, Copy)]
pub struct Testing<'a> {
    pub rows: &'a [u32],
    /// Whether branches may be left out, as they may if pruning weighs the impurity.
    pub skips_branches: bool,
}

/// The held-out rows that reach a node.
pub struct HeldOut {
    rows: Vec<u32>,
    /// The least gain of any ancestor that held-out rows reach; or minus infinity, which
    /// keeps every branch.
    weakest_gain: f64,
}

impl HeldOut {
    pub fn at_root(Testing { rows, skips_branches }: Testing) -> Self {
        let weakest_gain = if skips_branches { f64::INFINITY } else { f64::NEG_INFINITY };
        Self { rows: rows.to_vec(), weakest_gain }
    }

    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// Whether splitting the node could change a held-out error. Its `loss` is in the gains' units.
    #[inline]
    pub fn needs_branch(&self, loss: impl FnOnce() -> Option<f64>) -> bool {
        !self.rows.is_empty() || loss().is_none_or(|loss| loss * SAFETY >= self.weakest_gain)
    }

    /// The rows that reach each child, if a node has them.
    #[inline]
    pub fn divide(held_out: Option<Self>, table: &Table, split: &Split) -> [Option<Self>; 2] {
        let Some(mut left) = held_out else { return [None, None] };
        if !left.rows.is_empty() {
            left.weakest_gain = left.weakest_gain.min(split.gain);
        }
        let rows = if left.rows.len() < FEWEST_ROUTED_TOGETHER {
            let goes_right = |row: &mut u32| {
                split.rule.side(|feature| table.value(*row as usize, feature)) == Side::Right
            };
            left.rows.extract_if(.., goes_right).collect()
        } else {
            let n_left = split.rule.partition(table, &mut left.rows, &mut Default::default());
            left.rows.split_off(n_left)
        };
        let right = Self { rows, ..left };
        [Some(left), Some(right)]
    }
}
