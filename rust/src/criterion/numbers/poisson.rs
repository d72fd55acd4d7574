//! Half the Poisson deviance. It needs the same sums as squared error.

use super::moments::sum_pairs;
use super::sums::{DeviationSums, RealSums, Scale};
use super::{Moments, NumberFormula, SquaredError};
use crate::criterion::fixed::{
    Limbs, SPARE_BITS, exponent_above, larger, normal_power_of_two, power_of_two,
};
use crate::criterion::summing::Formula;
use crate::criterion::weights::Real;
use crate::criterion::{Passes, Predictions, Ratio, Scores, Summary};
use crate::divergence::{divergence, divergence_ceiling};

/// No target is negative, and some are positive.
#[derive(Clone)]
pub struct Poisson<const N: usize> {
    squares: SquaredError<Real<N>>,
    /// The node's mean target, in the units of its deviations.
    mean: f64,
    /// The mean deviation, which is not zero under an ancestor's scale.
    offset: f64,
    node_loss: f64,
    exponent: i32,
}

impl<const N: usize> Poisson<N> {
    /// Each side's expected total, and by how much the left one's is exceeded.
    #[inline]
    fn excess(&self, (weights, deviations): ([f64; 2], [f64; 2])) -> ([f64; 2], f64) {
        // The lighter side's sums have the smaller rounding error.
        let [left, right] = [0, 1].map(|side| deviations[side] - weights[side] * self.offset);
        let excess = if weights[0] < weights[1] { left } else { -right };
        (weights.map(|weight| weight * self.mean), excess)
    }
}

/// Finds a node's deviance from a sum over its rows.
#[derive(Clone, Copy, Default)]
pub struct Deviance {
    /// A deviation of one, as a multiple of the centre.
    pub unit: f64,
    pub shrink: f64,
}

impl Deviance {
    #[inline(always)]
    pub fn new(unit: f64) -> Self {
        // Deviations lie between -1 and 1, and their terms must too.
        let largest = larger(divergence(unit), divergence(-unit));
        Self { unit, shrink: normal_power_of_two(-exponent_above(largest)) }
    }

    #[inline(always)]
    pub fn term(self, deviation: f64) -> f64 {
        divergence(deviation * self.unit) * self.shrink
    }

    /// The impurity over the mean, from the weighted sums of the rows' terms and deviations.
    #[inline(always)]
    pub fn relative(self, [terms, deviations]: [f64; 2], weight: f64) -> f64 {
        larger(terms / self.shrink / weight - divergence(deviations / weight * self.unit), 0.0)
    }
}

#[inline]
fn ceiling_from([left, right]: [f64; 2], excess: f64) -> f64 {
    divergence_ceiling(left, excess) + divergence_ceiling(right, -excess)
}

fn gain_from([left, right]: [f64; 2], excess: f64) -> f64 {
    left * divergence(excess / left) + right * divergence(-excess / right)
}

impl<const N: usize> NumberFormula<Real<N>> for Poisson<N> {
    const DEGREE: i32 = 1;

    fn set_impurity<L: Limbs, P: Passes<(f64, Real<N>), [L; 2]>>(
        node: &mut Summary<Moments>,
        rows: &mut P,
    ) -> Result<(), P::Pending> {
        if node.is_pure {
            return Ok(());
        }
        let Moments { weights, centring, mean, .. } = node.detail;
        let deviance = Deviance::new(centring.unit_over_centre());
        let sums = sum_pairs(
            rows,
            &weights,
            #[inline(always)]
            |target, weight| {
                let deviation = centring.deviation(target);
                [weight * deviance.term(deviation), weight * deviation]
            },
        )?;
        let relative = deviance.relative(sums, weights.apply_to_sum(node.weight));
        (node.impurity, node.detail.relative_deviance) = (relative * mean, relative);
        Ok(())
    }

    fn can_inherit(ancestor: &Moments, node: &Moments) -> bool {
        ancestor.suit(node) && ancestor.mean <= node.mean * power_of_two(SPARE_BITS)
    }

