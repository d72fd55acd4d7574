//! Scoring one threshold for each of a node's columns at once, with a column in each vector lane.

use std::ops::Range;

use super::LANES;
use super::narrow_table::BothOrders;
use super::targets::{Sides, Targets};
use crate::data::Float;
use crate::runtime::simd::vectorized;
use crate::split::Extremes;
use crate::tree::{Side, Threshold};

/// Rows that all groups of columns take in turn, few enough to stay in cache meanwhile.
const BLOCK_ROWS: usize = 128;

/// What is known of [`LANES`] neighbouring columns in one node.
#[derive(Clone, Default)]
struct Group<T> {
    lowest: [T; LANES],
    highest: [T; LANES],
    /// These two are masks: all ones for true.
    has_missing: [u32; LANES],
    missing_goes_left: [u32; LANES],
    thresholds: [T; LANES],
    is_drawn: bool,
    /// The sums on the left of each threshold.
    left_rows: [u32; LANES],
    left_deviations: [f64; LANES],
}

/// The columns of one node, in lanes.
#[derive(Default)]
pub struct ColumnLanes<T> {
    groups: Vec<Group<T>>,
    /// For each class, or just one: each group's counts on the left.
    left_counts: Vec<[u32; LANES]>,
}

impl<T: Float> ColumnLanes<T> {
    /// Finds every column's extremes.
    pub fn read(&mut self, table: &BothOrders<T>, rows: &[u32]) {
        self.groups.resize_with(table.n_columns.div_ceil(LANES), Group::default);
        vectorized!(for (block, rows) in rows.chunks(BLOCK_ROWS).enumerate() {
            for (first, group) in (0..).step_by(LANES).zip(&mut self.groups) {
                let (mut lowest, mut highest, mut has_missing) = match block {
                    0 => (
                        [T::nearest(f64::INFINITY); LANES],
                        [T::nearest(f64::NEG_INFINITY); LANES],
                        [0; LANES],
                    ),
                    _ => (group.lowest, group.highest, group.has_missing),
                };
                for &row in rows {
                    let values = *table.lanes(row, first);
                    for (lane, value) in values.into_iter().enumerate() {
                        // NaN loses both comparisons.
                        lowest[lane] = if value < lowest[lane] { value } else { lowest[lane] };
                        highest[lane] = if value > highest[lane] { value } else { highest[lane] };
                        has_missing[lane] |= mask(value.is_missing());
                    }
                }
                (group.lowest, group.highest, group.has_missing) = (lowest, highest, has_missing);
                group.is_drawn = false;
            }
        });
    }

    #[inline]
    pub fn extremes(&self, feature: u32) -> Extremes {
        let (group, lane) = (&self.groups[feature as usize / LANES], feature as usize % LANES);
        let range = [group.lowest[lane].into(), group.highest[lane].into()];
        Extremes { finite: range, all: range, has_missing: group.has_missing[lane] != 0 }
    }

    #[inline]
    pub fn set_threshold(&mut self, feature: u32, threshold: Threshold) {
        let (group, lane) = (&mut self.groups[feature as usize / LANES], feature as usize % LANES);
        group.thresholds[lane] = T::at_most(threshold.value);
        group.missing_goes_left[lane] = mask(threshold.missing == Side::Left);
        group.is_drawn = true;
    }

    /// Sums the node's rows on the left of every threshold that was set.
    pub fn sum(&mut self, table: &BothOrders<T>, node: &Targets) {
        let n_groups = self.groups.len();
        self.left_counts
            .resize(self.left_counts.len().max(n_groups * node.classes.len().max(1)), [0; LANES]);
        vectorized!({
            if node.classes.is_empty() {
                self.sum_rows::<true>(table, node, 0, 0..node.rows.len());
            }
            for (class, (rows, _)) in node.by_class().enumerate() {
                self.sum_rows::<false>(table, node, class, rows);
            }
        });
    }

    #[inline(always)]
    fn sum_rows<const IS_NUMERIC: bool>(
        &mut self,
        table: &BothOrders<T>,
        node: &Targets,
        class: usize,
        rows: Range<usize>,
    ) {
        let left_counts = &mut self.left_counts[class * self.groups.len()..];
        for start in rows.clone().step_by(BLOCK_ROWS) {
            let block = start..rows.end.min(start + BLOCK_ROWS);
            let deviations =
                if IS_NUMERIC { &node.deviations[block.clone()] } else { &[0.0; BLOCK_ROWS] };
            let groups = (0..).step_by(LANES).zip(self.groups.iter_mut().zip(&mut *left_counts));
            for (first, (group, left_counts)) in groups.filter(|(_, (group, _))| group.is_drawn) {
                let mut counts = if start == rows.start { [0; LANES] } else { *left_counts };
                let (mut n_rows, mut sums) = match start {
                    0 => ([0; LANES], [0.0; LANES]),
                    _ => (group.left_rows, group.left_deviations),
                };
                let (thresholds, missing_goes_left) = (group.thresholds, group.missing_goes_left);
                let terms = node.counts[block.clone()].iter().zip(deviations);
                for (&row, (&count, &deviation)) in node.rows[block.clone()].iter().zip(terms) {
                    let values = *table.lanes(row, first);
                    for (lane, value) in values.into_iter().enumerate() {
                        let is_left = (value <= thresholds[lane])
                            | (value.is_missing() & (missing_goes_left[lane] != 0));
                        counts[lane] += count & mask(is_left);
                        n_rows[lane] += u32::from(is_left);
                        if IS_NUMERIC {
                            sums[lane] += if is_left { deviation } else { 0.0 };
                        }
                    }
                }
                (*left_counts, group.left_rows) = (counts, n_rows);
                if IS_NUMERIC {
                    group.left_deviations = sums;
                }
            }
        }
    }

    /// The sides of a column's threshold, once the rows have been summed.
    #[inline]
    pub fn sides(&self, node: &Targets, feature: u32) -> Sides {
        let (number, lane) = (feature as usize / LANES, feature as usize % LANES);
        let count = |class: usize| self.left_counts[class * self.groups.len() + number][lane];
        let group = &self.groups[number];
        match node.classes.is_empty() {
            true => {
                node.numeric_sides(group.left_rows[lane], count(0), group.left_deviations[lane])
            }
            false => node.class_sides(group.left_rows[lane], (0..node.classes.len()).map(count)),
        }
    }
}

#[inline(always)]
fn mask(is_set: bool) -> u32 {
    u32::from(is_set).wrapping_neg()
}
