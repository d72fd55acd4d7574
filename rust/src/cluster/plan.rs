//! What every step must know about the whole data set.

use serde::{Deserialize, Serialize};

use crate::criterion::{Additive, merged};
use crate::data::{ColumnStatistics, Matrix, Order, Table};
use crate::error::{Error, Result, require};
use crate::grow::{Job, MisclassificationCosts};
use crate::learn::pooling::{LevelCounts, count_levels, level_columns};
use crate::learn::{
    ClassLoss, Dataset, Dispatch, Masses, NumberLoss, Target, Task, check_for_set_up,
    require_positive_target, require_rows,
};
use crate::params::{Params, PruneOn, Splitter, Tuning};
use crate::runtime::threads::Workers;
use crate::search::Searchable;
use crate::split::LevelColumn;
use crate::tree::Losses;

/// A [`Target`] without its rows.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Goal {
    Classes(usize, ClassLoss),
    Numbers(NumberLoss),
}

/// Facts about some partitions, which merge into those about them all.
#[derive(Serialize, Deserialize)]
pub struct Inventory {
    goal: Goal,
    is_weighted: bool,
    masses: Masses,
    suits_poisson: bool,
    statistics: ColumnStatistics,
    levels: LevelCounts,
}

impl Inventory {
    pub fn of(data: &Dataset) -> Result<Self> {
        data.check_for_fit(&Params::default())?;
        check_for_set_up(data)?;
        let rows = data.valid_rows()?;
        require!(data.n_outputs() == 1, "a fit on a cluster needs y to have a single output");
        require!(!matches!(data.table, Table::Sparse(_)), "a fit on a cluster needs a dense X");
        Ok(Self {
            goal: match data.target {
                Target::Classes { n_classes, loss, .. } => Goal::Classes(n_classes, loss),
                Target::Numbers { loss, .. } => Goal::Numbers(loss),
            },
            is_weighted: data.weights.is_some(),
            masses: Masses::of(data.weights, &rows),
            suits_poisson: data.suits_poisson(&rows),
            statistics: ColumnStatistics::of_dense(&data.table, &rows, Workers::SERIAL),
            levels: count_levels(data, &rows, Workers::SERIAL),
        })
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            masses: self.masses.merge(other.masses),
            suits_poisson: self.suits_poisson || other.suits_poisson,
            statistics: self.statistics.merge(other.statistics),
            levels: self
                .levels
                .into_iter()
                .zip(other.levels)
                .map(|(own, more)| merged(own, more))
                .collect(),
            ..self
        }
    }
}

/// Limits on what travels, in rows.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Budget {
    /// A node of no more than this is finished by one worker.
    pub subtree_rows: usize,
    /// A round fetches no more than this, unless a single batch is larger.
    pub fetch_rows: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Plan {
    goal: Goal,
    is_weighted: bool,
    pub(super) masses: Masses,
    pub(super) statistics: ColumnStatistics,
    pub(super) level_columns: Vec<Option<LevelColumn>>,
    pub params: Params,
    pub(super) budget: Budget,
    tuning: Tuning,
}

/// A step that is compiled for each criterion of plain sums.
pub(super) trait Summing {
    type Output;

    fn run<C: Additive>(self, job: Job, criterion: &C) -> Result<Self::Output>;
}

impl Plan {
    pub fn new(
        inventory: Inventory,
        params: Params,
        budget: Budget,
        tuning: Tuning,
    ) -> Result<Self> {
        let Inventory { goal, is_weighted, masses, suits_poisson, statistics, levels } = inventory;
        require_rows(masses.n_rows)?;
        require_positive_target(suits_poisson)?;
        require!(
            params.splitter == Splitter::Best
                && params.max_surrogates.is_none()
                && params.monotonic_cst.is_empty(),
            "a fit on a cluster cannot use the random splitter, surrogates or monotonic constraints"
        );
        let level_columns = level_columns(&levels, params.min_level_count);
        Ok(Self { goal, is_weighted, masses, statistics, level_columns, params, budget, tuning })
    }

    /// A data set like the whole one, with no rows.
    pub fn no_rows(&self) -> Result<Dataset<'static>> {
        let table = Table::F64(Matrix::new(&[], 0, self.statistics.n_columns(), Order::RowMajor)?);
        let target = match self.goal {
            Goal::Classes(n_classes, loss) => Target::Classes { labels: &[], n_classes, loss },
            Goal::Numbers(loss) => Target::Numbers { values: &[], loss },
        };
        Ok(Dataset::new(table, target, self.is_weighted.then_some(&[])))
    }

    /// Runs the task with the whole fit's criterion reading `data`.
    pub(super) fn dispatch<T: Task>(&self, data: &Dataset, task: T) -> T::Output {
        Dispatch { task, weights: data.weights, n_outputs: 1, masses: self.masses }.run(data.target)
    }

    /// Calls `run` with the whole fit's settings, over this `table`.
    pub(super) fn with_job<R>(
        &self,
        table: Table,
        workers: Workers,
        run: impl FnOnce(Job) -> R,
    ) -> R {
        let Self { statistics, level_columns, params, tuning, .. } = self;
        let costs = match (self.goal, params.prune_on) {
            (Goal::Classes(n_classes, _), PruneOn::Error) => {
                Some(MisclassificationCosts::new(Losses::UNIT, n_classes, &[], PruneOn::Error))
            }
            _ => None,
        };
        run(Job {
            table,
            statistics,
            level_columns,
            vote_weights: None,
            costs: costs.as_ref(),
            params,
            tuning,
            workers,
        })
    }

    pub(super) fn sum<S: Summing>(
        &self,
        data: &Dataset,
        workers: Workers,
        step: S,
    ) -> Result<S::Output> {
        self.with_job(data.table, workers, |job| self.dispatch(data, WithSums(job, step)))
    }
}

struct WithSums<'a, S>(Job<'a>, S);

impl<S: Summing> Task for WithSums<'_, S> {
    type Output = Result<S::Output>;

    fn run<C: Searchable>(self, _: &C) -> Self::Output {
        Err(Error::Invalid("a fit on a cluster cannot use absolute error or quantiles".into()))
    }

    fn run_with_sums<C: Additive>(self, criterion: &C) -> Self::Output {
        self.1.run(self.0, criterion)
    }
}
