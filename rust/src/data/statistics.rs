//! Each column's finite range, missing values, fractions and level counts, over the fitted rows.

use serde::{Deserialize, Serialize};

use super::{Float, Matrix, Nonzeros, Table};
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::simd::vectorized;
use crate::runtime::threads::Workers;

/// Values read side by side, enough to fill the vector units.
const LANES: usize = 128;
const ROWS_TOGETHER: usize = 4096;
/// Up to here, a float holds every whole number.
const LARGEST_COUNTED: f64 = 1e15;

/// What is known about every column before the tree grows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ColumnStatistics {
    extents: Extents,
    /// One over each finite range, or NaN where that would be imprecise.
    inverse_ranges: Vec<f64>,
    /// For each column, the rows of each level and then the missing rows. A numeric column's
    /// list is empty, and there are no lists if all columns are numeric.
    pub level_counts: Vec<Vec<u32>>,
}

/// A categorical value's level, or `n_levels` if it is missing.
#[inline]
pub fn level_of(value: f64, n_levels: u32) -> u32 {
    if value >= 0.0 { (value as u32).min(n_levels) } else { n_levels }
}

impl ColumnStatistics {
    /// The margin of a cut with no finite gap, which ranks it after every other.
    const NO_GAP: f64 = f64::MIN / 2.0;
    /// Below this, a margin is no longer simply a gap times an inverse range.
    pub const TINY: f64 = 1e-300;

    pub fn of_dense(table: &Table, n_levels: &[u32], rows: &[u32], workers: Workers) -> Self {
        let parts = workers.map(rows.chunks(workers.share(rows.len())), |rows| {
            let is_consecutive = are_consecutive(rows);
            match table {
                Table::F32(matrix) if is_consecutive || matrix.column_stride == 1 => {
                    Extents::of_stretches(matrix, rows)
                }
                Table::F64(matrix) if is_consecutive || matrix.column_stride == 1 => {
                    Extents::of_stretches(matrix, rows)
                }
                _ => Extents::of_scattered(table, rows),
            }
        });
        let extents = parts.into_iter().fold(Extents::blank(table.n_columns()), Extents::merge);
        let count = |(column, &n_levels)| count_levels(table, column, n_levels, rows);
        Self::new(extents, workers.map(n_levels.iter().enumerate(), count))
    }

    pub fn of_nonzeros(nonzeros: &Nonzeros, n_columns: usize) -> Self {
        let mut extents = Extents::blank(n_columns);
        for (slot, &feature) in nonzeros.features.iter().enumerate() {
            let (feature, (_, values)) = (feature as usize, nonzeros.column(slot));
            let zero = (values.len() < nonzeros.n_rows).then_some(0.0);
            let mut finite = values.iter().copied().filter(|value| value.is_finite());
            for value in [finite.next(), finite.next_back(), zero].into_iter().flatten() {
                extents.lowest[feature] = extents.lowest[feature].min(value);
                extents.highest[feature] = extents.highest[feature].max(value);
            }
            extents.missing[feature] = values[values.len() - 1];
            extents.fraction[feature] =
                values.iter().map(|value| value.fract().abs()).find(|&f| f > 0.0).unwrap_or(0.0);
        }
        Self::new(extents, Vec::new())
    }

    /// The ranges and level counts of the `kept` rows of a dense table, where these are those of
    /// the `kept` and `left_out` together. What is known of missing values and fractions stays.
    ///
    /// A range can shrink only if a row at its end is left out, so few columns are read again.
    pub fn without(&self, table: &Table, left_out: &[u32], kept: &[u32], workers: Workers) -> Self {
        let gone = Self::of_dense(table, &self.levels_by_column(), left_out, workers);
        let (whole, mut extents) = (&self.extents, self.extents.clone());
        for column in 0..self.n_columns() {
            if gone.extents.lowest[column] == whole.lowest[column] {
                extents.lowest[column] = f64::INFINITY;
            }
            if gone.extents.highest[column] == whole.highest[column] {
                extents.highest[column] = f64::NEG_INFINITY;
            }
        }
        let (mut in_doubt, mut buffers) = (Vec::from_iter(0..self.n_columns() as u32), Vec::new());
        for rows in kept.chunks(ROWS_TOGETHER) {
            in_doubt.retain(|&column| extents.ends(column) != whole.ends(column));
            extents.absorb_rows(table, &in_doubt, rows, &mut buffers);
        }
        let mut level_counts = self.level_counts.clone();
        let counts = level_counts.iter_mut().flatten();
        counts.zip(gone.level_counts.iter().flatten()).for_each(|(count, fewer)| *count -= fewer);
        Self::new(extents, level_counts)
    }

