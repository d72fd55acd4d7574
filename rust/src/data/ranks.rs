//! Each column as the ranks of its values, so that many searches can share one sort.

use super::transpose::in_other_order;
use super::{Sorter, Table};
use crate::runtime::memory;
use crate::runtime::threads::Workers;

/// A node with under this share of the table's rows reads the ranks that are held by row.
const SPARSE_SHARE: usize = 16;
/// The most neighbouring ranks that are read at once.
const PADDING: usize = 16;

/// A value's rank is its position among its column's distinct values, in increasing order.
pub struct Ranks {
    n_rows: usize,
    n_columns: usize,
    stored: Stored,
    distinct: Vec<Box<[f64]>>,
}

/// Searches are bound by cache misses, so ranks take two bytes each if they all can.
enum Stored {
    Narrow(BothOrders<u16>),
    Wide(BothOrders<u32>),
}

/// Each is one more than its rank, and zero if missing, so that it can be widened as it is.
struct BothOrders<T> {
    by_column: Vec<T>,
    /// A few rows are read from this with fewer cache misses. It is padded, so that a whole vector
    /// can be read from the last row.
    by_row: Vec<T>,
}

impl Ranks {
    /// The rank of a missing value.
    pub const MISSING: u32 = u32::MAX;

    pub fn of(table: &Table, workers: Workers) -> Self {
        let (n_rows, n_columns) = (table.n_rows(), table.n_columns());
        let per_task = table.columns_per_task(workers);
        let sorting = workers.threads() * n_rows * (8 * per_task + 24);
        memory::ensure(n_rows * n_columns * 12 + sorting, "the table's ranks");
        let (rows, columns) =
            (Vec::from_iter(0..n_rows as u32), Vec::from_iter(0..n_columns as u32));
        let mut by_column = vec![0; n_rows * n_columns];
        let tasks = columns.chunks(per_task).zip(by_column.chunks_mut(per_task * n_rows));
        let distinct = workers.map(tasks, |(columns, ranks)| {
            let (mut sorter, mut met, mut distinct) = (Sorter::default(), Vec::new(), Vec::new());
            table.for_each_column(columns, &rows, &mut Vec::new(), |index, values| {
                let ranks = &mut ranks[index * n_rows..][..n_rows];
                distinct.push(rank_values(values, &mut sorter, ranks, &mut met).into());
            });
            distinct
        });
        let distinct: Vec<Box<[f64]>> = distinct.into_iter().flatten().collect();
        let stored = match distinct.iter().all(|values| values.len() <= u16::MAX.into()) {
            true => {
                let narrow = workers.convert(&by_column, |&stored| stored as u16);
                drop(by_column);
                Stored::Narrow(BothOrders::new(narrow, n_rows, workers))
            }
            false => Stored::Wide(BothOrders::new(by_column, n_rows, workers)),
        };
        Self { n_rows, n_columns, stored, distinct }
    }

    #[inline]
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// Writes the ranks of a column's `rows` to the start of `ranks`.
    #[inline(always)]
    pub fn gather(&self, column: usize, rows: &[u32], ranks: &mut [u32]) {
        match &self.stored {
            Stored::Narrow(stored) => self.gather_from(stored, column, rows, ranks),
            Stored::Wide(stored) => self.gather_from(stored, column, rows, ranks),
        }
    }

    #[inline(always)]
    fn gather_from<T: Copy + Into<u32>>(
        &self,
        from: &BothOrders<T>,
        column: usize,
        rows: &[u32],
        ranks: &mut [u32],
    ) {
        let pairs = ranks.iter_mut().zip(rows);
        if rows.len() * SPARSE_SHARE < self.n_rows {
            let (stored, step) = (&from.by_row[column..], self.n_columns);
            pairs.for_each(|(rank, &row)| *rank = widen(stored[row as usize * step]));
        } else {
            let stored = &from.by_column[column * self.n_rows..];
            pairs.for_each(|(rank, &row)| *rank = widen(stored[row as usize]));
        }
    }

    /// A row's ranks from `column` on. Those past its end mean nothing.
    #[inline(always)]
    pub fn neighbours(&self, row: u32, column: usize) -> [u32; PADDING] {
        #[inline(always)]
        fn read<T: Copy + Into<u32>>(stored: &[T]) -> [u32; PADDING] {
            let stored = &stored[..PADDING];
            std::array::from_fn(|lane| widen(stored[lane]))
        }
        let start = row as usize * self.n_columns + column;
        match &self.stored {
            Stored::Narrow(stored) => read(&stored.by_row[start..]),
            Stored::Wide(stored) => read(&stored.by_row[start..]),
        }
    }

    /// The value that each rank stands for.
    #[inline]
    pub fn distinct(&self, column: usize) -> &[f64] {
        &self.distinct[column]
    }
}

impl<T: Copy + Default + Send + Sync> BothOrders<T> {
    fn new(by_column: Vec<T>, n_rows: usize, workers: Workers) -> Self {
        Self { by_row: in_other_order(&by_column, n_rows, PADDING, workers), by_column }
    }
}

#[inline(always)]
fn widen(stored: impl Into<u32>) -> u32 {
    stored.into().wrapping_sub(1)
}

/// Writes each value's rank as it is stored, and returns the distinct values, for which `met` is the buffer.
fn rank_values<'m>(
    values: &[f64],
    sorter: &mut Sorter,
    ranks: &mut [u32],
    met: &'m mut Vec<f64>,
) -> &'m [f64] {
    met.resize(values.len(), 0.0);
    let (mut n_met, mut previous) = (0, f64::NAN);
    for (row, value) in sorter.sort(values) {
        met[n_met] = value;
        n_met += usize::from((value != previous) & !value.is_nan());
        ranks[row] = if value.is_nan() { 0 } else { n_met as u32 };
        previous = value;
    }
    &met[..n_met]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{Matrix, Order};

    #[test]
    fn equal_values_share_a_rank_and_missing_ones_have_none() {
        let values = [7.0, 1.0, -0.0, f64::NAN, 7.0, f64::INFINITY, 0.0, 1.0];
        let table = Table::F64(Matrix::new(&values, 4, 2, Order::RowMajor).unwrap());
        let ranks = Ranks::of(&table, Workers::SERIAL);
        assert_eq!(ranks.neighbours(0, 0)[..8], [1, 0, 0, Ranks::MISSING, 1, 1, 0, 0]);
        assert_eq!(ranks.distinct(0), [0.0, 7.0]);
        assert_eq!(ranks.distinct(1), [1.0, f64::INFINITY]);
    }
}
