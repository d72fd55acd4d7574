//! A node's best split among the columns that it draws, numeric and categorical alike.

use std::cell::RefCell;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::opened::{BoundLevels, GroupLevels, Opened};
use super::{Query, Searchable};
use crate::criterion::{Cursor, Groups};
use crate::params::{GAIN_TOLERANCE, Splitter};
use crate::runtime::interrupt::checkpoint_if_long;
use crate::split::{
    CredibleRows, Cut, Deck, FeatureCosts, Gap, LevelHistogram, Parts, Pooling, Subsets,
    without_missing,
};
use crate::tree::{Question, Rule, Side};

/// A node's best cut. Its merit and the node's loss are in units of `2^exponent`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Found {
    pub cut: Cut,
    pub rule: Rule,
    /// The rows that rounding to float32 would move across the cut. It is zero until they are
    /// counted, which is done only if [`Self::needs_float64`].
    pub float32_misplaced: u32,
    /// The rows that let a level of this feature stand alone below here; see [`CredibleRows`].
    pub credible_rows: u32,
    pub node_loss: f64,
    pub exponent: i32,
}

impl Found {
    /// The `cursor` is that of the whole node.
    #[inline]
    fn new((cut, question, credible_rows): ColumnCut, cursor: &impl Cursor) -> Self {
        let rule = Rule::new(cut.feature, question, cut.missing.unwrap_or(Side::Right));
        let (node_loss, exponent) = (cursor.node_loss(), cursor.exponent());
        Self { cut, rule, float32_misplaced: 0, credible_rows, node_loss, exponent }
    }

    #[inline]
    pub(super) fn at_midpoint(cut: Cut, cursor: &impl Cursor) -> Self {
        Self::new((cut, Question::AtMost(cut.gap.threshold()), CredibleRows::NEVER), cursor)
    }

    /// Whether rounding to float32 would move any row across the cut.
    #[inline]
    pub fn needs_float64(&self) -> bool {
        matches!(self.rule.question, Question::AtMost(at) if !self.cut.gap.survives_float32(at))
    }
}

#[derive(Default)]
pub struct PrimaryBuffers<G> {
    deck: Deck,
    slots: [Vec<usize>; 2],
    levels: LevelBuffers<G>,
    /// For finding whether a pooled column varies.
    pooled: RefCell<LevelHistogram<G>>,
}

type LevelBuffers<G> = (LevelHistogram<G>, Subsets);
/// A column's best cut, its question, and its [`Found::credible_rows`].
type ColumnCut = (Cut, Question, u32);

#[inline]
pub fn best_split<C: Searchable>(
    Opened { features, cursor, varies, best_cut, bound_levels, group_levels }: Opened<C>,
    query: &Query<C>,
    PrimaryBuffers { deck, slots: [numeric, categorical], levels, pooled }: &mut PrimaryBuffers<
        C::Groups,
    >,
) -> Option<Found> {
    let (context, node_loss) = (query.context, cursor.node_loss());
    let by_threshold = |(cut, threshold)| (cut, Question::AtMost(threshold), CredibleRows::NEVER);
    // A column whose levels are all pooled is as good as constant.
    let varies = |slot: usize| match context.level_column(features[slot]) {
        None => varies(slot),
        // A forest asks this of every column that it draws, and has the rows to answer quickly.
        Some(column) if query.draw.skips_constant && column.pooling == Pooling::None => {
            varies(slot)
        }
        Some(column) => {
            let mut by_level = pooled.borrow_mut();
            by_level.credible_rows = query.lineage.credible_rows.of(features[slot]);
            group_levels(slot, column, &mut by_level);
            by_level.n_groups() > 1
        }
    };
    let mut best_of = |slots: &[usize]| {
        if context.level_columns.is_empty() {
            return best_cut(slots, cursor).map(by_threshold);
        }
        numeric.clear();
        categorical.clear();
        for &slot in slots {
            let has_levels = context.level_column(features[slot]).is_some();
            if has_levels { &mut *categorical } else { &mut *numeric }.push(slot);
        }
        let leader = best_cut(numeric, cursor).map(by_threshold);
        let search = LevelSearch { query, features, group_levels, node_loss };
        search.challenge(leader, categorical, bound_levels, cursor, levels)
    };
    let best = query.draw.search(features, deck, varies, |slots| {
        if context.params.feature_costs.is_empty() {
            return best_of(slots);
        }
        let costs = FeatureCosts(&context.params.feature_costs);
        let ties = (query.tie_rule(), node_loss * GAIN_TOLERANCE);
        costs.best_cut((features, slots), ties, &mut best_of, |found| found.0)
    })?;
    Some(Found::new(best, cursor))
}

