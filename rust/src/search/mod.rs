//! A node's rows while the tree grows: how they are held, searched and divided.
//!
//! There are four strategies, and all find the same cut:
//!
//! - [`binned`] bounds gains from histograms, and sorts only the bins that could win;
//! - [`presorted`] sorts a small node once, and keeps the order through its whole subtree;
//! - [`tiny`] copies a few rows, and searches all their columns at once;
//! - [`on_demand`] keeps just the rows, and reads each column when a node draws it.

pub mod binned;
mod context;
mod given;
pub mod in_place;
mod members;
mod on_demand;
mod opened;
mod presorted;
mod primary;
mod routing;
mod searchable;
mod surrogates;
mod tiny;

use std::sync::Arc;

pub use context::{Context, Division, Lineage, Query};
pub use members::{Members, pick};
use on_demand::OnDemand;
use opened::{Opened, at_midpoint};
use presorted::Presorted;
pub use primary::{Found, best_split};
pub use routing::Routing;
use searchable::Binning;
pub use searchable::Searchable;
pub use surrogates::Primary;
pub use tiny::Tiny;

use crate::criterion::Summary;
use crate::data::Nonzeros;
use crate::runtime::threads::Workers;
use crate::tree::{Rule, Side};

/// The rows that reach a node. It is boxed because it is passed along several times.
pub struct NodeRows<C: Searchable> {
    pub summary: Summary<C::Detail>,
    rows: Rows<C>,
}

pub type Children<C> = [Box<NodeRows<C>>; 2];

enum Rows<C: Searchable> {
    /// Not kept, since the node will not be searched here.
    Dropped,
    /// The root starts this way, and moves to another strategy if one suits it; see [`prepare`].
    OnDemand(OnDemand<C::Target>),
    Binned(Box<C::Binned>),
    Presorted(Presorted<C::Target>),
    Tiny(Tiny<C::Target>),
}

impl<C: Searchable> Rows<C> {
    /// The rows' positions in the table.
    fn blocks(&self) -> Vec<&[u32]> {
        match self {
            Self::Dropped => Vec::new(),
            Self::OnDemand(on_demand) => vec![&on_demand.members.rows],
            Self::Binned(binned) => binned.blocks(),
            Self::Presorted(presorted) => vec![&presorted.members.rows],
            Self::Tiny(tiny) => tiny.blocks(),
        }
    }

    /// Replaces `sides` with the side that each row of [`Self::blocks`] goes to.
    fn route(&self, context: &Context<C>, rule: &Rule, sides: &mut Vec<Side>) {
        match self {
            Self::Binned(binned) => binned.route(context.table, rule, sides),
            Self::Presorted(presorted) => presorted.route(context, rule, sides),
            _ => rule.route(&context.table, &self.blocks().concat(), sides),
        }
    }
}

/// Buffers that one thread reuses from node to node.
pub struct Scratch<C: Searchable> {
    buffers: Buffers<C::Sample>,
    /// A tiny node's targets, and the numbers from zero.
    targets: Vec<C::Target>,
    slots: Vec<usize>,
    primary: primary::PrimaryBuffers<C::Groups>,
    surrogates: Option<Box<surrogates::SurrogateBuffers>>,
}

impl<C: Searchable> Default for Scratch<C> {
    fn default() -> Self {
        let (buffers, targets, slots, primary, surrogates) = Default::default();
        Self { buffers, targets, slots, primary, surrogates }
    }
}

impl<C: Searchable> Scratch<C> {
    /// Drops what the nodes of the last tiny subtree shared.
    pub fn start_subtree(&mut self) {
        self.buffers.tiny.screen.forget_scores();
    }
}

/// The buffers that the strategies reuse.
struct Buffers<S> {
    samples: Vec<S>,
    routing: Routing,
    on_demand: on_demand::OnDemandBuffers<S>,
    presorted: presorted::PresortedBuffers,
    tiny: tiny::Bipartitions,
}

impl<S> Default for Buffers<S> {
    fn default() -> Self {
        let (samples, routing, on_demand, presorted, tiny) = Default::default();
        Self { samples, routing, on_demand, presorted, tiny }
    }
}

impl<C: Searchable> NodeRows<C> {
    /// `nonzeros` include those of `rows`, if the table is sparse.
    pub fn root(
        context: &Context<C>,
        rows: Vec<u32>,
        nonzeros: Option<Arc<Nonzeros>>,
        workers: Workers,
    ) -> Box<Self> {
        let members = Members::new(context.criterion, rows, workers);
        let summary = members.summarize(context.criterion, workers);
        let on_demand = match nonzeros {
            Some(nonzeros) => OnDemand::sparse(members, nonzeros),
            None => OnDemand::dense(members, context.useful_features().collect()),
        };
        Self::new(summary, Rows::OnDemand(on_demand))
    }

    pub fn without_rows(summary: Summary<C::Detail>) -> Box<Self> {
        Self::new(summary, Rows::Dropped)
    }

    #[inline]
    fn new(summary: Summary<C::Detail>, rows: Rows<C>) -> Box<Self> {
        Box::new(Self { summary, rows })
    }

