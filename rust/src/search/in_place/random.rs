//! The best of one random cut for each drawn column, as extra trees have it.

use super::column_lanes::ColumnLanes;
use super::narrow_table::{BothOrders, NarrowTable};
use super::{Columns, Counted, Division, LeafLimits, Node};
use crate::criterion::larger;
use crate::data::Float;
use crate::params::GAIN_TOLERANCE;
use crate::runtime::simd::vectorized_if_long;
use crate::split::{Cut, Draw, Extremes, Gap, Values};
use crate::tree::{Side, Threshold};

#[derive(Default)]
pub struct RandomSearch {
    cuts: Vec<(Cut, Threshold)>,
    /// Those of the last column that was read.
    values: Vec<f64>,
    narrow_lanes: ColumnLanes<f32>,
    wide_lanes: ColumnLanes<f64>,
}

impl RandomSearch {
    pub fn divide(
        &mut self,
        columns: &Columns,
        copy: Option<&NarrowTable>,
        draw: Draw,
        node: &mut Node,
        rows: &mut [Counted],
    ) -> Option<Division> {
        let Self { cuts, values, narrow_lanes, wide_lanes } = self;
        let read = |feature: u32, rows: &[u32], values: &mut Vec<f64>| {
            values.clear();
            match copy {
                Some(NarrowTable::F32(table)) => table.gather(feature, rows, values),
                Some(NarrowTable::F64(table)) => table.gather(feature, rows, values),
                None => columns.table.gather(feature as usize, rows, values),
            }
        };
        // Lanes read every column, which a node too large for the cache does only if it must.
        let (draws_most, limits) = (2 * draw.max_features >= draw.n_features, columns.limits);
        cuts.clear();
        match copy {
            Some(NarrowTable::F32(table)) if draws_most || !table.is_large(rows.len()) => {
                draw_in_lanes(narrow_lanes, table, limits, draw, node, cuts)
            }
            Some(NarrowTable::F64(table)) if draws_most || !table.is_large(rows.len()) => {
                draw_in_lanes(wide_lanes, table, limits, draw, node, cuts)
            }
            _ => draw_in_turn(read, values, limits, draw, node, cuts),
        }

        // Only the cuts that tie for the best need their gaps.
        let best = cuts.iter().fold(f64::NEG_INFINITY, |best, (cut, _)| larger(cut.merit, best));
        let (floor, mut n_tied) = (best - node.targets.loss * GAIN_TOLERANCE, 0);
        for index in 0..cuts.len() {
            cuts[n_tied] = cuts[index];
            n_tied += usize::from(cuts[n_tied].0.merit > floor);
        }
        for (cut, threshold) in &mut cuts[..n_tied] {
            read(cut.feature, &node.targets.rows, values);
            cut.gap = Values { listed: values, n_zeros: 0 }.gap_around(threshold.value);
        }
        let (cut, threshold) = node.winner(&mut cuts[..n_tied], columns, draw)?;
        if n_tied > 1 {
            read(cut.feature, &node.targets.rows, values);
        }
        let n_left = match cut.missing {
            Some(Side::Left) => {
                node.partition(rows, values, |value| threshold.side(value) == Side::Left)
            }
            _ => node.partition(rows, values, |value| value <= threshold.value),
        };
        Some(Division { cut, threshold: threshold.value, n_left })
    }
}

fn draw_in_lanes<T: Float>(
    lanes: &mut ColumnLanes<T>,
    table: &BothOrders<T>,
    limits: LeafLimits,
    draw: Draw,
    Node { targets, constants, deck, .. }: &mut Node,
    cuts: &mut Vec<(Cut, Threshold)>,
) {
    lanes.read(table, &targets.rows);
    draw.visit_varying(deck, constants, |feature| {
        let Some((cut, threshold)) = draw_cut(lanes.extremes(feature), feature, draw) else {
            return false;
        };
        lanes.set_threshold(feature, threshold);
        cuts.push((cut, threshold));
        true
    });
    lanes.sum(table, targets);
    for (cut, _) in cuts {
        cut.merit = limits.merit(targets, &lanes.sides(targets, cut.feature));
    }
}

fn draw_in_turn(
    read: impl Fn(u32, &[u32], &mut Vec<f64>),
    values: &mut Vec<f64>,
    limits: LeafLimits,
    draw: Draw,
    Node { targets, constants, deck, .. }: &mut Node,
    cuts: &mut Vec<(Cut, Threshold)>,
) {
    draw.visit_varying(deck, constants, |feature| {
        read(feature, &targets.rows, values);
        let extremes = Values { listed: values, n_zeros: 0 }.extremes();
        let Some((cut, threshold)) = draw_cut(extremes, feature, draw) else { return false };
        let (highest, missing_goes_left) = (threshold.value, threshold.missing == Side::Left);
        let sides = vectorized_if_long(
            values.len(),
            #[inline(always)]
            || {
                targets.sides(values, move |value| {
                    (value <= highest) | (value.is_nan() & missing_goes_left)
                })
            },
        );
        cuts.push((Cut { merit: limits.merit(targets, &sides), ..cut }, threshold));
        true
    });
}

/// A column's random cut, whose merit and gap are still to be found. A constant column has none.
#[inline]
fn draw_cut(extremes: Extremes, feature: u32, draw: Draw) -> Option<(Cut, Threshold)> {
    let threshold = extremes.draw_threshold(draw.random.for_feature(feature))?;
    let missing = extremes.has_missing.then_some(threshold.missing);
    Some((Cut::new(0.0, feature, Gap::ABOVE_ALL, missing), threshold))
}
