//! The one cut that the random splitter tries in a column.

use std::hint::select_unpredictable;

use super::{Gap, Moves};
use crate::criterion::Cursor;
use crate::random::Random;
use crate::runtime::simd::{MOST_LANES, vectorized, vectorized_if_long};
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
    pub fn draw_threshold(self, mut random: Random) -> Option<Threshold> {
        let missing = Side::right_if(random.below(2) == 1);
        match self {
            Self { finite: [lowest, highest], .. } if lowest < highest => {
                let share = random.fraction();
                let drawn = lowest * (1.0 - share) + highest * share + 0.0;
                Some(Threshold {
                    value: if (lowest..highest).contains(&drawn) { drawn } else { lowest },
                    missing,
                })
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

impl Values<'_> {
    /// The least of the values as `low` gives them, and the greatest as `high` does. NaN is ignored.
    #[inline]
    fn range(self, low: impl Fn(f64) -> f64, high: impl Fn(f64) -> f64) -> [f64; 2] {
        let widen = |[lowest, highest]: [f64; 2], [low, high]: [f64; 2]| {
            [if low < lowest { low } else { lowest }, if high > highest { high } else { highest }]
        };
        let (empty, both) =
            ([f64::INFINITY, f64::NEG_INFINITY], |&value: &f64| [low(value), high(value)]);
        let mut range = if self.n_zeros > 0 { widen(empty, both(&0.0)) } else { empty };
        let mut rest = self.listed;
        if rest.len() >= 4 * MOST_LANES {
            let vectors;
            (vectors, rest) = rest.as_chunks::<MOST_LANES>();
            let [mut lowest, mut highest] = empty.map(|end| [end; MOST_LANES]);
            vectorized!(for values in vectors {
                for (lane, value) in values.iter().enumerate() {
                    [lowest[lane], highest[lane]] =
                        widen([lowest[lane], highest[lane]], both(value));
                }
            });
            range = lowest.into_iter().zip(highest).map(<[f64; 2]>::from).fold(range, widen);
        }
        rest.iter().map(both).fold(range, widen)
    }

    #[inline]
    pub fn extremes(self) -> Extremes {
        let all = self.range(|value| value, |value| value);
        let if_finite = |value: f64| if value.is_finite() { value } else { f64::NAN };
        let finite = if all.iter().all(|end| end.is_finite()) {
            all
        } else {
            self.range(if_finite, if_finite)
        };
        let has_missing = vectorized_if_long(
            self.listed.len(),
            #[inline(always)]
            || self.listed.iter().fold(false, |found, value| found | value.is_nan()),
        );
        Extremes { finite, all, has_missing }
    }

    /// The values on either side of a threshold.
    #[inline]
    pub fn gap_around(self, threshold: f64) -> Gap {
        let [upper, lower] = self.range(
            |value| select_unpredictable(value > threshold, value, f64::INFINITY),
            |value| select_unpredictable(value <= threshold, value, f64::NEG_INFINITY),
        );
        if threshold == f64::INFINITY { Gap::ABOVE_ALL } else { Gap { lower, upper } }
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
