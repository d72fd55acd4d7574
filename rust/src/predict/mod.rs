//! Prediction and explanation, for one tree or many.

mod averages;
mod by_leaf;
mod dependence;
mod forest;
mod paths;
pub mod shap;
mod walk;

use std::sync::OnceLock;

pub use by_leaf::{ByLeaf, Outcomes};
pub use dependence::{expected_value, no_features, partial_dependence};
pub use forest::{ChosenRows, Forest};
pub use paths::Ancestry;

use crate::data::{Order, Table};
use crate::error::{Result, require};
use crate::runtime::memory;
use crate::runtime::threads::Jobs;
use crate::tree::{Place, Tree};

/// The fewest steps (rows × depth) worth sharing between threads.
const PARALLEL_STEPS: usize = 1 << 17;

/// A single tree, with tables that are made on first use.
pub struct Predictor {
    forest: Forest,
    leaf_classes: OnceLock<Vec<u32>>,
    ancestry: OnceLock<Ancestry>,
}

impl Predictor {
    pub fn new(tree: Tree) -> Self {
        Self { forest: tree.into(), leaf_classes: OnceLock::new(), ancestry: OnceLock::new() }
    }

    #[inline]
    pub fn tree(&self) -> &Tree {
        &self.forest.trees()[0]
    }

    /// The class that each leaf predicts for each output.
    #[inline]
    pub fn leaf_classes(&self) -> &[u32] {
        self.leaf_classes.get_or_init(|| {
            let tree = self.tree();
            let n_classes = tree.n_leaves() * tree.header().n_outputs;
            memory::ensure(n_classes * size_of::<u32>(), "prediction");
            let mut classes = Vec::with_capacity(n_classes);
            for leaf in 0..tree.n_leaves() {
                classes.extend(tree.classes(tree.leaf_values().of(leaf)).map(|class| class as u32));
            }
            classes
        })
    }

    /// Fills each row's equal part of `output` by calling `write` with the row's leaf.
    pub fn map_leaves<R: Send>(
        &self,
        table: &Table,
        jobs: Jobs,
        output: &mut [R],
        write: impl Fn(Place, &mut [R]) + Sync,
    ) -> Result<()> {
        self.forest.for_each_leaf(table, None, jobs, output, |_, leaf, output| write(leaf, output))
    }

    pub fn ancestry(&self) -> &Ancestry {
        self.ancestry.get_or_init(|| Ancestry::of(&self.tree().clone()))
    }
}

/// Checks that the tree can read the table's rows.
pub fn check_table(tree: &Tree, table: &Table) -> Result<()> {
    let (found, fitted) = (table.n_columns(), tree.header().n_features);
    require!(
        found == fitted,
        "X has {found} features, but the tree is expecting {fitted} features as input"
    );
    let n_rows = table.n_rows();
    require!(n_rows <= u32::MAX as usize, "X has {n_rows} rows, but at most 2³² - 1 can be read");
    let is_by_column = matches!(table, Table::Sparse(table) if table.order == Order::ColumnMajor);
    require!(!is_by_column, "predicting needs a sparse X to be compressed by row");
    Ok(())
}
