//! Half the Poisson deviance. It needs the same sums as squared error.

use super::divergence::{divergence, divergence_ceiling};
use super::fixed::{SPARE_BITS, exponent_above, larger, power_of_two};
use super::moments::{Moments, sums};
use super::weighted_squared_error::{WeightedSquaredError, WeightedSumCursor, WeightedSums};
use super::{
    Additive, Blocks, Criterion, Cursor, GroupCursor, Predictions, Ratio, Scores, Summary,
};

/// No target is negative, and some are positive.
pub struct Poisson<'a, const N: usize>(pub WeightedSquaredError<'a, N>);

pub struct Deviance {
    moments: Summary<Moments>,
    /// The impurity over the mean.
    relative: f64,
}

impl<const N: usize> Criterion for Poisson<'_, N> {
    type Target = (f64, f64);
    type Detail = Deviance;
    type Sample = WeightedSums<N>;
    type Cursor = PoissonCursor<N>;

    fn target(&self, row: usize) -> (f64, f64) {
        self.0.target(row)
    }

    fn summarize(&self, targets: &impl Blocks<(f64, f64)>) -> Summary<Deviance> {
        let moments = self.0.summarize(targets);
        let Moments { weights, centring, mean, .. } = moments.detail;
        let mut relative = 0.0;
        if !moments.is_pure {
            let unit = centring.unit_over_centre();
            let excess = |target| centring.deviation(target) * unit;
            // Deviations lie between -1 and 1, and these terms must too.
            let shrink = power_of_two(-exponent_above(larger(divergence(unit), divergence(-unit))));
            let [deviance, offset] = sums::<_, N>(targets, &weights, |(target, weight)| {
                let weight = weights.apply(weight);
                [weight * divergence(excess(target)) * shrink, weight * centring.deviation(target)]
            });
            let weight = weights.apply_to_sum(moments.weight);
            relative = larger(deviance / shrink / weight - divergence(offset / weight * unit), 0.0);
        }
        Summary {
            impurity: relative * mean,
            ..moments.clone().map(|_| Deviance { moments, relative })
        }
    }

    #[inline]
    fn outcomes(
        &self,
        node: &Summary<Deviance>,
        target: (f64, f64),
    ) -> impl IntoIterator<Item = (usize, f64)> {
        self.0.outcomes(&node.detail.moments, target)
    }

    fn push_value(&self, node: &Summary<Deviance>, values: &mut Vec<f64>) {
        self.0.push_value(&node.detail.moments, values);
    }

    fn exponent(&self, node: &Summary<Deviance>) -> i32 {
        node.detail.moments.detail.centring.exponent
    }

    fn measure(
        &self,
        node: &Summary<Deviance>,
        targets: &[(f64, f64)],
        samples: &mut Vec<WeightedSums<N>>,
    ) -> PoissonCursor<N> {
        self.measure_by_sums(node, targets, samples)
    }
}

impl<const N: usize> Additive for Poisson<'_, N> {
    type Scale = Moments;
    type Cell = WeightedSums<N>;

    fn scale(&self, node: &Summary<Deviance>) -> Moments {
        node.detail.moments.detail
    }

    fn can_inherit(&self, scale: &Moments, node: &Summary<Deviance>) -> bool {
        let own = &node.detail.moments.detail;
        scale.suit(own) && scale.mean <= own.mean * power_of_two(SPARE_BITS)
    }

    #[inline]
    fn sample(&self, scale: &Moments, target: (f64, f64)) -> WeightedSums<N> {
        self.0.sample(scale, target)
    }

    fn width(&self) -> usize {
        1
    }

    #[inline]
    fn tally(&self, cells: &mut [WeightedSums<N>], start: usize, sample: WeightedSums<N>) {
        self.0.tally(cells, start, sample);
    }

    fn rows_in(&self, group: &[WeightedSums<N>]) -> usize {
        self.0.rows_in(group)
    }

    fn cursor(
        &self,
        node: &Summary<Deviance>,
        scale: &Moments,
        totals: &[WeightedSums<N>],
    ) -> PoissonCursor<N> {
        let Deviance { moments, relative } = &node.detail;
        let own = moments.detail.centring;
        let sums = self.0.cursor(moments, scale, totals);
        let ([_, weight], [_, deviations]) = sums.sides();
        // In the units of the scale's deviations.
        let mean =
            libm::scalbn(own.unit_over_centre().recip(), own.exponent - scale.centring.exponent);
        PoissonCursor {
            sums,
            mean,
            offset: deviations / weight,
            node_loss: relative * mean * weight,
            exponent: scale.weights.exponent + scale.centring.exponent,
        }
    }
}

