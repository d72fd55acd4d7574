//! A node's rows in pages of a few thousand.
//!
//! A page is the unit of work for a thread. Dividing a node frees its pages as it writes the
//! children's, so it stays in cache and never holds two copies of the data.

use super::bin_set::BinSet;
use crate::criterion::{Criterion, Summary};
use crate::data::{Codes, LANES};
use crate::runtime::simd::vectorized;
use crate::runtime::threads::Workers;
use crate::search::members::{Members, SharedBlocks, pick};
use crate::search::{Context, Routing};
use crate::tree::Side;

pub struct Page<T> {
    pub members: Members<T>,
    /// Each row's bins, for each group of columns. A group is empty if no child needs it.
    pub codes: Vec<Codes>,
}

impl<T> Page<T> {
    pub fn view(&self) -> PageView<'_, T> {
        self.view_with(&self.members.targets)
    }

    /// The page with other targets for its rows.
    pub fn view_with<'a, U>(&'a self, targets: &'a [U]) -> PageView<'a, U> {
        PageView { rows: &self.members.rows, targets, codes: &self.codes }
    }
}

pub struct PageView<'a, T> {
    pub rows: &'a [u32],
    pub targets: &'a [T],
    pub codes: &'a [Codes],
}

impl<'a, T> PageView<'a, T> {
    #[inline]
    pub fn column(&self, column: usize) -> impl ExactSizeIterator<Item = u8> + use<'a, T> {
        // Unlike an index, a shift can be done a vector at a time.
        let shift = column % LANES * 8;
        self.codes[column / LANES]
            .iter()
            .map(move |&codes| (u64::from_le_bytes(codes) >> shift) as u8)
    }

    /// Replaces `sides` with each row's, which is the right if its code in `column` is `wanted`.
    pub fn mark(&self, column: usize, wanted: BinSet, sides: &mut Vec<Side>) {
        sides.resize(self.rows.len(), Side::Left);
        vectorized!({
            let set = wanted;
            for (side, code) in sides.iter_mut().zip(self.column(column)) {
                *side = Side::right_if(set.contains(code.into()));
            }
        });
    }

    /// The positions of the rows whose code in `column` is one of the `wanted`.
    pub fn select<'r>(&self, column: usize, wanted: BinSet, routing: &'r mut Routing) -> &'r [u32] {
        self.mark(column, wanted, &mut routing.sides);
        routing.on_the_right()
    }
}

pub struct Pages<T> {
    pub pages: Vec<Page<T>>,
    page_rows: usize,
}

impl<T: Copy + Send + Sync> Pages<T> {
    pub fn new<C>(
        context: &Context<C>,
        Members { rows, targets }: Members<T>,
        workers: Workers,
    ) -> Self {
        let page_rows = page_rows(context);
        let pages = workers.map(
            rows.chunks(page_rows).zip(targets.chunks(page_rows)),
            |(rows, targets)| Page {
                members: Members { rows: rows.to_vec(), targets: targets.to_vec() },
                codes: Vec::new(),
            },
        );
        Self { pages, page_rows }
    }

    pub fn n_rows(&self) -> usize {
        self.pages.iter().map(|page| page.members.len()).sum()
    }

    pub fn views(&self) -> Vec<PageView<'_, T>> {
        self.pages.iter().map(Page::view).collect()
    }

    pub fn summarize<C: Criterion<Target = T>>(
        &self,
        context: &Context<C>,
        workers: Workers,
    ) -> Summary<C::Detail> {
        let blocks = self.pages.iter().map(|page| page.members.targets.as_slice()).collect();
        context.criterion.summarize(&SharedBlocks { blocks, workers })
    }

    /// Moves the pages out, leaving none.
    pub fn take(&mut self) -> Self {
        Self { pages: std::mem::take(&mut self.pages), page_rows: self.page_rows }
    }

    /// Each page's rows.
    pub fn blocks(&self) -> Vec<&[u32]> {
        self.pages.iter().map(|page| page.members.rows.as_slice()).collect()
    }

    pub fn drop_codes(&mut self) {
        self.pages.iter_mut().for_each(|page| page.codes.clear());
    }

    pub fn set_codes(&mut self, by_page: Vec<Vec<Codes>>) {
        self.pages.iter_mut().zip(by_page).for_each(|(page, codes)| page.codes = codes);
    }

    pub fn members(&self) -> Members<T> {
        let mut all = Members::with_capacity(self.n_rows());
        for Page { members, .. } in &self.pages {
            all.rows.extend(&members.rows);
            all.targets.extend(&members.targets);
        }
        all
    }

    /// Splits the rows in two; `route` gives the side of each row in a page.
    pub fn divide(
        self,
        workers: Workers,
        route: impl Fn(PageView<T>, &mut Vec<Side>) + Sync,
    ) -> [Self; 2] {
        // Pages are merged as they thin out: a batch gives one page to each child.
        let mut batches: Vec<Vec<Page<T>>> = vec![Vec::new()];
        let mut in_batch = 0;
        for page in self.pages {
            in_batch += page.members.len();
            match batches.last_mut() {
                Some(batch) if in_batch <= 2 * self.page_rows => batch.push(page),
                _ => {
                    in_batch = page.members.len();
                    batches.push(vec![page]);
                }
            }
        }
        let mut children = [(); 2].map(|()| Self { pages: Vec::new(), page_rows: self.page_rows });
        for halves in workers.map(batches, |batch| divide_batch(&batch, &route)) {
            for (child, half) in children.iter_mut().zip(halves) {
                child.pages.extend(Some(half).filter(|half| half.members.len() > 0));
            }
        }
        children
    }
}

/// A wide table gets shorter pages, so that there are enough to share out.
pub fn page_rows<C>(context: &Context<C>) -> usize {
    let most = context.tuning.page_rows;
    (most * 256 / context.table.n_columns().max(256)).max(most.div_ceil(8))
}

fn divide_batch<T: Copy + Send + Sync>(
    batch: &[Page<T>],
    route: impl Fn(PageView<T>, &mut Vec<Side>),
) -> [Page<T>; 2] {
    let mut routing = Routing::default();
    let positions_in = |page: &Page<T>| {
        route(page.view(), &mut routing.sides);
        routing.find_positions();
        std::mem::take(&mut routing.positions)
    };
    let positions: Vec<[Vec<u32>; 2]> = batch.iter().map(positions_in).collect();
    [0, 1].map(|side| {
        let parts = || batch.iter().zip(positions.iter().map(|both| both[side].as_slice()));
        let n_rows = parts().map(|(_, positions)| positions.len()).sum();
        let mut members = Members::with_capacity(n_rows);
        parts().for_each(|(page, positions)| members.extend_from(&page.members, positions));
        let pick_group = |(group, first): (usize, &Codes)| {
            let mut codes = Vec::new();
            if !first.is_empty() {
                codes.reserve_exact(n_rows);
                parts()
                    .for_each(|(page, positions)| pick(&mut codes, &page.codes[group], positions));
            }
            codes
        };
        Page { members, codes: batch[0].codes.iter().enumerate().map(pick_group).collect() }
    })
}
