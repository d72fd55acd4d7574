//! Going down the greedy tree, and replacing each branch that a rollout beats.

use super::branch::{Branch, Losses, divide};
use super::budget::Costs;
use super::candidates::{Candidate, Candidates, cheapest_threshold, openings};
use super::loss::Loss;
use super::rollouts::Rollouts;
use super::teacher::Teacher;
use crate::error::{Error, Result};
use crate::grow::{GivenSplit, Planned};
use crate::learn::{Setup, Target};
use crate::params::{GAIN_TOLERANCE, Params, RELATIVE_TOLERANCE};
use crate::random::Random;
use crate::runtime::interrupt::{add_progress, aside, checkpoint};
use crate::runtime::threads::Workers;
use crate::tree::{Question, Tree};

/// Features are ranked, and their quartiles found, on no more rows than this.
const RANKING_ROWS: usize = 1024;
/// Rows are put in order by their first features, up to this many.
const ORDERING_FEATURES: usize = 64;
/// The share of a node's rollouts that its first round takes.
const FIRST_ROUND: f64 = 0.7;
/// What a split gains on pure noise, in units of one row's loss. The best of m cuts gains about
/// 2 ln m, and this is that for some fifty.
const GAIN_BY_CHANCE: f64 = 8.0;
/// How much a gain on the training rows counts beside the teacher's: within chance, and beyond it.
const DOUBTFUL_SAY: f64 = 0.2;
const SURE_SAY: f64 = 2.0;
/// The advantage that a departure needs, in units of one row's loss.
const MARGIN: f64 = 1.5;
/// In each round after the first, this many of the best rollouts suggest new candidates.
const LEADERS: usize = 2;

struct Search<'a> {
    setup: &'a Setup<'a>,
    engine: &'a dyn Rollouts,
    loss: &'a Loss<'a>,
    teacher: Teacher<'a>,
    costs: Costs,
    root_weight: f64,
    workers: Workers,
    /// How much the objective may yet rise before it passes the greedy tree's.
    slack: f64,
    /// How many more leaves `max_leaf_nodes` allows.
    spare_leaves: Option<usize>,
}

/// A node whose split is still to be chosen.
struct OpenNode {
    /// The best found for it so far.
    branch: Branch,
    /// In the order of [`shuffled_rows`].
    rows: Vec<u32>,
    probes: Vec<u32>,
    /// Whether the caller's outline leaves it, or an ancestor, to grow.
    is_free: bool,
    depth: usize,
    budget: f64,
}

struct Challenger {
    branch: Branch,
    losses: Losses,
    advantage: f64,
    has_led: bool,
}

/// The outline of a better tree than the `greedy` one, if any is found.
pub fn outline(
    setup: &Setup,
    engine: &dyn Rollouts,
    greedy: &Tree,
    workers: Workers,
) -> Result<Option<Vec<Planned>>> {
    let (params, table) = (setup.params, &setup.prepared.table);
    let branch = Branch::new(greedy.clone(), 1.0, params.ccp_alpha);
    // Losses that overflow or underflow cannot be compared.
    if branch.root().split.is_none() || !branch.root().impurity.is_normal() {
        return Ok(None);
    }
    let (loss, rows) = (&Loss::new(&setup.sample, &branch.rollout.tree), shuffled_rows(setup));
    let costs = Costs::new(table, &branch);
    let mut search = Search {
        setup,
        engine,
        loss,
        teacher: Teacher::new(setup, engine, loss, &rows, costs.forest(&branch), workers)?,
        costs,
        root_weight: branch.root().weight,
        workers,
        slack: 0.0,
        spare_leaves: params.max_leaf_nodes.map(|most| most.saturating_sub(greedy.n_leaves())),
    };
    let (rows, probes) = (rows.clone(), search.teacher.probes());
    let mut waiting =
        vec![OpenNode { branch, rows, probes, is_free: false, depth: 0, budget: costs.budget() }];
    let (mut given, mut outline, mut departs) = (setup.outline.iter(), Vec::new(), false);
    while let Some(mut node) = waiting.pop() {
        checkpoint();
        node.is_free = node.is_free || matches!(given.next(), None | Some(Planned::Grow));
        departs |= node.is_free && search.improve(&mut node)?;
        let rule = if node.is_free { node.branch.kept_rule() } else { node.branch.root().rule() };
        let Some(rule) = rule else {
            outline.push(Planned::Leaf);
            search.spend(node.budget, &mut node);
            continue;
        };
        outline.push(rule.into());
        let rows = divide(&node.rows, rule, |row, feature| table.value(row as usize, feature));
        let probes = divide(&node.probes, rule, |it, feature| search.teacher.value(it, feature));
        let branches = node.branch.children();
        let demands = branches.each_ref().map(|branch| costs.demand(branch) + 1.0);
        let budgets = demands.map(|demand| node.budget * demand / (demands[0] + demands[1]));
        let children = branches.into_iter().zip(budgets).zip(rows.into_iter().zip(probes));
        waiting.extend(children.rev().map(|((branch, budget), (rows, probes))| OpenNode {
            branch,
            rows,
            probes,
            is_free: node.is_free,
            depth: node.depth + 1,
            budget,
        }));
    }
    Ok(departs.then_some(outline))
}

