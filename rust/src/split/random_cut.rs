//! The one cut that the random splitter tries in a column.

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::{Gap, Moves};
use crate::criterion::Cursor;
use crate::random::Random;
use crate::runtime::simd::MOST_LANES;
use crate::tree::{Side, Threshold};

/// A column's values in a node, in any order, and a number of zeros that are left out.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub listed: &'a [f64],
    pub n_zeros: usize,
}

/// A column's least and greatest values in a node. Where it has none, the first is the greater.
#[derive(Clone, Copy)]
pub struct Extremes {
    pub finite: [f64; 2],
    pub all: [f64; 2],
    pub has_missing: bool,
}

impl Extremes {
    /// A threshold drawn evenly from the finite range, with a side for missing rows. A constant
    /// column has none.
    #[inline]
    pub fn draw_threshold(self, random: Random) -> Option<Threshold> {
        let (missing, share) = threshold_lots(random);
        match self {
            Self { finite: [lowest, highest], .. } if lowest < highest => {
                Some(Threshold { value: threshold_between(lowest, highest, share), missing })
            }
            Self { all: [lowest, highest], .. } if lowest < highest => {
                Some(Threshold { value: lowest, missing })
            }
            Self { all: [lowest, highest], has_missing: true, .. } if lowest == highest => {
                Some(Threshold { value: f64::INFINITY, missing: Side::Right })
            }
            _ => None,
        }
    }
}

/// The side for missing rows, and the share of the range that lies below the threshold.
#[inline(always)]
pub fn threshold_lots(mut random: Random) -> (Side, f64) {
    (Side::right_if(random.below(2) == 1), random.fraction())
}

/// The threshold this `share` of the way up a range. It is always below the top.
#[inline(always)]
pub fn threshold_between(lowest: f64, highest: f64, share: f64) -> f64 {
    let drawn = lowest * (1.0 - share) + highest * share + 0.0;
    select_unpredictable((lowest <= drawn) & (drawn < highest), drawn, lowest)
}

impl Values<'_> {
    /// The least value that is at least `from`, the greatest that is at most `to`, and whether any is missing.
    #[inline(always)]
    fn range(self, from: f64, to: f64) -> ([f64; 2], bool) {
        let widen = |([lowest, highest], has_missing): ([f64; 2], bool), &value: &f64| {
            let lowest = select_unpredictable((value >= from) & (value < lowest), value, lowest);
            let highest = select_unpredictable((value <= to) & (value > highest), value, highest);
            ([lowest, highest], has_missing | value.is_nan())
        };
        let found = match self.listed.len() >= 2 * MOST_LANES {
            true => dispatch!(Level::new(), simd => long_range(simd, self.listed, from, to)),
            false => self.listed.iter().fold(([f64::INFINITY, f64::NEG_INFINITY], false), widen),
        };
        if self.n_zeros > 0 { widen(found, &0.0) } else { found }
    }

    #[inline]
    pub fn extremes(self) -> Extremes {
        let (all, has_missing) = self.range(f64::NEG_INFINITY, f64::INFINITY);
        let finite = if all.iter().all(|end| end.is_finite()) {
            all
        } else {
            self.range(f64::MIN, f64::MAX).0
        };
        Extremes { finite, all, has_missing }
    }

    /// The values on either side of a threshold.
    #[inline]
    pub fn gap_around(self, threshold: f64) -> Gap {
        let ([upper, lower], _) = self.range(threshold.next_up(), threshold);
        if threshold == f64::INFINITY { Gap::ABOVE_ALL } else { Gap { lower, upper } }
    }
}

/// [`Values::range`], for values that fill two vectors at least.
#[inline(always)]
fn long_range<S: Simd>(simd: S, values: &[f64], from: f64, to: f64) -> ([f64; 2], bool) {
    let none = f64x8::splat(simd, f64::INFINITY);
    let (mut lowest, mut highest) = ([none; 2], [-none; 2]);
    let mut has_missing = none.is_nan();
    // The last step overlaps the one before, which does extremes no harm.
    for start in (0..values.len()).step_by(2 * MOST_LANES) {
        let pair = &values[start.min(values.len() - 2 * MOST_LANES)..][..2 * MOST_LANES];
        for half in 0..2 {
            let values = f64x8::from_slice(simd, &pair[half * MOST_LANES..][..MOST_LANES]);
            lowest[half] = values.simd_ge(from).select(lowest[half].min(values), lowest[half]);
            highest[half] = values.simd_le(to).select(highest[half].max(values), highest[half]);
            has_missing |= values.is_nan();
        }
    }
    let range = [lowest[0].min(lowest[1]).reduce_min(), highest[0].max(highest[1]).reduce_max()];
    (range, has_missing.any_true())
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
        cursor.take_rows(self.skipped.iter().map(|&at| (self.sample_at)(at as usize)));
    }

    #[inline]
    fn take_present(&self, _: Option<Side>, cursor: &mut K, mut at_cut: impl FnMut(&mut K, P)) {
        cursor.take_rows(self.positions.iter().map(|&at| (self.sample_at)(at as usize)));
        if self.side == Side::Right {
            cursor.mirror();
        }
        if !cursor.rows().contains(&0) {
            at_cut(cursor, self.place);
        }
    }
}
