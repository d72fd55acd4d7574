//! A quick bound on each column's best gain, so that most columns need no scan.
//!
//! It serves criteria whose gain is a [`Cursor::score`]'s fall in squared error. A cut after
//! k of n rows, whose centred scores sum to D, then gains D² n / (k (n - k)). That is worked
//! out for every cut in single precision, a vector at a time, with room left for rounding.

use fearless_simd::{Level, dispatch, prelude::*};

use super::PADDING;
use super::order::{ByMember, Entry, count_present, rank};
use crate::criterion::Cursor;

/// Entries summed before any are weighed, few enough to stay in the nearest cache.
const BATCH: usize = 2048;

#[derive(Default)]
pub struct Screen {
    /// Centred scores as integers that sum to exactly zero.
    scores: ByMember,
    /// n / (k (n - k)) at k - 1, and zero where a cut is not allowed.
    factors: Vec<f32>,
    n_rows: usize,
    /// The gain that one squared unit of score stands for.
    unit: f64,
}

/// Running sums of scores through some columns, end to end.
#[derive(Default)]
pub struct Sums(Vec<u32>, Vec<f32>);

impl Screen {
    pub fn prepare<K: Cursor>(&mut self, cursor: &K, samples: &[K::Sample], min_rows: usize) {
        let n_rows = samples.len();
        // Scores' squares sum to the node's loss, so their sizes sum to at most this.
        let total_size = (cursor.node_loss() * n_rows as f64).sqrt();
        let scale = f64::from(1 << 30) / total_size;
        let (scores, mut total) = (self.scores.as_mut_slice(), 0_u32);
        for (score, &sample) in scores.iter_mut().zip(samples) {
            *score = (cursor.score(sample) * scale) as i32 as u32;
            total = total.wrapping_add(*score);
        }
        scores[0] = scores[0].wrapping_sub(total);

        let factor = |left: i32| n_rows as f32 / (left as f32 * (n_rows as i32 - left) as f32);
        self.factors.clear();
        self.factors.resize(min_rows - 1, 0.0);
        self.factors.extend((min_rows as i32..(n_rows + 1 - min_rows) as i32).map(factor));
        self.factors.resize(n_rows + PADDING, 0.0);
        (self.n_rows, self.unit) = (n_rows, (1.0 + 1e-5) / (scale * scale));
    }

    /// Appends a bound for each of the columns whose orders make up `entries`.
    pub fn bound(&self, entries: &[Entry], sums: &mut Sums, bounds: &mut Vec<f64>) {
        dispatch!(Level::new(), simd => {
            for entries in entries.chunks(self.n_rows * (BATCH / self.n_rows).max(1)) {
                self.bound_batch(simd, entries, sums, bounds);
            }
        });
    }

    #[inline(always)]
    fn bound_batch<S: Simd>(
        &self,
        simd: S,
        entries: &[Entry],
        Sums(running, at_cuts): &mut Sums,
        bounds: &mut Vec<f64>,
    ) {
        if running.len() < entries.len() {
            running.resize(entries.len(), 0);
            at_cuts.resize(entries.len() + PADDING, 0.0);
        }
        // Each column's scores sum to zero, so the sum needs no restart between columns.
        let mut sum = 0_u32;
        let mut add = |(running, &entry): (&mut u32, &Entry)| {
            sum = sum.wrapping_add(self.scores.get(entry));
            *running = sum;
        };
        let (eights, rest) = entries.as_chunks::<8>();
        for (running, entries) in running.as_chunks_mut::<8>().0.iter_mut().zip(eights) {
            running.iter_mut().zip(entries).for_each(&mut add);
        }
        running[8 * eights.len()..].iter_mut().zip(rest).for_each(add);
        for ((at_cut, &sum), (&entry, &next)) in
            at_cuts.iter_mut().zip(&*running).zip(entries.iter().zip(&entries[1..]))
        {
            *at_cut = if rank(entry) == rank(next) { f32::NAN } else { sum as i32 as f32 };
        }
        for (start, order) in (0..).step_by(self.n_rows).zip(entries.chunks_exact(self.n_rows)) {
            let (sums, n_present) = (&at_cuts[start..], count_present(order));
            let mut peak = self.peak(simd, sums, n_present, 0, 0.0);
            if (1..self.n_rows).contains(&n_present) {
                // With the missing rows on the left, the sum starts from theirs.
                let missing = -sums[n_present - 1];
                peak = peak.max(self.peak(simd, sums, n_present, self.n_rows - n_present, missing));
            }
            bounds.push(f64::from(peak) * self.unit);
        }
    }

    /// The greatest gain of the first `n_cuts` cuts, with `n_before` rows already on the
    /// left whose scores sum to `before`. A few cuts more may be counted.
    #[inline(always)]
    fn peak<S: Simd>(
        &self,
        simd: S,
        sums: &[f32],
        n_cuts: usize,
        n_before: usize,
        before: f32,
    ) -> f32 {
        // Each score lost under one unit, and the first took up the total lost. Adding
        // `before` may lose the last bit of a number under 2^30.
        let error = (2 * self.n_rows + 256) as f32;
        let lanes = S::f32s::LEN;
        let mut peak = S::f32s::splat(simd, 0.0);
        let vectors = sums.chunks_exact(lanes).zip(self.factors[n_before..].chunks_exact(lanes));
        for (sums, factors) in vectors.take(n_cuts.div_ceil(lanes)) {
            let size = (S::f32s::from_slice(simd, sums) + before).abs() + error;
            let gain = size * size * S::f32s::from_slice(simd, factors);
            peak = gain.simd_gt(peak).select(gain, peak);
        }
        peak.reduce_max()
    }
}
