//! Fixed-point numbers, whose sums do not depend on the order of their terms.

use std::ops::{Add, AddAssign, Sub, SubAssign};

use serde::{Deserialize, Serialize};

use super::sum::Sum;
use super::weights::Units;
use crate::runtime::simd::{nearest_integer, nearest_whole};

/// Limbs for weights of ordinary spread; see [`fits_narrow`].
pub const NARROW: usize = 2;
/// Limbs for any other weights.
pub const WIDE: usize = 6;

/// Weights below this share of a node's heaviest are raised to it, so that none is zero.
const LIGHTEST: f64 = 1e-51;
/// An inherited scale may be this many bits coarser than a node's own.
pub const SPARE_BITS: i32 = 8;
/// The most bits in one term of a sum, which [`nearest_integer`] can round.
pub const TERM_BITS: i32 = 50;
/// A generous allowance for rounding, as a share of the numbers rounded.
pub const ROUNDING: f64 = 1e-14;

/// Whether [`NARROW`] limbs hold each of `n_rows` weights to 42 bits. Changing every weight by
/// some share changes a loss by no more than that share, so losses are then as precise.
pub fn fits_narrow(n_rows: usize, lightest: f64, heaviest: f64) -> bool {
    let spread = exponent_above(heaviest) - exponent_above(lightest);
    NARROW as i32 * limb_bits(n_rows) - spread >= 42
}

/// The least `e` for which the positive `value` is below `2^e`, but no less than -1022,
/// so that `2^-e` is finite.
#[inline]
pub fn exponent_above(value: f64) -> i32 {
    (value.to_bits() >> 52) as i32 - 1022
}

#[inline]
pub fn power_of_two(exponent: i32) -> f64 {
    match exponent {
        -1022..=1023 => normal_power_of_two(exponent),
        _ => libm::scalbn(1.0, exponent),
    }
}

/// For an exponent from -1022 to 1023. It has no branch, so that a loop over it vectorises.
#[inline(always)]
pub fn normal_power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The bits that a limb can give each term, leaving room to sum `n_terms` without a carry.
#[inline]
fn limb_bits(n_terms: usize) -> i32 {
    (62 - n_terms.next_power_of_two().ilog2() as i32).min(TERM_BITS)
}

/// A number in `N` signed digits, most significant first. Sums never carry between them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixed<const N: usize>(#[serde(with = "serde_big_array::BigArray")] pub(super) [i64; N]);

impl<const N: usize> Fixed<N> {
    /// The least positive number, and twice the most that a term is rounded by.
    pub const STEP: Self = {
        let mut limbs = [0; N];
        limbs[N - 1] = 1;
        Self(limbs)
    };

    #[inline]
    pub fn only_if(self, is_wanted: bool) -> Self {
        Self(self.0.map(|limb| limb & -i64::from(is_wanted)))
    }
}

impl<const N: usize> Default for Fixed<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

impl<const N: usize> Add for Fixed<N> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|limb| self.0[limb] + other.0[limb]))
    }
}

impl<const N: usize> Sub for Fixed<N> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|limb| self.0[limb] - other.0[limb]))
    }
}

impl<const N: usize> AddAssign for Fixed<N> {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<const N: usize> SubAssign for Fixed<N> {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// A [`Fixed`] with any number of limbs.
pub trait Limbs: Sum {
    fn encode(term: f64, radix: Radix) -> Self;

    fn decode(self, radix: Radix) -> f64;
}

impl<const N: usize> Limbs for Fixed<N> {
    #[inline]
    fn encode(term: f64, radix: Radix) -> Self {
        radix.encode(term)
    }

    #[inline]
    fn decode(self, radix: Radix) -> f64 {
        radix.decode(self)
    }
}

/// The base in which terms between -1 and 1 are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Radix {
    base: f64,
    inverse: f64,
}

impl Radix {
    #[inline]
    pub fn for_terms(n_terms: usize) -> Self {
        let bits = limb_bits(n_terms);
        Self { base: power_of_two(bits), inverse: power_of_two(-bits) }
    }

    #[inline]
    pub fn encode<const N: usize>(self, term: f64) -> Fixed<N> {
        let mut rest = term;
        Fixed(std::array::from_fn(|_| {
            let shifted = rest * self.base;
            rest = shifted - nearest_whole(shifted);
            nearest_integer(shifted)
        }))
    }

    #[inline]
    pub fn decode<const N: usize>(self, sum: Fixed<N>) -> f64 {
        sum.0.iter().rev().fold(-0.0, |rest, &limb| (rest + limb as f64) * self.inverse)
    }

    /// Prepares a positive number for comparing with many sums.
    #[inline]
    pub fn goal(self, value: f64) -> Goal {
        Goal {
            value,
            first_limb: (value * self.base) as i64,
            doubt: (self.inverse * (1_u64 << 62) as f64) as i64,
        }
    }

    /// Whether `sum` is at least the goal, usually without decoding it.
    #[inline]
    pub fn reaches<const N: usize>(self, sum: Fixed<N>, goal: Goal) -> bool {
        // The lower limbs of each term are worth under one unit of the first.
        let lead = sum.0[0] - goal.first_limb;
        if lead.abs() > goal.doubt { lead > 0 } else { self.decode(sum) >= goal.value }
    }
}

#[derive(Clone, Copy)]
pub struct Goal {
    value: f64,
    first_limb: i64,
    /// How far apart the first limbs must be to settle a comparison.
    doubt: i64,
}

/// The units of a node's weights, in which the heaviest is just under one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeightScale {
    pub radix: Radix,
    pub exponent: i32,
    factor: f64,
}

impl WeightScale {
    #[inline]
    pub fn new(n_rows: usize, heaviest: f64) -> Self {
        let exponent = exponent_above(heaviest);
        Self { radix: Radix::for_terms(n_rows), exponent, factor: power_of_two(-exponent) }
    }

    #[inline]
    pub fn apply(&self, weight: f64) -> f64 {
        larger(weight * self.factor, LIGHTEST)
    }

    pub fn apply_to_sum(&self, weight: f64) -> f64 {
        weight * self.factor
    }
}

impl Units for WeightScale {
    fn exponent(&self) -> i32 {
        self.exponent
    }

    #[inline]
    fn undo(&self, weight: f64) -> f64 {
        weight / self.factor
    }

    fn suits(&self, own: &Self) -> bool {
        self.exponent - own.exponent <= SPARE_BITS
    }
}

/// `f64::max` without its care for NaN, which makes it one instruction.
#[inline]
pub fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_light_term_survives_beside_heavy_ones() {
        let radix = Radix::for_terms(1 << 20);
        let [heavy, light] = [0.7, 3e-40].map(|term| radix.encode::<WIDE>(term));
        assert_eq!(radix.decode(heavy + light + heavy - heavy), 0.7);
        assert_eq!(radix.decode(heavy + light - heavy), 3e-40);
    }

    #[test]
    fn scaling_brings_any_weight_under_one() {
        for weight in [5e-324, f64::MIN_POSITIVE, 0.5, 1.0, 3.0, f64::MAX] {
            let scale = WeightScale::new(10, weight);
            assert!(scale.apply(weight) < 1.0);
            assert_eq!(scale.undo(scale.apply(weight)), weight);
        }
    }
}
