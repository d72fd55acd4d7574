//! Taking many rows down a tree, or one row down many trees, a step at a time.
//!
//! One walk is a chain of loads that each wait for the last. Separate walks are independent, so a
//! step has three loops: load every walk's split, load every walk's value, and move them all.

use fearless_simd::{Level, dispatch, f64x8, mask32x16, prelude::*, u32x16};

use crate::data::{Float, Matrix};
use crate::runtime::simd::prefetch;
use crate::tree::{Doubles, PackedSplit, Place, Side, SplitVector, Splits, Tree};

/// The most walks that go together. Each has a lane, which stands for its row or its tree.
pub const LANES: usize = 256;
/// The walks in a vector.
const GROUP: usize = 16;
const N_GROUPS: usize = LANES / GROUP;
/// Finished walks make way once one in this many is waiting to.
const WALKS_PER_WAITING: usize = 10;
const CACHE_LINE: usize = 64;
/// The lines of later rows that are fetched at a time, which is twice in each step of a group.
const LINES_PER_FETCH: usize = 4;

#[derive(Default)]
pub struct Walks {
    under_way: Places,
    arrived: Places,
}

/// Where some walks are, with a list for each field. The lists have room for a whole vector to be
/// written after the last walk.
#[repr(C, align(64))]
struct Places {
    lanes: [u32; LANES + GROUP],
    splits: [u32; LANES + GROUP],
    leaves: [u32; LANES + GROUP],
    len: usize,
}

impl Default for Places {
    fn default() -> Self {
        let zeros = [0; LANES + GROUP];
        Self { lanes: zeros, splits: zeros, leaves: zeros, len: 0 }
    }
}

impl Walks {
    /// Puts a walk at the root for each of the first `n_lanes` that is chosen.
    #[inline]
    pub fn start(&mut self, n_lanes: usize, is_chosen: impl Fn(usize) -> bool) {
        let (Places { lanes, splits, leaves, len }, mut n_chosen) = (&mut self.under_way, 0);
        for lane in 0..n_lanes.min(LANES) {
            lanes[n_chosen] = lane as u32;
            n_chosen += usize::from(is_chosen(lane));
        }
        splits.fill(0);
        leaves.fill(0);
        (*len, self.arrived.len) = (n_chosen, 0);
    }

    /// Each finished walk's lane and leaf, in no particular order.
    #[inline]
    pub fn arrivals(&self) -> impl Iterator<Item = (usize, Place)> {
        let Places { lanes, splits, leaves, len } = &self.arrived;
        let places = splits.iter().zip(leaves).map(|(&split, &leaf)| Place { split, leaf });
        lanes[..*len].iter().map(|&lane| lane as usize).zip(places)
    }

    /// Takes one row to a leaf of each chosen lane's tree, none of which is a lone leaf.
    pub fn across_trees<T: Float>(&mut self, trees: &[Tree], matrix: &Matrix<T>, row: usize) {
        assert!(trees.iter().all(|tree| tree.header().n_features <= matrix.n_columns));
        self.run(trees, Rows::new(matrix, row, 1), ReadAhead::default());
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
        let Some(&last_lane) = self.under_way.lanes[..self.under_way.len].last() else { return };
        if tree.splits().is_empty() {
            return std::mem::swap(&mut self.under_way, &mut self.arrived);
        }
        assert!(tree.header().n_features <= matrix.n_columns);
        // Rows much wider than the tree is deep would mostly be fetched for nothing.
        let pays = matrix.n_columns * size_of::<T>() <= CACHE_LINE * tree.depth().min(16);
        let has_more = first_row + LANES < matrix.n_rows;
        let ahead = if reads_ahead && pays && has_more {
            ReadAhead::of(matrix)
        } else {
            ReadAhead::default()
        };
        let one = OneTree { tree, packed: tree.splits().packed() };
        self.run(one, Rows::new(matrix, first_row, last_lane as usize + 1), ahead);
    }

