//! Ruling out most columns of a node with a handful of rows, as two in three of a full tree's are.
//!
//! So few rows can be parted in fewer ways than the columns have cuts. The partings are scored
//! first. Then all columns are asked at once whether they make the best one, and by what margin.

use fearless_simd::{Level, dispatch, prelude::*};

use super::columns::Columns;
use crate::criterion::{Criterion, Cursor};
use crate::params::GAIN_TOLERANCE;
use crate::region::Query;

/// A column that is scanned costs about as much as this many partings.
const PARTINGS_PER_SCAN: usize = 8;
/// The values in the widest vector. Rows are padded to a multiple of it.
const LANES: usize = 8;
/// Added to every margin, so that none underflows to zero.
const LEAST_MARGIN: f64 = 1e-290;
/// A margin below this share of the widest cannot tie with it.
const NEARLY: f64 = 1.0 - 1e-6;

/// The members on the left, a bit for each. The last member is always on the right.
type Parting = u32;

#[derive(Default)]
pub struct Handful {
    features: Vec<u32>,
    /// The members' values, row by row.
    values: Vec<f64>,
    /// What turns each column's gaps into margins. NaN if only a scan can judge the column.
    units: Vec<f64>,
    /// Each column's margin for a parting that it makes. Otherwise zero, or NaN as above.
    margins: Vec<f64>,
    /// The gain of each allowed parting that has yet to be tried.
    untried: Vec<(f64, Parting)>,
    contenders: Vec<usize>,
}

impl Handful {
    /// Those of the `slots`, all of a dense table, that may have the node's best cut.
    #[inline]
    pub fn contenders<'s, C: Criterion>(
        &'s mut self,
        columns: &Columns<C::Sample>,
        slots: &'s [usize],
        query: &Query<C>,
        cursor: &mut C::Cursor,
    ) -> &'s [usize] {
        let (context, samples) = (query.context, columns.samples);
        let n_partings = (1 << (samples.len() - 1)) - 1;
        if slots.len() < 3 || n_partings as usize > slots.len() * PARTINGS_PER_SCAN {
            return slots;
        }
        self.untried.clear();
        for parting in 1..=n_partings {
            cursor.rewind();
            members(parting).for_each(|member| cursor.take_row(samples[member]));
            if context.limits.allow(cursor) {
                self.untried.push((cursor.gain(), parting));
            }
        }
        if self.untried.is_empty() {
            return &[];
        }
        self.read(columns, slots, query);
        let least = self.least_contending_margin(2.0 * GAIN_TOLERANCE * cursor.node_loss());
        self.contenders.resize(slots.len(), 0);
        let mut found = 0;
        for (&slot, &margin) in slots.iter().zip(&self.margins) {
            self.contenders[found] = slot;
            found += usize::from((margin >= least) | margin.is_nan());
        }
        context.tuning.effort.columns_ruled_out_by_partings.add(slots.len() - found);
        &self.contenders[..found]
    }

    #[inline]
    fn read<C, S>(&mut self, columns: &Columns<S>, slots: &[usize], query: &Query<C>) {
        let (context, mut features) = (query.context, columns.source.features());
        if slots.len() < features.len() {
            self.features.clear();
            self.features.extend(slots.iter().map(|&slot| features[slot]));
            features = &self.features;
        }
        let width = features.len().next_multiple_of(LANES);
        self.values.resize(columns.rows.len() * width, 0.0);
        context.table.read_rows(columns.rows, features, &mut self.values);
        self.units.clear();
        self.units.extend(features.iter().map(|&feature| context.survey.inverse_range(feature)));
        if !context.params.monotonic_cst.is_empty() {
            let is_constrained = |feature| context.params.is_rising(feature).is_some();
            let units = self.units.iter_mut().zip(features);
            units
                .filter(|(_, feature)| is_constrained(**feature))
                .for_each(|(unit, _)| *unit = f64::NAN);
        }
        self.units.resize(width, f64::NAN);
    }

    /// Tries partings, best first, until none is left that could tie with one that a column
    /// makes. Returns the margin below which a column is ruled out.
    fn least_contending_margin(&mut self, tolerance: f64) -> f64 {
        self.margins.clear();
        self.margins.resize(self.units.len(), 0.0);
        let (mut floor, mut least) = (f64::NEG_INFINITY, None);
        while let Some((gain, parting)) = self.take_best().filter(|&(gain, _)| gain >= floor) {
            let widest = dispatch!(Level::new(), simd => self.note_margins(simd, parting));
            if widest > 0.0 {
                floor = floor.max(gain - tolerance);
                // A column with tied cuts enters with its lowest, which may not be its widest.
                least = Some(least.map_or(widest * NEARLY, |_| LEAST_MARGIN));
            }
        }
        least.unwrap_or(LEAST_MARGIN)
    }

    #[inline]
    fn take_best(&mut self) -> Option<(f64, Parting)> {
        let gains = self.untried.iter().map(|&(gain, _)| gain.to_bits() as i64).enumerate();
        let (best, _) = gains.max_by_key(|&(_, gain)| gain)?;
        Some(self.untried.swap_remove(best))
    }

    /// Notes the margin of each column that makes this parting, and returns the widest.
    #[inline(always)]
    fn note_margins<S: Simd>(&mut self, simd: S, parting: Parting) -> f64 {
        let (width, lanes) = (self.units.len(), S::f64s::LEN);
        let load = |values: &[f64], start| S::f64s::from_slice(simd, &values[start..start + lanes]);
        let mut widest = S::f64s::splat(simd, 0.0);
        for start in (0..width).step_by(lanes) {
            let mut unit = load(&self.units, start);
            let mut lowest = [S::f64s::splat(simd, f64::INFINITY); 2];
            let mut highest = [S::f64s::splat(simd, f64::NEG_INFINITY); 2];
            for (member, row) in self.values.chunks_exact(width).enumerate() {
                let (value, side) = (load(row, start), (parting >> member & 1) as usize);
                lowest[side] = lowest[side].min(value);
                highest[side] = highest[side].max(value);
                // A missing or infinite value makes this NaN.
                unit += value * 0.0;
            }
            let gap = (lowest[0] - highest[1]).max(lowest[1] - highest[0]);
            let margin = gap.simd_gt(0.0).select(gap * unit + LEAST_MARGIN, unit * 0.0);
            widest = margin.simd_gt(widest).select(margin, widest);
            (load(&self.margins, start) + margin)
                .store_slice(&mut self.margins[start..start + lanes]);
        }
        widest.reduce_max()
    }
}

#[inline]
fn members(parting: Parting) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(parting), |rest| {
        Some(rest & (rest - 1)).filter(|&rest| rest != 0)
    });
    rests.map(|rest| rest.trailing_zeros() as usize)
}
