//! Breiman's importance: how much worse a tree does on the rows that it never drew, once one
//! column's values are permuted among them.

use std::cell::RefCell;

use super::OutOfBag;
use crate::error::{Result, require};
use crate::learn::Target;
use crate::learn::held_out::{ClassScore, Judge};
use crate::random::Random;
use crate::runtime::interrupt::checkpoint_at;
use crate::runtime::threads::Jobs;
use crate::tree::Tree;

/// For each feature: the mean over the trees of the rise in loss, and its standard error.
pub struct Importances {
    pub means: Vec<f64>,
    pub standard_errors: Vec<f64>,
}

pub fn permutation_importances(forest: &OutOfBag, jobs: Jobs) -> Result<Importances> {
    let (n_features, judge) = (forest.data.table.n_columns(), judge_for(forest));
    let (mut means, mut scatters, mut n_trees) =
        (vec![0.0; n_features], vec![0.0; n_features], 0.0);
    forest.run(jobs, |workers| {
        // A few trees at a time, since each gives a number for every feature.
        let pairs = Vec::from_iter(forest.trees.iter().zip(forest.seeds));
        for batch in pairs.chunks(4 * workers.threads()) {
            let by_tree =
                workers.map(batch, |&(tree, &seed)| rises_in_loss(forest, &judge, tree, seed));
            for rises in by_tree.into_iter().flatten() {
                n_trees += 1.0;
                for ((mean, scatter), rise) in means.iter_mut().zip(&mut scatters).zip(rises) {
                    let step = rise - *mean;
                    *mean += step / n_trees;
                    *scatter += step * (rise - *mean);
                }
            }
        }
    })?;
    require!(n_trees > 0.0, "no tree left out two rows, so there is nothing to permute");
    let standard_error = |scatter: f64| (scatter / (n_trees - 1.0) / n_trees).sqrt();
    Ok(Importances { means, standard_errors: scatters.into_iter().map(standard_error).collect() })
}

/// Without a loss matrix, a classifier is judged on its probabilities, since no column may change
/// its error rate if a class is rare. Half the Brier score is the error rate where leaves are pure.
fn judge_for<'a>(forest: &OutOfBag<'a>) -> Judge<'a> {
    let score = ClassScore::for_pruning(forest.trees[0].header());
    let has_classes = matches!(forest.data.target, Target::Classes { .. });
    let unit = if has_classes && score == ClassScore::Brier { 2.0 } else { 1.0 };
    Judge::new(forest.data, score, &[], unit)
}

/// One tree's rise in mean loss for each feature, or `None` if it left out too few rows.
///
/// A feature can move a row only if it is asked about on the row's path. So the work follows the
/// tree's depth, however many features there are.
fn rises_in_loss(forest: &OutOfBag, judge: &Judge, tree: &Tree, seed: u32) -> Option<Vec<f64>> {
    let table = &forest.data.table;
    let left_out = (0..).zip(forest.bootstrap.counts(seed)).filter(|&(_, count)| count == 0);
    let mut rows =
        Vec::from_iter(left_out.map(|(row, _)| row).filter(|&row| judge.weight(row) > 0.0));
    if rows.len() < 2 {
        return None;
    }
    // The rows stand in a random circle. For each feature, every row takes its value from the one
    // that is a random number of places further round.
    let mut random = Random::new(seed.into()).for_permutations();
    (1..rows.len()).for_each(|last| rows.swap(last, random.below(last + 1)));
    let shifts = Vec::from_iter((0..table.n_columns()).map(|_| 1 + random.below(rows.len() - 1)));

    let (mut rises, asked) = (vec![0.0; table.n_columns()], RefCell::new(Vec::new()));
    let mut n_walks = 0;
    for (position, &row) in rows.iter().enumerate() {
        let own = |feature: usize| table.value(row as usize, feature);
        let loss_at = |leaf: u32| {
            judge.weighted_loss(&tree.header().losses, tree.leaf_values().of(leaf as usize), row)
        };
        let noting = |feature| {
            asked.borrow_mut().push(feature);
            own(feature)
        };
        let leaf = tree.leaf(noting).leaf;
        let (loss, mut asked) = (loss_at(leaf), asked.borrow_mut());
        asked.sort_unstable();
        asked.dedup();
        for permuted in asked.drain(..) {
            n_walks += 1;
            checkpoint_at(n_walks);
            let donor = rows[(position + shifts[permuted]) % rows.len()];
            let value = table.value(donor as usize, permuted);
            let moved = tree.leaf(|feature| if feature == permuted { value } else { own(feature) });
            if moved.leaf != leaf {
                rises[permuted] += loss_at(moved.leaf) - loss;
            }
        }
    }
    let weight: f64 = rows.iter().map(|&row| judge.weight(row)).sum();
    Some(rises.into_iter().map(|rise| rise / weight).collect())
}
