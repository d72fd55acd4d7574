//! The divergence of an amount from what was expected, which entropy and Poisson gains sum.

/// (1 + x) ln(1 + x) - x, for an amount that exceeds its expectation of one by `x`.
#[inline]
pub fn divergence(x: f64) -> f64 {
    if x.abs() < 0.01 {
        // The direct form would cancel, so sum its series: (-x)^k / (k (k - 1)) from k = 2.
        let series = (2..=9).rev().fold(0.0, |rest, k| f64::from(k * (k - 1)).recip() - x * rest);
        x * x * series
    } else if x > -1.0 {
        (1.0 + x) * (1.0 + x).ln() - x
    } else {
        1.0
    }
}

/// At least `expected × divergence(excess / expected)`, and close to it, with no logarithm.
#[inline]
pub fn divergence_ceiling(expected: f64, excess: f64) -> f64 {
    let shortfall = if excess < 0.0 { excess } else { 0.0 };
    excess * excess * (1.0 + 1e-9) / (2.0 * expected + shortfall)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_meets_the_direct_form_and_the_ceiling_covers_both() {
        for x in [0.01_f64, -0.01] {
            assert!((divergence(x * (1.0 - 1e-15)) / divergence(x) - 1.0).abs() < 1e-11);
        }
        for x in [-1.0, -0.999, -0.5, -1e-3, -1e-12, 1e-12, 1e-3, 0.5, 30.0] {
            assert!(divergence(x) > 0.0 && divergence_ceiling(3.0, 3.0 * x) >= 3.0 * divergence(x));
        }
    }
}