    /// About how many values a search of every column would read.
    pub fn n_values(&self, context: &Context<C>) -> usize {
        match &self.rows {
            Rows::Dropped => 0,
            Rows::OnDemand(on_demand) => on_demand.n_values(),
            _ => self.summary.n_rows * context.table.n_columns(),
        }
    }

    /// About the most memory, beyond what it holds, that searching and dividing it will take.
    pub fn footprint(&self, query: &Query<C>) -> usize {
        let Query { context, workers, .. } = *query;
        let (n_rows, prepares) = (self.summary.n_rows, prepares_columns(query));
        let votes = if context.params.max_surrogates.is_some() { n_rows * 16 } else { 0 };
        let sorting =
            workers.threads().min(query.draw.max_features) * (40 + size_of::<C::Sample>());
        let by_rows =
            n_rows * (context.criterion.bytes_per_row() + size_of::<C::Target>() + 16 + sorting);
        votes
            + match &self.rows {
                Rows::OnDemand(on_demand) if on_demand.is_sparse() => {
                    by_rows + on_demand.n_values() * 28
                }
                _ if !prepares => by_rows,
                _ => C::Binned::footprint(context, n_rows, workers).unwrap_or_else(|| {
                    by_rows
                        + n_rows.min(presorted::MAX_ROWS) * (context.table.n_columns() * 12 + 512)
                }),
            }
    }

    fn prepare(&mut self, query: &Query<C>) {
        if let Rows::OnDemand(on_demand) = &mut self.rows
            && let Some(prepared) = prepare(on_demand, &self.summary, query)
        {
            self.rows = prepared;
        }
    }

    /// The rows, if they are few enough for the tiny strategy and it suits them.
    #[inline]
    pub fn as_tiny(&mut self, query: &Query<C>) -> Option<Tiny<C::Target>> {
        (self.summary.n_rows <= tiny::most_rows(query.context)).then(|| self.prepare(query))?;
        if let Rows::Tiny(tiny) = &self.rows { Some(tiny.clone()) } else { None }
    }

    pub fn search(&mut self, query: &Query<C>, scratch: &mut Scratch<C>) -> Option<Found> {
        self.prepare(query);
        let (node, Scratch { buffers, targets, primary: scratch, .. }) = (&self.summary, scratch);
        let task = |opened: Opened<C>| primary::best_split(opened, query, scratch);
        let mut found = match &mut self.rows {
            Rows::Dropped => None,
            Rows::OnDemand(on_demand) => {
                on_demand.narrow(query, buffers);
                on_demand.open(node, &on_demand.members.targets, query, buffers, task)
            }
            Rows::Binned(binned) => binned.open(node, query, task).flatten(),
            Rows::Presorted(presorted) => {
                let found =
                    presorted.open(node, &presorted.members.targets, query, buffers, task)?;
                presorted.remember_cut(&query.context.table, &found.cut, &buffers.presorted);
                Some(found)
            }
            Rows::Tiny(tiny) => {
                tiny.subtree.read_targets(tiny.rows, targets);
                tiny.open(node, targets, query, buffers, task)
            }
        }?;
        if found.needs_float64() {
            let count = |rows| found.rule.count_float32_misplaced(&query.context.table, rows);
            found.float32_misplaced = self.rows.blocks().into_iter().map(count).sum();
        }
        Some(found)
    }

    /// Sends each row to its child. A child keeps its rows only if it may be split.
    pub fn divide(&mut self, division: &Division<C>, scratch: &mut Scratch<C>) -> Children<C> {
        let mut children = match std::mem::replace(&mut self.rows, Rows::Dropped) {
            Rows::Dropped => unreachable!("a node without rows has no cut"),
            Rows::OnDemand(on_demand) => on_demand.divide(division, &mut scratch.buffers),
            Rows::Binned(binned) => binned.divide(division),
            Rows::Presorted(presorted) => presorted.divide(division, &mut scratch.buffers),
            Rows::Tiny(tiny) => tiny.divide(division, scratch),
        };
        for child in children.iter_mut().filter(|child| !(division.may_split)(&child.summary)) {
            child.rows = Rows::Dropped;
        }
        children
    }
}

/// Whether binning or sorting every column would be repaid, as it is if most are searched.
fn prepares_columns<C>(&Query { context, draw, .. }: &Query<C>) -> bool {
    draw.only.is_none() && !context.params.reads_on_demand(draw.n_features, context.tuning)
}

/// Moves the rows to another strategy, if one suits them.
fn prepare<C: Searchable>(
    on_demand: &mut OnDemand<C::Target>,
    node: &Summary<C::Detail>,
    query: &Query<C>,
) -> Option<Rows<C>> {
    let Query { context, workers, .. } = *query;
    if !prepares_columns(query) {
        return None;
    }
    let (members, features) = on_demand.as_dense().filter(|(_, features)| !features.is_empty())?;
    if let Some(binned) = C::Binned::if_large(context, members, features, node, workers) {
        return Some(Rows::Binned(Box::new(binned)));
    }
    if node.n_rows <= tiny::most_rows(context) {
        return Some(Rows::Tiny(Tiny::new(context, members.take(), Arc::clone(features))));
    }
    (node.n_rows <= presorted::MAX_ROWS).then(|| {
        Rows::Presorted(Presorted::new(context, members.take(), features, &|_, _| None, workers))
    })
}
