//! Taking many rows down a tree, or one row down many trees, a step at a time.
//!
//! One walk is a chain of loads that each wait for the last. Separate walks are independent, so
//! each step first loads every walk's split and value, and then moves them all with vector code.

use std::hint::select_unpredictable;

use crate::data::{Float, Matrix};
use crate::runtime::simd::{prefetch, vectorized};
use crate::tree::{PackedSplit, Place, Splits, Tree};

/// The most walks that go together. A byte numbers them, so indexing by one needs no check.
pub const LANES: usize = 256;
/// Loops run over a multiple of this many walks, which spares them a remainder.
const GROUP: usize = 16;
const CACHE_LINE: usize = 64;
/// The lines of later rows that are fetched while a group of walks takes a step.
const LINES_PER_GROUP: usize = 8;
/// Added to an answer that only the split's full rule can give.
const UNANSWERED: u32 = 2;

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

    pub fn chosen(&self) -> impl DoubleEndedIterator<Item = usize> {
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
        let split_at = |lane: usize, at: usize| trees[lane].splits().packed()[at];
        let value = |_, feature| value_of(feature);
        self.run(is_plain, |lane| trees[lane].splits(), split_at, value, || ());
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
        let (splits, Matrix { n_rows, n_columns, row_stride, column_stride, .. }) =
            (tree.splits(), *matrix);
        let Some(last_row) = self.chosen().next_back().filter(|_| !splits.is_empty()) else {
            return;
        };
        let (packed, values) = (splits.packed(), &matrix.values[first_row * row_stride..]);
        let last_feature = tree.header().n_features - 1;
        assert!(last_row * row_stride + last_feature * column_stride < values.len());
        // Leaving out these two checks makes the walk a quarter faster.
        // SAFETY: a walk loads only the root and children that are marked as splits. Every tree
        // has had those marks and links derived from its shape, or checked against it.
        let split_at = move |_, at: usize| unsafe { *packed.get_unchecked(at) };
        // SAFETY: no lane is beyond `last_row`, `Tree::new` refuses a question about a feature
        // beyond `last_feature`, and the assertion covers the furthest value that those can reach.
        let value_at = move |at: usize| unsafe { *values.get_unchecked(at) }.into();

        // Rows much wider than the tree is deep would mostly be fetched for nothing.
        let pays = n_columns * size_of::<T>() <= CACHE_LINE * tree.depth().min(16);
        let n_runs = usize::from(reads_ahead && pays && first_row + LANES < n_rows);
        let (is_plain, splits_of) = (tree.is_plain(), move |_| splits);
        if column_stride == 1 {
            let ahead = read_ahead(values, LANES * row_stride, n_runs, 0);
            let value = move |row, feature| value_at(row * row_stride + feature);
            self.run(is_plain, splits_of, split_at, value, ahead);
        } else {
            let ahead = read_ahead(values, LANES, n_runs * n_columns, column_stride);
            let value = move |row, feature| value_at(row + feature * column_stride);
            self.run(is_plain, splits_of, split_at, value, ahead);
        }
    }

    /// The closures take a lane first. `meanwhile` is called for each group of loads.
    #[inline(never)]
    fn run<'a>(
        &mut self,
        is_plain: bool,
        splits_of: impl Fn(usize) -> &'a Splits + Copy,
        split_at: impl Fn(usize, usize) -> PackedSplit + Copy,
        value: impl Fn(usize, usize) -> f64 + Copy,
        meanwhile: impl FnMut() + Copy,
    ) {
        vectorized!({
            // Local copies can stay in registers.
            let (splits_of, split_at, value, mut meanwhile) =
                (splits_of, split_at, value, meanwhile);
            let mut active = Active::new(self.chosen, self.n_chosen);
            while active.len > 0 {
                let n_groups = active.len.div_ceil(GROUP).min(LANES / GROUP);
                active.load(n_groups, split_at, value, &mut meanwhile);
                let n_walking = if is_plain {
                    active.advance(n_groups, |active, at| active.is_above_threshold(at))
                } else {
                    active.ask_any_question(n_groups, splits_of, value);
                    active.advance(n_groups, |active, at| active.answers[at] != 0)
                };
                // Making way costs about half a step, so it waits for several to arrive.
                if 4 * n_walking <= 3 * active.len {
                    active.drop_arrivals(&mut self.leaves);
                }
            }
        });
    }
}

