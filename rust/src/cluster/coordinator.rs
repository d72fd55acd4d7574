//! Growing the top of the tree from what the partitions have said, and asking for more.

use std::sync::Mutex;

use super::messages::{Answers, Ask, Request};
use super::plan::{AdditiveStep, Plan};
use super::state::{NodeState, Stage, State};
use super::wire::Wire;
use crate::criterion::Summary;
use crate::error::Result;
use crate::grow::{Job, Origin, Remote};
use crate::learn::Portable;
use crate::runtime::mutex::{into_inner, lock};
use crate::runtime::threads::Workers;
use crate::search::{Found, Query};

/// The outcome of one round.
pub struct Round {
    pub state: Vec<u8>,
    /// `None` once the top of the tree is grown.
    pub request: Option<Vec<u8>>,
    pub n_splits: usize,
    /// Whether answering needs the table, and not just the targets.
    pub reads_table: bool,
    /// The depth of the shallowest node that the request asks about.
    pub depth: usize,
}

impl Plan {
    /// Takes the last step's state and the merged answers to its request, or neither to begin.
    pub fn advance(&self, last: Option<(&[u8], &[u8])>) -> Result<Round> {
        self.run_step(&self.no_rows()?, Workers::SERIAL, Advance { plan: self, last })
    }
}

struct Advance<'a> {
    plan: &'a Plan,
    last: Option<(&'a [u8], &'a [u8])>,
}

impl AdditiveStep for Advance<'_> {
    type Output = Round;

    fn run<C: Portable>(self, job: Job, criterion: &C) -> Result<Round> {
        let plan = self.plan;
        let mut state =
            State { nodes: vec![NodeState::new(0, plan.n_rows())], request: Request::default() };
        if let Some((last, answers)) = self.last {
            state = State::from_bytes(last);
            state.learn(&job.context(criterion), Answers::from_bytes(answers))?;
        }
        let mut grown = None;
        if let Some(root) = state.summary(0, criterion, plan) {
            let origin = Origin::at_root(criterion, &root, plan.params.seed);
            let coordinator = Coordinator { plan, criterion, state: Mutex::new(state) };
            grown = Some((job.grow_remote(criterion, &coordinator, root, origin.clone())?, origin));
            state = into_inner(coordinator.state);
        }

        let Request { splits, asks } = &state.request;
        let (bytes, request) = match grown.filter(|_| asks.is_empty()) {
            Some((grown, origin)) => (state.top(grown, origin).to_bytes(), None),
            None => (state.to_bytes(), Some(state.request.to_bytes())),
        };
        Ok(Round {
            state: bytes,
            request,
            n_splits: splits.len(),
            reads_table: asks.iter().any(|(_, ask)| !matches!(ask, Ask::Pass(_))),
            depth: asks.iter().map(|&(id, _)| state.nodes[id].depth).min().unwrap_or(0),
        })
    }
}

/// Stands in for the rows while the engine grows the tree. A node that awaits an answer looks
/// like a leaf, so the tree is the true one only in a round that asks for nothing.
struct Coordinator<'a, C: Portable> {
    plan: &'a Plan,
    criterion: &'a C,
    state: Mutex<State<C>>,
}

impl<C: Portable> Remote<C> for Coordinator<'_, C> {
    fn search(&self, id: usize, node: &Summary<C::Detail>, query: &Query<C>) -> Option<Found> {
        let mut state = lock(&self.state);
        state.search(id, node, query, self.plan);
        let Stage::Cut(ref found, left) = state.nodes[id].stage else { return None };
        let found = found.clone();
        let children =
            [left, left + 1].map(|child| state.summary(child, self.criterion, self.plan));
        children.iter().all(Option::is_some).then_some(found)
    }

    fn children(&self, id: usize) -> [(usize, Summary<C::Detail>); 2] {
        let mut state = lock(&self.state);
        let Stage::Cut(_, left) = state.nodes[id].stage else { unreachable!("the node has a cut") };
        let summary = |child| {
            (
                child,
                state
                    .summary(child, self.criterion, self.plan)
                    .expect("a cut is reported only with both summaries"),
            )
        };
        [left, left + 1].map(summary)
    }
}
