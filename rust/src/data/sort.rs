//! Sorting a column's values.

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::simd::vectorized;

/// Up to this many values, comparing every pair is quickest.
const MOST_COUNTED_ROWS: usize = 6;
/// Up to this many, comparing every pair of keys a vector at a time beats a radix sort.
const MOST_COMPARED_ROWS: usize = 160;
const MOST_DIGIT_BITS: u32 = 11;
const MAGNITUDE: u64 = u64::MAX >> 1;

/// Sorts by a short prefix of each value's bits, then settles equal prefixes by comparison.
/// It keeps its buffers from one column to the next.
#[derive(Default)]
pub struct Sorter {
    /// A prefix in the high half, and the value's position in the low half.
    keys: Vec<u64>,
    spare: Vec<u64>,
    /// The radix sort's counters, or the short keys of a sort by comparison.
    slots: Vec<u32>,
}

impl Sorter {
    /// The positions of `values` in increasing order of value, with NaN last.
    #[inline]
    pub fn order(&mut self, values: &[f64]) -> impl ExactSizeIterator<Item = usize> + use<'_> {
        if values.len() <= MOST_COUNTED_ROWS {
            self.sort_by_counting(values);
        } else {
            self.sort_by_prefix(values);
        }
        self.keys.iter().map(|&key| position(key))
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
        // A prefix has bits enough that few values share one, and a digit few enough that
        // its counters are not more than the values.
        let size = values.len().max(1).ilog2();
        let digit_bits = (size + 1).min(MOST_DIGIT_BITS);
        let most_bits = match values.len() {
            n_values if n_values <= MOST_COMPARED_ROWS => u32::BITS - u8::BITS,
            ..0x8000 => 2 * digit_bits,
            _ => 32,
        };
        let needed_bits = self.write_keys(values, most_bits);
        let bits = needed_bits.min(most_bits);
        match bits.div_ceil(digit_bits) {
            0 => {}
            _ if values.len() <= MOST_COMPARED_ROWS => {
                dispatch!(Level::new(), simd => self.sort_by_comparing_keys(simd));
            }
            1 => self.radix_sort::<1>(bits),
            2 => self.radix_sort::<2>(bits),
            _ => self.radix_sort::<3>(bits),
        }
        if needed_bits > most_bits {
            self.settle_equal_prefixes(values);
        }
    }

    /// Most values that share a prefix are equal, so this looks for the few that are out of order.
    fn settle_equal_prefixes(&mut self, values: &[f64]) {
        let (keys, mut next) = (self.keys.as_mut_slice(), 0);
        let value = |key: u64| values[position(key)];
        let is_in_order =
            |pair: &[u64]| value(pair[0]) <= value(pair[1]) || value(pair[1]).is_nan();
        while let Some(offset) = keys[next..].windows(2).position(|pair| !is_in_order(pair)) {
            let (before, after) = keys.split_at(next + offset);
            let is_alike = |key: &&u64| *key >> 32 == after[0] >> 32;
            let start = before.len() - before.iter().rev().take_while(is_alike).count();
            next = before.len() + after.iter().take_while(is_alike).count();
            keys[start..next].sort_unstable_by_key(|&key| rank(value(key)));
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

    /// Puts each key after as many as are below it. A prefix and a position fit in 32 bits.
    #[inline(always)]
    fn sort_by_comparing_keys<S: Simd>(&mut self, simd: S) {
        let Self { keys, spare, slots: short_keys } = self;
        short_keys.clear();
        short_keys.extend(keys.iter().map(|&key| (key >> 32 << u8::BITS | key & 0xFF) as u32));
        short_keys.resize(keys.len().next_multiple_of(32), 0);
        spare.resize(keys.len(), 0);
        for (own, full) in short_keys.as_chunks::<32>().0.iter().zip(keys.chunks(32)) {
            let own = [u32x16::from_slice(simd, &own[..16]), u32x16::from_slice(simd, &own[16..])];
            let mut places = [u32x16::splat(simd, 0); 2];
            for &other in &short_keys[..keys.len()] {
                for (places, own) in places.iter_mut().zip(own) {
                    *places = own.simd_gt(other).select(*places + 1, *places);
                }
            }
            let places = [places[0].to_array(), places[1].to_array()];
            full.iter()
                .zip(places.as_flattened())
                .for_each(|(&key, &place)| spare[place as usize] = key);
        }
        std::mem::swap(keys, spare);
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
        let mut sums = own + own.shift_elements_right::<1>(0);
        sums += sums.shift_elements_right::<2>(0);
        sums += sums.shift_elements_right::<4>(0);
        sums += sums.shift_elements_right::<8>(0);
        (sums - own + start).store_array(vector);
        start += sums[15];
    }
    rest.iter_mut().for_each(|count| start += std::mem::replace(count, start));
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
            for n in [
                0,
                1,
                2,
                MOST_COUNTED_ROWS,
                MOST_COUNTED_ROWS + 1,
                33,
                MOST_COMPARED_ROWS,
                161,
                1000,
                20_000,
                40_000,
            ] {
                let values: Vec<f64> = (0..n).map(|_| kind(random.below(1_000_000))).collect();
                let mut order: Vec<usize> = sorter.order(&values).collect();
                assert!(order.is_sorted_by(|&a, &b| values[a] <= values[b] || values[b].is_nan()));
                order.sort_unstable();
                assert!(order.into_iter().eq(0..n));
            }
        }
    }
}
