//! What makes a cut admissible.

use crate::criterion::{Cursor, Predictions};
use crate::tree::Side;

/// The limits on the cuts of one column in one node.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The fewest rows in a leaf; at least one.
    pub rows: usize,
    /// The least weight in a leaf.
    pub weight: f64,
    pub monotone: Option<Monotone>,
    /// Whether cuts are judged on the rows that have a value, leaving the rest to surrogates.
    pub skips_missing: bool,
    /// See [`Params::allows_zero_rates`](crate::params::Params::allows_zero_rates).
    pub allows_zero_rates: bool,
}

/// A demand that predictions rise, or fall, with a feature.
#[derive(Clone, Copy, Debug)]
pub struct Monotone {
    pub is_rising: bool,
    /// The least and greatest that either side may predict.
    pub range: [f64; 2],
}

impl Limits {
    #[inline]
    pub fn allow(&self, cursor: &impl Cursor) -> bool {
        self.allow_size(cursor, Side::Left)
            && self.allow_size(cursor, Side::Right)
            && self.allow_values(cursor)
            && self.monotone.is_none_or(|monotone| monotone.allows(cursor.predictions()))
    }

    /// Whether each side has a value that it could predict.
    #[inline]
    pub fn allow_values(&self, cursor: &impl Cursor) -> bool {
        cursor.is_valid() || self.allows_zero_rates
    }

    #[inline]
    pub fn allow_size(&self, cursor: &impl Cursor, side: Side) -> bool {
        cursor.rows()[side as usize] >= self.rows
            && (self.weight == 0.0 || cursor.weights()[side as usize] >= self.weight)
    }
}

impl Monotone {
    fn allows(self, predictions: Predictions) -> bool {
        let rising = if self.is_rising { predictions } else { predictions.mirrored() };
        rising.rise() && predictions.are_within(self.range)
    }
}
