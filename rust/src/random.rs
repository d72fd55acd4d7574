//! Random draws that depend on a node's path, not on which thread reaches it first.

use serde::{Deserialize, Serialize};

/// The SplitMix64 generator. It is spelled out here because its stream decides users'
/// trees, so no dependency's update may change it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// A number that looks random, and is the same for equal lists.
    pub fn hash(values: impl Iterator<Item = f64>) -> u64 {
        let bits = |value: f64| if value.is_nan() { 1 } else { (value + 0.0).to_bits() };
        values.fold(0, |hash, value| Self(hash ^ bits(value)).next())
    }

    /// The stream of a node's child.
    #[inline]
    pub fn for_child(self, side: usize) -> Self {
        self.branch(side as u64)
    }

    /// The stream for one of a node's features.
    #[inline]
    pub fn for_feature(self, feature: u32) -> Self {
        self.branch(2 + u64::from(feature))
    }

    /// The stream that draws a tree's rows, given that of its root.
    pub fn for_sample(self) -> Self {
        self.branch(u64::MAX)
    }

    /// The stream that permutes the rows that it did not draw.
    pub fn for_permutations(self) -> Self {
        self.branch(u64::MAX - 1)
    }

    /// A feature's lot in a tie. It is the state of the feature's stream rather than its first
    /// number, which places a random threshold.
    pub fn tie_key(self, feature: u32) -> u64 {
        self.for_feature(feature).0
    }

    /// A number from 0 up to, but not including, 1.
    #[inline]
    pub fn fraction(&mut self) -> f64 {
        (self.next() >> 11) as f64 / (1_u64 << 53) as f64
    }

    #[inline]
    fn branch(self, key: u64) -> Self {
        Self(Self(self.0 ^ Self(key).next()).next())
    }

    /// A whole number from 0 up to, but not including, `end`.
    #[inline]
    pub fn below(&mut self, end: usize) -> usize {
        ((u128::from(self.next()) * end as u128) >> 64) as usize
    }

    #[inline]
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}
