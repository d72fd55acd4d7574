//! The strategy for large nodes: bound and refine.
//!
//! Values are mapped once to ordered bins. A histogram gives the exact gain at every bin's
//! edge and a bound on the gain inside it, and only the bins whose bound reaches the best
//! edge are sorted. `docs/architecture.md` explains why nothing is lost.

mod bin_set;
mod blocks;
mod candidate_bins;
mod histogram;
mod pages;
mod route;
mod search;
mod source;
mod tally;

use std::sync::Arc;

pub use histogram::Histogram;
use pages::Page;
pub use pages::Pages;
pub use search::Search;
pub use source::{Batch, Fetched, ScanBatch, Source};
use source::{FineSums, Local};

use super::{
    Binning, Children, Context, Division, Members, NodeRows, OnDemand, Opened, Presorted, Query,
    Rows, presorted, tiny,
};
use crate::criterion::{Additive, Agreement, Summary, Tally, Vote};
use crate::data::{BinnedColumn, Binner, Encoding, Table, WORD_BYTES};
use crate::runtime::threads::Workers;
use crate::tree::{Rule, Side};

/// A column gets new bins once one in this many of a node's rows is opened in its crowded ones.
const ROWS_PER_CROWDED_ROW: usize = 8;
/// They pay only if this many generations of descendants may use them.
const GENERATIONS_TO_REPAY_BINS: usize = 2;
/// A bin wider than this costs as much as several.
const NARROW_BIN_BYTES: usize = 32;
/// Presorting pays off fully in a subtree this deep. Each step shallower halves the size of the
/// smallest node that is binned.
const DEPTH_TO_REPAY_SORT: usize = 5;
const MOST_CODES: usize = 256;
/// The fixed costs of a column and of a node are about those of this many bins.
const COLUMN_OVERHEAD: usize = 4;
const NODE_OVERHEAD: usize = 100;
/// A bin of a single value is never bounded or opened, so it costs this many times less.
const EXACT_BINS_PER_BIN: usize = 4;

pub struct Binned<C: Additive> {
    pages: Pages<C::Target>,
    encoding: Arc<Encoding>,
    /// The columns of the encoding that may still vary.
    live: Vec<usize>,
    scale: C::Scale,
    /// Set before the search if the parent's division gave it, and kept for the children's sake.
    histogram: Option<Histogram<C::Cell>>,
    /// The columns in which the search opened so many rows of few bins that they need new ones.
    crowded: Vec<usize>,
    fine_sums: FineSums<C::Cell>,
}

impl<C: Additive> Binning<C> for Binned<C> {
    fn if_large(
        context: &Context<C>,
        members: &mut Members<C::Target>,
        features: &[u32],
        node: &Summary<C::Detail>,
        workers: Workers,
    ) -> Option<Self> {
        if !Self::is_large(context, node.n_rows, usize::MAX, MOST_CODES) {
            return None;
        }
        let mut pages = Pages::new(context, members.take(), workers);
        let (scale, binner) = (context.criterion.scale(node), binner(context, workers));
        let Some(shared) = context.shared_codes else {
            let (encoding, codes) = binner.encode(features, &pages.blocks());
            pages.set_codes(codes);
            return Some(Self::new(
                pages,
                Arc::new(encoding),
                (0..features.len()).collect(),
                scale,
            ));
        };
        let encoded = shared.get(binner);
        pages.set_codes(workers.map(pages.blocks(), |rows| encoded.codes_of(rows)));
        let live = features.iter().map(|&feature| encoded.encoding.column_of(feature)).collect();
        Some(Self::new(pages, Arc::clone(&encoded.encoding), live, scale))
    }

    fn footprint(context: &Context<C>, n_rows: usize, workers: Workers) -> Option<usize> {
        let (n_columns, width) = (context.table.n_columns(), context.criterion.width());
        let histogram =
            n_columns * (binner(context, workers).max_bins + 1) * width * size_of::<C::Cell>();
        let per_row =
            n_columns.next_multiple_of(WORD_BYTES) + 2 * (4 + size_of::<C::Target>()) + 16;
        let n_histograms = histogram::n_row_shares(n_columns, workers) + 2;
        let n_encoders = n_rows.div_ceil(pages::page_rows(context)).min(4 * workers.threads()) + 1;
        let bytes = n_rows * per_row + histogram * n_histograms + n_columns * (n_encoders << 12);
        Self::is_large(context, n_rows, usize::MAX, MOST_CODES).then_some(bytes)
    }

