//! Scoring every cut of a tiny node in single precision, to find the few bipartitions that are
//! worth scoring exactly.
//!
//! The criterion gives each row [`Scores`] whose fall in squared error is the gain. A cut with
//! weight L of W on its left gains Σ D² W / (L (W − L)), where D is a centred series' sum on the left.
//!
//! A node's descendants centre its scores again. Their own would have to wait for their means and
//! variances, which take longer than the search does.

use fearless_simd::{Level, dispatch, f32x16, f64x8, mask32x16, mask64x8, prelude::*, u32x16};

use super::margins::GroupRecord;
use super::values::{LANES, Values};
use super::{MOST_ROWS, RowSet};
use crate::criterion::{Cursor, Scores};
use crate::runtime::simd::set_bits;

/// Fewer rows have just one bipartition.
pub const FEWEST_SCREENED_ROWS: usize = 3;
/// With more than this many nearly tied, it is quicker to scan the columns.
const MOST_BIPARTITIONS: usize = 24;
/// A bound on the rounding error in a gain, as a share of the node's loss, once it is multiplied by
/// the node's weight over its lightest row's.
const ROUNDING: f32 = 1e-5;
/// An ancestor's scores are too coarse for a node with less than this share of its loss.
const LEAST_LOSS: f32 = 1e-6;
/// Rows whose cuts are scored together, so that no addition waits for the last.
const TOGETHER: usize = 4;

type ByRow<T> = [T; MOST_ROWS];

/// Weights are scaled so that the scored node's weight is one, and scores so that its loss is.
#[derive(Default)]
pub struct Screen {
    scores: Scores,
    /// The rows of the node that was last scored.
    scored: RowSet,
    weights: ByRow<f64>,
    /// Each series, for each unit of a row's weight.
    series: Vec<ByRow<f64>>,
    /// In place of any series: the rows of each class, and the square of the score of being in one.
    classes: Vec<RowSet>,
    class_square: f32,
    /// Each series, weighted and centred for the node that is being searched.
    terms: Vec<ByRow<f32>>,
    /// For some cuts, one in each lane: the gain, or -1 if it is not allowed, and the side that
    /// lacks the last row.
    cuts: Vec<([f32; LANES], [RowSet; LANES])>,
}

/// A node, in the units of the [`Screen`].
struct Centred {
    rows: RowSet,
    weights: ByRow<f32>,
    weight: f32,
    lightest: f32,
    loss: f32,
}

impl Screen {
    /// Call this before searching a node that may not descend from the last one scored.
    #[inline]
    pub fn forget_scores(&mut self) {
        self.scored = 0;
    }

    #[inline]
    pub fn has_scores(&self, rows: RowSet) -> bool {
        rows & !self.scored == 0
    }

    /// Takes the scores of the node of these `rows`, and returns whether the criterion has any.
    #[inline]
    pub fn score<K: Cursor>(&mut self, rows: RowSet, cursor: &K, samples: &[K::Sample]) -> bool {
        self.scores.clear();
        self.forget_scores();
        let scores = &mut self.scores;
        if cursor.add_labels(samples, scores) || cursor.add_scores(samples, scores) {
            self.keep_scores(rows, cursor.node_loss());
        }
        self.has_scores(rows)
    }

    fn keep_scores(&mut self, rows: RowSet, node_loss: f64) {
        let (Scores { series, weights, labels, .. }, n_rows) = (&self.scores, rows.count_ones());
        let total = if weights.is_empty() { n_rows.into() } else { weights.iter().sum::<f64>() };
        let (per_weight, scale) = (total.recip(), (total / node_loss).sqrt());
        self.weights = [per_weight; MOST_ROWS];
        set_bits(rows).zip(weights).for_each(|(row, weight)| self.weights[row] *= weight);
        self.series.resize(series.len() / n_rows as usize, [0.0; MOST_ROWS]);
        for (kept, scores) in self.series.iter_mut().zip(series.chunks_exact(n_rows as usize)) {
            set_bits(rows).zip(scores).for_each(|(row, score)| kept[row] = score * scale);
            set_bits(rows).zip(weights).for_each(|(row, weight)| kept[row] /= weight);
        }
        self.terms.resize(self.series.len(), [0.0; MOST_ROWS]);
        self.classes.clear();
        if !labels.is_empty() {
            let (mut by_row, mut rest) = ([0; MOST_ROWS], rows);
            set_bits(rows).zip(labels).for_each(|(row, &label)| by_row[row] = label);
            while let Some(first) = set_bits(rest).next() {
                let alike =
                    (0..MOST_ROWS).map(|row| RowSet::from(by_row[row] == by_row[first]) << row);
                let class = rest & alike.fold(0, |class, row| class | row);
                self.classes.push(class);
                rest ^= class;
            }
        }
        (self.scored, self.class_square) = (rows, (scale * scale) as f32);
    }

