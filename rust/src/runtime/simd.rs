//! Using the widest vector instructions that the running processor has, and feeding them.

use fearless_simd::{prelude::*, u32x16};

const _: () = assert!(cfg!(target_endian = "little"), "vector code reads words as their bytes");

/// The float64 values in the widest vector.
pub const MOST_LANES: usize = 8;

/// Compiles a block once for each instruction set, and runs the best that is supported.
/// Only what is inlined into the block benefits. The results are the same for all.
///
/// The block captures by reference. One that writes should copy its constants first, or the
/// compiler must reload them after every write.
macro_rules! vectorized {
    ($block:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), _ => $block)
    };
}
pub(crate) use vectorized;

/// Runs a loop over `n_items` as [`vectorized!`] does, unless it is too short to gain.
#[inline(always)]
pub fn vectorized_if_long<R>(n_items: usize, run: impl FnOnce() -> R) -> R {
    if n_items < 32 { run() } else { vectorized!(run()) }
}

/// Runs a long loop over `n_items` as a function of its own. Inlined into a large one, it may have
/// to keep its sums in memory.
#[inline(always)]
pub fn apart_if_long<S: Simd, R>(simd: S, n_items: usize, run: impl FnOnce() -> R) -> R {
    #[inline(never)]
    fn apart<S: Simd, R>(simd: S, run: impl FnOnce() -> R) -> R {
        simd.vectorize(run)
    }
    if n_items < 32 { run() } else { apart(simd, run) }
}

/// Adding this leaves no bits for a fraction, so the sum's low bits are the nearest integer.
pub const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;

/// For a value under 2⁵¹ in size. Unlike a cast, it vectorises on every processor.
#[inline(always)]
pub fn nearest_integer(value: f64) -> i64 {
    ((value + ROUNDER).to_bits() as i64).wrapping_sub(ROUNDER.to_bits() as i64)
}

/// [`nearest_integer`], as a float.
#[inline(always)]
pub fn nearest_whole(value: f64) -> f64 {
    value + ROUNDER - ROUNDER
}

/// Room in a `buffer` that starts a cache line, since a vector that straddles two is slow to write.
#[inline]
pub fn aligned<T: Copy + Default>(buffer: &mut Vec<T>, length: usize) -> &mut [T] {
    let per_line = 64 / size_of::<T>();
    if buffer.len() < length + per_line {
        buffer.resize(length + per_line, T::default());
    }
    let skipped = buffer.as_ptr().align_offset(64).min(per_line);
    &mut buffer[skipped..][..length]
}

/// Each lane's sum with those before it, which may wrap.
#[inline(always)]
pub fn running_sums<S: Simd>(mut sums: u32x16<S>) -> u32x16<S> {
    sums += sums.shift_elements_right::<1>(0);
    sums += sums.shift_elements_right::<2>(0);
    sums += sums.shift_elements_right::<4>(0);
    sums + sums.shift_elements_right::<8>(0)
}

/// The positions of the bits that are set in a mask, lowest first.
#[inline(always)]
pub fn set_bits(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut mask: u64 = mask.into();
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lowest)
    })
}

/// Starts to bring an item into the cache. The index may be out of range.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    // SAFETY: a prefetch is only a hint, which faults at no address, and every x86-64 processor
    // has the instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    let _ = address;
}
