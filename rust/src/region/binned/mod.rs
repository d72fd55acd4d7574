//! The strategy for large nodes: bound and refine.
//!
//! Values are mapped once to ordered bins. A histogram gives the exact gain at every bin's
//! edge and a bound on the gain inside it, and only the bins whose bound reaches the best
//! edge are sorted. `docs/architecture.md` explains why nothing is lost.

mod encoding;
mod histogram;
mod pages;
mod search;

use std::sync::Arc;

use encoding::Encoding;
use histogram::Histogram;
use pages::{LANES, Page, Pages};

use super::{
    Binning, Children, Context, Division, Found, Listed, Members, Query, Region, Routing, Rows,
    presorted,
};
use crate::criterion::{Additive, Summary};
use crate::split::Deck;
use crate::threads::Workers;
use crate::tree::{Rule, Side};

/// Coding a value again costs about this many times less than refining a row.
const REFINING_COST: usize = 10;

pub struct Binned<C: Additive> {
    pages: Pages<C::Target>,
    encoding: Arc<Encoding>,
    /// The columns of the encoding that may still vary.
    live: Vec<usize>,
    scale: C::Scale,
    /// Present if it was cheaper to get from the parent's.
    histogram: Option<Histogram<C::Cell>>,
    /// Whether the search met so many rows in few bins that the children need new ones.
    is_crowded: bool,
}

impl<C: Additive> Binning<C> for Binned<C> {
    fn if_large(
        context: &Context<C>,
        members: &mut Members<C::Target>,
        features: &[u32],
        node: &Summary<C::Detail>,
        workers: Workers,
    ) -> Option<Self> {
        Self::is_large(context, node.n_rows, usize::MAX).then(|| {
            let pages = Pages::new(context, members.take(), workers);
            Self::new(context, pages, features, context.criterion.scale(node), workers)
        })
    }

    fn search(
        &mut self,
        node: &Summary<C::Detail>,
        query: &Query<C>,
        deck: &mut Deck,
    ) -> Option<Found> {
        let Query { context, workers, .. } = *query;
        context.tuning.effort.binned_nodes.add(1);
        let histogram =
            self.histogram.take().unwrap_or_else(|| self.tally(context, &self.pages, workers));
        let view = |column| histogram.column(context.criterion, &self.encoding, column);
        let mut cursor =
            context.criterion.cursor(node, &self.scale, &view(*self.live.first()?).totals());
        self.live.retain(|&column| !view(column).is_constant(node.n_rows));

        let features = self.live_features();
        let search =
            search::Search { binned: self, histogram: &histogram, query, n_rows: node.n_rows };
        let mut crowded_rows = 0;
        let rows = || self.pages.pages.iter().flat_map(|page| &page.members.rows);
        let varies = |slot: usize| context.table.varies(features[slot], rows());
        let cut = query.draw.search(&features, deck, varies, |slots| {
            let columns: Vec<usize> = slots.iter().map(|&slot| self.live[slot]).collect();
            search.best_cut(&columns, &mut cursor, &mut crowded_rows)
        });
        self.is_crowded = crowded_rows * REFINING_COST > node.n_rows * self.live.len();
        self.histogram = Some(histogram);
        cut.map(|cut| Found::new(cut, &cursor))
    }

    fn divide(mut self, division: &Division<C>) -> Children<C> {
        let Division { context, ref rule, levels_left, workers } = *division;
        let column = self.encoding.column_of(rule.feature);
        let halves = self.take_pages(levels_left > 0 && !self.is_crowded, column).divide(
            workers,
            |page, sides| {
                self.route(context, page, column, rule, sides);
            },
        );
        let summaries = halves.each_ref().map(|pages| pages.summarize(context, workers));
        let stays_binned = summaries.each_ref().map(|node| {
            division.may_split(node) && Self::is_large(context, node.n_rows, levels_left)
        });
        let inherits = [0, 1].map(|side| {
            stays_binned[side] && context.criterion.can_inherit(&self.scale, &summaries[side])
        });

        // The smaller child is counted, and the larger is what remains of the parent.
        let mut histograms = [None, None];
        let smaller = usize::from(summaries[1].n_rows < summaries[0].n_rows);
        if let Some(mut parent) =
            self.histogram.take().filter(|_| inherits[1 - smaller] && !self.is_crowded)
        {
            let counted = self.tally(context, &halves[smaller], workers);
            parent.subtract(&counted);
            histograms[1 - smaller] = Some(parent);
            histograms[smaller] = Some(counted).filter(|_| inherits[smaller]);
        }

        let features: Arc<[u32]> = self.live_features().into();
        let mut child = |side: usize, pages: Pages<C::Target>, summary| {
            if !stays_binned[side] {
                let members = if division.may_split(&summary) {
                    pages.into_members()
                } else {
                    Members::with_capacity(0)
                };
                return Region::new(
                    summary,
                    Rows::Listed(Listed::dense(members, Arc::clone(&features))),
                );
            }
            // The scale never depends on the bins, which follow the order of the rows.
            let scale =
                if inherits[side] { self.scale.clone() } else { context.criterion.scale(&summary) };
            let child = if self.is_crowded {
                context.tuning.effort.rebinned_nodes.add(1);
                Self::new(context, pages, &features, scale, workers)
            } else {
                let (encoding, live) = (Arc::clone(&self.encoding), self.live.clone());
                Self {
                    pages,
                    encoding,
                    live,
                    scale,
                    histogram: histograms[side].take(),
                    is_crowded: false,
                }
            };
            Region::new(summary, Rows::Binned(Box::new(child)))
        };
        let ([left_pages, right_pages], [left, right]) = (halves, summaries);
        [child(0, left_pages, left), child(1, right_pages, right)]
    }
}

