//! From a prepared table and a sample of its rows to a tree. Every kind of fit goes this way.

use super::priors::{self, Weighing};
use super::{Dataset, Dispatch, Masses, Task, pooling};
use crate::data::Prepared;
use crate::error::Result;
use crate::grow::{Grown, Job, Origin, Planned, ScratchPool, Testing};
use crate::params::{Params, PruneOn, Tuning};
use crate::runtime::threads::Workers;
use crate::search::Searchable;
use crate::split::LevelColumn;
use crate::tree::{Header, Tree};

/// The rows that one tree learns from, with their targets and weights.
pub struct Sample<'a> {
    pub data: Dataset<'a>,
    /// Those of positive weight, in increasing order.
    pub rows: Vec<u32>,
    /// Set if the tree serves only to score its pruned subtrees on these other rows.
    pub held_out: Option<Testing<'a>>,
    weighing: Weighing<'a>,
    masses: Masses,
    /// The weights without their exposures, if they have any.
    votes: Option<Vec<f64>>,
}

impl<'a> Sample<'a> {
    /// Checks the targets and weights, and applies priors and losses. A fold is a `data` with
    /// its own `rows`, and a bootstrap sample is one whose `weights` are counts.
    pub fn new(data: Dataset<'a>, prune_on: PruneOn) -> Result<Self> {
        let mut rows = data.checked_rows()?;
        let weighing = priors::weigh(&data, prune_on, &mut rows)?;
        let masses = Masses::of(weighing.weights.as_deref().or(data.weights), &rows);
        let votes = data.weights.zip(data.exposures).map(|(weights, exposures)| {
            let pairs = weights.iter().zip(exposures);
            pairs.map(|(&weight, time)| if weight > 0.0 { weight / time } else { 0.0 }).collect()
        });
        Ok(Self { data, rows, held_out: None, weighing, masses, votes })
    }

    /// Some `rows` of a larger sample, which has these `masses` and neither priors nor losses.
    pub fn part(
        data: Dataset<'a>,
        mut rows: Vec<u32>,
        masses: Masses,
        prune_on: PruneOn,
    ) -> Result<Self> {
        let weighing = priors::weigh(&data, prune_on, &mut rows)?;
        Ok(Self { data, rows, held_out: None, weighing, masses, votes: None })
    }

    /// The weights that splits are chosen by.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weighing.weights.as_deref().or(self.data.weights)
    }

    /// Prepares the table for these rows, as a fit on them alone does.
    pub fn prepare(&self, workers: Workers) -> Prepared<'a> {
        Prepared::new(self.data.table, self.data.n_levels, &self.rows, workers)
    }
}

/// All that growing a tree needs.
///
/// [`Self::grow`] grows one. To grow many on subsets of the sample, [`Self::dispatch`] a task
/// that calls [`Job::grow`] for each, with one [`ScratchPool`].
pub struct Setup<'a> {
    pub prepared: &'a Prepared<'a>,
    pub sample: Sample<'a>,
    pub params: &'a Params,
    pub tuning: &'a Tuning,
    /// The splits to make first. There are none until it is set.
    pub outline: &'a [Planned],
    pub level_columns: Vec<Option<LevelColumn>>,
}

impl<'a> Setup<'a> {
    /// The sample's rows are among those that the table was `prepared` for.
    pub fn new(
        prepared: &'a Prepared,
        sample: Sample<'a>,
        params: &'a Params,
        tuning: &'a Tuning,
    ) -> Self {
        let level_columns =
            pooling::level_columns(&prepared.statistics.level_counts, params.min_level_count);
        Self { prepared, sample, params, tuning, outline: &[], level_columns }
    }

    pub fn job(&self, workers: Workers) -> Job<'_> {
        Job {
            prepared: self.prepared,
            level_columns: &self.level_columns,
            vote_weights: self.sample.votes.as_deref().or(self.sample.data.weights),
            costs: self.sample.weighing.costs.as_ref(),
            held_out: None,
            outline: self.outline,
            params: self.params,
            tuning: self.tuning,
            workers,
        }
    }

    /// Runs the task with the criterion that suits the sample.
    pub fn dispatch<T: Task>(&self, task: T) -> T::Output {
        let Sample { data, masses, .. } = self.sample;
        Dispatch { task, weights: self.sample.weights(), n_outputs: data.n_outputs(), masses }
            .run(data.target)
    }

    /// Grows a whole tree, or the part below an `origin`. This uses up the sample's list of rows.
    pub fn grow(&mut self, origin: Option<Origin>, workers: Workers) -> Result<Grown> {
        let rows = std::mem::take(&mut self.sample.rows);
        let job = Job { held_out: self.sample.held_out, ..self.job(workers) };
        self.dispatch(Growth { job, rows, origin })
    }

    /// Makes a tree of nodes that were grown with this set-up.
    pub fn tree(&self, Grown { nodes, gain_exponent, .. }: Grown) -> Result<Tree> {
        nodes.finish(Header {
            n_features: self.prepared.statistics.n_columns(),
            n_outputs: self.sample.data.n_outputs(),
            gain_exponent,
            prune_on: self.params.prune_on,
            losses: self.sample.data.losses.cloned().unwrap_or_default(),
            shrinkage: 0.0,
        })
    }

    pub fn finish(&self, grown: Grown) -> Result<Fitted> {
        Ok(Fitted {
            needs_every_level: grown.root_lacks_cut && self.pools_by_evidence(),
            tree: self.tree(grown)?,
            facts: self.facts(),
            is_optimal: false,
        })
    }

    pub fn facts(&self) -> Facts {
        let statistics = &self.prepared.statistics;
        Facts {
            had_missing: statistics.has_missing(),
            whole_numbers: statistics.are_whole(),
            ranges: statistics.ranges(),
            prior_factors: self.sample.weighing.prior_factors.clone(),
            pooled_levels: pooling::pooled_levels(&self.level_columns),
        }
    }

    /// Whether the data is left to say which of some column's levels are pooled.
    pub fn pools_by_evidence(&self) -> bool {
        self.params.min_level_count.is_none()
            && pooling::pools_by_evidence(&self.prepared.statistics.level_counts)
    }
}

/// What a model remembers of its training data, besides its trees.
pub struct Facts {
    /// Whether each feature was missing in any of the fitted rows.
    pub had_missing: Vec<bool>,
    pub whole_numbers: Vec<bool>,
    /// Each feature's finite range over those rows.
    pub ranges: Vec<f64>,
    /// Each class's prior over its share of those rows' weight. Empty without priors.
    pub prior_factors: Vec<f64>,
    /// For each feature, or for none: its number of levels if any may be pooled, or else zero.
    pub pooled_levels: Vec<u32>,
}

pub struct Fitted {
    pub tree: Tree,
    pub facts: Facts,
    /// Whether pooling by evidence left the root nothing to split on. The levels are then all
    /// that there is to learn from, so the tree is to be grown again with none pooled.
    pub needs_every_level: bool,
    /// Whether a search proved that no tree within the limits has a lower objective.
    pub is_optimal: bool,
}

struct Growth<'a> {
    job: Job<'a>,
    rows: Vec<u32>,
    origin: Option<Origin>,
}

impl Task for Growth<'_> {
    type Output = Result<Grown>;

    fn run<C: Searchable>(self, criterion: &C) -> Self::Output {
        self.job.grow(criterion, self.rows, self.origin, &ScratchPool::default())
    }
}
