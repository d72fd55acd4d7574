//! Branch and bound over the cuts of a node, each of which leaves two smaller problems.
//!
//! A tree's *cost* is its loss and a price for each leaf. Cuts are tried in rounds, whose size
//! and bounds do not depend on which thread finishes first, so neither does the tree.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use super::node::{Cut, Node};
use super::objective::Objective;
use super::spans::{Spans, Trial};
use super::sweep::{LANES, Losses, Scored};
use crate::runtime::interrupt::{add_progress, checkpoint};
use crate::runtime::threads::Workers;
use crate::tree::Side;

/// Cuts that the threads share in each round, at the top of a search deeper than two.
const SHARED_CUTS: usize = 16;

/// The shape of a tree below a node.
#[derive(Clone, Debug)]
pub enum Plan {
    Leaf,
    /// The best single split. Its cost is found much more often than the split itself is needed.
    BestSplit,
    Split(Cut, Box<[Plan; 2]>),
}

/// A tree that is within the limits, and its cost.
type Priced = (f64, Plan);

/// What a search of one node has shown.
struct Outcome {
    /// No tree costs less, even if the node gains the rows of its slack.
    floor: f64,
    /// The best tree, unless it is known to be over the budget.
    best: Option<Priced>,
}

/// How far a search of one node has come.
struct State {
    /// The least of the budget and of the floors of all that has been tried.
    floor: f64,
    /// The cost of the best tree, or the budget until there is one.
    to_beat: f64,
    best: Option<Plan>,
}

/// What is asked of a search of one node.
#[derive(Clone, Copy)]
struct Problem {
    /// It is two or more, except at the top.
    depth: usize,
    /// Only a tree that costs less is of use.
    budget: f64,
    /// A floor that is known already.
    floor: f64,
    /// The most rows that the node may gain while its floor is still to hold.
    slack: usize,
    /// Whether it is not a side of a cut that a larger search is trying.
    is_top: bool,
    reports_progress: bool,
}

pub struct Search<'a> {
    objective: &'a Objective,
    deadline: Option<Instant>,
    workers: Workers,
    /// The fewest values in a node whose sweeps are worth sharing between threads.
    parallel_work: usize,
    ran_out_of_time: AtomicBool,
}

impl<'a> Search<'a> {
    pub fn new(
        objective: &'a Objective,
        deadline: Option<Instant>,
        workers: Workers,
        parallel_work: usize,
    ) -> Self {
        Self { objective, deadline, workers, parallel_work, ran_out_of_time: false.into() }
    }

    /// Whether any cut was left untried for lack of time.
    pub fn ran_out_of_time(&self) -> bool {
        self.ran_out_of_time.load(Relaxed)
    }

    /// The best tree of this depth, or at the deadline one that is no worse than the `start`.
    ///
    /// The lowest subtrees of the start are made optimal first, and then ever taller ones. That
    /// is quick beside the last step, and leaves a good tree if there is no time for it.
    pub fn best_tree(&self, root: &Node, start: Plan, depth: usize) -> Plan {
        let improve = |plan, height| {
            if self.ran_out_of_time() {
                plan
            } else {
                self.improve(root, plan, depth, height, height == depth).1
            }
        };
        (depth.min(2)..=depth).fold(start, improve)
    }

    /// The first of the cheapest plans, without any splits that do not pay for their leaves.
    pub fn cheapest(&self, root: &Node, plans: [Plan; 2], depth: usize) -> Plan {
        let [first, second] = plans.map(|plan| self.improve(root, plan, depth, 0, false));
        if second.0 < self.goal(first.0) { second.1 } else { first.1 }
    }

