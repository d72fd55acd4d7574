//! Squared error without weights.

use std::ops::{AddAssign, SubAssign};

use serde::{Deserialize, Serialize};

use super::around_bin::AroundBin;
use super::fixed::{NARROW, TERM_BITS, exponent_above, power_of_two};
use super::moments::{Centring, Moments};
use super::{
    Additive, Blocks, Criterion, Cursor, GroupCursor, Predictions, Ratio, Scores, Summary,
};
use crate::runtime::simd::nearest_integer;

pub struct SquaredError<'a> {
    pub targets: &'a [f64],
}

#[derive(Clone, Copy, PartialEq)]
pub struct Scale {
    moments: Moments,
    /// Deviations are multiplied by two to this power, so that their sum has at most 62 bits.
    sum_bits: i32,
    to_sum: f64,
    /// The factor on squared deviations that fills 31 bits with theirs.
    to_squares: f64,
}

/// The sums over a group of rows, in sixteen bytes so that one vector addition updates them.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[repr(C, align(16))]
pub struct Sums {
    deviations: i64,
    /// The row count in the low half. The high half has squared deviations, each rounded
    /// up; they serve only for bounds, so they can be coarse.
    rows_and_squares: u64,
}

impl Sums {
    #[inline]
    fn rows(self) -> i64 {
        (self.rows_and_squares as u32).into()
    }
}

impl AddAssign for Sums {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.deviations += other.deviations;
        self.rows_and_squares += other.rows_and_squares;
    }
}

impl SubAssign for Sums {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        self.deviations -= other.deviations;
        self.rows_and_squares -= other.rows_and_squares;
    }
}

impl Criterion for SquaredError<'_> {
    type Target = f64;
    type Detail = Moments;
    type Sample = Sums;
    type Cursor = SumCursor;

    fn target(&self, row: usize) -> f64 {
        self.targets[row]
    }

    #[inline]
    fn summarize(&self, targets: &impl Blocks<f64>) -> Summary<Moments> {
        Moments::summarize::<f64, NARROW>(targets, |target| (target, 1.0))
    }

    #[inline]
    fn outcomes(
        &self,
        node: &Summary<Moments>,
        target: f64,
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

impl Additive for SquaredError<'_> {
    type Scale = Scale;
    type Cell = Sums;

    #[inline]
    fn scale(&self, node: &Summary<Moments>) -> Scale {
        // The centre is within a standard deviation of the mean, hence the doubling.
        let mean_square = 2.0 * node.detail.variance;
        let sum_bits = (62 - exponent_above(node.weight * mean_square.sqrt())).min(TERM_BITS);
        let to_squares = power_of_two(31 - exponent_above(node.weight * mean_square));
        Scale { moments: node.detail, sum_bits, to_sum: power_of_two(sum_bits), to_squares }
    }

    fn can_inherit(&self, scale: &Scale, node: &Summary<Moments>) -> bool {
        scale.moments.suit(&node.detail)
    }

    #[inline]
    fn sample(&self, scale: &Scale, target: f64) -> Sums {
        let deviation = scale.moments.centring.deviation(target);
        let square = nearest_integer(deviation * deviation * scale.to_squares + 0.5);
        Sums {
            deviations: nearest_integer(deviation * scale.to_sum),
            rows_and_squares: (square as u64) << 32 | 1,
        }
    }

    fn width(&self) -> usize {
        1
    }

    #[inline]
    fn tally(&self, cells: &mut [Sums], start: usize, sample: Sums) {
        cells[start] += sample;
    }

    fn rows_in(&self, group: &[Sums]) -> usize {
        group[0].rows() as usize
    }

    #[inline]
    fn cursor(&self, node: &Summary<Moments>, scale: &Scale, totals: &[Sums]) -> SumCursor {
        let squared_unit = scale.to_sum * scale.to_sum;
        SumCursor {
            centring: scale.moments.centring,
            to_sum: scale.to_sum,
            n_rows: totals[0].rows(),
            total: totals[0].deviations,
            mean: totals[0].deviations as f64 / node.weight,
            inverse_rows: node.weight.recip(),
            node_loss: node.detail.variance_in(&scale.moments) * node.weight * squared_unit,
            exponent: 2 * (scale.moments.centring.exponent - scale.sum_bits),
            square_unit: squared_unit / scale.to_squares,
            left_rows: 0,
            left_sum: 0,
        }
    }
}

#[derive(Clone, Copy)]
pub struct SumCursor {
    centring: Centring,
    to_sum: f64,
    n_rows: i64,
    total: i64,
    mean: f64,
    inverse_rows: f64,
    node_loss: f64,
    exponent: i32,
    /// The loss that one unit of a group's squares stands for.
    square_unit: f64,
    left_rows: i64,
    left_sum: i64,
}

impl Cursor for SumCursor {
    type Sample = Sums;

    #[inline]
    fn add_scores(&self, samples: &[Sums], scores: &mut Scores) -> bool {
        scores.series.extend(samples.iter().map(|sample| sample.deviations as f64 - self.mean));
        true
    }

    #[inline]
    fn rewind(&mut self) {
        (self.left_rows, self.left_sum) = (0, 0);
    }

    #[inline]
    fn take_row(&mut self, sample: Sums) {
        self.left_rows += 1;
        self.left_sum += sample.deviations;
    }

    #[inline]
    fn rows(&self) -> [usize; 2] {
        [self.left_rows as usize, (self.n_rows - self.left_rows) as usize]
    }

    #[inline]
    fn mirror(&mut self) {
        (self.left_rows, self.left_sum) =
            (self.n_rows - self.left_rows, self.total - self.left_sum);
    }

    fn remainder(&self) -> Self {
        let (n_rows, total) = (self.n_rows - self.left_rows, self.total - self.left_sum);
        let (mean, inverse_rows) = (total as f64 / n_rows as f64, (n_rows as f64).recip());
        Self { n_rows, total, mean, inverse_rows, left_rows: 0, left_sum: 0, ..*self }
    }

    fn predictions(&self) -> Predictions {
        let (sums, rows) = ([self.left_sum, self.total - self.left_sum], self.weights());
        let deviations = [0, 1].map(|side| sums[side] as f64 / (rows[side] * self.to_sum));
        Predictions { deviations, centring: self.centring }
    }

    fn node_loss(&self) -> f64 {
        self.node_loss
    }

    fn exponent(&self) -> i32 {
        self.exponent
    }

    #[inline]
    fn ceiling(&self) -> Ratio {
        let centred = self.left_sum as f64 - self.left_rows as f64 * self.mean;
        let pairs = (self.left_rows * (self.n_rows - self.left_rows)) as f64;
        Ratio(centred * centred, pairs * self.inverse_rows)
    }
}

impl GroupCursor for SumCursor {
    type Cell = Sums;

    #[inline]
    fn take_group(&mut self, group: &[Sums]) {
        self.left_rows += group[0].rows();
        self.left_sum += group[0].deviations;
    }

    #[inline]
    fn bound(&self, bin: &[Sums], enough: f64) -> f64 {
        let around = |before: i64, inside: i64, all: i64| {
            [before, inside, all - before - inside].map(|sum| sum as f64)
        };
        let rows = around(self.left_rows, bin[0].rows(), self.n_rows);
        let sums = around(self.left_sum, bin[0].deviations, self.total);
        let squares = (bin[0].rows_and_squares >> 32) as f64 * self.square_unit;
        AroundBin { weights: rows, sums, squares }.bound(enough)
    }
}
