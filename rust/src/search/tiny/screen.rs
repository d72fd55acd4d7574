//! Scoring every cut of a tiny node in single precision, to find the few bipartitions that are
//! worth scoring exactly.
//!
//! The criterion gives each row [`Scores`] whose fall in squared error is the gain. They are scaled
//! here so that the node's weight and its loss are both one. A cut with weight L on its left then
//! gains Σ D² / (L (1 − L)), where D is a series' sum on the left.

use fearless_simd::{Level, dispatch, f32x16, mask32x16, prelude::*, u32x16};

use super::RowSet;
use super::margins::GroupRecord;
use super::values::{LANES, Values};
use crate::criterion::{Cursor, Scores};
use crate::runtime::simd::set_bits;

/// Fewer rows have so few bipartitions that all are scored exactly.
pub const FEWEST_SCREENED_ROWS: usize = 4;
/// With more than this many nearly tied, it is quicker to scan the columns.
const MOST_BIPARTITIONS: usize = 24;
/// A bound on the rounding error in a scaled gain, once it is multiplied by the node's weight
/// over its lightest row's.
const ROUNDING: f32 = 1e-5;

#[derive(Default)]
pub struct Screen {
    scores: Scores,
    /// Empty if all rows weigh the same.
    weights: Vec<Term>,
    /// The series, end to end.
    terms: Vec<Term>,
    series: Vec<Series>,
    by_class: Vec<(u32, Term)>,
    /// For some cuts, one in each lane: the gain, or -1 if it is not allowed, and the rows on the left.
    cuts: Vec<([f32; LANES], [RowSet; LANES])>,
}

/// A row's bit, and what the row adds to a sum.
type Term = (RowSet, f32);

/// A series for a class lists only that class's rows, so it is centred afterwards.
struct Series {
    n_terms: usize,
    mean: f32,
}

impl Screen {
    /// Returns whether the criterion has scores for this node.
    #[inline]
    pub fn prepare<K: Cursor>(&mut self, cursor: &K, samples: &[K::Sample]) -> bool {
        self.scores.clear();
        cursor.add_labels(samples, &mut self.scores) || cursor.add_scores(samples, &mut self.scores)
    }

    /// Adds the bipartitions that may be the best to `found`, each as the side that lacks the last
    /// row. Returns a gain that no other reaches, or `None` if too many are alike.
    pub fn search(
        &mut self,
        (values, rows, node_loss): (&Values, RowSet, f64),
        groups: &[GroupRecord],
        min_rows: u32,
        found: &mut Vec<RowSet>,
    ) -> Option<f64> {
        dispatch!(Level::new(), simd => {
            let rounding = ROUNDING * self.scale_scores(rows, node_loss);
            let peak = self.score_cuts(simd, values, rows, groups, min_rows);
            let is_clear = peak > 4.0 * rounding && self.collect(simd, rows, peak - 3.0 * rounding, found);
            is_clear.then(|| f64::from(peak - 2.0 * rounding) * node_loss)
        })
    }

    /// Returns how many times the node outweighs its lightest row.
    #[inline(always)]
    fn scale_scores(&mut self, rows: RowSet, node_loss: f64) -> f32 {
        let Self { scores: Scores { series: scores, weights, labels, .. }, terms, series, .. } =
            self;
        let n_rows = rows.count_ones() as usize;
        let (total, lightest) = match weights.is_empty() {
            true => (n_rows as f64, 1.0),
            false => {
                weights.iter().fold((0.0, f64::MAX), |(sum, least), &w| (sum + w, w.min(least)))
            }
        };
        let (bits, scale) =
            (|| set_bits(rows).map(|row| 1 << row), (node_loss * total).sqrt().recip());
        self.weights.clear();
        self.weights
            .extend(bits().zip(&*weights).map(|(bit, weight)| (bit, (weight / total) as f32)));
        terms.clear();
        series.clear();
        for scores in scores.chunks_exact(n_rows) {
            terms.extend(bits().zip(scores).map(|(bit, score)| (bit, (score * scale) as f32)));
            series.push(Series { n_terms: n_rows, mean: 0.0 });
        }
        let weight = |at: usize| weights.get(at).map_or(scale, |weight| weight * scale) as f32;
        let by_class = &mut self.by_class;
        by_class.clear();
        by_class.extend(
            labels
                .iter()
                .zip(bits())
                .enumerate()
                .map(|(at, (&label, bit))| (label, (bit, weight(at)))),
        );
        by_class.sort_unstable_by_key(|&(label, _)| label);
        terms.extend(by_class.iter().map(|&(_, term)| term));
        for class in by_class.chunk_by(|a, b| a.0 == b.0) {
            series.push(Series {
                n_terms: class.len(),
                mean: class.iter().map(|(_, term)| term.1).sum(),
            });
        }
        (total / lightest) as f32
    }

