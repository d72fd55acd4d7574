//! Sorting a column's values.

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use super::bitonic;
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::simd::{running_sums, vectorized};

/// Up to this many values, comparing every pair is quickest.
const MOST_COUNTED_ROWS: usize = 6;
/// Up to this many, a position leaves enough of 32 bits for a prefix, and a bitonic sort of those
/// beats a radix sort.
const MOST_BITONIC_ROWS: usize = 8192;
const DIGIT_BITS: u32 = 11;
const MAGNITUDE: u64 = u64::MAX >> 1;

/// Sorts by a short prefix of each value's bits, then settles equal prefixes by comparison.
/// It keeps its buffers from one column to the next.
#[derive(Default)]
pub struct Sorter {
    /// A prefix in the high half, and the value's position in the low half.
    keys: Vec<u64>,
    /// Room for the radix sort, and then the bits of each key's value.
    spare: Vec<u64>,
    /// The radix sort's counters, or the short keys of a bitonic sort.
    slots: Vec<u32>,
}

impl Sorter {
    /// Each of the `values` with its position, in increasing order and with NaN last.
    #[inline]
    pub fn sort(
        &mut self,
        values: &[f64],
    ) -> impl ExactSizeIterator<Item = (usize, f64)> + use<'_> {
        if values.len() <= MOST_COUNTED_ROWS {
            self.sort_by_counting(values);
            self.fetch(values);
        } else {
            self.sort_by_prefix(values);
        }
        self.keys.iter().zip(&self.spare).map(|(&key, &bits)| (position(key), f64::from_bits(bits)))
    }

    #[inline]
    fn fetch(&mut self, values: &[f64]) {
        self.spare.clear();
        self.spare.extend(self.keys.iter().map(|&key| values[position(key)].to_bits()));
    }

    /// Puts each value after as many as are below it, which takes no branch.
    #[inline]
    fn sort_by_counting(&mut self, values: &[f64]) {
        let mut ranks = [i64::MAX; MOST_COUNTED_ROWS];
        ranks.iter_mut().zip(values).for_each(|(slot, &value)| *slot = rank(value));
        self.keys.resize(values.len(), 0);
        for (position, &own) in ranks[..values.len()].iter().enumerate() {
            let is_before =
                |(other, &rank): (usize, &i64)| (rank < own) | ((rank == own) & (other < position));
            let place: usize = ranks.iter().enumerate().map(is_before).map(usize::from).sum();
            self.keys[place] = position as u64;
        }
    }

    fn sort_by_prefix(&mut self, values: &[f64]) {
        // A prefix has bits enough that few values share one.
        let most_bits = match values.len() {
            n_values @ ..=MOST_BITONIC_ROWS => (n_values as u32 - 1).leading_zeros(),
            ..0x8000 => 2 * DIGIT_BITS,
            _ => u32::BITS,
        };
        let needed_bits = self.write_keys(values, most_bits);
        let bits = needed_bits.min(most_bits);
        match bits.div_ceil(DIGIT_BITS) {
            0 => {}
            _ if values.len() <= MOST_BITONIC_ROWS => self.bitonic_sort(u32::BITS - most_bits),
            1 => self.radix_sort::<1>(bits),
            2 => self.radix_sort::<2>(bits),
            _ => self.radix_sort::<3>(bits),
        }
        self.fetch(values);
        if needed_bits > most_bits {
            self.settle_equal_prefixes(values);
        }
    }

    /// Most values that share a prefix are equal, so this looks for the few that are out of order.
    fn settle_equal_prefixes(&mut self, values: &[f64]) {
        let (Self { keys, spare: sorted, .. }, mut next) = (self, 0);
        while let Some(offset) = first_descent(&sorted[next..]) {
            let (before, after) = keys.split_at(next + offset);
            let is_alike = |key: &&u64| *key >> 32 == after[0] >> 32;
            let start = before.len() - before.iter().rev().take_while(is_alike).count();
            next = before.len() + after.iter().take_while(is_alike).count();
            keys[start..next].sort_unstable_by_key(|&key| rank(values[position(key)]));
            (start..next).for_each(|at| sorted[at] = values[position(keys[at])].to_bits());
        }
    }

    /// Gives each value a key of at most `most_bits`, and returns how many bits would tell every
    /// value apart.
    ///
    /// No bit is spent on an offset, on the floats between zero and the smallest magnitude, or on
    /// trailing bits that no value uses. Small whole numbers then need only a few.
    fn write_keys(&mut self, values: &[f64], most_bits: u32) -> u32 {
        self.keys.resize(values.len(), 0);
        vectorized!({
            let (mut lowest, mut highest, mut below_smallest, mut used) =
                (i64::MAX, i64::MIN, u64::MAX, 0);
            for &value in values {
                let (rank, is_present) = (rank(value), !value.is_nan());
                let magnitude = if is_present { rank.unsigned_abs() } else { 0 };
                lowest = lowest.min(rank);
                highest = highest.max(if is_present { rank } else { i64::MIN });
                // Zero wraps round here, so it does not count.
                below_smallest = below_smallest.min(magnitude.wrapping_sub(1));
                used |= magnitude;
            }
            let unused_bits = used.trailing_zeros().min(63);
            let dead_zone = below_smallest >> unused_bits;
            let squeeze = |rank: i64| {
                let magnitude =
                    (rank.unsigned_abs() >> unused_bits).saturating_sub(dead_zone) as i64;
                if rank < 0 { -magnitude } else { magnitude }
            };
            let first = squeeze(lowest);
            let missing = if lowest <= highest { squeeze(highest).abs_diff(first) + 1 } else { 0 };
            let needed_bits = u64::BITS - missing.leading_zeros();
            let shift = needed_bits.saturating_sub(most_bits);
            for (position, (key, &value)) in self.keys.iter_mut().zip(values).enumerate() {
                let place = if value.is_nan() {
                    missing
                } else {
                    squeeze(rank(value)).wrapping_sub(first) as u64
                };
                *key = place >> shift << 32 | position as u64;
            }
            needed_bits
        })
    }

    fn bitonic_sort(&mut self, position_bits: u32) {
        let Self { keys, slots, .. } = self;
        let shorten = move |&key: &u64| ((key >> 32) as u32) << position_bits | key as u32;
        let short_keys = bitonic::sort(keys.iter().map(shorten), slots);
        vectorized!(for (key, &short) in keys.iter_mut().zip(short_keys) {
            *key = u64::from(short >> position_bits) << 32
                | u64::from(short & ((1 << position_bits) - 1));
        });
    }

    fn radix_sort<const PASSES: usize>(&mut self, bits: u32) {
        let Self { keys, spare, slots } = self;
        let digit_bits = bits.div_ceil(PASSES as u32);
        let n_digits = 1_usize << digit_bits;
        let digit = |key: u64, pass: usize| {
            (key >> (32 + pass as u32 * digit_bits)) as usize & (n_digits - 1)
        };
        slots.clear();
        slots.resize(PASSES * n_digits, 0);
        let slots = slots.as_mut_slice();
        for &key in &*keys {
            (0..PASSES).for_each(|pass| slots[pass * n_digits + digit(key, pass)] += 1);
        }
        spare.resize(keys.len(), 0);
        for (pass, slots) in slots.chunks_exact_mut(n_digits).enumerate() {
            checkpoint_if_long(keys.len() / 16);
            dispatch!(Level::new(), simd => counts_to_starts(simd, slots));
            let sorted = spare.as_mut_slice();
            for &key in &*keys {
                let slot = &mut slots[digit(key, pass)];
                sorted[*slot as usize] = key;
                *slot += 1;
            }
            std::mem::swap(keys, spare);
        }
    }
}

