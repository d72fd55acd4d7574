//! The strategy for a forest's trees: one array of counted rows, which each split divides in place.
//!
//! A forest's node draws only a few columns, and most nodes are small, so what the other strategies
//! spend on preparing a node would be most of the work. This one allocates nothing. In return it
//! knows only the usual case: numeric columns, whole-number weights, and Gini impurity or squared
//! error of one output. It finds the cut that the others would.

mod column_lanes;
mod drawn_columns;
mod narrow_table;
mod opened_buckets;
mod random;
mod ranked;
mod screen;
mod targets;
mod tiny;

use narrow_table::NarrowTable;
use random::RandomSearch;
use ranked::{RankedSearch, RankedTable};
pub use targets::Counted;
use targets::{Sides, Targets};

use crate::data::{ColumnStatistics, Table};
use crate::params::{GAIN_TOLERANCE, Params, Splitter};
use crate::runtime::threads::Workers;
use crate::split::{Constants, Cut, Deck, Draw, TieRule};

/// The 32-bit numbers in the widest vector. Narrower processors take it in parts.
const LANES: usize = 16;

/// The copy of the table that a forest's trees share.
pub enum TableCopy {
    /// For the best cut of each drawn column.
    Ranked(RankedTable),
    /// For a random cut of each. A table that is wide for the columns drawn is read as it is.
    Random(Option<NarrowTable>),
}

impl TableCopy {
    pub fn new(table: &Table, params: &Params, workers: Workers) -> Self {
        if params.splitter != Splitter::Random {
            return Self::Ranked(RankedTable::new(table, workers));
        }
        let is_narrow =
            params.max_features.is_none_or(|n_drawn| table.n_columns() <= n_drawn * LANES);
        Self::Random(is_narrow.then(|| NarrowTable::new(table, workers)).flatten())
    }
}

/// What every node of a tree shares.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub table: Table<'a>,
    pub copy: &'a TableCopy,
    pub statistics: &'a ColumnStatistics,
    pub limits: LeafLimits,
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
    pub threshold: f64,
    pub n_left: usize,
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
        match columns.copy {
            TableCopy::Ranked(table) => {
                self.ranked.divide(columns, table, draw, &mut self.node, rows)
            }
            TableCopy::Random(copy) => {
                Ok(self.random.divide(columns, copy.as_ref(), draw, &mut self.node, rows))
            }
        }
    }
}

/// The node that is being searched.
#[derive(Default)]
pub struct Node {
    pub targets: Targets,
    pub constants: Constants,
    deck: Deck,
    right_rows: Vec<Counted>,
}

impl Node {
    /// The best of some cuts, each with whatever else the caller knows of it.
    #[inline]
    fn winner<T: Copy>(
        &self,
        cuts: &mut [(Cut, T)],
        columns: &Columns,
        draw: Draw,
    ) -> Option<(Cut, T)> {
        if let [only] = cuts {
            return Some(*only);
        }
        cuts.sort_by_key(|(cut, _)| cut.feature);
        let all = || cuts.iter().map(|(cut, _)| *cut);
        let floor =
            all().map(|cut| cut.merit).reduce(f64::max)? - self.targets.loss * GAIN_TOLERANCE;
        let rule = TieRule { statistics: columns.statistics, lots: Some(draw.random) };
        let best = rule.best_cut(all().filter(|cut| cut.merit > floor))?;
        let identity = |cut: &Cut| (cut.feature, cut.gap.lower, cut.missing);
        cuts.iter().find(|(cut, _)| identity(cut) == identity(&best)).copied()
    }

    /// Moves the `rows` whose key `goes_left` to the front, without a branch, and counts them.
    #[inline]
    fn partition<K: Copy>(
        &mut self,
        rows: &mut [Counted],
        keys: &[K],
        goes_left: impl Fn(K) -> bool,
    ) -> usize {
        self.right_rows.resize(self.right_rows.len().max(rows.len()), Counted::default());
        let (right_rows, mut n_left) = (&mut self.right_rows[..rows.len()], 0);
        for (position, &key) in keys[..rows.len()].iter().enumerate() {
            (rows[n_left], right_rows[position - n_left]) = (rows[position], rows[position]);
            n_left += usize::from(goes_left(key));
        }
        let n_right = rows.len() - n_left;
        rows[n_left..].copy_from_slice(&right_rows[..n_right]);
        n_left
    }
}