    #[inline(never)]
    fn run<T: Float>(&mut self, trees: impl Trees, rows: Rows<T>, ahead: ReadAhead) {
        dispatch!(Level::new(), simd => self.run_with(simd, trees, rows, ahead));
    }

    #[inline(always)]
    fn run_with<S: Simd, T: Float>(
        &mut self,
        simd: S,
        trees: impl Trees,
        rows: Rows<T>,
        mut ahead: ReadAhead,
    ) {
        let Self { under_way, arrived } = self;
        let are_plain = trees.are_plain();
        let mut splits = [SplitVector::gather(simd, |_| PackedSplit::default()); N_GROUPS];
        let (mut positions, mut values) =
            ([[0; GROUP]; N_GROUPS], [[T::default(); GROUP]; N_GROUPS]);
        let (mut n_steps_left, mut n_waiting) = (trees.depth(), 0);
        while under_way.len > 0 {
            // Closing up the lists costs half a step. Until enough walks have come to their last
            // split, those wait there, and take the same step again.
            let closes_up = n_steps_left <= 1 || n_waiting * WALKS_PER_WAITING > under_way.len;
            (n_steps_left, n_waiting) = (n_steps_left.saturating_sub(1), 0);
            under_way.fill_last_group();
            // Local counts can stay in registers.
            let (n_walking, mut n_kept, mut n_arrived) = (under_way.len, 0, arrived.len);
            let n_groups = n_walking.div_ceil(GROUP).min(N_GROUPS);
            for group in 0..n_groups {
                ahead.fetch(rows.values);
                let [lanes, at, _] = under_way.group(group);
                splits[group] = SplitVector::gather(
                    simd,
                    #[inline(always)]
                    |walk| trees.split(lanes[walk], at[walk]),
                );
                let lanes = u32x16::load_array_ref(simd, lanes);
                rows.locate(lanes, splits[group].features(), &mut positions[group]);
            }
            for (values, positions) in values.iter_mut().zip(&positions).take(n_groups) {
                for (value, &position) in values.iter_mut().zip(positions) {
                    // A volatile read keeps the compiler from using gather instructions, which make
                    // the walk a third slower.
                    // SAFETY: the callers assert that the rows have every feature that a tree can
                    // ask about, and each lane is one that `Rows::new` was told of, or has no stride.
                    *value = unsafe { rows.values.as_ptr().add(position as usize).read_volatile() };
                }
            }
            for group in 0..n_groups {
                ahead.fetch(rows.values);
                let (split, values) = (splits[group], widen(simd, &values[group]));
                let [lanes, at, leaves] = under_way.group(group);
                let go_right = match are_plain {
                    true => split.are_above_thresholds(values),
                    false => ask_any_question(split, values, lanes, at, trees, rows),
                };
                let lanes = u32x16::load_array_ref(simd, lanes);
                let before =
                    [u32x16::load_array_ref(simd, at), u32x16::load_array_ref(simd, leaves)];
                let [mut at, mut leaves] = before;
                let go_on = split.descend(go_right, &mut at, &mut leaves);
                if !closes_up {
                    go_on
                        .select(at, before[0])
                        .store_array(&mut under_way.splits.as_chunks_mut().0[group]);
                    go_on
                        .select(leaves, before[1])
                        .store_array(&mut under_way.leaves.as_chunks_mut().0[group]);
                    n_waiting += (!go_on).to_bitmask().count_ones() as usize;
                    continue;
                }
                let n_remaining = (n_walking - group * GROUP) as u32;
                let are_real = u32x16::from_fn(simd, |walk| walk as u32).simd_lt(n_remaining);
                n_kept += under_way.write(n_kept, [lanes, at, leaves], are_real & go_on);
                n_arrived += arrived.write(n_arrived, [lanes, at, leaves], are_real & !go_on);
            }
            if closes_up {
                (under_way.len, arrived.len) = (n_kept, n_arrived);
            }
        }
    }
}