/// Brings a whole list into the cache, which is quicker than missing its lines one by one.
pub fn fetch_all<T>(items: &[T]) {
    (0..items.len()).step_by(CACHE_LINE / size_of::<T>()).for_each(|at| prefetch(items, at));
}

/// Each call fetches a few more lines of the `length` values that follow the first `length`, in
/// each of `n_runs` runs that start `stride` apart.
fn read_ahead<T>(
    values: &[T],
    length: usize,
    mut n_runs: usize,
    stride: usize,
) -> impl FnMut() + Copy {
    let (mut start, mut fetched) = (length, 0);
    move || {
        if n_runs > 0 {
            let line = CACHE_LINE / size_of::<T>();
            (0..LINES_PER_GROUP).for_each(|at| prefetch(values, start + fetched + at * line));
            fetched += LINES_PER_GROUP * line;
            if fetched >= length {
                (n_runs, start, fetched) = (n_runs - 1, start + stride, 0);
            }
        }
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
    level_entries: [u32; LANES],
    /// Zero for left and one for right, where a tree is not plain.
    answers: [u32; LANES],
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
            level_entries: [0; LANES],
            answers: [0; LANES],
        }
    }

    #[inline(always)]
    fn load(
        &mut self,
        n_groups: usize,
        split_at: impl Fn(usize, usize) -> PackedSplit,
        value: impl Fn(usize, usize) -> f64,
        meanwhile: &mut impl FnMut(),
    ) {
        for first in (0..n_groups).map(|group| group * GROUP) {
            meanwhile();
            for at in (0..GROUP).map(|offset| first + offset) {
                let lane = self.lanes[at].into();
                let split = split_at(lane, self.to_load[at] as usize);
                (self.loaded[at], self.values[at]) = (split, value(lane, split.feature()));
            }
        }
    }

    #[inline(always)]
    fn is_above_threshold(&self, at: usize) -> bool {
        self.loaded[at].is_above_threshold(self.values[at])
    }

    /// Sets `answers` as [`Splits::goes_right`] would, with each stage in a loop of its own.
    #[inline(always)]
    fn ask_any_question<'a>(
        &mut self,
        n_groups: usize,
        splits_of: impl Fn(usize) -> &'a Splits,
        value: impl Fn(usize, usize) -> f64,
    ) {
        let n_slots = n_groups * GROUP;
        for at in 0..n_slots {
            self.level_entries[at] = self.loaded[at].level_entry(self.values[at]);
        }
        for first in (0..n_groups).map(|group| group * GROUP) {
            for at in (0..GROUP).map(|offset| first + offset) {
                self.answers[at] =
                    splits_of(self.lanes[at].into()).level_byte(self.level_entries[at]);
            }
        }
        let mut any_answer = 0;
        for at in 0..n_slots {
            let (goes_right, needs_rule) =
                self.loaded[at].answer(self.values[at], self.level_entries[at], self.answers[at]);
            self.answers[at] = u32::from(goes_right)
                | ((u32::from(needs_rule) & self.is_walking[at]) * UNANSWERED);
            any_answer |= self.answers[at];
        }
        if any_answer < UNANSWERED {
            return;
        }
        for at in 0..n_slots {
            if self.answers[at] >= UNANSWERED {
                let lane = self.lanes[at].into();
                let rule = splits_of(lane).full_rule(self.split[at] as usize);
                self.answers[at] = rule.side(|feature| value(lane, feature)) as u32;
            }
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
