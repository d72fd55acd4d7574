//! Growing a tree: when to stop, and in what order to split.

mod assembly;
mod best_first;
mod depth_first;

use crate::criterion::{Criterion, Summary};
use crate::data::{Survey, Table};
use crate::error::{Result, require};
use crate::params::{GAIN_TOLERANCE, Params, RELATIVE_TOLERANCE, Tuning};
use crate::random::Random;
use crate::region::{Context, Found, Region, Scratch};
use crate::split::{Cut, Draw, Limits};
use crate::threads::Workers;
use crate::tree::{Node, Nodes, Rule, Side, Split, Tree};

/// Everything about a fit but its criterion.
pub struct Job<'a> {
    pub table: Table<'a>,
    /// The rows of positive weight, in order.
    pub rows: &'a [u32],
    pub survey: &'a Survey,
    pub params: &'a Params,
    pub tuning: &'a Tuning,
    pub workers: Workers,
}

pub fn grow<C: Criterion>(job: &Job, criterion: &C) -> Result<Tree> {
    let Job { table, survey, params, tuning, workers, .. } = *job;
    let limits = Limits { rows: params.min_samples_leaf.max(1), weight: 0.0 };
    let mut context = Context { table, survey, criterion, limits, tuning };
    let region = Region::root(&context, job.rows, workers);
    let root_weight = region.summary.weight;
    require!(root_weight.is_finite(), "the sample weights sum to more than a float64 can hold");
    context.limits.weight =
        params.min_weight_fraction_leaf * root_weight * (1.0 - RELATIVE_TOLERANCE);

    let grower =
        Grower { job, context, root_weight, gain_exponent: criterion.exponent(&region.summary) };
    let root = Sprout { region, depth: 0, offset: 0, random: Random::new(params.seed) };
    let nodes = match params.max_leaf_nodes {
        Some(max_leaves) => best_first::grow(&grower, root, max_leaves)?,
        None => depth_first::grow(&grower, root)?,
    };
    Tree::new(nodes, table.n_columns(), grower.gain_exponent)
}

/// A node that has its rows, and has yet to become a leaf or a split.
struct Sprout<C: Criterion> {
    region: Box<Region<C>>,
    depth: usize,
    /// The number of rows in nodes to its left.
    offset: usize,
    random: Random,
}

/// A cut that the stopping rules accept. Its numbers are in the units of [`Split::gain`].
#[derive(Clone, Copy)]
struct Choice {
    cut: Cut,
    tolerance: f64,
}

/// The steps that both orders of growth take.
struct Grower<'a, C> {
    job: &'a Job<'a>,
    context: Context<'a, C>,
    root_weight: f64,
    gain_exponent: i32,
}

impl<C: Criterion> Grower<'_, C> {
    fn levels_left(&self, depth: usize) -> usize {
        self.job.params.max_depth.unwrap_or(usize::MAX).saturating_sub(depth)
    }

    fn may_split(&self, node: &Summary<C::Detail>, depth: usize) -> bool {
        let Limits { rows, weight } = self.context.limits;
        !node.is_pure
            && self.levels_left(depth) > 0
            && node.n_rows >= self.job.params.min_samples_split
            && node.n_rows / 2 >= rows
            && node.weight / 2.0 >= weight
    }

    fn is_worth_sharing(&self, sprout: &Sprout<C>) -> bool {
        sprout.region.summary.n_rows * self.job.table.n_columns() >= self.job.tuning.parallel_work
    }

    /// The cut to make, or `None` if the node is a leaf.
    fn choose(
        &self,
        sprout: &mut Sprout<C>,
        workers: Workers,
        scratch: &mut Scratch<C>,
    ) -> Option<Choice> {
        if !self.may_split(&sprout.region.summary, sprout.depth) {
            return None;
        }
        let (params, n_features) = (self.job.params, self.job.table.n_columns());
        let draw = Draw {
            n_features,
            max_features: params.max_features.unwrap_or(n_features),
            random: sprout.random,
        };
        let Found { mut cut, node_loss, exponent } =
            sprout.region.search(&self.context, draw, workers, scratch)?;

        let tolerance = node_loss * GAIN_TOLERANCE;
        let gain = if cut.gain < tolerance { 0.0 } else { cut.gain };
        let (weight, weight_exponent) = libm::frexp(self.root_weight);
        let decrease =
            |loss: f64, unit: i32| libm::scalbn(loss / weight, exponent - weight_exponent - unit);
        let is_enough = params.min_impurity_decrease == 0.0
            || (gain > 0.0 && decrease(gain + tolerance, 0) > params.min_impurity_decrease);
        cut.gain = decrease(gain, self.gain_exponent);
        is_enough.then(|| Choice { cut, tolerance: decrease(tolerance, self.gain_exponent) })
    }

    /// Appends the node to `nodes` as a split, and returns its children.
    fn split(
        &self,
        Sprout { mut region, depth, offset, random }: Sprout<C>,
        Choice { cut, .. }: Choice,
        nodes: &mut Nodes,
        workers: Workers,
        scratch: &mut Scratch<C>,
    ) -> Result<[Sprout<C>; 2]> {
        let depth = depth + 1;
        let mut rule = Rule {
            feature: cut.feature,
            threshold: cut.gap.threshold(),
            missing: cut.missing.unwrap_or(Side::Right),
        };
        let may_split = |node: &Summary<C::Detail>| self.may_split(node, depth);
        let [left, right] = region.divide(
            &self.context,
            &rule,
            self.levels_left(depth),
            may_split,
            workers,
            scratch,
        );
        require!(
            left.summary.n_rows > 0 && right.summary.n_rows > 0,
            "X changed while the tree was being fitted"
        );
        if cut.missing.is_none()
            && left.summary.weight * (1.0 - RELATIVE_TOLERANCE) > right.summary.weight
        {
            rule.missing = Side::Left;
        }
        self.record(&region.summary, Some(Split { rule, gain: cut.gain }), nodes);
        let right_offset = offset + left.summary.n_rows;
        Ok([
            Sprout { region: left, depth, offset, random: random.branch(0) },
            Sprout { region: right, depth, offset: right_offset, random: random.branch(1) },
        ])
    }

    fn record(&self, node: &Summary<C::Detail>, split: Option<Split>, nodes: &mut Nodes) {
        nodes.nodes.push(Node {
            split,
            n_rows: node.n_rows as u32,
            weight: node.weight,
            impurity: node.impurity,
        });
        self.context.criterion.push_value(node, &mut nodes.values);
    }
}

impl<C: Criterion> Sprout<C> {
    fn position(&self) -> assembly::Position {
        (self.offset, self.depth)
    }
}
