//! Squared error with a weight on each row.

use std::ops::{AddAssign, SubAssign};

use serde::{Deserialize, Serialize};

use super::around_bin::AroundBin;
use super::fixed::{Fixed, WeightScale};
use super::moments::{Centring, Moments};
use super::{
    Additive, Blocks, Criterion, Cursor, GroupCursor, Predictions, Ratio, Scores, Summary,
};

/// Weights and weighted deviations are summed in `N` limbs.
pub struct WeightedSquaredError<'a, const N: usize> {
    pub targets: &'a [f64],
    pub weights: Option<&'a [f64]>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct WeightedSums<const N: usize> {
    weight: Fixed<N>,
    deviations: Fixed<N>,
    squares: Fixed<N>,
    rows: u32,
    /// Rows whose target is above zero, which Poisson needs.
    positive_rows: u32,
}

impl<const N: usize> AddAssign for WeightedSums<N> {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.weight += other.weight;
        self.deviations += other.deviations;
        self.squares += other.squares;
        self.rows += other.rows;
        self.positive_rows += other.positive_rows;
    }
}

impl<const N: usize> SubAssign for WeightedSums<N> {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        self.weight -= other.weight;
        self.deviations -= other.deviations;
        self.squares -= other.squares;
        self.rows -= other.rows;
        self.positive_rows -= other.positive_rows;
    }
}

impl<const N: usize> Criterion for WeightedSquaredError<'_, N> {
    type Target = (f64, f64);
    type Detail = Moments;
    type Sample = WeightedSums<N>;
    type Cursor = WeightedSumCursor<N>;

    fn target(&self, row: usize) -> (f64, f64) {
        (self.targets[row], self.weights.map_or(1.0, |weights| weights[row]))
    }

    fn summarize(&self, targets: &impl Blocks<(f64, f64)>) -> Summary<Moments> {
        Moments::summarize::<_, N>(targets, |pair| pair)
    }

    #[inline]
    fn outcomes(
        &self,
        node: &Summary<Moments>,
        (target, _): (f64, f64),
    ) -> impl IntoIterator<Item = (usize, f64)> {
        [(0, node.detail.centring.deviation(target))]
    }

    fn push_value(&self, node: &Summary<Moments>, values: &mut Vec<f64>) {
        values.push(node.detail.mean);
    }

    fn exponent(&self, node: &Summary<Moments>) -> i32 {
        2 * node.detail.centring.exponent
    }

    #[inline]
    fn measure(
        &self,
        node: &Summary<Self::Detail>,
        targets: &[Self::Target],
        samples: &mut Vec<Self::Sample>,
    ) -> Self::Cursor {
        self.measure_by_sums(node, targets, samples)
    }
}

impl<const N: usize> Additive for WeightedSquaredError<'_, N> {
    type Scale = Moments;
    type Cell = WeightedSums<N>;

    fn scale(&self, node: &Summary<Moments>) -> Moments {
        node.detail
    }

    fn can_inherit(&self, scale: &Moments, node: &Summary<Moments>) -> bool {
        scale.suit(&node.detail)
    }

    #[inline]
    fn sample(&self, scale: &Moments, (target, weight): (f64, f64)) -> WeightedSums<N> {
        let (weight, deviation) = (scale.weights.apply(weight), scale.centring.deviation(target));
        let terms = [weight, weight * deviation, weight * deviation * deviation];
        let [weight, deviations, squares] = terms.map(|term| scale.weights.radix.encode(term));
        WeightedSums {
            weight,
            deviations,
            squares,
            rows: 1,
            positive_rows: u32::from(target > 0.0),
        }
    }

    fn width(&self) -> usize {
        1
    }

    #[inline]
    fn tally(&self, cells: &mut [WeightedSums<N>], start: usize, sample: WeightedSums<N>) {
        cells[start] += sample;
    }

    fn rows_in(&self, group: &[WeightedSums<N>]) -> usize {
        group[0].rows as usize
    }

    fn cursor(
        &self,
        node: &Summary<Moments>,
        scale: &Moments,
        totals: &[WeightedSums<N>],
    ) -> Self::Cursor {
        let total = totals[0];
        let [weight, sum] =
            [total.weight, total.deviations].map(|sum| scale.weights.radix.decode(sum));
        WeightedSumCursor {
            scale: scale.weights,
            centring: scale.centring,
            total,
            left: WeightedSums::default(),
            explained: sum * sum / weight,
            node_loss: node.detail.variance_in(scale) * weight,
            exponent: scale.weights.exponent + 2 * scale.centring.exponent,
        }
    }
}

