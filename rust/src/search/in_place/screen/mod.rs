//! Finding, in single precision and without sorting, the few cuts that could be a node's best.
//!
//! Where a column has few candidate cuts, each vector lane holds one, and a pass over the rows
//! adds each row to the lanes at or above its rank. Otherwise ranks are put in [`buckets`].

mod buckets;

use std::ops::Range;

use fearless_simd::{f32x16, i32x16, mask32x16, prelude::*, u32x16};

use super::entropy::{LOG_ERROR, bits};
use super::targets::Targets;
use super::{LANES, LeafLimits};
use crate::params::GAIN_TOLERANCE;
use crate::runtime::simd::set_bits;
pub use buckets::{Bucket, Buckets};

/// Up to this many rows, or ranks, every cut gets a lane.
pub const LANE_ROWS: usize = 128;
const LANE_RANKS: usize = 32;
pub const MOST_BUCKETS: usize = 2048;
/// The length of a line of sums: one before the first bucket, one for each, and padding.
const STRIDE: usize = MOST_BUCKETS + 2 * LANES;

/// A cut that sends left the rows of column `slot` whose key is at most `key`.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub slot: u32,
    pub key: u32,
    left_weight: u32,
    gain: f32,
}

/// Some of a node's rows, which may be all. `keys` is padded with [`LANES`] more of the same.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub keys: &'a [u32],
    pub counts: &'a [u32],
    pub deviations: &'a [u32],
    pub squares: &'a [u32],
    /// See [`Buckets::part`].
    pub part: u32,
    /// Where each of the node's classes ends.
    pub ends: &'a [u32],
}

impl Rows<'_> {
    #[inline(always)]
    fn by_class(&self) -> impl Iterator<Item = Range<usize>> {
        self.ends
            .iter()
            .scan(0, |start, &end| Some(std::mem::replace(start, end as usize)..end as usize))
    }
}

/// A *line* is a sum that is kept for every cut: each class's counts, or else the counts and the
/// deviations. Gains here are Σ D² / (L R), where the sides weigh L and R, and D is how far a line's sum on the
/// left is from its expected share. That is in proportion to the true gain.
/// Under entropy they are the true gains, in bits.
#[derive(Default)]
pub struct Screen {
    pub candidates: Vec<Candidate>,
    pub buckets: Vec<Bucket>,
    /// No cut below this can tie with the best.
    floor: f32,
    /// The most that rounding can move D, and apart from that the square root of a gain.
    slack: [f32; 2],
    tolerance: f32,
    /// Under entropy, each class's weight. Otherwise it is empty.
    class_weights: Vec<f32>,
    loss: f32,
    weight: u32,
    n_rows: u32,
    limits: LeafLimits,
    n_lines: usize,
    /// The mean of each line that counts towards the gain, from `first_scored` on.
    means: Vec<f32>,
    first_scored: usize,
    /// What a coarse square stands for; zero for classes, whose squares follow from their counts.
    square_unit: f32,
    /// Each line's sums for each cut. Two more lines follow, for the rows and the squares.
    sums: Vec<u32>,
    bucket_of_row: Vec<u16>,
    /// For each of the `buckets`: every line's sum for the lesser keys, and then their rows.
    sums_below: Vec<u32>,
}

/// Sixteen cuts.
#[derive(Clone, Copy)]
struct Cuts<S: Simd> {
    /// Where their sums start in each line.
    first: usize,
    left_weights: u32x16<S>,
    /// The weight on each side.
    sides: [f32x16<S>; 2],
    /// Σ D².
    imbalance: f32x16<S>,
    /// Whether each side is large enough for a leaf.
    is_allowed: [mask32x16<S>; 2],
}

