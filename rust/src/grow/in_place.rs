//! Growing a forest's tree by the [in-place search](crate::search::in_place).

use std::ops::Range;

use super::stopping::StoppingRules;
use crate::data::Prepared;
use crate::error;
use crate::params::{Params, PruneOn, Splitter, Tuning};
use crate::random::Random;
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::memory;
use crate::runtime::threads::Workers;
use crate::search::in_place::{
    Columns, Counted, Division, InPlace, LeafLimits, LevelTable, TableCopy, TooManyTies,
};
use crate::split::{Draw, LevelColumn};
use crate::tree::{Builder, Figures, Header, Losses, Measure, Question, Rule, Side, Tree};

/// Single precision holds every sum of counts up to this.
const MOST_WEIGHT: u64 = 1 << 24;

/// One output, under Gini impurity, entropy or squared error.
#[derive(Clone, Copy)]
pub enum PlainTarget<'a> {
    Classes { labels: &'a [u32], n_classes: usize, by_entropy: bool },
    Numbers(&'a [f64]),
}

/// The most that one class's rows may outweigh another's, so that no product overflows.
const MOST_CLASS_FACTOR: f64 = 1e9;

/// What all the trees of a forest share.
pub struct InPlaceGrower<'a> {
    prepared: &'a Prepared<'a>,
    copy: TableCopy,
    levels: LevelTable,
    target: PlainTarget<'a>,
    /// Each class's weight for a row over the lightest's, or none; and that lightest weight.
    class_factors: Vec<f64>,
    unit_weight: f64,
    /// All rows, in order of class.
    rows: Vec<Counted>,
    params: &'a Params,
    tuning: &'a Tuning,
}

/// Buffers that a thread keeps from one tree to the next.
#[derive(Default)]
pub struct InPlaceScratch {
    sample: Vec<Counted>,
    nodes: NodeBuffers,
}

#[derive(Default)]
struct NodeBuffers {
    search: InPlace,
    /// A leaf's figures for each class. They are zero between leaves.
    shares: Vec<f64>,
    class_rows: Vec<u32>,
}

/// A node that is still to be searched.
struct OpenNode {
    rows: Range<usize>,
    depth: usize,
    random: Random,
    /// How many of the search's constant features were found by its ancestors.
    n_constants: usize,
}

