//! Meinshausen's quantile forest. Each tree spreads an equal weight over the training rows in a
//! new row's leaf, and the quantiles are those of their targets.

use super::Bootstrap;
use super::leaves::Leaves;
use crate::data::Table;
use crate::error::{Result, require};
use crate::params::RELATIVE_TOLERANCE;
use crate::predict::check_table;
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::memory;
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::Tree;

/// Rows that go through each tree together.
const BLOCK: usize = 1024;
/// The fewest rows × trees worth sharing between threads.
const PARALLEL_WALKS: usize = 1 << 12;

/// The training rows of one tree, grouped by leaf. A row is listed as often as it was drawn.
pub struct LeafRows<List> {
    /// Where each leaf's rows start, and then where the last one's end.
    pub starts: List,
    pub rows: List,
}

impl LeafRows<Vec<u32>> {
    /// Finds them for each of the `trees`, which had these `seeds`. A sparse table is row-major.
    pub fn of_trees(
        trees: &[Tree],
        seeds: &[u32],
        bootstrap: Option<&Bootstrap>,
        table: &Table,
        jobs: Jobs,
    ) -> Result<Vec<Self>> {
        bootstrap.map_or(Ok(()), |bootstrap| bootstrap.check_rows(table))?;
        let n_rows = table.n_rows();
        Workers::run(jobs, n_rows * trees.len() >= PARALLEL_WALKS, |workers| {
            workers.map(trees.iter().zip(seeds), |(tree, &seed)| {
                let n_listed = bootstrap.map_or(n_rows, Bootstrap::n_draws);
                memory::ensure((n_rows + n_listed) * 12, "keep_targets");
                let counts = bootstrap.map_or_else(|| vec![1; n_rows], |draw| draw.counts(seed));
                Self::of_tree(tree, table, &counts)
            })
        })?
        .into_iter()
        .collect()
    }

    fn of_tree(tree: &Tree, table: &Table, counts: &[u32]) -> Result<Self> {
        let leaves = Leaves::find(tree, table, counts, |count| count > 0)?;
        // Each leaf's entry is first its end, and moves back to its start as its rows are written.
        let mut starts = vec![0; tree.n_leaves() + 1];
        for (row, leaf) in leaves.among(0, counts.len()) {
            starts[leaf] += counts[row];
        }
        (1..starts.len()).for_each(|leaf| starts[leaf] += starts[leaf - 1]);
        let mut rows = vec![0; starts[tree.n_leaves()] as usize];
        for (row, leaf) in leaves.among(0, counts.len()) {
            let (start, count) = (&mut starts[leaf], counts[row]);
            *start -= count;
            rows[*start as usize..][..count as usize].fill(row as u32);
        }
        Ok(Self { starts, rows })
    }
}

/// What one tree keeps of its training data.
pub struct KeptTargets<'a> {
    pub leaf_rows: LeafRows<&'a [u32]>,
    /// Each output's target for every training row, with the outputs end to end.
    pub targets: &'a [f64],
    /// The rows' weights, unless they are equal or went into the draw.
    pub weights: Option<&'a [f64]>,
}

impl KeptTargets<'_> {
    /// Appends a leaf's targets for one of `n_outputs`, each with its share of the leaf's weight.
    fn gather(&self, leaf: usize, [output, n_outputs]: [usize; 2], found: &mut Vec<(f64, f64)>) {
        let LeafRows { starts, rows } = self.leaf_rows;
        let rows = &rows[starts[leaf] as usize..starts[leaf + 1] as usize];
        let targets = &self.targets[self.targets.len() / n_outputs * output..];
        let weight = |&row: &u32| self.weights.map_or(1.0, |weights| weights[row as usize]);
        let total: f64 = rows.iter().map(weight).sum();
        memory::ensure((found.len() + rows.len()) * 32, "a row's quantiles");
        let weighed = rows.iter().filter(|row| weight(row) > 0.0);
        found.extend(weighed.map(|row| (targets[*row as usize], weight(row) / total)));
    }
}

/// Writes each row's `quantiles` for each output: the least target with that share of the weight
/// at or below it.
pub fn predict_quantiles(
    trees: &[Tree],
    kept: &[KeptTargets],
    table: &Table,
    quantiles: &[f64],
    jobs: Jobs,
    results: &mut [f64],
) -> Result<()> {
    require!(!trees.is_empty() && trees.len() == kept.len(), "each tree needs its targets");
    check_table(&trees[0], table)?;
    require!(
        !quantiles.is_empty() && quantiles.iter().all(|quantile| (0.0..=1.0).contains(quantile)),
        "quantiles must be one or more numbers from 0 to 1, but are {quantiles:?}"
    );
    let (n_rows, n_outputs) = (table.n_rows(), trees[0].header().n_outputs);
    let width = n_outputs * quantiles.len();
    Workers::run(jobs, n_rows * trees.len() >= PARALLEL_WALKS, |workers| {
        let block = workers.share(n_rows).min(BLOCK);
        workers.for_each(results.chunks_mut(block * width).enumerate(), |(part, results)| {
            let rows = part * block..part * block + results.len() / width;
            let leaves_in = |tree: &Tree| {
                Vec::from_iter(
                    rows.clone().map(|row| tree.leaf(|feature| table.value(row, feature)).leaf),
                )
            };
            let leaves = Vec::from_iter(trees.iter().map(leaves_in));
            let mut found = Vec::new();
            for (position, results) in results.chunks_mut(quantiles.len()).enumerate() {
                let (row, output) = (position / n_outputs, position % n_outputs);
                found.clear();
                for (kept, leaves) in kept.iter().zip(&leaves) {
                    kept.gather(leaves[row] as usize, [output, n_outputs], &mut found);
                }
                checkpoint_if_long(found.len());
                weighted_quantiles(&mut found, quantiles, results);
            }
        });
    })
}

fn weighted_quantiles(weighted: &mut [(f64, f64)], quantiles: &[f64], results: &mut [f64]) {
    weighted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = 0.0;
    for (_, weight) in weighted.iter_mut() {
        total += *weight;
        *weight = total;
    }
    for (result, quantile) in results.iter_mut().zip(quantiles) {
        let enough = quantile * total * (1.0 - RELATIVE_TOLERANCE);
        *result = weighted[weighted.partition_point(|&(_, at_or_below)| at_or_below < enough)].0;
    }
}
