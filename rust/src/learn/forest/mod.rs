//! Forests: many trees on one prepared table, each with its own sample and its own draws.

mod bootstrap;
mod importance;
mod leaves;
mod out_of_bag;
mod quantiles;

pub use bootstrap::{Bootstrap, tree_seeds};
pub use importance::{Importances, permutation_importances};
pub use out_of_bag::{OutOfBag, Scores};
pub use quantiles::{KeptTargets, LeafRows, predict_quantiles};

use std::borrow::Cow;
use std::sync::Arc;

use super::in_place::plain_sample;
use super::pooling::level_columns;
use super::{
    ClassLoss, Dataset, Facts, Masses, NumberLoss, Sample, Setup, Target, check_for_set_up,
    with_sample_for_trees,
};
use crate::data::{ColumnStatistics, Prepared};
use crate::error::{Result, require};
use crate::grow::{InPlaceGrower, InPlaceScratch};
use crate::params::{Params, Splitter, Tuning};
use crate::prune::Pruner;
use crate::runtime::interrupt::{checkpoint, halt};
use crate::runtime::memory;
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::{Header, Losses, Measure, Tree};

/// What a forest has beyond the [`Params`] of its trees.
pub struct ForestParams<'a> {
    /// One for each tree. With the data, it alone decides the tree.
    pub seeds: &'a [u32],
    /// Without one, every tree has every row, with its weight.
    pub bootstrap: Option<&'a Bootstrap>,
    /// Whether each bootstrap sample is weighted so that its classes weigh the same.
    pub balances_samples: bool,
}

/// Grows a tree for each seed, in their order.
pub fn fit(
    data: &Dataset,
    params: &Params,
    forest: &ForestParams,
    tuning: &Tuning,
    jobs: Jobs,
) -> Result<(Vec<Tree>, Facts)> {
    forest.bootstrap.map_or(Ok(()), |bootstrap| bootstrap.check_rows(&data.table))?;
    with_sample_for_trees(data, params, forest.seeds.len(), tuning, jobs, |sample, workers| {
        let within = workers.only_if(data.table.n_values() >= tuning.parallel_work);
        let mut prepared = sample.prepare(within).for_many_trees();
        if let Some(nonzeros) = prepared.nonzeros.as_mut().and_then(Arc::get_mut) {
            nonzeros.index_rows(data.table.n_rows());
        }
        let params = forest_params(&prepared, data, params, tuning, within)?;
        let facts = Setup::new(&prepared, sample, &params, tuning).facts();
        let grower = ForestGrower::new(&prepared, data, &params, forest, tuning, within);
        Ok((grower.grow_trees(workers, within)?, facts))
    })
}

/// Grows one of the trees that [`fit`] would on a larger table, which has these `statistics`.
///
/// `data` has only the rows that the tree drew, in order, and its weights say how often. `params`
/// has the tree's seed, and has already settled whether levels are pooled.
pub fn fit_drawn(
    data: &Dataset,
    params: &Params,
    balances_samples: bool,
    statistics: &ColumnStatistics,
    tuning: &Tuning,
    jobs: Jobs,
) -> Result<(Tree, Facts)> {
    data.check_for_fit(params)?;
    check_for_set_up(data)?;
    require!(
        data.priors.is_none() && data.losses.is_none(),
        "a tree of a larger table cannot have priors or a loss_matrix"
    );
    let rows = data.valid_rows()?;
    let counts = Vec::from_iter(data.weights.unwrap_or_default().iter().map(|&count| count as u32));
    require!(counts.len() == rows.len(), "each drawn row needs a count");
    let prepared = Prepared::dense(data.table, Cow::Borrowed(statistics));
    let (data, params) = (&Dataset { weights: None, ..*data }, &with_forest_rules(params));
    let sample = Sample::part(*data, Vec::new(), Masses::of(None, &rows), params.prune_on)?;
    let facts = Setup::new(&prepared, sample, params, tuning).facts();
    let forest = ForestParams { seeds: &[], bootstrap: None, balances_samples };
    let tree = Workers::run(jobs, data.table.n_values() >= tuning.parallel_work, |workers| {
        let grower = ForestGrower::new(&prepared, data, params, &forest, tuning, workers);
        grower.finish(grower.grow_tree(Some(&counts), params, workers, &mut Default::default())?)
    })??;
    Ok((tree, facts))
}

