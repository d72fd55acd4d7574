//! A node's rows while the tree grows: how they are held, searched and divided.
//!
//! There are three strategies, and all find the same cut:
//!
//! - [`binned`] bounds gains from histograms, and sorts only the bins that could win;
//! - [`presorted`] sorts a small node once, and keeps the order through its whole subtree;
//! - [`on_demand`] sorts just the few columns that a node draws.

mod binned;
mod members;
mod on_demand;
mod pages;
mod presorted;

use std::sync::Arc;

use binned::Binned;
use members::Members;
use pages::Pages;
use presorted::Presorted;

use crate::criterion::{Criterion, Cursor, Summary};
use crate::data::{Survey, Table};
use crate::params::Tuning;
use crate::split::{Cut, Draw, Limits};
use crate::threads::Workers;
use crate::tree::Rule;

/// What every node of one fit shares.
pub struct Context<'a, C> {
    pub table: Table<'a>,
    pub survey: &'a Survey,
    pub criterion: &'a C,
    pub limits: Limits,
    pub tuning: &'a Tuning,
}

/// The rows that reach a node.
pub struct Region<C: Criterion> {
    pub summary: Summary<C::Detail>,
    rows: Rows<C>,
}

enum Rows<C: Criterion> {
    /// Not kept, since the node is a leaf.
    Dropped,
    /// Not prepared for any strategy, with the features that may still vary.
    Plain(Pages<C::Target>, Arc<[u32]>),
    Binned(Box<Binned<C>>),
    Presorted(Presorted<C::Target>),
}

/// A node's best cut. Its gain and the node's loss are in units of `2^exponent`.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    pub cut: Cut,
    pub node_loss: f64,
    pub exponent: i32,
}

impl Found {
    fn new(cut: Cut, cursor: &impl Cursor) -> Self {
        Self { cut, node_loss: cursor.node_loss(), exponent: cursor.exponent() }
    }
}

/// Buffers that one thread reuses from node to node.
pub struct Scratch<C: Criterion> {
    samples: Vec<C::Sample>,
    totals: Vec<C::Cell>,
    slots: Vec<usize>,
    presorted: presorted::Scratch,
}

impl<C: Criterion> Default for Scratch<C> {
    fn default() -> Self {
        let presorted = presorted::Scratch::default();
        Self { samples: Vec::new(), totals: Vec::new(), slots: Vec::new(), presorted }
    }
}

impl<C: Criterion> Scratch<C> {
    /// Fills `samples` in the node's own scale, and returns a cursor over them.
    #[inline]
    fn measure<'c, 't>(
        &mut self,
        criterion: &'c C,
        node: &Summary<C::Detail>,
        blocks: impl IntoIterator<Item = &'t [C::Target]>,
    ) -> C::Cursor<'c>
    where
        C::Target: 't,
    {
        let scale = criterion.scale(node);
        self.samples.clear();
        for targets in blocks {
            self.samples.extend(targets.iter().map(|&target| criterion.sample(&scale, target)));
        }
        self.totals.clear();
        self.totals.resize(criterion.width(), C::Cell::default());
        for &sample in &self.samples {
            criterion.tally(&mut self.totals, 0, sample);
        }
        criterion.cursor(node, &scale, &self.totals)
    }
}

impl<C: Criterion> Region<C> {
    pub fn root(context: &Context<C>, rows: &[u32], workers: Workers) -> Box<Self> {
        let features = (0..context.table.n_columns() as u32).collect();
        let pages = Pages::new(context, rows, workers);
        Self::new(pages.summarize(context, workers), Rows::Plain(pages, features))
    }

    /// Boxed, because a region is passed along several times and is large to copy.
    #[inline]
    fn new(summary: Summary<C::Detail>, rows: Rows<C>) -> Box<Self> {
        Box::new(Self { summary, rows })
    }

    pub fn search(
        &mut self,
        context: &Context<C>,
        draw: Draw,
        workers: Workers,
        scratch: &mut Scratch<C>,
    ) -> Option<Found> {
        if let Rows::Plain(..) = self.rows {
            self.choose_strategy(context, draw, workers);
        }
        let node = &self.summary;
        match &mut self.rows {
            Rows::Dropped => None,
            Rows::Plain(pages, features) => {
                on_demand::search(pages, features, context, node, draw, workers, scratch)
            }
            Rows::Binned(binned) => binned.search(context, node, draw, workers, scratch),
            Rows::Presorted(presorted) => presorted.search(context, node, draw, workers, scratch),
        }
    }

    fn choose_strategy(&mut self, context: &Context<C>, draw: Draw, workers: Workers) {
        if draw.max_features.saturating_mul(context.tuning.on_demand_ratio) <= draw.n_features {
            return;
        }
        if let Rows::Plain(pages, features) = std::mem::replace(&mut self.rows, Rows::Dropped) {
            self.rows = if context.is_large(self.summary.n_rows, usize::MAX) {
                let scale = context.criterion.scale(&self.summary);
                Rows::Binned(Box::new(Binned::new(context, pages, &features, scale, workers)))
            } else {
                Rows::Presorted(Presorted::new(context, pages.into_members(), &features, workers))
            };
        }
    }

    /// Sends each row to the child that `rule` gives it. A child keeps its rows only if
    /// `may_split` says so. At most `levels_left` levels of splits lie below the children.
    pub fn divide(
        &mut self,
        context: &Context<C>,
        rule: &Rule,
        levels_left: usize,
        may_split: impl Fn(&Summary<C::Detail>) -> bool,
        workers: Workers,
        scratch: &mut Scratch<C>,
    ) -> [Box<Region<C>>; 2] {
        let mut children = match std::mem::replace(&mut self.rows, Rows::Dropped) {
            Rows::Dropped => unreachable!("a node without rows has no cut"),
            Rows::Plain(pages, features) => pages
                .divide(workers, |page, sides| page.members.route(&context.table, rule, sides))
                .map(|pages| {
                    Region::new(
                        pages.summarize(context, workers),
                        Rows::Plain(pages, Arc::clone(&features)),
                    )
                }),
            Rows::Binned(binned) => binned.divide(context, rule, levels_left, &may_split, workers),
            Rows::Presorted(presorted) => {
                presorted.divide(context, rule, &may_split, workers, &mut scratch.presorted)
            }
        };
        for child in &mut children {
            if !may_split(&child.summary) {
                child.rows = Rows::Dropped;
            }
        }
        children
    }
}

impl<C: Criterion> Context<'_, C> {
    /// Whether histograms beat presorting. Wide ones need more rows to do so, and a sort
    /// needs some levels below it to be repaid.
    fn is_large(&self, n_rows: usize, levels_left: usize) -> bool {
        let widening = (self.criterion.width() * size_of::<C::Cell>()).div_ceil(32);
        let fewest = self.tuning.presort_rows.saturating_mul(widening)
            >> 5_usize.saturating_sub(levels_left);
        n_rows > fewest.min(presorted::MAX_ROWS)
    }
}
