//! Sorting a column's values.

/// Below this many values, comparisons beat the set-up of a radix sort.
const RADIX_ROWS: usize = 96;
const PASSES: usize = 3;
const MAX_DIGIT_BITS: u32 = 10;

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
        let digit_bits = if values.len() <= 4096 { 8 } else { MAX_DIGIT_BITS };
        self.write_keys(values, PASSES as u32 * digit_bits);
        if values.len() < RADIX_ROWS {
            self.keys.sort_unstable();
        } else {
            self.radix_sort(digit_bits);
        }
        let rank = |key: &u64| rank(values[position(*key)]);
        if !self.keys.is_sorted_by_key(rank) {
            for run in self.keys.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
                run.sort_unstable_by_key(rank);
            }
        }
        self.keys.iter().map(|&key| position(key))
    }

    /// Spends the prefix on the span that the values cover, so that an offset costs nothing.
    fn write_keys(&mut self, values: &[f64], prefix_bits: u32) {
        let (mut lowest, mut highest) = (u64::MAX, 0);
        self.keys.clear();
        self.keys.extend(values.iter().map(|&value| {
            let rank = rank(value);
            lowest = lowest.min(rank);
            // NaN wraps round to zero here, so it does not stretch the span.
            highest = highest.max(rank.wrapping_add(1));
            rank
        }));
        let span_bits = u64::BITS - highest.saturating_sub(lowest).leading_zeros();
        let shift = span_bits.saturating_sub(prefix_bits);
        let last_prefix = (1 << prefix_bits) - 1;
        for (position, key) in self.keys.iter_mut().enumerate() {
            *key = ((*key - lowest) >> shift).min(last_prefix) << 32 | position as u64;
        }
    }

    fn radix_sort(&mut self, digit_bits: u32) {
        let n_digits = 1 << digit_bits;
        let digit = |key: u64, pass: usize| {
            (key >> (32 + pass as u32 * digit_bits)) as usize % n_digits % (1 << MAX_DIGIT_BITS)
        };
        let mut counts = [[0_u32; 1 << MAX_DIGIT_BITS]; PASSES];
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
            let mut start = 0;
            for slot in &mut slots[..n_digits] {
                start += std::mem::replace(slot, start);
            }
            for &key in &self.keys {
                let slot = &mut slots[digit(key, pass)];
                self.spare[*slot as usize] = key;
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
#[inline]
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
