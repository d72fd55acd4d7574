//! The one place that turns run-time options into type parameters.
//!
//! The whole engine is compiled again for each criterion that reaches [`Task::run`], so a
//! combination gets its own only where that makes a common fit faster.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{ClassLoss, NumberLoss, Target};
use crate::criterion::{
    Additive, Classes, Count, Criterion, Impurity, Indicators, Lanes, ManyClasses, ManyOutputs,
    NARROW, Numbers, One, Outputs, Pinball, Poisson, Quantile, Real, SquaredError, TwoClasses,
    WIDE, fits_narrow,
};
use crate::runtime::memory;
use crate::search::Searchable;

/// Work that is compiled for each criterion.
pub trait Task: Sized {
    type Output;

    fn run<C: Searchable>(self, criterion: &C) -> Self::Output;

    /// For a criterion of plain sums.
    fn run_with_sums<C: Portable>(self, criterion: &C) -> Self::Output {
        self.run(criterion)
    }
}

/// An additive criterion whose targets and sums can be sent to another process.
pub trait Portable: Additive<Target: Serde, Cell: Serde, Totals: Serde> {}

impl<C: Additive<Target: Serde, Cell: Serde, Totals: Serde>> Portable for C {}

pub trait Serde: Serialize + DeserializeOwned {}

impl<T: Serialize + DeserializeOwned> Serde for T {}

/// The facts about the weights of all the fitted rows that decide how they are summed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Masses {
    pub n_rows: usize,
    lightest: f64,
    heaviest: f64,
    /// Used only if the weights are whole, when the order of summing cannot change it.
    total: f64,
    are_whole: bool,
}

enum WeightKind {
    One,
    Count,
    Narrow,
    Wide,
}

