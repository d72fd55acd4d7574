//! A set of one column's bins.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct BinSet([u64; 4]);

impl BinSet {
    pub const EMPTY: Self = Self([0; 4]);
    pub const FULL: Self = Self([u64::MAX; 4]);

    pub fn insert(&mut self, code: usize) {
        self.0[code / 64] |= 1 << (code % 64);
    }

    /// The least member that is at least `code`, or else 256.
    #[inline]
    pub fn first_from(&self, code: usize) -> usize {
        let in_word = |word: usize| {
            let later = self.0[word] & u64::MAX << code.saturating_sub(64 * word);
            (later != 0).then(|| 64 * word + later.trailing_zeros() as usize)
        };
        (code / 64..4).find_map(in_word).unwrap_or(256)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// A bit for each code, lowest first.
    pub fn to_bytes(self) -> [u8; 32] {
        std::array::from_fn(|byte| self.0[byte / 8].to_le_bytes()[byte % 8])
    }

    #[inline(always)]
    pub fn contains(&self, code: usize) -> bool {
        self.0[code / 64 % 4] >> (code % 64) & 1 == 1
    }

    /// The same by choices which, unlike an index, can be made a vector at a time.
    #[inline(always)]
    pub fn contains_in_vectors(&self, code: usize) -> bool {
        let of_half =
            |first: usize| select_unpredictable(code & 64 == 0, self.0[first], self.0[first + 1]);
        select_unpredictable(code < 128, of_half(0), of_half(2)) >> (code % 64) & 1 == 1
    }
}

impl FromIterator<usize> for BinSet {
    fn from_iter<I: IntoIterator<Item = usize>>(codes: I) -> Self {
        let mut set = Self::EMPTY;
        codes.into_iter().for_each(|code| set.insert(code));
        set
    }
}
