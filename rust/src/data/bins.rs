//! A monotone map from a column's values to one-byte codes.
//!
//! Any monotone map keeps the search exact; one that spreads the rows evenly makes it fast.
//! Values go first to one of some thousand *cells*, spaced geometrically on both sides of
//! a centre as floats are around zero. That copes with offsets and heavy tails alike, and
//! takes a subtraction and a shift. A table then groups cells into bins of equal counts.

use serde::{Deserialize, Serialize};

use crate::runtime::simd::vectorized;

const CELLS_PER_SIDE: usize = 4096;
/// A value that one in this many rows has is a point mass.
const POINT_MASS: usize = 32;
const MISSING_CELL: usize = 2 * CELLS_PER_SIDE;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bins {
    cells: Cells,
    /// The first cell of each bin after the first.
    starts: Vec<u16>,
    pub(super) kind: Kind,
}

/// What a column's values seem to be, which says how they are coded most quickly.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Kind {
    /// No value is so common that it is likely to have a bin to itself.
    Varied,
    Repeated,
    /// One of these two.
    Flag([f64; 2]),
    /// Each has a bin, from the `lowest` up.
    WholeNumbers {
        lowest: f64,
    },
}

impl Bins {
    pub const N_FINE_CODES: usize = MISSING_CELL + 1;

    /// At most `max_bins` bins, from 1 to 255, that split an ordered sample evenly.
    pub fn from_sample(sample: impl Iterator<Item = f64>, max_bins: usize) -> Self {
        let mut sorted = Vec::from_iter(sample);
        sorted.retain(|value| value.is_finite());
        let cells = Cells::around_centre(&sorted);
        let kind = match *sorted {
            [_, _, ..] if commonest(&sorted, sorted.len() / max_bins).is_none() => Kind::Varied,
            [low, .., high] if sorted.iter().all(|&value| value == low || value == high) => {
                Kind::Flag([low, high])
            }
            _ => Kind::Repeated,
        };
        Self::new(cells, bin_starts(&sorted, cells, max_bins).into_iter(), kind)
    }

    /// A bin for each of `n_values` whole numbers, from 1 to 255 of them.
    pub fn for_whole_numbers(lowest: f64, n_values: u32) -> Self {
        let values: Vec<f64> = (0..n_values).map(|step| lowest + f64::from(step)).collect();
        let cells = Cells::around_centre(&values);
        let starts = values[1..].iter().map(|&value| cells.of(value));
        Self::new(cells, starts, Kind::WholeNumbers { lowest })
    }

    fn new(cells: Cells, starts: impl Iterator<Item = usize>, kind: Kind) -> Self {
        Self { cells, starts: starts.chain([MISSING_CELL]).map(|cell| cell as u16).collect(), kind }
    }

    /// The code of NaN. Present values have the codes below it.
    pub fn missing_code(&self) -> usize {
        self.starts.len()
    }

    pub fn n_codes(&self) -> usize {
        self.missing_code() + 1
    }

    pub fn code(&self, value: f64) -> usize {
        self.code_of_fine(self.cells.of(value))
    }

    /// Replaces `codes` with the values' cells, which are finer codes with the missing one last.
    pub fn fine_codes(&self, values: &[f64], codes: &mut Vec<u32>) {
        self.cells.of_each(values, codes);
    }

    pub fn code_of_fine(&self, fine_code: usize) -> usize {
        self.starts.partition_point(|&start| usize::from(start) <= fine_code)
    }

