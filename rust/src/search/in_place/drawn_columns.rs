//! The columns that a node has drawn: screening their ranks, and then settling the best cut exactly.

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use super::opened_buckets::{OpenedBuckets, runs};
use super::screen::{Bucket, Candidate, Rows, Screen};
use super::targets::Targets;
use super::{LANES, LeafLimits, TooManyTies};
use crate::data::Ranks;
use crate::params::GAIN_TOLERANCE;
use crate::runtime::simd::prefetch;
use crate::split::{Cut, Gap};
use crate::tree::Side;

/// The keys that are kept for reuse. Any more columns are read again when they are needed.
const MOST_KEYS: usize = 1 << 22;
/// Settling a candidate takes a pass over the node. Only a node in which nearly all cuts tie has
/// more than this many for each column, and if it is large it is better off sorted.
const MOST_CANDIDATES: usize = 256;

/// A drawn column. One that has missing rows is screened twice, with those on either side.
#[derive(Clone, Copy)]
struct Column {
    feature: u32,
    missing: Option<Side>,
    /// The least and the greatest *key*. A key is a rank, moved to make room for missing rows.
    range: [u32; 2],
}

#[derive(Default)]
pub struct DrawnColumns {
    screen: Screen,
    columns: Vec<Column>,
    /// Some columns' keys, end to end, and whose they are.
    keys: Vec<u32>,
    owners: Vec<u32>,
    stride: usize,
    /// One less than the most columns that `keys` may hold, which is a power of two.
    place_mask: usize,
    /// Where each of the node's classes ends.
    ends: Vec<u32>,
    opened: OpenedBuckets,
    /// Those that are being opened.
    buckets: Vec<Bucket>,
    /// Those of the screen's candidates.
    merits: Vec<f64>,
}

impl DrawnColumns {
    pub fn reset(&mut self, node: &Targets, limits: LeafLimits) {
        self.screen.reset(node, limits);
        self.columns.clear();
        self.owners.clear();
        self.ends.clear();
        self.ends.extend(node.classes.iter().map(|class| class.end));
        self.stride = node.rows.len() + LANES;
        self.place_mask = (MOST_KEYS >> self.stride.ilog2().min(MOST_KEYS.ilog2())) - 1;
    }

    /// Screens a column, and returns whether it varies in the node.
    pub fn add(&mut self, level: Level, table: &Ranks, node: &Targets, feature: u32) -> bool {
        dispatch!(level, simd => self.add_with(simd, table, node, feature))
    }

    #[inline(always)]
    fn add_with<S: Simd>(&mut self, simd: S, table: &Ranks, node: &Targets, feature: u32) -> bool {
        for side in [Side::Right, Side::Left] {
            let slot = self.columns.len() as u32;
            let column = self.read(simd, table, node, slot, feature, side);
            if column.range[0] == column.range[1] {
                return false;
            }
            self.columns.push(column);
            let keys = &self.keys[self.start_of(slot)..][..self.stride];
            self.screen.add(simd, slot, whole(node, keys, &self.ends), column.range, None);
            if column.missing.is_none() {
                break;
            }
        }
        true
    }

    #[inline(always)]
    fn start_of(&self, slot: u32) -> usize {
        (slot as usize & self.place_mask) * self.stride
    }

    /// Writes a column's keys to the place of its `slot`, with any missing rows on this `side`.
    #[inline(always)]
    fn read<S: Simd>(
        &mut self,
        simd: S,
        table: &Ranks,
        node: &Targets,
        slot: u32,
        feature: u32,
        side: Side,
    ) -> Column {
        let (start, place) = (self.start_of(slot), slot as usize & self.place_mask);
        if self.keys.len() < start + self.stride {
            self.keys.resize(start + self.stride, 0);
        }
        self.owners.resize(self.owners.len().max(place + 1), 0);
        self.owners[place] = slot;
        let (keys, rows) = (&mut self.keys[start..start + self.stride], &node.rows);
        table.gather(feature as usize, rows, keys);
        u32x16::splat(simd, keys[0]).store_slice(&mut keys[rows.len()..][..LANES]);
        let mut extremes = [u32x16::from_slice(simd, &keys[..LANES]); 2];
        for keys in keys[LANES..].chunks_exact(LANES) {
            let keys = u32x16::from_slice(simd, keys);
            extremes = [extremes[0].min(keys), extremes[1].max(keys)];
        }
        let (lowest, highest) = (extremes[0].reduce_min(), extremes[1].reduce_max());
        if highest != Ranks::MISSING || lowest == Ranks::MISSING {
            return Column { feature, missing: None, range: [lowest, highest] };
        }
        // Missing rows get a key just beyond the others, so that buckets stay narrow.
        let beyond = keys.iter().fold(0, |most, key| key.wrapping_add(1).max(most));
        match side {
            Side::Right => keys.iter_mut().for_each(|key| *key = beyond.min(*key)),
            Side::Left => keys.iter_mut().for_each(|key| *key = key.wrapping_add(1).max(lowest)),
        }
        Column { feature, missing: Some(side), range: [lowest, beyond] }
    }

    /// Where the keys of a screened column start, once they are at hand.
    #[inline(always)]
    fn recall<S: Simd>(&mut self, simd: S, table: &Ranks, node: &Targets, slot: u32) -> usize {
        if self.owners[slot as usize & self.place_mask] != slot {
            self.read_again(simd, table, node, slot);
        }
        self.start_of(slot)
    }