struct LevelSearch<'a, C: Searchable> {
    query: &'a Query<'a, C>,
    features: &'a [u32],
    group_levels: &'a GroupLevels<'a, C::Groups>,
    node_loss: f64,
}

impl<C: Searchable> LevelSearch<'_, C> {
    /// The best of the `leader`, which is numeric, and the cuts of these categorical columns.
    #[inline(never)]
    fn challenge(
        &self,
        mut leader: Option<ColumnCut>,
        slots: &[usize],
        bound_levels: &BoundLevels,
        cursor: &mut C::Cursor,
        buffers: &mut LevelBuffers<C::Groups>,
    ) -> Option<ColumnCut> {
        let tolerance = self.node_loss * GAIN_TOLERANCE;
        let enough = |leader: &Option<ColumnCut>| {
            leader.as_ref().map_or(f64::NEG_INFINITY, |(cut, ..)| cut.merit) - 2.0 * tolerance
        };
        let is_unbeatable =
            |(cut, ..): &ColumnCut| cut.merit > self.node_loss - tolerance && cut.gap.is_finite();
        if leader.as_ref().is_some_and(is_unbeatable) {
            return leader;
        }
        let workers = self.query.workers;
        if workers.is_serial() {
            // A later subset can only tie with one that leaves no loss, and then the first wins.
            let is_final = |(cut, question, _): &ColumnCut| {
                cut.merit > self.node_loss - tolerance / 2.0
                    && matches!(question, Question::Among(_))
                    && !self.query.context.params.breaks_ties_at_random
            };
            for &slot in slots {
                if leader.as_ref().is_some_and(is_final) {
                    break;
                }
                let column = self.query.context.level_column(self.features[slot]);
                if column.is_some_and(|column| bound_levels(slot, column) >= enough(&leader)) {
                    let challenger = self.best_subset(slot, enough(&leader), cursor, buffers);
                    leader = self.winner(leader, challenger);
                }
            }
            return leader;
        }
        let challengers = workers.map(slots, |&slot| {
            self.best_subset(slot, enough(&leader), &mut cursor.clone(), &mut Default::default())
        });
        challengers.into_iter().fold(leader, |leader, challenger| self.winner(leader, challenger))
    }

    fn winner(&self, a: Option<ColumnCut>, b: Option<ColumnCut>) -> Option<ColumnCut> {
        let (Some((first, ..)), Some((second, ..))) = (&a, &b) else { return a.or(b) };
        let mut cuts = [*first, *second];
        cuts.sort_by_key(|cut| cut.feature);
        let floor = first.merit.max(second.merit) - self.node_loss * GAIN_TOLERANCE;
        let finalists = cuts.into_iter().filter(|cut| cut.merit > floor);
        let winner = self.query.tie_rule().best_cut(finalists)?;
        if winner.feature == first.feature { a } else { b }
    }

    /// The best subset of one column's levels, unless its merit is below `enough`.
    fn best_subset(
        &self,
        slot: usize,
        enough: f64,
        cursor: &mut C::Cursor,
        (by_level, subsets): &mut LevelBuffers<C::Groups>,
    ) -> Option<ColumnCut> {
        let (context, feature) = (self.query.context, self.features[slot]);
        let column = context.level_column(feature)?;
        checkpoint_if_long(cursor.rows().iter().sum());
        by_level.credible_rows = self.query.lineage.credible_rows.of(feature);
        (self.group_levels)(slot, column, by_level);
        let (n_present, skips_missing) = (by_level.n_present, context.limits.skips_missing);
        let n_groups = if skips_missing { n_present } else { by_level.n_groups() };
        if n_groups < 2 {
            return None;
        }
        let take =
            |group, cursor: &mut C::Cursor| by_level.groups.take(context.criterion, group, cursor);
        subsets.reset(cursor);
        let mut present = None;
        if n_groups < by_level.n_groups() {
            present = Some(without_missing(cursor, |cursor| take(n_present, cursor))?);
        }
        let cursor = present.as_mut().unwrap_or(cursor);

        let parts = Parts { n_groups, n_present, take: &take, limits: context.limits };
        let subset = match context.params.splitter {
            Splitter::Best | Splitter::Lookahead | Splitter::Optimal => {
                subsets.best(&parts, cursor, enough)
            }
            Splitter::Random => {
                subsets.drawn(&parts, cursor, self.query.draw.random.for_feature(feature))
            }
        };
        let subset = subset.filter(|subset| subset.merit >= enough)?;
        let cut =
            Cut::new(subset.merit, feature, Gap::ABOVE_ALL, subset.sides.get(n_present).copied());
        let levels = by_level.levels(|group| Some(subset.sides[group]));
        Some((cut, Question::Among(Arc::new(levels)), by_level.credible_rows))
    }
}
