//! What a strategy is told: about the fit, about one search, and about one division.

use serde::{Deserialize, Serialize};

use super::Found;
use crate::criterion::{Criterion, Summary};
use crate::data::{ColumnStatistics, Table};
use crate::params::{Params, Tuning};
use crate::random::Random;
use crate::runtime::threads::Workers;
use crate::split::{CredibleRows, Draw, LevelColumn, Limits, Monotone, Pooling, TieRule};
use crate::tree::Rule;

/// What every node of one fit shares.
pub struct Context<'a, C> {
    pub table: Table<'a>,
    pub statistics: &'a ColumnStatistics,
    /// One for each feature, or none if no feature is categorical.
    pub level_columns: &'a [Option<LevelColumn>],
    pub criterion: &'a C,
    pub params: &'a Params,
    pub tuning: &'a Tuning,
    /// Those on a leaf's size.
    pub limits: Limits,
    /// Set where the rows are on other machines, and the table is empty.
    pub remote: Option<&'a dyn Remote<C>>,
}

/// The nodes of a tree whose rows are on other machines, by number.
pub trait Remote<C>: Sync {
    /// Also `None` while the cut, or a summary of either child, is still to be learned.
    fn search(&self, id: usize, node: &Summary<C::Detail>, query: &Query<C>) -> Option<Found>
    where
        C: Criterion;

    /// Those of a node whose cut has been found.
    fn children(&self, id: usize) -> [(usize, Summary<C::Detail>); 2]
    where
        C: Criterion;
}

impl<'a, C> Context<'a, C> {
    /// All but those whose every level is pooled.
    pub fn useful_features(&self) -> impl Iterator<Item = u32> {
        let is_useful = |&feature: &u32| {
            self.level_column(feature).is_none_or(|column| column.pooling != Pooling::Everything)
        };
        (0..self.table.n_columns() as u32).filter(is_useful)
    }

    #[inline]
    pub fn level_column(&self, feature: u32) -> Option<&'a LevelColumn> {
        self.level_columns.get(feature as usize)?.as_ref()
    }
}

impl<C: Criterion> Context<'_, C> {
    /// Whether a node is worth searching, with `depth_left` allowed to it and below it.
    #[inline]
    pub fn may_split(&self, node: &Summary<C::Detail>, depth_left: usize) -> bool {
        !node.is_pure
            && depth_left > 0
            && node.n_rows >= self.params.min_samples_split
            && node.n_rows / 2 >= self.limits.rows
            && node.weight / 2.0 >= self.limits.weight
    }
}

/// What a node inherits from its ancestors.
#[derive(Clone, Serialize, Deserialize)]
pub struct Lineage {
    pub depth: usize,
    pub random: Random,
    /// What monotonic constraints let the node and its children predict.
    pub range: [f64; 2],
    pub credible_rows: CredibleRows,
}

impl Lineage {
    pub const UNBOUNDED: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

    pub fn root(seed: u64) -> Self {
        let (random, credible_rows) = (Random::new(seed), CredibleRows::default());
        Self { depth: 0, random, range: Self::UNBOUNDED, credible_rows }
    }

    #[inline]
    pub fn child(&self, side: usize, range: [f64; 2]) -> Self {
        let (random, credible_rows) = (self.random.for_child(side), self.credible_rows.clone());
        Self { depth: self.depth + 1, random, range, credible_rows }
    }
}

/// The search of one node.
pub struct Query<'a, C> {
    pub context: &'a Context<'a, C>,
    pub draw: Draw,
    pub lineage: &'a Lineage,
    pub workers: Workers,
}

impl<C> Query<'_, C> {
    #[inline]
    pub fn tie_rule(&self) -> TieRule<'_> {
        let lots = self.context.params.breaks_ties_at_random.then_some(self.lineage.random);
        TieRule { statistics: self.context.statistics, lots }
    }

    #[inline]
    pub fn limits(&self, feature: u32) -> Limits {
        let (context, range) = (self.context, self.lineage.range);
        let monotone =
            context.params.is_rising(feature).map(|is_rising| Monotone { is_rising, range });
        Limits { monotone, ..context.limits }
    }
}

/// The division of one node.
pub struct Division<'a, C> {
    pub context: &'a Context<'a, C>,
    pub rule: &'a Rule,
    /// The levels of splits allowed to the children and below them.
    pub depth_left: usize,
    pub workers: Workers,
}

impl<C: Criterion> Division<'_, C> {
    #[inline]
    pub fn may_split(&self, child: &Summary<C::Detail>) -> bool {
        self.context.may_split(child, self.depth_left)
    }
}