impl Places {
    #[inline(always)]
    fn group(&self, group: usize) -> [&[u32; GROUP]; 3] {
        let Self { lanes, splits, leaves, .. } = self;
        [&lanes.as_chunks().0[group], &splits.as_chunks().0[group], &leaves.as_chunks().0[group]]
    }

    /// Pads the last group with copies of the first lane at the root. Those take a step too, before
    /// they are dropped, so their unchecked loads must be in range.
    #[inline(always)]
    fn fill_last_group(&mut self) {
        let (end, lane) = (self.len.min(LANES), self.lanes[0]);
        self.lanes[end..end + GROUP].fill(lane);
        self.splits[end..end + GROUP].fill(0);
    }

    /// Writes the `kept` walks after the first `end`, and counts them.
    #[inline(always)]
    fn write<S: Simd>(&mut self, end: usize, walks: [u32x16<S>; 3], kept: mask32x16<S>) -> usize {
        let ([lanes, splits, leaves], end) = (walks, end.min(LANES));
        lanes.compress(kept).store_slice(&mut self.lanes[end..end + GROUP]);
        splits.compress(kept).store_slice(&mut self.splits[end..end + GROUP]);
        leaves.compress(kept).store_slice(&mut self.leaves[end..end + GROUP]);
        kept.to_bitmask().count_ones() as usize
    }
}

/// Which walks go right, where a question may be about levels or have surrogates.
#[inline(always)]
fn ask_any_question<S: Simd, T: Float>(
    split: SplitVector<S>,
    values: Doubles<S>,
    lanes: &[u32; GROUP],
    at: &[u32; GROUP],
    trees: impl Trees,
    rows: Rows<T>,
) -> mask32x16<S> {
    let entries = split.level_entries(values);
    let bytes = u32x16::from_fn(
        entries.simd,
        #[inline(always)]
        |walk| trees.splits(lanes[walk]).level_byte(entries[walk]),
    );
    let [go_right, need_rule] = split.answers(values, entries, bytes);
    let (mut go_right, mut need_rule) = (go_right.to_bitmask(), need_rule.to_bitmask());
    while need_rule != 0 {
        let walk = need_rule.trailing_zeros() as usize % GROUP;
        let rule = trees.splits(lanes[walk]).full_rule(at[walk] as usize);
        let side = rule.side(|feature| rows.value(lanes[walk], feature));
        go_right = go_right & !(1 << walk) | u64::from(side == Side::Right) << walk;
        need_rule &= need_rule - 1;
    }
    mask32x16::from_bitmask(entries.simd, go_right)
}

#[inline(always)]
fn widen<S: Simd, T: Float>(simd: S, values: &[T; GROUP]) -> Doubles<S> {
    [f64x8::from_fn(simd, |at| values[at].into()), f64x8::from_fn(simd, |at| values[8 + at].into())]
}

/// The tree of each lane.
trait Trees: Copy {
    /// Whether every rule is a threshold, with no levels and no surrogates.
    fn are_plain(self) -> bool;

    /// The most steps that a walk can take.
    fn depth(self) -> usize;

    fn splits(&self, lane: u32) -> &Splits;

    fn split(self, lane: u32, at: u32) -> PackedSplit;
}

#[derive(Clone, Copy)]
struct OneTree<'a> {
    tree: &'a Tree,
    /// The tree's own, kept here so that it can stay in a register.
    packed: &'a [PackedSplit],
}

impl Trees for OneTree<'_> {
    fn are_plain(self) -> bool {
        self.tree.is_plain()
    }

    fn depth(self) -> usize {
        self.tree.depth()
    }

    #[inline(always)]
    fn splits(&self, _: u32) -> &Splits {
        self.tree.splits()
    }

    #[inline(always)]
    fn split(self, _: u32, at: u32) -> PackedSplit {
        // Checking this load and the value's makes the walk a quarter slower.
        // SAFETY: a walk loads only the root and children that are marked as splits. Every tree
        // has had those marks and links derived from its shape, or checked against it.
        unsafe { *self.packed.get_unchecked(at as usize) }
    }
}

