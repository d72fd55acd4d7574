//! Bounding the fall in squared error from a cut inside a bin.

use crate::criterion::fixed::{ROUNDING, larger};

/// Sums before, in and after a bin.
#[derive(Clone, Copy)]
pub struct AroundBin {
    pub weights: [f64; 3],
    pub sums: [f64; 3],
    /// At least the bin's own weighted sum of squares.
    pub squares: f64,
}

impl AroundBin {
    /// Each side's weight and sum, for a cut at the start of the bin and for one at its end.
    #[inline]
    pub fn edges(&self) -> [([f64; 2], [f64; 2]); 2] {
        let at_start = |[before, bin, after]: [f64; 3]| [before, bin + after];
        let at_end = |[before, bin, after]: [f64; 3]| [before + bin, after];
        [(at_start(self.weights), at_start(self.sums)), (at_end(self.weights), at_end(self.sums))]
    }

    /// How far, by Cauchy-Schwarz, the left side's sum can stray from the line between the edges.
    #[inline]
    pub fn reach(&self) -> f64 {
        (self.weights[1] * self.spread()).sqrt() / 2.0
    }

    /// A quick, loose bound is returned if it is already below `enough`.
    #[inline]
    pub fn bound(&self, enough: f64) -> f64 {
        let total = |[before, bin, after]: [f64; 3]| before + bin + after;
        let weight = total(self.weights);
        let imbalances = self.edges().map(|(w, sums)| (sums[0] * w[1] - sums[1] * w[0]).abs());
        let imbalance = larger(imbalances[0], imbalances[1]) + weight * self.reach();
        let pairs = self.edges().map(|([left, right], _)| left * right);
        let pairs = pairs[0].min(pairs[1]);
        let by_sum =
            if pairs > 0.0 { imbalance * imbalance / (pairs * weight) } else { f64::INFINITY };
        if by_sum < enough {
            return by_sum;
        }

        // Near the ends it is tighter to let the cut remove all of the bin's own error.
        let explained = |sum: f64, weight: f64| if weight > 0.0 { sum * sum / weight } else { 0.0 };
        let between: f64 = (0..3).map(|part| explained(self.sums[part], self.weights[part])).sum();
        by_sum.min(between - explained(total(self.sums), weight) + self.spread())
    }

    /// The squared error within the bin.
    #[inline]
    fn spread(&self) -> f64 {
        larger(self.squares * (1.0 + ROUNDING) - self.sums[1] * self.sums[1] / self.weights[1], 0.0)
    }
}
