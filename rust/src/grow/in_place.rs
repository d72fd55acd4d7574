//! Growing a tree by the [in-place search](crate::search::in_place).
//!
//! A *lone* tree is one that is not in a forest. It records its splits' figures, and none of its
//! sums may depend on the order of the rows.

use std::ops::Range;

use super::plain_sample::{PlainSample, PlainTarget};
use super::scratch::Pool;
use super::stopping::StoppingRules;
use crate::data::Prepared;
use crate::params::{Params, PruneOn, Splitter, Tuning};
use crate::random::Random;
use crate::runtime::interrupt::{add_progress, checkpoint_if_long};
use crate::runtime::memory;
use crate::runtime::threads::Workers;
use crate::search::in_place::{
    Columns, Counted, Division, InPlace, LeafLimits, LevelTable, Loss, TableCopy, Targets,
    TooManyTies, mass_of,
};
use crate::split::{Draw, LevelColumn};
use crate::tree::{Builder, Figures, Question, Rule, Side, Split};

/// Progress is reported whenever this many more rows have reached leaves.
const ROWS_PER_REPORT: usize = 1024;

/// What a lone tree needs, or all the trees of a forest share.
pub struct InPlaceGrower<'a> {
    prepared: &'a Prepared<'a>,
    copy: TableCopy,
    levels: LevelTable,
    sample: PlainSample<'a>,
    is_lone: bool,
    params: &'a Params,
    tuning: &'a Tuning,
}

/// Buffers that a thread keeps from one tree to the next.
#[derive(Default)]
pub struct InPlaceScratch {
    rows: Vec<Counted>,
    nodes: Pool<NodeBuffers>,
}

#[derive(Default)]
struct NodeBuffers {
    search: InPlace,
    /// A node's figures for each class. They are zero between nodes.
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
    /// `None` if the table, the options or the `sample` need the general grower.
    pub fn new(
        (prepared, level_columns): (&'a Prepared<'a>, &[Option<LevelColumn>]),
        sample: impl FnOnce() -> Option<PlainSample<'a>>,
        is_lone: bool,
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
        (tuning.grows_in_place && is_plain).then_some(())?;
        let (sample, is_random) = (sample()?, params.splitter == Splitter::Random);
        let allows_real_weights = is_random
            && !is_lone
            && sample.loss != Loss::Entropy
            && params.min_weight_fraction_leaf == 0.0;
        let suits = (is_random || sample.loss != Loss::Poisson)
            && (allows_real_weights || sample.real_weights.is_empty());
        let levels = suits.then(|| LevelTable::new(&prepared.table, level_columns))??;
        // A lone tree's threads hold different rows.
        let n_holders = if is_lone { workers.threads().min(3) } else { workers.threads() };
        let per_row = 2 * size_of::<Counted>() + 64 * n_holders;
        memory::ensure(prepared.table.n_rows() * per_row, "the trees' samples");
        let copy = TableCopy::new(prepared, params, is_lone, workers);
        Some(Self { prepared, copy, levels, sample, is_lone, params, tuning })
    }

    /// Grows the lone tree. `None` if it needs the general grower after all.
    pub fn grow_alone(mut self, workers: Workers) -> Option<Builder> {
        let mut rows = std::mem::take(&mut self.sample.rows);
        self.grow_rows(&mut rows, false, self.params.seed, workers, &Pool::default())
    }

    /// The same for one of a forest's, whose rows may have been drawn these numbers of times.
    pub fn grow(
        &self,
        counts: Option<&[u32]>,
        seed: u64,
        workers: Workers,
        InPlaceScratch { rows, nodes }: &mut InPlaceScratch,
    ) -> Option<Builder> {
        match counts {
            Some(counts) => self.sample.draw(counts, rows)?,
            None => rows.clone_from(&self.sample.rows),
        }
        self.grow_rows(rows, counts.is_some(), seed, workers, nodes)
    }

