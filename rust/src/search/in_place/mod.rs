//! The strategy for a forest's trees: one array of counted rows, which each split divides in place.
//!
//! A forest's node draws only a few columns, and most nodes are small, so what the other strategies
//! spend on preparing a node would be most of the work. This one reuses its buffers. In return it
//! knows only the usual case: dense columns that are numeric or have few levels, whole-number
//! weights, and Gini impurity, entropy or squared error of one output. It finds the cut that the
//! others would. Extra trees under Gini impurity may also have class weights.

mod block;
mod column_lanes;
mod drawn_columns;
mod entropy;
mod levels;
mod narrow_columns;
mod opened_buckets;
mod random;
mod ranked;
mod screen;
mod targets;
mod tiny;

use std::sync::Arc;

pub use levels::LevelTable;
use levels::{DrawnLevels, goes_left};
use narrow_columns::NarrowColumns;
use random::RandomSearch;
use ranked::RankedSearch;
pub use targets::Counted;
use targets::{Sides, Targets};

use crate::data::{ColumnStatistics, Ranks, Table};
use crate::params::{GAIN_TOLERANCE, Params, Splitter};
use crate::runtime::threads::Workers;
use crate::split::{Constants, Cut, Deck, Draw, TieRule};
use crate::tree::Question;

/// The 32-bit numbers in the widest vector. Narrower processors take it in parts.
const LANES: usize = 16;

/// The copy of the table that a forest's trees share.
pub enum TableCopy {
    /// For the best cut of each drawn column.
    Ranked(Ranks),
    /// For a random cut of each.
    Random(NarrowColumns),
}

impl TableCopy {
    pub fn new(table: &Table, params: &Params, workers: Workers) -> Self {
        match params.splitter {
            Splitter::Random => Self::Random(NarrowColumns::new(table, workers)),
            _ => Self::Ranked(Ranks::of(table, workers)),
        }
    }
}

/// What every node of a tree shares.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub table: Table<'a>,
    pub copy: &'a TableCopy,
    pub levels: &'a LevelTable,
    pub statistics: &'a ColumnStatistics,
    pub limits: LeafLimits,
}

impl Columns<'_> {
    fn is_random(&self) -> bool {
        matches!(self.copy, TableCopy::Random(_))
    }
}

/// The least that each side of a cut must have; at least one of each.
#[derive(Clone, Copy, Default)]
pub struct LeafLimits {
    pub rows: u32,
    pub weight: u32,
}

impl LeafLimits {
    /// The merit of a cut with these `sides`, or minus infinity if one is too small.
    #[inline]
    fn merit(self, node: &Targets, sides: &Sides) -> f64 {
        let smaller = |left: u32, all: u32| left.min(all - left);
        let is_allowed = smaller(sides.left_rows, node.rows.len() as u32) >= self.rows
            && smaller(sides.left_weight, node.weight) >= self.weight;
        if is_allowed { node.merit(sides) } else { f64::NEG_INFINITY }
    }
}

/// A node's split, once its rows have been divided.
pub struct Division {
    pub cut: Cut,
    pub question: Question,
    pub n_left: usize,
}

impl Division {
    #[inline]
    fn at(cut: Cut, threshold: f64, n_left: usize) -> Self {
        Self { cut, question: Question::AtMost(threshold), n_left }
    }
}

/// So many of a large node's cuts tie that settling them one by one would take too long.
pub struct TooManyTies;

/// The search, with buffers that one thread reuses from node to node.
#[derive(Default)]
pub struct InPlace {
    pub node: Node,
    ranked: RankedSearch,
    random: RandomSearch,
}

impl InPlace {
    /// Finds the best cut of these `rows`, whose targets the node has read. Moves those that go
    /// left to the front, keeping their order.
    #[inline]
    pub fn divide(
        &mut self,
        columns: &Columns,
        draw: Draw,
        rows: &mut [Counted],
    ) -> Result<Option<Division>, TooManyTies> {
        self.node.levels.clear();
        match columns.copy {
            TableCopy::Ranked(table) => {
                self.ranked.divide(columns, table, draw, &mut self.node, rows)
            }
            TableCopy::Random(copy) => {
                Ok(self.random.divide(columns, copy, draw, &mut self.node, rows))
            }
        }
    }
}

