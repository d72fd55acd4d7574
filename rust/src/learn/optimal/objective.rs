//! What the search minimises, in units that make its sums exact.

use std::marker::PhantomData;

use super::formulas::{CostlyErrors, Errors, Formula, Gini, Number, SquaredError, TwoClassErrors};
use super::node::Node;
use super::sweep::{Limits, Scorer, Sweeper};
use crate::params::{GAIN_TOLERANCE, Params, RELATIVE_TOLERANCE};
use crate::tree::Losses;

/// Numbers are scaled so that their sizes sum to less than two to this power, and then rounded.
const SUM_BITS: i32 = 51;
/// The share of its terms that rounding may leave in the difference of two large sums.
const CANCELLATION: f64 = 16.0 * f64::EPSILON;
/// A tree is not called optimal if rounding could hide this share of the root's loss.
const COARSEST: f64 = 1e-6;

/// The risk of a leaf, and the targets of the sample's rows.
pub enum Risk<'a> {
    Misclassification { labels: Vec<u32>, n_classes: usize, losses: &'a Losses },
    Gini { labels: Vec<u32>, n_classes: usize },
    SquaredError(Vec<f64>),
}

impl Risk<'_> {
    /// Whether one prediction is free of loss for every row.
    fn is_zero(&self) -> bool {
        match self {
            Self::Misclassification { labels, n_classes, losses } => (0..*n_classes)
                .any(|guess| labels.iter().all(|&label| losses.of(label as usize, guess) == 0.0)),
            Self::Gini { labels, .. } => labels.iter().all(|&label| label == labels[0]),
            Self::SquaredError(values) => values.iter().all(|&value| value == values[0]),
        }
    }

    /// For each row, its value, or whether it is of the commonest class.
    pub fn outcomes(&self) -> Vec<f64> {
        match self {
            Self::SquaredError(values) => values.clone(),
            Self::Misclassification { labels, n_classes, .. }
            | Self::Gini { labels, n_classes } => {
                let mut counts = vec![0; *n_classes];
                labels.iter().for_each(|&label| counts[label as usize] += 1);
                let commonest = (0..).zip(counts).max_by_key(|class| class.1).map(|class| class.0);
                labels.iter().map(|&label| f64::from(Some(label) == commonest)).collect()
            }
        }
    }
}

/// The rest of what a tree is judged by.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    /// The weights that the greedy tree splits by, for each row of the sample.
    pub weights: Option<&'a [f64]>,
    pub params: &'a Params,
}

pub struct Objective {
    pub scorer: Box<dyn Scorer>,
    /// It is never zero, so that of tied trees the one with fewest leaves costs least.
    pub leaf_price: f64,
    /// Costs that are closer than this are equal.
    pub rounding: f64,
    /// False if the weights or losses differ so vastly that the sums cannot tell trees apart.
    pub is_precise: bool,
}

impl Objective {
    pub fn new(risk: Risk, terms: Terms, root: &Node) -> Self {
        let weights = terms.weights.map_or_else(|| vec![1.0; root.rows.len()], whole_weights);
        let builder = Builder { terms, root, weights, has_no_risk: risk.is_zero() };
        match risk {
            Risk::Misclassification { labels, n_classes, losses } => match terms.weights {
                None => builder.errors::<i32>(labels, n_classes),
                Some(_) if losses.matrix().is_empty() => builder.errors::<f64>(labels, n_classes),
                Some(_) => builder.costly_errors(labels, n_classes, losses),
            },
            // The Gini impurity of two classes is twice the variance of their labels.
            Risk::Gini { labels, n_classes: ..=2 } => {
                builder.squared_error(labels.into_iter().map(f64::from).collect(), -1)
            }
            Risk::Gini { labels, n_classes } => {
                let targets = labels.into_iter().zip(builder.weights.iter().copied()).collect();
                builder.finish(Gini { n_classes }, targets, builder.total(), 0)
            }
            Risk::SquaredError(values) => builder.squared_error(values, 0),
        }
    }
}

struct Builder<'a> {
    terms: Terms<'a>,
    root: &'a Node,
    /// Whole numbers.
    weights: Vec<f64>,
    has_no_risk: bool,
}

