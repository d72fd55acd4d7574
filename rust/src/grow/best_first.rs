//! Splitting the leaf with the greatest gain, until there are enough leaves.

use super::assembly::{Assembly, Part};
use super::frontier::Frontier;
use super::{Choice, Grower, OpenNode, Started};
use crate::error::Result;
use crate::runtime::interrupt;
use crate::search::{Scratch, Searchable};
use crate::tree::Builder;

pub fn grow<C: Searchable>(
    grower: &Grower<C>,
    Started { mut assembly, open: mut unsearched, n_splits }: Started<C>,
    max_leaves: usize,
    scratch: &mut Scratch<C>,
) -> Result<Builder> {
    let workers_for = |open: &OpenNode<C>| grower.workers.only_if(grower.is_worth_sharing(open));
    let add_leaf = |assembly: &mut Assembly, open: OpenNode<C>| {
        let mut leaf = Part::default();
        grower.record_leaf(&open, &mut leaf);
        assembly.add(open.position(), leaf);
    };
    let mut frontier = Frontier::default();
    for _ in n_splits + 1..max_leaves {
        for mut open in unsearched.drain(..) {
            let workers = workers_for(&open);
            match grower.choose(&mut open, workers, scratch) {
                Some(choice @ Choice { tolerance, .. }) => {
                    frontier.push([choice.split.gain, tolerance], open.offset, (open, choice))
                }
                None => add_leaf(&mut assembly, open),
            }
        }
        let Some((open, choice)) = frontier.pop() else { break };
        let (position, workers, mut split) = (open.position(), workers_for(&open), Part::default());
        unsearched.extend(grower.split(open, choice, &mut split, workers, scratch)?);
        assembly.add(position, split);
        interrupt::checkpoint();
        interrupt::add_progress((max_leaves.min(grower.n_rows) as f64).recip());
    }
    let unsplit = frontier.into_leaves().map(|(open, _)| open);
    unsearched.into_iter().chain(unsplit).for_each(|open| add_leaf(&mut assembly, open));
    Ok(assembly.finish())
}
