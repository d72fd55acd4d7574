//! Squared error with a weight on each row.

use std::ops::{AddAssign, SubAssign};

use super::fixed::{Fixed, WeightScale};
use super::moments::{Moments, bound_by_spread};
use super::{Blocks, Criterion, Cursor, Ratio, Summary};

/// Weights and weighted deviations are summed in `N` limbs.
pub struct WeightedSquaredError<'a, const N: usize> {
    pub targets: &'a [f64],
    pub weights: &'a [f64],
}

#[derive(Clone, Copy, Default)]
pub struct WeightedSums<const N: usize> {
    weight: Fixed<N>,
    deviations: Fixed<N>,
    squares: Fixed<N>,
    rows: usize,
}

impl<const N: usize> AddAssign for WeightedSums<N> {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.weight += other.weight;
        self.deviations += other.deviations;
        self.squares += other.squares;
        self.rows += other.rows;
    }
}

impl<const N: usize> SubAssign for WeightedSums<N> {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        self.weight -= other.weight;
        self.deviations -= other.deviations;
        self.squares -= other.squares;
        self.rows -= other.rows;
    }
}

impl<const N: usize> Criterion for WeightedSquaredError<'_, N> {
    type Target = (f64, f64);
    type Detail = Moments;
    type Scale = Moments;
    type Sample = WeightedSums<N>;
    type Cell = WeightedSums<N>;
    type Cursor<'a>
        = WeightedSumCursor<N>
    where
        Self: 'a;

    fn target(&self, row: usize) -> (f64, f64) {
        (self.targets[row], self.weights[row])
    }

    fn summarize(&self, targets: &impl Blocks<(f64, f64)>) -> Summary<Moments> {
        Moments::summarize::<_, N>(targets, |pair| pair)
    }

    fn push_value(&self, node: &Summary<Moments>, values: &mut Vec<f64>) {
        values.push(node.detail.mean);
    }

    fn exponent(&self, node: &Summary<Moments>) -> i32 {
        2 * node.detail.centring.exponent
    }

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
        WeightedSums { weight, deviations, squares, rows: 1 }
    }

    fn width(&self) -> usize {
        1
    }

    #[inline]
    fn tally(&self, cells: &mut [WeightedSums<N>], start: usize, sample: WeightedSums<N>) {
        cells[start] += sample;
    }

    fn rows_in(&self, group: &[WeightedSums<N>]) -> usize {
        group[0].rows
    }

    fn cursor(
        &self,
        node: &Summary<Moments>,
        scale: &Moments,
        totals: &[WeightedSums<N>],
    ) -> Self::Cursor<'_> {
        let total = totals[0];
        let [weight, sum] =
            [total.weight, total.deviations].map(|sum| scale.weights.radix.decode(sum));
        WeightedSumCursor {
            scale: scale.weights,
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
    total: WeightedSums<N>,
    left: WeightedSums<N>,
    /// The part of the squared deviations that is owed to the centre not being the mean.
    explained: f64,
    node_loss: f64,
    exponent: i32,
}

impl<const N: usize> WeightedSumCursor<N> {
    #[inline]
    fn sides(&self, left: Fixed<N>, total: Fixed<N>) -> [f64; 2] {
        [left, total - left].map(|sum| self.scale.radix.decode(sum))
    }
}

impl<const N: usize> Cursor for WeightedSumCursor<N> {
    type Sample = WeightedSums<N>;
    type Cell = WeightedSums<N>;

    #[inline]
    fn rewind(&mut self) {
        self.left = WeightedSums::default();
    }

    #[inline]
    fn take_row(&mut self, sample: WeightedSums<N>) {
        self.left.weight += sample.weight;
        self.left.deviations += sample.deviations;
        self.left.rows += sample.rows;
    }

    #[inline]
    fn take_group(&mut self, group: &[WeightedSums<N>]) {
        self.take_row(group[0]);
    }

    fn rows(&self) -> [usize; 2] {
        [self.left.rows, self.total.rows - self.left.rows]
    }

    fn weights(&self) -> [f64; 2] {
        self.sides(self.left.weight, self.total.weight).map(|weight| self.scale.undo(weight))
    }

    fn node_loss(&self) -> f64 {
        self.node_loss
    }

    fn exponent(&self) -> i32 {
        self.exponent
    }

    #[inline]
    fn gain(&self) -> Ratio {
        let [left_weight, right_weight] = self.sides(self.left.weight, self.total.weight);
        let [left, right] = self.sides(self.left.deviations, self.total.deviations);
        let pairs = left_weight * right_weight;
        Ratio(
            left * left * right_weight + right * right * left_weight - self.explained * pairs,
            pairs,
        )
    }

    fn bound(&self, bin: &[WeightedSums<N>], enough: f64) -> f64 {
        let decode = |sum| self.scale.radix.decode(sum);
        let around =
            |before, inside, all: Fixed<N>| [before, inside, all - before - inside].map(decode);
        let weights = around(self.left.weight, bin[0].weight, self.total.weight);
        let sums = around(self.left.deviations, bin[0].deviations, self.total.deviations);
        let rounding = bin[0].rows as f64 * decode(Fixed::STEP);
        bound_by_spread(weights, sums, decode(bin[0].squares) + 4.0 * rounding, enough)
    }
}
