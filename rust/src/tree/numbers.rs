//! A list of floats in which small whole numbers, as most counts and weights are, take one byte.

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
