//! A list of floats in which small whole numbers, as most counts and weights are, take one byte.

use std::hint::select_unpredictable;

use crate::runtime::simd::{nearest_integer, nearest_whole};

/// A first byte below these is the number itself. These say what follows, in little-endian order.
const U32_FOLLOWS: u8 = 254;
const F64_FOLLOWS: u8 = 255;

/// Appends a number, all of whose bits are kept.
#[inline]
pub fn write(bytes: &mut Vec<u8>, number: f64) {
    let whole = number as u32;
    if f64::from(whole).to_bits() == number.to_bits() {
        return write_count(bytes, whole);
    }
    bytes.push(F64_FOLLOWS);
    bytes.extend_from_slice(&number.to_le_bytes());
}

/// Does the work of [`write`] for each of the `numbers`.
#[inline]
pub fn write_all(bytes: &mut Vec<u8>, numbers: &[f64]) {
    let (eights, rest) = numbers.as_chunks::<8>();
    for eight in eights {
        if eight.iter().fold(0, |bits, number| bits | number.to_bits()) == 0 {
            bytes.extend([0; 8]);
        } else {
            write_mixed(bytes, eight);
        }
    }
    rest.iter().for_each(|&number| write(bytes, number));
}

/// Class shares mix zeros and fractions in no order, so each is written without a branch on that.
fn write_mixed(bytes: &mut Vec<u8>, numbers: &[f64; 8]) {
    let is_large =
        |number: &f64| *number >= U32_FOLLOWS.into() && nearest_whole(*number) == *number;
    if numbers.iter().fold(false, |any, number| any | is_large(number)) {
        return numbers.iter().for_each(|&number| write(bytes, number));
    }
    let mut end = bytes.len();
    bytes.extend([0; 9 * 8]);
    for number in numbers {
        let (small, room) = (nearest_integer(*number) as u8, &mut bytes[end..end + 9]);
        let is_small = f64::from(small).to_bits() == number.to_bits();
        room[0] = select_unpredictable(is_small, small, F64_FOLLOWS);
        room[1..].copy_from_slice(&number.to_le_bytes());
        end += select_unpredictable(is_small, 1, 9);
    }
    bytes.truncate(end);
}

/// Does the work of [`write_count`] for each of the `counts`.
#[inline]
pub fn write_counts(bytes: &mut Vec<u8>, counts: &[u32]) {
    if counts.iter().copied().max() < Some(U32_FOLLOWS.into()) {
        return bytes.extend(counts.iter().map(|&count| count as u8));
    }
    counts.iter().for_each(|&count| write_count(bytes, count));
}

#[inline]
pub fn write_count(bytes: &mut Vec<u8>, count: u32) {
    if count < U32_FOLLOWS.into() {
        return bytes.push(count as u8);
    }
    bytes.push(U32_FOLLOWS);
    bytes.extend_from_slice(&count.to_le_bytes());
}

/// The bytes that have yet to be read. They may come from a damaged file.
pub struct Reader<'a>(pub &'a [u8]);

impl Reader<'_> {
    #[inline]
    pub fn number(&mut self) -> Option<f64> {
        if self.0.first() != Some(&F64_FOLLOWS) {
            return self.count().map(f64::from);
        }
        self.take().map(|[_, bytes @ ..]: [u8; 9]| f64::from_le_bytes(bytes))
    }

    #[inline]
    pub fn count(&mut self) -> Option<u32> {
        match self.take()? {
            [F64_FOLLOWS] => None,
            [U32_FOLLOWS] => self.take().map(u32::from_le_bytes),
            [small] => Some(small.into()),
        }
    }

    #[inline]
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_written_as_its_numbers_are() {
        let kinds = [0.0, -0.0, 1.0, 0.5, -3.0, 253.0, 254.0, 255.0, 256.5, 1e9, 1e300, f64::NAN];
        for (kind, filler) in kinds.into_iter().flat_map(|kind| [(kind, 0.0), (kind, 0.25)]) {
            let numbers: [f64; 19] =
                std::array::from_fn(|at| if at % 9 == 0 { kind } else { filler });
            let (mut together, mut apart) = (Vec::new(), Vec::new());
            write_all(&mut together, &numbers);
            write_counts(&mut together, &[3, kind as u32]);
            numbers.iter().for_each(|&number| write(&mut apart, number));
            [3, kind as u32].into_iter().for_each(|count| write_count(&mut apart, count));
            assert_eq!(together, apart);
        }
    }

    #[test]
    fn numbers_keep_their_bits_and_small_counts_take_a_byte() {
        let sizes = [(0.0, 1), (253.0, 1), (254.0, 5), (u32::MAX.into(), 5), (4_294_967_296.0, 9)];
        for (number, size) in sizes.into_iter().chain([-0.0, 0.5, -1.0, f64::NAN].map(|x| (x, 9))) {
            let mut bytes = Vec::new();
            write(&mut bytes, number);
            assert_eq!(Reader(&bytes).number().map(f64::to_bits), Some(number.to_bits()));
            assert_eq!((bytes.len(), Reader(&bytes[..size - 1]).number()), (size, None));
        }
    }
}
