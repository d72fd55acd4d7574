//! Gauss-Legendre quadrature over the unit interval.

use std::f64::consts::PI;

/// Points and weights that integrate any polynomial below degree `2 × n_points` exactly.
pub fn gauss_legendre(n_points: usize) -> Vec<(f64, f64)> {
    let n = n_points as f64;
    let value_and_slope = |x: f64| {
        let next = |(value, before): (f64, f64), k: f64| {
            (((2.0 * k - 1.0) * x * value - (k - 1.0) * before) / k, value)
        };
        let (value, before) = (1..=n_points).map(|k| k as f64).fold((1.0, 0.0), next);
        (value, n * (x * value - before) / (x * x - 1.0))
    };
    let point = |index: usize| {
        // From this estimate of a root of the polynomial, Newton's method needs four steps.
        let estimate = (PI * (index as f64 + 0.75) / (n + 0.5)).cos();
        let root = (0..6).fold(estimate, |x, _| {
            let (value, slope) = value_and_slope(x);
            x - value / slope
        });
        ((1.0 + root) / 2.0, ((1.0 - root * root) * value_and_slope(root).1.powi(2)).recip())
    };
    (0..n_points).map(point).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn integrates_each_power_that_it_should() {
        for n_points in [1, 2, 7, 100] {
            let rule = super::gauss_legendre(n_points);
            for power in 0..2 * n_points as i32 {
                let integral: f64 = rule.iter().map(|(t, weight)| weight * t.powi(power)).sum();
                assert!((integral * f64::from(power + 1) - 1.0).abs() < 1e-12);
            }
        }
    }
}
