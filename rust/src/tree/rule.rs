//! The routing rule: which way a row goes at a split.

use std::iter::once;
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

    /// Each of the `rows`' answers. They are read in one loop, so that the waits for them overlap.
    fn sides(&self, table: &Table, feature: u32, rows: &[u32]) -> Vec<Option<Side>> {
        let (mut values, mut sides) = (Vec::new(), Vec::with_capacity(rows.len()));
        table.gather(feature as usize, rows, &mut values);
        sides.extend(values.into_iter().map(|value| self.side(value)));
        sides
    }

    /// Drops the `rows` that it can place.
    pub fn keep_unplaced(&self, table: &Table, feature: u32, rows: &mut Vec<u32>) {
        let sides = self.sides(table, feature, rows);
        keep_unplaced(rows, &sides);
    }
}

/// Drops the `items` that have one of these `sides`, without a branch.
fn keep_unplaced(items: &mut Vec<u32>, sides: &[Option<Side>]) {
    let mut n_kept = 0;
    for (position, side) in sides.iter().enumerate() {
        items[n_kept] = items[position];
        n_kept += usize::from(side.is_none());
    }
    items.truncate(n_kept);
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
    /// One that has no surrogates, and was not set by hand.
    #[inline]
    pub fn new(feature: u32, question: Question, missing: Side) -> Self {
        Self { feature, question, missing, surrogates: None, is_pinned: false }
    }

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
            self.route_in_turn(table, rows, sides);
        }
    }

    /// Asks one question at a time of all the rows that are still unplaced.
    fn route_in_turn(&self, table: &Table, rows: &[u32], sides: &mut Vec<Side>) {
        let (mut positions, mut rows) = (Vec::from_iter(0..rows.len() as u32), rows.to_vec());
        sides.resize(rows.len(), self.missing);
        let others = self.surrogates().iter().map(|it| (it.feature, &it.question, it.is_reversed));
        for (feature, question, is_reversed) in
            once((self.feature, &self.question, false)).chain(others)
        {
            if rows.is_empty() {
                break;
            }
            let answers = question.sides(table, feature, &rows);
            for (&position, answer) in positions.iter().zip(&answers) {
                sides[position as usize] =
                    answer.map_or(self.missing, |side| side.swapped_if(is_reversed));
            }
            keep_unplaced(&mut positions, &answers);
            keep_unplaced(&mut rows, &answers);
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