impl Search<'_> {
    /// Gives the node the best branch that its budget finds, and says whether that is a new one.
    fn improve(&mut self, node: &mut OpenNode) -> Result<bool> {
        let n_rollouts = self.costs.n_rollouts(&node.branch, node.budget);
        if node.branch.root().split.is_none() || n_rollouts < 2 {
            return Ok(false);
        }
        let held = node.branch.losses(self.loss, &self.teacher, &node.probes);
        let enough = held.on_rows * (MARGIN / node.rows.len() as f64 + GAIN_TOLERANCE);
        let best = (self.challengers(node, held, n_rollouts)?.into_iter())
            .filter(|it| {
                it.advantage > enough && it.losses.objective <= held.objective + self.slack
            })
            .reduce(|best, next| if next.advantage > best.advantage { next } else { best });
        let Some(Challenger { branch, losses, .. }) = best else { return Ok(false) };
        self.slack += held.objective - losses.objective;
        if let Some(spare) = &mut self.spare_leaves {
            *spare = *spare + node.branch.splits().count() - branch.splits().count();
        }
        node.branch = branch;
        Ok(true)
    }

    /// Finishes a spread of candidates, and then those that the best of them suggest.
    fn challengers(
        &self,
        node: &mut OpenNode,
        held: Losses,
        mut n_rollouts: usize,
    ) -> Result<Vec<Challenger>> {
        let (table, params) = (self.setup.prepared.table, self.params_below(node));
        let sorted = |step| {
            let mut rows = Vec::from_iter(node.rows.iter().copied().step_by(step));
            rows.sort_unstable();
            rows
        };
        let (rows, sample) = (sorted(1), sorted(node.rows.len().div_ceil(RANKING_ROWS)));
        let features = self.engine.rank_features(sample.clone())?;
        let n_levels = self.setup.sample.data.n_levels;
        let has_levels = |feature| n_levels.get(feature as usize).is_some_and(|&count| count > 0);
        let offers = openings(table, &sample, node.branch.strongest_below(), &features, has_levels);

        let mut candidates = Candidates::new(table, &rows);
        node.branch.root().rule().map(|rule| candidates.mark_tried(rule.into()));
        let mut round = candidates.take(offers, (n_rollouts as f64 * FIRST_ROUND) as usize);
        let branch = node.branch.clone();
        let mut pool = vec![Challenger { branch, losses: held, advantage: 0.0, has_led: false }];
        let cost = self.costs.rollout(&node.branch);
        let workers = self.workers.only_if(cost * 16.0 >= self.setup.tuning.parallel_work as f64);
        loop {
            n_rollouts -= round.len();
            self.spend(cost * round.len() as f64, node);
            for branch in workers.map(round, |it| self.challenge(node, held, &rows, &params, it)) {
                pool.extend(branch?);
            }
            for rule in pool.iter().flat_map(|it| it.branch.root().rule()) {
                candidates.mark_tried(rule.into());
            }
            pool.sort_by(|a, b| b.advantage.total_cmp(&a.advantage));
            let leaders =
                pool.iter_mut().filter(|it| !it.has_led).take(LEADERS.min(n_rollouts / 2));
            let leaders = Vec::from_iter(leaders.map(|leader| {
                leader.has_led = true;
                &leader.branch
            }));
            if leaders.is_empty() {
                return Ok(pool);
            }
            // Finding a leader's suggestions costs about as much as a rollout.
            n_rollouts -= leaders.len();
            self.spend(cost * leaders.len() as f64, node);
            let offers = workers.map(leaders, |it| self.suggestions(it, &rows, &node.probes));
            round = candidates.take(offers.concat(), n_rollouts);
        }
    }

    /// The limits on a tree that is to stand in place of the node's branch.
    fn params_below(&self, node: &OpenNode) -> Params {
        let (params, share) = (self.setup.params, node.branch.root().weight / self.root_weight);
        Params {
            max_depth: params.max_depth.map(|most| most - node.depth),
            max_leaf_nodes: self.spare_leaves.map(|it| it + node.branch.splits().count() + 1),
            min_weight_fraction_leaf: params.min_weight_fraction_leaf / share,
            min_impurity_decrease: params.min_impurity_decrease / share,
            ..params.clone()
        }
    }

    /// Finishes a candidate greedily, unless it breaks a limit.
    fn challenge(
        &self,
        node: &OpenNode,
        held: Losses,
        rows: &[u32],
        params: &Params,
        Candidate { feature, question }: Candidate,
    ) -> Result<Option<Challenger>> {
        let first =
            Planned::Split(GivenSplit { feature, question, missing: None, is_pinned: false });
        let tree =
            match aside(|| self.engine.grow(rows.to_vec(), &[first], params, Workers::SERIAL)) {
                Err(Error::Invalid(_)) => return Ok(None),
                grown => self.setup.tree(grown?)?,
            };
        if !first_split_keeps_limits(&tree, params) {
            return Ok(None);
        }
        let share = node.branch.root().weight / self.root_weight;
        let branch = Branch::new(tree, share, params.ccp_alpha);
        let losses = branch.losses(self.loss, &self.teacher, &node.probes);
        let advantage = self.advantage(&node.branch, held, losses);
        Ok((!advantage.is_nan()).then_some(Challenger {
            branch,
            losses,
            advantage,
            has_led: false,
        }))
    }

    /// How much better a branch with these `losses` is than the `incumbent`, whose own are `held`.
    ///
    /// The best of many rollouts gains on the training rows even if they are pure noise, by a few
    /// rows' loss for each split. Up to there the teacher has most of the say. Beyond it the rows
    /// have, so that the search can find what the forest missed.
    fn advantage(&self, incumbent: &Branch, held: Losses, losses: Losses) -> f64 {
        let loss_of_row = held.on_rows / f64::from(incumbent.root().n_rows);
        let chance = GAIN_BY_CHANCE * loss_of_row * incumbent.splits().count() as f64;
        let gain = held.on_rows - losses.on_rows;
        let doubtful = gain.min(chance).max(-chance);
        held.on_probes - losses.on_probes + DOUBTFUL_SAY * doubtful + SURE_SAY * (gain - doubtful)
    }

    /// The best threshold for the two branches that a rollout has below it, and their first splits.
    fn suggestions(&self, leader: &Branch, rows: &[u32], probes: &[u32]) -> Vec<Candidate> {
        let Some(rule) = leader.root().rule() else { return Vec::new() };
        let (children, tree) = (leader.children(), &leader.rollout.tree);
        let moved = matches!(rule.question, Question::AtMost(_)).then(|| {
            let (Self { loss, teacher, .. }, table) = (self, &self.setup.prepared.table);
            let last = leader.id + 2 * leader.splits().count();
            let forecasts =
                Vec::from_iter((leader.id..=last).map(|id| loss.forecast(tree.value(id))));
            let forecast = |side: usize, value_of: &dyn Fn(usize) -> f64| {
                &forecasts[children[side].leaf(value_of) - leader.id]
            };
            let feature = rule.feature as usize;
            let on_rows = rows.iter().map(|&row| {
                let value_of = |feature| table.value(row as usize, feature);
                let [left, right] = [0, 1].map(|side| loss.of_row(forecast(side, &value_of), row));
                (value_of(feature), SURE_SAY * (left - right))
            });
            let on_probes = probes.iter().map(|&probe| {
                let value_of = |feature| teacher.value(probe, feature);
                let [left, right] =
                    [0, 1].map(|side| teacher.loss(loss, forecast(side, &value_of), probe));
                (value_of(feature), left - right)
            });
            cheapest_threshold(on_rows.chain(on_probes).collect())
        });
        let moved = moved
            .flatten()
            .map(|cut| Candidate { feature: rule.feature, question: Some(Question::AtMost(cut)) });
        let promoted = children.iter().flat_map(|child| child.root().rule()).map(Candidate::from);
        moved.into_iter().chain(promoted).collect()
    }

    fn spend(&self, work: f64, node: &mut OpenNode) {
        node.budget -= work;
        add_progress(work / self.costs.budget());
    }
}