    fn open<R>(
        &mut self,
        node: &Summary<C::Detail>,
        query: &Query<C>,
        task: impl FnOnce(Opened<C>) -> R,
    ) -> Option<R> {
        let Query { context, workers, .. } = *query;
        context.tuning.effort.binned_nodes.add(1);
        let inherited = self.histogram.take();
        let histogram = inherited.unwrap_or_else(|| self.tally(context, &self.pages, workers));
        let histogram = &*self.histogram.insert(histogram);
        let (pages, encoding, scale) = (&self.pages.views(), &*self.encoding, &self.scale);
        let sums = |column| histogram.column(context.criterion, encoding, column);
        self.live.retain(|&column| !sums(column).is_constant(node.n_rows));
        if self.live.is_empty() {
            return None;
        }
        let read_ahead = query.draw.only.map(|_| (&self.fine_sums, workers));
        let source = &Local { context, pages, encoding, scale, read_ahead };
        let search = Search { node, source, encoding, scale, histogram, query };
        let (result, crowded_rows) = search.open(&self.live, task);
        let crowded =
            crowded_rows.into_iter().filter(|(_, rows)| rows * ROWS_PER_CROWDED_ROW > node.n_rows);
        self.crowded = crowded.map(|(column, _)| column).collect();
        Some(result)
    }

    fn open_for_votes<'v, R>(
        &self,
        node: &Summary<Tally>,
        mut votes: &[Vote],
        query: &Query<Agreement<'v>>,
        task: impl FnOnce(Opened<Agreement<'v>>) -> R,
    ) -> R {
        let mut next_votes =
            |page: &Page<_>| votes.split_off(..page.members.len()).unwrap_or_default();
        let pages: &Vec<_> =
            &self.pages.pages.iter().map(|page| page.view_with(next_votes(page))).collect();
        let (criterion, encoding, scale) = (query.context.criterion, &*self.encoding, &());
        let histogram =
            &Histogram::of(criterion, scale, pages, encoding, &self.live, query.workers);
        let source = &Local { context: query.context, pages, encoding, scale, read_ahead: None };
        Search { node, source, encoding, scale, histogram, query }.open(&self.live, task).0
    }

    fn blocks(&self) -> Vec<&[u32]> {
        self.pages.blocks()
    }

    fn route(&self, table: Table, rule: &Rule, sides: &mut Vec<Side>) {
        let column = self.encoding.column_of(rule.feature);
        let (router, mut own) =
            (route::Router::new(table, rule, &self.encoding, column), Vec::new());
        sides.clear();
        for page in &self.pages.pages {
            router.route(&page.view(), &mut own);
            sides.extend_from_slice(&own);
        }
    }

    fn divide(mut self, division: &Division<C>) -> Children<C> {
        let Division { context, rule, depth_left, workers, .. } = *division;
        let column = self.encoding.column_of(rule.feature);
        if !self.crowded.is_empty()
            && depth_left >= GENERATIONS_TO_REPAY_BINS
            && Self::is_large(
                context,
                self.pages.n_rows() >> GENERATIONS_TO_REPAY_BINS,
                usize::MAX,
                MOST_CODES,
            )
        {
            self.rebin(context, workers);
        }
        let pages = self.take_pages(depth_left > 0, column);
        let router = route::Router::new(context.table, rule, &self.encoding, column);
        let halves = pages.divide(workers, |page, sides| router.route(&page, sides));
        let summaries = halves.each_ref().map(|pages| pages.summarize(context, workers));
        let assumed_bins = self.assumed_bins();
        let stays_binned = summaries.each_ref().map(|node| {
            (division.may_split)(node)
                && Self::is_large(context, node.n_rows, depth_left, assumed_bins)
        });
        let inherits = [0, 1].map(|side| {
            stays_binned[side] && context.criterion.can_inherit(&self.scale, &summaries[side])
        });

        // The smaller child is counted, and the larger is what remains of the parent.
        let mut histograms = [None, None];
        let smaller = usize::from(summaries[1].n_rows < summaries[0].n_rows);
        if let Some(mut parent) = self.histogram.take().filter(|_| inherits[1 - smaller]) {
            let counted = self.tally(context, &halves[smaller], workers);
            parent.subtract(&counted);
            histograms[1 - smaller] = Some(parent);
            histograms[smaller] = Some(counted).filter(|_| inherits[smaller]);
        }

        let features: Arc<[u32]> = self.encoding.features(&self.live).into();
        let mut child = |side: usize, pages: Pages<C::Target>, summary| {
            if !stays_binned[side] {
                let rows = if (division.may_split)(&summary) {
                    self.unbinned(context, &pages, &features, workers)
                } else {
                    Rows::Dropped
                };
                return NodeRows::new(summary, rows);
            }
            let scale =
                if inherits[side] { self.scale.clone() } else { context.criterion.scale(&summary) };
            let child = Self::new(pages, Arc::clone(&self.encoding), self.live.clone(), scale);
            let child = Self { histogram: histograms[side].take(), ..child };
            NodeRows::new(summary, Rows::Binned(Box::new(child)))
        };
        let ([left_pages, right_pages], [left, right]) = (halves, summaries);
        [child(0, left_pages, left), child(1, right_pages, right)]
    }
}

/// What chooses a node's bins. With very many classes, fewer bins keep a histogram affordable.
pub fn binner<'a, C: Additive>(context: &Context<'a, C>, workers: Workers) -> Binner<'a> {
    let max_bins = context.tuning.max_bins.min(((1 << 16) / context.criterion.width()).max(4));
    Binner { table: context.table, statistics: context.statistics, max_bins, workers }
}

impl<C: Additive> Binned<C> {
    const SUMS_ARE_COUNTS: bool = size_of::<C::Scale>() == 0;

