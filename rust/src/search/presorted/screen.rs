//! A quick bound on each column's best gain, so that most columns need no scan.
//!
//! The criterion gives each row [`Scores`], in one or more series, whose fall in squared error is
//! at least a cut's gain. If k of n rows go left, and a centred series sums to D there, that fall
//! is Σ D² n / (k (n − k)). It is worked out for every cut in single precision, a vector at a
//! time, with room left for rounding. A column's *peak* is the greatest.
//!
//! Two criteria give each row a label instead: see [`class_squares`] and [`QuantileGains`].

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::class_squares::{self, ClassSquares};
use super::lane_squares::write_lane_squares;
use super::order::{Entry, RANK_STEP, count_present};
use super::quantile_gains::QuantileGains;
use super::series::Series;
use super::{PADDING, level_screen};
use crate::criterion::{Cursor, Scores};
use crate::runtime::simd::{aligned, vectorized, vectorized_if_long};
use crate::split::Limits;

/// Entries that are processed together, few enough to stay in the nearest cache.
const BATCH: usize = 2048;
const TOTAL: f64 = Scores::TOTAL;

#[derive(Default)]
pub struct Screen {
    scores: Scores,
    /// Only the first `n_series` are in use.
    series: Vec<Series>,
    n_series: usize,
    /// Whether the node's `classes` are counted, in place of any series.
    counts_classes: bool,
    classes: Option<ClassSquares>,
    quantiles: Option<QuantileGains>,
    /// Rounded down, so that their sums understate each side.
    weights: Series,
    /// At k - 1: zero if k rows may not go left, or else one, or n / (k (n - k)) without weights.
    factors: Vec<f32>,
    n_rows: usize,
    /// The gain that one unit of a peak stands for.
    unit: f64,
    skips_missing: bool,
}

/// Buffers for one thread, each for some columns end to end.
#[derive(Default)]
pub struct Buffers {
    running: Vec<u32>,
    running_weights: Vec<u32>,
    squares: Vec<f32>,
    classes: class_squares::Buffers,
    missing_first: Vec<Entry>,
    leader: Leader,
}

/// The bound on each cut of the column with the highest peak so far.
#[derive(Default)]
struct Leader {
    /// Its own, and room for the next column's.
    gains: [Vec<f32>; 2],
    own: usize,
    peak: f32,
    /// Its position among the bounds, or past them all if it led with its missing rows first.
    column: usize,
}

impl Screen {
    /// Returns whether the criterion has scores for this node.
    #[inline]
    pub fn prepare<K: Cursor>(
        &mut self,
        cursor: &K,
        samples: &[K::Sample],
        limits: &Limits,
    ) -> bool {
        self.forget();
        let has_labels = cursor.add_labels(samples, &mut self.scores);
        self.counts_classes = has_labels && self.scores.intervals.is_none();
        if self.scores.intervals.is_some() {
            self.quantiles.get_or_insert_default().prepare(&self.scores.labels);
        } else if has_labels {
            self.classes.get_or_insert_default().prepare(&self.scores);
        } else if !cursor.add_scores(samples, &mut self.scores)
            || (self.scores.series.is_empty() && self.scores.by_lane.blocks.is_empty())
        {
            return false;
        }
        (self.n_rows, self.skips_missing) = (samples.len(), limits.skips_missing);
        vectorized_if_long(
            samples.len(),
            #[inline(always)]
            || self.round_scores(limits.rows),
        );
        true
    }

    #[inline]
    pub fn forget(&mut self) {
        self.scores.clear();
    }

    /// At least the gain of any subset of a column's `n_levels`, which are its ranks.
    pub fn bound_levels(&self, order: &[Entry], n_levels: u32, buffers: &mut Buffers) -> f64 {
        let Scores { series, weights, are_loose, .. } = &self.scores;
        // Loose scores are for the whole node, and not for its present rows alone.
        if series.len() != order.len() || !weights.is_empty() || (self.skips_missing && *are_loose)
        {
            return f64::INFINITY;
        }
        let n_ranks = if self.skips_missing { n_levels } else { u32::MAX };
        let running = aligned(&mut buffers.running, order.len());
        let peak = dispatch!(Level::new(), simd => {
            self.series[0].write_running_sums(simd, order, running);
            level_screen::peak(simd, order, running, n_ranks)
        });
        f64::from(peak) * self.unit
    }

    /// The share of a column's bound that its best cut is likely to gain, if that can be told.
    pub fn tightness(&self) -> Option<f64> {
        match &self.scores.intervals {
            Some(intervals) if !intervals.are_exact => Some(0.7),
            _ => (!self.scores.are_loose).then_some(1.0),
        }
    }

