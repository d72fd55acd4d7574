//! Breiman's surrogates: the cuts of other columns that agree best with a node's split.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use super::{Binning, Buffers, Context, NodeRows, Opened, Query, Rows, Searchable, pick};
use crate::criterion::{Agreement, Ballot, Criterion, SummedGroups, Tally, Vote};
use crate::params::{GAIN_TOLERANCE, Params};
use crate::split::{CredibleRows, LevelHistogram, Limits};
use crate::tree::{Question, Rule, Side, Surrogate};

/// A numeric surrogate needs two rows on each side.
const LIMITS: Limits =
    Limits { rows: 2, weight: 0.0, monotone: None, skips_missing: true, allows_zero_rates: false };

/// The split that surrogates are to stand in for.
pub struct Primary<'a> {
    pub feature: u32,
    pub question: &'a Question,
    /// The weight of each row's vote.
    pub weights: Option<&'a [f64]>,
    pub max_surrogates: usize,
    /// Set if the tree will place no rows but the node's own and these. Surrogates that none of
    /// them would reach are then left out.
    pub held_out: Option<&'a [u32]>,
}

impl Primary<'_> {
    /// The sign of the [`Vote`] of a row with this value.
    #[inline]
    fn sign(&self, value: f64) -> Vote {
        self.question.side(value).map_or(0, |side| 1 - 2 * side as Vote)
    }

    /// Replaces `votes` with those of the `rows`, which lie in these `blocks`.
    fn cast_votes<C: Searchable>(
        &self,
        context: &Context<C>,
        (rows, blocks): (&Rows<C>, &[&[u32]]),
        sides: &mut Vec<Side>,
        votes: &mut Vec<Vote>,
    ) -> Ballot {
        // The strategies route rows far sooner than the table gives their values. So they do that
        // twice, with missing rows on either side, and those rows' two halves of a vote cancel.
        votes.clear();
        for missing in [Side::Left, Side::Right] {
            let rule = Rule::new(self.feature, self.question.clone(), missing);
            rows.route(context, &rule, sides);
            votes.resize(sides.len(), 1);
            votes.iter_mut().zip(&*sides).for_each(|(vote, &side)| *vote -= side as Vote);
        }
        let Some(weights) = self.weights else {
            let ballot = Ballot::new(votes.len(), 1.0);
            votes.iter_mut().for_each(|vote| *vote *= ballot.vote(1.0));
            return ballot;
        };
        let weights = blocks.iter().copied().flatten().map(|&row| weights[row as usize]);
        let cast = weights.clone().zip(&*votes).map(|(weight, sign)| weight * sign.abs() as f64);
        let ballot = Ballot::new(votes.len(), cast.fold(0.0, f64::max));
        votes.iter_mut().zip(weights).for_each(|(vote, weight)| *vote *= ballot.vote(weight));
        ballot
    }
}

pub struct FoundSurrogates {
    /// Best first.
    pub surrogates: Vec<Surrogate>,
    /// The heavier side among rows that the split places; right, if they are equal.
    pub heavier: Side,
    /// Whether the split's own question places every row of the node.
    pub places_all: bool,
}

#[derive(Default)]
pub struct SurrogateBuffers {
    buffers: Buffers<Vote>,
    by_level: LevelHistogram<SummedGroups<Tally>>,
    votes: Vec<Vote>,
    bounds: Vec<f64>,
}

impl<C: Searchable> NodeRows<C> {
    /// Finds surrogates for the split that a search with this `query` has just chosen.
    pub fn find_surrogates(
        &self,
        primary: &Primary,
        query: &Query<C>,
        scratch: &mut super::Scratch<C>,
    ) -> FoundSurrogates {
        let SurrogateBuffers { buffers, by_level, votes, bounds } =
            &mut **scratch.surrogates.get_or_insert_default();
        let Context { table, statistics, level_columns, tuning, .. } = *query.context;
        let blocks = self.rows.blocks();
        let ballot = primary.cast_votes(
            query.context,
            (&self.rows, &blocks),
            &mut buffers.routing.sides,
            votes,
        );
        let vote_of = |row: usize| {
            let weight = primary.weights.map_or(1.0, |weights| weights[row]);
            primary.sign(table.value(row, primary.feature as usize)) * ballot.vote(weight)
        };

        let monotonic_cst = &query.context.params.monotonic_cst;
        let (criterion, params) = (&Agreement { vote_of: &vote_of }, &Params::default());
        let context = &Context {
            table,
            statistics,
            level_columns,
            criterion,
            params,
            tuning,
            limits: LIMITS,
            shared_codes: None,
        };
        let query =
            &Query { context, draw: query.draw, lineage: query.lineage, workers: query.workers };
        let node = &criterion.summarize(&*votes);
        let total = node.detail;
        let heavier = Side::right_if(total.leaning() != Ordering::Greater);
        let unplaced = primary.held_out.map(|held_out| {
            let mut unplaced = held_out.to_vec();
            primary.question.keep_unplaced(&table, primary.feature, &mut unplaced);
            if total.voters < total.rows {
                let abstaining = buffers.routing.select(votes.iter().map(|&vote| vote == 0));
                pick(&mut unplaced, &blocks.concat(), abstaining);
            }
            unplaced
        });
        let wants_none =
            primary.max_surrogates == 0 || unplaced.as_ref().is_some_and(Vec::is_empty);
        bounds.clear();
        if let (Rows::Presorted(presorted), false) = (&self.rows, wants_none) {
            presorted.bound_agreements(votes, total, bounds);
        }
        let search = Search { primary, query, monotonic_cst, total, heavier, bounds };
        let task = |opened: Opened<Agreement>| search.best(opened, unplaced, by_level);
        let surrogates = match &self.rows {
            _ if wants_none => Vec::new(),
            Rows::Dropped => Vec::new(),
            Rows::OnDemand(on_demand) => on_demand.open(node, votes, query, buffers, task),
            Rows::Binned(binned) => binned.open_for_votes(node, votes, query, task),
            Rows::Presorted(presorted) => presorted.open(node, votes, query, buffers, task),
            Rows::Tiny(tiny) => tiny.open(node, votes, query, buffers, task),
        };
        FoundSurrogates { surrogates, heavier, places_all: total.voters == total.rows }
    }
}