    fn new(
        pages: Pages<C::Target>,
        encoding: Arc<Encoding>,
        live: Vec<usize>,
        scale: C::Scale,
    ) -> Self {
        Self {
            pages,
            encoding,
            live,
            scale,
            histogram: None,
            crowded: Vec::new(),
            fine_sums: FineSums::default(),
        }
    }

    /// Gives the crowded columns bins that suit this node's rows, and so its descendants'.
    fn rebin(&mut self, context: &Context<C>, workers: Workers) {
        context.tuning.effort.rebinned_nodes.add(1);
        let encoding = Arc::make_mut(&mut self.encoding);
        for &column in &self.crowded {
            let old = &mut encoding.columns[column];
            // With no more bins than it had, it keeps its place in the codes and the histogram.
            let binner = Binner { max_bins: old.bins.missing_code(), ..binner(context, workers) };
            let (mut new, codes) = binner.encode(&[old.feature], &self.pages.blocks());
            let new = new.columns.remove(0);
            self.pages.copy_codes((codes, new.field), old.field, workers);
            *old = BinnedColumn { field: old.field, first_bin: old.first_bin, ..new };
        }
        if let Some(histogram) = &mut self.histogram {
            let (criterion, pages) = (context.criterion, &self.pages.views());
            histogram.recount(criterion, &self.scale, pages, encoding, &self.crowded, workers);
        }
    }

    /// Whether histograms beat presorting. The more bins and the wider their cells, the more rows
    /// that takes; the less depth is left to repay a sort, the fewer.
    fn is_large(
        context: &Context<C>,
        n_rows: usize,
        depth_left: usize,
        assumed_bins: usize,
    ) -> bool {
        let cell_bytes = if Self::SUMS_ARE_COUNTS { 4 } else { size_of::<C::Cell>() };
        let widening = (context.criterion.width() * cell_bytes).div_ceil(NARROW_BIN_BYTES);
        let fewest = (context.tuning.presort_rows.saturating_mul(widening * assumed_bins)
            / MOST_CODES)
            >> DEPTH_TO_REPAY_SORT.saturating_sub(depth_left);
        n_rows > fewest.min(presorted::MAX_ROWS)
    }

    /// The number of bins in a column, as [`Self::is_large`] is to assume it.
    ///
    /// Bins come from a sample, and so depend on the order of the rows. Strategies may round
    /// fixed-point sums differently, so the true number may steer the choice only for counts.
    fn assumed_bins(&self) -> usize {
        if !Self::SUMS_ARE_COUNTS {
            return MOST_CODES;
        }
        let cost = |&column: &usize| {
            let BinnedColumn { bins, is_exact, .. } = &self.encoding.columns[column];
            COLUMN_OVERHEAD + bins.n_codes() / if *is_exact { EXACT_BINS_PER_BIN } else { 1 }
        };
        let total = NODE_OVERHEAD + self.live.iter().map(cost).sum::<usize>();
        (total / self.live.len()).min(MOST_CODES)
    }

    /// The rows of a child that is too small for bins. If some column's bins each hold a single
    /// value, the child is presorted now, while that column can be sorted by counting its codes.
    fn unbinned(
        &self,
        context: &Context<C>,
        pages: &Pages<C::Target>,
        features: &Arc<[u32]>,
        workers: Workers,
    ) -> Rows<C> {
        let column = |slot: usize| &self.encoding.columns[self.live[slot]];
        let is_coded = |slot: usize| match context.level_column(features[slot]) {
            Some(_) => column(slot).is_by_level,
            None => column(slot).is_exact,
        };
        let is_tiny = pages.n_rows() <= tiny::most_rows(context);
        if is_tiny || !(0..features.len()).any(is_coded) {
            return Rows::OnDemand(OnDemand::dense(pages.members(), Arc::clone(features)));
        }
        let coded = |slot: usize, codes: &mut Vec<u8>| {
            is_coded(slot).then(|| {
                codes.clear();
                pages
                    .pages
                    .iter()
                    .for_each(|page| codes.extend(page.view().column(column(slot).field)));
                column(slot).bins.n_codes()
            })
        };
        Rows::Presorted(Presorted::new(context, pages.members(), features, &coded, workers))
    }

    /// Takes the pages with the codes of `column`, and of live columns if those are `wanted`.
    fn take_pages(&mut self, wanted: bool, column: usize) -> Pages<C::Target> {
        let word_of = |column: usize| self.encoding.columns[column].field.word();
        let mut is_kept = vec![false; self.pages.pages[0].codes.len()];
        self.live.iter().for_each(|&live| is_kept[word_of(live)] = wanted);
        is_kept[word_of(column)] = true;
        let mut pages = self.pages.take();
        for page in &mut pages.pages {
            let unwanted = page.codes.iter_mut().zip(&is_kept).filter(|(_, is_kept)| !**is_kept);
            unwanted.for_each(|(codes, _)| *codes = Vec::new());
        }
        pages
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
            &pages.views(),
            &self.encoding,
            &self.live,
            workers,
        )
    }
}
