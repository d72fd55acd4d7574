//! Batcher's bitonic sort, sixteen keys to a vector.
//!
//! It compares far more often than other sorts, but never branches on a key and never writes to a
//! place that depends on one. Each comparison puts the lesser key first, so those with padding
//! beyond the last key can be left out.

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use super::transpose::transposed;
use crate::runtime::simd::aligned;

const LANES: usize = 16;
const SQUARE: usize = LANES * LANES;
/// Vectors that stay in registers for the last steps of a merge.
const GROUP: usize = 8;

type Keys = [u32; LANES];

/// Takes a step for each of the `bits`, in which a vector meets the one whose number differs
/// from its own in those. Being a macro, it is unrolled, and the vectors stay in registers.
macro_rules! compare {
    ($vectors:ident, $($bits:literal)*) => {$(
        for low in 0..$vectors.len() {
            if low < low ^ $bits {
                ($vectors[low], $vectors[low ^ $bits]) = ordered($vectors[low], $vectors[low ^ $bits]);
            }
        }
    )*};
}

/// Returns the `keys` in order. The `buffer` is only for reuse.
#[inline]
pub fn sort(keys: impl ExactSizeIterator<Item = u32>, buffer: &mut Vec<u32>) -> &[u32] {
    let (n_keys, padded) = (keys.len(), keys.len().next_multiple_of(SQUARE));
    let all = aligned(buffer, padded);
    dispatch!(Level::new(), simd => {
        all.iter_mut().zip(keys).for_each(|(slot, key)| *slot = key);
        all[n_keys..].fill(u32::MAX);
        for (start, square) in (0..).step_by(SQUARE).zip(all.as_chunks_mut().0) {
            sort_vectors(simd, square, (n_keys - start).min(SQUARE));
        }
        let (n_vectors, mut half) = (n_keys.div_ceil(LANES), 1);
        while half < n_vectors {
            merge(simd, &mut all.as_chunks_mut().0[..n_vectors.next_multiple_of(GROUP)], half);
            half *= 2;
        }
    });
    &all[..n_keys]
}

/// Deals the first `n_keys` of a square into as few vectors as will hold them, each in order.
#[inline(always)]
fn sort_vectors<S: Simd>(simd: S, square: &mut [u32; SQUARE], n_keys: usize) {
    let (width, padding) = (n_keys.div_ceil(LANES), u32x16::splat(simd, u32::MAX));
    let is_used = u32x16::from_fn(simd, |lane| lane as u32).simd_lt(width as u32);
    let mut rows = [padding; LANES];
    for (row, keys) in rows.iter_mut().enumerate() {
        *keys = is_used.select(u32x16::from_slice(simd, &square[row * width..][..LANES]), padding);
    }
    // Each lane is sorted on its own, by merging runs of 2, 4, 8 and 16.
    compare!(rows, 1 3 1 7 2 1 15 4 2 1);
    for (sorted, keys) in transposed(rows).into_iter().zip(square.as_chunks_mut().0) {
        sorted.store_array(keys);
    }
}

/// Merges sorted runs of `half` vectors into runs twice as long. The last may be shorter.
#[inline(always)]
fn merge<S: Simd>(simd: S, vectors: &mut [Keys], half: usize) {
    for run in vectors.chunks_mut(2 * half) {
        let (lows, highs) = run.split_at_mut(half.min(run.len()));
        for (low, high) in lows.iter_mut().rev().zip(highs) {
            let (lesser, greater) = ordered(load(simd, low), load(simd, high).reverse());
            (*low, *high) = (lesser.to_array(), greater.reverse().to_array());
        }
    }
    for distance in (GROUP.ilog2()..half.ilog2()).rev().map(|power| 1 << power) {
        for part in vectors.chunks_mut(2 * distance) {
            let (lows, highs) = part.split_at_mut(distance.min(part.len()));
            for (low, high) in lows.iter_mut().zip(highs) {
                let (lesser, greater) = ordered(load(simd, low), load(simd, high));
                (*low, *high) = (lesser.to_array(), greater.to_array());
            }
        }
    }
    for stored in vectors.as_chunks_mut::<GROUP>().0 {
        let mut group = [u32x16::splat(simd, 0); GROUP];
        for (vector, keys) in group.iter_mut().zip(&*stored) {
            *vector = load(simd, keys);
        }
        if half > 4 {
            compare!(group, 4);
        }
        if half > 2 {
            compare!(group, 2);
        }
        // A perfect shuffle brings keys at half the last distance face to face, and five restore
        // the order.
        for _ in 0..=LANES.ilog2() {
            compare!(group, 1);
            for [first, second] in group.as_chunks_mut().0 {
                (*first, *second) = first.interleave(*second);
            }
        }
        for (vector, keys) in group.into_iter().zip(stored) {
            vector.store_array(keys);
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, keys: &Keys) -> u32x16<S> {
    u32x16::load_array_ref(simd, keys)
}

#[inline(always)]
fn ordered<S: Simd>(a: u32x16<S>, b: u32x16<S>) -> (u32x16<S>, u32x16<S>) {
    (a.min(b), a.max(b))
}

#[cfg(test)]
mod tests {
    use crate::random::Random;

    #[test]
    fn sorts_any_number_of_keys() {
        let mut random = Random::new(0);
        for n_keys in (0..600).chain([1023, 1025, 3000]) {
            let keys = Vec::from_iter((0..n_keys).map(|_| !random.below(1000) as u32));
            let mut expected = keys.clone();
            expected.sort_unstable();
            assert_eq!(super::sort(keys.into_iter(), &mut Vec::new()), expected);
        }
    }
}
