//! Handing a node's orders down to its children, by a stable partition with no branch.

use fearless_simd::{Level, dispatch, prelude::*};

use super::order::{ByMember, Entry};

/// Set in a destination that is on the right. Its low half turns a member's number in the
/// parent into its number in the child, by XOR.
const GOES_RIGHT: u32 = 1 << 31;

/// Where each member of a node goes.
#[derive(Default)]
pub struct Destinations(ByMember);

impl Destinations {
    /// `positions` lists the members on each side.
    #[inline]
    pub fn set(&mut self, positions: &[Vec<u32>; 2]) {
        let destinations = self.0.as_mut_slice();
        for (side, positions) in [0, GOES_RIGHT].into_iter().zip(positions) {
            for (new, &old) in (0..).zip(positions) {
                destinations[old as usize] = side | (old ^ new);
            }
        }
    }

    /// Writes each entry to its side, after those `filled` already, and counts them there.
    pub fn distribute(&self, entries: &[Entry], sides: [&mut [Entry]; 2], filled: &mut [usize; 2]) {
        *filled =
            dispatch!(Level::new(), simd => self.distribute_with(simd, entries, sides, *filled));
    }

    #[inline(always)]
    fn distribute_with<S: Simd>(
        &self,
        simd: S,
        entries: &[Entry],
        [left, right]: [&mut [Entry]; 2],
        [mut n_left, mut n_right]: [usize; 2],
    ) -> [usize; 2] {
        let lanes = S::u32s::LEN;
        let mut vectors = entries.chunks_exact(lanes);
        // A whole vector is written to each side, so this stops when either is nearly full.
        while let (Some(next_left), Some(next_right)) =
            (left.get_mut(n_left..n_left + lanes), right.get_mut(n_right..n_right + lanes))
            && let Some(vector) = vectors.next()
        {
            let destinations = S::u32s::from_fn(
                simd,
                #[inline(always)]
                |lane| self.0.get(vector[lane]),
            );
            let moved = S::u32s::from_slice(simd, vector) ^ (destinations & !GOES_RIGHT);
            let goes_right = destinations.simd_ge(GOES_RIGHT);
            moved.compress(!goes_right).store_slice(next_left);
            moved.compress(goes_right).store_slice(next_right);
            let count = goes_right.to_bitmask().count_ones() as usize;
            (n_left, n_right) = (n_left + lanes - count, n_right + count);
        }
        for &entry in &entries[entries.len() - vectors.len() * lanes - vectors.remainder().len()..]
        {
            let destination = self.0.get(entry);
            for next in [left.get_mut(n_left), right.get_mut(n_right)].into_iter().flatten() {
                *next = entry ^ (destination & !GOES_RIGHT);
            }
            let count = usize::from(destination >= GOES_RIGHT);
            (n_left, n_right) = (n_left + 1 - count, n_right + count);
        }
        [n_left, n_right]
    }
}
