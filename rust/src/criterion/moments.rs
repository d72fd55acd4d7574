//! The mean and variance of a node, and the units in which its targets are summed.

use serde::{Deserialize, Serialize};

use super::fixed::{Fixed, SPARE_BITS, WeightScale, exponent_above, larger, power_of_two};

use super::{Blocks, Summary};

use crate::runtime::simd::vectorized_if_long;

/// Maps a node's targets to their distances from a centre, between -1 and 1.
///
/// Both factors are powers of two, so neither rounds. The first keeps the subtraction from
/// overflowing, and the second keeps squares from underflowing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Centring {
    shrink: f64,
    centre: f64,
    stretch: f64,
    /// A deviation of one is two to this power, in the target's units.
    pub exponent: i32,
}

impl Centring {
    pub const NONE: Self = Self { shrink: 1.0, centre: 0.0, stretch: 1.0, exponent: 0 };
    #[inline]
    pub fn spanning(lowest: f64, highest: f64) -> Self {
        let size = exponent_above(larger(lowest.abs(), highest.abs()));
        let shrink = power_of_two(-size);
        let spread = exponent_above(highest * shrink - lowest * shrink);
        Self { shrink, centre: 0.0, stretch: power_of_two(-spread), exponent: size + spread }
    }

    #[inline]
    pub fn deviation(&self, target: f64) -> f64 {
        (target * self.shrink - self.centre) * self.stretch
    }

    pub fn centred_on(self, target: f64) -> Self {
        Self { centre: target * self.shrink, ..self }
    }

    /// A deviation of one, as a multiple of the centre.
    pub fn unit_over_centre(&self) -> f64 {
        (self.centre * self.stretch).recip()
    }

    /// The spacing of floats as large as the targets, as a deviation.
    pub fn rounding(&self) -> f64 {
        larger(f64::EPSILON / 2.0, 0.0_f64.next_up() * self.shrink) * self.stretch
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    pub mean: f64,
    pub weights: WeightScale,
    pub centring: Centring,
    /// The mean squared deviation, in the units of `centring`.
    pub variance: f64,
}

impl Moments {
    /// Summarises rows whose target and weight `unpack` gives, with sums of `N` limbs.
    #[inline]
    pub fn summarize<T: Copy, const N: usize>(
        rows: &impl Blocks<T>,
        unpack: impl Fn(T) -> (f64, f64) + Sync,
    ) -> Summary<Self> {
        let extent = |block: &[T]| {
            let extents = block.iter().map(|&row| Extent::of(unpack(row)));
            vectorized_if_long(
                block.len(),
                #[inline(always)]
                || extents.fold(Extent::EMPTY, Extent::merge),
            )
        };
        let Extent { n_rows, lowest, highest, heaviest } = rows.reduce(extent, Extent::merge);
        let [lowest, highest, heaviest] = [lowest, highest, heaviest].map(Ordered::value);
        let weights = WeightScale::new(n_rows, heaviest);
        let mut centring = Centring::spanning(lowest, highest);
        let scaled = |row| {
            let (target, weight) = unpack(row);
            (target, weights.apply(weight))
        };
        let [weight, sum] = if n_rows == 1 {
            [weights.apply(heaviest), 0.0]
        } else {
            sums::<T, N>(rows, &weights, |row| {
                let (target, weight) = scaled(row);
                [weight, weight * (target * centring.shrink)]
            })
        };
        let is_pure = lowest == highest;
        let (mut mean, mut variance) = (lowest + 0.0, 0.0);
        if !is_pure {
            centring.centre =
                (sum / weight).clamp(lowest * centring.shrink, highest * centring.shrink);
            for is_last_try in [false, true] {
                let [first, second] = sums::<T, N>(rows, &weights, |row| {
                    let (target, weight) = scaled(row);
                    let deviation = centring.deviation(target);
                    [weight * deviation, weight * deviation * deviation]
                });
                let offset = first / weight;
                variance = larger(second / weight - offset * offset, 0.0);
                // The centre is an ulp or so from the mean. That matters only when nearly
                // all the weight is on one value, and then a second try lands on it.
                if offset * offset <= variance || is_last_try {
                    break;
                }
                centring.centre += offset / centring.stretch;
            }
            mean = centring.centre / centring.shrink;
        }
        Summary {
            n_rows,
            weight: weights.undo(weight),
            impurity: if is_pure { 0.0 } else { libm::scalbn(variance, 2 * centring.exponent) },
            is_pure,
            detail: Self { mean, weights, centring, variance },
        }
    }

    /// Whether sums in the units of these moments are precise enough for a descendant.
    pub fn suit(&self, node: &Self) -> bool {
        let variance = node.variance_in(self);
        let offset = self.centring.deviation(node.mean);
        let spare = power_of_two(SPARE_BITS);
        self.weights.suits(&node.weights)
            && larger(self.variance, offset * offset) <= spare * variance
    }

    /// This node's variance in the units of an ancestor's deviations.
    pub fn variance_in(&self, ancestor: &Self) -> f64 {
        libm::scalbn(self.variance, 2 * (self.centring.exponent - ancestor.centring.exponent))
    }
}

/// Two sums over the rows, of terms between -1 and 1.
#[inline]
pub fn sums<T: Copy, const N: usize>(
    rows: &impl Blocks<T>,
    weights: &WeightScale,
    terms: impl Fn(T) -> [f64; 2] + Sync,
) -> [f64; 2] {
    let radix = weights.radix;
    let add = |a: [Fixed<N>; 2], b: [Fixed<N>; 2]| [a[0] + b[0], a[1] + b[1]];
    let encode = |&row: &T| terms(row).map(|term| radix.encode(term));
    let sum_block = |block: &[T]| {
        vectorized_if_long(
            block.len(),
            #[inline(always)]
            || block.iter().map(encode).fold(Default::default(), add),
        )
    };
    rows.reduce(sum_block, add).map(|sum| radix.decode(sum))
}

/// A float as an integer in the same order, whose extremes can be found a vector at a time.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Ordered(i64);

impl Ordered {
    #[inline]
    fn new(value: f64) -> Self {
        Self(Self::flip_negative(value.to_bits() as i64))
    }

    #[inline]
    fn value(self) -> f64 {
        f64::from_bits(Self::flip_negative(self.0) as u64)
    }

    #[inline]
    fn flip_negative(bits: i64) -> i64 {
        bits ^ (bits >> 63 & i64::MAX)
    }
}

#[derive(Serialize, Deserialize)]
struct Extent {
    n_rows: usize,
    lowest: Ordered,
    highest: Ordered,
    heaviest: Ordered,
}

impl Extent {
    const EMPTY: Self = Self {
        n_rows: 0,
        lowest: Ordered(i64::MAX),
        highest: Ordered(i64::MIN),
        heaviest: Ordered(0),
    };

    #[inline]
    fn of((target, weight): (f64, f64)) -> Self {
        let target = Ordered::new(target);
        Self { n_rows: 1, lowest: target, highest: target, heaviest: Ordered::new(weight) }
    }

    #[inline]
    fn merge(self, other: Self) -> Self {
        Self {
            n_rows: self.n_rows + other.n_rows,
            lowest: Ordered(self.lowest.0.min(other.lowest.0)),
            highest: Ordered(self.highest.0.max(other.highest.0)),
            heaviest: Ordered(self.heaviest.0.max(other.heaviest.0)),
        }
    }
}
