//! Growing a tree: when to stop, and in what order to split.

mod assembly;
mod best_first;
mod depth_first;
mod monotone;

use crate::criterion::Summary;
use crate::data::{Nonzeros, Survey, Table};
use crate::error::{Result, require};
use crate::params::{GAIN_TOLERANCE, Params, RELATIVE_TOLERANCE, Tuning};
use crate::random::Random;
use crate::region::{Context, Division, Found, Query, Region, Scratch, Searchable};
use crate::split::{Draw, Limits};
use crate::threads::Workers;
use crate::tree::{Node, Nodes, Rule, Side, Split};

/// Everything about a fit but its criterion.
pub struct Job<'a> {
    pub table: Table<'a>,
    /// The rows of positive weight, in order.
    pub rows: Vec<u32>,
    /// Those rows' non-zeros, if the table is sparse.
    pub nonzeros: Option<Nonzeros>,
    pub survey: &'a Survey,
    pub params: &'a Params,
    pub tuning: &'a Tuning,
    pub workers: Workers,
}

/// The nodes, and the exponent of their gains' unit.
pub fn grow<C: Searchable>(job: Job, criterion: &C) -> Result<(Nodes, i32)> {
    let Job { table, rows, nonzeros, survey, params, tuning, workers } = job;
    let limits = Limits { rows: params.min_samples_leaf.max(1), weight: 0.0, monotone: None };
    let mut context = Context { table, survey, criterion, params, tuning, limits };
    let region = Region::root(&context, rows, nonzeros, workers);
    let Summary { n_rows, weight, .. } = region.summary;
    require!(weight.is_finite(), "the sample weights sum to more than a float64 can hold");
    context.limits.weight = params.min_weight_fraction_leaf * weight * (1.0 - RELATIVE_TOLERANCE);

    let gain_exponent = criterion.exponent(&region.summary);
    let grower =
        Grower { context, workers, n_rows, root_weight: libm::frexp(weight), gain_exponent };
    let root = Sprout {
        region,
        depth: 0,
        offset: 0,
        random: Random::new(params.seed),
        range: monotone::UNBOUNDED,
    };
    let nodes = match params.max_leaf_nodes {
        Some(max_leaves) => best_first::grow(&grower, root, max_leaves)?,
        None => depth_first::grow(&grower, root)?,
    };
    Ok((nodes, gain_exponent))
}

/// A node that has its rows, and has yet to become a leaf or a split.
struct Sprout<C: Searchable> {
    region: Box<Region<C>>,
    depth: usize,
    /// The number of rows in nodes to its left.
    offset: usize,
    random: Random,
    /// What monotonic constraints let it predict.
    range: [f64; 2],
}

impl<C: Searchable> Sprout<C> {
    fn position(&self) -> assembly::Position {
        (self.offset, self.depth)
    }
}

/// A split that the stopping rules accept.
#[derive(Clone, Copy)]
struct Choice {
    split: Split,
    /// Whether the node has missing values, which have then chosen their side.
    meets_missing: bool,
    needs_float64: bool,
    /// How much less a gain can be and still tie with this one.
    tolerance: f64,
}

/// The steps that both orders of growth take.
struct Grower<'a, C> {
    context: Context<'a, C>,
    workers: Workers,
    n_rows: usize,
    /// As a fraction and an exponent.
    root_weight: (f64, i32),
    gain_exponent: i32,
}

impl<C: Searchable> Grower<'_, C> {
    fn levels_left(&self, depth: usize) -> usize {
        self.context.params.max_depth.unwrap_or(usize::MAX).saturating_sub(depth)
    }

    fn is_worth_sharing(&self, sprout: &Sprout<C>) -> bool {
        sprout.region.n_values(&self.context) >= self.context.tuning.parallel_work
    }

    /// The split to make, or `None` if the node is a leaf.
    fn choose(
        &self,
        sprout: &mut Sprout<C>,
        workers: Workers,
        scratch: &mut Scratch<C>,
    ) -> Option<Choice> {
        let (context, node) = (&self.context, &sprout.region.summary);
        if !context.may_split(node, self.levels_left(sprout.depth)) {
            return None;
        }
        let (params, n_features) = (context.params, context.table.n_columns());
        let draw = Draw {
            n_features,
            max_features: params.max_features.unwrap_or(n_features),
            random: sprout.random,
        };
        let query = Query { context, draw, range: sprout.range, workers };
        let Found { cut, threshold, node_loss, exponent } =
            sprout.region.search(&query, scratch)?;

        let tolerance = node_loss * GAIN_TOLERANCE;
        let gain = if cut.gain < tolerance { 0.0 } else { cut.gain };
        let (weight, weight_exponent) = self.root_weight;
        let decrease =
            |loss: f64, unit: i32| libm::scalbn(loss / weight, exponent - weight_exponent - unit);
        let is_enough = params.min_impurity_decrease == 0.0
            || (gain > 0.0 && decrease(gain + tolerance, 0) > params.min_impurity_decrease);
        let rule =
            Rule { feature: cut.feature, threshold, missing: cut.missing.unwrap_or(Side::Right) };
        is_enough.then(|| Choice {
            split: Split { rule, gain: decrease(gain, self.gain_exponent) },
            meets_missing: cut.missing.is_some(),
            needs_float64: !cut.gap.survives_float32(threshold),
            tolerance: decrease(tolerance, self.gain_exponent),
        })
    }

    /// Appends the node to `nodes` as a split, and returns its children.
    fn split(
        &self,
        mut sprout: Sprout<C>,
        mut choice: Choice,
        nodes: &mut Nodes,
        workers: Workers,
        scratch: &mut Scratch<C>,
    ) -> Result<[Sprout<C>; 2]> {
        let (context, depth) = (&self.context, sprout.depth + 1);
        let division = Division {
            context,
            rule: choice.split.rule,
            levels_left: self.levels_left(depth),
            workers,
        };
        let [left, right] = sprout.region.divide(&division, scratch);
        let children = [&left.summary, &right.summary];
        require!(
            children.iter().all(|child| child.n_rows > 0),
            "X changed while the tree was being fitted"
        );
        if !choice.meets_missing
            && left.summary.weight * (1.0 - RELATIVE_TOLERANCE) > right.summary.weight
        {
            choice.split.rule.missing = Side::Left;
        }
        self.record(&sprout, Some(&choice), nodes);

        let ranges = match context.params.is_rising(choice.split.rule.feature) {
            None => [sprout.range; 2],
            Some(is_rising) => {
                monotone::divide(context.criterion, sprout.range, is_rising, children)
            }
        };
        let offsets = [sprout.offset, sprout.offset + left.summary.n_rows];
        let child = |side: usize, region| Sprout {
            region,
            depth,
            offset: offsets[side],
            random: sprout.random.for_child(side),
            range: ranges[side],
        };
        Ok([child(0, left), child(1, right)])
    }

    fn record(
        &self,
        sprout: &Sprout<C>,
        choice: Option<&Choice>,
        Nodes { nodes, values }: &mut Nodes,
    ) {
        let node @ &Summary { n_rows, weight, impurity, .. } = &sprout.region.summary;
        let (split, needs_float64) =
            (choice.map(|choice| choice.split), choice.is_some_and(|choice| choice.needs_float64));
        nodes.push(Node { split, needs_float64, n_rows: n_rows as u32, weight, impurity });
        let start = values.len();
        self.context.criterion.push_value(node, values);
        if sprout.range != monotone::UNBOUNDED {
            monotone::clip(&mut values[start..], sprout.range);
        }
    }
}
