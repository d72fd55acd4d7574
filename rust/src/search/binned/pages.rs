//! A node's rows in pages of a few thousand.
//!
//! A page is the unit of work for a thread. Dividing a node frees its pages as it writes the
//! children's, so it stays in cache and never holds two copies of the data.

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x64, u64x8};

use super::bin_set::BinSet;
use crate::criterion::{Criterion, Summary};
use crate::data::{Codes, Field, WORD_BYTES};
use crate::runtime::simd::{MOST_LANES, prefetch, vectorized};
use crate::runtime::threads::Workers;
use crate::search::members::{Members, SharedBlocks};
use crate::search::{Context, Routing};
use crate::tree::Side;

/// A pass over codes asks for them this many rows before it needs them.
const WORDS_AHEAD: usize = 256;

pub struct Page<T> {
    pub members: Members<T>,
    /// Each word of the rows' codes. A word's list is empty if no child needs it.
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
    pub fn column(&self, field: Field) -> impl ExactSizeIterator<Item = u8> + use<'a, T> {
        self.codes[field.word()].iter().map(move |&word| field.read(word))
    }

    /// Replaces `sides` with each row's, which is the right if its code in the `field` is `wanted`.
    pub fn mark(&self, field: Field, wanted: BinSet, sides: &mut Vec<Side>) {
        sides.resize(self.rows.len(), Side::Left);
        vectorized!({
            let set = wanted;
            for (side, code) in sides.iter_mut().zip(self.column(field)) {
                *side = Side::right_if(set.contains_in_vectors(code.into()));
            }
        });
    }

    /// Replaces `positions` with those of the rows whose code in the `field` is one of the `wanted`.
    /// They come in no particular order.
    pub fn select(&self, field: Field, wanted: BinSet, positions: &mut Vec<u32>) {
        positions.clear();
        let codes = self.codes[field.word()].as_slice();
        dispatch!(Level::new(), simd => select_with(simd, codes, field, wanted, positions));
    }
}

