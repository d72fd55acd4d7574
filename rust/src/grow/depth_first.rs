//! Splitting every node that can be split. Subtrees are independent tasks.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::assembly::{Assembly, Part, Position};
use super::{Grower, OpenNode, ScratchPool, Started};
use crate::error::Result;
use crate::runtime::interrupt;
use crate::runtime::mutex::{into_inner, lock};
use crate::search::{Scratch, Searchable};
use crate::tree::Builder;

pub fn grow<C: Searchable>(
    grower: &Grower<C>,
    Started { assembly, open, .. }: Started<C>,
    scratch: &ScratchPool<C>,
) -> Result<Builder> {
    let tasks =
        Tasks { grower, waiting: Mutex::default(), grown: Mutex::new(Ok(assembly)), scratch };
    for node in open {
        lock(&tasks.waiting).insert(node.position(), node);
        grower.workers.until_done(&|| tasks.run_leftmost());
    }
    Ok(into_inner(tasks.grown)?.finish())
}

struct Tasks<'a, C: Searchable> {
    grower: &'a Grower<'a, C>,
    waiting: Mutex<BTreeMap<Position, OpenNode<C>>>,
    /// The parts grown so far, or the error that ended the growth.
    grown: Mutex<Result<Assembly>>,
    scratch: &'a ScratchPool<C>,
}

impl<C: Searchable> Tasks<'_, C> {
    /// Splits a large node or finishes a small subtree, and says how many tasks that added.
    /// Going from the left keeps few nodes waiting.
    fn run_leftmost(&self) -> usize {
        let Some((position, open)) = lock(&self.waiting).pop_first() else { return 0 };
        let n_rows = open.rows.summary.n_rows;
        let (mut part, mut children) = (Part::default(), vec![open]);
        let outcome =
            self.scratch.lend(|scratch| self.split_or_finish(&mut children, &mut part, scratch));
        if children.is_empty() {
            interrupt::add_progress(n_rows as f64 / self.grower.n_rows as f64);
        }

        match (&mut *lock(&self.grown), outcome) {
            (Ok(grown), Ok(())) => grown.add(position, part),
            (grown, Err(error)) => *grown = Err(error),
            (Err(_), Ok(())) => children.clear(),
        }
        let n_children = children.len();
        lock(&self.waiting).extend(children.into_iter().map(|child| (child.position(), child)));
        n_children
    }

    /// Splits the node on the `stack` once if it is large, leaving its children there, or else
    /// grows its whole subtree.
    fn split_or_finish(
        &self,
        stack: &mut Vec<OpenNode<C>>,
        part: &mut Part,
        scratch: &mut Scratch<C>,
    ) -> Result<()> {
        let (grower, all) = (self.grower, self.grower.workers);
        let is_large = grower.is_worth_sharing(&stack[0]);
        // Until there are subtrees enough for every thread, threads share a node's work.
        let is_near_root = stack[0].rows.summary.n_rows * 2 * all.threads() > grower.n_rows;
        let workers = all.only_if(is_large && is_near_root);
        let finishes_tiny = !is_large && grower.can_finish_tiny_subtrees();
        while let Some(mut open) = stack.pop() {
            if finishes_tiny && let Some(tiny) = grower.as_tiny(&mut open) {
                grower.finish_tiny(open, tiny, part, scratch);
                continue;
            }
            match grower.choose(&mut open, workers, scratch) {
                None => grower.record_leaf(&open, part),
                Some(choice) => {
                    let [left, right] = grower.split(open, choice, part, workers, scratch)?;
                    stack.push(right);
                    stack.push(left);
                }
            }
            if is_large {
                break;
            }
        }
        Ok(())
    }
}
