//! What every step must know about the whole data set.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::data::{ColumnStatistics, Matrix, Order, Prepared, Table};
use crate::error::{Error, Result, require};
use crate::grow::Job;
use crate::learn::{
    ClassLoss, Dataset, Masses, NumberLoss, Portable, Sample, Setup, Target, Task,
    check_for_set_up, pools_by_evidence, require_positive_target, require_rows,
};
use crate::params::{Params, Splitter, Tuning};
use crate::runtime::threads::Workers;
use crate::search::Searchable;

/// A [`Target`] without its rows.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum TargetKind {
    Classes(usize, ClassLoss),
    Numbers(NumberLoss),
}

/// Facts about some partitions, which merge into those about them all.
#[derive(Serialize, Deserialize)]
pub struct Inventory {
    target_kind: TargetKind,
    is_weighted: bool,
    masses: Masses,
    has_positive_sums: bool,
    statistics: ColumnStatistics,
}

impl Inventory {
    pub fn of(data: &Dataset) -> Result<Self> {
        data.check_for_fit(&Params::default())?;
        check_for_set_up(data)?;
        let rows = data.valid_rows()?;
        require!(data.n_outputs() == 1, "a fit on a cluster needs y to have a single output");
        require!(!matches!(data.table, Table::Sparse(_)), "a fit on a cluster needs a dense X");
        Ok(Self {
            target_kind: match data.target {
                Target::Classes { n_classes, loss, .. } => TargetKind::Classes(n_classes, loss),
                Target::Numbers { loss, .. } => TargetKind::Numbers(loss),
            },
            is_weighted: data.weights.is_some(),
            masses: Masses::of(data.weights, &rows),
            has_positive_sums: data.has_positive_sums(&rows),
            statistics: ColumnStatistics::of_dense(
                &data.table,
                data.n_levels,
                &rows,
                Workers::SERIAL,
            ),
        })
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            masses: self.masses.merge(other.masses),
            has_positive_sums: self.has_positive_sums || other.has_positive_sums,
            statistics: self.statistics.merge(other.statistics),
            ..self
        }
    }

    /// The statistics of all partitions, if together they are enough to fit.
    pub fn checked_statistics(&self) -> Result<&ColumnStatistics> {
        require_rows(self.masses.n_rows)?;
        require_positive_target(self.has_positive_sums)?;
        Ok(&self.statistics)
    }

    pub fn pools_by_evidence(&self) -> Result<bool> {
        Ok(pools_by_evidence(&self.checked_statistics()?.level_counts))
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

/// The settings of a fit and the facts about its data. Every machine has a copy.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    inventory: Inventory,
    pub(super) params: Params,
    pub(super) budget: Budget,
    tuning: Tuning,
}

/// A step that is compiled for each additive criterion. A cluster can use no other kind.
pub(super) trait AdditiveStep {
    type Output;

    fn run<C: Portable>(self, job: Job, criterion: &C) -> Result<Self::Output>;
}

impl Plan {
    pub fn new(
        inventory: Inventory,
        params: Params,
        budget: Budget,
        tuning: Tuning,
    ) -> Result<Self> {
        inventory.checked_statistics()?;
        require!(
            params.splitter == Splitter::Best
                && params.max_surrogates.is_none()
                && params.monotonic_cst.is_empty(),
            "a fit on a cluster cannot use the random splitter, surrogates or monotonic constraints"
        );
        Ok(Self { inventory, params, budget, tuning })
    }

    /// A data set like the whole one, with no rows.
    pub fn no_rows(&self) -> Result<Dataset<'static>> {
        let Inventory { target_kind, is_weighted, ref statistics, .. } = self.inventory;
        let table = Table::F64(Matrix::new(&[], 0, statistics.n_columns(), Order::RowMajor)?);
        let target = match target_kind {
            TargetKind::Classes(n_classes, loss) => {
                Target::Classes { labels: &[], n_classes, loss }
            }
            TargetKind::Numbers(loss) => Target::Numbers { values: &[], loss },
        };
        Ok(Dataset::new(table, target, is_weighted.then_some(&[])))
    }

    pub(super) fn n_rows(&self) -> usize {
        self.inventory.masses.n_rows
    }

    /// Calls `run` with the whole fit's set-up, for these `rows` of one partition.
    pub(super) fn with_setup<R>(
        &self,
        data: &Dataset,
        rows: Vec<u32>,
        run: impl FnOnce(Setup) -> Result<R>,
    ) -> Result<R> {
        let prepared = Prepared::dense(data.table, Cow::Borrowed(&self.inventory.statistics));
        let sample = Sample::part(*data, rows, self.inventory.masses, self.params.prune_on)?;
        run(Setup::new(&prepared, sample, &self.params, &self.tuning))
    }

    /// Runs the step with the whole fit's criterion reading `data`.
    pub(super) fn run_step<S: AdditiveStep>(
        &self,
        data: &Dataset,
        workers: Workers,
        step: S,
    ) -> Result<S::Output> {
        self.with_setup(data, Vec::new(), |setup| {
            setup.dispatch(AdditiveTask(setup.job(workers), step))
        })
    }
}

struct AdditiveTask<'a, S>(Job<'a>, S);

impl<S: AdditiveStep> Task for AdditiveTask<'_, S> {
    type Output = Result<S::Output>;

    fn run<C: Searchable>(self, _: &C) -> Self::Output {
        Err(Error::Invalid("a fit on a cluster cannot use absolute error or quantiles".into()))
    }

    fn run_with_sums<C: Portable>(self, criterion: &C) -> Self::Output {
        self.1.run(self.0, criterion)
    }
}