#[inline(always)]
fn select_with<S: Simd>(
    simd: S,
    codes: &[[u8; WORD_BYTES]],
    field: Field,
    wanted: BinSet,
    positions: &mut Vec<u32>,
) {
    // Each byte of the set is for eight codes, and is found by a shuffle within its half of the set.
    let bytes = wanted.to_bytes();
    let [low, high] = [0, 16].map(
        #[inline(always)]
        |start| u8x64::block_splat(u8x16::from_slice(simd, &bytes[start..start + 16])),
    );
    let bits = u8x64::block_splat(u8x16::from_fn(simd, |bit| 1 << (bit % 8)));
    let (blocks, rest) = codes.as_chunks::<64>();
    for (first, block) in (0..).step_by(64).zip(blocks) {
        // Eight vectors are folded into one, each turned so that its codes fill a lane of their own.
        let mut folded = u64x8::splat(simd, 0);
        for (turn, words) in (0..).zip(block.as_chunks::<8>().0) {
            prefetch(words, WORDS_AHEAD);
            let words: u64x8<S> = u8x64::from_slice(simd, words.as_flattened()).bitcast();
            folded |= (words >> field.first_bit() & u64::from(field.mask)) << (8 * turn);
        }
        let folded: u8x64<S> = folded.bitcast();
        let byte = folded >> 3 & 15;
        let held = folded
            .simd_lt(128)
            .select(low.swizzle_dyn_within_blocks(byte), high.swizzle_dyn_within_blocks(byte));
        let mut found = (held & bits.swizzle_dyn_within_blocks(folded & 7)).simd_ne(0).to_bitmask();
        while found != 0 {
            let at = found.trailing_zeros();
            positions.push(first + at % 8 * 8 + at / 8);
            found &= found - 1;
        }
    }
    let rest = (blocks.len() as u32 * 64..).zip(rest);
    positions.extend(
        rest.filter(|(_, word)| wanted.contains(field.read(**word).into())).map(|(at, _)| at),
    );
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

    /// Overwrites one `field` with the codes that each page's rows have in a field of other words.
    pub fn copy_codes(
        &mut self,
        (by_page, from): (Vec<Vec<Codes>>, Field),
        field: Field,
        workers: Workers,
    ) {
        workers.for_each(self.pages.iter_mut().zip(by_page), |(page, codes)| {
            let words = page.codes[field.word()].iter_mut().zip(&codes[from.word()]);
            words.for_each(|(word, &other)| field.write(word, from.read(other).into()));
        });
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
    let routing_of = |page: &Page<T>| {
        let mut routing = Routing::default();
        route(page.view(), &mut routing.sides);
        routing.find_positions();
        routing
    };
    let routings: Vec<Routing> = batch.iter().map(routing_of).collect();
    let mut halves = [0, 1].map(|side| {
        let positions = || routings.iter().map(|routing| routing.positions[side].as_slice());
        let mut members = Members::with_capacity(positions().map(<[u32]>::len).sum());
        batch
            .iter()
            .zip(positions())
            .for_each(|(page, own)| members.extend_from(&page.members, own));
        Page { members, codes: Vec::with_capacity(batch[0].codes.len()) }
    });
    let n_rows = halves.each_ref().map(|half| half.members.len());
    for (group, first) in batch[0].codes.iter().enumerate() {
        let mut parts = batch
            .iter()
            .zip(&routings)
            .map(|(page, routing)| (&*page.codes[group], &*routing.sides));
        let codes =
            if first.is_empty() { Default::default() } else { divide_codes(&mut parts, n_rows) };
        halves.iter_mut().zip(codes).for_each(|(half, codes)| half.codes.push(codes));
    }
    halves
}

/// One word of some pages' codes, for children of `n_rows` each.
fn divide_codes(
    parts: &mut dyn Iterator<Item = (&[[u8; WORD_BYTES]], &[Side])>,
    n_rows: [usize; 2],
) -> [Codes; 2] {
    // A whole vector is written each time, so each side needs room for one more.
    let (mut halves, mut filled) =
        (n_rows.map(|n_rows| vec![[0; WORD_BYTES]; n_rows + MOST_LANES]), [0, 0]);
    let [left, right] = &mut halves;
    for (codes, sides) in parts {
        filled =
            dispatch!(Level::new(), simd => distribute(simd, codes, sides, [left, right], filled));
    }
    halves.iter_mut().zip(n_rows).for_each(|(half, n_rows)| half.truncate(n_rows));
    halves
}

/// Writes each row's codes to its side, after those filled already, and counts them there.
#[inline(always)]
fn distribute<S: Simd>(
    simd: S,
    codes: &[[u8; WORD_BYTES]],
    sides: &[Side],
    [left, right]: [&mut [[u8; WORD_BYTES]]; 2],
    [mut n_left, mut n_right]: [usize; 2],
) -> [usize; 2] {
    let lanes = S::u64s::LEN;
    for (codes, sides) in codes.chunks_exact(lanes).zip(sides.chunks_exact(lanes)) {
        let codes: S::u64s = S::u8s::from_slice(simd, codes.as_flattened()).bitcast();
        let goes_right = S::u64s::from_fn(
            simd,
            #[inline(always)]
            |lane| sides[lane] as u64,
        )
        .simd_ne(0);
        codes
            .compress(!goes_right)
            .bitcast::<S::u8s>()
            .store_slice(left[n_left..][..lanes].as_flattened_mut());
        codes
            .compress(goes_right)
            .bitcast::<S::u8s>()
            .store_slice(right[n_right..][..lanes].as_flattened_mut());
        let count = goes_right.to_bitmask().count_ones() as usize;
        (n_left, n_right) = (n_left + lanes - count, n_right + count);
    }
    for (&codes, &side) in codes.iter().zip(sides).skip(codes.len() / lanes * lanes) {
        (left[n_left], right[n_right]) = (codes, codes);
        (n_left, n_right) = (n_left + 1 - side as usize, n_right + side as usize);
    }
    [n_left, n_right]
}
