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
    // Rounding moved each score by at most a half.
    let error = (n_rows / 2 + 2) as f32;
    squares.fill(0.0);
    for rows in blocks.chunks(n_rows) {
        for (order, squares) in entries.chunks(n_rows).zip(squares.chunks_mut(n_rows)) {
            let mut running = i32x16::splat(simd, 0);
            for (&entry, total) in order.iter().zip(squares) {
                running += i32x16::from_slice(simd, &rows[member(entry)].0);
                let sizes = running.to_float::<f32x16<S>>().abs() + error;
                // The factor makes up for rounding in this sum, however many terms it has.
                *total = (*total + (sizes * sizes).reduce_sum()) * (1.0 + f32::EPSILON);
            }
        }
    }
}