impl<C: Additive> Binned<C> {
    fn new(
        context: &Context<C>,
        mut pages: Pages<C::Target>,
        features: &[u32],
        scale: C::Scale,
        workers: Workers,
    ) -> Self {
        let encoding = Arc::new(Encoding::apply(context, &mut pages, features, workers));
        Self {
            pages,
            encoding,
            live: (0..features.len()).collect(),
            scale,
            histogram: None,
            is_crowded: false,
        }
    }

    /// Whether histograms beat presorting. Wide ones need more rows to do so, and a sort
    /// needs some levels below it to be repaid.
    fn is_large(context: &Context<C>, n_rows: usize, levels_left: usize) -> bool {
        let widening = (context.criterion.width() * size_of::<C::Cell>()).div_ceil(32);
        let fewest = context.tuning.presort_rows.saturating_mul(widening)
            >> 5_usize.saturating_sub(levels_left);
        n_rows > fewest.min(presorted::MAX_ROWS)
    }

    fn live_features(&self) -> Vec<u32> {
        self.live.iter().map(|&column| self.encoding.columns[column].feature).collect()
    }

    /// Takes the pages with the codes of `column`, and of live columns if those are `wanted`.
    fn take_pages(&mut self, wanted: bool, column: usize) -> Pages<C::Target> {
        let mut is_kept = vec![false; self.encoding.columns.len().div_ceil(LANES)];
        self.live.iter().for_each(|&live| is_kept[live / LANES] = wanted);
        is_kept[column / LANES] = true;
        let mut pages = self.pages.take();
        for page in &mut pages.pages {
            let unwanted = page.codes.iter_mut().zip(&is_kept).filter(|(_, is_kept)| !**is_kept);
            unwanted.for_each(|(codes, _)| *codes = Vec::new());
        }
        pages
    }

    /// Routes rows by their codes, and by their values only in the bin that `rule` cuts.
    fn route(
        &self,
        context: &Context<C>,
        page: &Page<C::Target>,
        column: usize,
        rule: &Rule,
        sides: &mut Vec<Side>,
    ) {
        let encoded = &self.encoding.columns[column];
        let cut_code = encoded.bins.code(rule.threshold);
        let single_value = encoded.contents.single_value(cut_code);
        let mut side_of_code = [Side::Right; 256];
        side_of_code[..cut_code].fill(Side::Left);
        side_of_code[cut_code] = rule.side(single_value.unwrap_or(rule.threshold));
        side_of_code[encoded.bins.missing_code()] = rule.missing;
        sides.clear();
        sides.extend(page.column(column).map(|code| side_of_code[usize::from(code)]));

        if single_value.is_none() {
            let (mut routing, mut found) = (Routing::default(), Vec::new());
            let positions = routing.select(page.column(column).map(|code| code == cut_code as u8));
            let rows: Vec<u32> =
                positions.iter().map(|&position| page.members.rows[position as usize]).collect();
            context
                .table
                .map_column(rule.feature as usize, &rows, &mut found, |value| rule.side(value));
            positions
                .iter()
                .zip(found)
                .for_each(|(&position, side)| sides[position as usize] = side);
        }
    }

    fn tally(
        &self,
        context: &Context<C>,
        pages: &Pages<C::Target>,
        workers: Workers,
    ) -> Histogram<C::Cell> {
        Histogram::of(
            context.criterion,
            &self.scale,
            &pages.pages,
            &self.encoding,
            &self.live,
            workers,
        )
    }
}
