//! The tie rule, which makes the tree depend on the data alone.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use crate::data::ColumnStatistics;
use crate::params::RELATIVE_TOLERANCE;
use crate::random::Random;
use crate::tree::Side;

/// A margin below this share of the widest cannot tie with it, even through a chain of ties.
pub const CLEARLY_NARROWER: f64 = 1.0 - 1e6 * RELATIVE_TOLERANCE;

/// The neighbouring values on either side of a cut.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Gap {
    pub lower: f64,
    pub upper: f64,
}

impl Gap {
    /// The cut between present values and missing ones. Subsets of levels rank with it.
    pub const ABOVE_ALL: Self = Self { lower: f64::INFINITY, upper: f64::INFINITY };

    pub fn is_finite(self) -> bool {
        self.lower.is_finite() && self.upper.is_finite()
    }

    /// The midpoint, or the lower value where the midpoint would not separate the two.
    pub fn threshold(self) -> f64 {
        let middle = self.lower.midpoint(self.upper);
        if middle.is_finite() && middle < self.upper { middle + 0.0 } else { self.lower }
    }

    /// Whether `threshold` still separates the two values once they are rounded to float32.
    pub fn survives_float32(self, threshold: f64) -> bool {
        let [lower, upper] = [self.lower, self.upper].map(|value| f64::from(value as f32));
        threshold == f64::INFINITY || (lower <= threshold && threshold < upper)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Cut {
    /// Its gain, or a negative measure of its evenness if it gains nothing.
    pub merit: f64,
    pub feature: u32,
    pub gap: Gap,
    /// `None` if the node has no missing value in this feature.
    pub missing: Option<Side>,
    /// Whether the lower values go right, as a surrogate's may.
    pub is_reversed: bool,
}

impl Cut {
    #[inline]
    pub fn new(merit: f64, feature: u32, gap: Gap, missing: Option<Side>) -> Self {
        Self { merit, feature, gap, missing, is_reversed: false }
    }
}

/// Chooses among cuts of equal merit.
///
/// Within a feature, the lowest threshold wins, and then missing rows on the right. Between
/// features, the widest margin wins, and then the lowest feature, or the luckiest if lots are drawn.
#[derive(Clone, Copy)]
pub struct TieRule<'a> {
    pub statistics: &'a ColumnStatistics,
    /// The node's stream, if features of equal margin draw lots.
    pub lots: Option<Random>,
}

impl TieRule<'_> {
    /// The `cuts` come in order of feature.
    #[inline]
    pub fn best_cut(self, cuts: impl Iterator<Item = Cut>) -> Option<Cut> {
        // Each cut is written to the slot that the best so far is not in, which avoids a branch.
        let (mut slots, mut best, mut leader) = ([None; 2], 0, self.leader());
        let mut enter = |cut: Cut| {
            let margin = self.statistics.margin(cut.feature as usize, cut.gap.lower, cut.gap.upper);
            slots[best ^ 1] = Some(cut);
            best ^= usize::from(leader.yields_to(cut.feature, margin));
        };
        let order_in_feature = |cut: Cut| (cut.gap.lower, cut.missing == Some(Side::Left));
        let last = cuts.reduce(|earliest, cut| {
            if cut.feature != earliest.feature {
                enter(earliest);
            } else if order_in_feature(earliest) <= order_in_feature(cut) {
                return earliest;
            }
            cut
        })?;
        enter(last);
        slots[best]
    }

    /// Starts a comparison between features, for a caller that knows their margins already.
    #[inline]
    pub fn leader(self) -> Leader {
        Leader { lots: self.lots, feature: 0, margin: f64::MIN * 0.75 }
    }
}

/// The best so far of some features whose cuts have equal merit.
pub struct Leader {
    lots: Option<Random>,
    feature: u32,
    /// At first it is less than any cut's.
    margin: f64,
}

impl Leader {
    /// Whether `feature` takes the lead. Features must be offered in increasing order.
    #[inline]
    pub fn yields_to(&mut self, feature: u32, margin: f64) -> bool {
        let slack = self.margin.abs() * RELATIVE_TOLERANCE;
        let is_luckier = |lots: Random| {
            margin >= self.margin - slack && lots.tie_key(feature) < lots.tie_key(self.feature)
        };
        let wins = self.lots.is_some_and(is_luckier) | (margin > self.margin + slack);
        self.feature = select_unpredictable(wins, feature, self.feature);
        self.margin = select_unpredictable(wins, margin, self.margin);
        wins
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_always_separates_its_neighbours() {
        let threshold = |lower, upper| Gap { lower, upper }.threshold();
        assert_eq!(threshold(1.0, 2.0), 1.5);
        assert_eq!(threshold(f64::MAX / 2.0, f64::MAX), f64::MAX * 0.75);
        assert_eq!(threshold(1.0_f64.next_down(), 1.0), 1.0_f64.next_down());
        assert_eq!(threshold(3.0, f64::INFINITY), 3.0);
        assert_eq!(threshold(f64::NEG_INFINITY, f64::INFINITY), f64::NEG_INFINITY);
        assert_eq!(Gap::ABOVE_ALL.threshold(), f64::INFINITY);
    }
}