    #[cold]
    fn read_again<S: Simd>(&mut self, simd: S, table: &Ranks, node: &Targets, slot: u32) {
        let Column { feature, missing, .. } = self.columns[slot as usize];
        // A function that is not inlined must ask for the vector instructions again.
        simd.vectorize(
            #[inline(always)]
            || self.read(simd, table, node, slot, feature, missing.unwrap_or(Side::Right)),
        );
    }

    pub fn keys(&mut self, level: Level, table: &Ranks, node: &Targets, slot: u32) -> &[u32] {
        let start = dispatch!(level, simd => self.recall(simd, table, node, slot));
        &self.keys[start..][..node.rows.len()]
    }

    /// Calls `found` with each cut that ties for the best, and its column and key. A lone
    /// cut is given its merit only if the caller `needs_merit`.
    pub fn finish(
        &mut self,
        level: Level,
        table: &Ranks,
        node: &Targets,
        needs_merit: bool,
        found: impl FnMut(Cut, [u32; 2]),
    ) -> Result<(), TooManyTies> {
        dispatch!(level, simd => self.finish_with(simd, table, node, needs_merit, found))
    }

    #[inline(always)]
    fn finish_with<S: Simd>(
        &mut self,
        simd: S,
        table: &Ranks,
        node: &Targets,
        needs_merit: bool,
        mut found: impl FnMut(Cut, [u32; 2]),
    ) -> Result<(), TooManyTies> {
        self.screen.drop_losers();
        if !self.screen.buckets.is_empty() {
            self.open_buckets(simd, table, node);
        }
        let n_candidates = self.screen.candidates.len();
        (n_candidates <= MOST_CANDIDATES * self.columns.len()).then_some(()).ok_or(TooManyTies)?;
        for candidate in self.screen.candidates.iter().take(4) {
            let feature = self.columns[candidate.slot as usize].feature;
            prefetch(table.distinct(feature as usize), candidate.key as usize);
        }
        self.merits.clear();
        for index in 0..n_candidates {
            let Candidate { slot, key: cut, .. } = self.screen.candidates[index];
            let start = self.recall(simd, table, node, slot);
            let keys = &self.keys[start..][..node.rows.len()];
            self.merits.push(if n_candidates > 1 || needs_merit {
                node.merit(&node.sides(keys, |key| key <= cut))
            } else {
                0.0
            });
        }
        let floor =
            self.merits.iter().copied().fold(f64::MIN, f64::max) - node.loss * GAIN_TOLERANCE;
        for index in 0..n_candidates {
            let (Candidate { slot, key: cut, .. }, merit) =
                (self.screen.candidates[index], self.merits[index]);
            if merit <= floor {
                continue;
            }
            let start = self.recall(simd, table, node, slot);
            let (keys, column) = (&self.keys[start..][..self.stride], self.columns[slot as usize]);
            let mut nearest = [u32x16::splat(simd, 0), u32x16::splat(simd, u32::MAX)];
            for keys in keys.chunks_exact(LANES) {
                let (keys, [lower, upper]) = (u32x16::from_slice(simd, keys), nearest);
                let is_left = keys.simd_le(cut);
                nearest = [
                    is_left.select(lower.max(keys), lower),
                    is_left.select(upper, upper.min(keys)),
                ];
            }
            let (lower, upper) = (nearest[0].reduce_max(), nearest[1].reduce_min());
            let distinct = table.distinct(column.feature as usize);
            let between = |lower: u32, upper: u32| Gap {
                lower: distinct[lower as usize],
                upper: distinct[upper as usize],
            };
            let gap = match column.missing {
                Some(Side::Right) if upper == column.range[1] => Gap::ABOVE_ALL,
                // That cut is also found with the missing rows on the right.
                Some(Side::Left) if lower == column.range[0] => continue,
                Some(Side::Left) => between(lower - 1, upper - 1),
                _ => between(lower, upper),
            };
            found(Cut::new(merit, column.feature, gap, column.missing), [slot, cut]);
        }
        Ok(())
    }

    /// Screens the rows of the buckets that may hold the best cut, until no such bucket is left.
    #[inline(always)]
    fn open_buckets<S: Simd>(&mut self, simd: S, table: &Ranks, node: &Targets) {
        self.opened.clear();
        let mut buckets = std::mem::take(&mut self.buckets);
        while !self.screen.buckets.is_empty() {
            std::mem::swap(&mut buckets, &mut self.screen.buckets);
            for siblings in buckets.chunk_by(|a, b| a.division == b.division) {
                let (slot, first_part) = (siblings[0].division.slot, self.opened.n_parts());
                let start = self.recall(simd, table, node, slot);
                let all = whole(node, &self.keys[start..][..self.stride], &self.ends);
                self.opened.find_rows(simd, all, siblings);
                for (part, neighbours) in (first_part..).zip(runs(siblings)) {
                    if let Some((rows, range)) = self.opened.rows(all, part) {
                        self.screen.add(simd, slot, rows, range, neighbours.first());
                    }
                }
            }
            buckets.clear();
            self.screen.drop_losers();
        }
        self.buckets = buckets;
    }
}

#[inline(always)]
fn whole<'a>(node: &'a Targets, keys: &'a [u32], ends: &'a [u32]) -> Rows<'a> {
    let (deviations, squares) = (&node.coarse_deviations, &node.coarse_squares);
    Rows { keys, counts: &node.counts, deviations, squares, part: 0, ends }
}