    #[inline(always)]
    fn round_scores(&mut self, min_rows: usize) {
        let (Scores { series, by_lane, weights, intervals, .. }, n_rows) =
            (&self.scores, self.n_rows);
        let largest = series.chunks(n_rows).map(total_size).reduce(f64::max);
        let given_scale = if by_lane.blocks.is_empty() { 1.0 } else { by_lane.scale };
        let scale = largest.map_or(given_scale, |size| TOTAL / size.max(f64::MIN_POSITIVE));
        self.n_series = series.len() / n_rows;
        self.series.resize_with(self.series.len().max(self.n_series), Series::default);
        for (rounded, series) in self.series.iter_mut().zip(series.chunks(n_rows)) {
            rounded.set(series, scale);
        }
        self.unit = (1.0 + 1e-5) / (scale * scale);

        self.factors.clear();
        self.factors.resize(n_rows + PADDING, 0.0);
        let allowed = &mut self.factors[min_rows - 1..(n_rows - min_rows).max(min_rows - 1)];
        if weights.is_empty() {
            let factor = |left: i32| n_rows as f32 / (left as f32 * (n_rows as i32 - left) as f32);
            allowed
                .iter_mut()
                .enumerate()
                .for_each(|(cut, slot)| *slot = factor((cut + min_rows) as i32));
        } else {
            // Where classes are counted, the weights are whole numbers already.
            let size = total_size(weights);
            let total = if self.counts_classes { size } else { TOTAL };
            let weight_scale = total / size;
            self.weights.set(weights, weight_scale);
            self.unit *=
                if intervals.is_some() { weight_scale.recip() } else { total * weight_scale };
            allowed.fill(1.0);
        }
    }

    /// Appends a bound for each of the columns whose orders make up `entries`.
    pub fn bound(&self, entries: &[Entry], buffers: &mut Buffers, bounds: &mut Vec<f64>) {
        let multiple = if self.counts_classes { class_squares::TOGETHER } else { 1 };
        // Each block of scores is brought into the cache once for a batch, so many want a long one.
        let n_blocks = (self.scores.by_lane.blocks.len() / self.n_rows).clamp(1, 64);
        let per_batch = (BATCH * n_blocks / self.n_rows).max(1).next_multiple_of(multiple);
        if bounds.is_empty() {
            let Leader { gains, peak, .. } = &mut buffers.leader;
            gains
                .iter_mut()
                .for_each(|gains| gains.resize(gains.len().max(self.n_rows + PADDING), 0.0));
            *peak = 0.0;
        }
        let mut missing_first = std::mem::take(&mut buffers.missing_first);
        let mut bound_all = |entries: &[Entry], bounds: &mut Vec<f64>| {
            dispatch!(Level::new(), simd => for batch in entries.chunks(self.n_rows * per_batch) {
                self.bound_batch(simd, batch, buffers, bounds);
            });
        };
        let first = bounds.len();
        bound_all(entries, bounds);

        // A column with missing rows is bounded again with those on the left.
        let with_missing = || {
            (first..)
                .zip(entries.chunks(self.n_rows))
                .filter(|(_, order)| count_present(order) < order.len())
        };
        missing_first.clear();
        for (_, order) in with_missing() {
            let (present, missing) = order.split_at(count_present(order));
            missing_first.extend_from_slice(missing);
            missing_first.extend_from_slice(present);
        }
        if !missing_first.is_empty() {
            let end = bounds.len();
            bound_all(&missing_first, bounds);
            for ((column, _), again) in with_missing().zip(end..) {
                // A cut scored on the present rows alone gains no more than the sum of two cuts:
                // its left side against all other rows, and its right side against all others.
                let [right, left] = [bounds[column], bounds[again]];
                bounds[column] = if self.skips_missing { right + left } else { right.max(left) };
            }
            bounds.truncate(end);
            if buffers.leader.column >= end {
                buffers.leader.column = usize::MAX;
            }
        }
        buffers.missing_first = missing_first;
    }

    /// Of the columns that these `buffers` bounded, the one with the highest peak, and the places
    /// between which it may gain `enough`. That holds only if no value of it is missing.
    pub fn best_places(
        &self,
        Buffers { leader, .. }: &Buffers,
        enough: f64,
    ) -> Option<(usize, Range<usize>)> {
        let gains =
            leader.gains[leader.own].get(..self.n_rows - 1).filter(|_| leader.peak > 0.0)?;
        let enough = ((enough / self.unit) as f32).next_down();
        let reaches = |gain: &f32| *gain >= enough;
        let (first, n_reaching) = vectorized!({
            let has_any =
                |gains: &&[f32; 16]| gains.iter().fold(false, |any, gain| any | reaches(gain));
            let n_skipped = 16 * gains.as_chunks().0.iter().take_while(|it| !has_any(it)).count();
            let first = n_skipped + gains[n_skipped..].iter().position(reaches)?;
            Some((first, gains[first..].iter().map(|gain| u32::from(reaches(gain))).sum::<u32>()))
        })?;
        let (last, _) = gains
            .iter()
            .enumerate()
            .skip(first)
            .filter(|(_, gain)| reaches(gain))
            .nth(n_reaching as usize - 1)?;
        Some((leader.column, first..last + 1))
    }

