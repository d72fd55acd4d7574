//! The one cut that the random splitter tries in a column.

use super::{Gap, Moves};
use crate::criterion::Cursor;
use crate::random::Random;
use crate::runtime::simd::vectorized_if_long;
use crate::tree::{Side, Threshold};

/// A column's values in a node, in any order, and a number of zeros that are left out.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub listed: &'a [f64],
    pub n_zeros: usize,
}

impl Values<'_> {
    /// The least and the greatest of the values that `select` leaves other than NaN.
    #[inline]
    fn extremes(self, select: impl Fn(f64) -> f64) -> (f64, f64) {
        let start = if self.n_zeros > 0 { select(0.0) } else { f64::NAN };
        let widen = |(lowest, highest): (f64, f64), &value| {
            (lowest.min(select(value)), highest.max(select(value)))
        };
        vectorized_if_long(
            self.listed.len(),
            #[inline(always)]
            || self.listed.iter().fold((start, start), widen),
        )
    }

    /// A threshold drawn evenly from the finite range, with a side for missing rows, and
    /// whether there are any. A constant column has none.
    #[inline]
    pub fn draw_threshold(self, mut random: Random) -> Option<(Threshold, bool)> {
        let (lowest, highest) =
            self.extremes(|value| if value.is_finite() { value } else { f64::NAN });
        let has_missing = self.listed.iter().fold(false, |found, value| found | value.is_nan());
        let side = if random.below(2) == 0 { Side::Left } else { Side::Right };
        let (value, missing) = if lowest < highest {
            let share = random.fraction();
            let drawn = lowest * (1.0 - share) + highest * share + 0.0;
            (if (lowest..highest).contains(&drawn) { drawn } else { lowest }, side)
        } else {
            match self.extremes(|value| value) {
                (lowest, highest) if lowest < highest => (lowest, side),
                _ if has_missing => (f64::INFINITY, Side::Right),
                _ => return None,
            }
        };
        Some((Threshold { value, missing }, has_missing))
    }

    /// The values on either side of a threshold.
    pub fn gap_around(self, threshold: f64) -> Gap {
        let (_, lower) = self.extremes(|value| if value <= threshold { value } else { f64::NAN });
        let (upper, _) = self.extremes(|value| if value > threshold { value } else { f64::NAN });
        if upper.is_nan() { Gap::ABOVE_ALL } else { Gap { lower, upper } }
    }
}

/// A cut already made, given as the rows on one `side` of it.
pub struct OneCut<'a, P, F> {
    pub place: P,
    pub side: Side,
    pub positions: &'a [u32],
    /// Missing rows that are left to surrogates. Any others have their side already.
    pub skipped: &'a [u32],
    pub sample_at: F,
}

impl<K: Cursor, P: Copy, F: Fn(usize) -> K::Sample> Moves<K> for OneCut<'_, P, F> {
    type Place = P;

    fn has_missing(&self) -> bool {
        !self.skipped.is_empty()
    }

    fn take_missing(&self, cursor: &mut K) {
        self.skipped
            .iter()
            .for_each(|&position| cursor.take_row((self.sample_at)(position as usize)));
    }

    #[inline]
    fn take_present(&self, _: Option<Side>, cursor: &mut K, mut at_cut: impl FnMut(&mut K, P)) {
        self.positions
            .iter()
            .for_each(|&position| cursor.take_row((self.sample_at)(position as usize)));
        if self.side == Side::Right {
            cursor.mirror();
        }
        if !cursor.rows().contains(&0) {
            at_cut(cursor, self.place);
        }
    }
}
