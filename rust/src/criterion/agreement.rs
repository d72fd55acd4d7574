//! How well a cut imitates a split. As a criterion, it lets the usual search find surrogates.

use std::cmp::Ordering;
use std::ops::{AddAssign, SubAssign};

use serde::{Deserialize, Serialize};

use super::fixed::{exponent_above, power_of_two};
use super::{Additive, Blocks, Criterion, Cursor, GroupCursor, Predictions, Ratio, Summary};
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
    fn of(vote: Vote) -> Self {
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

impl AddAssign for Tally {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.balance += other.balance;
        self.weight += other.weight;
        self.voters += other.voters;
        self.rows += other.rows;
    }
}

impl SubAssign for Tally {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        self.balance -= other.balance;
        self.weight -= other.weight;
        self.voters -= other.voters;
        self.rows -= other.rows;
    }
}

/// A cut's gain is the weight that it sends the split's way, less [`Tally::to_beat`].
pub struct Agreement<'a> {
    pub vote_of: &'a (dyn Fn(usize) -> Vote + Sync),
}

impl Criterion for Agreement<'_> {
    type Target = Vote;
    type Detail = Tally;
    type Sample = Vote;
    type Cursor = AgreementCursor;

    fn target(&self, row: usize) -> Vote {
        (self.vote_of)(row)
    }

    fn summarize(&self, votes: &impl Blocks<Vote>) -> Summary<Tally> {
        let sum = |mut total: Tally, more| {
            total += more;
            total
        };
        let count =
            |votes: &[Vote]| votes.iter().copied().map(Tally::of).fold(Tally::default(), sum);
        let total = votes.reduce(count, sum);
        Summary {
            n_rows: total.rows as usize,
            weight: total.weight as f64,
            impurity: 1.0 - total.majority() as f64 / total.weight as f64,
            is_pure: total.majority() == total.weight,
            detail: total,
        }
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
    ) -> AgreementCursor {
        votes.clone_into(samples);
        self.cursor(node, &(), &[node.detail])
    }
}

impl Additive for Agreement<'_> {
    type Scale = ();
    type Cell = Tally;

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

    fn cursor(&self, node: &Summary<Tally>, (): &(), totals: &[Tally]) -> AgreementCursor {
        AgreementCursor { total: totals[0], left: Tally::default(), to_beat: node.detail.to_beat() }
    }
}

#[derive(Clone, Copy)]
pub struct AgreementCursor {
    total: Tally,
    left: Tally,
    to_beat: i64,
}

impl AgreementCursor {
    /// The weight sent the split's way less that sent the other, if the left has this balance.
    #[inline]
    fn lead(&self, balance: i64) -> i64 {
        2 * balance - self.total.balance
    }

    #[inline]
    fn gain_at(&self, balance: i64) -> f64 {
        (((self.total.weight + self.lead(balance).abs()) >> 1) - self.to_beat) as f64
    }
}

impl Cursor for AgreementCursor {
    type Sample = Vote;

    const SPLITS_WITHOUT_GAIN: bool = false;

    #[inline]
    fn rewind(&mut self) {
        self.left = Tally::default();
    }

    #[inline]
    fn take_row(&mut self, vote: Vote) {
        self.left += Tally::of(vote);
    }

    fn mirror(&mut self) {
        self.left = self.remainder().total;
    }

    fn remainder(&self) -> Self {
        let mut total = self.total;
        total -= self.left;
        Self { total, left: Tally::default(), ..*self }
    }

    /// Only rows that vote count.
    #[inline]
    fn rows(&self) -> [usize; 2] {
        [self.left.voters, self.total.voters - self.left.voters].map(|rows| rows as usize)
    }

    fn predictions(&self) -> Predictions {
        let sides = [self.left, self.remainder().total];
        Predictions::probabilities(
            sides.map(|side| 0.5 - side.balance as f64 / side.weight as f64 / 2.0),
        )
    }

    #[inline]
    fn is_reversed(&self) -> bool {
        self.lead(self.left.balance) < 0
    }

    fn node_loss(&self) -> f64 {
        self.total.weight as f64
    }

    #[inline]
    fn ceiling(&self) -> Ratio {
        Ratio(self.gain_at(self.left.balance), 1.0)
    }
}

impl GroupCursor for AgreementCursor {
    type Cell = Tally;

    #[inline]
    fn take_group(&mut self, group: &[Tally]) {
        self.left += group[0];
    }

    /// At best, a cut takes all of the bin's votes for one side and none for the other.
    #[inline]
    fn bound(&self, bin: &[Tally], _: f64) -> f64 {
        let taking = |weight: i64| self.gain_at(self.left.balance + (bin[0].balance + weight) / 2);
        taking(bin[0].weight).max(taking(-bin[0].weight))
    }
}
