//! Refusing at once a fit that memory could not hold.

use super::{Dataset, Target};
use crate::data::Table;
use crate::error::Result;
use crate::params::Params;
use crate::runtime::memory;

/// Checks that there is room for what precedes growth: the rows, their weights, and facts about each column.
pub fn check_for_set_up(data: &Dataset) -> Result<()> {
    let (table, has_costs) = (data.table, data.priors.is_some() || data.losses.is_some());
    let per_row = 4 + 24 * usize::from(has_costs) + 24 * usize::from(!data.n_levels.is_empty());
    let nonzeros = if let Table::Sparse(_) = table { table.n_values() * 40 } else { 0 };
    memory::check(table.n_rows() * per_row + table.n_columns() * 200 + nonzeros, "the table")
}

/// Checks that there is room for the smallest likely tree: a leaf for each class, with a
/// probability for every class in every node.
pub fn check_for_classes(data: &Dataset, params: &Params) -> Result<()> {
    let Target::Classes { n_classes, .. } = data.target else { return Ok(()) };
    let limits = [
        Some(data.table.n_rows() / params.min_samples_leaf.max(1)),
        params.max_leaf_nodes,
        params.max_depth.and_then(|depth| 2_usize.checked_pow(depth.min(64) as u32)),
    ];
    let n_leaves = limits.into_iter().flatten().fold(n_classes, usize::min);
    let bytes = (2 * n_leaves + 8).saturating_mul(n_classes * data.n_outputs() * size_of::<f64>());
    memory::check(
        bytes,
        format_args!(
            "a tree of {n_classes} classes. If y is a quantity, use DecisionTreeRegressor"
        ),
    )
}
