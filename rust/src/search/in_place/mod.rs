//! The strategy for forests and random cuts: one array of counted rows, which each split divides in place.
//!
//! Such a node reads only a few columns, or reads each just once, and most nodes are small. So what
//! the other strategies spend on preparing a node would be most of the work. This one reuses its
//! buffers. In return it knows only the usual case: dense columns that are numeric or have few levels,
//! whole-number weights, and Gini impurity, entropy or squared error of one output. It finds the cut
//! that the others would. Random cuts may also have real weights, or Poisson deviance.

mod block;
mod column_lanes;
mod deviations;
mod drawn_columns;
mod entropy;
mod gains;
mod in_turn;
mod levels;
mod narrow_columns;
mod opened_buckets;
mod partition;
mod random;
mod ranked;
mod screen;
mod targets;
mod tiny;

use std::sync::Arc;

pub use levels::LevelTable;
use levels::{DrawnLevels, goes_left};
use narrow_columns::NarrowColumns;
use partition::partition;
use random::RandomSearch;
use ranked::RankedSearch;
use targets::Sides;
pub use targets::{Counted, Loss, Targets, mass_of};

use crate::data::{ColumnStatistics, Prepared, Ranks, Table};
use crate::params::{GAIN_TOLERANCE, Params, Splitter};
use crate::runtime::threads::Workers;
use crate::split::{Cut, Deck, Draw, FeatureSet, TieRule};
use crate::tree::Question;

/// The 32-bit numbers in the widest vector. Narrower processors take it in parts.
const LANES: usize = 16;

/// The form in which trees read the table.
pub enum TableCopy {
    /// For the best cut of each drawn column.
    Ranked(Ranks),
    /// For a random cut of each.
    Random(NarrowColumns),
}

impl TableCopy {
    pub fn new(prepared: &Prepared, params: &Params, is_lone: bool, workers: Workers) -> Self {
        let Prepared { table, statistics, .. } = prepared;
        match params.splitter {
            Splitter::Random => {
                Self::Random(NarrowColumns::new(table, statistics, is_lone, workers))
            }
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
    /// See [`Params::breaks_ties_at_random`].
    pub draws_lots: bool,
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
        let is_allowed = sides.left_rows.min(node.rows.len() as u32 - sides.left_rows) >= self.rows
            && sides.masses[0].min(sides.masses[1]) >= self.weight.into();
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
    /// Starts on a subtree, or on just its root if that `ends_task`.
    pub fn start_task(&mut self, ends_task: bool, workers: Workers) {
        (self.node.ends_task, self.node.workers) = (ends_task, workers);
        self.random.block_depth = None;
    }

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
    /// Whether its children will be searched with other buffers.
    ends_task: bool,
    /// The threads that share its columns.
    workers: Workers,
    /// The features known to be constant, those found nearest the root first.
    pub constants: FeatureSet,
    /// The numeric columns, if they were [drawn at once](Self::draw_at_once).
    drawn: Vec<u32>,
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
        draw.visit(deck, constants, |feature| match columns.levels.has(feature) {
            true => levels.add(columns.levels, targets, feature),
            false => search(targets, feature),
        });
    }

    /// Draws the columns before any is read, unless the draw depends on which of them vary.
    #[inline(always)]
    fn draw_at_once(&mut self, columns: &Columns, draw: Draw) -> bool {
        if !draw.skips_constant {
            let mut drawn = std::mem::take(&mut self.drawn);
            drawn.clear();
            self.draw_columns(columns, draw, |_, feature| {
                drawn.push(feature);
                true
            });
            self.drawn = drawn;
        }
        !draw.skips_constant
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
    let rule =
        TieRule { statistics: columns.statistics, lots: columns.draws_lots.then_some(draw.random) };
    let best = rule.best_cut(all().filter(|cut| cut.merit > floor))?;
    let identity = |cut: &Cut| (cut.feature, cut.gap.lower, cut.missing);
    cuts.iter().find(|(cut, _)| identity(cut) == identity(&best)).copied()
}
