//! The screen's scores, with one lane to a series.

use fearless_simd::{Level, dispatch, prelude::*};

use super::LANES;
use super::cursor::VectorCursor;
use super::sums::load;
use crate::criterion::fixed::larger;
use crate::criterion::{LaneScores, NARROW, Real, Scores};
use crate::runtime::simd::nearest_integer;

/// This many scores take too little memory to matter.
const FEW_SCORES: usize = 1 << 18;
const ROWS_AHEAD: usize = 4;

impl VectorCursor<'_> {
    /// Does the work of [`Cursor::add_scores`](crate::criterion::Cursor::add_scores).
    pub(super) fn write_scores(&self, rows: &[u32], scores: &mut Scores) -> bool {
        let Self { criterion, grid, scales, node, .. } = self;
        let n_blocks = (scales.len() * LANES).div_ceil(LaneScores::WIDTH);
        // A node is scanned without the screen if that would take over an eighth of y's memory.
        let most_scores = FEW_SCORES.max(criterion.n_targets() / 4);
        if n_blocks > 1 && rows.len() * n_blocks * LaneScores::WIDTH > most_scores {
            return false;
        }
        let weight_of = |row: u32| grid.weights.apply(criterion.weight(row));
        if criterion.weights.is_some() {
            scores.set_weights::<Real<NARROW>>(rows.iter().map(|&row| weight_of(row)));
        }
        scores.are_loose = criterion.is_deviance();

        // Each lane's mean deviation, and the factor that turns deviations from that into scores.
        let mut maps = vec![[[0.0; LANES]; 2]; scales.len()];
        let (weight, mut largest) = (node.mass.value(), f64::MIN_POSITIVE);
        for (vector, ([offsets, factors], scale)) in maps.iter_mut().zip(scales.iter()).enumerate()
        {
            // No divergence exceeds its square, so no gain exceeds squared error's over the mean.
            let rates = self.rates.get(vector).unwrap_or(&[1.0; LANES]);
            for lane in 0..LANES {
                offsets[lane] = node.vectors[vector].get(lane).value() / weight;
                factors[lane] = (scale.emphasis[lane] / rates[lane]).sqrt();
                largest = larger(largest, factors[lane].powi(2) * scale.mean_square[lane]);
            }
        }
        // By Cauchy-Schwarz, no lane's magnitudes sum to more than this divisor.
        let to_whole = Scores::TOTAL / (weight * largest.sqrt());
        // Without weights the screen takes each row to weigh one, and not its scaled weight.
        let unit = if criterion.weights.is_some() { 1.0 } else { weight_of(rows[0]) };
        let LaneScores { blocks, scale } = &mut scores.by_lane;
        *scale = to_whole * unit.sqrt();
        blocks.resize(n_blocks * rows.len(), Default::default());
        let blocks = blocks.as_mut_slice();
        dispatch!(Level::new(), simd => for (member, &row) in rows.iter().enumerate() {
            let next = *rows.get(member + ROWS_AHEAD).unwrap_or(&row);
            let weight = weight_of(row) * to_whole;
            for (vector, ([offsets, factors], scale)) in maps.iter().zip(scales.iter()).enumerate() {
                let deviations = scale.deviations(criterion.read(simd, [row, next], vector));
                let mut lanes = [0.0; LANES];
                ((deviations - load(simd, offsets)) * load(simd, factors) * weight)
                    .store_slice(&mut lanes);
                let (block, first) =
                    (vector * LANES / LaneScores::WIDTH, vector * LANES % LaneScores::WIDTH);
                let whole = &mut blocks[block * rows.len() + member].0[first..first + LANES];
                for (whole, score) in whole.iter_mut().zip(lanes) {
                    *whole = nearest_integer(score) as i32;
                }
            }
        });
        true
    }
}
