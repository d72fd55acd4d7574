//! Screening a column of many ranks. Cuts between buckets of ranks are scored, and a bucket is
//! opened later if a bound says that it must be.

use fearless_simd::{f32x16, prelude::*, u32x16};

use super::{Cuts, MOST_BUCKETS, Rows, STRIDE, Screen, as_float};
use crate::runtime::simd::set_bits;
use crate::search::in_place::LANES;
use crate::search::in_place::entropy::bits;

const ROWS_PER_BUCKET: usize = 2;

/// A bucket of one column, inside which a cut might gain as much as `bound`.
#[derive(Clone, Copy)]
pub struct Bucket {
    pub division: Buckets,
    pub number: u32,
    /// Where its sums start in [`Screen::sums_below`].
    pub(super) below: u32,
    pub(super) bound: f32,
}

/// How the keys of some rows were put in buckets.
#[derive(Clone, Copy, PartialEq)]
pub struct Buckets {
    pub slot: u32,
    /// The caller's name for those rows.
    pub part: u32,
    pub lowest: u32,
    pub shift: u32,
}

impl Screen {
    #[inline(always)]
    pub(super) fn add_buckets<S: Simd>(
        &mut self,
        simd: S,
        slot: u32,
        rows: Rows,
        [lowest, highest]: [u32; 2],
        below: usize,
    ) {
        let (n_rows, span) = (rows.counts.len(), highest - lowest);
        let most_buckets = (n_rows / ROWS_PER_BUCKET).clamp(LANES, MOST_BUCKETS);
        let shift = (span / most_buckets as u32 + 1).next_power_of_two().ilog2();
        let n_buckets = (span >> shift) as usize + 1;
        self.bucket_of_row.resize(self.bucket_of_row.len().max(n_rows), 0);
        for (bucket, key) in self.bucket_of_row.iter_mut().zip(&rows.keys[..n_rows]) {
            *bucket = ((key - lowest) >> shift) as u16;
        }
        self.sum_buckets(simd, rows, n_buckets, below);

        let division = Buckets { slot, part: rows.part, lowest, shift };
        let lane_numbers = u32x16::from_fn(simd, |lane| lane as u32);
        for first in (0..n_buckets).step_by(LANES) {
            let (start, end) = (self.cuts(simd, first), self.cuts(simd, first + 1));
            let has_rows = end.left_weights.simd_gt(start.left_weights);
            let first_keys = ((lane_numbers + first as u32) << shift) + lowest;
            self.note(slot, end, first_keys + ((1 << shift) - 1), has_rows);
            if shift == 0 {
                continue;
            }
            let bounds = match self.class_weights.is_empty() {
                true => self.bounds(simd, first, start, end),
                false => self.entropy_bounds(start, end),
            };
            let may_win =
                bounds.simd_ge(self.floor) & has_rows & end.is_allowed[0] & start.is_allowed[1];
            for lane in set_bits(may_win.to_bitmask()) {
                let (number, below) = (first + lane, self.sums_below.len() as u32);
                self.sums_below
                    .extend((0..=self.n_lines).map(|line| self.sums[line * STRIDE + number]));
                self.buckets.push(Bucket {
                    division,
                    number: number as u32,
                    below,
                    bound: bounds[lane],
                });
            }
        }
    }

