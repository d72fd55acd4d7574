//! Predicting from some features alone, averaged over the training rows for the rest.

use crate::data::{Matrix, Order, Table};
use crate::error::{Result, require};
use crate::runtime::interrupt::checkpoint;
use crate::runtime::memory;
use crate::tree::Tree;

/// For each row of `grid`, whose columns are these `features`, the mean of each value.
pub fn partial_dependence(tree: &Tree, grid: &Table, features: &[usize]) -> Result<Vec<f64>> {
    require!(grid.n_columns() == features.len(), "the grid needs a column for each feature");
    let column_of = |feature| features.iter().position(|&listed| listed == feature);
    let (width, mut waiting) = (tree.values_per_node(), Vec::new());
    memory::check(grid.n_rows() * width * size_of::<f64>(), "the result")?;
    let mut means = vec![0.0; grid.n_rows() * width];
    for (row, mean) in means.chunks_mut(width).enumerate() {
        let value_of =
            |feature| column_of(feature).map_or(f64::NAN, |column| grid.value(row, column));
        checkpoint();
        waiting.push((0, 1.0));
        while let Some((id, share)) = waiting.pop() {
            match tree.nodes()[id].rule() {
                None => mean
                    .iter_mut()
                    .zip(tree.value(id))
                    .for_each(|(mean, value)| *mean += share * value),
                Some(rule) if column_of(rule.feature as usize).is_some() => {
                    waiting.push((tree.child(id, rule.side(value_of)), share));
                }
                Some(_) => waiting.extend(
                    tree.children(id).into_iter().zip(tree.covers(id).map(|cover| cover * share)),
                ),
            }
        }
    }
    Ok(means)
}

/// The weighted mean of the leaves' values. Adding a row's SHAP values gives its prediction.
pub fn expected_value(tree: &Tree) -> Result<Vec<f64>> {
    partial_dependence(tree, &no_features()?, &[])
}

/// A grid of one row, about which nothing is known.
pub fn no_features() -> Result<Table<'static>> {
    Ok(Table::F64(Matrix::new(&[], 1, 0, Order::RowMajor)?))
}
