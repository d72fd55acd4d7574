//! The divergence of an amount from what was expected, which entropy and Poisson gains sum.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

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

#[cfg(test)]
mod tests {
    use super::*;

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