/// The node that is being searched.
#[derive(Default)]
pub struct Node {
    pub targets: Targets,
    pub depth: usize,
    pub constants: Constants,
    levels: DrawnLevels,
    deck: Deck,
    /// The buffer for a [`partition`].
    right_rows: Vec<Counted>,
}

impl Node {
    /// Draws the node's columns. It keeps the categorical ones for [`Self::divide_by_levels`], and
    /// gives the others to `search`, which returns whether they vary.
    #[inline(always)]
    fn draw_columns(
        &mut self,
        columns: &Columns,
        draw: Draw,
        mut search: impl FnMut(&Targets, u32) -> bool,
    ) {
        let Self { targets, constants, levels, deck, .. } = self;
        draw.visit_varying(deck, constants, |feature| match columns.levels.has(feature) {
            true => levels.add(columns.levels, targets, feature),
            false => search(targets, feature),
        });
    }

    /// Divides the rows by a categorical column, if one beats the `leader` of the numeric ones.
    #[inline]
    fn divide_by_levels<T>(
        &mut self,
        leader: Option<(Cut, T)>,
        columns: &Columns,
        draw: Draw,
        rows: &mut [Counted],
    ) -> Option<Division> {
        if self.levels.is_empty() {
            return None;
        }
        let Self { targets, levels, right_rows, .. } = self;
        levels.search(leader.map(|(cut, _)| cut), columns, draw, targets);
        let (cut, subset) = winner(&mut levels.cuts, targets, columns, draw)?;
        let (subset, n_levels) = (subset?, columns.statistics.n_levels(cut.feature as usize));
        let groups = levels.groups(subset, rows.len());
        let n_left = partition(rows, right_rows, groups, |group| goes_left(subset.right, group));
        let question = Question::Among(Arc::new(levels.levels(subset, n_levels)));
        Some(Division { cut, question, n_left })
    }
}

/// The best of some cuts, each with whatever else the caller knows of it.
#[inline]
fn winner<T: Copy>(
    cuts: &mut [(Cut, T)],
    node: &Targets,
    columns: &Columns,
    draw: Draw,
) -> Option<(Cut, T)> {
    if let [only] = cuts {
        return Some(*only);
    }
    cuts.sort_by_key(|(cut, _)| cut.feature);
    let all = || cuts.iter().map(|(cut, _)| *cut);
    let floor = all().map(|cut| cut.merit).reduce(f64::max)? - node.loss * GAIN_TOLERANCE;
    let rule = TieRule { statistics: columns.statistics, lots: Some(draw.random) };
    let best = rule.best_cut(all().filter(|cut| cut.merit > floor))?;
    let identity = |cut: &Cut| (cut.feature, cut.gap.lower, cut.missing);
    cuts.iter().find(|(cut, _)| identity(cut) == identity(&best)).copied()
}

/// Moves the `rows` whose key `goes_left` to the front, without a branch, and counts them.
#[inline]
fn partition<K: Copy>(
    rows: &mut [Counted],
    right_rows: &mut Vec<Counted>,
    keys: &[K],
    goes_left: impl Fn(K) -> bool,
) -> usize {
    right_rows.resize(right_rows.len().max(rows.len()), Counted::default());
    let (right_rows, mut n_left) = (&mut right_rows[..rows.len()], 0);
    for (position, &key) in keys[..rows.len()].iter().enumerate() {
        (rows[n_left], right_rows[position - n_left]) = (rows[position], rows[position]);
        n_left += usize::from(goes_left(key));
    }
    let n_right = rows.len() - n_left;
    rows[n_left..].copy_from_slice(&right_rows[..n_right]);
    n_left
}
