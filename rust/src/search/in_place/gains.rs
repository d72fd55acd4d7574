//! A cut's gain from the sums on its two sides. One cut and a vector of cuts share each formula,
//! so a gain has the same bits however it was found.

use std::ops::{Add, Div, Mul, Sub};

use crate::divergence::divergence;

/// A float, or a vector of them.
pub trait Amount:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>> Amount for T {}

/// The fall in squared error, given each side's mass and its sum of deviations.
#[inline(always)]
pub fn squared_error_gain<T: Amount>([left, right]: [T; 2], sums: [T; 2]) -> T {
    let imbalance = sums[0] * right - sums[1] * left;
    imbalance * imbalance / (left * right * (left + right))
}

/// The same for half the Poisson deviance. The node's `mean` is in the units of the deviations.
#[inline(always)]
pub fn poisson_gain([left, right]: [f64; 2], sums: [f64; 2], mean: f64) -> f64 {
    let excess = (sums[0] * right - sums[1] * left) / ((left + right) * mean);
    (left * divergence(excess / left) + right * divergence(-excess / right)) * mean
}

/// What Gini impurity needs of each side, summed class by class.
pub struct GiniSums<T> {
    pub masses: [T; 2],
    unlike_pairs: [T; 2],
}

impl<T: Amount> GiniSums<T> {
    #[inline(always)]
    pub fn new(zero: T) -> Self {
        Self { masses: [zero; 2], unlike_pairs: [zero; 2] }
    }

    /// Adds a class that has these masses on the left and the right.
    #[inline(always)]
    pub fn add(&mut self, [left, right]: [T; 2]) {
        let Self { masses, unlike_pairs: pairs } = self;
        *pairs = [pairs[0] + left * masses[0], pairs[1] + right * masses[1]];
        *masses = [masses[0] + left, masses[1] + right];
    }

    #[inline(always)]
    pub fn gain(&self, node_loss: T) -> T {
        let half = self.unlike_pairs[0] / self.masses[0] + self.unlike_pairs[1] / self.masses[1];
        node_loss - (half + half)
    }
}
