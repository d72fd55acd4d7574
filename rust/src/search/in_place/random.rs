//! The best of one random cut for each drawn column, as extra trees have it.
//!
//! A large node reads its columns [in turn](InTurn). Once a subtree fits the cache, its rows are
//! copied to a [`Block`], where all columns are searched at once. If too few of them are drawn for
//! that to pay, each small node makes a block of just those.

use fearless_simd::{Level, Simd, dispatch};

use super::block::{Block, GROUP};
use super::column_lanes::ColumnLanes;
use super::in_turn::InTurn;
use super::narrow_columns::NarrowColumns;
use super::{Columns, Counted, Division, Node, partition, winner};
use crate::data::any_differ;
use crate::split::{Cut, Draw, Extremes, Gap};
use crate::tree::{Side, Threshold};

/// A subtree gets a block if it has at most this many columns for each that is drawn. The second
/// applies if a draw must find which columns vary, as the block shows.
const MOST_COLUMNS_PER_DRAW: [usize; 2] = [2, 16];
/// In a larger node, starting on a column costs too little for a block of its own to pay.
const MOST_ROWS_ALONE: usize = 128;
/// The lane of a column that the block does not have.
const NO_LANE: u32 = u32::MAX;

/// A cut, its threshold, and its lane if it has one.
pub type Drawn = (Cut, (Threshold, usize));

#[derive(Default)]
pub struct RandomSearch {
    cuts: Vec<Drawn>,
    in_turn: InTurn,
    block: Block,
    lanes: ColumnLanes,
    /// The depth of the node whose subtree has the block, if one has.
    pub block_depth: Option<usize>,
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
        let is_searched = (self.block_depth.is_some()
            || self.copy_block(columns, copy, draw, node))
            && match copy.has_missing {
                true => {
                    dispatch!(Level::new(), simd => self.search::<_, true>(simd, columns, copy, draw, node))
                }
                false => {
                    dispatch!(Level::new(), simd => self.search::<_, false>(simd, columns, copy, draw, node))
                }
            };
        if !is_searched {
            node.levels.clear();
            return self.in_turn.divide((columns, copy, draw), node, rows);
        }
        let leader = winner(&mut self.cuts, &node.targets, columns, draw);
        if let Some(division) = node.divide_by_levels(leader, columns, draw, rows) {
            return Some(division);
        }
        let (cut, (threshold, lane)) = leader?;
        let lines = self.block.group(lane / GROUP);
        let value = move |place: u32| lines[place as usize].value(lane);
        Some(divide_at(cut, threshold, node, rows, &self.lanes.places, value))
    }

    /// Returns false if the block cannot settle the node after all.
    #[inline(always)]
    fn search<S: Simd, const MISSING: bool>(
        &mut self,
        simd: S,
        columns: &Columns,
        copy: &NarrowColumns,
        draw: Draw,
        node: &mut Node,
    ) -> bool {
        let Self { block, lanes, place_of_row, lane_of_feature, .. } = self;
        let (rows, is_shared) = (&node.targets.rows, self.block_depth.is_some());
        lanes.places.clear();
        match is_shared {
            true => {
                lanes.places.extend(rows.iter().map(|&row| u32::from(place_of_row[row as usize])))
            }
            false => lanes.places.extend(0..rows.len() as u32),
        }
        if !lanes.read::<S, MISSING>(simd, block) {
            return false;
        }
        let groups = &mut lanes.groups;
        if !is_shared {
            groups.iter_mut().for_each(|group| group.drawn = group.varying);
            // A draw that was made at once must go on, if all of its columns are constant.
            if groups.iter().all(|group| group.drawn == 0) && node.levels.is_empty() {
                return draw.skips_constant;
            }
        } else if draw.can_pick()
            && groups.len() * GROUP <= u64::BITS as usize
            && columns.levels.is_empty()
        {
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
        true
    }

    /// Makes a block for the node's subtree, or for the node alone. Returns false if neither would pay.
    #[inline]
    fn copy_block(
        &mut self,
        columns: &Columns,
        copy: &NarrowColumns,
        draw: Draw,
        node: &mut Node,
    ) -> bool {
        let (n_rows, n_columns) =
            (node.targets.rows.len(), draw.n_features - node.constants.count());
        let per_draw = MOST_COLUMNS_PER_DRAW[usize::from(draw.skips_constant)];
        let is_well_used = n_columns <= GROUP.max(draw.max_features * per_draw);
        if is_well_used && !node.ends_task && Block::can_hold(n_rows, n_columns) {
            self.copy_subtree(columns, copy, node);
        } else if n_rows > MOST_ROWS_ALONE || !Block::can_hold(n_rows, draw.max_features) {
            return false;
        } else if node.draw_at_once(columns, draw) {
            self.block.fill(&columns.table, copy, &node.targets.rows, &node.drawn);
        } else {
            self.copy_varying(columns, copy, draw, node);
        }
        true
    }

    /// Makes a block of the node's rows and of the numeric columns that vary in it.
    #[inline(never)]
    fn copy_subtree(&mut self, columns: &Columns, copy: &NarrowColumns, node: &Node) {
        let Self { block, lanes, place_of_row, lane_of_feature, .. } = self;
        let (table, rows) = (&columns.table, &node.targets.rows);
        let may_vary =
            |&feature: &u32| !node.constants.has(feature) && !columns.levels.has(feature);
        let features = Vec::from_iter((0..table.n_columns() as u32).filter(may_vary));
        block.fill(table, copy, rows, &features);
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

    /// Draws the node's columns, and makes a block of those that vary.
    fn copy_varying(
        &mut self,
        columns: &Columns,
        copy: &NarrowColumns,
        draw: Draw,
        node: &mut Node,
    ) {
        let block = &mut self.block;
        block.reset(node.targets.rows.len(), draw.max_features);
        node.draw_columns(columns, draw, |targets, feature| {
            copy.read(&columns.table, feature, &targets.rows, &mut block.values);
            let varies = any_differ(block.values.iter().copied());
            if varies {
                block.push_column(feature);
            }
            varies
        });
    }
}

#[inline]
pub fn divide_at<K: Copy>(
    cut: Cut,
    threshold: Threshold,
    node: &mut Node,
    rows: &mut [Counted],
    keys: &[K],
    value: impl Fn(K) -> f64 + Copy,
) -> Division {
    let n_left = match cut.missing {
        Some(Side::Left) => partition(rows, &mut node.right_rows, keys, move |key| {
            threshold.side(value(key)) == Side::Left
        }),
        _ => partition(rows, &mut node.right_rows, keys, move |key| value(key) <= threshold.value),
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
