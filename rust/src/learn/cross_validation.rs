//! Breiman's cross-validation: one tree for each fold scores every alpha, at every shrinkage.

use std::ops::Range;

use super::budget::check_for_set_up;
use super::dataset::check_rows;
use super::held_out::{ClassScore, Judge, LossSums};
use super::{Dataset, Fitted, Sample, Target, grow, with_sample};
use crate::data::Prepared;
use crate::error::{Error, Result, require};
use crate::grow::Testing;
use crate::params::{GAIN_TOLERANCE, Params, Tuning};
use crate::prune::{Path, Pruner};
use crate::runtime::memory;
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::{Credibility, Shrinker, Tree};

/// If leaves average no more rows than this, held-out rows reach few of them.
const ROWS_IN_SMALL_LEAF: usize = 4;
/// Limits the folds in one batch, since each holds a list as long as the pruning path.
const FOLDS_PER_THREAD: usize = 16;

pub struct Fold {
    /// The rows to fit, and those to test, each in increasing order.
    pub train: Vec<u32>,
    pub test: Vec<u32>,
    /// The weights of a fit on those rows alone, if they are not the whole fit's.
    pub weights: Option<Vec<f64>>,
    pub params: Params,
}

/// The settings that the folds compare.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    /// Whether to score every subtree on the pruning path, or only that at `ccp_alpha`.
    pub has_every_alpha: bool,
    pub shrinkages: &'a [f64],
    pub credibility: Credibility<'a>,
}

pub struct CrossValidated {
    /// The tree of all rows, with the shrinkage that reached the least error at any alpha.
    pub fitted: Fitted,
    /// How each subtree fared with that shrinkage, if all were scored.
    pub scores: Option<Scores>,
}

pub struct Scores {
    pub path: Path,
    /// For each alpha, the mean held-out loss over the root's own loss.
    pub errors: Vec<f64>,
    pub standard_errors: Vec<f64>,
}

/// Fits a tree to all of `data`, and scores each setting of the `grid`.
///
/// The `folds` are taken a few at a time, since there may be as many as there are rows.
pub fn cross_validate(
    data: &Dataset,
    params: &Params,
    grid: Grid,
    mut folds: impl Iterator<Item = Fold>,
    tuning: &Tuning,
    jobs: Jobs,
) -> Result<CrossValidated> {
    let (fitted, grower) = with_sample(data, params, tuning, jobs, |sample, workers| {
        let (prepared, rows) = (sample.prepare(workers).for_many_trees(), sample.rows.clone());
        let fitted = grow(&prepared, sample, params, tuning, workers)?;
        let skips_branches = matches!(data.target, Target::Numbers { .. })
            && fitted.tree.n_leaves() * ROWS_IN_SMALL_LEAF >= rows.len();
        Ok((fitted, FoldGrower { data, prepared, rows, skips_branches, tuning }))
    })?;
    let judge = judge_for(data, &fitted)?;
    let path = grid.has_every_alpha.then(|| Pruner::new(&fitted.tree).path());
    let tested: Vec<f64> = path.as_ref().map_or(vec![params.ccp_alpha], |path| {
        // A subtree is the best from its own alpha to the next, so it is tested between them.
        let middles = path.alphas.windows(2).map(|pair| pair[0].sqrt() * pair[1].sqrt());
        middles.chain([f64::INFINITY]).collect()
    });

    require!(!grid.shrinkages.is_empty(), "there is no shrinkage to try");
    let n_changes = (tested.len() + 1) * grid.shrinkages.len();
    let batch_size = FOLDS_PER_THREAD.div_ceil(grid.shrinkages.len()).max(2) * jobs.threads();
    let mut changes = vec![LossSums::default(); n_changes];
    let (mut weight, mut squares) = (0.0, 0.0);
    let batches = std::iter::repeat_with(|| Vec::from_iter(folds.by_ref().take(batch_size)));
    for batch in batches.take_while(|batch| !batch.is_empty()) {
        memory::check(batch.len() * size_of_val(&*changes), "the folds' errors")?;
        let parts = grower.score_each(&batch, jobs, |fold, tree| {
            changes_by_alpha(&judge, tree, fold.test.clone(), &tested, grid)
        })?;
        for part in parts {
            changes.iter_mut().zip(part).for_each(|(change, more)| *change += more);
        }
        for row_weight in batch.iter().flat_map(|fold| &fold.test).map(|&row| judge.weight(row)) {
            (weight, squares) = (weight + row_weight, squares + row_weight * row_weight);
        }
    }

    require!(weight > 0.0, "cv leaves no row of positive weight to test");
    let by_shrinkage = changes.chunks(tested.len() + 1);
    let by_shrinkage =
        by_shrinkage.map(|changes| errors(&changes[..tested.len()], weight, squares));
    let least = |errors: &[f64]| errors.iter().copied().fold(f64::INFINITY, f64::min);
    let (&shrinkage, (errors, standard_errors)) = (grid.shrinkages.iter().zip(by_shrinkage))
        .reduce(|best, next| {
            let is_better = least(&next.1.0) < least(&best.1.0) * (1.0 - GAIN_TOLERANCE);
            if is_better { next } else { best }
        })
        .expect("there is a shrinkage");
    let scores = path.map(|path| Scores { path, errors, standard_errors });
    let fitted = Fitted { tree: fitted.tree.shrunk(shrinkage, grid.credibility)?, ..fitted };
    Ok(CrossValidated { fitted, scores })
}