    /// The cut after each entry first gets a *square*: at least Σ D², or for quantiles its gain.
    #[inline(always)]
    fn bound_batch<S: Simd>(
        &self,
        simd: S,
        entries: &[Entry],
        Buffers { running, running_weights, squares: padded, classes, leader, .. }: &mut Buffers,
        bounds: &mut Vec<f64>,
    ) {
        let [running, running_weights] =
            [running, running_weights].map(|sums| aligned(sums, entries.len() + PADDING));
        let padded = aligned(padded, entries.len() + PADDING);
        let squares = &mut padded[..entries.len()];
        let is_weighted = !self.scores.weights.is_empty();
        let blocks = self.scores.by_lane.blocks.as_slice();
        if is_weighted && self.scores.intervals.is_none() {
            self.weights.write_running_sums(simd, entries, running_weights);
        }
        if let Some(counted) = self.classes.as_ref().filter(|_| self.counts_classes) {
            counted.write(entries, is_weighted.then_some(running_weights), classes, squares);
        }
        if let (Some(quantiles), Some(intervals)) = (&self.quantiles, &self.scores.intervals) {
            quantiles.write(simd, intervals, &self.weights.terms, entries, squares);
        }
        if !blocks.is_empty() {
            write_lane_squares(simd, blocks, self.n_rows, entries, squares);
        }
        // A series sums to zero over a column, so its running sum needs no restart. But rounding
        // moved each score by up to one.
        let error = (entries.len() + 8) as f32;
        for (index, series) in self.series[..self.n_series].iter().enumerate() {
            series.write_running_sums(simd, entries, running);
            if self.n_series == 1 {
                // The usual case needs no list of squares.
                return self.push_peaks(
                    simd,
                    entries,
                    running_weights,
                    (bounds, leader),
                    #[inline(always)]
                    |cuts| {
                        let sums = S::u32s::from_slice(simd, &running[cuts]).bitcast::<S::i32s>();
                        let size = sums.to_float::<S::f32s>().abs() + error;
                        size * size
                    },
                );
            }
            for (total, &sum) in squares.iter_mut().zip(&*running) {
                let square = ((sum as i32 as f32).abs() + error).powi(2);
                *total = if index == 0 { square } else { *total + square };
            }
        }
        self.push_peaks(
            simd,
            entries,
            running_weights,
            (bounds, leader),
            #[inline(always)]
            |cuts| S::f32s::from_slice(simd, &padded[cuts]),
        );
    }

    #[inline(always)]
    fn push_peaks<S: Simd>(
        &self,
        simd: S,
        entries: &[Entry],
        running_weights: &[u32],
        (bounds, leader): (&mut Vec<f64>, &mut Leader),
        squares: impl Fn(Range<usize>) -> S::f32s,
    ) {
        let divides_by_weights = !self.scores.weights.is_empty() && self.scores.intervals.is_none();
        let (lanes, total, n_rows) = (S::f32s::LEN, self.weights.total, self.n_rows);
        // A column's last vector runs into the next column, where the factors are zero.
        let factors = self.factors[..(n_rows - 1).next_multiple_of(lanes)].chunks_exact(lanes);
        let (mut tail, tail_start) = ([0; 2 * PADDING + 1], entries.len().saturating_sub(PADDING));
        tail[..entries.len() - tail_start].copy_from_slice(&entries[tail_start..]);
        for (column, start) in (0..entries.len()).step_by(n_rows).enumerate() {
            let mut peak = S::f32s::splat(simd, 0.0);
            let gains = leader.gains[leader.own ^ 1].chunks_exact_mut(lanes);
            for (vector, (factors, kept)) in factors.clone().zip(gains).enumerate() {
                let at = start + vector * lanes;
                let mut gain = squares(at..at + lanes) * S::f32s::from_slice(simd, factors);
                if divides_by_weights {
                    let left = S::u32s::from_slice(simd, &running_weights[at..at + lanes])
                        - total.wrapping_mul(column as u32);
                    let right = S::u32s::splat(simd, total) - left;
                    gain /= left.to_float::<S::f32s>() * right.to_float::<S::f32s>();
                }
                let around = match entries.get(at..at + lanes + 1) {
                    Some(around) => around,
                    None => &tail[at - tail_start..][..lanes + 1],
                };
                let change = S::u32s::from_slice(simd, &around[..lanes])
                    ^ S::u32s::from_slice(simd, &around[1..]);
                // A forbidden cut may give NaN, which fails the second test.
                let is_cut = change.simd_ge(RANK_STEP) & gain.simd_gt(0.0);
                gain = is_cut.select(gain, S::f32s::splat(simd, 0.0));
                gain.store_slice(kept);
                peak = peak.max(gain);
            }
            let peak = peak.reduce_max();
            let leads = peak > leader.peak;
            leader.own ^= usize::from(leads);
            leader.peak = select_unpredictable(leads, peak, leader.peak);
            leader.column = select_unpredictable(leads, bounds.len(), leader.column);
            bounds.push(f64::from(peak) * self.unit);
        }
    }
}

/// The sum of magnitudes, in several lanes so that no addition waits for the last.
#[inline(always)]
fn total_size(values: &[f64]) -> f64 {
    let ((eights, rest), mut lanes) = (values.as_chunks::<8>(), [0.0; 8]);
    for values in eights {
        lanes.iter_mut().zip(values).for_each(|(lane, value)| *lane += value.abs());
    }
    lanes.iter().chain(rest).map(|value| value.abs()).sum()
}