    /// Adds the bipartitions that may be the best to `found`, each as the side that lacks the last
    /// row. Returns a share of the node's loss that no other gains, or `None` if it cannot tell
    /// them apart.
    pub fn search(
        &mut self,
        (values, rows): (&Values, RowSet),
        groups: &[GroupRecord],
        min_rows: u32,
        found: &mut Vec<RowSet>,
    ) -> Option<f64> {
        dispatch!(Level::new(), simd => {
            let node = &self.centre(simd, rows);
            let peak = self.score_cuts(simd, values, node, groups, min_rows);
            let rounding = ROUNDING * node.loss * (node.weight / node.lightest);
            let is_clear = node.loss > LEAST_LOSS
                && peak > 4.0 * rounding
                && self.collect(simd, peak - 3.0 * rounding, found);
            is_clear.then(|| f64::from((peak - 2.0 * rounding) / node.loss))
        })
    }

    /// Fills `terms` for the node of these `rows`.
    #[inline(always)]
    fn centre<S: Simd>(&mut self, simd: S, rows: RowSet) -> Centred {
        let (zero, mut lightest) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let (mut weights, mut weight) = ([zero; MOST_ROWS / 8], zero);
        for (part, own) in weights.iter_mut().enumerate() {
            let is_in_node = mask64x8::from_bitmask(simd, (rows >> (8 * part)).into());
            *own = is_in_node.select(f64x8::from_slice(simd, &self.weights[8 * part..][..8]), zero);
            (weight, lightest) = (weight + *own, is_in_node.select(own.min(lightest), lightest));
        }
        let (weight, mut losses) = (weight.reduce_sum(), zero);
        for (series, terms) in self.series.iter().zip(&mut self.terms) {
            let (mut scores, mut total) = (weights, zero);
            for (part, scores) in scores.iter_mut().enumerate() {
                // Rows outside the node may hold anything, even an infinity.
                let kept = f64x8::from_slice(simd, &series[8 * part..][..8]);
                *scores = weights[part].simd_gt(0.0).select(kept, zero);
                total += weights[part] * *scores;
            }
            let mean = total.reduce_sum() * weight.recip();
            for (scores, weights) in scores.iter_mut().zip(weights) {
                let deviations = *scores - mean;
                *scores = weights * deviations;
                losses += *scores * deviations;
            }
            *terms = narrowed(scores);
        }
        let (weights, mut loss) = (narrowed(weights), losses.reduce_sum() as f32);
        let (weight, mut before) = (weight as f32, 0.0);
        for &class in &self.classes {
            let [own] = self.weigh([u32x16::splat(simd, rows)], class & rows, &weights);
            loss += 2.0 * self.class_square / weight * own[0] * before;
            before += own[0];
        }
        Centred { rows, weights, weight, lightest: lightest.reduce_min() as f32, loss }
    }

    /// Fills `cuts`, and returns the greatest gain.
    #[inline(always)]
    fn score_cuts<S: Simd>(
        &mut self,
        simd: S,
        values: &Values,
        node @ &Centred { rows, .. }: &Centred,
        groups: &[GroupRecord],
        min_rows: u32,
    ) -> f32 {
        let (n_rows, last_row) = (rows.count_ones(), rows.ilog2() as usize);
        let (forbidden, none) = (f32x16::splat(simd, -1.0), u32x16::splat(simd, 0));
        let mut peak = forbidden;
        self.cuts.clear();
        for (group, (record, columns)) in groups.iter().zip(&values.groups).enumerate() {
            let missing = u32x16::load_array_ref(simd, &columns.missing) & rows;
            let lacking = missing.simd_ne(0).to_bitmask() & u64::from(record.asked);
            // Missing rows stay on the right, and then join the left.
            for (lanes, with_left) in [(record.asked.into(), none), (lacking, missing)] {
                let is_asked = mask32x16::from_bitmask(simd, lanes);
                let mut unscored = if lanes == 0 { 0 } else { rows };
                while unscored != 0 {
                    let mut lefts = [with_left; TOGETHER];
                    for left in &mut lefts {
                        let row = (unscored | 1 << last_row).trailing_zeros() as usize;
                        *left |= values.at_most(simd, row, group) & rows;
                        unscored &= unscored.wrapping_sub(1);
                    }
                    for (left, gains) in lefts.into_iter().zip(self.gains(node, lefts)) {
                        let n_left = left.count_ones();
                        let is_allowed =
                            n_left.simd_ge(min_rows) & n_left.simd_le(n_rows - min_rows);
                        let gains = (is_asked & is_allowed).select(gains, forbidden);
                        let side = left.simd_ge(1 << last_row).select(left ^ rows, left);
                        self.cuts.push((gains.to_array(), side.to_array()));
                        peak = peak.max(gains);
                    }
                }
            }
        }
        peak.reduce_max()
    }

