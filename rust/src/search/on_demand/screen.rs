//! A quick bound on each sparse column's best gain, so that most columns need no scan.
//!
//! It serves criteria whose [`Scores`] come a vector to a row. One side of any cut holds only
//! non-zeros: the lowest of the negative values, or the highest of the positive ones. The scores of
//! that side alone bound the gain.

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*};

use super::columns::{Columns, Source};
use crate::criterion::{Cursor, LaneBlock, Scores};
use crate::runtime::interrupt::{checkpoint_at, checkpoint_if_long};
use crate::search::Query;

/// Each of these columns' bounds, unless scanning them all would be quicker.
pub fn bounds<C, K: Cursor>(
    columns: &Columns<K::Sample>,
    slots: &[usize],
    query: &Query<C>,
    cursor: &K,
    scores: &mut Scores,
) -> Option<Vec<f64>> {
    let (Source::Sparse(nonzeros), true) = (columns.source, K::HAS_LANE_SCORES) else {
        return None;
    };
    let (n_rows, member_of_row) = (columns.rows.len(), columns.member_of_row);
    // Finding a row's scores costs about as much as scanning it once.
    let n_entries: usize = slots.iter().map(|&slot| nonzeros.column(slot).0.len()).sum();
    scores.clear();
    if slots.len() < 2 || n_entries < n_rows || !cursor.add_scores(columns.samples, scores) {
        return None;
    }
    let weight =
        if scores.weights.is_empty() { n_rows as f64 } else { scores.weights.iter().sum() };
    let screen =
        Screen { scores, member_of_row, n_rows, weight, min_rows: query.context.limits.rows };
    let workers = columns.workers_for(slots, query);
    let parts = workers.map(slots.chunks(workers.share(slots.len())), |slots| {
        let mut running = vec![LaneBlock::default(); scores.by_lane.blocks.len() / n_rows];
        let mut bounds = Vec::with_capacity(slots.len());
        dispatch!(Level::new(), simd => for &slot in slots {
            checkpoint_at(slot);
            bounds.push(screen.bound(simd, nonzeros.column(slot), &mut running));
        });
        bounds
    });
    parts.into_iter().reduce(|mut all, part| {
        all.extend(part);
        all
    })
}

struct Screen<'a> {
    scores: &'a Scores,
    member_of_row: &'a [u32],
    n_rows: usize,
    weight: f64,
    min_rows: usize,
}

impl Screen<'_> {
    #[inline(always)]
    fn bound<S: Simd>(
        &self,
        simd: S,
        (rows, values): (&[u32], &[f64]),
        running: &mut [LaneBlock],
    ) -> f64 {
        checkpoint_if_long(rows.len());
        if values.last().is_some_and(|value| value.is_nan()) {
            return f64::INFINITY;
        }
        let n_negative = values.iter().take_while(|&&value| value < 0.0).count();
        let entries = rows.iter().zip(values);
        let below = self.peak(simd, entries.clone().take(n_negative), running);
        let above = self.peak(simd, entries.rev().take(rows.len() - n_negative), running);
        // The factor makes up for rounding in single precision.
        let rounding = 1.0 + 1e-5 + running.len() as f64 * f64::from(f32::EPSILON);
        below.max(above) * rounding * self.weight / self.scores.by_lane.scale.powi(2)
    }

    /// At least Σ D² / (L R), for any cut one of whose sides is the first of these `entries`.
    #[inline(always)]
    fn peak<'e, S: Simd>(
        &self,
        simd: S,
        entries: impl Iterator<Item = (&'e u32, &'e f64)>,
        running: &mut [LaneBlock],
    ) -> f64 {
        let Scores { by_lane, weights, .. } = self.scores;
        let (mut entries, mut n_taken, mut taken, mut peak) = (entries.peekable(), 0, 0.0, 0.0);
        while let Some((&row, value)) = entries.next() {
            // A row of another node is `ABSENT`, which is out of range.
            let member = self.member_of_row[row as usize] as usize;
            if member < self.n_rows {
                let kept = -i32::from(n_taken > 0);
                for (block, sums) in running.iter_mut().enumerate() {
                    let own = &by_lane.blocks[block * self.n_rows + member];
                    let before = i32x16::from_slice(simd, &sums.0) & kept;
                    (before + i32x16::from_slice(simd, &own.0)).store_slice(&mut sums.0);
                }
                (n_taken, taken) = (n_taken + 1, taken + weights.get(member).unwrap_or(&1.0));
            }
            let is_cut = entries.peek().is_none_or(|(_, next)| *next != value);
            if is_cut && n_taken.min(self.n_rows - n_taken) >= self.min_rows {
                let mut squares = f32x16::splat(simd, 0.0);
                for sums in &*running {
                    squares += LaneBlock::squares(i32x16::from_slice(simd, &sums.0), n_taken);
                }
                // A side so light that the subtraction may have lost it rules nothing out.
                let rest = self.weight * (1.0 - 1e-6) - taken;
                let gain = f64::from(squares.reduce_sum()) / (taken * rest);
                peak = if rest > 0.0 { gain.max(peak) } else { f64::INFINITY };
            }
        }
        peak
    }
}
