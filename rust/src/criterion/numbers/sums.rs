//! A group's weight, weighted deviations and weighted squared deviations, as integers.

use serde::{Deserialize, Serialize};

use super::moments::Moments;
use crate::criterion::Summary;
use crate::criterion::fixed::{Fixed, TERM_BITS, exponent_above, power_of_two};
use crate::criterion::sum::{Sum, sum_by_field};
use crate::criterion::weights::{Count, One, Real, Units, Weight};
use crate::runtime::simd::nearest_integer;

/// A kind of weight, with the sums that regression keeps under it.
pub trait NumberWeight: Weight {
    type Sums: DeviationSums;
}

impl NumberWeight for One {
    type Sums = WholeSums<0>;
}

impl NumberWeight for Count {
    type Sums = WholeSums<2>;
}

impl<const N: usize> NumberWeight for Real<N> {
    type Sums = RealSums<N>;
}

/// The units in which a node, and perhaps its descendants, are summed.
#[derive(Clone, Copy)]
pub struct Scale {
    pub moments: Moments,
    /// A summed weight of one is two to this power, in the caller's units.
    pub weight_exponent: i32,
    /// Deviations are multiplied by `to_sum`, which is two to this power.
    pub sum_bits: i32,
    pub to_sum: f64,
    /// Squared deviations are multiplied by this before they are rounded.
    to_squares: f64,
}

/// The sums come back as floats in the units of the [`Scale`].
pub trait DeviationSums: Sum {
    fn scale(node: &Summary<Moments>) -> Scale;

    fn of_row(scale: &Scale, target: f64, weight: f64) -> Self;

    fn rows(self) -> u32;

    fn weight(self, scale: &Scale) -> f64;

    /// The weight in the caller's units.
    #[inline]
    fn callers_weight(self, scale: &Scale) -> f64 {
        self.weight(scale)
    }

    fn deviations(self, scale: &Scale) -> f64;

    /// At least the sum of squares. It serves only for bounds, so it can be coarse.
    fn squares(self, scale: &Scale) -> f64;
}

/// The sums under whole weights, sized so that vector additions update them.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[repr(C, align(16))]
pub struct WholeSums<const N: usize> {
    deviations: i64,
    /// The row count in the low half, and the squares, each rounded up, in the high half.
    rows_and_squares: u64,
    /// The weight and then padding, or nothing if each row weighs one.
    weight: Fixed<N>,
}

sum_by_field!(WholeSums<N>: deviations, rows_and_squares, weight);

impl<const N: usize> DeviationSums for WholeSums<N> {
    /// Fills 62 bits with the sum of deviations, and 31 with that of their squares.
    #[inline]
    fn scale(node: &Summary<Moments>) -> Scale {
        // The centre is within a standard deviation of the mean, hence the doubling.
        let mean_square = 2.0 * node.detail.variance;
        let sum_bits = (62 - exponent_above(node.weight * mean_square.sqrt())).min(TERM_BITS);
        Scale {
            moments: node.detail,
            weight_exponent: 0,
            sum_bits,
            to_sum: power_of_two(sum_bits),
            to_squares: power_of_two(31 - exponent_above(node.weight * mean_square)),
        }
    }

    #[inline]
    fn of_row(scale: &Scale, target: f64, weight: f64) -> Self {
        let (deviation, count) =
            (scale.moments.centring.deviation(target), nearest_integer(weight));
        let square = nearest_integer(weight * deviation * deviation * scale.to_squares + 0.5);
        Self {
            deviations: count * nearest_integer(deviation * scale.to_sum),
            rows_and_squares: (square as u64) << 32 | 1,
            weight: Fixed(std::array::from_fn(|limb| if limb == 0 { count } else { 0 })),
        }
    }

    #[inline]
    fn rows(self) -> u32 {
        self.rows_and_squares as u32
    }

    #[inline]
    fn weight(self, _: &Scale) -> f64 {
        self.weight.0.first().map_or(self.rows().into(), |&count| f64::from(count as i32))
    }

    #[inline]
    fn deviations(self, _: &Scale) -> f64 {
        self.deviations as f64
    }

    #[inline]
    fn squares(self, scale: &Scale) -> f64 {
        (self.rows_and_squares >> 32) as f64 * (scale.to_sum * scale.to_sum / scale.to_squares)
    }
}

/// The sums under any weights, in `N` limbs each.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct RealSums<const N: usize> {
    weight: Fixed<N>,
    deviations: Fixed<N>,
    squares: Fixed<N>,
    rows: u32,
    /// Rows whose target is above zero, which Poisson needs.
    pub positive_rows: u32,
}

sum_by_field!(RealSums<N>: weight, deviations, squares, rows, positive_rows);

impl<const N: usize> DeviationSums for RealSums<N> {
    fn scale(node: &Summary<Moments>) -> Scale {
        let (moments, weight_exponent) = (node.detail, node.detail.weights.exponent);
        Scale { moments, weight_exponent, sum_bits: 0, to_sum: 1.0, to_squares: 1.0 }
    }

    #[inline]
    fn of_row(scale: &Scale, target: f64, weight: f64) -> Self {
        let Moments { weights, centring, .. } = &scale.moments;
        let (weight, deviation) = (weights.apply(weight), centring.deviation(target));
        let terms = [weight, weight * deviation, weight * deviation * deviation];
        let [weight, deviations, squares] = terms.map(|term| weights.radix.encode(term));
        Self { weight, deviations, squares, rows: 1, positive_rows: u32::from(target > 0.0) }
    }

    fn rows(self) -> u32 {
        self.rows
    }

    #[inline]
    fn weight(self, scale: &Scale) -> f64 {
        scale.moments.weights.radix.decode(self.weight)
    }

    fn callers_weight(self, scale: &Scale) -> f64 {
        scale.moments.weights.undo(self.weight(scale))
    }

    #[inline]
    fn deviations(self, scale: &Scale) -> f64 {
        scale.moments.weights.radix.decode(self.deviations)
    }

    #[inline]
    fn squares(self, scale: &Scale) -> f64 {
        let radix = scale.moments.weights.radix;
        radix.decode(self.squares) + 4.0 * f64::from(self.rows) * radix.decode(Fixed::<N>::STEP)
    }
}
