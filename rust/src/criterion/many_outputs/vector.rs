//! Vectors of floats as they are stored, and the few operations that the lanes need.

use fearless_simd::{f64x8, i64x8, prelude::*};

pub const LANES: usize = 8;

/// A vector in memory, whose type does not name the processor's instructions.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Stored(pub [f64; LANES]);

impl Stored {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::from_slice(simd, &self.0)
    }
}

impl<S: Simd> From<f64x8<S>> for Stored {
    #[inline(always)]
    fn from(vector: f64x8<S>) -> Self {
        Self(vector.into())
    }
}

/// The compiler vectorises `of_lane` if it has no branch and no call.
#[inline(always)]
pub fn lanewise<S: Simd>(simd: S, of_lane: impl Fn(usize) -> f64) -> f64x8<S> {
    let mut lanes = Stored::default();
    for (lane, number) in lanes.0.iter_mut().enumerate() {
        *number = of_lane(lane);
    }
    lanes.load(simd)
}

/// One in each lane whose target is positive, and zero in the others.
#[inline(always)]
pub fn are_positive<S: Simd>(targets: f64x8<S>) -> f64x8<S> {
    targets.simd_gt(0.0).select(f64x8::splat(targets.simd, 1.0), f64x8::splat(targets.simd, 0.0))
}

/// Each lane's [`exponent_above`](crate::criterion::exponent_above).
#[inline(always)]
pub fn exponents_above<S: Simd>(values: f64x8<S>) -> i64x8<S> {
    (values.bitcast::<i64x8<S>>() >> 52) - 1022
}

/// For exponents of up to 1023. It takes two factors to reach the powers that are not normal.
#[inline(always)]
pub fn powers_of_two<S: Simd>(exponents: i64x8<S>) -> f64x8<S> {
    let biased = exponents.max(-2044) + 2046;
    let half = biased >> 1;
    (half << 52).bitcast::<f64x8<S>>() * ((biased - half) << 52).bitcast::<f64x8<S>>()
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::criterion::power_of_two;

    #[test]
    fn powers_are_exact_until_they_underflow() {
        for exponent in -5000..=1023 {
            let found = dispatch!(Level::new(), simd => {
                powers_of_two(i64x8::splat(simd, exponent.into()))[0]
            });
            assert_eq!(found, power_of_two(exponent));
        }
    }
}