/// Replaces each count with the sum of those before it.
#[inline(always)]
fn counts_to_starts<S: Simd>(simd: S, counts: &mut [u32]) {
    let ((vectors, rest), mut start) = (counts.as_chunks_mut::<16>(), 0);
    for vector in vectors {
        let own = u32x16::load_array_ref(simd, vector);
        let sums = running_sums(own);
        (sums - own + start).store_array(vector);
        start += sums[15];
    }
    rest.iter_mut().for_each(|count| start += std::mem::replace(count, start));
}

/// Where the next of these floats, given as bits, should have come first.
fn first_descent(sorted: &[u64]) -> Option<usize> {
    const BLOCK: usize = 32;
    let descends = |(&own, &next): (&u64, &u64)| {
        let (own, next) = (f64::from_bits(own), f64::from_bits(next));
        (own > next) | (own.is_nan() & !next.is_nan())
    };
    let blocks = sorted.as_chunks::<BLOCK>().0.iter().zip(sorted.get(1..)?.as_chunks::<BLOCK>().0);
    let n_skipped = BLOCK
        * vectorized!({
            let is_sorted = |(own, next): &(&[u64; BLOCK], &[u64; BLOCK])| {
                !own.iter().zip(*next).fold(false, |any, pair| any | descends(pair))
            };
            blocks.take_while(is_sorted).count()
        });
    let rest = &sorted[n_skipped..];
    Some(n_skipped + rest.iter().zip(&rest[1..]).position(descends)?)
}

fn position(key: u64) -> usize {
    key as u32 as usize
}

/// An integer that orders as the value does, and is greatest for NaN.
#[inline(always)]
fn rank(value: f64) -> i64 {
    let magnitude = (value.to_bits() & MAGNITUDE) as i64;
    if value.is_nan() {
        i64::MAX
    } else if value < 0.0 {
        -magnitude
    } else {
        magnitude
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn orders_awkward_columns_of_every_size() {
        let extremes = [f64::NAN, -f64::NAN, f64::INFINITY, f64::MIN, 5e-324, 0.0, 1.0];
        let kinds: [&dyn Fn(usize) -> f64; 8] = [
            &|_| f64::NAN,
            &|draw| if draw % 3 == 0 { f64::NAN } else { 0.0 },
            &|draw| (draw % 23) as f64 - 11.0,
            &|draw| draw as f64 - 5e5,
            &|draw| 1e15 + draw as f64 / 8.0,
            &|draw| (draw % 2) as f64,
            &|draw| extremes[draw % extremes.len()],
            &|draw| if draw % 50 == 0 { -1e300 } else { 1.0 + draw as f64 * 1e-15 },
        ];
        let (mut random, mut sorter) = (Random::new(0), Sorter::default());
        for kind in kinds {
            let limits = [MOST_COUNTED_ROWS, MOST_BITONIC_ROWS].map(|most| [most, most + 1]);
            for &n in limits.as_flattened().iter().chain(&[0, 1, 2, 33, 64, 1000, 40_000]) {
                let values: Vec<f64> = (0..n).map(|_| kind(random.below(1_000_000))).collect();
                let (mut order, sorted): (Vec<_>, Vec<_>) = sorter.sort(&values).unzip();
                assert!(
                    order.iter().zip(sorted).all(|(&at, it)| values[at].to_bits() == it.to_bits())
                );
                assert!(order.is_sorted_by(|&a, &b| values[a] <= values[b] || values[b].is_nan()));
                order.sort_unstable();
                assert!(order.into_iter().eq(0..n));
            }
        }
    }
}
