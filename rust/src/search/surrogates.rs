//! Breiman's surrogates: the cuts of other columns that agree best with a node's split.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{Binning, Buffers, Context, NodeRows, Opened, Query, Rows, Searchable};
use crate::criterion::{Agreement, Ballot, Criterion, SummedGroups, Tally, Vote};
use crate::params::{GAIN_TOLERANCE, Params};
use crate::split::{CredibleRows, LevelHistogram, Limits};
use crate::tree::{Question, Side, Surrogate};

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
    sides: Vec<Option<Side>>,
    votes: Vec<Vote>,
}

impl<C: Searchable> NodeRows<C> {
    /// Finds surrogates for the split that a search with this `query` has just chosen.
    pub fn find_surrogates(
        &self,
        primary: &Primary,
        query: &Query<C>,
        scratch: &mut super::Scratch<C>,
    ) -> FoundSurrogates {
        let SurrogateBuffers { buffers, by_level, sides, votes } =
            &mut **scratch.surrogates.get_or_insert_default();
        let Context { table, statistics, level_columns, tuning, .. } = *query.context;
        let blocks = self.rows.blocks();
        let rows = || blocks.iter().copied().flatten().map(|&row| row as usize);
        let weight = |row: usize| primary.weights.map_or(1.0, |weights| weights[row]);
        sides.clear();
        for rows in &blocks {
            table.map_column(primary.feature as usize, rows, sides, |value| {
                primary.question.side(value)
            });
        }
        let voters = rows().zip(&*sides).filter(|(_, side)| side.is_some());
        let heaviest =
            primary.weights.map_or(1.0, |_| voters.map(|(row, _)| weight(row)).fold(0.0, f64::max));
        let ballot = Ballot::new(self.summary.n_rows, heaviest);
        let vote = |row: usize, side: Option<Side>| {
            side.map_or(0, |side| if side == Side::Left { 1 } else { -1 })
                * ballot.vote(weight(row))
        };
        let vote_of =
            |row| vote(row, primary.question.side(table.value(row, primary.feature as usize)));
        votes.clear();
        votes.extend(rows().zip(&*sides).map(|(row, &side)| vote(row, side)));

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
        let search = Search { primary, query, monotonic_cst, total, heavier };
        let task = |opened: Opened<Agreement>| search.best(opened, by_level);
        let surrogates = match &self.rows {
            _ if primary.max_surrogates == 0 => Vec::new(),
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
}

impl Search<'_> {
    fn best(
        &self,
        opened: Opened<Agreement>,
        by_level: &mut LevelHistogram<SummedGroups<Tally>>,
    ) -> Vec<Surrogate> {
        let Opened { features, cursor, best_cut, group_levels, .. } = opened;
        let mut found = Vec::new();
        for (slot, &feature) in features.iter().enumerate() {
            // A surrogate sets no bounds on the children, so it could break a monotonic constraint.
            let is_constrained =
                self.monotonic_cst.get(feature as usize).is_some_and(|&sign| sign != 0);
            if feature == self.primary.feature || is_constrained {
                continue;
            }
            found.extend(if let Some(column) = self.query.context.level_column(feature) {
                // Evidence that levels differ in the target is no evidence that they differ in votes.
                by_level.credible_rows = CredibleRows::NEVER;
                group_levels(slot, column, by_level);
                self.by_levels(feature, by_level)
            } else {
                best_cut(&[slot], cursor).filter(|(cut, _)| cut.merit >= 0.0).map(
                    |(cut, threshold)| {
                        self.surrogate(
                            feature,
                            Question::AtMost(threshold),
                            cut.is_reversed,
                            cut.merit,
                        )
                    },
                )
            });
        }
        // Repeated selection, because agreements that tie within rounding go by column.
        let take_best = || {
            let best = found.iter().map(|found| found.agreement).reduce(f64::max)?;
            let first = found.iter().position(|found| found.agreement > best - GAIN_TOLERANCE)?;
            Some(found.remove(first))
        };
        std::iter::from_fn(take_best).take(self.primary.max_surrogates).collect()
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
        let (weight, majority) = (self.total.weight, self.total.majority());
        let lead = gain + (self.total.to_beat() - majority) as f64;
        Surrogate {
            feature,
            question,
            is_reversed,
            agreement: ((majority as f64 + lead) / weight as f64).min(1.0),
            adjusted: (lead / (weight - majority) as f64).min(1.0),
        }
    }
}