    fn new(node: &Moments, scale: &Scale, total: RealSums<N>) -> Self {
        let (own, unit_exponent) = (node.centring, scale.moments.centring.exponent);
        let mean = libm::scalbn(own.unit_over_centre().recip(), own.exponent - unit_exponent);
        let squares = SquaredError::<Real<N>>::new(node, scale, total);
        Self {
            offset: squares.mean_deviation(total),
            squares,
            mean,
            node_loss: node.relative_deviance * mean * total.weight(scale),
            exponent: scale.weight_exponent + unit_exponent,
        }
    }
}

impl<const N: usize> Formula for Poisson<N> {
    type Sample = RealSums<N>;
    type Cell = RealSums<N>;
    type Sums = RealSums<N>;

    const TAKES_RUNS: bool = true;

    #[inline]
    fn take_row(&mut self, sample: RealSums<N>) -> RealSums<N> {
        sample
    }

    #[inline]
    fn take_group(&mut self, group: &[RealSums<N>]) -> RealSums<N> {
        group[0]
    }

    fn remainder(&self, right: RealSums<N>) -> Self {
        let offset = self.squares.mean_deviation(right);
        // Where only zeros remain no cut gains, but the mean is still divided by.
        let mean = larger(self.mean + (offset - self.offset), self.mean * f64::EPSILON);
        Self { mean, offset, ..self.clone() }
    }

    fn rows(side: RealSums<N>) -> u32 {
        side.rows()
    }

    fn weight(&self, side: RealSums<N>) -> f64 {
        self.squares.weight(side)
    }

    fn node_loss(&self) -> f64 {
        self.node_loss
    }

    fn exponent(&self) -> i32 {
        self.exponent
    }

    #[inline]
    fn ceiling(&self, sides: [RealSums<N>; 2]) -> Ratio {
        let (expected, excess) = self.excess(self.squares.decode(sides));
        Ratio(ceiling_from(expected, excess), 1.0)
    }

    fn gain(&self, sides: [RealSums<N>; 2]) -> f64 {
        let (expected, excess) = self.excess(self.squares.decode(sides));
        gain_from(expected, excess)
    }

    fn bound(&self, sides: [RealSums<N>; 2], bin: &[RealSums<N>], enough: f64) -> f64 {
        let around = self.squares.around(sides, bin[0]);
        let by_squares = around.bound(enough * self.mean) / self.mean;
        if by_squares < enough {
            return by_squares;
        }
        // The gain is convex in the left side's weight and sum. Those stay within a
        // parallelogram around the bin's two edges, so it peaks at one of the corners.
        let reach = around.reach() * (1.0 + 1e-9);
        let edges = around.edges().map(|edge| self.excess(edge));
        let empties_a_side = |&([left, right], excess): &([f64; 2], f64)| {
            reach - excess >= left || reach + excess >= right
        };
        if edges.iter().any(empties_a_side) {
            return by_squares;
        }
        let peak = |at: fn([f64; 2], f64) -> f64| {
            let [start, end] = edges.map(|(expected, excess)| {
                larger(at(expected, excess - reach), at(expected, excess + reach))
            });
            larger(start, end)
        };
        let by_ceilings = peak(ceiling_from);
        if by_ceilings < enough { by_ceilings } else { by_squares.min(peak(gain_from)) }
    }

    fn predictions(&self, sides: [RealSums<N>; 2]) -> Predictions {
        self.squares.predictions(sides)
    }

    /// A leaf of zeros would predict a rate of zero, under which any count is impossible.
    fn can_be_leaf(&self, side: RealSums<N>) -> bool {
        side.positive_rows > 0
    }

    /// No divergence exceeds its square, so no gain exceeds squared error's over the mean.
    fn add_scores(&self, node: RealSums<N>, samples: &[RealSums<N>], scores: &mut Scores) -> bool {
        scores.are_loose = true;
        scores.scaled(self.mean.recip(), |scores| self.squares.add_scores(node, samples, scores))
    }
}