struct Search<'a> {
    primary: &'a Primary<'a>,
    query: &'a Query<'a, Agreement<'a>>,
    monotonic_cst: &'a [i8],
    total: Tally,
    heavier: Side,
    /// At least the gain of each slot's best threshold, unless it is empty.
    bounds: &'a [f64],
}

impl Search<'_> {
    /// If some rows are `unplaced`, it stops once the surrogates place them all.
    fn best(
        &self,
        mut opened: Opened<Agreement>,
        mut unplaced: Option<Vec<u32>>,
        by_level: &mut LevelHistogram<SummedGroups<Tally>>,
    ) -> Vec<Surrogate> {
        let mut waiting = self.hopes(opened.features);
        let (mut found, mut ranked) = (Vec::<Surrogate>::new(), Vec::new());
        while ranked.len() < self.primary.max_surrogates
            && unplaced.as_ref().is_none_or(|rows| !rows.is_empty())
        {
            // A column is searched only once it could be the next best.
            let mut best = found.iter().map(|found| found.agreement).fold(0.0, f64::max);
            while let Some((_, slot)) = waiting.pop_if(|(hope, _)| *hope >= best - GAIN_TOLERANCE) {
                if let Some(surrogate) = self.of_column(&mut opened, slot, by_level) {
                    best = best.max(surrogate.agreement);
                    found.push(surrogate);
                }
            }
            // Agreements that tie within rounding go by column.
            let tied = (0..found.len()).filter(|&at| found[at].agreement > best - GAIN_TOLERANCE);
            let Some(first) = tied.min_by_key(|&at| found[at].feature) else { break };
            let next = found.swap_remove(first);
            if let Some(rows) = &mut unplaced {
                next.question.keep_unplaced(&self.query.context.table, next.feature, rows);
            }
            ranked.push(next);
        }
        ranked
    }

    /// The slots that may hold a surrogate, each with at least its agreement, least first.
    fn hopes(&self, features: &[u32]) -> Vec<(f64, usize)> {
        let hope = |(slot, &feature): (usize, &u32)| {
            // A surrogate sets no bounds on the children, so it could break a monotonic constraint.
            let is_constrained =
                self.monotonic_cst.get(feature as usize).is_some_and(|&sign| sign != 0);
            let is_numeric = self.query.context.level_column(feature).is_none();
            let bound = self.bounds.get(slot).filter(|_| is_numeric).unwrap_or(&f64::INFINITY);
            (feature != self.primary.feature && !is_constrained && *bound >= 0.0)
                .then(|| (self.shares(*bound)[0], slot))
        };
        let mut hopes: Vec<_> = features.iter().enumerate().filter_map(hope).collect();
        hopes.sort_unstable_by_key(|&(hope, slot)| (hope.to_bits(), Reverse(slot)));
        hopes
    }

    fn of_column(
        &self,
        Opened { features, cursor, best_cut, group_levels, .. }: &mut Opened<Agreement>,
        slot: usize,
        by_level: &mut LevelHistogram<SummedGroups<Tally>>,
    ) -> Option<Surrogate> {
        let feature = features[slot];
        if let Some(column) = self.query.context.level_column(feature) {
            // Evidence that levels differ in the target is no evidence that they differ in votes.
            by_level.credible_rows = CredibleRows::NEVER;
            group_levels(slot, column, by_level);
            return self.by_levels(feature, by_level);
        }
        let (cut, threshold) = best_cut(&[slot], cursor).filter(|(cut, _)| cut.merit >= 0.0)?;
        Some(self.surrogate(feature, Question::AtMost(threshold), cut.is_reversed, cut.merit))
    }

    /// Each level goes the way that most of its weight does.
    fn by_levels(
        &self,
        feature: u32,
        by_level: &LevelHistogram<SummedGroups<Tally>>,
    ) -> Option<Surrogate> {
        let tallies =
            by_level.groups.0.get(..by_level.n_present).filter(|tallies| tallies.len() > 1)?;
        let gain = tallies.iter().map(|tally| tally.majority()).sum::<i64>() - self.total.to_beat();
        let side_of = |group: usize| match tallies[group].leaning() {
            Ordering::Greater => Some(Side::Left),
            Ordering::Less => Some(Side::Right),
            Ordering::Equal => (tallies[group].voters > 0).then_some(self.heavier),
        };
        (gain >= 0).then(|| {
            let question = Question::Among(Arc::new(by_level.levels(side_of)));
            self.surrogate(feature, question, false, gain as f64)
        })
    }

    fn surrogate(
        &self,
        feature: u32,
        question: Question,
        is_reversed: bool,
        gain: f64,
    ) -> Surrogate {
        let [agreement, adjusted] = self.shares(gain);
        Surrogate { feature, question, is_reversed, agreement, adjusted }
    }

    /// The agreement of a surrogate with this `gain`, and its adjusted agreement.
    fn shares(&self, gain: f64) -> [f64; 2] {
        let (weight, majority) = (self.total.weight, self.total.majority());
        let lead = gain + (self.total.to_beat() - majority) as f64;
        [(majority as f64 + lead) / weight as f64, lead / (weight - majority) as f64]
            .map(|share| share.min(1.0))
    }
}