impl Screen {
    pub fn reset(&mut self, node: &Targets, limits: LeafLimits) {
        let weight = f64::from(node.weight);
        self.candidates.clear();
        self.buckets.clear();
        self.means.clear();
        self.sums_below.clear();
        self.sums_below.resize(node.classes.len().max(2) + 1, 0);
        (self.weight, self.n_rows, self.limits) = (node.weight, node.rows.len() as u32, limits);
        if node.classes.is_empty() {
            self.means.push(node.coarse_mean);
            (self.n_lines, self.first_scored, self.square_unit) = (2, 1, node.square_unit as f32);
        } else {
            // Of two classes, the second says it all.
            (self.n_lines, self.square_unit) = (node.classes.len(), 0.0);
            self.first_scored = usize::from(self.n_lines == 2);
            let scored = &node.classes[self.first_scored..];
            self.means.extend(scored.iter().map(|class| class.weight as f32 / node.weight as f32));
        }
        self.slack = node.slack();
        self.tolerance = (2.0 * GAIN_TOLERANCE * node.loss / weight) as f32;
        self.class_weights.clear();
        if node.by_entropy() {
            self.class_weights.extend(node.classes.iter().map(|class| class.weight as f32));
            self.loss = node.loss as f32;
            // This is how far a gain can be out, which leaves room for the ties' tolerance.
            let n_terms = 2.0 * self.n_lines as f32;
            self.tolerance = LOG_ERROR * (weight as f32 + self.loss * (2.0 + n_terms / 8.0));
        }
        self.floor = -1.0;
        self.sums.resize(self.sums.len().max((self.n_lines + 2) * STRIDE), 0);
    }

    /// Drops the candidates and the buckets that have fallen behind.
    #[inline]
    pub fn drop_losers(&mut self) {
        let floor = self.floor;
        self.candidates.retain(|candidate| candidate.gain >= floor);
        self.buckets.retain(|bucket| bucket.bound >= floor);
    }

