//! The divergence of an amount from what was expected, which entropy and Poisson gains sum.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use fearless_simd::{f32x16, i32x16, prelude::*};

/// (1 + x) ln(1 + x) - x, for an amount that exceeds its expectation of one by `x`.
/// It has no branch and no call, so that a loop over it vectorises.
#[inline(always)]
pub fn divergence(x: f64) -> f64 {
    // The amount is m times a power of two, where m is within a factor of √2 of one.
    let amount = 1.0 + x;
    let power = (amount.to_bits() as i64).wrapping_sub(FRAC_1_SQRT_2.to_bits() as i64) >> 52;
    let mantissa = f64::from_bits(amount.to_bits().wrapping_sub((power << 52) as u64));
    let excess = if power == 0 { x } else { mantissa - 1.0 };
    // ln m = 2 (s + s³/3 + s⁵/5 + …). Alternate terms are summed apart, to halve the wait.
    let s = excess / (2.0 + excess);
    let (square, fourth) = (s * s, (s * s) * (s * s));
    let alternate = |first: f64| {
        let term = |number: f64| 2.0 / (first + 4.0 * number);
        term(0.0)
            + fourth
                * (term(1.0) + fourth * (term(2.0) + fourth * (term(3.0) + fourth * term(4.0))))
    };
    let tail = s * square * (alternate(3.0) + square * alternate(5.0));
    // Near zero, 2 s (1 + x) - x would cancel, but it equals x s.
    let head = amount * (f64::from(power as i32) * LN_2 + 2.0 * s) - x;
    let value = (if power == 0 { x * s } else { head }) + amount * tail;
    if x > -1.0 { value } else { 1.0 }
}

/// At least `expected × divergence(excess / expected)`, and close to it, with no logarithm.
#[inline(always)]
pub fn divergence_ceiling(expected: f64, excess: f64) -> f64 {
    let shortfall = if excess < 0.0 { excess } else { 0.0 };
    excess * excess * (1.0 + 1e-9) / (2.0 * expected + shortfall)
}

/// How far [`log2`] can be out, as a share of one plus its size.
pub const LOG_ERROR: f32 = 4.0 * f32::EPSILON;

/// Sixteen logarithms of normal numbers, in single precision.
#[inline(always)]
pub fn log2<S: Simd>(values: f32x16<S>) -> f32x16<S> {
    // Take out a power of two, so that what is left is within a factor of √2 of one.
    let bits: i32x16<S> = values.bitcast();
    let exponent = (bits - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let rest: f32x16<S> = (bits - (exponent << 23)).bitcast();
    // ln x = 2 artanh((x - 1) / (x + 1)), whose series is then short.
    let ratio = (rest - 1.0) / (rest + 1.0);
    let square = ratio * ratio;
    let series = ((square * (1.0 / 7.0) + 0.2) * square + 1.0 / 3.0) * square + 1.0;
    let whole: f32x16<S> = exponent.to_float();
    whole + ratio * series * (2.0 * std::f32::consts::LOG2_E)
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn the_logarithm_is_well_within_its_stated_error() {
        for step in -100_000..100_000 {
            let value = (step as f32 / 4001.0).exp2();
            let found = dispatch!(Level::new(), simd => log2(f32x16::splat(simd, value))[0]);
            let error = f64::from(found) - f64::from(value).log2();
            assert!(error.abs() <= f64::from(LOG_ERROR / 2.0 * (1.0 + found.abs())));
        }
    }

    #[test]
    fn it_matches_the_direct_form_and_near_zero_the_series() {
        for x in (-39..400).map(|step| 1.1_f64.powi(step) - 1.0).filter(|&x| x != 0.0) {
            assert!((divergence(x) / ((1.0 + x) * x.ln_1p() - x) - 1.0).abs() < 1e-14);
        }
        for x in [1e-6, -1e-6, 1e-100] {
            let series = x * x * (0.5 - x / 6.0 + x * x / 12.0);
            assert!((divergence(x) / series - 1.0).abs() < 1e-15);
        }
    }

    #[test]
    fn the_ceiling_covers_it() {
        for x in [-1.0, -0.999, -0.5, -1e-3, -1e-12, 1e-12, 1e-3, 0.5, 30.0] {
            assert!(divergence(x) > 0.0 && divergence_ceiling(3.0, 3.0 * x) >= 3.0 * divergence(x));
        }
    }
}
