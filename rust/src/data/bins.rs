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
    /// Whether the sample had equal values, without which no bin is likely to be constant.
    has_repeats: bool,
    /// The sample's lowest and highest values, if it had repeats and no others.
    flag_values: Option<[f64; 2]>,
}

impl Bins {
    pub const N_FINE_CODES: usize = MISSING_CELL + 1;

    /// At most `max_bins` bins, from 1 to 255, that split an ordered sample evenly.
    pub fn from_sample(sample: impl Iterator<Item = f64>, max_bins: usize) -> Self {
        let sorted: Vec<f64> = sample.filter(|value| value.is_finite()).collect();
        let cells = Cells::around_centre(&sorted);
        let mut starts = bin_starts(&sorted, &cells, max_bins);
        starts.push(MISSING_CELL);
        let has_repeats = sorted.len() < 2 || sorted.windows(2).any(|pair| pair[0] == pair[1]);
        let ends = sorted.first().zip(sorted.last()).map(|(&lowest, &highest)| [lowest, highest]);
        let flag_values =
            ends.filter(|ends| has_repeats && sorted.iter().all(|value| ends.contains(value)));
        Self {
            cells,
            starts: starts.into_iter().map(|cell| cell as u16).collect(),
            has_repeats,
            flag_values,
        }
    }

    /// A bin for each whole number below `n_levels`, which is from 1 to 255.
    pub fn for_levels(n_levels: u32) -> Self {
        let levels: Vec<f64> = (0..n_levels).map(f64::from).collect();
        let cells = Cells::around_centre(&levels);
        let starts = levels[1..].iter().map(|&level| cells.of(level)).chain([MISSING_CELL]);
        Self {
            cells,
            starts: starts.map(|cell| cell as u16).collect(),
            has_repeats: true,
            flag_values: None,
        }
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

    pub fn encoder(&self) -> Encoder<'_> {
        let mut code_of_cell = Vec::with_capacity(MISSING_CELL + 1);
        for (code, &end) in self.starts.iter().enumerate() {
            code_of_cell.resize(end.into(), code as u8);
        }
        code_of_cell.push(self.missing_code() as u8);
        Encoder { bins: self, code_of_cell, cells: Vec::new(), contents: Contents::default() }
    }
}

/// Codes many values quickly, and notes what each bin receives.
pub struct Encoder<'a> {
    bins: &'a Bins,
    code_of_cell: Vec<u8>,
    cells: Vec<u32>,
    pub contents: Contents,
}