#[derive(Clone, Copy)]
pub struct PoissonCursor<const N: usize> {
    sums: WeightedSumCursor<N>,
    mean: f64,
    /// The mean deviation, which is not zero under an ancestor's scale.
    offset: f64,
    node_loss: f64,
    exponent: i32,
}

impl<const N: usize> PoissonCursor<N> {
    /// Each side's expected total, and by how much the left one's is exceeded.
    #[inline]
    fn excess(&self, weights: [f64; 2], deviations: [f64; 2]) -> ([f64; 2], f64) {
        // The lighter side's sums have the smaller rounding error.
        let [left, right] = [0, 1].map(|side| deviations[side] - weights[side] * self.offset);
        (
            weights.map(|weight| weight * self.mean),
            if weights[0] < weights[1] { left } else { -right },
        )
    }
}

fn gain_from([left, right]: [f64; 2], excess: f64) -> f64 {
    left * divergence(excess / left) + right * divergence(-excess / right)
}

impl<const N: usize> Cursor for PoissonCursor<N> {
    type Sample = WeightedSums<N>;

    #[inline]
    fn rewind(&mut self) {
        self.sums.rewind();
    }

    #[inline]
    fn take_row(&mut self, sample: WeightedSums<N>) {
        self.sums.take_row(sample);
    }

    /// No divergence exceeds its square, so no gain exceeds squared error's over the mean.
    fn add_scores(&self, samples: &[WeightedSums<N>], scores: &mut Scores) -> bool {
        scores.are_loose = true;
        scores.scaled(self.mean.recip(), |scores| self.sums.add_scores(samples, scores))
    }

    fn mirror(&mut self) {
        self.sums.mirror();
    }

    fn remainder(&self) -> Self {
        let ([_, weight], [_, deviations]) = self.sums.sides();
        let offset = deviations / weight;
        // Where only zeros remain no cut is valid, but the mean is still divided by.
        let mean = larger(self.mean + (offset - self.offset), self.mean * f64::EPSILON);
        Self { sums: self.sums.remainder(), mean, offset, ..*self }
    }

    fn rows(&self) -> [usize; 2] {
        self.sums.rows()
    }

    fn weights(&self) -> [f64; 2] {
        self.sums.weights()
    }

    fn predictions(&self) -> Predictions {
        self.sums.predictions()
    }

    /// A leaf of zeros would predict a rate of zero, under which any count is impossible.
    fn is_valid(&self) -> bool {
        !self.sums.positive_rows().contains(&0)
    }

    fn node_loss(&self) -> f64 {
        self.node_loss
    }

    fn exponent(&self) -> i32 {
        self.exponent
    }

    #[inline]
    fn ceiling(&self) -> Ratio {
        let (weights, deviations) = self.sums.sides();
        let ([left, right], excess) = self.excess(weights, deviations);
        Ratio(divergence_ceiling(left, excess) + divergence_ceiling(right, -excess), 1.0)
    }

    fn gain(&mut self) -> f64 {
        let (weights, deviations) = self.sums.sides();
        let (expected, excess) = self.excess(weights, deviations);
        gain_from(expected, excess)
    }
}

impl<const N: usize> GroupCursor for PoissonCursor<N> {
    type Cell = WeightedSums<N>;

    #[inline]
    fn take_group(&mut self, group: &[WeightedSums<N>]) {
        self.sums.take_group(group);
    }

    fn bound(&self, bin: &[WeightedSums<N>], enough: f64) -> f64 {
        let around = self.sums.around(bin);
        let by_squares = around.bound(enough * self.mean) / self.mean;
        if by_squares < enough {
            return by_squares;
        }
        // The gain is convex in the left side's weight and sum. Those stay within a
        // parallelogram around the bin's two edges, so it peaks at one of the corners.
        let reach = around.reach() * (1.0 + 1e-9);
        let mut by_corners = 0.0;
        for (weights, deviations) in around.edges() {
            let (expected, excess) = self.excess(weights, deviations);
            if reach - excess >= expected[0] || reach + excess >= expected[1] {
                return by_squares;
            }
            let gains = [excess - reach, excess + reach].map(|excess| gain_from(expected, excess));
            by_corners = larger(by_corners, larger(gains[0], gains[1]));
        }
        by_squares.min(by_corners)
    }
}
