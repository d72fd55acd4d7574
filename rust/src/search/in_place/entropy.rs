//! Entropy in single precision, for sixteen cuts at once.

use std::f32::consts::{FRAC_1_SQRT_2, LOG2_E};

use fearless_simd::{f32x16, i32x16, prelude::*};

/// How far the logarithm can be out, as a share of one plus its size.
pub const LOG_ERROR: f32 = 4.0 * f32::EPSILON;

/// The bits that it takes to name a class for `count` rows, where it is `own` of `all`.
/// All three are whole numbers, and `count` is zero if `own` is.
#[inline(always)]
pub fn bits<S: Simd>(count: f32x16<S>, own: f32x16<S>, all: f32x16<S>) -> f32x16<S> {
    count * log2(all.max(1.0) / own.max(1.0))
}

#[inline(always)]
fn log2<S: Simd>(values: f32x16<S>) -> f32x16<S> {
    // Take out a power of two, so that what is left is within a factor of √2 of one.
    let bits: i32x16<S> = values.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let rest: f32x16<S> = (bits - (exponent << 23)).bitcast();
    // ln x = 2 artanh((x - 1) / (x + 1)), whose series is then short.
    let ratio = (rest - 1.0) / (rest + 1.0);
    let square = ratio * ratio;
    let series = ((square * (1.0 / 7.0) + 0.2) * square + 1.0 / 3.0) * square + 1.0;
    let whole: f32x16<S> = exponent.to_float();
    whole + ratio * series * (2.0 * LOG2_E)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn the_logarithm_is_well_within_its_stated_error() {
        for step in 0..100_000 {
            let value = (step as f32 / 4001.0).exp2();
            let found = dispatch!(Level::new(), simd => log2(f32x16::splat(simd, value))[0]);
            let error = f64::from(found) - f64::from(value).log2();
            assert!(error.abs() <= f64::from(LOG_ERROR / 2.0 * (1.0 + found)));
        }
    }
}