impl Encoder<'_> {
    /// Writes each value's code to one `lane` of a word.
    #[inline]
    pub fn encode(&mut self, values: &[f64], words: &mut [[u8; 8]], lane: usize) {
        let Some(pair) = self.bins.flag_values.filter(|&pair| self.record_flags(pair, values))
        else {
            return self.encode_any(values, words.iter_mut().map(|word| &mut word[lane]));
        };
        let in_lane = |code: u8| u64::from(code) << (8 * lane);
        let [low, high] = pair.map(|value| in_lane(self.code_of_cell[self.bins.cells.of(value)]));
        vectorized!({
            let (lowest, low, high, others) = (pair[0], low, high, !in_lane(u8::MAX));
            for (word, &value) in words.iter_mut().zip(values) {
                let code = if value > lowest { high } else { low };
                *word = (u64::from_le_bytes(*word) & others | code).to_le_bytes();
            }
        });
    }

    /// Records the values if each is one of the `pair`, and returns whether it is.
    fn record_flags(&mut self, pair: [f64; 2], values: &[f64]) -> bool {
        let [n_low, n_high] = vectorized!(values.iter().fold([0, 0], |[n_low, n_high], &value| {
            [n_low + usize::from(value == pair[0]), n_high + usize::from(value == pair[1])]
        }));
        for (value, _) in pair.into_iter().zip([n_low, n_high]).filter(|&(_, count)| count > 0) {
            self.contents.record(self.code_of_cell[self.bins.cells.of(value)], value.to_bits());
        }
        values.len() == if pair[0] == pair[1] { n_low } else { n_low + n_high }
    }

    #[inline]
    fn encode_any<'c>(&mut self, values: &[f64], codes: impl Iterator<Item = &'c mut u8>) {
        // Cells are found in a loop of their own so that it can use vector instructions.
        self.bins.cells.of_each(values, &mut self.cells);
        let code_of_cell = self.code_of_cell.as_slice();
        let codes = codes.zip(&self.cells).map(|(code, &cell)| {
            *code = code_of_cell[cell as usize];
            *code
        });
        if self.bins.has_repeats {
            codes.zip(values).for_each(|(code, value)| self.contents.record(code, value.to_bits()));
        } else {
            codes.for_each(drop);
        }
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
        let commonest = sorted.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
        let mass = commonest.filter(|run| run.len() > 1 + sorted.len() / POINT_MASS);
        let centre = mass.map_or(median, |run| run[0]);
        let distances = sorted.iter().map(|value| (value - centre).abs()).filter(|&d| d > 0.0);
        // Room is left at both ends, so that the centre and the extremes get their own cells.
        let nearest = distances.clone().reduce(f64::min).unwrap_or(1e-9) / 2.0;
        let farthest = distances.reduce(f64::max).unwrap_or(1e9) * 2.0;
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

/// The first cell of each bin after the first. A cell with a bin's worth of the sample is
/// fenced on both sides, so that a point mass is not mixed with its rare neighbours.
fn bin_starts(sorted: &[f64], cells: &Cells, max_bins: usize) -> Vec<usize> {
    let sample: Vec<usize> = sorted.iter().map(|&value| cells.of(value)).collect();
    let runs: Vec<&[usize]> = sample.chunk_by(|a, b| a == b).collect();
    let mut starts = Vec::new();
    let (mut unplaced, mut in_bin) = (sample.len(), 0);
    for (index, run) in runs.iter().enumerate() {
        let bins_left = max_bins.saturating_sub(starts.len()).max(1);
        let runs_left = runs.len() - index;
        let quota = if runs_left < bins_left { 1 } else { (unplaced + in_bin).div_ceil(bins_left) };
        let (cell, is_heavy) = (run[0], run.len() * max_bins >= 2 * sample.len());
        if index == 0 || in_bin >= quota || is_heavy {
            starts.push(cell);
            in_bin = 0;
        }
        unplaced -= run.len();
        in_bin += run.len();
        if is_heavy {
            starts.push(cell + 1);
            in_bin = 0;
        }
    }
    starts.dedup();
    starts.truncate(max_bins - 1);
    starts
}

/// Which of a column's bins hold one distinct value. Those never need opening.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contents(#[serde(with = "serde_big_array::BigArray")] [u64; 256]);

impl Contents {
    // Two NaNs, which no present value can be mistaken for.
    const EMPTY: u64 = u64::MAX;
    const MIXED: u64 = u64::MAX - 1;

    /// The value that all of a bin's rows have, if they are known to have just one.
    pub fn single_value(&self, code: usize) -> Option<f64> {
        Some(f64::from_bits(self.0[code])).filter(|value| !value.is_nan())
    }

    /// Whether each bin that has rows is known to have just one value.
    pub fn are_single(&self) -> bool {
        !self.0.contains(&Self::MIXED) && self.0.iter().any(|&bits| bits != Self::EMPTY)
    }

    pub fn merge(&mut self, other: &Self) {
        for (code, &bits) in other.0.iter().enumerate().filter(|(_, bits)| **bits != Self::EMPTY) {
            self.record(code as u8, bits);
        }
    }

    #[inline]
    fn record(&mut self, code: u8, bits: u64) {
        let held = &mut self.0[usize::from(code)];
        // One branch, rarely taken, whether the column's bins are constant or mixed.
        if (*held ^ bits).min(*held ^ Self::MIXED) != 0 {
            *held = if *held == Self::EMPTY { bits } else { Self::MIXED };
        }
    }
}

impl Default for Contents {
    fn default() -> Self {
        Self([Self::EMPTY; 256])
    }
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
            let bins = Bins::for_levels(n_levels);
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

    #[test]
    fn a_bin_is_not_constant_for_holding_one_of_the_two_sampled_values() {
        for sample in [vec![0.0, 1.0], vec![0.0, 0.0, 1.0]] {
            let bins = Bins::from_sample(sample.into_iter(), 1);
            let mut encoder = bins.encoder();
            encoder.encode(&[0.0, 0.5], &mut [[0; 8]; 2], 0);
            assert_eq!(encoder.contents.single_value(0), None);
        }
    }

    #[test]
    fn a_value_too_rare_for_the_sample_still_gets_a_constant_bin() {
        let bins = Bins::from_sample([0.0; 100].into_iter(), 255);
        let (values, mut words) = ([0.0, 1.0, 0.0, 1.0, -2.0, -3.0, f64::NAN], [[0; 8]; 7]);
        let mut encoder = bins.encoder();
        encoder.encode(&values, &mut words, 3);
        assert_eq!(words.map(|word| usize::from(word[3])), values.map(|value| bins.code(value)));
        let held = |value| encoder.contents.single_value(bins.code(value));
        assert_eq!([held(0.0), held(1.0), held(-2.0)], [Some(0.0), Some(1.0), None]);
    }
}
