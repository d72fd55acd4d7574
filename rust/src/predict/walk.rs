//! Taking many rows down a tree, or one row down many trees, a step at a time.
//!
//! One walk is a chain of loads that each wait for the last. Separate walks are independent, so
//! each step first loads every walk's split and value, and then moves them all with vector code.

use std::hint::select_unpredictable;

use crate::data::{Float, Matrix};
use crate::runtime::simd::{prefetch, vectorized};
use crate::tree::{PackedSplit, Place, Side, Splits, Tree};

/// The most walks that go together. A byte numbers them, so indexing by one needs no check.
pub const LANES: usize = 256;
/// Loops run over a multiple of this many walks, which spares them a remainder.
const GROUP: usize = 16;
const CACHE_LINE: usize = 64;

/// Each lane holds a row, or a tree. Only some lanes need have a walk.
pub struct Walks {
    /// The first `n_chosen` are those that do.
    chosen: [u8; LANES],
    n_chosen: usize,
    /// By lane: where its walk ended.
    leaves: [Place; LANES],
}

impl Walks {
    #[inline]
    pub fn new(n_lanes: usize, is_chosen: impl Fn(usize) -> bool) -> Self {
        let (mut chosen, mut n_chosen) = ([0; LANES], 0);
        for lane in 0..n_lanes.min(LANES) {
            chosen[n_chosen % LANES] = lane as u8;
            n_chosen += usize::from(is_chosen(lane));
        }
        // The lanes that fill up the last group must be as safe to read as the others.
        let first = chosen[0];
        chosen[n_chosen..].fill(first);
        Self { chosen, n_chosen, leaves: [Place::default(); LANES] }
    }

    pub fn chosen(&self) -> impl Iterator<Item = usize> {
        self.chosen[..self.n_chosen].iter().map(|&lane| lane.into())
    }

    /// Where a lane's walk ended, or the root if it had none.
    #[inline]
    pub fn leaf(&self, lane: usize) -> Place {
        self.leaves[lane]
    }

    /// Takes one row to a leaf of each chosen lane's tree, none of which is a lone leaf.
    pub fn across_trees(&mut self, trees: &[Tree], value_of: impl Fn(usize) -> f64) {
        let is_plain = trees.iter().all(Tree::is_plain);
        self.run(is_plain, |lane| trees[lane].splits(), |_, feature| value_of(feature), |_| ());
    }

    /// Takes each chosen lane's row to its leaf. With `reads_ahead`, the rows that follow are
    /// brought into the cache meanwhile.
    pub fn across_rows<T: Float>(
        &mut self,
        tree: &Tree,
        matrix: &Matrix<T>,
        first_row: usize,
        reads_ahead: bool,
    ) {
        let (splits, Matrix { row_stride, column_stride, .. }) = (tree.splits(), *matrix);
        let values = &matrix.values[first_row * row_stride..];
        if splits.is_empty() {
            return;
        }
        if column_stride != 1 {
            let value =
                move |row: usize, feature: usize| values[row + feature * column_stride].into();
            return self.run(tree.is_plain(), move |_| splits, value, |_| ());
        }
        // Rows much wider than the tree is deep would mostly be fetched for nothing.
        let line = CACHE_LINE / size_of::<T>();
        let pays = reads_ahead && row_stride <= line * tree.depth().min(16);
        let (mut ahead, end) = (LANES * row_stride, usize::from(pays) * 2 * LANES * row_stride);
        let fetch_ahead = move |n_lines| {
            if ahead < end {
                (0..n_lines).for_each(|at| prefetch(values, ahead + at * line));
                ahead += n_lines * line;
            }
        };
        let value = move |row: usize, feature: usize| values[row * row_stride + feature].into();
        self.run(tree.is_plain(), move |_| splits, value, fetch_ahead);
    }

    /// `meanwhile` is told of each group of loads, with their number.
    #[inline(never)]
    fn run<'a>(
        &mut self,
        is_plain: bool,
        splits_of: impl Fn(usize) -> &'a Splits + Copy,
        value: impl Fn(usize, usize) -> f64 + Copy,
        mut meanwhile: impl FnMut(usize),
    ) {
        let mut active = Active::new(self.chosen, self.n_chosen);
        vectorized!(while active.len > 0 {
            let n_groups = active.len.div_ceil(GROUP).min(LANES / GROUP);
            active.load(n_groups, splits_of, value, &mut meanwhile);
            let n_walking = if is_plain {
                active.advance(n_groups, |active, at| active.is_above_threshold(at))
            } else {
                active.ask_any_question(n_groups, splits_of, value);
                active.advance(n_groups, |active, at| active.goes_right[at] != 0)
            };
            // Making way costs about as much as a step, so it waits for several to arrive.
            if 3 * n_walking <= 2 * active.len {
                active.drop_arrivals(&mut self.leaves);
            }
        });
    }
}