    /// Fills each line with the sums to the left of every edge, from the first bucket's start on.
    #[inline(always)]
    fn sum_buckets<S: Simd>(&mut self, simd: S, rows: Rows, n_buckets: usize, below: usize) {
        let (counts_rows, is_numeric) = (self.limits.rows > 1, rows.ends.is_empty());
        let lines = &mut self.sums.as_chunks_mut::<STRIDE>().0[..self.n_lines + 2];
        let is_used =
            |line: usize| [true, counts_rows, is_numeric][(line + 1).saturating_sub(self.n_lines)];
        let (n_vectors, zero) = (n_buckets.div_ceil(LANES), u32x16::splat(simd, 0));
        for (_, line) in lines.iter_mut().enumerate().filter(|(line, _)| is_used(*line)) {
            for sums in line[1..].chunks_exact_mut(LANES).take(n_vectors) {
                zero.store_slice(sums);
            }
        }
        let buckets = &self.bucket_of_row[..rows.counts.len()];
        let add = |line: &mut [u32; STRIDE], bucket: u16, term: u32| {
            let sum = &mut line[1 + usize::from(bucket) % MOST_BUCKETS];
            *sum = sum.wrapping_add(term);
        };
        if let ([counts, deviations, _, squares], true) = (&mut *lines, is_numeric) {
            let terms = rows.counts.iter().zip(rows.deviations).zip(rows.squares);
            for (&bucket, ((&count, &deviation), &square)) in buckets.iter().zip(terms) {
                add(counts, bucket, count);
                add(deviations, bucket, deviation);
                add(squares, bucket, square);
            }
        }
        for (line, class) in lines.iter_mut().zip(rows.by_class()) {
            for (&bucket, &count) in buckets[class.clone()].iter().zip(&rows.counts[class]) {
                add(line, bucket, count);
            }
        }
        if counts_rows {
            buckets.iter().for_each(|&bucket| add(&mut lines[self.n_lines], bucket, 1));
        }
        for (number, line) in lines.iter_mut().enumerate().filter(|(line, _)| is_used(*line)) {
            // Squares are needed only within a bucket, so they may start anywhere.
            let mut total = self.sums_below[below + number.min(self.n_lines)];
            line[0] = total;
            for sums in line[1..].chunks_exact_mut(LANES).take(n_vectors) {
                let mut running = u32x16::from_slice(simd, sums);
                running += running.shift_elements_right::<1>(0);
                running += running.shift_elements_right::<2>(0);
                running += running.shift_elements_right::<4>(0);
                running += running.shift_elements_right::<8>(0);
                (running + total).store_slice(sums);
                total = total.wrapping_add(running[LANES - 1]);
            }
        }
    }

    /// A line's sums within each of sixteen buckets.
    #[inline(always)]
    fn inside<S: Simd>(&self, simd: S, line: usize, first: usize) -> f32x16<S> {
        as_float(self.line(simd, line, first + 1) - self.line(simd, line, first))
    }

    /// The same as [`Self::bounds`], for entropy. A bucket's row costs at least what it would on the
    /// side where its class is commoner, were that side to take that class alone from the bucket.
    #[inline(always)]
    fn entropy_bounds<S: Simd>(&self, start: Cuts<S>, end: Cuts<S>) -> f32x16<S> {
        let (simd, mut bounds) = (start.imbalance.simd, self.entropy_gains(start, end));
        for (line, &weight) in self.class_weights.iter().enumerate() {
            let before = as_float(self.line(simd, line, start.first));
            let through = as_float(self.line(simd, line, end.first));
            let (inside, onwards) = (through - before, -before + weight);
            let on_left = bits(inside, through, start.sides[0] + inside);
            bounds -= on_left.min(bits(inside, onwards, end.sides[1] + inside));
        }
        bounds + self.tolerance
    }

    /// At least the gain of any cut inside each of sixteen buckets, which lie between two edges.
    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S, first: usize, start: Cuts<S>, end: Cuts<S>) -> f32x16<S> {
        let (weight, zero) = (end.sides[0] - start.sides[0], f32x16::splat(simd, 0.0));
        // The squares of the bucket's own imbalance, and its squared error.
        let (mut drift, mut spread) = (zero, zero);
        for (line, &mean) in (self.first_scored..).zip(&self.means) {
            let sum = self.inside(simd, line, first);
            drift += (sum - weight * mean) * (sum - weight * mean);
            spread += match self.square_unit {
                0.0 => sum * (weight - sum) / weight,
                unit => (self.inside(simd, self.n_lines + 1, first) * (unit * 1.0001)
                    - sum * sum / weight)
                    .max(0.0),
            };
        }
        // By Cauchy-Schwarz, D strays only so far from the line between its values at the edges.
        let reach = start.imbalance.sqrt().max(end.imbalance.sqrt())
            + (weight * spread).sqrt() * 0.5
            + self.slack[0];
        let fewest_pairs = (start.sides[0] * start.sides[1]).min(end.sides[0] * end.sides[1]);
        let by_reach = reach * reach / fewest_pairs.max(1e-9);
        // Near the ends it is tighter to let the cut remove all of the bucket's own error.
        let sizes = [start.imbalance.sqrt() + self.slack[0], end.imbalance.sqrt() + self.slack[0]];
        let explained = sizes[0] * sizes[0] / start.sides[0].max(1.0)
            + sizes[1] * sizes[1] / end.sides[1].max(1.0);
        by_reach.min((explained + drift / weight + spread) / self.weight as f32) * 1.0001
    }
}