    fn grow_rows(
        &self,
        rows: &mut [Counted],
        are_drawn: bool,
        seed: u64,
        workers: Workers,
        buffers: &Pool<NodeBuffers>,
    ) -> Option<Builder> {
        let (n_rows, weight) = (rows.len(), mass_of(rows, &[]));
        let stopping = StoppingRules::new(self.params, weight);
        let limits = LeafLimits {
            rows: stopping.leaf_rows.min(n_rows) as u32,
            weight: (stopping.leaf_weight.ceil() as u32).max(1),
        };
        let (Self { copy, levels, sample, .. }, Prepared { table, statistics, .. }) =
            (self, self.prepared);
        let draws_lots = self.params.breaks_ties_at_random;
        let tree = Growth {
            grower: self,
            columns: Columns { table: *table, copy, levels, statistics, limits, draws_lots },
            stopping,
            n_rows,
            weight,
            keeps_class_rows: are_drawn
                || weight > n_rows as f64
                || !sample.real_weights.is_empty(),
            workers,
            buffers,
        };
        self.tuning.effort.trees_in_place.add(1);
        let mut parts = tree.grow(rows, 0, Random::new(seed)).ok()?;
        if parts.len() == 1 { parts.pop() } else { Some(Builder::join(parts)) }
    }
}

/// One tree.
struct Growth<'a> {
    grower: &'a InPlaceGrower<'a>,
    columns: Columns<'a>,
    stopping: StoppingRules,
    n_rows: usize,
    /// The sum of the rows' counts.
    weight: f64,
    /// Whether a leaf's shares do not tell how many rows each class has.
    keeps_class_rows: bool,
    workers: Workers,
    buffers: &'a Pool<NodeBuffers>,
}

