//! Sorting a column's values.

use crate::simd::vectorized;
use crate::watch::checkpoint_if_long;

/// Below this many values, comparisons beat the set-up of a radix sort.
const RADIX_ROWS: usize = 96;
const PASSES: u32 = 3;

/// Sorts by a short prefix of each value's bits, then settles equal prefixes by comparison.
/// It keeps its buffers from one column to the next.
#[derive(Default)]
pub struct Sorter {
    /// A prefix in the high half, and the value's position in the low half.
    keys: Vec<u64>,
    spare: Vec<u64>,
}

impl Sorter {
    /// The positions of `values` in increasing order of value, with NaN last.
    pub fn order(&mut self, values: &[f64]) -> impl ExactSizeIterator<Item = usize> + use<'_> {
        match values.len() {
            0..RADIX_ROWS => {
                self.write_keys(values, 32);
                self.keys.sort_unstable();
            }
            RADIX_ROWS..4096 => self.radix_sort::<256>(values),
            _ => self.radix_sort::<1024>(values),
        }
        let same_prefix = |a: &u64, b: &u64| a >> 32 == b >> 32;
        let rank = |key: &u64| rank(values[position(*key)]);
        for run in self.keys.chunk_by_mut(same_prefix).filter(|run| run.len() > 1) {
            run.sort_unstable_by_key(rank);
        }
        self.keys.iter().map(|&key| position(key))
    }

    /// Spends the prefix on the span that the values cover, so that an offset costs nothing.
    fn write_keys(&mut self, values: &[f64], prefix_bits: u32) {
        self.keys.resize(values.len(), 0);
        vectorized!({
            let (mut lowest, mut highest) = (u64::MAX, 0);
            for (key, &value) in self.keys.iter_mut().zip(values) {
                *key = rank(value);
                lowest = lowest.min(*key);
                // NaN wraps round to zero here, so it does not stretch the span.
                highest = highest.max(key.wrapping_add(1));
            }
            let span_bits = u64::BITS - highest.saturating_sub(lowest).leading_zeros();
            let shift = span_bits.saturating_sub(prefix_bits);
            let last_prefix = (1 << prefix_bits) - 1;
            for (position, key) in self.keys.iter_mut().enumerate() {
                *key = ((*key - lowest) >> shift).min(last_prefix) << 32 | position as u64;
            }
        });
    }

    fn radix_sort<const DIGITS: usize>(&mut self, values: &[f64]) {
        self.write_keys(values, PASSES * DIGITS.ilog2());
        checkpoint_if_long(values.len());
        let digit =
            |key: u64, pass: usize| (key >> (32 + pass as u32 * DIGITS.ilog2())) as usize % DIGITS;
        let mut counts = [[0_u32; DIGITS]; PASSES as usize];
        for &key in &self.keys {
            for (pass, counts) in counts.iter_mut().enumerate() {
                counts[digit(key, pass)] += 1;
            }
        }
        self.spare.resize(self.keys.len(), 0);
        for (pass, slots) in counts.iter_mut().enumerate() {
            // Whole numbers often agree on a digit throughout.
            if slots[digit(self.keys[0], pass)] as usize == self.keys.len() {
                continue;
            }
            checkpoint_if_long(values.len());
            let mut start = 0;
            for slot in slots.iter_mut() {
                start += std::mem::replace(slot, start);
            }
            let sorted = self.spare.as_mut_slice();
            for &key in &self.keys {
                let slot = &mut slots[digit(key, pass)];
                sorted[*slot as usize] = key;
                *slot += 1;
            }
            std::mem::swap(&mut self.keys, &mut self.spare);
        }
    }
}

fn position(key: u64) -> usize {
    key as u32 as usize
}

/// An integer that orders as the value does, and is greatest for NaN.
#[inline(always)]
fn rank(value: f64) -> u64 {
    let bits = value.to_bits();
    let flip = ((bits as i64 >> 63) as u64) | 1 << 63;
    if value.is_nan() { u64::MAX } else { bits ^ flip }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn orders_awkward_columns_of_every_size() {
        let extremes = [f64::NAN, -f64::NAN, f64::INFINITY, f64::MIN, 5e-324, 0.0, 1.0];
        let kinds: [&dyn Fn(usize) -> f64; 5] = [
            &|draw| draw as f64 - 5e5,
            &|draw| 1e15 + draw as f64 / 8.0,
            &|draw| (draw % 2) as f64,
            &|draw| extremes[draw % extremes.len()],
            &|draw| if draw % 50 == 0 { -1e300 } else { 1.0 + draw as f64 * 1e-15 },
        ];
        let (mut random, mut sorter) = (Random::new(0), Sorter::default());
        for kind in kinds {
            for n in [0, 1, 7, RADIX_ROWS, 1000, 20_000] {
                let values: Vec<f64> = (0..n).map(|_| kind(random.below(1_000_000))).collect();
                let mut order: Vec<usize> = sorter.order(&values).collect();
                assert!(order.is_sorted_by(|&a, &b| values[a] <= values[b] || values[b].is_nan()));
                order.sort_unstable();
                assert!(order.into_iter().eq(0..n));
            }
        }
    }
}