/// Adds the forests' draw and tie rule.
fn with_forest_rules(params: &Params) -> Params {
    Params { draws_varying_features: true, breaks_ties_at_random: true, ..params.clone() }
}

/// Adds the forests' rules, and settles for all the trees whether levels are pooled.
fn forest_params(
    prepared: &Prepared,
    data: &Dataset,
    params: &Params,
    tuning: &Tuning,
    workers: Workers,
) -> Result<Params> {
    let mut params = with_forest_rules(params);
    if params.min_level_count.is_some() || data.n_levels.is_empty() {
        return Ok(params);
    }
    // One tree's root may lack a cut by the luck of its draws, so the whole table is asked.
    let stump = Params {
        splitter: Splitter::Best,
        max_depth: Some(1),
        max_features: None,
        ..params.clone()
    };
    let mut setup = Setup::new(prepared, Sample::new(*data, params.prune_on)?, &stump, tuning);
    if setup.pools_by_evidence() && setup.grow(None, workers)?.root_lacks_cut {
        params.min_level_count = Some(1);
    }
    Ok(params)
}

/// What all the trees of a forest share.
struct ForestGrower<'a> {
    prepared: &'a Prepared<'a>,
    data: &'a Dataset<'a>,
    params: &'a Params,
    forest: &'a ForestParams<'a>,
    in_place: Option<InPlaceGrower<'a>>,
    tuning: &'a Tuning,
}

/// Buffers that a thread keeps from one tree to the next.
#[derive(Default)]
struct TreeScratch {
    weights: Vec<f64>,
    in_place: InPlaceScratch,
}

impl<'a> ForestGrower<'a> {
    fn new(
        prepared: &'a Prepared<'a>,
        data: &'a Dataset<'a>,
        params: &'a Params,
        forest: &'a ForestParams<'a>,
        tuning: &'a Tuning,
        workers: Workers,
    ) -> Self {
        let levels = level_columns(&prepared.statistics.level_counts, params.min_level_count);
        // A bootstrap has the weights in its chances of drawing each row.
        let weights = data.weights.filter(|_| forest.bootstrap.is_none());
        let sample = || {
            let data = Dataset { weights, ..*data };
            let rows = data.valid_rows().ok().filter(|_| !forest.balances_samples)?;
            plain_sample(&data, &rows, params)
        };
        let in_place =
            InPlaceGrower::new((prepared, &levels), sample, false, params, tuning, workers);
        Self { prepared, data, params, forest, in_place, tuning }
    }

    /// Each thread takes the next tree when it is free. The last trees, if they are too few to go
    /// round, each have the threads of `within`.
    fn grow_trees(&self, workers: Workers, within: Workers) -> Result<Vec<Tree>> {
        let (seeds, n_threads) = (self.forest.seeds, workers.threads());
        let n_unshared = seeds.len() - seeds.len() % n_threads;
        let per_row = size_of::<u32>() * 2 + size_of::<f64>();
        let n_rows = self.data.table.n_rows();
        memory::check(n_threads.min(seeds.len()) * n_rows * per_row, "the trees' samples")?;

        let by_thread = workers.deal(n_threads, seeds.iter().enumerate(), |turns| {
            let (mut counts, mut scratch) = Default::default();
            let mut kept = memory::Accrual::default();
            let grow = |(position, &seed): (usize, &u32)| {
                checkpoint();
                let counts = self.forest.bootstrap.map(|draw| draw.count(seed, &mut counts));
                let params = Params { seed: seed.into(), ..self.params.clone() };
                let workers = within.only_if(position >= n_unshared);
                let tree =
                    self.finish(self.grow_tree(counts, &params, workers, &mut scratch)?)?;
                kept.add(tree.n_bytes(), "the forest")?;
                Ok((position, tree))
            };
            // An error stops the other threads too, rather than wait for them to grow the rest.
            turns.map(grow).map(|grown| grown.unwrap_or_else(|error| halt(error))).collect()
        });
        let mut trees: Vec<(usize, Tree)> =
            by_thread.into_iter().flat_map(Vec::into_iter).collect();
        trees.sort_unstable_by_key(|&(position, _)| position);
        Ok(trees.into_iter().map(|(_, tree)| tree).collect())
    }

