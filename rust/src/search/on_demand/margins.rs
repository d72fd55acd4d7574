//! Asking all columns at once whether one of their cuts makes a given bipartition of a few rows.

use fearless_simd::{Level, dispatch, prelude::*};

use crate::runtime::simd::MOST_LANES;
use crate::search::Context;

/// The members on one side, a bit for each.
pub type Bipartition = u32;

/// Stands for the margin of a column that has made none of the bipartitions.
const NOT_MADE: f64 = -1.0;

#[derive(Default)]
pub struct Margins {
    /// The members' values, row by row, each row padded to whole vectors.
    values: Vec<f64>,
    /// What turns each column's gaps into margins; NaN if only a scan can judge it, or for padding.
    units: Vec<f64>,
    margins: Vec<f64>,
    /// Whether cuts are judged without their missing rows, and so are not bipartitions of all.
    skips_missing: bool,
}

impl Margins {
    #[inline]
    pub fn read<C>(&mut self, context: &Context<C>, rows: &[u32], features: &[u32]) {
        let width = features.len().next_multiple_of(MOST_LANES);
        self.values.resize(rows.len() * width, 0.0);
        context.table.read_rows(rows, features, &mut self.values);
        self.units.clear();
        self.units
            .extend(features.iter().map(|&feature| context.statistics.inverse_range(feature)));
        if !context.params.monotonic_cst.is_empty() {
            let is_constrained = |feature| context.params.is_rising(feature).is_some();
            let units = self.units.iter_mut().zip(features);
            units
                .filter(|(_, feature)| is_constrained(**feature))
                .for_each(|(unit, _)| *unit = f64::NAN);
        }
        self.units.resize(width, f64::NAN);
        self.margins.clear();
        self.margins.resize(width, NOT_MADE);
        self.skips_missing = context.limits.skips_missing;
    }

    /// Each column's margin at a noted bipartition, which is zero if that only sets missing rows
    /// apart. It is negative if the column makes none, and NaN if only a scan can tell.
    pub fn by_column(&self) -> &[f64] {
        &self.margins
    }

    /// Notes the margin of each column that makes this bipartition, and returns the widest.
    pub fn note(&mut self, bipartition: Bipartition) -> Option<f64> {
        Some(dispatch!(Level::new(), simd => self.note_with(simd, bipartition)))
            .filter(|&widest| widest >= 0.0)
    }

    #[inline(always)]
    fn note_with<S: Simd>(&mut self, simd: S, bipartition: Bipartition) -> f64 {
        let (width, lanes) = (self.units.len(), S::f64s::LEN);
        let load = |values: &[f64], start| S::f64s::from_slice(simd, &values[start..start + lanes]);
        let mut widest = S::f64s::splat(simd, NOT_MADE);
        for start in (0..width).step_by(lanes) {
            let mut unit = load(&self.units, start);
            let mut lowest = [S::f64s::splat(simd, f64::INFINITY); 2];
            let mut highest = [S::f64s::splat(simd, f64::NEG_INFINITY); 2];
            // NaN on a side that has a missing row.
            let mut missing = [S::f64s::splat(simd, 0.0); 2];
            for (member, row) in self.values.chunks_exact(width).enumerate() {
                let (value, side) = (load(row, start), (bipartition >> member & 1) as usize);
                lowest[side] = value.simd_lt(lowest[side]).select(value, lowest[side]);
                highest[side] = value.simd_gt(highest[side]).select(value, highest[side]);
                missing[side] += value * 0.0;
                unit = value.is_infinite().select(S::f64s::splat(simd, f64::NAN), unit);
            }
            if self.skips_missing {
                unit += missing[0] + missing[1];
            }
            // A side that has only missing rows leaves an infinite gap.
            let gap = (lowest[0] - highest[1]).max(lowest[1] - highest[0]);
            let is_made = gap.simd_gt(0.0) & !(missing[0].is_nan() & missing[1].is_nan());
            let margin = gap.is_finite().select(gap, S::f64s::splat(simd, 0.0)) * unit;
            widest = (is_made & margin.simd_gt(widest)).select(margin, widest);
            let noted = is_made.select(margin, load(&self.margins, start) + unit * 0.0);
            noted.store_slice(&mut self.margins[start..start + lanes]);
        }
        widest.reduce_max()
    }
}
