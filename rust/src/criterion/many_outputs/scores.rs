//! The screen's scores, with one lane to a series.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::Row;
use super::cursor::VectorCursor;
use super::vector::{LANES, Stored};
use crate::criterion::{LaneScores, NARROW, Real, Scores};
use crate::runtime::simd::nearest_integer;

/// This many scores take too little memory to matter.
const FEW_SCORES: usize = 1 << 18;

impl VectorCursor<'_> {
    /// Does the work of [`Cursor::add_scores`](crate::criterion::Cursor::add_scores).
    pub(super) fn write_scores(&self, rows: &[Row], scores: &mut Scores) -> bool {
        let (criterion, node) = (self.criterion, &self.node);
        let n_blocks = (node.vectors.len() * LANES).div_ceil(LaneScores::WIDTH);
        // A node is scanned without the screen if that would take over an eighth of y's memory.
        let most_scores = FEW_SCORES.max(criterion.n_targets() / 4);
        if n_blocks > 1 && rows.len() * n_blocks * LaneScores::WIDTH > most_scores {
            return false;
        }
        if criterion.weights.is_some() {
            scores.set_weights::<Real<NARROW>>(rows.iter().map(|row| row.weight));
        }
        scores.are_loose = criterion.is_deviance();

        // By Cauchy-Schwarz, no lane's magnitudes sum to more than this divisor.
        let weight = node.mass.value();
        let to_whole = Scores::TOTAL / (weight * node.largest_square.sqrt());
        // Without weights the screen takes each row to weigh one, and not its scaled weight.
        let unit = if criterion.weights.is_some() { 1.0 } else { rows[0].weight };
        let LaneScores { blocks, scale } = &mut scores.by_lane;
        *scale = to_whole * unit.sqrt();
        blocks.resize(n_blocks * rows.len(), Default::default());
        dispatch!(Level::new(), simd => for (at, vector) in node.vectors.iter().enumerate() {
            let offsets = vector.sums.load(simd).value() / weight;
            // No divergence exceeds its square, so no gain exceeds squared error's over the mean.
            let factors: f64x8<_> = (vector.emphasis.load(simd) / vector.rates.load(simd)).sqrt() * to_whole;
            let (block, first) = (at * LANES / LaneScores::WIDTH, at * LANES % LaneScores::WIDTH);
            for (whole, row) in blocks[block * rows.len()..].iter_mut().zip(rows) {
                let deviations = vector.deviations(criterion.read(simd, row.index, at));
                let lanes = Stored::from((deviations - offsets) * factors * row.weight).0;
                for (whole, score) in whole.0[first..first + LANES].iter_mut().zip(lanes) {
                    *whole = nearest_integer(score) as i32;
                }
            }
        });
        true
    }
}