impl Growth<'_> {
    /// Grows the subtree of a node with these `rows`, as runs of nodes in pre-order.
    fn grow(
        &self,
        rows: &mut [Counted],
        depth: usize,
        random: Random,
    ) -> Result<Vec<Builder>, TooManyTies> {
        let root = OpenNode { rows: 0..rows.len(), depth, random, n_constants: 0 };
        let mut parts = vec![Builder::default()];
        // If the largest nodes' buffers were kept, every thread might end up with a set.
        let keeps_buffers = rows.len() * self.workers.threads() <= 2 * self.n_rows;
        let run = |buffers: &mut _| self.run_task(root, rows, buffers, &mut parts[0]);
        let n_left =
            if keeps_buffers { self.buffers.lend(run) } else { Pool::default().lend(run) }?;
        if let Some(n_left) = n_left {
            let halves = <[_; 2]>::from(rows.split_at_mut(n_left)).into_iter().enumerate();
            let grow = |(side, rows)| self.grow(rows, depth + 1, random.for_child(side));
            for subtree in self.workers.map(halves, grow) {
                parts.extend(subtree?);
            }
        }
        Ok(parts)
    }

    /// Grows the whole subtree of the `root`. Or else, if its children are worth sharing between
    /// threads, it only splits that, and returns how many `rows` now lie on its left.
    fn run_task(
        &self,
        root: OpenNode,
        rows: &mut [Counted],
        buffers: &mut NodeBuffers,
        nodes: &mut Builder,
    ) -> Result<Option<usize>, TooManyTies> {
        let (grower, n_threads) = (self.grower, self.workers.threads());
        let InPlaceGrower { sample, params, tuning, is_lone, .. } = grower;
        // Threads take subtrees, until those are small enough to even out the load. The limit on
        // depth is there because each such step recurses.
        let is_shared =
            n_threads > 1 && rows.len() * 8 * n_threads > self.n_rows && root.depth < 32;
        // Until there are subtrees enough for every thread, threads share a large node's columns.
        let n_values = rows.len() * params.max_features.unwrap_or(self.columns.table.n_columns());
        let shares_columns =
            rows.len() * n_threads > self.n_rows && n_values / 32 >= tuning.parallel_work;
        buffers.search.start_task(is_shared, self.workers.only_if(is_shared && shares_columns));
        let targets = &mut buffers.search.node.targets;
        (targets.kind, targets.sums_exactly) = (sample.loss, *is_lone);
        (targets.has_real_weights, targets.lists_masses) = (!sample.real_weights.is_empty(), true);
        if let PlainTarget::Classes { n_classes, .. } = sample.target {
            (targets.n_classes, targets.lists_masses) =
                (n_classes, params.splitter == Splitter::Random);
            buffers.shares.resize(n_classes, 0.0);
            buffers.class_rows.resize(n_classes, 0);
        }

        let (mut open, mut n_reported) = (vec![root], 0);
        while let Some(OpenNode { rows: range, depth, random, n_constants }) = open.pop() {
            let own = &mut rows[range.clone()];
            buffers.search.node.constants.truncate(n_constants);
            let Some(n_left) = self.split_or_end(own, depth, random, buffers, nodes)? else {
                if *is_lone && (range.end >= n_reported + ROWS_PER_REPORT || open.is_empty()) {
                    add_progress((range.end - n_reported) as f64 / self.n_rows as f64);
                    n_reported = range.end;
                }
                continue;
            };
            if is_shared {
                return Ok(Some(n_left));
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
        Ok(None)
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
        let (search, PlainSample { target, real_weights, .. }) =
            (&mut buffers.search, &self.grower.sample);
        let is_pure = match target {
            PlainTarget::Classes { .. } => search.node.targets.read_classes(rows, real_weights),
            PlainTarget::Numbers(values) => {
                search.node.targets.read_numbers(rows, values, real_weights)
            }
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
            self.with_figures(rows.len(), buffers, |figures| nodes.push_leaf(figures));
            return Ok(None);
        };
        let node: &Targets = &search.node.targets;
        let heavier = || {
            let is_unweighted = node.weight as usize == rows.len() && !node.has_real_weights;
            let left =
                if is_unweighted { n_left as f64 } else { mass_of(&rows[..n_left], real_weights) };
            Side::heavier([left, node.mass - left])
        };
        let rule = Rule::new(cut.feature, question, cut.missing.unwrap_or_else(heavier));
        let float32_misplaced = match rule.question {
            Question::AtMost(threshold) if !cut.gap.survives_float32(threshold) => {
                rule.count_float32_misplaced(&self.columns.table, &node.rows)
            }
            _ => 0,
        };
        if self.grower.is_lone {
            let split = Split { rule, gain: cut.merit.max(0.0) * node.loss_unit / self.weight };
            self.with_figures(rows.len(), buffers, |figures| {
                nodes.push_recorded_split(&split, float32_misplaced, figures);
            });
        } else {
            nodes.push_split(&rule, float32_misplaced);
        }
        Ok(Some(n_left))
    }

    /// Gives `record` the figures of the node that was read last.
    #[inline]
    fn with_figures(
        &self,
        n_rows: usize,
        NodeBuffers { search, shares, class_rows }: &mut NodeBuffers,
        record: impl FnOnce(&Figures),
    ) {
        let node = &search.node.targets;
        let (weight, impurity) = (node.mass * self.grower.sample.unit_weight, node.impurity());
        let figures = Figures { n_rows: n_rows as u32, weight, impurity, ..Figures::default() };
        if node.classes.is_empty() {
            return record(&Figures { values: &[node.mean], ..figures });
        }
        for class in &node.classes {
            let label = usize::from(class.label);
            (shares[label], class_rows[label]) = (class.mass / node.mass, class.end - class.start);
        }
        let class_counts = if self.keeps_class_rows { class_rows.as_slice() } else { &[] };
        record(&Figures { values: shares, class_counts, ..figures });
        for label in node.classes.iter().map(|class| usize::from(class.label)) {
            (shares[label], class_rows[label]) = (0.0, 0);
        }
    }
}
