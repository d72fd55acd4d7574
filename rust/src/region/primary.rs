//! A node's best split among the columns that it draws, numeric and categorical alike.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::opened::{Opened, TakeCensus};
use super::{Query, Searchable};
use crate::criterion::{Cursor, Groups};
use crate::params::{GAIN_TOLERANCE, Splitter};
use crate::runtime::interrupt::checkpoint_if_long;
use crate::split::{Census, Cut, Deck, Gap, Parts, Subsets, break_ties, without_missing};
use crate::tree::Question;

/// A node's best cut. Its gain and the node's loss are in units of `2^exponent`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Found {
    pub cut: Cut,
    pub question: Question,
    pub node_loss: f64,
    pub exponent: i32,
}

#[derive(Default)]
pub struct Scratch<G> {
    deck: Deck,
    slots: [Vec<usize>; 2],
    levels: LevelBuffers<G>,
}

type LevelBuffers<G> = (Census<G>, Subsets);
type Entrant = (Cut, Question);

#[inline]
pub fn best_split<C: Searchable>(
    Opened { features, cursor, varies, best_cut, take_census }: Opened<C>,
    query: &Query<C>,
    Scratch { deck, slots: [numeric, categorical], levels }: &mut Scratch<C::Groups>,
) -> Option<Found> {
    let (context, node_loss, exponent) = (query.context, cursor.node_loss(), cursor.exponent());
    let by_threshold = |(cut, threshold)| (cut, Question::AtMost(threshold));
    let (cut, question) = query.draw.search(features, deck, varies, |slots| {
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
        let search = LevelSearch { query, features, take_census, node_loss };
        search.challenge(leader, categorical, cursor, levels)
    })?;
    Some(Found { cut, question, node_loss, exponent })
}

struct LevelSearch<'a, C: Searchable> {
    query: &'a Query<'a, C>,
    features: &'a [u32],
    take_census: &'a TakeCensus<'a, C::Groups>,
    node_loss: f64,
}

impl<C: Searchable> LevelSearch<'_, C> {
    /// The best of the `leader` and the subsets of these columns' levels.
    #[inline(never)]
    fn challenge(
        &self,
        mut leader: Option<Entrant>,
        slots: &[usize],
        cursor: &mut C::Cursor,
        buffers: &mut LevelBuffers<C::Groups>,
    ) -> Option<Entrant> {
        let tolerance = self.node_loss * GAIN_TOLERANCE;
        let enough = |leader: &Option<Entrant>| {
            leader.as_ref().map_or(0.0, |(cut, _)| cut.gain) - 2.0 * tolerance
        };
        let is_unbeatable =
            |(cut, _): &Entrant| cut.gain > self.node_loss - tolerance && cut.gap.is_finite();
        if leader.as_ref().is_some_and(is_unbeatable) {
            return leader;
        }
        let workers = self.query.workers;
        if workers.is_serial() {
            for &slot in slots {
                let entrant = self.best_subset(slot, enough(&leader), cursor, buffers);
                leader = self.winner(leader, entrant);
            }
            return leader;
        }
        let entrants = workers.map(slots, |&slot| {
            self.best_subset(slot, enough(&leader), &mut cursor.clone(), &mut Default::default())
        });
        entrants.into_iter().fold(leader, |leader, entrant| self.winner(leader, entrant))
    }

    fn winner(&self, a: Option<Entrant>, b: Option<Entrant>) -> Option<Entrant> {
        let (Some((first, _)), Some((second, _))) = (&a, &b) else { return a.or(b) };
        let mut cuts = [*first, *second];
        cuts.sort_by_key(|cut| cut.feature);
        let floor = first.gain.max(second.gain) - self.node_loss * GAIN_TOLERANCE;
        let finalists = cuts.into_iter().filter(|cut| cut.gain > floor);
        let winner = break_ties(finalists, self.query.context.survey)?;
        if winner.feature == first.feature { a } else { b }
    }

    fn best_subset(
        &self,
        slot: usize,
        enough: f64,
        cursor: &mut C::Cursor,
        (census, subsets): &mut LevelBuffers<C::Groups>,
    ) -> Option<Entrant> {
        let (context, feature) = (self.query.context, self.features[slot]);
        let column = context.level_column(feature)?;
        let n_rows: usize = cursor.rows().iter().sum();
        if n_rows <= column.fewest_rows as usize {
            return None;
        }
        checkpoint_if_long(n_rows);
        (self.take_census)(slot, column, census);
        let (n_present, skips_missing) = (census.n_present, context.limits.skips_missing);
        let n_groups = if skips_missing { n_present } else { census.n_groups() };
        if n_groups < 2 {
            return None;
        }
        let take =
            |group, cursor: &mut C::Cursor| census.groups.take(context.criterion, group, cursor);
        let mut present = None;
        if n_groups < census.n_groups() {
            present = Some(without_missing(cursor, |cursor| take(n_present, cursor))?);
        }
        let cursor = present.as_mut().unwrap_or(cursor);

        let parts = Parts {
            n_groups,
            n_present,
            take: &take,
            limits: context.limits,
            node_loss: self.node_loss,
        };
        let subset = match context.params.splitter {
            Splitter::Best => subsets.best(&parts, cursor, enough),
            Splitter::Random => {
                subsets.drawn(&parts, cursor, self.query.draw.random.for_feature(feature))
            }
        };
        let subset = subset.filter(|subset| subset.gain >= enough)?;
        let cut =
            Cut::new(subset.gain, feature, Gap::ABOVE_ALL, subset.sides.get(n_present).copied());
        Some((cut, Question::Among(Arc::new(census.levels(|group| Some(subset.sides[group]))))))
    }
}