    /// Searches afresh in the highest nodes of a plan that have no more than `height` below them.
    fn improve(
        &self,
        node: &Node,
        plan: Plan,
        depth: usize,
        height: usize,
        is_last: bool,
    ) -> Priced {
        let is_here = height > 0 && (depth <= height || !matches!(plan, Plan::Split(..)));
        let mut best = (self.leaf_cost(node), Plan::Leaf);
        if let Some((cut, [left, right])) = self.first_cut(node, plan) {
            let below = if is_here { 0 } else { height };
            let [left, right] = [(Side::Left, left), (Side::Right, right)].map(|(side, plan)| {
                self.improve(&node.child(cut, side), plan, depth - 1, below, false)
            });
            if left.0 + right.0 < self.goal(best.0) {
                best = (left.0 + right.0, Plan::Split(cut, [left.1, right.1].into()));
            }
        }
        if !is_here {
            return best;
        }
        let (depth, budget) = (depth.min(height), best.0);
        let problem = Problem {
            depth,
            budget,
            floor: 0.0,
            slack: 0,
            is_top: true,
            reports_progress: is_last,
        };
        self.solve(node, problem).best.unwrap_or(best)
    }

    /// A plan's cut of this node and its plans for the two sides, unless it is a leaf.
    pub fn first_cut(&self, node: &Node, plan: Plan) -> Option<(Cut, [Plan; 2])> {
        match plan {
            Plan::Leaf => None,
            Plan::BestSplit => Some((self.best_split(node)?.0, [Plan::Leaf, Plan::Leaf])),
            Plan::Split(cut, plans) => Some((cut, *plans)),
        }
    }

    /// With its cost. Of tied columns, the first wins.
    fn best_split(&self, node: &Node) -> Option<(Cut, f64)> {
        let cuts = self.objective.scorer.best_cuts(node, self.workers_for(node)).into_iter();
        let best = cuts.reduce(|best, next| if next.1 < self.goal(best.1) { next } else { best });
        best.map(|(cut, loss)| (cut, loss + 2.0 * self.objective.leaf_price))
    }

    fn leaf_cost(&self, node: &Node) -> f64 {
        self.objective.scorer.score_leaf(node, usize::MAX).eased.as_leaf + self.objective.leaf_price
    }

    /// What a cost must be under to beat this one by more than rounding.
    fn goal(&self, cost: f64) -> f64 {
        cost - self.objective.rounding
    }

    fn workers_for(&self, node: &Node) -> Workers {
        self.workers.only_if(node.rows.len() * node.columns.len() >= self.parallel_work)
    }