impl<'a> InPlaceGrower<'a> {
    /// `None` if the table or the options need the general grower.
    /// The `weights` are those that every tree gives the rows.
    pub fn new(
        prepared: &'a Prepared<'a>,
        level_columns: &[Option<LevelColumn>],
        (target, weights): (PlainTarget<'a>, Option<&[f64]>),
        params: &'a Params,
        tuning: &'a Tuning,
        workers: Workers,
    ) -> Option<Self> {
        let is_plain = params.max_leaf_nodes.is_none()
            && params.min_impurity_decrease == 0.0
            && params.monotonic_cst.is_empty()
            && params.feature_costs.is_empty()
            && params.max_surrogates.is_none()
            && params.prune_on == PruneOn::Impurity
            && prepared.nonzeros.is_none();
        // Squares of such targets, and of their differences, neither overflow nor underflow.
        let is_moderate = |value: &f64| *value == 0.0 || (1e-100..1e100).contains(&value.abs());
        let (suits, labels) = match target {
            PlainTarget::Classes { labels, n_classes, .. } => (n_classes <= 1 << u16::BITS, labels),
            PlainTarget::Numbers(values) => (values.iter().all(is_moderate), [].as_slice()),
        };
        let n_rows = prepared.table.n_rows();
        if !(tuning.grows_in_place && is_plain && suits && n_rows as u64 <= MOST_WEIGHT) {
            return None;
        }
        let (class_factors, unit_weight) = match weights {
            None => (Vec::new(), 1.0),
            Some(weights) => class_factors(target, weights, params)?,
        };
        memory::ensure(
            n_rows * (2 * size_of::<Counted>() + 64 * workers.threads()),
            "the trees' samples",
        );
        let levels = LevelTable::new(&prepared.table, level_columns)?;
        let row = |row| Counted {
            row: row as u32,
            count: 1,
            label: labels.get(row).map_or(0, |&label| label as u16),
        };
        let mut rows: Vec<_> = (0..n_rows).map(row).collect();
        rows.sort_by_key(|row| row.label);
        let copy = TableCopy::new(&prepared.table, params, workers);
        Some(Self {
            prepared,
            copy,
            levels,
            target,
            class_factors,
            unit_weight,
            rows,
            params,
            tuning,
        })
    }

    /// Grows a tree on rows that count these numbers of times, or else once each. `None` if this
    /// tree needs the general grower after all.
    pub fn grow(
        &self,
        counts: Option<&[u32]>,
        seed: u64,
        workers: Workers,
        scratch: &mut InPlaceScratch,
    ) -> Option<error::Result<Tree>> {
        let InPlaceScratch { sample, nodes } = scratch;
        self.rows.clone_into(sample);
        let (mut n_drawn, mut weight, mut most) = (0, 0, 0);
        for &row in &self.rows {
            let count = counts.map_or(1, |counts| counts[row.row as usize]);
            sample[n_drawn] = Counted { count: count as u16, ..row };
            (n_drawn, weight, most) =
                (n_drawn + usize::from(count > 0), weight + u64::from(count), count.max(most));
        }
        if weight > MOST_WEIGHT || most > u16::MAX.into() {
            return None;
        }
        let stopping = StoppingRules::new(self.params, weight as f64);
        let limits = LeafLimits {
            rows: stopping.leaf_rows.min(n_drawn) as u32,
            weight: (stopping.leaf_weight.ceil() as u32).max(1),
        };
        let Prepared { table, statistics, .. } = self.prepared;
        let columns =
            Columns { table: *table, copy: &self.copy, levels: &self.levels, statistics, limits };
        let tree = Growth {
            grower: self,
            columns,
            stopping,
            n_rows: n_drawn,
            keeps_class_rows: counts.is_some()
                || !self.class_factors.is_empty()
                || self.unit_weight != 1.0,
        };
        self.tuning.effort.trees_in_place.add(1);
        let nodes = tree.grow(&mut sample[..n_drawn], 0, Random::new(seed), workers, nodes).ok()?;
        let (n_features, losses) = (table.n_columns(), Losses::default());
        let header = Header {
            shrinkage: 0.0,
            n_features,
            n_outputs: 1,
            gain_exponent: 0,
            prune_on: PruneOn::Impurity,
            losses,
        };
        let measure = match self.target {
            PlainTarget::Classes { by_entropy: true, .. } => Measure::Entropy,
            _ => Measure::Variance,
        };
        Some(nodes.finish_summed(header, measure))
    }
}

/// Each class's weight over the lightest's, and that weight. `None` unless a row's weight depends
/// on its class alone, and the search can allow for that.
fn class_factors(target: PlainTarget, weights: &[f64], params: &Params) -> Option<(Vec<f64>, f64)> {
    let PlainTarget::Classes { labels, n_classes, by_entropy: false } = target else { return None };
    let rows = || labels.iter().map(|&label| label as usize).zip(weights.iter().copied());
    let lightest = weights.iter().copied().fold(f64::INFINITY, f64::min);
    let mut by_class = vec![lightest; n_classes];
    rows().for_each(|(class, weight)| by_class[class] = weight);
    let suits = params.splitter == Splitter::Random
        && params.min_weight_fraction_leaf == 0.0
        && (1e-100..1e100).contains(&lightest)
        && rows().all(|(class, weight)| {
            weight == by_class[class] && weight <= lightest * MOST_CLASS_FACTOR
        });
    suits.then(|| (by_class.iter().map(|weight| weight / lightest).collect(), lightest))
}

/// One tree.
struct Growth<'a> {
    grower: &'a InPlaceGrower<'a>,
    columns: Columns<'a>,
    stopping: StoppingRules,
    n_rows: usize,
    /// Whether a leaf's shares do not tell how many rows each class has.
    keeps_class_rows: bool,
}