impl Trees for &[Tree] {
    fn are_plain(self) -> bool {
        self.iter().all(Tree::is_plain)
    }

    fn depth(self) -> usize {
        self.iter().map(Tree::depth).max().unwrap_or(0)
    }

    #[inline(always)]
    fn splits(&self, lane: u32) -> &Splits {
        self[lane as usize].splits()
    }

    #[inline(always)]
    fn split(self, lane: u32, at: u32) -> PackedSplit {
        self.splits(lane).packed()[at as usize]
    }
}

/// The row of each lane.
#[derive(Clone, Copy)]
struct Rows<'a, T> {
    values: &'a [T],
    lane_stride: u32,
    column_stride: u32,
}

impl<'a, T: Float> Rows<'a, T> {
    /// If there is only one row, every lane reads it.
    fn new(matrix: &Matrix<'a, T>, first_row: usize, n_rows: usize) -> Self {
        let Matrix { n_columns, row_stride, column_stride, .. } = *matrix;
        let values = &matrix.values[first_row * row_stride..];
        assert!((n_rows - 1) * row_stride + (n_columns - 1) * column_stride < values.len());
        let narrow =
            |stride| u32::try_from(stride).expect("tables are checked to be under 2³² long");
        let lane_stride = if n_rows > 1 { narrow(row_stride) } else { 0 };
        Self { values, lane_stride, column_stride: narrow(column_stride) }
    }

    #[inline(always)]
    fn value(self, lane: u32, feature: usize) -> f64 {
        let row = lane as usize * self.lane_stride as usize;
        self.values[row + feature * self.column_stride as usize].into()
    }

    /// Finds where in `values` each lane's row has that lane's feature.
    #[inline(always)]
    fn locate<S: Simd>(self, lanes: u32x16<S>, features: u32x16<S>, positions: &mut [u64; GROUP]) {
        let rows = lanes.widening_mul(self.lane_stride);
        let columns = features.widening_mul(self.column_stride);
        (rows.0 + columns.0).store_slice(&mut positions[..GROUP / 2]);
        (rows.1 + columns.1).store_slice(&mut positions[GROUP / 2..]);
    }
}

/// Brings a whole list into the cache, which is quicker than missing its lines one by one.
pub fn fetch_all<T>(items: &[T]) {
    (0..items.len()).step_by(CACHE_LINE / size_of::<T>()).for_each(|at| prefetch(items, at));
}

/// The values of the next [`LANES`] rows: one run if the matrix lies row by row, and otherwise
/// one for each column.
#[derive(Clone, Copy, Default)]
struct ReadAhead {
    n_runs: usize,
    length: usize,
    stride: usize,
    start: usize,
    n_fetched: usize,
}

impl ReadAhead {
    fn of<T>(matrix: &Matrix<T>) -> Self {
        let (length, stride) = (LANES * matrix.row_stride, matrix.column_stride);
        let n_runs = if stride == 1 { 1 } else { matrix.n_columns };
        Self { n_runs, length, stride, start: length, n_fetched: 0 }
    }

    /// Fetches a few more lines.
    #[inline(always)]
    fn fetch<T>(&mut self, values: &[T]) {
        if self.n_runs > 0 {
            let (first, line) = (self.start + self.n_fetched, CACHE_LINE / size_of::<T>());
            (0..LINES_PER_FETCH).for_each(|at| prefetch(values, first + at * line));
            self.n_fetched += LINES_PER_FETCH * line;
            if self.n_fetched >= self.length {
                (self.n_runs, self.n_fetched) = (self.n_runs - 1, 0);
                self.start += self.stride;
            }
        }
    }
}