    /// The statistics of both sets of rows.
    pub fn merge(mut self, other: Self) -> Self {
        let counts = self.level_counts.iter_mut().flatten();
        counts.zip(other.level_counts.iter().flatten()).for_each(|(count, more)| *count += more);
        Self::new(self.extents.merge(other.extents), self.level_counts)
    }

    fn new(extents: Extents, level_counts: Vec<Vec<u32>>) -> Self {
        let inverse = |(lowest, highest): (&f64, &f64)| {
            Some((highest - lowest).recip())
                .filter(|inverse| inverse.is_normal())
                .unwrap_or(f64::NAN)
        };
        Self {
            inverse_ranges: extents.lowest.iter().zip(&extents.highest).map(inverse).collect(),
            extents,
            level_counts,
        }
    }

    pub fn n_columns(&self) -> usize {
        self.inverse_ranges.len()
    }

    /// Zero for a numeric column.
    pub fn n_levels(&self, column: usize) -> u32 {
        self.level_counts.get(column).map_or(0, |counts| counts.len().saturating_sub(1) as u32)
    }

    /// Each column's number of levels, or nothing if all columns are numeric.
    pub fn levels_by_column(&self) -> Vec<u32> {
        (0..self.level_counts.len()).map(|column| self.n_levels(column)).collect()
    }

    pub fn has_missing(&self) -> Vec<bool> {
        self.extents.missing.iter().map(|mark| mark.is_nan()).collect()
    }

    /// Whether each column's finite values are all whole numbers.
    pub fn are_whole(&self) -> Vec<bool> {
        self.extents.fraction.iter().map(|&fraction| fraction == 0.0).collect()
    }

    /// If the column's finite values are whole numbers, as levels are: the lowest, and how many
    /// there are from that to the highest.
    pub fn whole_numbers(&self, column: usize) -> Option<(f64, u32)> {
        if let n_levels @ 1.. = self.n_levels(column) {
            return Some((0.0, n_levels));
        }
        let [lowest, highest] = self.extents.ends(column as u32);
        let are_small = lowest.abs() <= LARGEST_COUNTED && highest.abs() <= LARGEST_COUNTED;
        (are_small && self.extents.fraction[column] == 0.0)
            .then_some((lowest + 0.0, (highest - lowest + 1.0) as u32))
    }

    /// Each column's finite range, or zero if it has no finite value.
    pub fn ranges(&self) -> Vec<f64> {
        let Extents { lowest, highest, .. } = &self.extents;
        lowest.iter().zip(highest).map(|(lowest, highest)| (highest - lowest).max(0.0)).collect()
    }

    /// One over the column's finite range, or NaN if only [`Self::margin`] can rank its cuts.
    #[inline]
    pub fn inverse_range(&self, column: u32) -> f64 {
        self.inverse_ranges[column as usize]
    }

    /// Ranks a cut by the gap between its neighbours, as a share of the column's finite range.
    #[inline]
    pub fn margin(&self, column: usize, lower: f64, upper: f64) -> f64 {
        let share = (upper - lower) * self.inverse_ranges[column];
        if (Self::TINY..f64::INFINITY).contains(&share) {
            share
        } else {
            self.extreme_margin(column, lower, upper)
        }
    }

    #[cold]
    fn extreme_margin(&self, column: usize, lower: f64, upper: f64) -> f64 {
        if !(lower.is_finite() && upper.is_finite()) {
            return Self::NO_GAP;
        }
        let distance = |low: f64, high: f64| {
            let halvings = i32::from((high - low).is_infinite());
            let (fraction, exponent) =
                libm::frexp(libm::scalbn(high, -halvings) - libm::scalbn(low, -halvings));
            (fraction, exponent + halvings)
        };
        let gap = distance(lower, upper);
        let range = distance(self.extents.lowest[column], self.extents.highest[column]);
        let share = libm::scalbn(gap.0 / range.0, gap.1 - range.1);
        // Shares too small for a float keep their order as negated, scaled reciprocals.
        if share >= Self::TINY {
            share
        } else {
            -libm::scalbn(range.0 / gap.0, range.1 - gap.1 - 1100)
        }
    }
}

/// Each fact is an array over the columns, so that vector instructions can update it.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Extents {
    lowest: Vec<f64>,
    highest: Vec<f64>,
    /// NaN if the column has any, which is quicker to keep than a flag.
    missing: Vec<f64>,
    /// Above zero if any value has a fractional part.
    fraction: Vec<f64>,
}

impl Extents {
    fn blank(n_columns: usize) -> Self {
        Self {
            lowest: vec![f64::INFINITY; n_columns],
            highest: vec![f64::NEG_INFINITY; n_columns],
            missing: vec![0.0; n_columns],
            fraction: vec![0.0; n_columns],
        }
    }

    fn ends(&self, column: u32) -> [f64; 2] {
        [self.lowest[column as usize], self.highest[column as usize]]
    }

