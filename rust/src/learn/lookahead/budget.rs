//! Sharing out the work, so that looking ahead costs a fixed number of greedy fits.
//!
//! Work is estimated from the sizes of nodes, and not timed, so the tree is the same everywhere.
//! The unit is about the cost of one value of the table at one depth.

use super::branch::Branch;
use super::teacher::{Forest, Teacher};
use crate::data::Table;

/// The budgets, in greedy fits.
const FITS_FOR_ROLLOUTS: f64 = 60.0;
const FITS_FOR_TEACHER: f64 = 30.0;
/// More rollouts at a node, or more trees in the forest, gain little.
const MOST_ROLLOUTS: f64 = 64.0;
const MOST_TREES: usize = 40;
const EXTRA_DEPTH: usize = 5;

/// Reading a node's rows and putting them in order costs as much as this many depths.
const SET_UP: f64 = 2.0;
/// The costs at one depth of a row, apart from its values, and of a probe.
const ROW: f64 = 4.0;
const PROBE: f64 = 3.0;
/// The fixed costs of a rollout, and of a fit.
const ROLLOUT: f64 = 2e3;
const FIT: f64 = 3e4;
/// Nothing follows a last split, so fewer others are tried in its place.
const LAST_SPLIT_SHARE: f64 = 1.0 / 3.0;

#[derive(Clone, Copy)]
pub struct Costs {
    /// Of one row at one depth: alone, and with its share of the probes.
    row: f64,
    probed_row: f64,
    /// Of the greedy tree.
    fit: f64,
}

impl Costs {
    pub fn new(table: &Table, greedy: &Branch) -> Self {
        let n_rows = greedy.root().n_rows as usize;
        let row = table.n_values() as f64 / table.n_rows() as f64 + ROW;
        let probed_row = row + PROBE * Teacher::size(n_rows).1 as f64 / n_rows as f64;
        Self { row, probed_row, fit: FIT + row * visits(greedy) }
    }

    /// All that the rollouts may spend.
    pub fn budget(&self) -> f64 {
        FITS_FOR_ROLLOUTS * self.fit
    }

    /// As many trees as the teacher can afford, each a little deeper than the `greedy` one.
    pub fn forest(&self, greedy: &Branch) -> Forest {
        let (tree, n_rows) = (&greedy.rollout.tree, greedy.root().n_rows as usize);
        let (depth, (n_draws, n_probes)) = (tree.depth() + EXTRA_DEPTH, Teacher::size(n_rows));
        let mean_depth = (depth as f64).min((n_draws.max(2) as f64).log2());
        // A bootstrap sample has about two thirds as many distinct rows as draws.
        let growing = self.row * n_draws as f64 * 2.0 / 3.0 * (SET_UP + mean_depth);
        let each = ROLLOUT + growing + PROBE * n_probes as f64 * mean_depth;
        let n_trees = (FITS_FOR_TEACHER * self.fit / each) as usize;
        Forest { n_trees: n_trees.clamp(1, MOST_TREES), depth, width: tree.values_per_node() }
    }

    /// The cost of one rollout in place of the branch.
    pub fn rollout(&self, branch: &Branch) -> f64 {
        ROLLOUT + self.probed_row * visits(branch)
    }

    /// The cost of one rollout at each split of the branch, or of its share of one.
    pub fn demand(&self, branch: &Branch) -> f64 {
        let mut splits = branch.splits().peekable();
        let each = std::iter::from_fn(|| {
            let (node, depth) = splits.next()?;
            let is_last = splits.peek().is_none_or(|&(_, next)| next <= depth);
            let (n_rows, share) =
                (f64::from(node.n_rows), if is_last { LAST_SPLIT_SHARE } else { 1.0 });
            // Its rows are also met by the rollouts of each split above it.
            let own = ROLLOUT + self.probed_row * n_rows * (SET_UP + 1.0);
            Some(share * own + self.probed_row * n_rows * depth as f64)
        });
        each.sum()
    }

    /// How many rollouts the branch's first split gets, if the whole branch has this `budget`.
    pub fn n_rollouts(&self, branch: &Branch, budget: f64) -> usize {
        let share = if branch.splits().nth(1).is_none() { LAST_SPLIT_SHARE } else { 1.0 };
        (share * budget / self.demand(branch)).min(MOST_ROLLOUTS * share) as usize
    }
}

/// How many times growing the branch meets a row.
fn visits(branch: &Branch) -> f64 {
    let in_splits: f64 = branch.splits().map(|(node, _)| f64::from(node.n_rows)).sum();
    in_splits + SET_UP * f64::from(branch.root().n_rows)
}
