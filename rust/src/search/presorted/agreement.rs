//! A quick bound on how well each column can agree with a split, so that few need a scan.

use std::hint::select_unpredictable;

use super::Presorted;
use super::order::{count_present, member, rank};
use crate::criterion::{Tally, Vote};
use crate::runtime::interrupt::checkpoint_if_long;

impl<T> Presorted<T> {
    /// Appends each column's best gain under [`Agreement`](crate::criterion::Agreement), as it
    /// would be with no limit on a side's rows. The members' `votes` have this `total`.
    pub fn bound_agreements(&self, votes: &[Vote], total: Tally, bounds: &mut Vec<f64>) {
        for order in self.entries.chunks_exact(votes.len()).take(self.features.len()) {
            checkpoint_if_long(votes.len() / 8);
            let (present, missing) = order.split_at(count_present(order));
            let missing = missing.iter().map(|&entry| Tally::of(votes[member(entry)]));
            let voting = missing.fold(total, |rest, vote| rest - vote);
            // The left side's balance, and the least and most that it is at any cut.
            let (mut balance, mut least, mut most) = (0, 0, 0);
            for (&entry, &next) in present.iter().zip(present.get(1..).unwrap_or_default()) {
                balance += votes[member(entry)];
                let at_cut = select_unpredictable(rank(entry) == rank(next), 0, balance);
                (least, most) = (least.min(at_cut), most.max(at_cut));
            }
            let lead = (2 * most - voting.balance).max(voting.balance - 2 * least);
            bounds.push(((voting.weight + lead) / 2 - total.to_beat()) as f64);
        }
    }
}
