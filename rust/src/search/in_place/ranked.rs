//! The best cut of the drawn columns, found from their ranks.

use fearless_simd::{Level, dispatch};

use super::drawn_columns::DrawnColumns;
use super::screen::LANE_ROWS;
use super::tiny::{self, TinyNode};
use super::{Columns, Counted, Division, LANES, Node, TooManyTies};
use crate::data::{Ranks, Table};
use crate::runtime::threads::Workers;
use crate::split::{Cut, Draw};

/// Starting on a drawn column costs about as much as this many vector steps of a tiny node.
const STEPS_PER_COLUMN: usize = 50;

/// A table's ranks, held both by column for large nodes and by row for small ones.
pub struct RankedTable {
    pub(super) ranks: Ranks,
    /// Padded, so that whole vectors can be read from the last row.
    pub(super) by_row: Vec<u32>,
    pub(super) n_columns: usize,
}

impl RankedTable {
    pub fn new(table: &Table, workers: Workers) -> Self {
        let ranks = Ranks::of(table, workers);
        Self { by_row: ranks.by_row(LANES, workers), ranks, n_columns: table.n_columns() }
    }
}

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
        table: &RankedTable,
        draw: Draw,
        node: &mut Node,
        rows: &mut [Counted],
    ) -> Result<Option<Division>, TooManyTies> {
        let (Self { columns, tiny, finalists }, level) = (self, Level::new());
        let Node { targets, constants, deck, .. } = node;
        finalists.clear();
        if targets.classes.is_empty() {
            dispatch!(level, _ => targets.round_for_screen(rows.len() > LANE_ROWS));
        }
        let n_steps = (rows.len() + 4) * rows.len() * draw.n_features.div_ceil(LANES);
        let is_tiny = rows.len() <= tiny::MOST_ROWS
            && n_steps <= draw.max_features * STEPS_PER_COLUMN
            && dispatch!(level, simd => tiny.read(simd, table, targets));
        if is_tiny {
            match draw.max_features < draw.n_features {
                true => draw.visit_varying(deck, constants, |feature| tiny.draw(feature)),
                false => tiny.draw_all(),
            }
            let found = |cut, left_rows| finalists.push((cut, [0, left_rows]));
            dispatch!(level, simd => tiny.search(simd, &shared.table, targets, shared.limits, found));
        } else {
            columns.reset(targets, shared.limits);
            draw.visit_varying(deck, constants, |feature| {
                columns.add(level, table, targets, feature)
            });
            columns.finish(level, table, targets, |cut, place| finalists.push((cut, place)))?;
        }
        Ok(node.winner(finalists, shared, draw).map(|(cut, [slot, left])| {
            let n_left = match is_tiny {
                true => node.partition(rows, &tiny::ROW_BITS, |bit| left & bit != 0),
                false => {
                    node.partition(rows, columns.keys(level, table, &node.targets, slot), |key| {
                        key <= left
                    })
                }
            };
            Division { cut, threshold: cut.gap.threshold(), n_left }
        }))
    }
}