impl Growth<'_> {
    /// Grows the subtree of a node with these `rows`.
    fn grow(
        &self,
        rows: &mut [Counted],
        depth: usize,
        random: Random,
        workers: Workers,
        buffers: &mut NodeBuffers,
    ) -> Result<Builder, TooManyTies> {
        let (mut nodes, mut open) = (
            Builder::default(),
            vec![OpenNode { rows: 0..rows.len(), depth, random, n_constants: 0 }],
        );
        if let PlainTarget::Classes { n_classes, by_entropy, .. } = self.grower.target {
            let targets = &mut buffers.search.node.targets;
            (targets.n_classes, targets.by_entropy) = (n_classes, by_entropy);
            targets.class_factors.clone_from(&self.grower.class_factors);
        }
        // Threads take subtrees, until those are small enough to even out the load. The limit on
        // depth is there because each such step recurses.
        let is_shared =
            !workers.is_serial() && rows.len() * 8 * workers.threads() > self.n_rows && depth < 32;
        while let Some(OpenNode { rows: range, depth, random, n_constants }) = open.pop() {
            let rows = &mut rows[range.clone()];
            buffers.search.node.constants.truncate(n_constants);
            let Some(n_left) = self.split_or_end(rows, depth, random, buffers, &mut nodes)? else {
                continue;
            };
            if is_shared {
                let halves = <[_; 2]>::from(rows.split_at_mut(n_left)).into_iter().enumerate();
                let grow = |(side, rows)| {
                    self.grow(
                        rows,
                        depth + 1,
                        random.for_child(side),
                        workers,
                        &mut NodeBuffers::default(),
                    )
                };
                for subtree in workers.map(halves, grow) {
                    nodes.append(subtree?);
                }
                break;
            }
            let (middle, n_constants) =
                (range.start + n_left, buffers.search.node.constants.count());
            let child = |side, rows| OpenNode {
                rows,
                depth: depth + 1,
                random: random.for_child(side),
                n_constants,
            };
            open.push(child(1, middle..range.end));
            open.push(child(0, range.start..middle));
        }
        Ok(nodes)
    }

    /// Adds the node to `nodes`. If it is a split, returns how many `rows` now lie on its left.
    #[inline]
    fn split_or_end(
        &self,
        rows: &mut [Counted],
        depth: usize,
        random: Random,
        buffers: &mut NodeBuffers,
        nodes: &mut Builder,
    ) -> Result<Option<usize>, TooManyTies> {
        let search = &mut buffers.search;
        let is_pure = match self.grower.target {
            PlainTarget::Classes { .. } => search.node.targets.read_classes(rows),
            PlainTarget::Numbers(values) => search.node.targets.read_numbers(rows, values),
        };
        let mut division = None;
        if !is_pure
            && self.stopping.allow_split(depth, rows.len(), search.node.targets.weight.into())
        {
            let draw = Draw::new(self.grower.params, self.columns.table.n_columns(), random);
            checkpoint_if_long(rows.len() * draw.max_features / 4);
            search.node.depth = depth;
            division = search.divide(&self.columns, draw, rows)?;
        }
        let Some(Division { cut, question, n_left }) = division else {
            self.push_leaf(rows.len(), buffers, nodes);
            return Ok(None);
        };
        let heavier = || {
            let (node, left) = (&search.node.targets, rows[..n_left].iter());
            let left = match node.class_factors.as_slice() {
                [] if node.weight as usize == rows.len() => n_left as f64,
                [] => left.map(|row| u32::from(row.count)).sum::<u32>().into(),
                factors => {
                    let by_class = rows[..n_left].chunk_by(|a, b| a.label == b.label);
                    by_class.map(|own| own.len() as f64 * factors[usize::from(own[0].label)]).sum()
                }
            };
            Side::heavier([left, node.mass - left])
        };
        let missing = cut.missing.unwrap_or_else(heavier);
        let rule =
            Rule { feature: cut.feature, question, missing, surrogates: None, is_pinned: false };
        let float32_misplaced = match rule.question {
            Question::AtMost(threshold) if !cut.gap.survives_float32(threshold) => {
                rule.count_float32_misplaced(&self.columns.table, &search.node.targets.rows)
            }
            _ => 0,
        };
        nodes.push_split(&rule, float32_misplaced);
        Ok(Some(n_left))
    }

    #[inline]
    fn push_leaf(
        &self,
        n_rows: usize,
        NodeBuffers { search, shares, class_rows }: &mut NodeBuffers,
        nodes: &mut Builder,
    ) {
        let leaf = &search.node.targets;
        let (weight, impurity) = (leaf.mass * self.grower.unit_weight, leaf.impurity());
        let figures = Figures { n_rows: n_rows as u32, weight, impurity, ..Figures::default() };
        let PlainTarget::Classes { n_classes, .. } = self.grower.target else {
            return nodes.push_leaf(&Figures { values: &[leaf.mean], ..figures });
        };
        shares.resize(n_classes, 0.0);
        class_rows.resize(n_classes, 0);
        for class in &leaf.classes {
            let label = usize::from(class.label);
            (shares[label], class_rows[label]) =
                (class.mass() / leaf.mass, class.end - class.start);
        }
        let class_counts = if self.keeps_class_rows { class_rows.as_slice() } else { &[] };
        nodes.push_leaf(&Figures { values: shares, class_counts, ..figures });
        for label in leaf.classes.iter().map(|class| usize::from(class.label)) {
            (shares[label], class_rows[label]) = (0.0, 0);
        }
    }
}
