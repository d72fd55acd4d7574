//! The best of one random cut for each drawn column, as extra trees have it.
//!
//! A large node reads its columns in turn. Once a subtree fits the cache, its rows are copied to a
//! [`Block`], where all columns are searched at once. If the table is too wide for that to pay,
//! each small node makes a block of just the columns that it draws.

use fearless_simd::{Level, Simd, dispatch};

use super::block::{Block, GROUP};
use super::column_lanes::ColumnLanes;
use super::narrow_columns::NarrowColumns;
use super::{Columns, Counted, Division, Node, partition, winner};
use crate::data::{Table, any_differ};
use crate::params::GAIN_TOLERANCE;
use crate::runtime::simd::vectorized_if_long;
use crate::split::{Cut, Draw, Extremes, Gap, Values};
use crate::tree::{Side, Threshold};

/// A subtree gets a block if it has at most this many columns for each that is drawn.
const MOST_COLUMNS_PER_DRAW: usize = 16;
/// In a larger node, starting on a column costs too little for a block of its own to pay.
const MOST_ROWS_ALONE: usize = 128;
/// The lane of a column that the block does not have.
const NO_LANE: u32 = u32::MAX;

/// A cut, its threshold, and its lane if it has one.
pub type Drawn = (Cut, (Threshold, usize));

#[derive(Default)]
pub struct RandomSearch {
    cuts: Vec<Drawn>,
    /// The node's values in the last column that was read, and in the best column so far.
    values: [Vec<f64>; 2],
    block: Block,
    lanes: ColumnLanes,
    /// The depth of the node whose subtree has the block, if one has.
    block_depth: Option<usize>,
    place_of_row: Vec<u16>,
    lane_of_feature: Vec<u32>,
}

impl RandomSearch {
    pub fn divide(
        &mut self,
        columns: &Columns,
        copy: &NarrowColumns,
        draw: Draw,
        node: &mut Node,
        rows: &mut [Counted],
    ) -> Option<Division> {
        self.cuts.clear();
        // Nodes come in pre-order, so the first that is no deeper has left the subtree.
        self.block_depth = self.block_depth.filter(|&depth| depth < node.depth);
        if self.block_depth.is_none() {
            let n_columns = draw.n_features - node.constants.count();
            let fits = |n_columns| !copy.has_infinity && Block::can_hold(rows.len(), n_columns);
            if n_columns <= draw.max_features * MOST_COLUMNS_PER_DRAW && fits(n_columns) {
                self.copy_subtree(columns, copy, node);
            } else if rows.len() <= MOST_ROWS_ALONE && fits(draw.max_features) {
                self.copy_drawn(columns, copy, draw, node);
            } else {
                return self.divide_in_turn(columns, copy, draw, node, rows);
            }
        }
        match copy.has_missing {
            true => {
                dispatch!(Level::new(), simd => self.search::<_, true>(simd, columns, copy, draw, node))
            }
            false => {
                dispatch!(Level::new(), simd => self.search::<_, false>(simd, columns, copy, draw, node))
            }
        }
        let leader = winner(&mut self.cuts, &node.targets, columns, draw);
        if let Some(division) = node.divide_by_levels(leader, columns, draw, rows) {
            return Some(division);
        }
        let (cut, (threshold, lane)) = leader?;
        let lines = self.block.group(lane / GROUP);
        let value = |place: u32| lines[place as usize].value(lane);
        Some(divide_at(cut, threshold, node, rows, &self.lanes.places, value))
    }

    #[inline(always)]
    fn search<S: Simd, const MISSING: bool>(
        &mut self,
        simd: S,
        columns: &Columns,
        copy: &NarrowColumns,
        draw: Draw,
        node: &mut Node,
    ) {
        let Self { block, lanes, place_of_row, lane_of_feature, .. } = self;
        let (rows, is_shared) = (&node.targets.rows, self.block_depth.is_some());
        lanes.places.clear();
        match is_shared {
            true => {
                lanes.places.extend(rows.iter().map(|&row| u32::from(place_of_row[row as usize])))
            }
            false => lanes.places.extend(0..rows.len() as u32),
        }
        lanes.read::<S, MISSING>(simd, block);
        let groups = &mut lanes.groups;
        if !is_shared {
            groups.iter_mut().for_each(|group| group.drawn = group.varying);
        } else if groups.len() * GROUP <= u64::BITS as usize && columns.levels.is_empty() {
            let varying =
                groups.iter().rfold(0, |all, group| all << GROUP | u64::from(group.varying));
            let drawn = draw.pick(varying, |feature| lane_of_feature[feature]);
            groups.iter_mut().zip(drawn.to_le_bytes()).for_each(|(group, own)| group.drawn = own);
        } else {
            node.draw_columns(columns, draw, |_, feature| {
                let lane = lane_of_feature[feature as usize] as usize;
                groups.get_mut(lane / GROUP).is_some_and(|group| {
                    let bit = group.varying & 1 << (lane % GROUP);
                    group.drawn |= bit;
                    bit != 0
                })
            });
        }
        lanes.search::<S, MISSING>(
            simd,
            block,
            (columns, copy, draw),
            &node.targets,
            &mut self.cuts,
        );
    }