    fn is_out_of_time(&self) -> bool {
        checkpoint();
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            self.ran_out_of_time.store(true, Relaxed);
        }
        self.ran_out_of_time()
    }

    fn solve(&self, node: &Node, problem: Problem) -> Outcome {
        let Objective { scorer, leaf_price, .. } = self.objective;
        let Scored { strict, eased } = scorer.score_leaf(node, problem.slack);
        let mut state = State { floor: problem.budget, to_beat: problem.budget, best: None };
        state.floor = state.floor.min(eased.as_leaf + leaf_price);
        self.offer(&mut state, (strict.as_leaf + leaf_price, Plan::Leaf));
        if problem.depth > 1 && eased.split.is_finite() {
            self.branch(node, problem, strict.split.is_finite(), &mut state);
        } else if strict.split.is_finite()
            && let Some((_, cost)) = self.best_split(node)
        {
            self.offer(&mut state, (cost, Plan::BestSplit));
        }
        let best = state.best.map(|plan| (state.to_beat, plan));
        Outcome { floor: state.floor.max(problem.floor), best }
    }

    fn offer(&self, state: &mut State, (cost, plan): Priced) {
        if cost < self.goal(state.to_beat) {
            *state = State { floor: state.floor.min(cost), to_beat: cost, best: Some(plan) };
        }
    }

    /// Tries cuts until the rest are ruled out. Unless the node `may_split` as it stands, only
    /// its floor is sought.
    fn branch(&self, node: &Node, problem: Problem, may_split: bool, state: &mut State) {
        let Objective { scorer, leaf_price, .. } = self.objective;
        let goal = |state: &State| self.goal(if may_split { state.to_beat } else { state.floor });
        // A tree has more leaves than its depth, and the goal may not pay for so many.
        let most_leaves = (goal(state) / leaf_price) as usize;
        let depth = problem.depth.min(most_leaves.saturating_sub(1).max(2));
        let n_at_once = match depth {
            2 => LANES,
            _ if problem.is_top => SHARED_CUTS,
            _ => 1,
        };
        let mut spans = Spans::new(node, *leaf_price);
        while problem.floor < goal(state) {
            let trials = spans.take(n_at_once, goal(state));
            if trials.is_empty() || self.is_out_of_time() {
                break;
            }
            let outcomes = self.try_cuts(node, &trials, depth, problem.slack, goal(state));
            let floors: Vec<_> =
                outcomes.iter().map(|[left, right]| [left.floor, right.floor]).collect();
            for (trial, [left, right]) in trials.iter().zip(outcomes) {
                if let (true, Some(left), Some(right)) = (may_split, left.best, right.best) {
                    let plan = Plan::Split(trial.cut, [left.1, right.1].into());
                    self.offer(state, (left.0 + right.0, plan));
                }
            }
            for (trial, &floors) in trials.iter().zip(&floors) {
                // A trial's own slack makes its floors lower than this node's need be.
                if !problem.is_top && trial.slack != [0; 2] && scorer.limits().can_bind() {
                    spans.retry(trial.cut, floors, goal(state));
                } else {
                    state.floor = state.floor.min(floors[0] + floors[1]);
                }
            }
            spans.learn(trials.iter().map(|trial| trial.cut).zip(floors), goal(state));
            if problem.reports_progress {
                add_progress(spans.take_settled());
            }
        }
    }

    /// The `depth` and `slack` are the node's.
    fn try_cuts(
        &self,
        node: &Node,
        trials: &[Trial],
        depth: usize,
        slack: usize,
        goal: f64,
    ) -> Vec<[Outcome; 2]> {
        if depth > 2 {
            let solve = |trial| self.solve_sides(node, trial, depth - 1, slack, goal);
            return self.workers.map(trials, solve);
        }
        let (cuts, slack): (Vec<_>, Vec<_>) =
            trials.iter().map(|trial| (trial.cut, trial.slack.map(|own| own + slack))).unzip();
        let scored = self.objective.scorer.score_sides(node, &cuts, &slack, self.workers_for(node));
        let outcome = |Scored { strict, eased }| Outcome {
            floor: self.leaf_or_split(eased).0,
            best: Some(self.leaf_or_split(strict)),
        };
        scored.into_iter().map(|sides| sides.map(outcome)).collect()
    }

    fn leaf_or_split(&self, losses: Losses) -> Priced {
        let price = self.objective.leaf_price;
        let (leaf, split) = (losses.as_leaf + price, losses.split + 2.0 * price);
        if split < self.goal(leaf) { (split, Plan::BestSplit) } else { (leaf, Plan::Leaf) }
    }

    /// Searches the larger side first, as it is the likelier to use up the budget.
    fn solve_sides(
        &self,
        node: &Node,
        trial: &Trial,
        depth: usize,
        slack: usize,
        goal: f64,
    ) -> [Outcome; 2] {
        let larger = Side::right_if(2 * node.n_left(trial.cut) < node.rows.len());
        let mut outcomes = trial.floors.map(|floor| Outcome { floor, best: None });
        for side in [larger, larger.opposite()] {
            let (own, other) = (side as usize, side.opposite() as usize);
            // To rule out the cuts that send still more rows this way, this side must be too
            // costly even beside the least that any of them leaves on the other.
            let spent =
                if trial.slack[own] > 0 { trial.floors[other] } else { outcomes[other].floor };
            let problem = Problem {
                depth,
                budget: goal - spent + 2.0 * self.objective.rounding,
                floor: trial.floors[own],
                slack: slack + trial.slack[own],
                is_top: false,
                reports_progress: false,
            };
            if problem.floor < self.goal(problem.budget) && !self.is_out_of_time() {
                outcomes[own] = self.solve(&node.child(trial.cut, side), problem);
            }
        }
        outcomes
    }
}
