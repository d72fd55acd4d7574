//! The best cut of the drawn columns, found from their ranks.

use fearless_simd::{Level, dispatch};

use super::drawn_columns::DrawnColumns;
use super::screen::LANE_ROWS;
use super::tiny::{self, TinyNode};
use super::{Columns, Counted, Division, LANES, Node, TooManyTies, partition, winner};
use crate::data::Ranks;
use crate::split::{Cut, Draw};

/// Starting on a drawn column costs about as much as this many vector steps of a tiny node.
const STEPS_PER_COLUMN: usize = 50;

#[derive(Default)]
pub struct RankedSearch {
    columns: DrawnColumns,
    tiny: TinyNode,
    /// The cuts that may be the best, each with what says which rows go left.
    finalists: Vec<(Cut, [u32; 2])>,
}

impl RankedSearch {
    pub fn divide(
        &mut self,
        shared: &Columns,
        table: &Ranks,
        draw: Draw,
        node: &mut Node,
        rows: &mut [Counted],
    ) -> Result<Option<Division>, TooManyTies> {
        let (Self { columns, tiny, finalists }, level) = (self, Level::new());
        let targets = &mut node.targets;
        finalists.clear();
        if targets.classes.is_empty() {
            dispatch!(level, _ => targets.round_for_screen(rows.len() > LANE_ROWS));
        }
        let n_steps = (rows.len() + 4) * rows.len() * draw.n_features.div_ceil(LANES);
        let is_tiny = rows.len() <= tiny::MOST_ROWS
            && n_steps <= draw.max_features * STEPS_PER_COLUMN
            && dispatch!(level, simd => tiny.read(simd, table, &shared.table, targets));
        if is_tiny {
            if draw.can_pick() && draw.n_features <= u64::BITS as usize && shared.levels.is_empty()
            {
                tiny.pick(draw);
            } else {
                node.draw_columns(shared, draw, |_, feature| tiny.draw(feature));
            }
            let targets = &node.targets;
            let found = |cut, left_rows| finalists.push((cut, [0, left_rows]));
            dispatch!(level, simd => tiny.search(simd, &shared.table, targets, shared.limits, found));
        } else {
            columns.reset(targets, shared.limits);
            node.draw_columns(shared, draw, |targets, feature| {
                columns.add(level, table, targets, feature)
            });
            let found = |cut, place| finalists.push((cut, place));
            let needs_merit = node.targets.sums_exactly || !node.levels.is_empty();
            columns.finish(level, table, &node.targets, needs_merit, found)?;
        }
        let leader = winner(finalists, &node.targets, shared, draw);
        if let Some(division) = node.divide_by_levels(leader, shared, draw, rows) {
            return Ok(Some(division));
        }
        Ok(leader.map(|(cut, [slot, left])| {
            let n_left = match is_tiny {
                true => partition(rows, &mut node.right_rows, &tiny::ROW_BITS, move |bit| {
                    left & bit != 0
                }),
                false => partition(
                    rows,
                    &mut node.right_rows,
                    columns.keys(level, table, &node.targets, slot),
                    move |key| key <= left,
                ),
            };
            Division::at(cut, cut.gap.threshold(), n_left)
        }))
    }
}
