//! Finding the rows of the buckets that the screen could not rule out.

use fearless_simd::{prelude::*, u32x16};

use super::LANES;
use super::screen::{Bucket, Buckets, MOST_BUCKETS, Rows};
use crate::runtime::simd::set_bits;

/// Far fewer than a column ever has buckets, so that opening them again and again comes to an end.
const MOST_NEIGHBOURS: usize = 6;

/// The rows of the buckets that have been opened.
#[derive(Default)]
pub struct OpenedBuckets {
    /// Each *part's* positions in the node, end to end, and where each part ends. Part zero is the
    /// whole node, which is not listed.
    positions: Vec<u32>,
    part_ends: Vec<usize>,
    /// The rows that one pass has found: each one's position, and the new part that it joins.
    found: Vec<(u32, u16)>,
    /// During that pass, one more than the number of each open bucket's run; otherwise zero.
    run_of_bucket: Vec<u16>,
    /// The fields of [`Rows`], for one part.
    fields: [Vec<u32>; 5],
}

/// Neighbouring buckets, which are screened together.
#[inline(always)]
pub fn runs(buckets: &[Bucket]) -> impl Iterator<Item = &[Bucket]> {
    buckets.chunk_by(|a, b| a.number + 1 == b.number).flat_map(|run| run.chunks(MOST_NEIGHBOURS))
}

impl OpenedBuckets {
    pub fn clear(&mut self) {
        self.positions.clear();
        self.part_ends.clear();
        self.part_ends.push(0);
    }

    /// The number that the next part will have.
    pub fn n_parts(&self) -> usize {
        self.part_ends.len()
    }

    /// Makes a part of each of the [`runs`] of these buckets, which are of one division.
    #[inline(always)]
    pub fn find_rows<S: Simd>(&mut self, simd: S, all: Rows, buckets: &[Bucket]) {
        let Buckets { part, lowest, shift, .. } = buckets[0].division;
        self.run_of_bucket.resize(MOST_BUCKETS, 0);
        let (run_of_bucket, mut n_runs) = (&mut self.run_of_bucket[..MOST_BUCKETS], 0);
        for run in runs(buckets) {
            n_runs += 1;
            run.iter().for_each(|bucket| run_of_bucket[bucket.number as usize] = n_runs);
        }
        let run_of = |key: u32| run_of_bucket[((key - lowest) >> shift) as usize % MOST_BUCKETS];
        let (first, last) = (buckets[0].number, buckets[buckets.len() - 1].number);
        self.found.clear();
        if part == 0 {
            let n_rows = all.counts.len();
            for (at, keys) in (0..n_rows as u32).step_by(LANES).zip(all.keys.chunks_exact(LANES)) {
                let numbers = (u32x16::from_slice(simd, keys) - lowest) >> shift;
                let lanes = set_bits((numbers - first).simd_le(last - first).to_bitmask());
                self.found.extend(lanes.map(|lane| (at + lane as u32, run_of(keys[lane]))));
            }
            self.found.truncate(self.found.partition_point(|row| (row.0 as usize) < n_rows));
        } else {
            let own =
                &self.positions[self.part_ends[part as usize - 1]..self.part_ends[part as usize]];
            self.found.extend(own.iter().map(|&at| (at, run_of(all.keys[at as usize]))));
        }
        buckets.iter().for_each(|bucket| run_of_bucket[bucket.number as usize] = 0);

        // A counting sort, in which each new part's end moves up from its start.
        let (first_part, mut end) = (self.part_ends.len(), self.positions.len());
        self.part_ends.resize(first_part + usize::from(n_runs), 0);
        let ends = &mut self.part_ends[first_part..];
        self.found.retain(|row| row.1 > 0);
        self.found.iter().for_each(|row| ends[usize::from(row.1) - 1] += 1);
        ends.iter_mut().for_each(|size| end += std::mem::replace(size, end));
        self.positions.resize(end, 0);
        for &(position, run) in &self.found {
            let end = &mut ends[usize::from(run) - 1];
            self.positions[*end] = position;
            *end += 1;
        }
    }

    /// A part's rows and the range of their keys, unless they have only one.
    #[inline(always)]
    pub fn rows(&mut self, all: Rows, part: usize) -> Option<(Rows<'_>, [u32; 2])> {
        let positions = &self.positions[self.part_ends[part - 1]..self.part_ends[part]];
        let [keys, counts, deviations, squares, ends] = &mut self.fields;
        let pick = |into: &mut Vec<u32>, from: &[u32]| {
            into.clear();
            if !from.is_empty() {
                into.extend(positions.iter().map(|&at| from[at as usize]));
            }
        };
        pick(keys, all.keys);
        let range =
            keys.iter().fold([u32::MAX, 0], |[low, high], &key| [low.min(key), high.max(key)]);
        if range[0] >= range[1] {
            return None;
        }
        keys.extend([range[0]; LANES]);
        pick(counts, all.counts);
        pick(deviations, all.deviations);
        pick(squares, all.squares);
        ends.clear();
        ends.extend(all.ends.iter().map(|&end| positions.partition_point(|&at| at < end) as u32));
        Some((Rows { keys, counts, deviations, squares, part: part as u32, ends }, range))
    }
}