#[derive(Clone, Copy)]
pub struct WeightedSumCursor<const N: usize> {
    scale: WeightScale,
    centring: Centring,
    total: WeightedSums<N>,
    /// Its squares are not kept up, since only a bin's are needed.
    left: WeightedSums<N>,
    /// The part of the squared deviations that is owed to the centre not being the mean.
    explained: f64,
    node_loss: f64,
    exponent: i32,
}

impl<const N: usize> WeightedSumCursor<N> {
    /// The weight on each side, and the sum of deviations.
    #[inline]
    pub fn sides(&self) -> ([f64; 2], [f64; 2]) {
        let sides =
            |left, total: Fixed<N>| [left, total - left].map(|sum| self.scale.radix.decode(sum));
        (
            sides(self.left.weight, self.total.weight),
            sides(self.left.deviations, self.total.deviations),
        )
    }

    pub fn positive_rows(&self) -> [u32; 2] {
        [self.left.positive_rows, self.total.positive_rows - self.left.positive_rows]
    }

    pub fn around(&self, bin: &[WeightedSums<N>]) -> AroundBin {
        let decode = |sum| self.scale.radix.decode(sum);
        let around =
            |before, inside, all: Fixed<N>| [before, inside, all - before - inside].map(decode);
        let rounding = f64::from(bin[0].rows) * decode(Fixed::STEP);
        AroundBin {
            weights: around(self.left.weight, bin[0].weight, self.total.weight),
            sums: around(self.left.deviations, bin[0].deviations, self.total.deviations),
            squares: decode(bin[0].squares) + 4.0 * rounding,
        }
    }
}

impl<const N: usize> Cursor for WeightedSumCursor<N> {
    type Sample = WeightedSums<N>;

    #[inline]
    fn rewind(&mut self) {
        self.left = WeightedSums::default();
    }

    #[inline]
    fn take_row(&mut self, sample: WeightedSums<N>) {
        self.left.weight += sample.weight;
        self.left.deviations += sample.deviations;
        self.left.rows += sample.rows;
        self.left.positive_rows += sample.positive_rows;
    }

    fn rows(&self) -> [usize; 2] {
        [self.left.rows, self.total.rows - self.left.rows].map(|rows| rows as usize)
    }

    fn weights(&self) -> [f64; 2] {
        self.sides().0.map(|weight| self.scale.undo(weight))
    }

    fn add_scores(&self, samples: &[WeightedSums<N>], scores: &mut Scores) -> bool {
        let decode = |sum| self.scale.radix.decode(sum);
        let mean = decode(self.total.deviations) / decode(self.total.weight);
        scores.set_weights(samples.iter().map(|sample| decode(sample.weight)));
        scores.series.extend(
            samples.iter().map(|sample| decode(sample.deviations) - mean * decode(sample.weight)),
        );
        true
    }

    fn mirror(&mut self) {
        let mut right = self.total;
        right -= self.left;
        self.left = right;
    }

    fn remainder(&self) -> Self {
        let (([_, weight], [_, sum]), mut total) = (self.sides(), self.total);
        total -= self.left;
        Self { total, left: WeightedSums::default(), explained: sum * sum / weight, ..*self }
    }

    fn predictions(&self) -> Predictions {
        let (weights, sums) = self.sides();
        Predictions {
            deviations: [0, 1].map(|side| sums[side] / weights[side]),
            centring: self.centring,
        }
    }

    fn node_loss(&self) -> f64 {
        self.node_loss
    }

    fn exponent(&self) -> i32 {
        self.exponent
    }

    #[inline]
    fn ceiling(&self) -> Ratio {
        let ([left_weight, right_weight], [left, right]) = self.sides();
        let pairs = left_weight * right_weight;
        Ratio(
            left * left * right_weight + right * right * left_weight - self.explained * pairs,
            pairs,
        )
    }
}

impl<const N: usize> GroupCursor for WeightedSumCursor<N> {
    type Cell = WeightedSums<N>;

    #[inline]
    fn take_group(&mut self, group: &[WeightedSums<N>]) {
        self.take_row(group[0]);
    }

    fn bound(&self, bin: &[WeightedSums<N>], enough: f64) -> f64 {
        self.around(bin).bound(enough)
    }
}
