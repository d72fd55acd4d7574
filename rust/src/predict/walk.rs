//! Walking many dense rows down a tree together, so that their loads overlap.

use crate::data::{Float, Matrix};
use crate::runtime::simd::prefetch;
use crate::tree::Tree;

/// Rows that are predicted together.
pub const BLOCK: usize = 256;
/// Rows that walk in lock-step.
const LANES: usize = 8;
const CACHE_LINE: usize = 64;
/// Steps between checks for rows that have arrived.
const STRIDE: usize = 4;

/// A tree in a form that can be followed without a branch. The root is at place zero.
pub trait Steps<T>: Copy {
    /// A leaf leads to itself.
    fn next(self, place: u32, value_of: impl Fn(usize) -> T) -> u32;

    fn is_leaf(self, place: u32) -> bool;

    /// The node of the tree that is at this place.
    fn id(self, place: u32) -> u32;
}

/// The steps that the average training row took, rounded up.
pub fn mean_depth(tree: &Tree) -> usize {
    let splits = tree.nodes().iter().filter(|node| node.split.is_some());
    let steps_taken: usize = splits.map(|node| node.n_rows as usize).sum();
    steps_taken.div_ceil(tree.nodes()[0].n_rows.max(1) as usize).min(tree.depth())
}

/// Finds the leaves of at most a [`BLOCK`] of rows. None is checked before `first_stride` steps.
pub fn walk<T: Float>(
    steps: impl Steps<T>,
    first_stride: usize,
    matrix: &Matrix<T>,
    first_row: usize,
    leaves: &mut [u32],
) {
    let values = &matrix.values[first_row * matrix.row_stride..];
    let Matrix { row_stride, column_stride, .. } = *matrix;
    if column_stride != 1 {
        let value = |row: usize, feature: usize| values[row + feature * column_stride];
        return walk_with(steps, first_stride, |row| row, value, || (), leaves);
    }
    // While this block walks, the next is fetched, unless most of it would never be read.
    let (line, mut ahead) = (CACHE_LINE / size_of::<T>(), BLOCK * row_stride);
    let lines_per_step = (LANES * row_stride).div_ceil(line * first_stride.max(1));
    let lines_per_step = if lines_per_step <= LANES { lines_per_step } else { 0 };
    let fetch_ahead = || {
        for _ in 0..lines_per_step {
            prefetch(values, ahead);
            ahead = (ahead + line).min(2 * BLOCK * row_stride);
        }
    };
    let value = |start: usize, feature: usize| values[start + feature];
    walk_with(steps, first_stride, |row| row * row_stride, value, fetch_ahead, leaves);
}

#[inline]
fn walk_with<T>(
    steps: impl Steps<T>,
    mut stride: usize,
    start_of: impl Fn(usize) -> usize,
    value: impl Fn(usize, usize) -> T,
    mut between_steps: impl FnMut(),
    leaves: &mut [u32],
) {
    // Spare lanes follow the first row again.
    let mut rows: [u8; BLOCK] =
        std::array::from_fn(|row| if row < leaves.len() { row as u8 } else { 0 });
    let (mut places, mut n_walking) = ([0; BLOCK], leaves.len());
    while n_walking > 0 {
        let lanes = rows.as_chunks::<LANES>().0.iter().zip(places.as_chunks_mut::<LANES>().0);
        for (rows, places) in lanes.take(n_walking.div_ceil(LANES)) {
            let (starts, mut reached) = (rows.map(|row| start_of(row.into())), *places);
            for _ in 0..stride {
                between_steps();
                for (place, start) in reached.iter_mut().zip(starts) {
                    *place = steps.next(*place, |feature| value(start, feature));
                }
            }
            *places = reached;
        }
        // Rows that have arrived make way, so that one deep row holds up no others.
        let mut still_walking = 0;
        for index in 0..n_walking {
            let (row, place) = (rows[index], places[index]);
            leaves[usize::from(row)] = place;
            (rows[still_walking], places[still_walking]) = (row, place);
            still_walking += usize::from(!steps.is_leaf(place));
        }
        (n_walking, stride) = (still_walking, STRIDE);
    }
    leaves.iter_mut().for_each(|leaf| *leaf = steps.id(*leaf));
}
