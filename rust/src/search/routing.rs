//! Turning each row's side into lists of positions.

use fearless_simd::{Level, dispatch, prelude::*};

use crate::tree::Side;

const FEWEST_FOR_VECTORS: usize = 32;

/// Which way each member of a node goes.
#[derive(Default)]
pub struct Routing {
    pub sides: Vec<Side>,
    pub positions: [Vec<u32>; 2],
}

impl Routing {
    /// Finds the positions on both sides.
    #[inline]
    pub fn find_positions(&mut self) {
        positions_on(Side::Left, &self.sides, &mut self.positions[0]);
        positions_on(Side::Right, &self.sides, &mut self.positions[1]);
    }

    /// The positions at which `wanted` is true.
    #[inline]
    pub fn select(&mut self, wanted: impl ExactSizeIterator<Item = bool>) -> &[u32] {
        if wanted.len() < FEWEST_FOR_VECTORS {
            let (positions, mut found) = (&mut self.positions[0], 0);
            positions.resize(positions.len().max(FEWEST_FOR_VECTORS), 0);
            for (position, is_wanted) in (0..).zip(wanted) {
                positions[found] = position;
                found += usize::from(is_wanted);
            }
            return &positions[..found];
        }
        self.sides.clear();
        self.sides.extend(wanted.map(Side::right_if));
        positions_on(Side::Right, &self.sides, &mut self.positions[0]);
        &self.positions[0]
    }
}

/// Replaces `positions` with those of the `sides` that are `wanted`, without a branch.
#[inline]
fn positions_on(wanted: Side, sides: &[Side], positions: &mut Vec<u32>) {
    positions.resize(sides.len(), 0);
    let (mut done, mut found) = (0, 0);
    if sides.len() >= FEWEST_FOR_VECTORS {
        (done, found) =
            dispatch!(Level::new(), simd => compress_positions(simd, wanted, sides, positions));
    }
    let slots = positions.as_mut_slice();
    for (position, &side) in sides.iter().enumerate().skip(done) {
        slots[found] = position as u32;
        found += usize::from(side == wanted);
    }
    positions.truncate(found);
}

/// Does whole vectors, and returns how many sides it read and how many positions it wrote.
#[inline(always)]
fn compress_positions<S: Simd>(
    simd: S,
    wanted: Side,
    sides: &[Side],
    positions: &mut [u32],
) -> (usize, usize) {
    let (lanes, mut found) = (S::u32s::LEN, 0);
    let mut next = S::u32s::from_fn(simd, |lane| lane as u32);
    for sides in sides.chunks_exact(lanes) {
        let is_wanted = S::u32s::from_fn(
            simd,
            #[inline(always)]
            |lane| sides[lane] as u32,
        )
        .simd_eq(wanted as u32);
        next.compress(is_wanted).store_slice(&mut positions[found..found + lanes]);
        found += is_wanted.to_bitmask().count_ones() as usize;
        next += lanes as u32;
    }
    (sides.len() / lanes * lanes, found)
}
