//! What the two sides of a cut would predict, kept precise enough to compare.

use super::numbers::Centring;
use crate::params::RELATIVE_TOLERANCE;

/// A quantity, or the probability of the second class, for the left side and the right.
#[derive(Clone, Copy, Debug)]
pub struct Predictions {
    pub(super) deviations: [f64; 2],
    pub(super) centring: Centring,
}

impl Predictions {
    pub(super) fn probabilities(deviations: [f64; 2]) -> Self {
        Self { deviations, centring: Centring::NONE }
    }

    pub fn mirrored(self) -> Self {
        Self { deviations: [self.deviations[1], self.deviations[0]], ..self }
    }

    /// Whether the right side's is no less than the left's, rounding aside.
    pub fn rise(self) -> bool {
        self.deviations[0] <= self.deviations[1] + RELATIVE_TOLERANCE
    }

    pub fn are_within(self, range: [f64; 2]) -> bool {
        // The ends of the range were themselves rounded, to the precision of the targets.
        let slack = RELATIVE_TOLERANCE + 2.0 * self.centring.rounding();
        let [lowest, highest] = range.map(|end| self.centring.deviation(end));
        self.deviations
            .iter()
            .all(|deviation| (lowest - slack..=highest + slack).contains(deviation))
    }
}