    /// The values of consecutive rows are one stretch of memory, or one for each column.
    fn of_stretches<T: Float>(matrix: &Matrix<T>, rows: &[u32]) -> Self {
        let mut extents = Self::blank(matrix.n_columns);
        // Row-major columns are read together, and column-major ones each on its own.
        let together = matrix.row_stride;
        for first in (0..matrix.n_columns).step_by(together) {
            let (mut lanes, values) =
                (Self::lanes(together, rows.len()), &matrix.values[first * matrix.column_stride..]);
            let stretch =
                |rows: &[u32]| &values[rows[0] as usize * together..][..rows.len() * together];
            for rows in rows.chunks(ROWS_TOGETHER) {
                checkpoint_if_long(rows.len());
                if are_consecutive(rows) {
                    lanes.note([stretch(rows)]);
                } else {
                    lanes.note(rows.chunk_by(|a, b| a + 1 == *b).map(stretch));
                }
            }
            extents.absorb_lanes(first, together, &lanes);
        }
        extents
    }

    fn of_scattered(table: &Table, rows: &[u32]) -> Self {
        let (mut extents, mut buffers) = (Self::blank(table.n_columns()), Vec::new());
        let columns: Vec<u32> = (0..table.n_columns() as u32).collect();
        for rows in rows.chunks(ROWS_TOGETHER) {
            extents.absorb_rows(table, &columns, rows, &mut buffers);
        }
        extents
    }

    fn absorb_rows(
        &mut self,
        table: &Table,
        columns: &[u32],
        rows: &[u32],
        buffers: &mut Vec<Vec<f64>>,
    ) {
        checkpoint_if_long(rows.len());
        table.for_each_column(columns, rows, buffers, |position, values| {
            let mut lanes = Self::lanes(1, rows.len() / 8 + 1);
            lanes.note([values]);
            self.absorb_lanes(columns[position] as usize, 1, &lanes);
        });
    }

    /// Blank extents for reading `n_columns` side by side. Each column gets several vector lanes if
    /// there are rows enough, and [`Self::absorb_lanes`] merges them afterwards.
    fn lanes(n_columns: usize, n_rows: usize) -> Self {
        Self::blank(
            n_columns * LANES.div_ceil(n_columns).min(n_rows.div_ceil(16)).next_power_of_two(),
        )
    }

    fn absorb_lanes(&mut self, first: usize, n_columns: usize, lanes: &Self) {
        let columns = (first..first + n_columns).cycle().take(lanes.lowest.len());
        columns.enumerate().for_each(|(lane, column)| self.absorb(column, lanes, lane));
    }

    /// Updates the lanes from each stretch of values, giving one value to each lane in turn.
    fn note<'v, T: Float + 'v>(&mut self, stretches: impl IntoIterator<Item = &'v [T]>) {
        let n_lanes = self.lowest.len();
        vectorized!(
            for values in stretches.into_iter().flat_map(|values| values.chunks(n_lanes)) {
                let facts = self.lowest.iter_mut().zip(&mut self.highest).zip(&mut self.missing);
                let facts = facts.zip(&mut self.fraction);
                for ((((lowest, highest), missing), fraction), &value) in facts.zip(values) {
                    let value: f64 = value.into();
                    // An infinity times zero is NaN, which `min` and `max` ignore.
                    let (finite, own) = (value * 0.0 + value, value.fract().abs());
                    // Choosing between a fact and its update would compile to a masked store,
                    // which takes some processors several times as long as the rest.
                    (*lowest, *highest) = (lowest.min(finite), highest.max(finite));
                    *missing += if value.is_nan() { value } else { 0.0 };
                    *fraction += if own > 0.0 { own } else { 0.0 };
                }
            }
        );
    }

    fn absorb(&mut self, column: usize, other: &Self, other_column: usize) {
        self.lowest[column] = self.lowest[column].min(other.lowest[other_column]);
        self.highest[column] = self.highest[column].max(other.highest[other_column]);
        self.missing[column] += other.missing[other_column];
        self.fraction[column] = self.fraction[column].max(other.fraction[other_column]);
    }

    fn merge(mut self, other: Self) -> Self {
        (0..self.lowest.len()).for_each(|column| self.absorb(column, &other, column));
        self
    }
}

fn count_levels(table: &Table, column: usize, n_levels: u32, rows: &[u32]) -> Vec<u32> {
    if n_levels == 0 {
        return Vec::new();
    }
    let (mut levels, mut counts) = (Vec::new(), vec![0; n_levels as usize + 1]);
    table.map_column(column, rows, &mut levels, |value| level_of(value, n_levels));
    levels.iter().for_each(|&level| counts[level as usize] += 1);
    counts
}

/// The rows are in increasing order, and there are some.
fn are_consecutive(rows: &[u32]) -> bool {
    (rows[rows.len() - 1] - rows[0]) as usize == rows.len() - 1
}
