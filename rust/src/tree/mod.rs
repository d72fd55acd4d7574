//! A fitted tree: plain data that knows nothing of how it grew.
//!
//! It is stored compactly, in the form that prediction reads: 16 bytes for each split
//! ([`Splits`]), the [`LeafValues`], and a few bytes of training [`Figures`] for each node.
//! Work that goes node by node, such as pruning, unpacks it into [`Nodes`].

mod audit;
mod builder;
mod figures;
mod flat;
mod levels;
mod losses;
mod nodes;
mod numbers;
mod packed;
mod rule;
mod shrinkage;
mod split_vector;
mod splits;
mod sums;
mod usage;
mod values;
mod zero_rates;

use std::sync::{Arc, OnceLock};

pub use builder::Builder;
pub use figures::Figures;
use figures::PackedFigures;
pub use flat::Flat;
pub use levels::Levels;
pub use losses::Losses;
pub use nodes::{Node, Nodes, Split};
pub use packed::Packed;
pub use rule::{Question, Rule, Side, Surrogate, Surrogates, Threshold};
pub use shrinkage::{Credibility, Shrinker};
pub use split_vector::{Doubles, SplitVector};
use splits::MAX_FEATURES;
pub use splits::{PackedSplit, Place, Splits};
pub use sums::Measure;
pub use usage::Usage;
pub use values::LeafValues;

use crate::error::{Result, require};
use crate::params::PruneOn;

/// What holds for a tree as a whole, however it is pruned.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub n_features: usize,
    pub n_outputs: usize,
    /// Gains are in units of two to this power.
    pub gain_exponent: i32,
    pub prune_on: PruneOn,
    pub losses: Losses,
    /// The strength that the values have been [shrunk](Tree::shrunk) with.
    pub shrinkage: f64,
}

#[derive(Debug)]
pub struct Tree {
    stored: Arc<Stored>,
    unpacked: OnceLock<Box<Nodes>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Stored {
    header: Header,
    splits: Splits,
    values: LeafValues,
    figures: PackedFigures,
    /// `None` if the splits' figures are recorded.
    summed_by: Option<Measure>,
    n_rows: u32,
    depth: usize,
    is_plain: bool,
}

/// A clone shares what is stored, but not the unpacked nodes. So to read the nodes without
/// keeping them, read a clone's.
impl Clone for Tree {
    fn clone(&self) -> Self {
        Self { stored: Arc::clone(&self.stored), unpacked: OnceLock::new() }
    }
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.stored == other.stored
    }
}

impl Tree {
    fn new(stored: Stored) -> Result<Self> {
        let (Header { n_features, n_outputs, .. }, width) = (&stored.header, stored.values.width);
        require!(*n_features <= MAX_FEATURES, "a tree cannot have {n_features} features");
        // Prediction reads rows without checking each feature, and relies on this.
        require!(
            stored.splits.features().all(|feature| feature < *n_features),
            "the tree asks about a feature beyond its {n_features}"
        );
        require!(
            width > 0 && width.is_multiple_of(*n_outputs),
            "a node's {width} values cannot be shared among {n_outputs} outputs"
        );
        require!(
            stored.summed_by.is_none() || !stored.figures.has_errors,
            "the errors of a tree's splits cannot be summed from its leaves"
        );
        require!(
            stored.summed_by.is_none() || !stored.figures.has_raw_shares,
            "values that were clipped or shrunk cannot be summed from the leaves"
        );
        Ok(Self { stored: Arc::new(stored), unpacked: OnceLock::new() })
    }

    pub fn header(&self) -> &Header {
        &self.stored.header
    }

    #[inline]
    pub fn splits(&self) -> &Splits {
        &self.stored.splits
    }

    #[inline]
    pub fn leaf_values(&self) -> &LeafValues {
        &self.stored.values
    }

    #[inline]
    pub fn values_per_node(&self) -> usize {
        self.stored.values.width
    }

    pub fn values_per_output(&self) -> usize {
        self.values_per_node() / self.header().n_outputs
    }

    pub fn depth(&self) -> usize {
        self.stored.depth
    }

    pub fn n_leaves(&self) -> usize {
        self.splits().packed.len() + 1
    }

    pub fn n_nodes(&self) -> usize {
        2 * self.n_leaves() - 1
    }

    /// The memory that is stored, apart from surrogates.
    pub fn n_bytes(&self) -> usize {
        self.splits().n_bytes() + self.leaf_values().n_bytes() + self.stored.figures.bytes.len()
    }

    /// The training rows at the root.
    pub fn n_rows(&self) -> u32 {
        self.stored.n_rows
    }

    /// Whether the figures of the splits are summed from the leaves, rather than recorded.
    pub fn is_summed(&self) -> bool {
        self.stored.summed_by.is_some()
    }

    /// Whether every rule is a [`Threshold`].
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.stored.is_plain
    }

    /// The class that a node with these values predicts for each output.
    pub fn classes(&self, values: &[f64]) -> impl Iterator<Item = usize> {
        let outputs = values.chunks(self.values_per_output());
        outputs.map(|probabilities| self.header().losses.cheapest(probabilities))
    }

    /// The leaf that a row reaches.
    #[inline]
    pub fn leaf(&self, value_of: impl Fn(usize) -> f64) -> Place {
        let (mut place, mut is_split) = (Place::default(), !self.splits().is_empty());
        while is_split {
            let split = self.splits().packed[place.split as usize];
            let goes_right = if self.is_plain() {
                split.is_above_threshold(value_of(split.feature()))
            } else {
                self.splits().goes_right(place.split as usize, &value_of)
            };
            (place, is_split) = split.child(place, goes_right);
        }
        place
    }

    /// Each feature's share of the credit for all splits, or zeros if nothing was gained.
    pub fn feature_importances(&self) -> Vec<f64> {
        let mut credits = vec![0.0; self.header().n_features];
        for split in self.clone().nodes().iter().filter_map(|node| node.split.as_ref()) {
            credits[split.rule.feature as usize] += split.credit();
            for surrogate in split.rule.surrogates() {
                credits[surrogate.feature as usize] += surrogate.adjusted * split.credit();
            }
        }
        let total: f64 = credits.iter().sum();
        credits.into_iter().map(|credit| if total > 0.0 { credit / total } else { 0.0 }).collect()
    }
}
