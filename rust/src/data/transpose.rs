//! Reading the columns of a row-major matrix, a square of values at a time.

use fearless_simd::{Level, dispatch, prelude::*};

use super::matrix::{Float, Matrix, widen};
use crate::runtime::memory;
use crate::runtime::simd::{MOST_LANES, prefetch};
use crate::runtime::threads::Workers;

/// Rows are asked for this many before they are read.
const ROWS_AHEAD: usize = 32;

/// Fills each buffer with one column's values at `rows`. The `columns` are in increasing order,
/// and the matrix has at least [`MOST_LANES`].
pub fn read<T: Float>(matrix: &Matrix<T>, columns: &[u32], rows: &[u32], buffers: &mut [Vec<f64>]) {
    for values in &mut *buffers {
        let length = rows.len().next_multiple_of(MOST_LANES);
        values.reserve_exact(length.saturating_sub(values.len()));
        values.resize(length, 0.0);
    }
    dispatch!(Level::new(), simd => read_with(simd, matrix, columns, rows, buffers));
    buffers.iter_mut().for_each(|values| values.truncate(rows.len()));
}

#[inline(always)]
fn read_with<S: Simd, T: Float>(
    simd: S,
    matrix: &Matrix<T>,
    columns: &[u32],
    rows: &[u32],
    buffers: &mut [Vec<f64>],
) {
    let lanes = S::f64s::LEN;
    let start_of =
        |position: usize| rows[position.min(rows.len() - 1)] as usize * matrix.row_stride;
    for top in (0..rows.len()).step_by(lanes) {
        let starts: [usize; MOST_LANES] = std::array::from_fn(|lane| start_of(top + lane));
        let ahead: [usize; MOST_LANES] =
            std::array::from_fn(|lane| start_of(top + ROWS_AHEAD + lane));
        ahead[..lanes]
            .iter()
            .for_each(|start| prefetch(matrix.values, start + columns[0] as usize));
        let mut done = 0;
        while let Some(&first) = columns.get(done) {
            let left = (first as usize).min(matrix.n_columns - lanes);
            let mut square = [S::f64s::splat(simd, 0.0); MOST_LANES];
            for lane in 0..lanes {
                prefetch(matrix.values, ahead[lane] + left + lanes - 1);
                let row = &matrix.values[starts[lane] + left..][..lanes];
                square[lane] = S::f64s::from_fn(
                    simd,
                    #[inline(always)]
                    |column| widen(row[column]),
                );
            }
            let square = transposed(square);
            while let Some(&column) =
                columns.get(done).filter(|&&column| (column as usize) < left + lanes)
            {
                square[column as usize - left].store_slice(&mut buffers[done][top..top + lanes]);
                done += 1;
            }
        }
    }
}

/// Each perfect shuffle moves one bit of a value's row number into its column number.
#[inline(always)]
pub fn transposed<S: Simd, V: SimdBase<S>, const N: usize>(mut square: [V; N]) -> [V; N] {
    let lanes = V::LEN;
    for _ in 0..lanes.ilog2() {
        let before = square;
        for pair in 0..lanes / 2 {
            (square[2 * pair], square[2 * pair + 1]) =
                before[pair].interleave(before[pair + lanes / 2]);
        }
    }
    square
}

/// The transpose of a matrix whose lines of this `length` lie end to end, followed by `padding`.
pub fn in_other_order<T: Copy + Default + Send + Sync>(
    lines: &[T],
    length: usize,
    padding: usize,
    workers: Workers,
) -> Vec<T> {
    /// A tile of this many by this many values stays in the nearest cache.
    const TILE: usize = 64;
    memory::ensure(size_of_val(lines), "a copy of the table");
    let (n_lines, mut turned) = (lines.len() / length, vec![T::default(); lines.len() + padding]);
    let share = length.div_ceil(workers.threads());
    workers.for_each(
        turned[..lines.len()].chunks_mut(share * n_lines).enumerate(),
        |(task, part)| {
            for (first_place, part) in
                (task * share..).step_by(TILE).zip(part.chunks_mut(TILE * n_lines))
            {
                for (first_line, lines) in (0..).step_by(TILE).zip(lines.chunks(TILE * length)) {
                    for (place, new_line) in (first_place..).zip(part.chunks_exact_mut(n_lines)) {
                        let values = lines.chunks_exact(length).map(|line| line[place]);
                        new_line[first_line..]
                            .iter_mut()
                            .zip(values)
                            .for_each(|(to, from)| *to = from);
                    }
                }
            }
        },
    );
    turned
}
