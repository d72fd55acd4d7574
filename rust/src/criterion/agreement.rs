//! How well a cut agrees with a split. As a criterion, it lets the usual search find surrogates.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::fixed::{exponent_above, power_of_two};
use super::sum::sum_by_field;
use super::summing::{Formula, SummingCursor};
use super::{Additive, Blocks, Criterion, Passes, Predictions, Ratio, Summary};
use crate::params::RELATIVE_TOLERANCE;

/// A row's weight in fixed point: positive if the split sends it left, negative if right,
/// and zero if the split cannot place it.
pub type Vote = i64;

/// Turns weights into votes whose total cannot overflow.
#[derive(Clone, Copy)]
pub struct Ballot {
    to_share: f64,
    to_vote: f64,
}

impl Ballot {
    pub fn new(n_rows: usize, heaviest: f64) -> Self {
        let to_vote = power_of_two(61 - exponent_above(n_rows as f64));
        Self { to_share: power_of_two(-exponent_above(heaviest)), to_vote }
    }

    /// The vote of a row that goes left.
    #[inline]
    pub fn vote(self, weight: f64) -> Vote {
        ((weight * self.to_share * self.to_vote) as Vote).max(1)
    }
}

/// The votes of a group of rows.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    /// The weight that goes left, less that which goes right.
    pub balance: i64,
    pub weight: i64,
    pub voters: u32,
    pub rows: u32,
}

impl Tally {
    #[inline]
    pub fn of(vote: Vote) -> Self {
        Self { balance: vote, weight: vote.abs(), voters: u32::from(vote != 0), rows: 1 }
    }

    /// The weight of the heavier side.
    pub fn majority(self) -> i64 {
        (self.weight + self.balance.abs()) / 2
    }

    /// How the left side's weight compares with the right's, rounding aside.
    pub fn leaning(self) -> Ordering {
        let is_even = self.balance.abs() as f64 <= self.majority() as f64 * RELATIVE_TOLERANCE;
        if is_even { Ordering::Equal } else { self.balance.cmp(&0) }
    }

    /// What a surrogate's agreement must exceed: the majority, and room for rounding.
    pub fn to_beat(self) -> i64 {
        self.majority() + (self.weight >> 31)
    }
}

sum_by_field!([] Tally: balance, weight, voters, rows);

/// A cut's gain is the weight that it sends the split's way, less [`Tally::to_beat`].
pub struct Agreement<'a> {
    pub vote_of: &'a (dyn Fn(usize) -> Vote + Sync),
}

impl Criterion for Agreement<'_> {
    type Target = Vote;
    type Detail = Tally;
    type Sample = Vote;
    type Cursor = SummingCursor<Agreeing>;

    fn target(&self, row: usize) -> Vote {
        (self.vote_of)(row)
    }

    fn summarize(&self, votes: &impl Blocks<Vote>) -> Summary<Tally> {
        self.summarize_at_hand(votes)
    }

    #[inline]
    fn outcomes(&self, _: &Summary<Tally>, vote: Vote) -> impl IntoIterator<Item = (usize, f64)> {
        [(0, vote.signum() as f64)]
    }

    fn push_value(&self, node: &Summary<Tally>, values: &mut Vec<f64>) {
        values.push(node.detail.balance as f64 / node.weight);
    }

    fn measure(
        &self,
        node: &Summary<Tally>,
        votes: &[Vote],
        samples: &mut Vec<Vote>,
    ) -> Self::Cursor {
        votes.clone_into(samples);
        self.cursor(node, &(), &[node.detail])
    }
}

impl Additive for Agreement<'_> {
    type Totals = Tally;
    type Scale = ();
    type Cell = Tally;

    fn summarize_in_passes<P: Passes<Vote, Tally>>(
        &self,
        rows: &mut P,
    ) -> Result<Summary<Tally>, P::Pending> {
        let count = |votes: &[Vote]| {
            votes.iter().fold(Tally::default(), |sum, &vote| sum + Tally::of(vote))
        };
        let total = rows.totals(count, |a, b| a + b)?;
        Ok(Summary {
            n_rows: total.rows as usize,
            weight: total.weight as f64,
            impurity: 1.0 - total.majority() as f64 / total.weight as f64,
            is_pure: total.majority() == total.weight,
            detail: total,
        })
    }

    fn scale(&self, _: &Summary<Tally>) {}

    fn can_inherit(&self, (): &(), _: &Summary<Tally>) -> bool {
        false
    }

    fn sample(&self, (): &(), vote: Vote) -> Vote {
        vote
    }

    fn width(&self) -> usize {
        1
    }

    #[inline]
    fn tally(&self, cells: &mut [Tally], start: usize, vote: Vote) {
        cells[start] += Tally::of(vote);
    }

    fn rows_in(&self, group: &[Tally]) -> usize {
        group[0].rows as usize
    }

    fn cursor(&self, node: &Summary<Tally>, (): &(), totals: &[Tally]) -> Self::Cursor {
        SummingCursor::new(Agreeing { node: totals[0], to_beat: node.detail.to_beat() }, totals[0])
    }
}

#[derive(Clone)]
pub struct Agreeing {
    node: Tally,
    to_beat: i64,
}

impl Agreeing {
    /// The weight sent the split's way less that sent the other, if the left has this balance.
    #[inline]
    fn lead(&self, balance: i64) -> i64 {
        2 * balance - self.node.balance
    }

    #[inline]
    fn gain_at(&self, balance: i64) -> f64 {
        (((self.node.weight + self.lead(balance).abs()) >> 1) - self.to_beat) as f64
    }
}

impl Formula for Agreeing {
    type Sample = Vote;
    type Cell = Tally;
    type Sums = Tally;

    const SPLITS_WITHOUT_GAIN: bool = false;
    const TAKES_RUNS: bool = true;

    #[inline]
    fn take_row(&mut self, vote: Vote) -> Tally {
        Tally::of(vote)
    }

    #[inline]
    fn take_group(&mut self, group: &[Tally]) -> Tally {
        group[0]
    }

    fn remainder(&self, right: Tally) -> Self {
        Self { node: right, ..*self }
    }

    /// Only rows that vote count.
    fn rows(side: Tally) -> u32 {
        side.voters
    }

    fn weight(&self, side: Tally) -> f64 {
        side.voters.into()
    }

    fn node_loss(&self) -> f64 {
        self.node.weight as f64
    }

    #[inline]
    fn ceiling(&self, [left, _]: [Tally; 2]) -> Ratio {
        Ratio(self.gain_at(left.balance), 1.0)
    }

    /// At best, a cut takes all of the bin's votes for one side and none for the other.
    #[inline]
    fn bound(&self, [left, _]: [Tally; 2], bin: &[Tally], _: f64) -> f64 {
        let taking = |weight: i64| self.gain_at(left.balance + (bin[0].balance + weight) / 2);
        taking(bin[0].weight).max(taking(-bin[0].weight))
    }

    fn predictions(&self, sides: [Tally; 2]) -> Predictions {
        Predictions::probabilities(
            sides.map(|side| 0.5 - side.balance as f64 / side.weight as f64 / 2.0),
        )
    }

    #[inline]
    fn is_reversed(&self, [left, _]: [Tally; 2]) -> bool {
        self.lead(left.balance) < 0
    }
}
