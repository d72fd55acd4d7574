//! The entry to a fit: checks the data, and turns run-time options into type parameters.

use crate::criterion::{
    Classes, Entropy, Gini, NARROW, SquaredError, TwoClasses, WIDE, WeightedClasses,
    WeightedSquaredError, fits_narrow,
};
use crate::data::{Survey, Table};
use crate::error::{Result, require};
use crate::grow::{Job, grow};
use crate::params::{Params, Tuning};
use crate::threads::{Jobs, Workers};
use crate::tree::Tree;

/// Rows and nodes are numbered in 32 bits, and a tree can have twice as many nodes as rows.
pub const MAX_ROWS: usize = i32::MAX as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassImpurity {
    Gini,
    Entropy,
}

/// What to predict, and the impurity to judge it by.
#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    /// Labels run from 0 to `n_classes - 1`.
    Classes {
        labels: &'a [u32],
        n_classes: usize,
        impurity: ClassImpurity,
    },
    SquaredError(&'a [f64]),
}

#[derive(Clone, Copy, Debug)]
pub struct Dataset<'a> {
    pub table: Table<'a>,
    pub target: Target<'a>,
    pub weights: Option<&'a [f64]>,
}

pub struct Fitted {
    pub tree: Tree,
    /// Whether each feature was missing in any of the fitted rows.
    pub had_missing: Vec<bool>,
}

pub fn fit(data: &Dataset, params: &Params, tuning: &Tuning, jobs: Jobs) -> Result<Fitted> {
    check(data)?;
    let table = data.table;
    let all_rows = 0..table.n_rows() as u32;
    let rows: Vec<u32> = match data.weights {
        None => all_rows.collect(),
        Some(weights) => all_rows.filter(|&row| weights[row as usize] > 0.0).collect(),
    };
    require!(!rows.is_empty(), "Sample weights must contain at least one non-zero number");

    let is_large = rows.len() * table.n_columns() >= tuning.parallel_work;
    Workers::run(jobs, is_large, |workers| {
        let survey = Survey::of(&table, &rows, workers);
        let job = Job { table, rows: &rows, survey: &survey, params, tuning, workers };
        let tree = match data.weights {
            None => grow_unweighted(&job, data.target),
            Some(weights) if has_narrow_spread(weights, &rows) => {
                grow_weighted::<NARROW>(&job, data.target, weights)
            }
            Some(weights) => grow_weighted::<WIDE>(&job, data.target, weights),
        }?;
        Ok(Fitted { tree, had_missing: survey.has_missing() })
    })?
}

fn grow_unweighted(job: &Job, target: Target) -> Result<Tree> {
    match target {
        Target::Classes { labels, n_classes, impurity } => match impurity {
            ClassImpurity::Gini if n_classes == 2 => grow(job, &TwoClasses { labels }),
            ClassImpurity::Gini => grow(job, &Classes { labels, n_classes, impurity: Gini }),
            ClassImpurity::Entropy => {
                grow(job, &Classes { labels, n_classes, impurity: Entropy::new(labels.len()) })
            }
        },
        Target::SquaredError(targets) => grow(job, &SquaredError { targets }),
    }
}

fn grow_weighted<const N: usize>(job: &Job, target: Target, weights: &[f64]) -> Result<Tree> {
    match target {
        Target::Classes { labels, n_classes, impurity } => match impurity {
            ClassImpurity::Gini => {
                grow(job, &WeightedClasses::<Gini, N>::new(labels, weights, n_classes))
            }
            ClassImpurity::Entropy => {
                grow(job, &WeightedClasses::<Entropy, N>::new(labels, weights, n_classes))
            }
        },
        Target::SquaredError(targets) => grow(job, &WeightedSquaredError::<N> { targets, weights }),
    }
}

fn has_narrow_spread(weights: &[f64], rows: &[u32]) -> bool {
    let fitted = rows.iter().map(|&row| weights[row as usize]);
    fits_narrow(rows.len(), fitted.clone().fold(f64::MAX, f64::min), fitted.fold(0.0, f64::max))
}

fn check(Dataset { table, target, weights }: &Dataset) -> Result<()> {
    let (n_rows, n_columns) = (table.n_rows(), table.n_columns());
    require!(
        (1..=MAX_ROWS).contains(&n_rows),
        "X has {n_rows} rows, but must have from 1 to {MAX_ROWS}"
    );
    require!(
        (1..=MAX_ROWS).contains(&n_columns),
        "X has {n_columns} columns, but must have from 1 to {MAX_ROWS}"
    );
    let n_targets = match *target {
        Target::Classes { labels, n_classes, .. } => {
            let highest = labels.iter().copied().fold(0, u32::max);
            require!(
                (highest as usize) < n_classes,
                "label {highest} is not one of {n_classes} classes"
            );
            labels.len()
        }
        Target::SquaredError(targets) => {
            check_each("y", targets, "finite", f64::is_finite)?;
            targets.len()
        }
    };
    require!(
        n_targets == n_rows,
        "Number of labels={n_targets} does not match number of samples={n_rows}"
    );
    if let Some(weights) = weights {
        require!(weights.len() == n_rows, "there are {} weights for {n_rows} rows", weights.len());
        check_each("sample_weight", weights, "finite and not negative", |weight| {
            (0.0..=f64::MAX).contains(&weight)
        })?;
    }
    Ok(())
}

fn check_each(
    name: &str,
    values: &[f64],
    expected: &str,
    is_valid: impl Fn(f64) -> bool,
) -> Result<()> {
    match values.iter().position(|&value| !is_valid(value)) {
        None => Ok(()),
        Some(row) => Err(crate::error::Error::Invalid(format!(
            "Input {name} contains {} in row {row}, but must be {expected}",
            values[row]
        ))),
    }
}

#[cfg(test)]
mod tests;