    /// Grows one tree, on rows that were drawn these numbers of times, or else on all of them.
    fn grow_tree(
        &self,
        counts: Option<&[u32]>,
        params: &Params,
        workers: Workers,
        scratch: &mut TreeScratch,
    ) -> Result<Tree> {
        if let Some((grower, measure)) = self.in_place.as_ref().zip(self.measure())
            && let Some(nodes) = grower.grow(counts, params.seed, workers, &mut scratch.in_place)
        {
            let header = Header {
                n_features: self.data.table.n_columns(),
                n_outputs: 1,
                gain_exponent: 0,
                prune_on: params.prune_on,
                losses: Losses::default(),
                shrinkage: 0.0,
            };
            return nodes.finish_summed(header, measure);
        }
        let mut data = *self.data;
        if let Some(counts) = counts {
            scratch.weights.clear();
            scratch.weights.extend(counts.iter().map(|&count| f64::from(count)));
            if self.forest.balances_samples {
                balance_classes(&data.target, counts, &mut scratch.weights);
            }
            data.weights = Some(&scratch.weights);
        }
        let leaf_alone;
        let params = match data.target {
            // Poisson's loss has no value for a sample whose targets are all zero, but its mean does.
            Target::Numbers { values, loss: NumberLoss::Poisson }
                if !data.has_positive_sums(&data.valid_rows()?) =>
            {
                data.target = Target::Numbers { values, loss: NumberLoss::SquaredError };
                leaf_alone = Params { max_depth: Some(0), ..params.clone() };
                &leaf_alone
            }
            _ => params,
        };
        let sample = Sample::new(data, params.prune_on)?;
        let mut setup = Setup::new(self.prepared, sample, params, self.tuning);
        let grown = setup.grow(None, workers)?;
        Ok(setup.finish(grown)?.tree)
    }

    /// Prunes a tree, and drops the figures that can be summed again from its leaves.
    fn finish(&self, tree: Tree) -> Result<Tree> {
        let alpha = self.params.ccp_alpha;
        let tree = if alpha > 0.0 { Pruner::new(&tree).prune(alpha)? } else { tree };
        match self.measure() {
            Some(measure) => tree.summed(measure),
            None => Ok(tree),
        }
    }

    /// The impurity, if a split's values are the weighted mean of its children's.
    fn measure(&self) -> Option<Measure> {
        if self.data.losses.is_some() || !self.params.monotonic_cst.is_empty() {
            return None;
        }
        match self.data.target {
            Target::Classes { loss: ClassLoss::Gini, .. }
            | Target::Numbers { loss: NumberLoss::SquaredError, .. } => Some(Measure::Variance),
            Target::Classes { loss: ClassLoss::Entropy, .. } => Some(Measure::Entropy),
            Target::Numbers { loss: NumberLoss::Poisson, .. } => Some(Measure::PoissonDeviance),
            Target::Numbers {
                loss: NumberLoss::AbsoluteError | NumberLoss::Quantile(_), ..
            } => None,
        }
    }
}

/// Scales the `weights` so that, in each output, the classes that were drawn weigh the same.
fn balance_classes(target: &Target, counts: &[u32], weights: &mut [f64]) {
    let Target::Classes { labels, n_classes, .. } = *target else { return };
    for labels in labels.chunks(counts.len()) {
        let mut totals = vec![0.0; n_classes];
        for (&label, &count) in labels.iter().zip(counts) {
            totals[label as usize] += f64::from(count);
        }
        let n_drawn = totals.iter().filter(|&&total| total > 0.0).count();
        let share = totals.iter().sum::<f64>() / n_drawn as f64;
        for (weight, &label) in weights.iter_mut().zip(labels) {
            *weight *= share / totals[label as usize].max(1.0);
        }
    }
}
