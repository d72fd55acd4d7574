//! The one place that turns run-time options into type parameters.

use super::{ClassLoss, NumberLoss, Target};
use crate::criterion::{
    Classes, Criterion, Entropy, Gini, NARROW, Outputs, Pinball, Poisson, Quantile, SquaredError,
    TwoClasses, WIDE, WeightedClasses, WeightedSquaredError, fits_narrow,
};
use crate::error::Result;
use crate::grow::{Job, grow};
use crate::region::Searchable;
use crate::tree::Nodes;

/// The nodes, and the exponent of their gains' unit.
type Grown = Result<(Nodes, i32)>;

pub fn grow_for(job: Job, target: Target, weights: Option<&[f64]>) -> Grown {
    let is_narrow = weights.is_none_or(|weights| has_narrow_spread(weights, &job.rows));
    match target {
        Target::Classes { labels, n_classes, loss } => match weights {
            None => grow_classes(job, labels, n_classes, loss),
            Some(weights) if is_narrow => {
                grow_weighted_classes::<NARROW>(job, labels, n_classes, loss, weights)
            }
            Some(weights) => grow_weighted_classes::<WIDE>(job, labels, n_classes, loss, weights),
        },
        Target::Numbers { values, loss } if is_narrow => {
            grow_numbers::<NARROW>(job, values, loss, weights)
        }
        Target::Numbers { values, loss } => grow_numbers::<WIDE>(job, values, loss, weights),
    }
}

fn grow_classes(job: Job, labels: &[u32], n_classes: usize, loss: ClassLoss) -> Grown {
    match loss {
        ClassLoss::Gini if n_classes == 2 => {
            grow_compiled(job, labels, |labels| TwoClasses { labels })
        }
        ClassLoss::Gini => {
            grow_compiled(job, labels, |labels| Classes { labels, n_classes, impurity: &Gini })
        }
        ClassLoss::Entropy => {
            let impurity = &Entropy::new(job.rows.len());
            grow_compiled(job, labels, |labels| Classes { labels, n_classes, impurity })
        }
    }
}

fn grow_weighted_classes<const N: usize>(
    job: Job,
    labels: &[u32],
    n_classes: usize,
    loss: ClassLoss,
    weights: &[f64],
) -> Grown {
    match loss {
        ClassLoss::Gini => grow_compiled(job, labels, |labels| {
            WeightedClasses::<Gini, N>::new(labels, weights, n_classes)
        }),
        ClassLoss::Entropy => grow_compiled(job, labels, |labels| {
            WeightedClasses::<Entropy, N>::new(labels, weights, n_classes)
        }),
    }
}

fn grow_numbers<const N: usize>(
    job: Job,
    values: &[f64],
    loss: NumberLoss,
    weights: Option<&[f64]>,
) -> Grown {
    let sums = |targets| WeightedSquaredError::<N> { targets, weights };
    let pinball = match loss {
        NumberLoss::SquaredError if weights.is_none() => {
            return grow_compiled(job, values, |targets| SquaredError { targets });
        }
        NumberLoss::SquaredError => return grow_compiled(job, values, sums),
        NumberLoss::Poisson => return grow_compiled(job, values, |targets| Poisson(sums(targets))),
        NumberLoss::AbsoluteError => Pinball::ABSOLUTE_ERROR,
        NumberLoss::Quantile(level) => Pinball { level, doublings: 0 },
    };
    match weights {
        None => grow_compiled(job, values, |targets| Quantile::<1, NARROW> {
            targets,
            weights,
            pinball,
        }),
        Some(_) if N == NARROW => {
            grow_compiled(job, values, |targets| Quantile::<NARROW, NARROW> {
                targets,
                weights,
                pinball,
            })
        }
        Some(_) => grow_outputs(job, values, |targets| Quantile::<WIDE, WIDE> {
            targets,
            weights,
            pinball,
        }),
    }
}

/// A single output gets an engine compiled for its criterion.
fn grow_compiled<'a, T, C: Searchable>(
    job: Job,
    outputs: &'a [T],
    criterion_for: impl Fn(&'a [T]) -> C,
) -> Grown {
    if outputs.len() == job.table.n_rows() {
        grow(job, &criterion_for(outputs))
    } else {
        grow_outputs(job, outputs, criterion_for)
    }
}

fn grow_outputs<'a, T, C: Criterion>(
    job: Job,
    outputs: &'a [T],
    criterion_for: impl Fn(&'a [T]) -> C,
) -> Grown {
    let criteria: Vec<C> = outputs.chunks(job.table.n_rows()).map(criterion_for).collect();
    grow(job, &Outputs::new(&criteria))
}

fn has_narrow_spread(weights: &[f64], rows: &[u32]) -> bool {
    let fitted = rows.iter().map(|&row| weights[row as usize]);
    fits_narrow(rows.len(), fitted.clone().fold(f64::MAX, f64::min), fitted.fold(0.0, f64::max))
}
