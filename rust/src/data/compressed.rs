//! Borrowed sparse tables, compressed by row or by column.

use super::Order;
use crate::error::{Result, require};

/// SciPy's CSR or CSC format, in canonical form. A *line* is a row or a column, respectively.
#[derive(Clone, Copy, Debug)]
pub struct Compressed<'a> {
    starts: &'a [i64],
    indices: &'a [i32],
    values: &'a [f64],
    pub(crate) order: Order,
    pub(crate) n_rows: usize,
    pub(crate) n_columns: usize,
}

impl<'a> Compressed<'a> {
    pub fn new(
        (starts, indices, values): (&'a [i64], &'a [i32], &'a [f64]),
        [n_rows, n_columns]: [usize; 2],
        order: Order,
    ) -> Result<Self> {
        let (n_lines, line_length) = match order {
            Order::RowMajor => (n_rows, n_columns),
            Order::ColumnMajor => (n_columns, n_rows),
        };
        require!(
            starts.len() == n_lines + 1
                && starts[0] >= 0
                && starts.is_sorted()
                && starts[n_lines] as usize <= indices.len().min(values.len()),
            "the sparse matrix's indptr does not fit its shape and its entries"
        );
        let table = Self { starts, indices, values, order, n_rows, n_columns };
        let is_canonical = |(indices, _): (&[i32], _)| {
            let is_inside = |index: &i32| (0..line_length as i64).contains(&i64::from(*index));
            indices.is_sorted_by(|a, b| a < b)
                && indices.first().into_iter().chain(indices.last()).all(is_inside)
        };
        require!(
            (0..n_lines).map(|line| table.line(line)).all(is_canonical),
            "the sparse matrix's indices are out of range, out of order or repeated"
        );
        Ok(table)
    }

    pub fn n_stored(&self) -> usize {
        self.values.len()
    }

    /// The positions and values stored in one line.
    #[inline]
    pub fn line(&self, line: usize) -> (&'a [i32], &'a [f64]) {
        let stored = self.starts[line] as usize..self.starts[line + 1] as usize;
        (&self.indices[stored.clone()], &self.values[stored])
    }

    pub fn value(&self, row: usize, column: usize) -> f64 {
        let (line, index) =
            if self.order == Order::RowMajor { (row, column) } else { (column, row) };
        let (indices, values) = self.line(line);
        indices.binary_search(&(index as i32)).map_or(0.0, |position| values[position] + 0.0)
    }
}
