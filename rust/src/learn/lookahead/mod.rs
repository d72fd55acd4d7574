//! Choosing each split by the tree that can follow it.
//!
//! The [`search`] starts from the greedy tree. At each node it finishes other [`candidates`]
//! greedily, as [`rollouts`], keeps the best and goes on down. Training rows alone would favour
//! whichever fits their noise, so a small forest, the [`teacher`], gives a second opinion.
//! The search only chooses rules. The grower then follows them, so the result is an ordinary tree.

mod branch;
mod budget;
mod candidates;
mod loss;
mod rollouts;
mod search;
mod teacher;

use rollouts::{Engine, Rollouts};

use super::{Dataset, Fitted, Setup, Task};
use crate::error::{Result, require};
use crate::grow::Planned;
use crate::params::Params;
use crate::prune::Pruner;
use crate::runtime::interrupt::aside;
use crate::runtime::threads::Workers;
use crate::search::Searchable;
use crate::tree::Tree;

/// Refuses, by name, every setting that the search cannot honour.
pub fn check(data: &Dataset, params: &Params) -> Result<()> {
    require!(
        params.max_depth.is_some() || params.max_leaf_nodes.is_some(),
        "splitter='lookahead' needs a max_depth or max_leaf_nodes, since without either any \
         tree can fit its training rows"
    );
    require!(
        params.max_features.is_none_or(|count| count >= data.table.n_columns()),
        "splitter='lookahead' does not support max_features"
    );
    require!(
        params.monotonic_cst.iter().all(|&sign| sign == 0),
        "splitter='lookahead' does not support monotonic_cst"
    );
    require!(
        params.feature_costs.is_empty(),
        "splitter='lookahead' does not support feature_costs"
    );
    Ok(())
}

/// The settings have passed the [`check`].
pub fn grow(setup: &Setup, workers: Workers) -> Result<Fitted> {
    setup.dispatch(Lookahead { setup, workers })
}

struct Lookahead<'a> {
    setup: &'a Setup<'a>,
    workers: Workers,
}

impl Task for Lookahead<'_> {
    type Output = Result<Fitted>;

    fn run<C: Searchable>(self, criterion: &C) -> Self::Output {
        improve_on_greedy(self.setup, &Engine::new(self.setup, criterion), self.workers)
    }
}

fn improve_on_greedy(setup: &Setup, engine: &dyn Rollouts, workers: Workers) -> Result<Fitted> {
    let follow = |outline: &[Planned]| {
        let rows = setup.sample.rows.clone();
        setup.finish(aside(|| engine.grow(rows, outline, setup.params, workers))?)
    };
    let greedy = follow(setup.outline)?;
    if greedy.needs_every_level {
        return Ok(greedy);
    }
    let Some(outline) = search::outline(setup, engine, &greedy.tree, workers)? else {
        return Ok(greedy);
    };
    let found = follow(&outline)?;
    // The search keeps to this too, but only to within rounding.
    let alpha = setup.params.ccp_alpha;
    let is_no_worse = objective(&found.tree, alpha)? <= objective(&greedy.tree, alpha)?;
    Ok(if is_no_worse { found } else { greedy })
}

/// The risk of the tree once it is pruned, plus `alpha` for each leaf.
fn objective(tree: &Tree, alpha: f64) -> Result<f64> {
    let tree = Pruner::new(&tree.clone()).prune(alpha)?;
    let leaves = (0..tree.n_nodes()).filter(|&id| tree.nodes()[id].split.is_none());
    Ok(leaves.map(|id| tree.risk(id) + alpha).sum())
}
