//! The one place that turns run-time options into type parameters.

use serde::{Deserialize, Serialize};

use super::{ClassLoss, NumberLoss, Target};
use crate::criterion::{
    Additive, Classes, Criterion, Entropy, Gini, NARROW, Outputs, Pinball, Poisson, Quantile,
    SquaredError, TwoClasses, WIDE, WeightedClasses, WeightedSquaredError, fits_narrow,
};
use crate::search::Searchable;

/// Work that is compiled for each criterion.
pub trait Task: Sized {
    type Output;

    fn run<C: Searchable>(self, criterion: &C) -> Self::Output;

    /// For a criterion of plain sums.
    fn run_with_sums<C: Additive>(self, criterion: &C) -> Self::Output {
        self.run(criterion)
    }
}

/// What the choice of a criterion depends on, of all the rows being fitted.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Masses {
    pub n_rows: usize,
    lightest: f64,
    heaviest: f64,
}

impl Masses {
    pub fn of(weights: Option<&[f64]>, rows: &[u32]) -> Self {
        let Some(weights) = weights else {
            return Self { n_rows: rows.len(), lightest: 1.0, heaviest: 1.0 };
        };
        let one = |&row: &u32| Self {
            n_rows: 1,
            lightest: weights[row as usize],
            heaviest: weights[row as usize],
        };
        rows.iter()
            .map(one)
            .fold(Self { n_rows: 0, lightest: f64::MAX, heaviest: 0.0 }, Self::merge)
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            n_rows: self.n_rows + other.n_rows,
            lightest: self.lightest.min(other.lightest),
            heaviest: self.heaviest.max(other.heaviest),
        }
    }
}

/// A task, and the rows that its criterion is to read.
pub struct Dispatch<'a, T> {
    pub task: T,
    pub weights: Option<&'a [f64]>,
    pub n_outputs: usize,
    pub masses: Masses,
}

impl<'a, T: Task> Dispatch<'a, T> {
    pub fn run(self, target: Target<'a>) -> T::Output {
        let Masses { n_rows, lightest, heaviest } = self.masses;
        let is_narrow = self.weights.is_none() || fits_narrow(n_rows, lightest, heaviest);
        match target {
            Target::Classes { labels, n_classes, loss } => match self.weights {
                None => self.classes(labels, n_classes, loss),
                Some(weights) if is_narrow => {
                    self.weighted_classes::<NARROW>(labels, n_classes, loss, weights)
                }
                Some(weights) => self.weighted_classes::<WIDE>(labels, n_classes, loss, weights),
            },
            Target::Numbers { values, loss } if is_narrow => self.numbers::<NARROW>(values, loss),
            Target::Numbers { values, loss } => self.numbers::<WIDE>(values, loss),
        }
    }

    fn classes(self, labels: &[u32], n_classes: usize, loss: ClassLoss) -> T::Output {
        match loss {
            ClassLoss::Gini if n_classes == 2 => {
                self.with_sums(labels, |labels| TwoClasses { labels })
            }
            ClassLoss::Gini => {
                self.with_sums(labels, |labels| Classes { labels, n_classes, impurity: &Gini })
            }
            ClassLoss::Entropy => {
                let impurity = &Entropy::new(self.masses.n_rows);
                self.with_sums(labels, |labels| Classes { labels, n_classes, impurity })
            }
        }
    }

    fn weighted_classes<const N: usize>(
        self,
        labels: &[u32],
        n_classes: usize,
        loss: ClassLoss,
        weights: &[f64],
    ) -> T::Output {
        match loss {
            ClassLoss::Gini => self.with_sums(labels, |labels| {
                WeightedClasses::<Gini, N>::new(labels, weights, n_classes)
            }),
            ClassLoss::Entropy => self.with_sums(labels, |labels| {
                WeightedClasses::<Entropy, N>::new(labels, weights, n_classes)
            }),
        }
    }

    fn numbers<const N: usize>(self, values: &[f64], loss: NumberLoss) -> T::Output {
        let weights = self.weights;
        let sums = |targets| WeightedSquaredError::<N> { targets, weights };
        let pinball = match loss {
            NumberLoss::SquaredError if weights.is_none() => {
                return self.with_sums(values, |targets| SquaredError { targets });
            }
            NumberLoss::SquaredError => return self.with_sums(values, sums),
            NumberLoss::Poisson => return self.with_sums(values, |targets| Poisson(sums(targets))),
            NumberLoss::AbsoluteError => Pinball::ABSOLUTE_ERROR,
            NumberLoss::Quantile(level) => Pinball { level, doublings: 0 },
        };
        match weights {
            None => self.with_rows(values, |targets| Quantile::<1, NARROW> {
                targets,
                weights,
                pinball,
            }),
            Some(_) if N == NARROW => {
                self.with_rows(values, |targets| Quantile::<NARROW, NARROW> {
                    targets,
                    weights,
                    pinball,
                })
            }
            Some(_) => self.with_outputs(values, |targets| Quantile::<WIDE, WIDE> {
                targets,
                weights,
                pinball,
            }),
        }
    }

    /// A single output gets the task compiled for its criterion.
    fn with_sums<'t, V, C: Additive>(
        self,
        outputs: &'t [V],
        criterion_for: impl Fn(&'t [V]) -> C,
    ) -> T::Output {
        match self.n_outputs {
            1 => self.task.run_with_sums(&criterion_for(outputs)),
            _ => self.with_outputs(outputs, criterion_for),
        }
    }

    fn with_rows<'t, V, C: Searchable>(
        self,
        outputs: &'t [V],
        criterion_for: impl Fn(&'t [V]) -> C,
    ) -> T::Output {
        match self.n_outputs {
            1 => self.task.run(&criterion_for(outputs)),
            _ => self.with_outputs(outputs, criterion_for),
        }
    }

    fn with_outputs<'t, V, C: Criterion>(
        self,
        outputs: &'t [V],
        criterion_for: impl Fn(&'t [V]) -> C,
    ) -> T::Output {
        let criteria: Vec<C> =
            outputs.chunks(outputs.len() / self.n_outputs).map(criterion_for).collect();
        self.task.run(&Outputs::new(&criteria))
    }
}
