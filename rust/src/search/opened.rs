//! A node's columns, ready to be searched, whichever strategy holds them.

use super::Searchable;
use crate::split::{Cut, LevelColumn, LevelHistogram};

/// A column is named by its *slot*, which is its position in `features`.
pub struct Opened<'a, C: Searchable> {
    /// The features that may still vary in the node, in increasing order.
    pub features: &'a [u32],
    pub cursor: &'a mut C::Cursor,
    pub varies: &'a dyn Fn(usize) -> bool,
    pub best_cut: &'a mut BestCut<'a, C::Cursor>,
    /// At least the gain of any subset of a column's levels. Call it only after `best_cut`.
    pub bound_levels: &'a BoundLevels<'a>,
    pub group_levels: &'a GroupLevels<'a, C::Groups>,
}

/// Finds the best cut of some numeric columns, which come in order, and its threshold.
type BestCut<'a, K> = dyn FnMut(&[usize], &mut K) -> Option<(Cut, f64)> + 'a;

pub type BoundLevels<'a> = dyn Fn(usize, &LevelColumn) -> f64 + 'a;

/// Groups the node's rows by their levels in one column.
pub type GroupLevels<'a, G> = dyn Fn(usize, &LevelColumn, &mut LevelHistogram<G>) + Sync + 'a;

/// Pairs a cut with the threshold midway across its gap.
#[inline]
pub fn at_midpoint(cut: Cut) -> (Cut, f64) {
    (cut, cut.gap.threshold())
}
