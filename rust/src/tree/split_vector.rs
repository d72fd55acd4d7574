//! Sixteen walks' splits side by side, so that vector instructions take a step in all of them.
//!
//! Each method is the vector form of one in [`super::splits`], and must route rows as that does.

use fearless_simd::{f64x8, mask32x16, prelude::*, u32x16, u64x8};

use super::PackedSplit;
use super::splits::{
    ASKS_LEVELS, HAS_FULL_RULE, LEFT_IS_SPLIT, LEVEL_GOES_RIGHT, LEVEL_IS_LISTED, LEVELS_PER_BYTE,
    MISSING_GOES_RIGHT, N_FLAGS, RIGHT_IS_SPLIT,
};
use crate::runtime::simd::ROUNDER;

/// A float64 for each walk, which takes two vectors.
pub type Doubles<S> = [f64x8<S>; 2];

#[derive(Clone, Copy)]
pub struct SplitVector<S: Simd> {
    questions: Doubles<S>,
    features_and_flags: u32x16<S>,
    left_leaves: u32x16<S>,
}

impl<S: Simd> SplitVector<S> {
    /// Each split is loaded whole, and the fields are then shuffled apart. That takes half the
    /// loads of reading each field.
    #[inline(always)]
    pub fn gather(simd: S, split_of: impl Fn(usize) -> PackedSplit) -> Self {
        let mut quarters = [u64x8::splat(simd, 0); 4];
        for (first, quarter) in [0, 4, 8, 12].into_iter().zip(&mut quarters) {
            let [a, b, c, d] = [0, 1, 2, 3].map(
                #[inline(always)]
                |walk| split_of(first + walk),
            );
            *quarter = u64x8::load_array(
                simd,
                [
                    a.question, a.details, b.question, b.details, c.question, c.details,
                    d.question, d.details,
                ],
            );
        }
        let (low_questions, low_details) = quarters[0].deinterleave(quarters[1]);
        let (high_questions, high_details) = quarters[2].deinterleave(quarters[3]);
        let (features_and_flags, left_leaves) =
            halves([low_details.bitcast(), high_details.bitcast()]);
        let questions = [low_questions.bitcast(), high_questions.bitcast()];
        Self { questions, features_and_flags, left_leaves }
    }

    #[inline(always)]
    pub fn features(self) -> u32x16<S> {
        self.features_and_flags >> N_FLAGS
    }

    #[inline(always)]
    fn have(self, flag: impl SimdInto<u32x16<S>, S>) -> mask32x16<S> {
        (self.features_and_flags & flag.simd_into(self.left_leaves.simd)).simd_ne(0)
    }

    /// Which values go right, if each whole rule is a threshold.
    #[inline(always)]
    pub fn are_above_thresholds(self, values @ [low, high]: Doubles<S>) -> mask32x16<S> {
        let are_above = low.simd_gt(self.questions[0]).narrow(high.simd_gt(self.questions[1]));
        are_above | (are_missing(values) & self.have(MISSING_GOES_RIGHT))
    }

    /// Each value's entry among its tree's levels, or zero where the question is a threshold.
    #[inline(always)]
    pub fn level_entries(self, [low, high]: Doubles<S>) -> u32x16<S> {
        let (offsets, _) = halves([level_offsets(low), level_offsets(high)]);
        let (firsts, last_offsets) = halves(self.questions);
        let entries = firsts + offsets.min(last_offsets);
        self.have(ASKS_LEVELS).select(entries, u32x16::splat(entries.simd, 0))
    }

    /// Which values go right, given their [`Self::level_entries`] and the bytes that hold those,
    /// and where a split's full rule must decide instead.
    #[inline(always)]
    pub fn answers(
        self,
        values: Doubles<S>,
        entries: u32x16<S>,
        bytes: u32x16<S>,
    ) -> [mask32x16<S>; 2] {
        let bits = bytes >> ((entries & (LEVELS_PER_BYTE as u32 - 1)) << 1);
        let are_levels = self.have(ASKS_LEVELS) & !are_missing(values);
        let go_right = are_levels
            .select((bits & LEVEL_GOES_RIGHT).simd_ne(0), self.are_above_thresholds(values));
        let are_unplaced = are_missing(values) | (are_levels & (bits & LEVEL_IS_LISTED).simd_eq(0));
        [go_right, are_unplaced & self.have(HAS_FULL_RULE)]
    }

    /// Moves each walk to a child, and says which of those are splits. `splits` and `leaves` hold
    /// the two fields of each walk's [`Place`](super::Place).
    #[inline(always)]
    pub fn descend(
        self,
        go_right: mask32x16<S>,
        splits: &mut u32x16<S>,
        leaves: &mut u32x16<S>,
    ) -> mask32x16<S> {
        let simd = splits.simd;
        *splits += go_right.select(self.left_leaves, u32x16::splat(simd, 1));
        *leaves = go_right.select(*leaves + self.left_leaves, *leaves);
        self.have(
            go_right
                .select(u32x16::splat(simd, RIGHT_IS_SPLIT), u32x16::splat(simd, LEFT_IS_SPLIT)),
        )
    }
}

/// The lower and the upper 32 bits of each.
#[inline(always)]
fn halves<S: Simd>([low, high]: Doubles<S>) -> (u32x16<S>, u32x16<S>) {
    low.bitcast::<u32x16<S>>().deinterleave(high.bitcast::<u32x16<S>>())
}

#[inline(always)]
fn are_missing<S: Simd>([low, high]: Doubles<S>) -> mask32x16<S> {
    low.is_nan().narrow(high.is_nan())
}

/// In its lower 32 bits, each level's number plus one. An unknown label, which is negative, has zero.
#[inline(always)]
fn level_offsets<S: Simd>(levels: f64x8<S>) -> f64x8<S> {
    let offsets = levels.simd_ge(0.0).select(levels + 1.0, f64x8::splat(levels.simd, 0.0));
    offsets.min(f64::from(u32::MAX)) + ROUNDER
}