    /// Screens the cuts among `rows`, whose least and greatest keys are the `range`. They are the
    /// whole node, or the rows of some buckets, of which `first` is the lowest.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        slot: u32,
        rows: Rows,
        range: [u32; 2],
        first: Option<&Bucket>,
    ) {
        let below = first.map_or(0, |bucket| bucket.below as usize);
        let (n_rows, n_cuts) = (rows.counts.len(), (range[1] - range[0]) as usize);
        if n_rows > LANE_ROWS && n_cuts > LANE_RANKS {
            return self.add_buckets(simd, slot, rows, range, below);
        }
        let lane_numbers = u32x16::from_fn(simd, |lane| lane as u32);
        for first in (0..n_rows.min(n_cuts)).step_by(LANES) {
            let keys = match n_cuts < n_rows {
                true => (lane_numbers + (range[0] + first as u32)).min(range[1] - 1),
                false => u32x16::from_slice(simd, &rows.keys[first..first + LANES]),
            };
            self.sum_in_lanes(simd, keys, rows, below);
            self.note(slot, self.cuts(simd, 0), keys, mask32x16::splat(simd, true));
        }
    }

    #[inline(always)]
    fn sum_in_lanes<S: Simd>(&mut self, simd: S, cut_keys: u32x16<S>, rows: Rows, below: usize) {
        let (sums, below) = (self.sums.as_chunks_mut::<STRIDE>().0, &self.sums_below[below..]);
        let (keys, zero) = (&rows.keys[..rows.counts.len()], u32x16::splat(simd, 0));
        if rows.ends.is_empty() {
            let mut pair = [zero; 2];
            for ((&key, &count), &deviation) in keys.iter().zip(rows.counts).zip(rows.deviations) {
                pair = [
                    add_left(pair[0], cut_keys.simd_ge(key), count),
                    add_left(pair[1], cut_keys.simd_ge(key), deviation),
                ];
            }
            (pair[0] + below[0]).store_slice(&mut sums[0][..LANES]);
            (pair[1] + below[1]).store_slice(&mut sums[1][..LANES]);
        }
        for (line, class) in rows.by_class().enumerate() {
            // Two sums, so that neither waits for its own last addition.
            let mut pair = [zero; 2];
            for (&key, &count) in keys[class.clone()].iter().zip(&rows.counts[class]) {
                pair = [pair[1], add_left(pair[0], cut_keys.simd_ge(key), count)];
            }
            (pair[0] + pair[1] + below[line]).store_slice(&mut sums[line][..LANES]);
        }
        if self.limits.rows > 1 {
            let mut n_rows = zero;
            for &key in keys {
                n_rows = add_left(n_rows, cut_keys.simd_ge(key), 1);
            }
            (n_rows + below[self.n_lines]).store_slice(&mut sums[self.n_lines][..LANES]);
        }
    }

    #[inline(always)]
    fn line<S: Simd>(&self, simd: S, line: usize, first: usize) -> u32x16<S> {
        u32x16::from_slice(simd, &self.sums[line * STRIDE + first..][..LANES])
    }

    #[inline(always)]
    fn cuts<S: Simd>(&self, simd: S, first: usize) -> Cuts<S> {
        let mut left_weights = self.line(simd, 0, first);
        if self.square_unit == 0.0 {
            for line in 1..self.n_lines {
                left_weights += self.line(simd, line, first);
            }
        }
        let right_weights = u32x16::splat(simd, self.weight) - left_weights;
        let sides = [as_float(left_weights), as_float(right_weights)];
        let mut imbalance = f32x16::splat(simd, 0.0);
        for (line, &mean) in (self.first_scored..).zip(&self.means) {
            let excess = as_float(self.line(simd, line, first)) - sides[0] * mean;
            imbalance += excess * excess;
        }
        let mut is_allowed =
            [left_weights.simd_ge(self.limits.weight), right_weights.simd_ge(self.limits.weight)];
        if self.limits.rows > 1 {
            let left_rows = self.line(simd, self.n_lines, first);
            is_allowed[0] &= left_rows.simd_ge(self.limits.rows);
            is_allowed[1] &= left_rows.simd_le(self.n_rows - self.limits.rows);
        }
        Cuts { first, left_weights, sides, imbalance, is_allowed }
    }

    /// Raises the floor by these cuts, and keeps those that reach it.
    #[inline(always)]
    fn note<S: Simd>(&mut self, slot: u32, cuts: Cuts<S>, keys: u32x16<S>, is_cut: mask32x16<S>) {
        let (size, inverse) = (cuts.imbalance.sqrt(), (cuts.sides[0] * cuts.sides[1]).recip());
        let gains = match self.class_weights.is_empty() {
            true => (size + self.slack[0]) * (size + self.slack[0]) * inverse,
            false => self.entropy_gains(cuts, cuts),
        };
        let may_win = gains.simd_ge(self.floor) & is_cut & cuts.is_allowed[0] & cuts.is_allowed[1];
        if may_win.all_false() {
            return;
        }
        let zero = f32x16::splat(gains.simd, 0.0);
        let surely_gained = if self.class_weights.is_empty() {
            let least = (size - self.slack[0]).max(0.0);
            let best = may_win.select(least * least * inverse, zero).reduce_max();
            let relative_error = (self.n_lines + 8) as f32 * f32::EPSILON;
            (best.sqrt() * (1.0 - relative_error) - 2.0 * self.slack[1]).max(0.0).powi(2)
        } else {
            may_win.select(gains, zero).reduce_max() - self.tolerance
        };
        self.floor = self.floor.max(surely_gained - self.tolerance);
        for lane in set_bits((gains.simd_ge(self.floor) & may_win).to_bitmask()) {
            let left_weight = cuts.left_weights[lane];
            let mut own = self.candidates.iter().rev().take(4).filter(|other| other.slot == slot);
            if !own.any(|other| other.left_weight == left_weight) {
                self.candidates.push(Candidate {
                    slot,
                    key: keys[lane],
                    left_weight,
                    gain: gains[lane],
                });
            }
        }
    }

    /// What is gained if the rows between `start` and `end` are left out.
    #[inline(always)]
    fn entropy_gains<S: Simd>(&self, start: Cuts<S>, end: Cuts<S>) -> f32x16<S> {
        let simd = start.imbalance.simd;
        let mut gains = f32x16::splat(simd, self.loss);
        for (line, &weight) in self.class_weights.iter().enumerate() {
            let left = as_float(self.line(simd, line, start.first));
            let right = -as_float(self.line(simd, line, end.first)) + weight;
            gains -= bits(left, left, start.sides[0]) + bits(right, right, end.sides[1]);
        }
        gains
    }
}

/// Adds a row's `term` to the lanes in which it `is_left`. It is not a closure, which might not be
/// inlined, and would then lose the vector instructions.
#[inline(always)]
pub fn add_left<S: Simd>(sums: u32x16<S>, is_left: mask32x16<S>, term: u32) -> u32x16<S> {
    sums + is_left.select(u32x16::splat(sums.simd, term), u32x16::splat(sums.simd, 0))
}

#[inline(always)]
pub fn as_float<S: Simd>(sums: u32x16<S>) -> f32x16<S> {
    let signed: i32x16<S> = sums.cast_signed();
    signed.to_float()
}
