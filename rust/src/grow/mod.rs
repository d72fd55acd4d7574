//! Growing a tree: when to stop, and in what order to split.

mod assembly;
mod best_first;
mod competitors;
mod costs;
mod depth_first;
mod frontier;
mod grower;
mod held_out;
mod in_place;
mod monotone;
mod outline;
mod plain_sample;
mod recount;
mod remote;
mod scratch;
mod stopping;
mod tiny_subtree;

use assembly::Part;
pub use costs::MisclassificationCosts;
pub use frontier::best_first_subtree;
use grower::{Choice, Grower, OpenNode};
use held_out::HeldOut;
pub use held_out::Testing;
pub use in_place::{InPlaceGrower, InPlaceScratch};
use outline::Started;
pub use outline::{GivenSplit, Planned};
pub use plain_sample::{PlainSample, PlainTarget};
pub use remote::Remote;
pub use scratch::ScratchPool;
use serde::{Deserialize, Serialize};
use stopping::StoppingRules;

use crate::criterion::{Criterion, Summary};
use crate::data::Prepared;
use crate::error::{Result, require};
use crate::params::{Params, Tuning};
use crate::runtime::threads::Workers;
use crate::search::{Context, Lineage, NodeRows, Searchable};
use crate::split::{LevelColumn, Limits};
use crate::tree::Builder;

/// Everything that growth needs, apart from the criterion and the rows.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub prepared: &'a Prepared<'a>,
    pub level_columns: &'a [Option<LevelColumn>],
    /// The rows' weights before priors and losses, by which surrogates are judged.
    pub vote_weights: Option<&'a [f64]>,
    pub costs: Option<&'a MisclassificationCosts<'a>>,
    /// Set if the tree serves only to score its pruned subtrees on some rows; see [`held_out`].
    pub held_out: Option<Testing<'a>>,
    /// The splits to make first. They count towards `max_leaf_nodes`, but it cannot stop them.
    pub outline: &'a [Planned],
    pub params: &'a Params,
    pub tuning: &'a Tuning,
    pub workers: Workers,
}

/// Where growth starts: at the root, or at a node of a tree whose top was grown elsewhere.
#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    lineage: Lineage,
    root_weight: f64,
    /// Gains are in units of two to this power.
    pub gain_exponent: i32,
}

impl Origin {
    pub fn at_root<C: Criterion>(criterion: &C, root: &Summary<C::Detail>, seed: u64) -> Self {
        let gain_exponent = criterion.exponent(root);
        Self { lineage: Lineage::root(seed), root_weight: root.weight, gain_exponent }
    }

    pub fn at_node(&self, lineage: Lineage) -> Self {
        Self { lineage, ..*self }
    }
}

/// A whole tree, or the part below an [`Origin`].
#[derive(Serialize, Deserialize)]
pub struct Grown {
    pub nodes: Builder,
    pub gain_exponent: i32,
    /// Whether the whole tree's root was searched, and had no cut at all.
    pub root_lacks_cut: bool,
}

impl<'a> Job<'a> {
    pub fn context<C>(&self, criterion: &'a C) -> Context<'a, C> {
        let Self { prepared, level_columns, params, tuning, .. } = *self;
        let limits = Limits {
            allows_zero_rates: params.allows_zero_rates,
            rows: params.min_samples_leaf.max(1),
            weight: 0.0,
            monotone: None,
            skips_missing: params.max_surrogates.is_some(),
        };
        Context {
            table: prepared.table,
            statistics: &prepared.statistics,
            level_columns,
            criterion,
            params,
            tuning,
            limits,
            shared_codes: prepared.shared_codes.as_deref(),
        }
    }

    /// Grows a tree, or the part below an `origin`, on any of the prepared rows. They have
    /// positive weight, and are in increasing order.
    pub fn grow<C: Searchable>(
        self,
        criterion: &C,
        rows: Vec<u32>,
        origin: Option<Origin>,
        scratch: &ScratchPool<C>,
    ) -> Result<Grown> {
        let context = self.context(criterion);
        let rows = NodeRows::root(&context, rows, self.prepared.nonzeros.clone(), self.workers);
        let origin =
            origin.unwrap_or_else(|| Origin::at_root(criterion, &rows.summary, self.params.seed));
        self.grow_node(context, None, rows, origin, scratch)
    }

    /// Grows as much of a tree as `remote` knows.
    pub fn grow_remote<C: Searchable>(
        self,
        criterion: &C,
        remote: &dyn Remote<C>,
        root: Summary<C::Detail>,
        origin: Origin,
    ) -> Result<Grown> {
        let (context, root) = (self.context(criterion), NodeRows::without_rows(root));
        self.grow_node(context, Some(remote), root, origin, &ScratchPool::default())
    }

    fn grow_node<C: Searchable>(
        self,
        context: Context<C>,
        remote: Option<&dyn Remote<C>>,
        rows: Box<NodeRows<C>>,
        origin: Origin,
        scratch: &ScratchPool<C>,
    ) -> Result<Grown> {
        let (grower, root) = self.start(context, remote, rows, origin)?;
        let started =
            scratch.lend(|scratch| outline::follow(&grower, self.outline, root, scratch))?;
        let nodes = match self.params.max_leaf_nodes {
            Some(max_leaves) => {
                scratch.lend(|scratch| best_first::grow(&grower, started, max_leaves, scratch))?
            }
            None => depth_first::grow(&grower, started, scratch)?,
        };
        let Grower { gain_exponent, root_lacks_cut, .. } = grower;
        Ok(Grown { nodes, gain_exponent, root_lacks_cut: root_lacks_cut.into_inner() })
    }

    fn start<C: Searchable>(
        self,
        mut context: Context<'a, C>,
        remote: Option<&'a dyn Remote<C>>,
        rows: Box<NodeRows<C>>,
        origin: Origin,
    ) -> Result<(Grower<'a, C>, OpenNode<C>)> {
        let Self { vote_weights, costs, params, workers, .. } = self;
        let Origin { lineage, root_weight, gain_exponent } = origin;
        require!(root_weight.is_finite(), "the sample weights sum to more than a float64 can hold");
        let stopping = StoppingRules::new(params, root_weight);
        context.limits.weight = stopping.leaf_weight;

        let (n_rows, root_weight) = (rows.summary.n_rows, libm::frexp(root_weight));
        let grower = Grower {
            context,
            remote,
            vote_weights,
            costs,
            workers,
            n_rows,
            root_weight,
            gain_exponent,
            root_lacks_cut: false.into(),
            stopping,
        };
        // Best first, a branch that is left out would give its leaves to others.
        let held_out = self.held_out.filter(|_| params.max_leaf_nodes.is_none());
        let held_out = held_out.map(HeldOut::at_root);
        Ok((grower, OpenNode { held_out, ..OpenNode::new(rows, lineage) }))
    }
}