    /// Each cell's code.
    pub(super) fn code_of_cell(&self) -> Vec<u8> {
        let mut codes = Vec::with_capacity(Self::N_FINE_CODES);
        for (code, &end) in self.starts.iter().enumerate() {
            codes.resize(end.into(), code as u8);
        }
        codes.push(self.missing_code() as u8);
        codes
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Cells {
    centre: f64,
    nearest: f64,
    farthest: f64,
    shift: u32,
}

impl Cells {
    /// The centre has a cell to itself, so it is the heaviest point mass, or else the median.
    fn around_centre(sorted: &[f64]) -> Self {
        let median = sorted.get(sorted.len() / 2).copied().unwrap_or(0.0);
        let centre = commonest(sorted, 1 + sorted.len() / POINT_MASS).unwrap_or(median);
        let below = &sorted[..sorted.partition_point(|&value| value < centre)];
        let above = &sorted[sorted.partition_point(|&value| value <= centre)..];
        let distances = |ends: [Option<&f64>; 2]| {
            ends.map(|end| Some((end? - centre).abs())).into_iter().flatten()
        };
        // Room is left at both ends, so that the centre and the extremes get their own cells.
        let nearest =
            distances([below.last(), above.first()]).reduce(f64::min).unwrap_or(1e-9) / 2.0;
        let farthest =
            distances([below.first(), above.last()]).reduce(f64::max).unwrap_or(1e9) * 2.0;
        let span_bits = u64::BITS - (farthest.to_bits() - nearest.to_bits()).leading_zeros();
        let shift = span_bits.saturating_sub(CELLS_PER_SIDE.ilog2());
        Self { centre, nearest, farthest, shift }
    }

    fn of_each(self, values: &[f64], cells: &mut Vec<u32>) {
        cells.resize(values.len(), 0);
        vectorized!({
            let spacing = self;
            cells
                .iter_mut()
                .zip(values)
                .for_each(|(cell, &value)| *cell = spacing.of(value) as u32);
        });
    }

    #[inline(always)]
    fn of(&self, value: f64) -> usize {
        let offset = value - self.centre;
        let distance = offset.abs();
        let distance = if distance > self.nearest { distance } else { self.nearest };
        let distance = if distance < self.farthest { distance } else { self.farthest };
        let steps = ((distance.to_bits() - self.nearest.to_bits()) >> self.shift) as usize;
        let cell = if offset < 0.0 {
            CELLS_PER_SIDE - 1 - steps
        } else {
            CELLS_PER_SIDE + steps.max(usize::from(offset > 0.0))
        };
        if value.is_nan() { MISSING_CELL } else { cell }
    }
}

/// The commonest of the `sorted` values, if it comes more than `to_beat` times, and more than once.
fn commonest(sorted: &[f64], to_beat: usize) -> Option<f64> {
    let (mut longest, mut found, mut start) = (to_beat.max(1), None, 0);
    while let Some(&value) = sorted.get(start + longest) {
        if value == sorted[start] {
            longest = sorted[start..].partition_point(|&other| other == value);
            found = Some(value);
        }
        start += 1;
    }
    found
}

/// The first cell of each bin after the first. A cell with a bin's worth of the sample is
/// fenced on both sides, so that a point mass is not mixed with its rare neighbours.
fn bin_starts(sorted: &[f64], cells: Cells, max_bins: usize) -> Vec<usize> {
    let mut sample = Vec::new();
    cells.of_each(sorted, &mut sample);
    // Where each run of equal cells ends. Most are short, so a branch would often guess wrong.
    let (mut ends, mut n_runs) = (vec![sample.len(); sample.len() + 1], 0);
    for (end, pair) in (1..).zip(sample.windows(2)) {
        ends[n_runs] = end;
        n_runs += usize::from(pair[0] != pair[1]);
    }
    ends[n_runs] = sample.len();
    n_runs += usize::from(!sample.is_empty());

    let (mut starts, mut placed, mut bin_start) = (Vec::with_capacity(max_bins + 2), 0, 0);
    for (index, &end) in ends[..n_runs].iter().enumerate() {
        let bins_left = max_bins.saturating_sub(starts.len()).max(1);
        let in_bin = placed - bin_start;
        let has_share = in_bin * bins_left >= sample.len() - bin_start;
        let is_full = has_share || (in_bin > 0 && n_runs - index < bins_left);
        let (cell, is_heavy) =
            (sample[placed] as usize, (end - placed) * max_bins >= 2 * sample.len());
        if index == 0 || is_full || is_heavy {
            starts.push(cell);
            bin_start = placed;
        }
        placed = end;
        if is_heavy {
            starts.push(cell + 1);
            bin_start = placed;
        }
    }
    starts.dedup();
    starts.truncate(max_bins - 1);
    starts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantiles(shape: impl Fn(f64) -> f64) -> Vec<f64> {
        (1..4000).map(|step| shape(f64::from(step) / 4000.0)).collect()
    }

    #[test]
    fn spreads_heavy_tails_and_offsets_evenly() {
        let cauchy = quantiles(|p| (std::f64::consts::PI * (p - 0.5)).tan());
        for values in [cauchy, quantiles(|p| 1.7e9 + p), quantiles(|p| (30.0 * p).exp())] {
            let bins = Bins::from_sample(values.iter().copied(), 255);
            let codes: Vec<usize> = values.iter().map(|&value| bins.code(value)).collect();
            assert!(codes.is_sorted());
            let mut sizes: Vec<usize> = codes.chunk_by(|a, b| a == b).map(<[usize]>::len).collect();
            sizes.sort_unstable();
            assert!(sizes.len() > 128 && sizes[sizes.len() / 2] < 20);
        }
    }

    #[test]
    fn a_point_mass_shares_its_bin_with_nothing() {
        for floor in [0.1_f64, 0.3, 0.98] {
            let bins = Bins::from_sample(quantiles(|p| p.max(floor)).into_iter(), 255);
            assert!(
                [floor.next_down(), floor, floor.next_up()]
                    .map(|x| bins.code(x))
                    .is_sorted_by(|a, b| a < b)
            );
        }
    }

    #[test]
    fn each_level_is_its_own_code() {
        for n_levels in 1..=255 {
            let bins = Bins::for_whole_numbers(0.0, n_levels);
            assert!((0..n_levels).all(|level| bins.code(level.into()) == level as usize));
            assert_eq!(bins.code(f64::NAN), n_levels as usize);
        }
    }

    #[test]
    fn is_monotone_beyond_the_sample() {
        let probes = [f64::NEG_INFINITY, f64::MIN, -1.0, 0.0, 5e-324, 1.0, f64::MAX, f64::INFINITY];
        for first in 0..probes.len() {
            for end in first..=probes.len() {
                for max_bins in [1, 2, 255] {
                    let bins = Bins::from_sample(probes[first..end].iter().copied(), max_bins);
                    let codes = probes.map(|value| bins.code(value));
                    assert!(codes.is_sorted() && codes[7] < bins.missing_code());
                    assert_eq!(bins.code(f64::NAN), bins.missing_code());
                    assert!(bins.missing_code() <= max_bins);
                }
            }
        }
    }
}