impl Builder<'_> {
    fn total(&self) -> f64 {
        self.weights.iter().sum()
    }

    fn errors<N: Number + 'static>(&self, labels: Vec<u32>, n_classes: usize) -> Objective {
        let rows = labels.into_iter().zip(&self.weights);
        if n_classes == 2 {
            let targets = rows.map(|(label, &weight)| N::from_whole(signed(label, weight)));
            return self.finish(TwoClassErrors(PhantomData), targets.collect(), self.total(), 1);
        }
        let targets = rows.map(|(label, &weight)| (label, N::from_whole(weight))).collect();
        self.finish(Errors { n_classes, number: PhantomData }, targets, self.total(), 0)
    }

    /// The weights hold each class's losses for all its mistakes, so a single mistake costs
    /// its share of those.
    fn costly_errors(&self, labels: Vec<u32>, n_classes: usize, losses: &Losses) -> Objective {
        let class_costs: Vec<f64> = losses.class_costs().collect();
        let cost_of = |class: usize| class_costs.get(class).copied().unwrap_or(1.0);
        let rows = labels.iter().copied().zip(self.weights.iter().copied());
        let mass = rows.clone().map(|(label, weight)| weight / cost_of(label as usize)).sum();
        if n_classes == 2 {
            let targets = rows.map(|(label, weight)| signed(label, weight)).collect();
            return self.finish(TwoClassErrors(PhantomData), targets, mass, 1);
        }
        let savings_of = |actual: usize| {
            let shares = (0..n_classes).map(|guess| losses.of(actual, guess) / cost_of(actual));
            let worst = shares.clone().fold(0.0, f64::max);
            shares.map(|share| worst - share).collect()
        };
        let savings = (0..n_classes).map(savings_of).collect();
        self.finish(CostlyErrors { savings }, rows.collect(), mass, 0)
    }

    /// The risk is the variance of the `values` over two to the `exponent`.
    fn squared_error(&self, mut values: Vec<f64>, exponent: i32) -> Objective {
        let shrunk_by = normalize(&mut values);
        let rows = || values.iter().zip(&self.weights);
        // Starting from one of the values leaves no rounding if they are all the same.
        let offset = rows().map(|(value, weight)| (value - values[0]) * weight).sum::<f64>();
        let mean = values[0] + offset / self.total();
        let mut moments: Vec<f64> = rows().map(|(value, weight)| (value - mean) * weight).collect();
        let scale = make_whole(&mut moments) - shrunk_by;
        let targets = self.weights.iter().copied().zip(moments).map(<[f64; 2]>::from).collect();
        self.finish(SquaredError, targets, self.total(), 2 * scale + exponent)
    }

    /// A risk of one is a loss of `unit` times two to the `exponent`.
    fn finish<F: Formula + 'static>(
        &self,
        formula: F,
        targets: Vec<F::Target>,
        unit: f64,
        exponent: i32,
    ) -> Objective {
        let &Params {
            min_samples_split,
            min_samples_leaf,
            min_weight_fraction_leaf,
            ccp_alpha,
            ..
        } = self.terms.params;
        // Rounding a weight has changed its row's loss by up to one part in that weight. For a
        // heavy row that is too small a part to matter, whatever the loss.
        let (mut base, mut blur) = (0.0, 0.0);
        for (&target, &weight) in targets.iter().zip(&self.weights) {
            let own: f64 = formula.base(target).into();
            base += own;
            if self.terms.weights.is_some() && weight * COARSEST < 1.0 {
                blur += own / weight;
            }
        }
        let limits = Limits {
            rows: min_samples_leaf,
            weight: min_weight_fraction_leaf * self.total() * (1.0 - RELATIVE_TOLERANCE),
            rows_to_split: min_samples_split.max(2 * min_samples_leaf),
            heaviest: self.weights.iter().copied().fold(0.0, f64::max),
        };
        let weights = self.weights.iter().copied().map(F::Number::from_whole).collect();
        let scorer = Box::new(Sweeper { formula, targets, weights, limits });
        let root_loss = scorer.score_leaf(self.root, usize::MAX).eased.as_leaf;
        let tolerance = (GAIN_TOLERANCE * root_loss).max(CANCELLATION * base).max(f64::EPSILON);
        let (fraction, alpha_exponent) = libm::frexp(ccp_alpha);
        let price =
            libm::scalbn(fraction * unit, alpha_exponent + exponent).min(root_loss.max(0.0));
        Objective {
            scorer,
            leaf_price: price + tolerance,
            rounding: tolerance / 16.0,
            is_precise: self.has_no_risk || blur + CANCELLATION * base <= COARSEST * root_loss,
        }
    }
}

fn signed(label: u32, weight: f64) -> f64 {
    if label == 0 { -weight } else { weight }
}

/// None is rounded to zero, so that a leaf with rows has weight.
fn whole_weights(weights: &[f64]) -> Vec<f64> {
    let mut whole = weights.to_vec();
    make_whole(&mut whole);
    whole.iter().map(|weight| weight.max(1.0)).collect()
}

/// Multiplies the numbers by two to the power returned, and rounds them.
fn make_whole(numbers: &mut [f64]) -> i32 {
    let shrunk_by = normalize(numbers);
    let exponent = SUM_BITS - libm::frexp(numbers.iter().map(|number| number.abs()).sum()).1;
    numbers.iter_mut().for_each(|number| *number = libm::scalbn(*number, exponent).round());
    exponent - shrunk_by
}

/// Divides the numbers by two to the power returned, which leaves the largest just under one.
fn normalize(numbers: &mut [f64]) -> i32 {
    let exponent = libm::frexp(numbers.iter().map(|number| number.abs()).fold(0.0, f64::max)).1;
    numbers.iter_mut().for_each(|number| *number = libm::scalbn(*number, -exponent));
    exponent
}
