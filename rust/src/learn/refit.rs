//! Keeping a tree's questions, and working out its figures from other rows.

use super::{Dataset, Fitted, NumberLoss, Setup, Target, Task, with_sample};
use crate::data::Table;
use crate::error::Result;
use crate::grow::{Grown, Job};
use crate::params::{Params, Tuning};
use crate::predict::{ByLeaf, Forest};
use crate::runtime::interrupt::checkpoint_at;
use crate::runtime::memory;
use crate::runtime::threads::Jobs;
use crate::search::Searchable;
use crate::tree::{Builder, Question, Side, Tree};

/// `by_row` is the data's table, in a form that prediction can read.
pub fn refit(
    tree: &Tree,
    data: &Dataset,
    by_row: &Table,
    monotonic_cst: Vec<i8>,
    jobs: Jobs,
) -> Result<Fitted> {
    let (tree, tuning) = (&tree.clone(), &Tuning::default());
    data.check_for_tree(tree)?;
    let has_surrogates = tree.nodes()[0].rule().is_some_and(|rule| rule.surrogates.is_some());
    let params = &Params {
        monotonic_cst,
        max_surrogates: has_surrogates.then_some(usize::MAX),
        prune_on: tree.header().prune_on,
        ..Params::default()
    };
    let leaves = find_leaves(tree, by_row, jobs)?;
    with_sample(data, params, tuning, jobs, |sample, workers| {
        let mut float32_misplaced = vec![0; tree.n_nodes()];
        for row in sample.rows.iter().map(|&row| row as usize) {
            if leaves[row][0] != leaves[row][1] {
                checkpoint_at(row);
                count_misplaced(tree, |feature| by_row.value(row, feature), &mut float32_misplaced);
            }
        }
        let rows = sample.rows.iter().map(|&row| (leaves[row as usize][0] as usize, row));
        let rows = ByLeaf::new(tree.n_nodes(), rows);
        let prepared = sample.prepare(workers);
        let setup = Setup::new(&prepared, sample, params, tuning);
        let job = setup.job(workers);
        let mut fitted =
            setup.finish(setup.dispatch(Recount { job, tree, rows, float32_misplaced })?)?;
        // Growth keeps an event in every leaf unless it is to be shrunk, but other rows may not.
        let is_poisson = matches!(data.target, Target::Numbers { loss: NumberLoss::Poisson, .. });
        if is_poisson && tree.header().shrinkage == 0.0 {
            fitted.tree = fitted.tree.without_zero_rates()?;
        }
        Ok(fitted)
    })
}

/// Each row's leaf, and the leaf that it would reach if its values were rounded to float32.
fn find_leaves(tree: &Tree, table: &Table, jobs: Jobs) -> Result<Vec<[u32; 2]>> {
    memory::check(table.n_rows() * size_of::<[u32; 2]>(), "the rows' leaves")?;
    let mut leaves = vec![[0; 2]; table.n_rows()];
    let mut trees = vec![tree.clone()];
    if !matches!(table, Table::F32(_)) {
        trees.push(as_float32_reads(tree)?);
    }
    Forest::new(trees)?.for_each_leaf(table, None, jobs, &mut leaves, |which, leaf, found| {
        (found[0][which], found[0][1]) = (leaf.id() as u32, leaf.id() as u32);
    })?;
    Ok(leaves)
}

/// The tree with each threshold moved to where it would be if values were rounded to float32.
fn as_float32_reads(tree: &Tree) -> Result<Tree> {
    let mut nodes = Builder::default();
    for (id, node) in tree.nodes().iter().enumerate() {
        let Some(mut split) = node.split.clone() else {
            nodes.copy_node(tree, id, false);
            continue;
        };
        if let Question::AtMost(threshold) = &mut split.rule.question {
            *threshold = last_rounding_to_at_most(*threshold);
        }
        nodes.push_recorded_split(&split, 0, &tree.figures(id));
    }
    nodes.finish(tree.header().clone())
}

/// The greatest number whose nearest float32 is at most `threshold`.
fn last_rounding_to_at_most(threshold: f64) -> f64 {
    if threshold == f64::INFINITY {
        return threshold;
    }
    let nearest = threshold as f32;
    let below = if f64::from(nearest) > threshold { nearest.next_down() } else { nearest };
    // Rounding treats an infinity as the next power of two.
    let limit = libm::scalbn(1.0, f32::MAX_EXP);
    let [lower, upper] = [below, below.next_up()].map(|end| f64::from(end).clamp(-limit, limit));
    let middle = lower.midpoint(upper);
    if middle as f32 == below { middle } else { middle.next_down() }
}

/// Counts a row at each split on its path that rounding to float32 would move it across.
fn count_misplaced(tree: &Tree, value_of: impl Fn(usize) -> f64, counts: &mut [u32]) {
    let mut id = 0;
    while let Some(rule) = tree.nodes()[id].rule() {
        let value = value_of(rule.feature as usize);
        let sides: [Option<Side>; 2] =
            [value, f64::from(value as f32)].map(|value| rule.question.side(value));
        counts[id] += u32::from(sides[0] != sides[1]);
        id = tree.child(id, rule.side(&value_of));
    }
}

struct Recount<'a> {
    job: Job<'a>,
    tree: &'a Tree,
    rows: ByLeaf<u32>,
    float32_misplaced: Vec<u32>,
}

impl Task for Recount<'_> {
    type Output = Result<Grown>;

    fn run<C: Searchable>(self, criterion: &C) -> Self::Output {
        let ByLeaf { items, starts } = self.rows;
        self.job.recount(criterion, self.tree, items, &starts, &self.float32_misplaced)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_threshold_is_the_last_number_that_float32_sends_left() {
        for size in [0.0, 1e-60, 0.1, 0.5, 1.7e9 + 5.0, f32::MAX.into(), 1e300] {
            for threshold in [size, -size] {
                let last = last_rounding_to_at_most(threshold);
                assert!(f64::from(last as f32) <= threshold, "{threshold}");
                assert!(f64::from(last.next_up() as f32) > threshold, "{threshold}");
            }
        }
    }
}
