//! The entries to a fit, and to judging a tree by rows that it has not seen.

mod budget;
mod criteria;
mod cross_validation;
mod dataset;
mod held_out;
pub(crate) mod pooling;
mod priors;

pub(crate) use budget::check_for_set_up;
pub(crate) use criteria::{Dispatch, Masses, Task};
pub use cross_validation::{Fold, HeldOutErrors, cross_validate};
pub use dataset::{ClassLoss, Dataset, MAX_ROWS, NumberLoss, Target};
pub(crate) use dataset::{require_positive_target, require_rows};
pub use held_out::prune_by_validation;

use crate::data::{ColumnStatistics, Nonzeros, Table};
use crate::error::Result;
use crate::grow::{Grown, Job, Origin};
use crate::params::{Params, Tuning};
use crate::runtime::threads::{Jobs, Workers};
use crate::search::{NodeRows, Searchable};
use crate::tree::{Header, Tree};

pub struct Fitted {
    pub tree: Tree,
    /// Whether each feature was missing in any of the fitted rows.
    pub had_missing: Vec<bool>,
    /// Each feature's finite range over those rows.
    pub ranges: Vec<f64>,
    /// Each class's prior over its share of those rows' weight. Empty without priors.
    pub prior_factors: Vec<f64>,
    /// See [`pooling::pooled_levels`].
    pub pooled_levels: Vec<u32>,
    /// Whether the root was searched, and had no cut at all.
    pub root_lacks_cut: bool,
}

impl Fitted {
    /// Whether pooling by evidence left the root nothing to split on. The levels are then all
    /// that there is to learn from, so the tree is to be grown again with none pooled.
    pub fn needs_every_level(&self, params: &Params) -> bool {
        let has_pooled = self.pooled_levels.iter().any(|&n_levels| n_levels > 0);
        self.root_lacks_cut && has_pooled && params.min_level_count.is_none()
    }
}

pub fn fit(data: &Dataset, params: &Params, tuning: &Tuning, jobs: Jobs) -> Result<Fitted> {
    data.check_for_fit(params)?;
    budget::check_for_classes(data, params)?;
    budget::check_for_set_up(data)?;
    let is_large = data.table.n_values() >= tuning.parallel_work;
    Workers::run(jobs, is_large, |workers| fit_with(data, params, tuning, workers))?
}

fn fit_with(data: &Dataset, params: &Params, tuning: &Tuning, workers: Workers) -> Result<Fitted> {
    let fitted = fit_once(data, params, tuning, workers)?;
    if !fitted.needs_every_level(params) {
        return Ok(fitted);
    }
    fit_once(data, &Params { min_level_count: Some(1), ..params.clone() }, tuning, workers)
}

fn fit_once(data: &Dataset, params: &Params, tuning: &Tuning, workers: Workers) -> Result<Fitted> {
    let (table, mut rows) = (data.table, data.checked_rows()?);
    let weighing = priors::weigh(data, params.prune_on, &mut rows)?;
    let (statistics, nonzeros) = if let Table::Sparse(matrix) = &table {
        let nonzeros = Nonzeros::sorted(matrix, &rows, workers);
        (ColumnStatistics::of_nonzeros(&nonzeros, table.n_columns()), Some(nonzeros))
    } else {
        (ColumnStatistics::of_dense(&table, &rows, workers), None)
    };
    let level_counts = pooling::count_levels(data, &rows, workers);
    let level_columns = &pooling::level_columns(&level_counts, params.min_level_count);
    let job = Job {
        table,
        level_columns,
        statistics: &statistics,
        vote_weights: data.weights,
        costs: weighing.costs.as_ref(),
        params,
        tuning,
        workers,
    };
    let weights = weighing.weights.as_deref().or(data.weights);
    let (n_outputs, masses) = (data.n_outputs(), Masses::of(weights, &rows));
    let task = Growth { job, rows, nonzeros, origin: None };
    let Grown { nodes, gain_exponent, root_lacks_cut } =
        Dispatch { task, weights, n_outputs, masses }.run(data.target)?;
    let header = Header {
        n_features: table.n_columns(),
        n_outputs,
        gain_exponent,
        prune_on: params.prune_on,
        losses: data.losses.cloned().unwrap_or_default(),
    };
    Ok(Fitted {
        tree: Tree::new(header, nodes)?,
        had_missing: statistics.has_missing(),
        ranges: statistics.ranges(),
        prior_factors: weighing.prior_factors,
        pooled_levels: pooling::pooled_levels(level_columns),
        root_lacks_cut,
    })
}

/// Growing a tree from rows that are in this process.
pub(crate) struct Growth<'a> {
    pub job: Job<'a>,
    /// Those of positive weight, in order.
    pub rows: Vec<u32>,
    /// Their non-zeros, if the table is sparse.
    pub nonzeros: Option<Nonzeros>,
    /// Set if they are not the whole tree's.
    pub origin: Option<Origin>,
}

impl Task for Growth<'_> {
    type Output = Result<Grown>;

    fn run<C: Searchable>(self, criterion: &C) -> Self::Output {
        let Self { job, rows, nonzeros, origin } = self;
        let context = job.context(criterion);
        let rows = NodeRows::root(&context, rows, nonzeros, job.workers);
        let origin =
            origin.unwrap_or_else(|| Origin::at_root(criterion, &rows.summary, job.params.seed));
        job.grow(context, rows, origin)
    }
}

#[cfg(test)]
mod tests;
