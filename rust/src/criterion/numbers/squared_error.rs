//! Squared error.

use std::marker::PhantomData;

use super::around_bin::AroundBin;
use super::sums::{DeviationSums, NumberWeight, Scale};
use super::{Moments, NumberFormula};
use crate::criterion::summing::Formula;
use crate::criterion::{Predictions, Ratio, Scores};

#[derive(Clone)]
pub struct SquaredError<W> {
    scale: Scale,
    node_loss: f64,
    weights: PhantomData<W>,
}

impl<W: NumberWeight> SquaredError<W> {
    /// Each side's weight, and each side's sum of deviations.
    #[inline]
    pub(super) fn decode(&self, sides: [W::Sums; 2]) -> ([f64; 2], [f64; 2]) {
        let scale = &self.scale;
        (sides.map(|side| side.weight(scale)), sides.map(|side| side.deviations(scale)))
    }

    #[inline]
    pub(super) fn around(&self, [left, right]: [W::Sums; 2], bin: W::Sums) -> AroundBin {
        let (parts, scale) = ([left, bin, right - bin], &self.scale);
        AroundBin {
            weights: parts.map(|part| part.weight(scale)),
            sums: parts.map(|part| part.deviations(scale)),
            squares: bin.squares(scale),
        }
    }

    #[inline]
    pub(super) fn mean_deviation(&self, sums: W::Sums) -> f64 {
        sums.deviations(&self.scale) / sums.weight(&self.scale)
    }
}

impl<W: NumberWeight> NumberFormula<W> for SquaredError<W> {
    const DEGREE: i32 = 2;

    #[inline]
    fn new(node: &Moments, scale: &Scale, total: W::Sums) -> Self {
        let variance = node.variance_in(&scale.moments) * (scale.to_sum * scale.to_sum);
        Self { scale: *scale, node_loss: variance * total.weight(scale), weights: PhantomData }
    }
}

impl<W: NumberWeight> Formula for SquaredError<W> {
    type Sample = W::Sums;
    type Cell = W::Sums;
    type Sums = W::Sums;

    #[inline]
    fn take_row(&mut self, sample: W::Sums) -> W::Sums {
        sample
    }

    #[inline]
    fn take_group(&mut self, group: &[W::Sums]) -> W::Sums {
        group[0]
    }

    fn rows(side: W::Sums) -> u32 {
        side.rows()
    }

    #[inline]
    fn weight(&self, side: W::Sums) -> f64 {
        side.callers_weight(&self.scale)
    }

    fn node_loss(&self) -> f64 {
        self.node_loss
    }

    fn exponent(&self) -> i32 {
        let Scale { moments, weight_exponent, sum_bits, .. } = self.scale;
        weight_exponent + 2 * (moments.centring.exponent - sum_bits)
    }

    #[inline]
    fn ceiling(&self, sides: [W::Sums; 2]) -> Ratio {
        let ([left, right], sums) = self.decode(sides);
        let imbalance = sums[0] * right - sums[1] * left;
        Ratio(imbalance * imbalance, left * right * (left + right))
    }

    #[inline]
    fn bound(&self, sides: [W::Sums; 2], bin: &[W::Sums], enough: f64) -> f64 {
        self.around(sides, bin[0]).bound(enough)
    }

    fn has_squared_loss(&self) -> bool {
        true
    }

    fn predictions(&self, sides: [W::Sums; 2]) -> Predictions {
        let deviations = sides.map(|side| self.mean_deviation(side) / self.scale.to_sum);
        Predictions { deviations, centring: self.scale.moments.centring }
    }

    #[inline]
    fn add_scores(&self, node: W::Sums, samples: &[W::Sums], scores: &mut Scores) -> bool {
        let (mean, scale) = (self.mean_deviation(node), &self.scale);
        let weight = |row: &W::Sums| if W::IS_ONE { 1.0 } else { row.weight(scale) };
        scores.series.extend(samples.iter().map(|row| row.deviations(scale) - mean * weight(row)));
        scores.set_weights::<W>(samples.iter().map(weight));
        true
    }
}
