//! Settings of a fit, and the tolerances that define a tie.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};

/// Gains closer than this share of the node's loss are tied.
pub const GAIN_TOLERANCE: f64 = 1e-10;
/// Margins, or sums of weights, closer than this share of their size are equal.
pub const RELATIVE_TOLERANCE: f64 = 1e-12;

/// How a tree grows. The names and meanings are the estimators'.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Params {
    pub splitter: Splitter,
    pub max_depth: Option<usize>,
    pub min_samples_split: usize,
    pub min_samples_leaf: usize,
    pub min_weight_fraction_leaf: f64,
    pub min_impurity_decrease: f64,
    /// When set, the tree grows best first.
    pub max_leaf_nodes: Option<usize>,
    pub max_features: Option<usize>,
    /// Whether only features that vary in a node count towards `max_features`, as in a forest.
    pub draws_varying_features: bool,
    /// Whether columns that tie on merit and margin draw lots, as in a forest, where always
    /// taking the lowest would favour it in every tree.
    pub breaks_ties_at_random: bool,
    /// For each feature, or for none: 1 if predictions must rise with it, -1 if fall, or 0.
    pub monotonic_cst: Vec<i8>,
    /// For each feature, or for none: what its gains are divided by when features compete.
    pub feature_costs: Vec<f64>,
    /// Decides which features and thresholds each node draws.
    pub seed: u64,
    /// Levels with fewer rows are pooled. `None` lets the data say which are too rare.
    pub min_level_count: Option<u32>,
    /// When set, surrogates place missing values, which otherwise learn a side.
    pub max_surrogates: Option<usize>,
    /// Whether a Poisson leaf may have no events, since shrinkage will lift its rate above zero.
    pub allows_zero_rates: bool,
    pub prune_on: PruneOn,
    /// The cost of a leaf, for a splitter that judges whole trees. Pruning is a separate step.
    pub ccp_alpha: f64,
    /// The seconds after which the optimal splitter settles for its best tree so far.
    pub time_limit: Option<f64>,
}

/// The risk that pruning weighs against a tree's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PruneOn {
    #[default]
    Impurity,
    /// The cost of misclassification. For a quantity, it is the impurity.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Splitter {
    Best,
    /// Tries one random threshold for each feature.
    Random,
    /// Searches all trees within `max_depth`.
    Optimal,
    /// Chooses each split by the tree that can follow it. Each of those grows as `Best` does.
    Lookahead,
}

impl Params {
    /// Whether binning or sorting all of a table's columns would not be repaid, as it is if a
    /// node searches most of them in full.
    #[inline]
    pub fn reads_on_demand(&self, n_features: usize, tuning: &Tuning) -> bool {
        let n_drawn = self.max_features.unwrap_or(n_features);
        self.splitter == Splitter::Random
            || n_drawn.saturating_mul(tuning.on_demand_ratio) <= n_features
    }

    /// Whether predictions must rise with a feature or fall, if they must do either.
    #[inline]
    pub fn is_rising(&self, feature: u32) -> Option<bool> {
        self.monotonic_cst.get(feature as usize).filter(|&&sign| sign != 0).map(|&sign| sign > 0)
    }
}

impl Default for Params {
    fn default() -> Self {
        Self {
            splitter: Splitter::Best,
            max_depth: None,
            monotonic_cst: Vec::new(),
            feature_costs: Vec::new(),
            min_samples_split: 2,
            min_samples_leaf: 1,
            min_weight_fraction_leaf: 0.0,
            min_impurity_decrease: 0.0,
            max_leaf_nodes: None,
            max_features: None,
            draws_varying_features: false,
            breaks_ties_at_random: false,
            seed: 0,
            min_level_count: None,
            max_surrogates: None,
            allows_zero_rates: false,
            prune_on: PruneOn::Impurity,
            ccp_alpha: 0.0,
            time_limit: None,
        }
    }
}

/// Sizes that choose between search strategies. They change the speed and never a split;
/// tests shrink them to send a dozen rows down the paths built for millions.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tuning {
    /// Nodes with more rows than this are binned.
    pub presort_rows: usize,
    /// Nodes with more rows than this are never searched as tiny ones.
    pub tiny_rows: usize,
    /// Presorted nodes with this many rows bound each column before scanning any.
    pub screen_rows: usize,
    /// The most bins for a column's present values.
    pub max_bins: usize,
    /// Rows in a page of a binned node.
    pub page_rows: usize,
    /// Columns are sorted on demand if the table has this many times `max_features`.
    pub on_demand_ratio: usize,
    /// Whether trees are grown in place, where their options allow it.
    pub grows_in_place: bool,
    /// The fewest values (rows × columns) worth sharing between threads.
    pub parallel_work: usize,
    #[serde(skip)]
    pub effort: Effort,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            presort_rows: 4096,
            tiny_rows: usize::MAX,
            screen_rows: 3,
            max_bins: 255,
            page_rows: 4096,
            on_demand_ratio: 12,
            grows_in_place: true,
            parallel_work: 1 << 15,
            effort: Effort::default(),
        }
    }
}

/// How much each strategy was used, so that tests can show that they reach them all.
#[derive(Debug, Default)]
pub struct Effort {
    pub binned_nodes: Counter,
    pub columns_ruled_out_by_blocks: Counter,
    pub refined_columns: Counter,
    pub opened_rows: Counter,
    pub rebinned_nodes: Counter,
    pub presorted_subtrees: Counter,
    pub on_demand_sorts: Counter,
    pub trees_in_place: Counter,
    pub columns_ruled_out_by_bipartitions: Counter,
}

impl Effort {
    pub fn counted() -> Self {
        Self {
            binned_nodes: Counter::started(),
            columns_ruled_out_by_blocks: Counter::started(),
            refined_columns: Counter::started(),
            opened_rows: Counter::started(),
            rebinned_nodes: Counter::started(),
            presorted_subtrees: Counter::started(),
            on_demand_sorts: Counter::started(),
            trees_in_place: Counter::started(),
            columns_ruled_out_by_bipartitions: Counter::started(),
        }
    }
}

/// By default it counts nothing, since threads would contend for it at every node.
#[derive(Debug, Default)]
pub struct Counter(Option<AtomicUsize>);

impl Counter {
    fn started() -> Self {
        Self(Some(AtomicUsize::new(0)))
    }

    #[inline]
    pub fn add(&self, amount: usize) {
        if let Some(count) = &self.0 {
            count.fetch_add(amount, Ordering::Relaxed);
        }
    }

    pub fn get(&self) -> usize {
        self.0.as_ref().map_or(0, |count| count.load(Ordering::Relaxed))
    }
}
