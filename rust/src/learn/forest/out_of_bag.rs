//! Scoring each training row by the trees that never drew it.

use super::Bootstrap;
use super::leaves::Leaves;
use crate::error::{Result, require};
use crate::learn::held_out::{ClassScore, Judge};
use crate::learn::{Dataset, Target};
use crate::runtime::memory;
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::Tree;

/// Rows whose losses are summed together. It is fixed, so that threads never change a sum.
const ROWS_PER_TASK: usize = 1 << 13;
/// The fewest rows × trees worth sharing between threads.
const PARALLEL_WALKS: usize = 1 << 14;

/// A forest's trees, with the data that they were fitted to and the way that they drew its rows.
pub struct OutOfBag<'a> {
    pub(super) trees: &'a [Tree],
    pub(super) seeds: &'a [u32],
    pub(super) bootstrap: &'a Bootstrap,
    pub(super) data: &'a Dataset<'a>,
    judge: Judge<'a>,
}

pub struct Scores {
    /// Each row's mean values over the trees that left it out, or zeros if none did.
    pub values: Vec<f64>,
    /// For a classifier, the class that those values predict in each output.
    pub classes: Vec<u32>,
    pub n_unscored: usize,
    /// After each tree, the mean loss of the rows that have been left out so far.
    pub errors: Vec<f64>,
}

/// What a row has from the trees that left it out, other than their values.
#[derive(Clone, Copy, Default)]
struct Tally {
    n_trees: u32,
    /// Zero until there is a tree.
    weight: f64,
    weighted_loss: f64,
}

impl<'a> OutOfBag<'a> {
    /// A sparse table is row-major here.
    pub fn new(
        trees: &'a [Tree],
        seeds: &'a [u32],
        bootstrap: &'a Bootstrap,
        data: &'a Dataset<'a>,
    ) -> Result<Self> {
        require!(!trees.is_empty() && trees.len() == seeds.len(), "each tree needs a seed");
        bootstrap.check_rows(&data.table)?;
        data.valid_rows()?;
        data.check_for_tree(&trees[0])?;
        let judge = Judge::new(data, ClassScore::Cost, &[], 1.0);
        Ok(Self { trees, seeds, bootstrap, data, judge })
    }

    pub(super) fn run<R: Send>(
        &self,
        jobs: Jobs,
        job: impl FnOnce(Workers) -> R + Send,
    ) -> Result<R> {
        Workers::run(jobs, self.data.table.n_rows() * self.trees.len() >= PARALLEL_WALKS, job)
    }

    pub fn scores(&self, jobs: Jobs) -> Result<Scores> {
        let (n_rows, width) = (self.data.table.n_rows(), self.trees[0].values_per_node());
        let per_row = width * size_of::<f64>() + size_of::<Tally>();
        memory::check(n_rows.saturating_mul(per_row), "the out-of-bag predictions")?;
        let (mut sums, mut tallies) = (vec![0.0; n_rows * width], vec![Tally::default(); n_rows]);
        let mut errors = Vec::new();
        self.run(jobs, |workers| -> Result<()> {
            // Threads first walk a tree each, and then each add all those trees to some rows.
            let n_threads = workers.threads();
            for (trees, seeds) in self.trees.chunks(n_threads).zip(self.seeds.chunks(n_threads)) {
                let reached = workers.map(trees.iter().zip(seeds), |(tree, &seed)| {
                    Leaves::find(tree, &self.data.table, &self.bootstrap.counts(seed), |count| {
                        count == 0
                    })
                });
                let reached = reached.into_iter().collect::<Result<Vec<_>>>()?;
                let parts =
                    sums.chunks_mut(ROWS_PER_TASK * width).zip(tallies.chunks_mut(ROWS_PER_TASK));
                let totals = workers.map(parts.enumerate(), |(part, (sums, tallies))| {
                    let add = |(tree, reached)| {
                        self.add_tree(tree, reached, part * ROWS_PER_TASK, sums, tallies)
                    };
                    Vec::from_iter(trees.iter().zip(&reached).map(add))
                });
                let total = |tree: usize, field: usize| {
                    totals.iter().map(|by_tree| by_tree[tree][field]).sum::<f64>()
                };
                errors.extend((0..trees.len()).map(|tree| total(tree, 0) / total(tree, 1)));
            }
            Ok(())
        })??;
        for (sums, tally) in sums.chunks_mut(width).zip(&tallies) {
            sums.iter_mut().for_each(|sum| *sum /= f64::from(tally.n_trees.max(1)));
        }
        let n_unscored = tallies.iter().filter(|tally| tally.n_trees == 0).count();
        let mut classes = Vec::new();
        if let Target::Classes { .. } = self.data.target {
            let of_row = |values| self.trees[0].classes(values).map(|class| class as u32);
            classes.extend(sums.chunks(width).flat_map(of_row));
        }
        Ok(Scores { values: sums, classes, n_unscored, errors })
    }

    /// Adds a tree's values to the rows from `first_row`. Returns their total loss and weight.
    fn add_tree(
        &self,
        tree: &Tree,
        leaves: &Leaves,
        first_row: usize,
        sums: &mut [f64],
        tallies: &mut [Tally],
    ) -> [f64; 2] {
        let mut means = vec![0.0; tree.values_per_node()];
        for (row, leaf) in leaves.among(first_row, tallies.len()) {
            let tally = &mut tallies[row - first_row];
            let sums = &mut sums[(row - first_row) * means.len()..];
            tally.n_trees += 1;
            let values = tree.leaf_values().of(leaf);
            for ((mean, sum), value) in means.iter_mut().zip(sums).zip(values) {
                *sum += value;
                *mean = *sum / f64::from(tally.n_trees);
            }
            tally.weight = self.judge.weight(row as u32);
            tally.weighted_loss =
                self.judge.weighted_loss(&tree.header().losses, &means, row as u32);
        }
        let add = |[loss, weight]: [f64; 2], tally: &Tally| {
            [loss + tally.weighted_loss, weight + tally.weight]
        };
        tallies.iter().fold([0.0; 2], add)
    }
}