    /// Makes a block of the node's rows and of the numeric columns that vary in it.
    #[inline(never)]
    fn copy_subtree(&mut self, columns: &Columns, copy: &NarrowColumns, node: &Node) {
        let Self { block, lanes, values: [values, _], place_of_row, lane_of_feature, .. } = self;
        let (table, rows) = (&columns.table, &node.targets.rows);
        let may_vary =
            |&feature: &u32| !node.constants.has(feature) && !columns.levels.has(feature);
        let features = Vec::from_iter((0..table.n_columns() as u32).filter(may_vary));
        block.reset(rows.len(), features.len());
        match table {
            Table::F32(matrix) if matrix.column_stride == 1 => {
                block.copy_rows(matrix, rows, &features)
            }
            Table::F64(matrix) if matrix.column_stride == 1 => {
                block.copy_rows(matrix, rows, &features)
            }
            _ => features.iter().for_each(|&feature| {
                copy.read(feature, rows, values);
                block.push_column(feature, values);
            }),
        }
        lanes.places.clear();
        lanes.places.extend(0..rows.len() as u32);
        dispatch!(Level::new(), simd => lanes.read::<_, true>(simd, block));
        let n_varying: u32 = lanes.groups.iter().map(|group| group.varying.count_ones()).sum();
        if (n_varying as usize).div_ceil(GROUP) < block.n_groups() {
            block.retain(|lane| lanes.groups[lane / GROUP].varying >> (lane % GROUP) & 1 == 1);
        }

        place_of_row.resize(table.n_rows(), 0);
        rows.iter().zip(0..).for_each(|(&row, place)| place_of_row[row as usize] = place);
        *lane_of_feature = vec![NO_LANE; table.n_columns()];
        (0..).zip(&block.features).for_each(|(lane, &own)| lane_of_feature[own as usize] = lane);
        self.block_depth = Some(node.depth);
    }

    /// Draws the node's columns, and makes a block of those.
    fn copy_drawn(&mut self, columns: &Columns, copy: &NarrowColumns, draw: Draw, node: &mut Node) {
        let Self { block, values: [values, _], .. } = self;
        block.reset(node.targets.rows.len(), draw.max_features);
        node.draw_columns(columns, draw, |targets, feature| {
            copy.read(feature, &targets.rows, values);
            let varies = any_differ(values.iter().copied());
            if varies {
                block.push_column(feature, values);
            }
            varies
        });
    }

    #[inline(never)]
    fn divide_in_turn(
        &mut self,
        columns: &Columns,
        copy: &NarrowColumns,
        draw: Draw,
        node: &mut Node,
        rows: &mut [Counted],
    ) -> Option<Division> {
        let Self { cuts, values: [values, kept], .. } = self;
        let (mut best, mut kept_feature) = (f64::NEG_INFINITY, None);
        node.draw_columns(columns, draw, |targets, feature| {
            copy.read(feature, &targets.rows, values);
            let listed = Values { listed: values, n_zeros: 0 };
            let extremes =
                if copy.has_missing { listed.extremes() } else { listed.known_extremes() };
            let Some((cut, threshold)) = draw_cut(extremes, feature, draw) else { return false };
            let (highest, missing_goes_left) = (threshold.value, threshold.missing == Side::Left);
            let sides = vectorized_if_long(
                values.len(),
                #[inline(always)]
                || match missing_goes_left & extremes.has_missing {
                    true => targets.sides(values, move |value| (value <= highest) | value.is_nan()),
                    false => targets.sides(values, move |value| value <= highest),
                },
            );
            let merit = columns.limits.merit(targets, &sides);
            let [lower, upper] = extremes.all;
            cuts.push((Cut { merit, gap: Gap { lower, upper }, ..cut }, (threshold, 0)));
            if merit > best {
                std::mem::swap(values, kept);
                (best, kept_feature) = (merit, Some(feature));
            }
            true
        });
        cuts.retain(|(cut, _)| cut.merit > best - node.targets.loss * GAIN_TOLERANCE);
        let needs_gaps = copy.needs_gaps(cuts.len());
        let mut recall = |feature: u32, kept: &mut Vec<f64>| {
            if kept_feature.replace(feature) != Some(feature) {
                copy.read(feature, &node.targets.rows, kept);
            }
        };
        for (cut, (threshold, _)) in cuts.iter_mut() {
            if needs_gaps || threshold.value == f64::INFINITY {
                recall(cut.feature, kept);
                cut.gap = Values { listed: kept, n_zeros: 0 }.gap_around(threshold.value);
            }
        }
        let leader = winner(cuts, &node.targets, columns, draw);
        leader.inspect(|(cut, _)| recall(cut.feature, kept));
        if let Some(division) = node.divide_by_levels(leader, columns, draw, rows) {
            return Some(division);
        }
        let (cut, (threshold, _)) = leader?;
        Some(divide_at(cut, threshold, node, rows, kept, |value| value))
    }
}

#[inline]
fn divide_at<K: Copy>(
    cut: Cut,
    threshold: Threshold,
    node: &mut Node,
    rows: &mut [Counted],
    keys: &[K],
    value: impl Fn(K) -> f64,
) -> Division {
    let n_left = match cut.missing {
        Some(Side::Left) => partition(rows, &mut node.right_rows, keys, |key| {
            threshold.side(value(key)) == Side::Left
        }),
        _ => partition(rows, &mut node.right_rows, keys, |key| value(key) <= threshold.value),
    };
    Division::at(cut, threshold.value, n_left)
}

/// A column's random cut, whose merit and gap are still to be found. A constant column has none.
#[inline]
pub fn draw_cut(extremes: Extremes, feature: u32, draw: Draw) -> Option<(Cut, Threshold)> {
    let threshold = extremes.draw_threshold(draw.random.for_feature(feature))?;
    let missing = extremes.has_missing.then_some(threshold.missing);
    Some((Cut::new(0.0, feature, Gap::ABOVE_ALL, missing), threshold))
}
