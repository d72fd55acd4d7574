//! What a forest says: the mean over its trees. Sums run in the trees' order, so their bits do
//! not depend on the threads.

use super::shap::add_shap_values;
use super::{ChosenRows, Forest, partial_dependence};
use crate::data::Table;
use crate::error::Result;
use crate::runtime::memory;
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::{LeafValues, Tree};

/// The fewest nodes worth sharing between threads.
const PARALLEL_NODES: usize = 1 << 13;
/// With fewer rows than this to explain, threads share the trees rather than the rows.
const MANY_SHAP_ROWS: usize = 512;
/// Explaining a node costs about as much as copying this many values.
const SHAP_VALUES_PER_NODE: usize = 256;

impl Forest {
    pub fn values_per_node(&self) -> usize {
        self.trees()[0].values_per_node()
    }

    /// Adds each row's mean values to `output`, which is all zeros. With `chosen`, the mean is
    /// over the trees that chose the row, and is NaN if none did.
    pub fn mean_values(
        &self,
        table: &Table,
        chosen: Option<ChosenRows>,
        jobs: Jobs,
        output: &mut [f64],
    ) -> Result<()> {
        let leaves = Vec::from_iter(self.trees().iter().map(Tree::leaf_values));
        let (width, scale) = (self.values_per_node(), self.overflow_guard());
        match width {
            1 => self.for_each_leaf(table, chosen, jobs, output, |tree, leaf, sums| {
                sums[0] += leaves[tree].of(leaf.leaf as usize)[0] * scale;
            }),
            2 => self.for_each_leaf(table, chosen, jobs, output, |tree, leaf, sums| {
                add(&mut sums[..2], &leaves[tree].of(leaf.leaf as usize)[..2], scale);
            }),
            _ => self.for_each_leaf(table, chosen, jobs, output, |tree, leaf, sums| {
                add_sparsely(sums, leaves[tree], leaf.leaf as usize, scale);
            }),
        }?;
        let row_bytes = table.n_rows().div_ceil(8);
        for (row, sums) in output.chunks_mut(width).enumerate() {
            let n_trees = chosen.map_or(leaves.len(), |ChosenRows(bits)| {
                let bytes = bits[row / 8..].iter().step_by(row_bytes);
                bytes.map(|byte| usize::from(byte >> (row % 8) & 1)).sum()
            });
            sums.iter_mut().for_each(|sum| *sum /= n_trees as f64 * scale);
        }
        Ok(())
    }

    /// A power of two, which rounds nothing, by which a sum over the trees stays finite.
    fn overflow_guard(&self) -> f64 {
        (self.trees().len().next_power_of_two() as f64).recip()
    }

    /// Adds each row's and feature's mean part in each value to `output`, which is all zeros.
    pub fn shap_values(&self, table: &Table, jobs: Jobs, output: &mut [f64]) -> Result<()> {
        let share = (self.trees().len() as f64).recip();
        // Sharing the trees takes a copy of the output for each, which can cost more than a tree.
        let is_wide = output.len() > SHAP_VALUES_PER_NODE * self.trees()[0].n_nodes();
        if table.n_rows() >= MANY_SHAP_ROWS || is_wide {
            let mut trees = self.trees().iter();
            return trees
                .try_for_each(|tree| add_shap_values(&tree.clone(), table, share, jobs, output));
        }
        let (length, one_thread) = (output.len(), Jobs::new(Some(1))?);
        let sums = self.sum_over_trees(length, jobs, |tree| {
            let mut values = vec![0.0; length];
            add_shap_values(tree, table, share, one_thread, &mut values).map(|()| values)
        })?;
        add(output, &sums, self.overflow_guard().recip());
        Ok(())
    }

    /// For each row of `grid`, whose columns are these `features`, the mean of each value.
    pub fn partial_dependence(
        &self,
        grid: &Table,
        features: &[usize],
        jobs: Jobs,
    ) -> Result<Vec<f64>> {
        let length = grid.n_rows() * self.values_per_node();
        let mut means =
            self.sum_over_trees(length, jobs, |tree| partial_dependence(tree, grid, features))?;
        means
            .iter_mut()
            .for_each(|mean| *mean /= self.trees().len() as f64 * self.overflow_guard());
        Ok(means)
    }

    /// The mean of the trees' importances, scaled to sum to one, or zeros if nothing was gained.
    pub fn feature_importances(&self, jobs: Jobs) -> Result<Vec<f64>> {
        let n_features = self.trees()[0].header().n_features;
        let sums = self.sum_over_trees(n_features, jobs, |tree| Ok(tree.feature_importances()))?;
        let total: f64 = sums.iter().sum();
        Ok(sums.into_iter().map(|sum| if total > 0.0 { sum / total } else { 0.0 }).collect())
    }

    /// Sums lists of this `length`, times the [`Self::overflow_guard`]. Only a few trees are
    /// unpacked at a time.
    fn sum_over_trees(
        &self,
        length: usize,
        jobs: Jobs,
        of_tree: impl Fn(&Tree) -> Result<Vec<f64>> + Sync,
    ) -> Result<Vec<f64>> {
        let n_nodes: usize = self.trees().iter().map(Tree::n_nodes).sum();
        Workers::run(jobs, n_nodes >= PARALLEL_NODES, |workers| {
            let batch = 4 * workers.threads();
            memory::check((batch + 1) * length * size_of::<f64>(), "the result")?;
            let mut sums = vec![0.0; length];
            for trees in self.trees().chunks(batch) {
                for values in workers.map(trees, |tree| of_tree(&tree.clone())) {
                    add(&mut sums, &values?, self.overflow_guard());
                }
            }
            Ok(sums)
        })?
    }
}

#[inline(always)]
fn add(sums: &mut [f64], values: &[f64], scale: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * scale);
}

#[inline(always)]
fn add_sparsely(sums: &mut [f64], leaves: &LeafValues, leaf: usize, scale: f64) {
    match leaves.only_class(leaf) {
        Some(class) => sums[class] += scale,
        None => add(sums, leaves.of(leaf), scale),
    }
}
