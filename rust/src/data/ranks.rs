//! Each column as the ranks of its values, so that many searches can share one sort.

use super::{Sorter, Table, in_other_order};
use crate::runtime::memory;
use crate::runtime::threads::Workers;

/// Columns that one task reads, so that each cache line of a row-major table comes few times.
const COLUMNS_PER_TASK: usize = 8;

/// A value's rank is its position among its column's distinct values, in increasing order.
pub struct Ranks {
    n_rows: usize,
    /// The columns end to end.
    by_column: Vec<u32>,
    distinct: Vec<Box<[f64]>>,
}

impl Ranks {
    /// The rank of a missing value.
    pub const MISSING: u32 = u32::MAX;

    pub fn of(table: &Table, workers: Workers) -> Self {
        let (n_rows, n_columns) = (table.n_rows(), table.n_columns());
        let per_task = workers.share(n_columns).min(COLUMNS_PER_TASK.max(4096 / n_rows));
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
        Self { n_rows, by_column, distinct: distinct.into_iter().flatten().collect() }
    }

    /// Each row's rank.
    #[inline]
    pub fn column(&self, column: usize) -> &[u32] {
        &self.by_column[column * self.n_rows..][..self.n_rows]
    }

    /// The value that each rank stands for.
    #[inline]
    pub fn distinct(&self, column: usize) -> &[f64] {
        &self.distinct[column]
    }

    /// A copy with the rows end to end, from which a few rows are read with few cache misses.
    /// Some zeros follow as `padding`.
    pub fn by_row(&self, padding: usize, workers: Workers) -> Vec<u32> {
        in_other_order(&self.by_column, self.n_rows, padding, workers)
    }
}

/// Writes each value's rank, and returns the distinct values, for which `met` is the buffer.
fn rank_values<'m>(
    values: &[f64],
    sorter: &mut Sorter,
    ranks: &mut [u32],
    met: &'m mut Vec<f64>,
) -> &'m [f64] {
    met.resize(values.len(), 0.0);
    let (mut n_met, mut previous) = (0, f64::NAN);
    for row in sorter.order(values) {
        let value = values[row];
        met[n_met] = value;
        n_met += usize::from((value != previous) & !value.is_nan());
        ranks[row] = if value.is_nan() { Ranks::MISSING } else { n_met as u32 - 1 };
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
        assert_eq!(ranks.by_row(0, Workers::SERIAL), [1, 0, 0, Ranks::MISSING, 1, 1, 0, 0]);
        assert_eq!(ranks.distinct(0), [0.0, 7.0]);
        assert_eq!(ranks.distinct(1), [1.0, f64::INFINITY]);
    }
}
