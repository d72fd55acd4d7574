//! What a strategy is told: about the fit, about one search, and about one division.

use serde::{Deserialize, Serialize};

use crate::criterion::{Criterion, Summary};
use crate::data::{ColumnStatistics, SharedCodes, Table};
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
    /// The least rows and weight that a leaf may have.
    pub limits: Limits,
    /// Set if several trees on this table share their bins.
    pub shared_codes: Option<&'a SharedCodes>,
}

impl<'a, C> Context<'a, C> {
    /// The features that can be split: all but those whose every level is pooled.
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

/// What a node inherits from its ancestors.
#[derive(Clone, Serialize, Deserialize)]
pub struct Lineage {
    pub depth: usize,
    pub random: Random,
    /// What monotonic constraints let the node and its children predict.
    pub range: [f64; 2],
    /// For each pooled column, how many rows let a level stand alone.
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
pub struct Division<'a, C: Criterion> {
    pub context: &'a Context<'a, C>,
    pub rule: &'a Rule,
    /// Whether a child will be searched. One that will not need not be given its rows.
    pub may_split: &'a dyn Fn(&Summary<C::Detail>) -> bool,
    /// How deep the children's subtrees may grow, which says whether sorting would be repaid.
    pub depth_left: usize,
    pub workers: Workers,
}
