//! Some rows and columns of the table, copied together so that they stay in the cache.

use fearless_simd::{f64x8, prelude::*};

use super::narrow_columns::NarrowColumns;
use crate::data::{Float, Matrix, Table};
use crate::runtime::simd::{prefetch, vectorized};

/// The columns in a *group*, which is read as one vector.
pub const GROUP: usize = 8;
/// About the size of a core's own cache. The rows that fit can be numbered in 16 bits.
const MOST_BYTES: usize = 1 << 21;
/// Rows are asked for this many before they are copied.
const ROWS_AHEAD: usize = 12;

/// One row's values in one group.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Line([f64; GROUP]);

impl Line {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::from_slice(simd, &self.0)
    }

    #[inline(always)]
    pub fn value(&self, lane: usize) -> f64 {
        self.0[lane % GROUP]
    }
}

/// A *lane* is a column's position in the block, and a *place* is a row's.
#[derive(Default)]
pub struct Block {
    /// The column in each lane.
    pub features: Vec<u32>,
    /// Group after group, each with a line for every place.
    lines: Vec<Line>,
    n_rows: usize,
    /// A column on its way in.
    pub values: Vec<f64>,
}

impl Block {
    pub fn can_hold(n_rows: usize, n_columns: usize) -> bool {
        n_rows * n_columns.div_ceil(GROUP).max(1) * size_of::<Line>() <= MOST_BYTES
    }

    /// Empties it, and makes room for this many rows and columns.
    pub fn reset(&mut self, n_rows: usize, n_columns: usize) {
        let n_lines = n_rows * n_columns.div_ceil(GROUP);
        self.lines.resize(self.lines.len().max(n_lines), Line::default());
        self.features.clear();
        self.n_rows = n_rows;
    }

    #[inline(always)]
    pub fn n_groups(&self) -> usize {
        self.features.len().div_ceil(GROUP)
    }

    /// The last group's spare lanes hold leftovers.
    #[inline(always)]
    pub fn group(&self, group: usize) -> &[Line] {
        &self.lines[group * self.n_rows..][..self.n_rows]
    }

    /// Adds the column that is in `values`.
    #[inline]
    pub fn push_column(&mut self, feature: u32) {
        let lane = self.features.len();
        let lines = &mut self.lines[lane / GROUP * self.n_rows..];
        lines.iter_mut().zip(&self.values).for_each(|(line, &value)| line.0[lane % GROUP] = value);
        self.features.push(feature);
    }

    /// Makes it hold these `rows` and `features`.
    #[inline]
    pub fn fill(&mut self, table: &Table, copy: &NarrowColumns, rows: &[u32], features: &[u32]) {
        self.reset(rows.len(), features.len());
        match table {
            Table::F32(matrix) if matrix.column_stride == 1 => {
                self.copy_rows(matrix, rows, features)
            }
            Table::F64(matrix) if matrix.column_stride == 1 => {
                self.copy_rows(matrix, rows, features)
            }
            _ => features.iter().for_each(|&feature| {
                copy.read(table, feature, rows, &mut self.values);
                self.push_column(feature);
            }),
        }
    }

    /// Each cache line of a row-major matrix comes once.
    fn copy_rows<T: Float>(&mut self, matrix: &Matrix<T>, rows: &[u32], features: &[u32]) {
        let (width, n_rows) = (matrix.n_columns, self.n_rows);
        if features.len() < GROUP && rows.len() <= 4 * ROWS_AHEAD {
            for (Line(line), &row) in self.lines.iter_mut().zip(rows) {
                copy_scattered(&matrix.values[row as usize * width..][..width], features, line);
            }
            return self.features.extend(features);
        }
        let (start_of, are_sorted) = (|row: u32| row as usize * width, features.is_sorted());
        vectorized!(for (place, &row) in rows.iter().enumerate() {
            let ahead = start_of(rows[(place + ROWS_AHEAD).min(rows.len() - 1)]);
            let values = &matrix.values[start_of(row)..];
            for (group, features) in features.chunks(GROUP).enumerate() {
                let [first, last] = [0, features.len() - 1].map(|at| features[at] as usize);
                prefetch(matrix.values, ahead + first);
                prefetch(matrix.values, ahead + last);
                let Line(line) = &mut self.lines[group * n_rows + place];
                match values[first..].first_chunk::<GROUP>() {
                    Some(run) if are_sorted && last - first < features.len() => {
                        *line = std::array::from_fn(|lane| run[lane].into() + 0.0);
                    }
                    _ => copy_scattered(values, features, line),
                }
            }
        });
        self.features.extend(features);
    }

    /// Closes up the lanes that it `keeps`.
    pub fn retain(&mut self, keeps: impl Fn(usize) -> bool) {
        let kept = Vec::from_iter((0..self.features.len()).filter(|&lane| keeps(lane)));
        for place in 0..self.n_rows {
            let line_of = |lane: usize| lane / GROUP * self.n_rows + place;
            for (to, &from) in kept.iter().enumerate() {
                self.lines[line_of(to)].0[to % GROUP] = self.lines[line_of(from)].value(from);
            }
        }
        self.features = kept.into_iter().map(|lane| self.features[lane]).collect();
    }
}

#[inline(always)]
fn copy_scattered<T: Float>(row: &[T], features: &[u32], line: &mut [f64; GROUP]) {
    for (value, &feature) in line.iter_mut().zip(features) {
        *value = row[feature as usize].into() + 0.0;
    }
}
