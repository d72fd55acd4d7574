//! Leaving out the branches of a fold's tree that cannot change its held-out error.
//!
//! A branch that no held-out row reaches matters only if it delays the pruning of an ancestor
//! that some do reach. For that it must gain more for each split than the ancestor does itself,
//! and it cannot gain more than its own loss. Most nodes of a full regression tree fail that test.

use crate::data::Table;
use crate::tree::{Rule, Side};

/// Leaves room for rounding, which can make a branch's gains sum to a little over its loss.
const SAFETY: f64 = 1.001;

/// The held-out rows that reach a node.
pub struct HeldOut {
    rows: Vec<u32>,
    /// The least gain of any ancestor that held-out rows reach.
    weakest_gain: f64,
}

impl HeldOut {
    pub fn at_root(rows: &[u32]) -> Self {
        Self { rows: rows.to_vec(), weakest_gain: f64::INFINITY }
    }

    /// Whether splitting the node could change a held-out error. Its `loss` is in the gains' units.
    #[inline]
    pub fn needs_branch(&self, loss: impl FnOnce() -> Option<f64>) -> bool {
        !self.rows.is_empty() || loss().is_none_or(|loss| loss * SAFETY >= self.weakest_gain)
    }

    pub fn divide(mut self, table: &Table, rule: &Rule, gain: f64) -> [Self; 2] {
        if !self.rows.is_empty() {
            self.weakest_gain = self.weakest_gain.min(gain);
        }
        let goes_right =
            |row: &mut u32| rule.side(|feature| table.value(*row as usize, feature)) == Side::Right;
        let right = Self {
            rows: self.rows.extract_if(.., goes_right).collect(),
            weakest_gain: self.weakest_gain,
        };
        [self, right]
    }
}