/// The grower makes a given split whatever the limits say.
fn first_split_keeps_limits(tree: &Tree, params: &Params) -> bool {
    let root = &tree.nodes()[0];
    let least_weight = params.min_weight_fraction_leaf * root.weight * (1.0 - RELATIVE_TOLERANCE);
    let gain = root.split.as_ref().map_or(0.0, |split| split.credit());
    let mut children = tree.children(0).into_iter().map(|id| &tree.nodes()[id]);
    children.all(|it| it.n_rows as usize >= params.min_samples_leaf && it.weight >= least_weight)
        && libm::scalbn(gain, tree.header().gain_exponent) >= params.min_impurity_decrease
}

/// The sample's rows in an order that looks random, but is set by their contents, so that no draw
/// from them depends on the order of the table.
fn shuffled_rows(setup: &Setup) -> Vec<u32> {
    let (sample, table) = (&setup.sample, &setup.prepared.table);
    let key = |&row: &u32| {
        let row = row as usize;
        let target = match sample.data.target {
            Target::Classes { labels, .. } => f64::from(labels[row]),
            Target::Numbers { values, .. } => values[row * sample.data.n_outputs()],
        };
        let weight = sample.weights().map_or(1.0, |weights| weights[row]);
        let values = (0..table.n_columns().min(ORDERING_FEATURES)).map(|it| table.value(row, it));
        Random::hash(values.chain([target, weight]))
    };
    let mut rows = sample.rows.clone();
    rows.sort_by_cached_key(key);
    rows
}