/// The mean loss after each of the `changes`, and its standard error. The tested rows' weights
/// sum to `weight`, and their squares to `squares`.
fn errors(changes: &[LossSums], weight: f64, squares: f64) -> (Vec<f64>, Vec<f64>) {
    let mut sums = LossSums::default();
    let after = |&change| {
        sums += change;
        let mean = (sums.weighted / weight).max(0.0);
        let scatter = sums.squared - 2.0 * mean * sums.twice_weighted + mean * mean * squares;
        (mean, scatter.max(0.0).sqrt() / weight)
    };
    changes.iter().map(after).unzip()
}

/// What the trees of all folds share.
struct FoldGrower<'a> {
    data: &'a Dataset<'a>,
    prepared: Prepared<'a>,
    /// Those that the table was prepared for.
    rows: Vec<u32>,
    /// Whether it pays to follow held-out rows, and leave out branches that cannot affect them.
    skips_branches: bool,
    tuning: &'a Tuning,
}

impl FoldGrower<'_> {
    /// Grows each fold's tree, and keeps only its `score`.
    fn score_each<R: Send>(
        &self,
        folds: &[Fold],
        jobs: Jobs,
        score: impl Fn(&Fold, &Tree) -> R + Sync,
    ) -> Result<Vec<R>> {
        let (n_values, parallel_work) = (self.data.table.n_values(), self.tuning.parallel_work);
        let scores = Workers::run(jobs, n_values * folds.len() >= parallel_work / 4, |workers| {
            // A thread for each fold wastes least, unless there are too few folds to go round.
            let within =
                workers.only_if(folds.len() < 2 * workers.threads() && n_values >= parallel_work);
            workers.map(folds, |fold| Ok(score(fold, &self.grow(fold, within)?)))
        })?;
        scores.into_iter().collect::<Result<_>>().map_err(|error| match error {
            Error::Invalid(cause) => Error::Invalid(format!("In one fold of cv: {cause}")),
            other => other,
        })
    }

    fn grow(&self, fold: &Fold, workers: Workers) -> Result<Tree> {
        check_rows(&fold.test, self.data.table.n_rows())?;
        check_for_set_up(self.data)?;
        let weights = fold.weights.as_deref().or(self.data.weights);
        let data = Dataset { rows: Some(&fold.train), weights, ..*self.data };
        let mut sample = Sample::new(data, fold.params.prune_on)?;
        let testing = Testing { rows: &fold.test, skips_branches: self.skips_branches };
        let saves_work = self.skips_branches || fold.params.max_surrogates.is_some();
        sample.held_out = saves_work.then_some(testing);
        let prepared = self.prepared.for_other_rows(&self.rows, &sample.rows, workers);
        Ok(grow(&prepared, sample, &fold.params, self.tuning, workers)?.tree)
    }
}

/// Measures held-out losses against the loss of the `fitted` tree's root.
fn judge_for<'a>(data: &'a Dataset, fitted: &'a Fitted) -> Result<Judge<'a>> {
    let score = ClassScore::for_pruning(fitted.tree.header());
    let root_loss = root_loss(data, score, &fitted.tree);
    require!(root_loss.is_finite(), "the loss on y is more than a float64 can hold; scale y down");
    let has_spread = matches!(data.target, Target::Numbers { .. }) && fitted.tree.n_leaves() > 1;
    require!(
        root_loss.is_normal() || !has_spread,
        "the loss on y is less than a float64 can hold; scale y up"
    );
    let unit = if root_loss > 0.0 { root_loss } else { 1.0 };
    Ok(Judge::new(data, score, &fitted.facts.prior_factors, unit))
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

/// For each shrinkage in turn, how the losses of held-out `rows` change on coming to each of the
/// increasing `alphas`, and on passing the last.
fn changes_by_alpha(
    judge: &Judge,
    tree: &Tree,
    rows: Vec<u32>,
    alphas: &[f64],
    Grid { shrinkages, credibility, .. }: Grid,
) -> Vec<LossSums> {
    let (runs, length) = (runs_as_leaf(tree, alphas), alphas.len() + 1);
    let mut changes = vec![LossSums::default(); length * shrinkages.len()];
    let mut shrinkers =
        Vec::from_iter(shrinkages.iter().map(|&it| Shrinker::new(tree, it, credibility)));
    let (mut values, mut buffer) = Default::default();
    judge.route(tree, rows, |id, depth, rows| {
        for (shrinker, changes) in shrinkers.iter_mut().zip(changes.chunks_mut(length)) {
            shrinker.visit(id, depth, &mut values);
            if !runs[id].is_empty() {
                let sums = judge.sum(tree, &values, rows, &mut buffer);
                changes[runs[id].start] += sums;
                changes[runs[id].end] -= sums;
            }
        }
    });
    changes
}

/// The run of `alphas` over which each node is a leaf: from where it collapses to where its
/// parent does.
fn runs_as_leaf(tree: &Tree, alphas: &[f64]) -> Vec<Range<usize>> {
    let (pruner, mut runs) = (Pruner::new(tree), vec![0..0; tree.nodes().len()]);
    let mut waiting = vec![(0, alphas.len())];
    while let Some((id, end)) = waiting.pop() {
        let stays = |&alpha: &f64| !pruner.collapses(id, alpha);
        // Most nodes are leaves from the first alpha or never, and need no search.
        let start = match &alphas[..end] {
            [first, ..] if !stays(first) => 0,
            [.., last] if stays(last) => end,
            alphas => alphas.partition_point(stays),
        };
        runs[id] = start..end;
        if start > 0 {
            waiting.extend(tree.children(id).map(|child| (child, start)));
        }
    }
    runs
}
