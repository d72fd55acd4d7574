//! The tree of least risk within a depth, found by branch and bound.
//!
//! The search only chooses rules. The grower then follows them, so the result is an ordinary tree.

mod formulas;
mod node;
mod objective;
mod questions;
mod search;
mod spans;
mod sweep;

use std::time::{Duration, Instant};

use node::{Node, SIDES};
use objective::{Objective, Risk, Terms};
use questions::Questions;
use search::{Plan, Search};

use super::{ClassLoss, Dataset, Fitted, NumberLoss, Sample, Setup, Target};
use crate::error::{Result, require};
use crate::grow::Planned;
use crate::params::{Params, PruneOn, Splitter};
use crate::runtime::interrupt::aside;
use crate::runtime::threads::Workers;
use crate::tree::{Losses, Tree};

/// The search recurses, and holds a copy of the table at each depth.
const MAX_DEPTH: usize = 20;

/// Refuses, by name, every setting that the search cannot honour.
pub fn check(data: &Dataset, params: &Params) -> Result<()> {
    require!(
        params.max_depth.is_some_and(|depth| depth <= MAX_DEPTH),
        "splitter='optimal' needs a max_depth, of at most {MAX_DEPTH}. Each step of depth makes \
         the search about a hundred times longer, so start from 2 or 3"
    );
    let criterion = match data.target {
        Target::Classes { loss: ClassLoss::Entropy, .. } if params.prune_on != PruneOn::Error => {
            "a criterion other than 'gini', unless prune_on='error'"
        }
        Target::Numbers { loss, .. } if loss != NumberLoss::SquaredError => {
            "a criterion other than 'squared_error'"
        }
        _ => "",
    };
    let settings = [
        (!criterion.is_empty(), criterion),
        (data.n_outputs() > 1, "multiple outputs"),
        (params.max_leaf_nodes.is_some(), "max_leaf_nodes (use ccp_alpha for fewer leaves)"),
        (params.min_impurity_decrease > 0.0, "min_impurity_decrease (use ccp_alpha)"),
        (params.max_features.is_some_and(|count| count < data.table.n_columns()), "max_features"),
        (params.monotonic_cst.iter().any(|&sign| sign != 0), "monotonic_cst"),
        (!params.feature_costs.is_empty(), "feature_costs"),
        (params.max_surrogates.is_some(), "missing='surrogate'"),
    ];
    let refused: Vec<_> = settings.iter().filter(|it| it.0).map(|it| it.1).collect();
    require!(refused.is_empty(), "splitter='optimal' does not support {}", refused.join(", or "));
    Ok(())
}

/// The settings have passed the [`check`].
pub fn grow(setup: Setup, workers: Workers) -> Result<Fitted> {
    let Setup { prepared, params, tuning, sample: Sample { data, ref rows, .. }, .. } = setup;
    let limit = params.time_limit.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
    let depth = params.max_depth.unwrap_or(MAX_DEPTH);
    let grow_start = || {
        let params = Params { splitter: Splitter::Lookahead, ..params.clone() };
        let sample = Sample::new(data, params.prune_on)?;
        aside(|| super::grow(prepared, sample, &params, tuning, workers))
    };

    let risk = risk_of(&data, rows, params.prune_on);
    let mut questions =
        Questions::new(prepared.table, rows, &setup.level_columns, &risk.outcomes());
    // A whole search of depth two takes less time than the tree that it would start from.
    let start = (depth > 2 || !questions.is_complete()).then(grow_start).transpose()?;
    let nodes = start.iter().flat_map(|start| start.tree.nodes());
    nodes.filter_map(|node| node.rule()).for_each(|rule| questions.include(rule));
    let root = questions.root(workers);
    let weights = setup.sample.weights().map(|weights| at_rows(weights, rows));
    let objective = Objective::new(risk, Terms { weights: weights.as_deref(), params }, &root);
    if !objective.is_precise {
        return start.map_or_else(grow_start, Ok);
    }

    let search = Search::new(&objective, deadline, workers, tuning.parallel_work);
    let plan_of = |start: &Fitted| plan_of(&start.tree, 0, &root, &questions);
    let mut plan = search.best_tree(&root, start.as_ref().map_or(Plan::Leaf, plan_of), depth);
    if search.ran_out_of_time() && start.is_none() {
        plan = search.cheapest(&root, [plan, plan_of(&grow_start()?)], depth);
    }
    let is_optimal = questions.is_complete() && !search.ran_out_of_time();

    let mut outline = Vec::new();
    write_outline(&root, plan, &search, &questions, &mut outline);
    let mut setup = Setup { outline: &outline, ..setup };
    let grown = setup.grow(None, workers)?;
    let fitted = setup.finish(grown)?;
    // Only the start knows whether it had to do without pooling.
    Ok(Fitted { is_optimal, facts: start.map_or(fitted.facts, |start| start.facts), ..fitted })
}

fn at_rows<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| values[row as usize]).collect()
}

fn risk_of<'a>(data: &Dataset<'a>, rows: &[u32], prune_on: PruneOn) -> Risk<'a> {
    match data.target {
        Target::Numbers { values, .. } => Risk::SquaredError(at_rows(values, rows)),
        Target::Classes { labels, n_classes, .. } => {
            let (labels, losses) = (at_rows(labels, rows), data.losses.unwrap_or(Losses::UNIT));
            match prune_on {
                PruneOn::Impurity => Risk::Gini { labels, n_classes },
                PruneOn::Error => Risk::Misclassification { labels, n_classes, losses },
            }
        }
    }
}

/// The branch of a tree from the node with this `id` down.
fn plan_of(tree: &Tree, id: usize, node: &Node, questions: &Questions) -> Plan {
    let Some(cut) = tree.nodes()[id].rule().and_then(|rule| questions.cut_of(node, rule)) else {
        return Plan::Leaf;
    };
    let below = |side| plan_of(tree, tree.child(id, side), &node.child(cut, side), questions);
    Plan::Split(cut, SIDES.map(below).into())
}

fn write_outline(
    node: &Node,
    plan: Plan,
    search: &Search,
    questions: &Questions,
    outline: &mut Vec<Planned>,
) {
    let Some((cut, plans)) = search.first_cut(node, plan) else {
        return outline.push(Planned::Leaf);
    };
    outline.push(Planned::Split(questions.split_of(node, cut)));
    for (side, plan) in SIDES.into_iter().zip(plans) {
        match plan {
            Plan::Leaf => outline.push(Planned::Leaf),
            plan => write_outline(&node.child(cut, side), plan, search, questions, outline),
        }
    }
}
