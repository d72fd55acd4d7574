//! One pass over the fitted rows for each column's finite range and missing values.

use super::{Float, Matrix, Table};
use crate::threads::Workers;

/// What is known about every column before the tree grows.
///
/// Facts are kept as one array each, so that a row updates them with vector instructions.
#[derive(Clone, Debug)]
pub struct Survey {
    lowest: Vec<f64>,
    highest: Vec<f64>,
    has_missing: Vec<bool>,
}

impl Survey {
    pub fn of(table: &Table, rows: &[u32], workers: Workers) -> Self {
        let parts = workers.map(rows.chunks(workers.share(rows.len())), |rows| match table {
            Table::F32(matrix) => Self::of_matrix(matrix, rows),
            Table::F64(matrix) => Self::of_matrix(matrix, rows),
        });
        parts.into_iter().fold(Self::blank(table.n_columns()), Self::merge)
    }

    pub fn into_has_missing(self) -> Vec<bool> {
        self.has_missing
    }

    /// The gap between two neighbouring values as a share of the column's finite range,
    /// or -1 when there is no finite gap, which ranks it after every other.
    #[inline]
    pub fn margin(&self, column: usize, lower: f64, upper: f64) -> f64 {
        let (lowest, highest) = (self.lowest[column], self.highest[column]);
        if !(lower.is_finite() && upper.is_finite()) {
            -1.0
        } else if (highest - lowest).is_finite() {
            (upper - lower) / (highest - lowest)
        } else {
            (upper / 2.0 - lower / 2.0) / (highest / 2.0 - lowest / 2.0)
        }
    }

    fn blank(n_columns: usize) -> Self {
        Self {
            lowest: vec![f64::INFINITY; n_columns],
            highest: vec![f64::NEG_INFINITY; n_columns],
            has_missing: vec![false; n_columns],
        }
    }

    fn of_matrix<T: Float>(matrix: &Matrix<T>, rows: &[u32]) -> Self {
        let mut survey = Self::blank(matrix.n_columns);
        if matrix.column_stride == 1 {
            for &row in rows {
                let row = &matrix.values[row as usize * matrix.row_stride..][..matrix.n_columns];
                for (facts, &value) in survey.columns().zip(row) {
                    note(facts, value.into());
                }
            }
        } else {
            let columns = matrix.values.chunks(matrix.column_stride);
            for ((lowest, highest, has_missing), column) in survey.columns().zip(columns) {
                for &row in rows {
                    note((lowest, highest, has_missing), column[row as usize].into());
                }
            }
        }
        survey
    }

    fn columns(&mut self) -> impl Iterator<Item = (&mut f64, &mut f64, &mut bool)> {
        let ranges = self.lowest.iter_mut().zip(&mut self.highest);
        ranges.zip(&mut self.has_missing).map(|((low, high), missing)| (low, high, missing))
    }

    fn merge(mut self, other: Self) -> Self {
        for (column, (lowest, highest, has_missing)) in self.columns().enumerate() {
            *lowest = lowest.min(other.lowest[column]);
            *highest = highest.max(other.highest[column]);
            *has_missing |= other.has_missing[column];
        }
        self
    }
}

#[inline]
fn note((lowest, highest, has_missing): (&mut f64, &mut f64, &mut bool), value: f64) {
    // An infinity times zero is NaN, and NaN loses both comparisons.
    let finite = value * 0.0 + value;
    *lowest = if finite < *lowest { finite } else { *lowest };
    *highest = if finite > *highest { finite } else { *highest };
    *has_missing |= value.is_nan();
}
