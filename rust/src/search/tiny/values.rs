//! A tiny subtree's copy of its rows, in groups of columns that fill a vector.

use fearless_simd::{Level, dispatch, f64x8, mask32x16, prelude::*, u32x16, u64x8};

use super::RowSet;
use super::screen::FEWEST_SCREENED_ROWS;
use crate::search::Context;

/// The columns in a group.
pub const LANES: usize = 16;

/// Rows that are compared with the others together, so that those are loaded less often.
const COMPARED_TOGETHER: usize = 4;

/// Some of a group's columns, a bit for each.
pub type ColumnSet = u32;

pub struct Values {
    /// Row by row, each padded to whole groups.
    by_row: Vec<[f64; LANES]>,
    /// In the same order: the rows whose value in that column is at most that row's. Empty unless
    /// the subtree is screened.
    at_most: Vec<[RowSet; LANES]>,
    pub groups: Vec<Group>,
}

pub struct Group {
    /// One over each column's range, which turns its gaps into margins.
    pub inverse_ranges: [f64; LANES],
    /// The rows that lack each column.
    pub missing: [RowSet; LANES],
    /// Columns with an infinity or a constraint, which only a scan can judge.
    pub need_scans: ColumnSet,
}

impl Values {
    pub fn read<C>(context: &Context<C>, rows: &[u32], features: &[u32], may_screen: bool) -> Self {
        let mut by_row = vec![[0.0; LANES]; rows.len() * features.len().div_ceil(LANES)];
        context.table.read_rows(rows, features, by_row.as_flattened_mut());
        let group = |features: &[u32]| {
            let mut group =
                Group { inverse_ranges: [0.0; LANES], missing: [0; LANES], need_scans: 0 };
            for (lane, (inverse_range, &feature)) in
                group.inverse_ranges.iter_mut().zip(features).enumerate()
            {
                *inverse_range = context.statistics.inverse_range(feature);
                let needs_scan =
                    inverse_range.is_nan() | context.params.is_rising(feature).is_some();
                group.need_scans |= ColumnSet::from(needs_scan) << lane;
            }
            group
        };
        let is_screened = may_screen && rows.len() >= FEWEST_SCREENED_ROWS;
        let at_most = vec![[0; LANES]; if is_screened { by_row.len() } else { 0 }];
        let mut values =
            Self { by_row, at_most, groups: features.chunks(LANES).map(group).collect() };
        dispatch!(Level::new(), simd => values.compare(simd, rows.len()));
        values
    }

    /// Finds the missing and infinite values, and each column's order.
    #[inline(always)]
    fn compare<S: Simd>(&mut self, simd: S, n_rows: usize) {
        let none = u32x16::splat(simd, 0);
        for group in 0..self.groups.len() {
            let (mut missing, mut is_infinite) = (none, mask32x16::splat(simd, false));
            for row in 0..n_rows {
                let [low, high] = self.vectors(simd, row, group);
                missing = low.is_nan().narrow(high.is_nan()).select(missing | (1 << row), missing);
                is_infinite |= low.is_infinite().narrow(high.is_infinite());
            }
            missing.store_array(&mut self.groups[group].missing);
            self.groups[group].need_scans |= is_infinite.to_bitmask() as ColumnSet;
            if !self.is_screened() {
                continue;
            }
            for first in (0..n_rows).step_by(COMPARED_TOGETHER) {
                let rows: [_; COMPARED_TOGETHER] =
                    std::array::from_fn(|at| (first + at).min(n_rows - 1));
                let mut own = [[f64x8::splat(simd, 0.0); 2]; COMPARED_TOGETHER];
                for (own, row) in own.iter_mut().zip(rows) {
                    *own = self.vectors(simd, row, group);
                }
                let mut sets = [[u64x8::splat(simd, 0); 2]; COMPARED_TOGETHER];
                for other in 0..n_rows {
                    let (others, bit) = (self.vectors(simd, other, group), 1 << other);
                    for (sets, own) in sets.iter_mut().zip(own) {
                        for (half, set) in sets.iter_mut().enumerate() {
                            *set = others[half].simd_le(own[half]).select(*set | bit, *set);
                        }
                    }
                }
                for ([low, high], row) in sets.into_iter().zip(rows) {
                    let place = self.place(row, group);
                    low.narrow(high).store_array(&mut self.at_most[place]);
                }
            }
        }
    }

    #[inline(always)]
    pub fn is_screened(&self) -> bool {
        !self.at_most.is_empty()
    }

    #[inline(always)]
    fn place(&self, row: usize, group: usize) -> usize {
        row * self.groups.len() + group
    }

    #[inline(always)]
    pub fn of(&self, row: usize, slot: usize) -> f64 {
        self.by_row[self.place(row, slot / LANES)][slot % LANES]
    }

    /// A row's values in a group, which take two vectors.
    #[inline(always)]
    pub fn vectors<S: Simd>(&self, simd: S, row: usize, group: usize) -> [f64x8<S>; 2] {
        let (low, high) = self.by_row[self.place(row, group)].split_at(LANES / 2);
        [f64x8::from_slice(simd, low), f64x8::from_slice(simd, high)]
    }

    /// For each column of a group, the present rows on the left of the cut above this row.
    #[inline(always)]
    pub fn at_most<S: Simd>(&self, simd: S, row: usize, group: usize) -> u32x16<S> {
        u32x16::load_array_ref(simd, &self.at_most[self.place(row, group)])
    }
}
