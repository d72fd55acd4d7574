//! The routing rule: which way a row goes at a split.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Levels;
use crate::data::Table;
use crate::params::RELATIVE_TOLERANCE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Side {
    Left,
    Right,
}

impl Side {
    #[inline]
    pub fn right_if(is_right: bool) -> Self {
        if is_right { Self::Right } else { Self::Left }
    }

    /// The side with more of these weights; the right, if they are equal but for rounding.
    #[inline]
    pub fn heavier([left, right]: [f64; 2]) -> Self {
        Self::right_if(left * (1.0 - RELATIVE_TOLERANCE) <= right)
    }

    #[inline]
    pub fn opposite(self) -> Self {
        self.swapped_if(true)
    }

    #[inline]
    pub fn swapped_if(self, is_swapped: bool) -> Self {
        Self::right_if((self == Self::Right) != is_swapped)
    }
}

/// What is asked of one value. The answer yes means left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {
    /// Infinity here separates present values from missing ones.
    AtMost(f64),
    Among(Arc<Levels>),
}

impl Question {
    /// `None` for a missing value, or for a level that is on neither side.
    #[inline]
    pub fn side(&self, value: f64) -> Option<Side> {
        match self {
            Self::AtMost(threshold) => {
                (!value.is_nan()).then_some(Side::right_if(value > *threshold))
            }
            Self::Among(levels) => levels.side(value),
        }
    }
}

/// A question about another feature, which tends to send rows the same way as a split's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surrogate {
    pub feature: u32,
    pub question: Question,
    /// Whether yes means right.
    pub is_reversed: bool,
    /// The share of the weight that it sends the split's way.
    pub agreement: f64,
    /// The agreement on a scale from 0, for always guessing the heavier side, to 1.
    pub adjusted: f64,
}

/// A split's stand-by questions for rows that lack its feature, as Breiman proposed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surrogates {
    /// Best first.
    pub ranked: Vec<Surrogate>,
    /// The split's gain on the rows that its own question places.
    pub present_gain: f64,
}

/// The test at a split. Fitting, cross-validation and prediction all follow [`Rule::side`],
/// or a quicker form that is tested against it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub feature: u32,
    pub question: Question,
    /// Where a row goes if no question can place it.
    pub missing: Side,
    pub surrogates: Option<Arc<Surrogates>>,
    /// Whether it was set by hand, so that pruning must keep it.
    pub is_pinned: bool,
}

impl Rule {
    /// The first question that can place the row decides.
    #[inline]
    pub fn side(&self, value_of: impl Fn(usize) -> f64) -> Side {
        let by_surrogate = |surrogate: &Surrogate| {
            let side = surrogate.question.side(value_of(surrogate.feature as usize))?;
            Some(side.swapped_if(surrogate.is_reversed))
        };
        (self.question.side(value_of(self.feature as usize)))
            .or_else(|| self.surrogates().iter().find_map(by_surrogate))
            .unwrap_or(self.missing)
    }

    /// Replaces `sides` with the side that each of the table's `rows` goes to.
    #[inline]
    pub fn route(&self, table: &Table, rows: &[u32], sides: &mut Vec<Side>) {
        sides.clear();
        let feature = self.feature as usize;
        if let Some(threshold) = self.as_threshold() {
            table.map_column(feature, rows, sides, |value| threshold.side(value));
        } else if self.surrogates().is_empty() {
            table.map_column(feature, rows, sides, |value| self.side(|_| value));
        } else {
            let side_of = |&row: &u32| self.side(|feature| table.value(row as usize, feature));
            sides.extend(rows.iter().map(side_of));
        }
    }

    /// Moves the `rows` that go left to the front, keeping their order, and counts them.
    pub fn partition(
        &self,
        table: &Table,
        rows: &mut [u32],
        (sides, spare): &mut (Vec<Side>, Vec<u32>),
    ) -> usize {
        self.route(table, rows, sides);
        spare.resize(spare.len().max(rows.len()), 0);
        let mut n_left = 0;
        for (position, &side) in sides.iter().enumerate() {
            let row = rows[position];
            (rows[n_left], spare[position - n_left]) = (row, row);
            n_left += usize::from(side == Side::Left);
        }
        let n_right = rows.len() - n_left;
        rows[n_left..].copy_from_slice(&spare[..n_right]);
        n_left
    }

    pub fn surrogates(&self) -> &[Surrogate] {
        self.surrogates.as_ref().map_or(&[], |surrogates| &surrogates.ranked)
    }

    /// How many of the table's `rows` would go the other way if they were rounded to float32.
    pub fn count_float32_misplaced(&self, table: &Table, rows: &[u32]) -> u32 {
        let is_misplaced = |&&row: &&u32| {
            let value = table.value(row as usize, self.feature as usize);
            self.question.side(value) != self.question.side(f64::from(value as f32))
        };
        rows.iter().filter(is_misplaced).count() as u32
    }

    /// Where a row goes that the question cannot place, or `None` if surrogates must be asked.
    #[inline]
    pub fn unplaced_side(&self) -> Option<Side> {
        self.surrogates().is_empty().then_some(self.missing)
    }

    /// The whole rule as one comparison, if it has no levels and no surrogates.
    #[inline]
    pub fn as_threshold(&self) -> Option<Threshold> {
        match self.question {
            Question::AtMost(value) if self.surrogates().is_empty() => {
                Some(Threshold { value, missing: self.missing })
            }
            _ => None,
        }
    }
}

/// A rule that is one comparison, which a loop can apply without branching.
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    pub value: f64,
    pub missing: Side,
}

impl Threshold {
    #[inline]
    pub fn side(self, value: f64) -> Side {
        Side::right_if((value > self.value) | (value.is_nan() & (self.missing == Side::Right)))
    }
}
