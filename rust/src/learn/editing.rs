//! Setting one split of a fitted tree by hand, and listing the splits that could go there.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Dataset, Facts, Fitted, GivenSplit, Planned, Setup, Task, grow_outline, with_sample};
use crate::error::{Result, require};
use crate::grow::Job;
use crate::params::{Params, Splitter, Tuning};
use crate::prune::Pruner;
use crate::runtime::threads::Jobs;
use crate::search::Searchable;
use crate::tree::{Levels, Question, Rule, Tree};

/// One node of a tree, and the rows to judge or to edit it by.
pub struct Site<'a> {
    pub tree: &'a Tree,
    pub node: usize,
    /// For each feature with levels, the number that each of the tree's has in the `data`.
    pub levels: &'a BTreeMap<u32, Vec<u32>>,
    pub data: &'a Dataset<'a>,
    pub params: &'a Params,
}

impl Site<'_> {
    /// The tree with this split at the node. What lies below is grown, and pruned at `alpha`.
    pub fn with_split(&self, split: GivenSplit, alpha: f64, jobs: Jobs) -> Result<Fitted> {
        let (&Self { tree, node, data, params, .. }, tuning) = (self, &Tuning::default());
        let replaced = self.checked_branch()?;
        let mut outline: Vec<_> = (0..tree.n_nodes()).map(|id| self.planned(id)).collect();
        let is_own = matches!(&outline[node], Planned::Split(own)
            if (own.feature, &own.question) == (split.feature, &split.question));
        match &mut outline[node] {
            // A look-ahead search depends on the whole tree, so it would not find this branch again.
            Planned::Split(own) if is_own && params.splitter == Splitter::Lookahead => {
                own.is_pinned = split.is_pinned;
            }
            _ => drop(
                outline.splice(replaced, [Planned::Split(split), Planned::Grow, Planned::Grow]),
            ),
        }
        let fitted = with_sample(data, params, tuning, jobs, |sample, workers| {
            let prepared = sample.prepare(workers);
            let mut setup = Setup::new(&prepared, sample, params, tuning);
            setup.outline = &outline;
            grow_outline(&mut setup, workers)
        })?;
        let (pruner, regrown) = (Pruner::new(&fitted.tree), branch(&fitted.tree, node));
        let tree =
            fitted.tree.keeping(|id| !(regrown.contains(&id) && pruner.collapses(id, alpha)))?;
        Ok(Fitted { tree, ..fitted })
    }

    /// The best split of each feature that has one, with its gain, best first.
    pub fn competitors(&self, jobs: Jobs) -> Result<(Vec<(Rule, f64)>, Facts)> {
        let (&Self { tree, node, data, params, .. }, tuning) = (self, &Tuning::default());
        self.checked_branch()?;
        let (mut outline, mut waiting) = (Vec::new(), vec![(0, true)]);
        while let Some((id, leads_to_node)) = waiting.pop() {
            if id == node || !leads_to_node {
                outline.push(if id == node { Planned::Grow } else { Planned::Leaf });
                continue;
            }
            let [left, right] = tree.children(id);
            waiting.extend([(right, node >= right), (left, node < right)]);
            outline.push(self.planned(id));
        }
        with_sample(data, params, tuning, jobs, |mut sample, workers| {
            let (prepared, rows) = (sample.prepare(workers), std::mem::take(&mut sample.rows));
            let setup = Setup::new(&prepared, sample, params, tuning);
            let job = Job { outline: &outline, ..setup.job(workers) };
            Ok((setup.dispatch(Competitors { job, rows })?, setup.facts()))
        })
    }

    fn checked_branch(&self) -> Result<Range<usize>> {
        self.data.check_for_tree(self.tree)?;
        require!(self.node < self.tree.n_nodes(), "the tree has no node {}", self.node);
        Ok(branch(self.tree, self.node))
    }

    /// Node `id` as it is.
    fn planned(&self, id: usize) -> Planned {
        let Some(mut rule) = self.tree.nodes()[id].rule().cloned() else { return Planned::Leaf };
        if let (Question::Among(old), Some(new)) =
            (&mut rule.question, self.levels.get(&rule.feature))
        {
            let listed = old.listed().iter().map(|&(level, side)| (new[level as usize], side));
            *old = Arc::new(Levels::new(BTreeMap::from_iter(listed), old.others()));
        }
        Planned::from(&rule)
    }
}

/// A node and all those below it.
fn branch(tree: &Tree, node: usize) -> Range<usize> {
    let mut last = node;
    while tree.nodes()[last].split.is_some() {
        last = tree.children(last)[1];
    }
    node..last + 1
}

struct Competitors<'a> {
    job: Job<'a>,
    rows: Vec<u32>,
}

impl Task for Competitors<'_> {
    type Output = Result<Vec<(Rule, f64)>>;

    fn run<C: Searchable>(self, criterion: &C) -> Self::Output {
        self.job.competitors(criterion, self.rows)
    }
}