/// The walks that are still stepped, with a list for each field so that loops vectorise.
/// Flags are 32 bits wide for the same reason.
struct Active {
    len: usize,
    lanes: [u8; LANES],
    /// The two halves of each walk's [`Place`].
    split: [u32; LANES],
    leaf: [u32; LANES],
    is_walking: [u32; LANES],
    /// The split to load: the walk's own, or the root once it has arrived.
    to_load: [u32; LANES],
    loaded: [PackedSplit; LANES],
    values: [f64; LANES],
    goes_right: [u32; LANES],
}

impl Active {
    #[inline(always)]
    fn new(lanes: [u8; LANES], len: usize) -> Self {
        Self {
            len,
            lanes,
            split: [0; LANES],
            leaf: [0; LANES],
            is_walking: std::array::from_fn(|at| u32::from(at < len)),
            to_load: [0; LANES],
            loaded: [PackedSplit::default(); LANES],
            values: [0.0; LANES],
            goes_right: [0; LANES],
        }
    }

    #[inline(always)]
    fn load<'a>(
        &mut self,
        n_groups: usize,
        splits_of: impl Fn(usize) -> &'a Splits,
        value: impl Fn(usize, usize) -> f64,
        meanwhile: &mut impl FnMut(usize),
    ) {
        for group in 0..n_groups {
            meanwhile(GROUP);
            for at in group * GROUP..(group + 1) * GROUP {
                let lane = self.lanes[at].into();
                let split = splits_of(lane).packed()[self.to_load[at] as usize];
                (self.loaded[at], self.values[at]) = (split, value(lane, split.feature()));
            }
        }
    }

    #[inline(always)]
    fn is_above_threshold(&self, at: usize) -> bool {
        self.loaded[at].is_above_threshold(self.values[at])
    }

    /// Sets `goes_right` as [`Splits::goes_right`] would, with each stage in a loop of its own.
    #[inline(always)]
    fn ask_any_question<'a>(
        &mut self,
        n_groups: usize,
        splits_of: impl Fn(usize) -> &'a Splits,
        value: impl Fn(usize, usize) -> f64,
    ) {
        let (n_slots, mut entries, mut bytes) = (n_groups * GROUP, [0; LANES], [0; LANES]);
        for (at, entry) in entries[..n_slots].iter_mut().enumerate() {
            *entry = self.loaded[at].level_entry(self.values[at]);
        }
        for at in 0..n_slots {
            bytes[at] = splits_of(self.lanes[at].into()).level_byte(entries[at]);
        }
        let (mut is_open, mut n_open) = ([0; LANES], 0);
        for at in 0..n_slots {
            let (goes_right, needs_rule) =
                self.loaded[at].answer(self.values[at], entries[at], bytes[at]);
            (self.goes_right[at], is_open[at]) =
                (goes_right.into(), u32::from(needs_rule) & self.is_walking[at]);
            n_open += is_open[at];
        }
        for at in (0..n_slots).filter(|&at| is_open[at] != 0).take(n_open as usize) {
            let lane = self.lanes[at].into();
            let rule = splits_of(lane).full_rule(self.split[at] as usize);
            self.goes_right[at] = (rule.side(|feature| value(lane, feature)) == Side::Right).into();
        }
    }

    /// Moves each walk that has not arrived to a child, and counts those that still have not.
    #[inline(always)]
    fn advance(&mut self, n_groups: usize, goes_right: impl Fn(&Self, usize) -> bool) -> usize {
        let mut n_walking = 0;
        for at in 0..n_groups * GROUP {
            let (place, was_walking) = (self.place(at), self.is_walking[at] != 0);
            let (child, is_split) = self.loaded[at].child(place, goes_right(self, at));
            self.split[at] = select_unpredictable(was_walking, child.split, place.split);
            self.leaf[at] = select_unpredictable(was_walking, child.leaf, place.leaf);
            self.is_walking[at] = u32::from(was_walking & is_split);
            self.to_load[at] = select_unpredictable(was_walking & is_split, child.split, 0);
            n_walking += self.is_walking[at];
        }
        n_walking as usize
    }

    #[inline(always)]
    fn place(&self, at: usize) -> Place {
        Place { split: self.split[at], leaf: self.leaf[at] }
    }

    /// Records the walks that have arrived and closes up the rest, so that one deep row holds up
    /// no others.
    #[inline(always)]
    fn drop_arrivals(&mut self, leaves: &mut [Place; LANES]) {
        let mut n_kept = 0;
        for at in 0..self.len.min(LANES) {
            let (lane, place, to) = (self.lanes[at], self.place(at), n_kept % LANES);
            leaves[usize::from(lane)] = place;
            (self.lanes[to], self.split[to], self.leaf[to]) = (lane, place.split, place.leaf);
            n_kept += self.is_walking[at] as usize;
        }
        self.len = n_kept;
        for at in 0..n_kept.next_multiple_of(GROUP).min(LANES) {
            self.is_walking[at] = u32::from(at < n_kept);
            self.to_load[at] = select_unpredictable(at < n_kept, self.split[at], 0);
        }
    }
}
