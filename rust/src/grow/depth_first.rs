//! Splitting every node that can be split. Subtrees are independent tasks.

use std::sync::mpsc::{Sender, channel};

use super::{Grower, Piece, Sprout};
use crate::criterion::Criterion;
use crate::error::Result;
use crate::region::Scratch;
use crate::threads::Workers;

pub fn grow<C: Criterion>(grower: &Grower<C>, root: Sprout<C>) -> Result<Vec<Piece>> {
    if grower.job.workers.is_serial() {
        return Ok(vec![grow_subtree(grower, root)?]);
    }
    let (finished, pieces) = channel();
    rayon::in_place_scope(|scope| grow_in_tasks(grower, root, scope, finished));
    pieces.into_iter().collect()
}

/// Splits a large node and leaves each child to a new task, or finishes a small subtree.
fn grow_in_tasks<'s, C: Criterion>(
    grower: &'s Grower<C>,
    sprout: Sprout<C>,
    scope: &rayon::Scope<'s>,
    finished: Sender<Result<Piece>>,
) {
    let piece = if grower.is_worth_sharing(&sprout) {
        // Until there are subtrees enough for every thread, threads share a node's work.
        let all = grower.job.workers;
        let workers =
            all.only_if(sprout.region.summary.n_rows * 2 * all.threads() > grower.job.rows.len());
        let (mut piece, mut scratch) = (sprout.piece(), Scratch::default());
        step(grower, sprout, &mut piece, workers, &mut scratch, |child| {
            let finished = finished.clone();
            scope.spawn(move |scope| grow_in_tasks(grower, child, scope, finished));
        })
        .map(|()| piece)
    } else {
        grow_subtree(grower, sprout)
    };
    finished.send(piece).expect("the receiver outlives the scope");
}

fn grow_subtree<C: Criterion>(grower: &Grower<C>, root: Sprout<C>) -> Result<Piece> {
    let (mut piece, mut scratch) = (root.piece(), Scratch::default());
    let mut waiting = vec![root];
    while let Some(sprout) = waiting.pop() {
        step(grower, sprout, &mut piece, Workers::SERIAL, &mut scratch, |child| {
            waiting.push(child)
        })?;
    }
    Ok(piece)
}

/// Records one node, and hands any children to `defer`, the right one first.
#[inline]
fn step<C: Criterion>(
    grower: &Grower<C>,
    mut sprout: Sprout<C>,
    piece: &mut Piece,
    workers: Workers,
    scratch: &mut Scratch<C>,
    mut defer: impl FnMut(Sprout<C>),
) -> Result<()> {
    match grower.choose(&mut sprout, workers, scratch) {
        None => grower.record(&sprout.region.summary, None, &mut piece.nodes),
        Some(choice) => {
            let [left, right] = grower.split(sprout, choice, &mut piece.nodes, workers, scratch)?;
            defer(right);
            defer(left);
        }
    }
    Ok(())
}
