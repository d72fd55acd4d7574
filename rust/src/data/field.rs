//! Where a column's code lies among a row's codes.

use serde::{Deserialize, Serialize};

/// The bytes of codes that lie together, so that one machine word moves them all.
pub const WORD_BYTES: usize = 8;

/// Some bits of one byte. Columns with few codes share a byte, which is then moved and tallied
/// once for them all.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// Its number among all of a row's bytes.
    pub byte: usize,
    shift: u32,
    pub mask: u8,
}

impl Field {
    pub fn whole(byte: usize) -> Self {
        Self { byte, shift: 0, mask: u8::MAX }
    }

    #[inline(always)]
    pub fn is_whole(self) -> bool {
        self.mask == u8::MAX
    }

    #[inline(always)]
    pub fn word(self) -> usize {
        self.byte / WORD_BYTES
    }

    /// Its byte's place in the word.
    #[inline(always)]
    pub fn place_in_word(self) -> usize {
        self.byte % WORD_BYTES
    }

    /// Its lowest bit in the word. Unlike an index, a shift can be done a vector at a time.
    #[inline(always)]
    pub fn first_bit(self) -> u32 {
        8 * self.place_in_word() as u32 + self.shift
    }

    #[inline(always)]
    pub fn in_byte(self, byte: u8) -> u8 {
        byte >> self.shift & self.mask
    }

    #[inline(always)]
    pub fn read(self, word: [u8; WORD_BYTES]) -> u8 {
        (u64::from_le_bytes(word) >> self.first_bit()) as u8 & self.mask
    }

    #[inline(always)]
    pub fn write(self, word: &mut [u8; WORD_BYTES], code: u64) {
        let others = u64::from_le_bytes(*word) & !(u64::from(self.mask) << self.first_bit());
        *word = (others | code << self.first_bit()).to_le_bytes();
    }
}

/// Hands out fields, one column after another.
#[derive(Default)]
pub struct Layout {
    n_bytes: usize,
    /// A byte that has room left, and how many of its bits are taken.
    shared: Option<(usize, u32)>,
}

impl Layout {
    /// No later column will share a word with an earlier one.
    pub fn start_word(&mut self) {
        *self = Self { n_bytes: self.n_bytes.next_multiple_of(WORD_BYTES), shared: None };
    }

    /// For a column of 2 to 256 codes.
    pub fn add(&mut self, n_codes: usize) -> Field {
        let bits = match (n_codes - 1).ilog2() + 1 {
            bits @ ..=4 => bits,
            _ => u8::BITS,
        };
        let (byte, shift) =
            self.shared.filter(|(_, taken)| taken + bits <= u8::BITS).unwrap_or_else(|| {
                self.n_bytes += 1;
                (self.n_bytes - 1, 0)
            });
        if bits < u8::BITS {
            self.shared = Some((byte, shift + bits));
        }
        Field { byte, shift, mask: u8::MAX >> (u8::BITS - bits) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_share_bytes_without_disturbing_each_other() {
        let (sizes, mut layout) = ([3, 256, 3, 4, 2, 17, 16, 5, 9, 3], Layout::default());
        let (fields, mut word) = (sizes.map(|n_codes| layout.add(n_codes)), [0xAA; WORD_BYTES]);
        assert_eq!(fields.map(|field| field.byte), [0, 1, 0, 0, 0, 2, 3, 3, 4, 4]);
        fields.iter().zip(sizes).for_each(|(field, size)| field.write(&mut word, size as u64 - 1));
        assert_eq!(fields.map(|field| usize::from(field.read(word)) + 1), sizes);
        assert!(
            fields
                .iter()
                .all(|field| field.in_byte(word[field.place_in_word()]) == field.read(word))
        );
    }
}
