//! Breiman's cross-validation: one tree for each fold scores every alpha.

use super::budget::check_for_set_up;
use super::dataset::check_rows;
use super::held_out::{ClassScore, Judge, LossSums};
use super::{Dataset, Fitted, Sample, Target, grow};
use crate::error::{Error, Result, require};
use crate::params::{Params, Tuning};
use crate::prune::Pruner;
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::Tree;

/// Folds that are started together for each thread. Each holds a list as long as the path.
const FOLDS_PER_THREAD: usize = 16;

pub struct Fold {
    /// The rows to fit, and those to test, each in increasing order.
    pub train: Vec<u32>,
    pub test: Vec<u32>,
    /// The weights of a fit on those rows alone, if they are not the whole fit's.
    pub weights: Option<Vec<f64>>,
    pub params: Params,
}

/// For each alpha, the mean held-out loss and its standard error, over the root's own loss.
pub struct HeldOutErrors {
    pub means: Vec<f64>,
    pub standard_errors: Vec<f64>,
}

/// Scores each of the increasing `alphas` at which the tree `fitted` to all of `data` shrinks.
///
/// The `folds` are taken a few at a time, since there may be as many as there are rows.
pub fn cross_validate(
    data: &Dataset,
    fitted: &Fitted,
    alphas: &[f64],
    mut folds: impl Iterator<Item = Fold>,
    tuning: &Tuning,
    jobs: Jobs,
) -> Result<HeldOutErrors> {
    let score = ClassScore::for_pruning(fitted.tree.header());
    let root_loss = root_loss(data, score, &fitted.tree);
    require!(root_loss.is_finite(), "the loss on y is more than a float64 can hold; scale y down");
    let has_spread = matches!(data.target, Target::Numbers { .. }) && fitted.tree.n_leaves() > 1;
    require!(
        root_loss.is_normal() || !has_spread,
        "the loss on y is less than a float64 can hold; scale y up"
    );
    let judge = Judge::new(
        data,
        score,
        &fitted.prior_factors,
        if root_loss > 0.0 { root_loss } else { 1.0 },
    );
    // A subtree is the best from its own alpha to the next, so it is tested between them.
    let middles = alphas.windows(2).map(|pair| pair[0].sqrt() * pair[1].sqrt());
    let tested: Vec<f64> = middles.chain([f64::INFINITY]).collect();

    let mut changes = vec![LossSums::default(); tested.len() + 1];
    let (mut weight, mut squares) = (0.0, 0.0);
    let batches = std::iter::repeat_with(|| {
        Vec::from_iter(folds.by_ref().take(FOLDS_PER_THREAD * jobs.threads()))
    });
    for batch in batches.take_while(|batch| !batch.is_empty()) {
        let n_values = data.table.n_values();
        let parts =
            Workers::run(jobs, n_values * batch.len() >= tuning.parallel_work / 4, |workers| {
                let within = workers.only_if(
                    batch.len() < 2 * workers.threads() && n_values >= tuning.parallel_work,
                );
                workers.map(&batch, |fold| {
                    check_rows(&fold.test, data.table.n_rows())?;
                    check_for_set_up(data)?;
                    let weights = fold.weights.as_deref().or(data.weights);
                    let part = Dataset { rows: Some(&fold.train), weights, ..*data };
                    let sample = Sample::new(part, fold.params.prune_on)?;
                    let tree =
                        grow(&sample.prepare(within), sample, &fold.params, tuning, within)?.tree;
                    Ok(changes_by_alpha(
                        &tree,
                        &judge.sums_by_node(&tree, fold.test.clone()),
                        &tested,
                    ))
                })
            })?;
        for part in parts {
            let part = part.map_err(|error| match error {
                Error::Invalid(cause) => Error::Invalid(format!("In one fold of cv: {cause}")),
                other => other,
            })?;
            changes.iter_mut().zip(part).for_each(|(change, more)| *change += more);
        }
        for row_weight in batch.iter().flat_map(|fold| &fold.test).map(|&row| judge.weight(row)) {
            (weight, squares) = (weight + row_weight, squares + row_weight * row_weight);
        }
    }

    require!(weight > 0.0, "cv leaves no row of positive weight to test");
    let mut sums = LossSums::default();
    let (means, standard_errors) = changes[..tested.len()]
        .iter()
        .map(|&change| {
            sums += change;
            let mean = (sums.weighted / weight).max(0.0);
            let scatter = sums.squared - 2.0 * mean * sums.twice_weighted + mean * mean * squares;
            (mean, scatter.max(0.0).sqrt() / weight)
        })
        .unzip();
    Ok(HeldOutErrors { means, standard_errors })
}

/// The mean loss of the root's prediction on the fitted rows.
fn root_loss(data: &Dataset, score: ClassScore, tree: &Tree) -> f64 {
    let Target::Classes { n_classes, .. } = data.target else { return tree.nodes()[0].impurity };
    let mean_loss = |shares: &[f64]| {
        let loss_of = score.loss_of(&tree.header().losses, shares);
        shares.iter().enumerate().map(|(class, share)| share * loss_of(class)).sum::<f64>()
    };
    tree.value(0).chunks(n_classes).map(mean_loss).sum::<f64>() / data.n_outputs() as f64
}

/// How the leaves' sums change on coming to each of the increasing `alphas`.
///
/// A node is a leaf over one run of them: from where it collapses to where its parent does.
fn changes_by_alpha(tree: &Tree, sums: &[LossSums], alphas: &[f64]) -> Vec<LossSums> {
    let (pruner, mut changes) = (Pruner::new(tree), vec![LossSums::default(); alphas.len() + 1]);
    let mut waiting = vec![(0, alphas.len())];
    while let Some((id, end)) = waiting.pop() {
        let start = alphas[..end].partition_point(|&alpha| !pruner.collapses(id, alpha));
        if start < end {
            changes[start] += sums[id];
            changes[end] -= sums[id];
        }
        if start > 0 {
            waiting.extend(tree.children(id).map(|child| (child, start)));
        }
    }
    changes
}