    /// Fills `cuts`, and returns the greatest gain.
    #[inline(always)]
    fn score_cuts<S: Simd>(
        &mut self,
        simd: S,
        values: &Values,
        rows: RowSet,
        groups: &[GroupRecord],
        min_rows: u32,
    ) -> f32 {
        let (n_rows, forbidden) = (rows.count_ones(), f32x16::splat(simd, -1.0));
        let (mut peak, per_row) = (forbidden, (n_rows as f32).recip());
        self.cuts.clear();
        for (group, (record, columns)) in groups.iter().zip(&values.groups).enumerate() {
            let missing = u32x16::load_array_ref(simd, &columns.missing) & rows;
            let lacking = missing.simd_ne(0).to_bitmask() & u64::from(record.asked);
            // Missing rows stay on the right, and then join the left.
            for (lanes, with_left) in
                [(record.asked.into(), u32x16::splat(simd, 0)), (lacking, missing)]
            {
                let is_asked = mask32x16::from_bitmask(simd, lanes);
                for row in set_bits(if lanes == 0 { 0 } else { rows }) {
                    let left = (values.at_most(simd, row, group) & rows) | with_left;
                    let n_left = left.count_ones();
                    let weight = match self.weights.is_empty() {
                        true => n_left.cast_signed().to_float::<f32x16<S>>() * per_row,
                        false => sum(left, &self.weights),
                    };
                    let (mut squares, mut terms) =
                        (f32x16::splat(simd, 0.0), self.terms.as_slice());
                    for &Series { n_terms, mean } in &self.series {
                        let own;
                        (own, terms) = terms.split_at(n_terms);
                        let centred = sum(left, own) - weight * mean;
                        squares += centred * centred;
                    }
                    let is_allowed =
                        is_asked & n_left.simd_ge(min_rows) & (n_left + min_rows).simd_le(n_rows);
                    let gains = is_allowed.select(squares / (weight * (1.0 - weight)), forbidden);
                    self.cuts.push((gains.to_array(), left.to_array()));
                    peak = peak.max(gains);
                }
            }
        }
        peak.reduce_max()
    }

    /// Adds each bipartition that gains `enough`, unless there are too many.
    #[inline(always)]
    fn collect<S: Simd>(
        &self,
        simd: S,
        rows: RowSet,
        enough: f32,
        found: &mut Vec<RowSet>,
    ) -> bool {
        let last_row = 1 << rows.ilog2();
        for (gains, lefts) in &self.cuts {
            let winners = f32x16::load_array_ref(simd, gains).simd_ge(enough).to_bitmask();
            for left in set_bits(winners).map(|lane| lefts[lane % LANES]) {
                let side = if left & last_row == 0 { left } else { rows & !left };
                if !found.contains(&side) {
                    found.push(side);
                }
            }
            if found.len() > MOST_BIPARTITIONS {
                return false;
            }
        }
        true
    }
}

/// For each lane's set of rows, the sum of their terms.
#[inline(always)]
fn sum<S: Simd>(sets: u32x16<S>, terms: &[Term]) -> f32x16<S> {
    // Two sums, so that each addition need not wait for the last.
    let ((pairs, rest), mut sums) = (terms.as_chunks::<2>(), [f32x16::splat(sets.simd, 0.0); 2]);
    for &[first, second] in pairs {
        sums = [add(sums[0], sets, first), add(sums[1], sets, second)];
    }
    if let &[last] = rest {
        sums[0] = add(sums[0], sets, last);
    }
    sums[0] + sums[1]
}

#[inline(always)]
fn add<S: Simd>(sums: f32x16<S>, sets: u32x16<S>, (bit, term): Term) -> f32x16<S> {
    (sets & bit).simd_ne(0).select(sums + term, sums)
}