    /// The gain of taking each of these sets of rows to the left.
    #[inline(always)]
    fn gains<S: Simd>(
        &self,
        node: &Centred,
        lefts: [u32x16<S>; TOGETHER],
    ) -> [f32x16<S>; TOGETHER] {
        let (simd, &Centred { rows, weight, .. }) = (lefts[0].simd, node);
        let left_weights = self.weigh(lefts, rows, &node.weights);
        let mut squares = [f32x16::splat(simd, 0.0); TOGETHER];
        for terms in &self.terms {
            for (total, sum) in squares.iter_mut().zip(sums(lefts, rows, terms)) {
                *total += sum * sum;
            }
        }
        for class in self.classes.iter().map(|class| class & rows).filter(|&class| class != 0) {
            let [whole] = self.weigh([u32x16::splat(simd, rows)], class, &node.weights);
            let sums = self.weigh(lefts, class, &node.weights).into_iter().zip(left_weights);
            for (total, (sum, left)) in squares.iter_mut().zip(sums) {
                let centred = sum - left * (whole * weight.recip());
                *total += centred * centred * self.class_square;
            }
        }
        for (gain, left) in squares.iter_mut().zip(left_weights) {
            *gain *= f32x16::splat(simd, weight) / (left * (weight - left));
        }
        squares
    }

    /// For each lane of each of the `sets`, the weight of those of its rows that are `among` these.
    #[inline(always)]
    fn weigh<S: Simd, const N: usize>(
        &self,
        sets: [u32x16<S>; N],
        among: RowSet,
        weights: &ByRow<f32>,
    ) -> [f32x16<S>; N] {
        if !self.scores.weights.is_empty() {
            return sums(sets, among, weights);
        }
        let mut totals = [f32x16::splat(sets[0].simd, self.weights[0] as f32); N];
        for (total, set) in totals.iter_mut().zip(sets) {
            *total *= (set & among).count_ones().cast_signed().to_float::<f32x16<S>>();
        }
        totals
    }

    /// Adds each bipartition that gains `enough`, unless there are too many.
    #[inline(always)]
    fn collect<S: Simd>(&self, simd: S, enough: f32, found: &mut Vec<RowSet>) -> bool {
        // Many columns may make the same one, so a pass takes the least that has yet to be added.
        let mut previous = 0;
        for _ in 0..MOST_BIPARTITIONS {
            let (mut least, mut greatest) =
                (u32x16::splat(simd, RowSet::MAX), u32x16::splat(simd, 0));
            for (gains, sides) in &self.cuts {
                let sides = u32x16::load_array_ref(simd, sides);
                let is_new =
                    f32x16::load_array_ref(simd, gains).simd_ge(enough) & sides.simd_gt(previous);
                least = is_new.select(least.min(sides), least);
                greatest = is_new.select(greatest.max(sides), greatest);
            }
            previous = least.reduce_min();
            found.push(previous);
            if previous == greatest.reduce_max() {
                return true;
            }
        }
        false
    }
}

#[inline(always)]
fn narrowed<S: Simd>(parts: [f64x8<S>; MOST_ROWS / 8]) -> ByRow<f32> {
    let mut all = [0.0; MOST_ROWS];
    parts[0].narrow(parts[1]).store_slice(&mut all[..LANES]);
    parts[2].narrow(parts[3]).store_slice(&mut all[LANES..]);
    all
}

/// For each lane of each of the `sets`, the sum of the terms of those of its rows that are `among` these.
#[inline(always)]
fn sums<S: Simd, const N: usize>(
    sets: [u32x16<S>; N],
    among: RowSet,
    terms: &ByRow<f32>,
) -> [f32x16<S>; N] {
    let zero = f32x16::splat(sets[0].simd, 0.0);
    let mut totals = [zero; N];
    for row in set_bits(among) {
        let term = f32x16::splat(zero.simd, terms[row % MOST_ROWS]);
        for (total, set) in totals.iter_mut().zip(sets) {
            *total += (set & (1 << row)).simd_ne(0).select(term, zero);
        }
    }
    totals
}
