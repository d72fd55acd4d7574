//! The screen's sum of squares for many series, with a vector lane for each.

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::order::{Entry, member};
use crate::criterion::LaneBlock;

/// Writes at least Σ D² for the cut after each of the `entries` of whole columns.
#[inline(always)]
pub fn write_lane_squares<S: Simd>(
    simd: S,
    blocks: &[LaneBlock],
    n_rows: usize,
    entries: &[Entry],
    squares: &mut [f32],
) {
    squares.fill(0.0);
    let mut rest = blocks;
    // Several blocks at a time share the cost of summing across lanes.
    while !rest.is_empty() {
        rest = match rest.len() / n_rows {
            1 => add_blocks::<S, 1>(simd, rest, n_rows, entries, squares),
            2 | 3 => add_blocks::<S, 2>(simd, rest, n_rows, entries, squares),
            _ => add_blocks::<S, 4>(simd, rest, n_rows, entries, squares),
        };
    }
}

/// Adds the squares of each row's first `N` blocks, and returns the others.
#[inline(always)]
fn add_blocks<'b, S: Simd, const N: usize>(
    simd: S,
    blocks: &'b [LaneBlock],
    n_rows: usize,
    entries: &[Entry],
    squares: &mut [f32],
) -> &'b [LaneBlock] {
    let own: [_; N] = std::array::from_fn(|block| &blocks[block * n_rows..][..n_rows]);
    for (order, squares) in entries.chunks(n_rows).zip(squares.chunks_mut(n_rows)) {
        let mut running = [i32x16::splat(simd, 0); N];
        for (&entry, total) in order.iter().zip(squares) {
            let mut sum = f32x16::splat(simd, -0.0);
            for block in 0..N {
                running[block] += i32x16::from_slice(simd, &own[block][member(entry)].0);
                sum += LaneBlock::squares(running[block], n_rows);
            }
            // The factor makes up for rounding in this sum, however many terms it has.
            *total = (*total + sum.reduce_sum()) * (1.0 + f32::EPSILON);
        }
    }
    &blocks[N * n_rows..]
}
