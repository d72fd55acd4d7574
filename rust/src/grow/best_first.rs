//! Splitting the leaf with the greatest gain, until there are enough leaves.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use super::assembly::Assembly;
use super::{Choice, Grower, Sprout};
use crate::error::Result;
use crate::region::{Scratch, Searchable};
use crate::tree::Nodes;
use crate::watch;

pub fn grow<C: Searchable>(
    grower: &Grower<C>,
    root: Sprout<C>,
    max_leaves: usize,
) -> Result<Nodes> {
    let workers_for = |sprout: &Sprout<C>| grower.workers.only_if(grower.is_worth_sharing(sprout));
    let add_leaf = |assembly: &mut Assembly, sprout: Sprout<C>| {
        let mut leaf = Nodes::default();
        grower.record(&sprout, None, &mut leaf);
        assembly.add(sprout.position(), leaf);
    };
    let (mut assembly, mut scratch) = (Assembly::new(grower.n_rows), Scratch::default());
    let (mut frontier, mut unsearched) = (Frontier(BTreeMap::new()), vec![root]);
    for _ in 1..max_leaves {
        for mut sprout in unsearched.drain(..) {
            let workers = workers_for(&sprout);
            match grower.choose(&mut sprout, workers, &mut scratch) {
                Some(choice) => frontier.push(sprout, choice),
                None => add_leaf(&mut assembly, sprout),
            }
        }
        let Some((sprout, choice)) = frontier.pop() else { break };
        let (position, workers, mut split) =
            (sprout.position(), workers_for(&sprout), Nodes::default());
        unsearched.extend(grower.split(sprout, choice, &mut split, workers, &mut scratch)?);
        assembly.add(position, split);
        watch::checkpoint();
        watch::advance((max_leaves.min(grower.n_rows) as f64).recip());
    }
    let unsplit = frontier.0.into_values().map(|waiting| waiting.0);
    unsearched.into_iter().chain(unsplit).for_each(|sprout| add_leaf(&mut assembly, sprout));
    Ok(assembly.finish())
}

/// The bits of a gain, which is never negative and so sorts as they do, and then an offset.
type Priority = (Reverse<u64>, usize);

struct Frontier<C: Searchable>(BTreeMap<Priority, (Sprout<C>, Choice)>);

impl<C: Searchable> Frontier<C> {
    fn push(&mut self, sprout: Sprout<C>, choice: Choice) {
        self.0.insert((Reverse(choice.split.gain.to_bits()), sprout.offset), (sprout, choice));
    }

    /// The leftmost of the leaves that tie for the greatest gain.
    fn pop(&mut self) -> Option<(Sprout<C>, Choice)> {
        let (&best, waiting) = self.0.first_key_value()?;
        let floor = waiting.1.split.gain - waiting.1.tolerance;
        // Equal gains are already in order, so only the first of each is visited.
        let next_gain = |&(gain, _): &Priority| {
            let (&next, waiting) =
                self.0.range((Excluded((gain, usize::MAX)), Unbounded)).next()?;
            (waiting.1.split.gain > floor).then_some(next)
        };
        let leftmost =
            std::iter::successors(Some(best), next_gain).min_by_key(|&(_, offset)| offset)?;
        self.0.remove(&leftmost)
    }
}
