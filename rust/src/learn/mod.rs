//! The entries to a fit, and to judging a tree by rows that it has not seen.

mod budget;
mod criteria;
mod cross_validation;
mod dataset;
mod editing;
pub mod forest;
mod held_out;
mod in_place;
mod lookahead;
mod optimal;
mod pooling;
mod priors;
mod refit;
mod setup;

pub(crate) use budget::check_for_set_up;
pub(crate) use criteria::{Dispatch, Masses, Portable, Task};
pub use cross_validation::{CrossValidated, Fold, Grid, Scores, cross_validate};
pub use dataset::{ClassLoss, Dataset, MAX_ROWS, NumberLoss, Target};
pub(crate) use dataset::{require_positive_target, require_rows};
pub use editing::Site;
pub use held_out::prune_by_validation;
pub(crate) use pooling::pools_by_evidence;
pub use refit::refit;
pub use setup::{Facts, Fitted};
pub(crate) use setup::{Sample, Setup};

use crate::data::Prepared;
use crate::error::Result;
pub use crate::grow::{GivenSplit, Planned};
use crate::params::{Params, Splitter, Tuning};
use crate::runtime::threads::{Jobs, Workers};

pub fn fit(data: &Dataset, params: &Params, tuning: &Tuning, jobs: Jobs) -> Result<Fitted> {
    with_sample(data, params, tuning, jobs, |sample, workers| {
        let mut prepared = sample.prepare(workers);
        if matches!(params.splitter, Splitter::Lookahead | Splitter::Optimal) {
            prepared = prepared.for_many_trees();
        } else if params.max_surrogates.is_none() && !suits_bins(data, params, tuning) {
            prepared = prepared.skipping_zeros(&sample.rows, workers);
        }
        grow(&prepared, sample, params, tuning, workers)
    })
}

/// Whether histograms would beat skipping the table's zeros, however many those are. They do in a
/// tall table of few columns, where moving a node's rows is most of the work.
fn suits_bins(data: &Dataset, params: &Params, tuning: &Tuning) -> bool {
    let (n_rows, n_columns) = (data.table.n_rows(), data.table.n_columns());
    let is_quantile = matches!(
        data.target,
        Target::Numbers { loss: NumberLoss::AbsoluteError | NumberLoss::Quantile(_), .. }
    );
    let can_bin =
        data.n_outputs() == 1 && !is_quantile && !params.reads_on_demand(n_columns, tuning);
    let is_narrow = n_columns < 100;
    // So that about three levels of the tree are binned, before its nodes are presorted.
    let is_tall = n_rows > tuning.presort_rows.saturating_mul(8);
    can_bin && is_narrow && is_tall
}

/// Checks all that a fit relies on, and then runs `task` with threads to suit the table.
fn with_sample<'a, R: Send>(
    data: &Dataset<'a>,
    params: &Params,
    tuning: &Tuning,
    jobs: Jobs,
    task: impl FnOnce(Sample<'a>, Workers) -> Result<R> + Send,
) -> Result<R> {
    with_sample_for_trees(data, params, 1, tuning, jobs, task)
}

/// The same for a task that grows `n_trees`, which makes a smaller table worth threads.
fn with_sample_for_trees<'a, R: Send>(
    data: &Dataset<'a>,
    params: &Params,
    n_trees: usize,
    tuning: &Tuning,
    jobs: Jobs,
    task: impl FnOnce(Sample<'a>, Workers) -> Result<R> + Send,
) -> Result<R> {
    data.check_for_fit(params)?;
    match params.splitter {
        Splitter::Lookahead => lookahead::check(data, params)?,
        Splitter::Optimal => optimal::check(data, params)?,
        Splitter::Best | Splitter::Random => {}
    }
    budget::check_for_classes(data, params)?;
    budget::check_for_set_up(data)?;
    // Splitters that compare whole trees read each value a hundred times or more.
    let compares_trees = matches!(params.splitter, Splitter::Lookahead | Splitter::Optimal);
    let n_passes = if compares_trees { 32 } else { n_trees };
    let is_large = data.table.n_values().saturating_mul(n_passes) >= tuning.parallel_work;
    Workers::run(jobs, is_large, |workers| task(Sample::new(*data, params.prune_on)?, workers))?
}

/// Grows one tree on a sample of the rows that the table was `prepared` for.
pub(crate) fn grow(
    prepared: &Prepared,
    sample: Sample,
    params: &Params,
    tuning: &Tuning,
    workers: Workers,
) -> Result<Fitted> {
    let mut setup = Setup::new(prepared, sample, params, tuning);
    if params.splitter == Splitter::Optimal {
        return optimal::grow(setup, workers);
    }
    let fitted = grow_outline(&mut setup, workers)?;
    if !fitted.needs_every_level {
        return Ok(fitted);
    }
    let sample = Sample::new(setup.sample.data, params.prune_on)?;
    grow(prepared, sample, &Params { min_level_count: Some(1), ..params.clone() }, tuning, workers)
}

/// Follows the set-up's outline, and grows the rest as the splitter says.
fn grow_outline(setup: &mut Setup, workers: Workers) -> Result<Fitted> {
    if setup.params.splitter == Splitter::Lookahead {
        return lookahead::grow(setup, workers);
    }
    let grown = in_place::grow(setup, workers).map_or_else(|| setup.grow(None, workers), Ok)?;
    setup.finish(grown)
}

#[cfg(test)]
mod tests;
