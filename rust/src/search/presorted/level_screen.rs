//! A quick bound on the gain of any subset of a column's levels, so that most need no search.
//!
//! It serves a single series of unweighted scores. The subset that takes most from their squared
//! error is that of all levels up to some mean. Each lane stands for one such subset, so the levels
//! are compared in pairs and never sorted.

use fearless_simd::{f32x16, prelude::*, u32x16};

use super::order::{Entry, RANK_STEP, rank};

const LANES: usize = 16;
/// Pairs of more levels would take longer than the search.
const MOST_LEVELS: usize = 4 * LANES;
/// More than single precision can lose in a sum of scores, whose sizes total 2³⁰ at most.
const ROUNDING: f32 = 16384.0;

/// At least D² n / (k (n − k)) for every subset of the levels, where it has k of their n rows and
/// their centred scores sum to D. `running` sums the scores in the column's `order`. Rows whose
/// rank is not below `n_ranks` are left out.
#[inline(always)]
pub fn peak<S: Simd>(simd: S, order: &[Entry], running: &[u32], n_ranks: u32) -> f32 {
    let (mut ends, mut n_runs, mut first) = ([0; MOST_LEVELS + LANES], 0, 0);
    while let Some(around) = order.get(first..=first + LANES).filter(|_| n_runs < MOST_LEVELS) {
        let change =
            u32x16::from_slice(simd, &around[..LANES]) ^ u32x16::from_slice(simd, &around[1..]);
        let (are_ends, places) =
            (change.simd_ge(RANK_STEP), u32x16::from_fn(simd, |lane| lane as u32));
        (places + first as u32).compress(are_ends).store_slice(&mut ends[n_runs..][..LANES]);
        (n_runs, first) = (n_runs + are_ends.to_bitmask().count_ones() as usize, first + LANES);
    }
    for (place, pair) in (first as u32..).zip(order[first..].windows(2)).take(LANES) {
        ends[n_runs.min(MOST_LEVELS)] = place;
        n_runs += usize::from(pair[0] ^ pair[1] >= RANK_STEP);
    }
    if n_runs >= MOST_LEVELS {
        return f32::INFINITY;
    }
    ends[n_runs] = order.len() as u32 - 1;

    let (mut sums, mut sizes, mut n_levels) = ([0.0; MOST_LEVELS], [0.0; MOST_LEVELS], 0);
    let (mut start, mut before, mut total, mut n_rows) = (0, 0, 0, 0);
    for &last in ends[..=n_runs].iter() {
        let (sum, size) = (running[last as usize].wrapping_sub(before) as i32, last + 1 - start);
        (start, before) = (last + 1, running[last as usize]);
        if rank(order[last as usize]) < n_ranks {
            (sums[n_levels], sizes[n_levels]) = (sum as f32, size as f32);
            (n_levels, total, n_rows) = (n_levels + 1, total + sum, n_rows + size);
        }
    }

    let (zero, n_rows) = (f32x16::splat(simd, 0.0), n_rows as f32);
    let (mut means, mut peak) = ([0.0; MOST_LEVELS], zero);
    let used = n_levels.next_multiple_of(LANES);
    for ((mean, sum), size) in means[..used].iter_mut().zip(&sums).zip(&sizes) {
        *mean = sum / size;
    }
    // A spare lane's mean is NaN, so it takes no level.
    for highest in means[..used].as_chunks().0 {
        let (highest, mut sum, mut size) = (f32x16::load_array_ref(simd, highest), zero, zero);
        for level in 0..n_levels {
            let is_taken = highest.simd_ge(means[level]);
            sum = is_taken.select(sum + sums[level], sum);
            size = is_taken.select(size + sizes[level], size);
        }
        let (centred, pairs) = (sum - size * (total as f32 / n_rows), size * (n_rows - size));
        peak = peak.max(pairs.simd_gt(0.0).select(centred * centred / pairs, zero));
    }
    // Making the scores whole moved each by up to one, and no subset has fewer pairs than one row.
    let error = (2.0 * order.len() as f32 + ROUNDING) / (n_rows - 1.0).max(1.0).sqrt();
    (peak.reduce_max().sqrt() + error).powi(2) * n_rows
}
