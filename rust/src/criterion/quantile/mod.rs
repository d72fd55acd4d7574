//! Pinball loss, of which absolute error is a multiple. It has no sums that could be binned.
//!
//! A node's distinct targets are ranked. The cursor keeps sums by rank, so a row moves, and
//! a side's quantile and loss are found, in logarithmic time at worst.

mod bounds;
mod cursor;
mod pyramid;

use std::ops::Add;

pub use bounds::Intervals;
use cursor::{QuantileCursor, Sample};

use super::fixed::{Fixed, WeightScale, larger};
use super::numbers::Centring;
use super::weights::Units;
use super::{Blocks, Criterion, Summary};
use crate::data::Sorter;
use crate::params::RELATIVE_TOLERANCE;
use crate::runtime::interrupt::checkpoint_at;

/// A target above the prediction costs `quantile` per unit, and one below it `1 - quantile`.
#[derive(Clone, Copy, Debug)]
pub struct Pinball {
    pub quantile: f64,
    /// Losses are multiplied by two to this power.
    pub doublings: i32,
}

impl Pinball {
    pub const ABSOLUTE_ERROR: Self = Self { quantile: 0.5, doublings: 1 };

    fn cost(self, error: f64) -> f64 {
        larger(self.quantile * error, (self.quantile - 1.0) * error)
    }

    /// The weight that lies at or below the quantile, less and plus a tolerance. If the two fall
    /// on different targets, any value between those is a quantile, and the midpoint is predicted.
    fn shares(self, weight: f64) -> [f64; 2] {
        [1.0 - RELATIVE_TOLERANCE, 1.0 + RELATIVE_TOLERANCE]
            .map(|slack| (self.quantile * slack).min(1.0) * weight)
    }
}

/// Weights are summed in `W` limbs, and weighted deviations in `D`.
pub struct Quantile<'a, const W: usize, const D: usize> {
    pub targets: &'a [f64],
    pub weights: Option<&'a [f64]>,
    pub pinball: Pinball,
}

pub struct Ranking {
    value: f64,
    weights: WeightScale,
    centring: Centring,
    /// In the units of `weights` and `centring`.
    loss: f64,
    /// The distinct targets in order, and each row's place among them.
    distinct: Vec<f64>,
    ranks: Vec<u32>,
}

impl<const W: usize, const D: usize> Criterion for Quantile<'_, W, D> {
    type Target = (f64, f64);
    type Detail = Ranking;
    type Sample = Sample<W, D>;
    type Cursor = QuantileCursor<W, D>;

    fn target(&self, row: usize) -> (f64, f64) {
        (self.targets[row] + 0.0, self.weights.map_or(1.0, |weights| weights[row]))
    }

    fn summarize(&self, rows: &impl Blocks<(f64, f64)>) -> Summary<Ranking> {
        let (targets, given) = (rows.collect(|row| row.0), rows.collect(|row| row.1));
        let weights = WeightScale::new(targets.len(), given.iter().copied().fold(0.0, larger));
        let radix = weights.radix;

        let (mut distinct, mut ranks) = (Vec::new(), vec![0; targets.len()]);
        let (mut total, mut running_weights) = (Fixed::<W>::default(), Vec::new());
        for (step, (row, target)) in Sorter::default().sort(&targets).enumerate() {
            checkpoint_at(step);
            if distinct.last() != Some(&target) {
                distinct.push(target);
                running_weights.push(0.0);
            }
            total += radix.encode(weights.apply(given[row]));
            running_weights[distinct.len() - 1] = radix.decode(total);
            ranks[row] = distinct.len() as u32 - 1;
        }
        let weight = radix.decode(total);
        let ranked = |rank: usize| distinct.get(rank).or(distinct.last()).copied().unwrap_or(0.0);
        let [lower, upper] = self
            .pinball
            .shares(weight)
            .map(|share| ranked(running_weights.partition_point(|&below| below < share)));
        let value = lower.midpoint(upper);

        let centring = Centring::spanning(ranked(0), ranked(usize::MAX)).centred_on(value);
        let cost = |(&target, &weight)| {
            weights.apply(weight) * self.pinball.cost(centring.deviation(target))
        };
        let costs = targets.iter().zip(&given).map(|row| radix.encode::<D>(cost(row)));
        let loss = radix.decode(costs.fold(Fixed::default(), Add::add));
        Summary {
            n_rows: targets.len(),
            weight: weights.undo(weight),
            impurity: libm::scalbn(loss / weight, centring.exponent + self.pinball.doublings),
            is_pure: distinct.len() <= 1,
            detail: Ranking { value, weights, centring, loss, distinct, ranks },
        }
    }

    /// Only which side of the node's quantile the row is on, since how far does not move a quantile.
    #[inline]
    fn outcomes(
        &self,
        node: &Summary<Ranking>,
        (target, _): (f64, f64),
    ) -> impl IntoIterator<Item = (usize, f64)> {
        [(0, f64::from(target > node.detail.value) - f64::from(target < node.detail.value))]
    }

    fn push_value(&self, node: &Summary<Ranking>, values: &mut Vec<f64>) {
        values.push(node.detail.value);
    }

    fn bytes_per_row(&self) -> usize {
        64 + 5 * size_of::<Self::Sample>()
    }

    fn exponent(&self, node: &Summary<Ranking>) -> i32 {
        node.detail.centring.exponent
    }

    fn measure(
        &self,
        node: &Summary<Ranking>,
        targets: &[(f64, f64)],
        samples: &mut Vec<Sample<W, D>>,
    ) -> Self::Cursor {
        QuantileCursor::new(self.pinball, &node.detail, targets, samples)
    }
}