impl Masses {
    pub fn of(weights: Option<&[f64]>, rows: &[u32]) -> Self {
        let alike = |n_rows: usize, weight: f64| Self {
            n_rows,
            lightest: weight,
            heaviest: weight,
            total: n_rows as f64 * weight,
            are_whole: f64::from(weight as u32) == weight,
        };
        let Some(weights) = weights else { return alike(rows.len(), 1.0) };
        let empty = Self { lightest: f64::MAX, ..alike(0, 0.0) };
        rows.iter().map(|&row| alike(1, weights[row as usize])).fold(empty, Self::merge)
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            n_rows: self.n_rows + other.n_rows,
            lightest: self.lightest.min(other.lightest),
            heaviest: self.heaviest.max(other.heaviest),
            total: self.total + other.total,
            are_whole: self.are_whole & other.are_whole,
        }
    }

    fn kind(&self) -> WeightKind {
        if self.are_whole && self.heaviest == 1.0 {
            WeightKind::One
        } else if self.are_whole && Count::can_hold(self.heaviest, self.total) {
            WeightKind::Count
        } else if fits_narrow(self.n_rows, self.lightest, self.heaviest) {
            WeightKind::Narrow
        } else {
            WeightKind::Wide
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
        match target {
            Target::Classes { labels, n_classes, loss } => self.classes(labels, n_classes, loss),
            Target::Numbers { values, loss } => self.numbers(values, loss),
        }
    }

    /// Whether there are several outputs, and they can be summed a vector at a time.
    fn suits_lanes(&self) -> bool {
        let Masses { n_rows, lightest, heaviest, .. } = self.masses;
        self.n_outputs > 1 && ManyOutputs::can_hold(n_rows, lightest, heaviest)
    }

    fn with_lanes(self, lanes: Lanes) -> T::Output {
        let Self { n_outputs, masses, .. } = self;
        let weights = self.weights.filter(|_| !matches!(masses.kind(), WeightKind::One));
        self.task.run(&ManyOutputs { lanes, n_outputs, weights })
    }

    fn numbers(self, values: &[f64], loss: NumberLoss) -> T::Output {
        let (n_outputs, is_poisson) = (self.n_outputs, loss == NumberLoss::Poisson);
        if self.suits_lanes() && (is_poisson || loss == NumberLoss::SquaredError) {
            return self.with_lanes(Lanes::Numbers { values, is_poisson });
        }
        let by_output = &by_output(values, n_outputs);
        match loss {
            NumberLoss::SquaredError => self.squared_error(by_output),
            NumberLoss::Poisson => self.poisson(by_output),
            NumberLoss::AbsoluteError => self.quantile(by_output, Pinball::ABSOLUTE_ERROR),
            NumberLoss::Quantile(quantile) => {
                self.quantile(by_output, Pinball { quantile, doublings: 0 })
            }
        }
    }

    fn classes(self, labels: &'a [u32], n_classes: usize, loss: ClassLoss) -> T::Output {
        let impurity = match loss {
            ClassLoss::Gini => Impurity::Gini,
            ClassLoss::Entropy => Impurity::Entropy,
        };
        if self.suits_lanes() && n_classes <= ManyOutputs::MOST_CLASSES {
            let indicators = Indicators::new(labels, self.n_outputs, n_classes, impurity);
            return self.with_lanes(Lanes::Classes(&indicators));
        }
        let weights = self.weights;
        macro_rules! run {
            ($formula:ident<$weight:ty>) => {
                self.with_sums(labels, |labels| {
                    Classes::<$weight, $formula<_>>::new(labels, weights, n_classes, impurity)
                })
            };
        }
        match (self.masses.kind(), n_classes, impurity) {
            (WeightKind::One, 2, Impurity::Gini) => run!(TwoClasses<One>),
            (WeightKind::Count, 2, Impurity::Gini) => run!(TwoClasses<Count>),
            (WeightKind::Narrow, 2, Impurity::Gini) => run!(TwoClasses<Real<NARROW>>),
            (WeightKind::One, ..) => run!(ManyClasses<One>),
            (WeightKind::Count, ..) => run!(ManyClasses<Count>),
            (WeightKind::Narrow, ..) => run!(ManyClasses<Real<NARROW>>),
            (WeightKind::Wide, ..) => run!(ManyClasses<Real<WIDE>>),
        }
    }

    fn squared_error(self, values: &'a [f64]) -> T::Output {
        match self.masses.kind() {
            WeightKind::One => self.means::<One, SquaredError<_>>(values),
            WeightKind::Count => self.means::<Count, SquaredError<_>>(values),
            WeightKind::Narrow => self.means::<Real<NARROW>, SquaredError<_>>(values),
            WeightKind::Wide => self.means::<Real<WIDE>, SquaredError<_>>(values),
        }
    }

    /// Whole weights are summed as any others here, since small rates need the precision.
    fn poisson(self, values: &'a [f64]) -> T::Output {
        match self.masses.kind() {
            WeightKind::Wide => self.means::<Real<WIDE>, Poisson<WIDE>>(values),
            _ => self.means::<Real<NARROW>, Poisson<NARROW>>(values),
        }
    }

    fn means<W, F>(self, values: &'a [f64]) -> T::Output
    where
        Numbers<'a, W, F>: Portable,
    {
        let weights = self.weights;
        self.with_sums(values, |targets| Numbers::<W, F>::new(targets, weights))
    }

    fn quantile(self, values: &'a [f64], pinball: Pinball) -> T::Output {
        let weights = self.weights;
        match self.masses.kind() {
            // One limb holds a whole weight exactly.
            WeightKind::One | WeightKind::Count => {
                self.with_rows(values, |targets| Quantile::<1, NARROW> {
                    targets,
                    weights,
                    pinball,
                })
            }
            WeightKind::Narrow => self.with_rows(values, |targets| Quantile::<NARROW, NARROW> {
                targets,
                weights,
                pinball,
            }),
            WeightKind::Wide => self.with_outputs(values, |targets| Quantile::<WIDE, WIDE> {
                targets,
                weights,
                pinball,
            }),
        }
    }

    /// A single output gets the task compiled for its criterion.
    fn with_sums<V, C: Portable>(
        self,
        outputs: &'a [V],
        criterion_for: impl Fn(&'a [V]) -> C,
    ) -> T::Output {
        match self.n_outputs {
            1 => self.task.run_with_sums(&criterion_for(outputs)),
            _ => self.with_outputs(outputs, criterion_for),
        }
    }

    fn with_rows<V, C: Searchable>(
        self,
        outputs: &'a [V],
        criterion_for: impl Fn(&'a [V]) -> C,
    ) -> T::Output {
        match self.n_outputs {
            1 => self.task.run(&criterion_for(outputs)),
            _ => self.with_outputs(outputs, criterion_for),
        }
    }

    /// Shares one compiled engine between all criteria, at the cost of a call for each row.
    fn with_outputs<V, C: Criterion>(
        self,
        outputs: &'a [V],
        criterion_for: impl Fn(&'a [V]) -> C,
    ) -> T::Output {
        let criteria: Vec<C> =
            outputs.chunks(outputs.len() / self.n_outputs).map(criterion_for).collect();
        self.task.run(&Outputs::new(&criteria))
    }
}

/// Targets that lie row by row, rearranged so that the outputs lie end to end.
fn by_output(values: &[f64], n_outputs: usize) -> Cow<'_, [f64]> {
    if n_outputs == 1 {
        return values.into();
    }
    memory::ensure(size_of_val(values), "the targets");
    let mut outputs = Vec::with_capacity(values.len());
    (0..n_outputs).for_each(|output| outputs.extend(values.iter().skip(output).step_by(n_outputs)));
    outputs.into()
}
