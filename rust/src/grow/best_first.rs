//! Splitting the leaf with the greatest gain, until there are enough leaves.

use super::assembly::Assembly;
use super::frontier::Frontier;
use super::{Choice, Grower, Sprout};
use crate::error::Result;
use crate::region::{Scratch, Searchable};
use crate::runtime::interrupt;
use crate::tree::Nodes;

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
    let (mut frontier, mut unsearched) = (Frontier::default(), vec![root]);
    for _ in 1..max_leaves {
        for mut sprout in unsearched.drain(..) {
            let workers = workers_for(&sprout);
            match grower.choose(&mut sprout, workers, &mut scratch) {
                Some(choice @ Choice { tolerance, .. }) => {
                    frontier.push([choice.split.gain, tolerance], sprout.offset, (sprout, choice))
                }
                None => add_leaf(&mut assembly, sprout),
            }
        }
        let Some((sprout, choice)) = frontier.pop() else { break };
        let (position, workers, mut split) =
            (sprout.position(), workers_for(&sprout), Nodes::default());
        unsearched.extend(grower.split(sprout, choice, &mut split, workers, &mut scratch)?);
        assembly.add(position, split);
        interrupt::checkpoint();
        interrupt::add_progress((max_leaves.min(grower.n_rows) as f64).recip());
    }
    let unsplit = frontier.into_leaves().map(|(sprout, _)| sprout);
    unsearched.into_iter().chain(unsplit).for_each(|sprout| add_leaf(&mut assembly, sprout));
    Ok(assembly.finish())
}
