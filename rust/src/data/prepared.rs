//! A table with all that depends on X alone, worked out once for any number of trees.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::{ABSENT, Binner, ColumnStatistics, EncodedTable, Nonzeros, Table};
use crate::random::Random;
use crate::runtime::memory;
use crate::runtime::threads::Workers;

/// A dense table is searched as a sparse one if at most one value in this many is not zero.
const VALUES_PER_NONZERO: usize = 32;
/// That is judged from this many values, in a table that has far more.
const SAMPLED_VALUES: usize = 1024;

/// Trees may be grown on any subset of the rows that it was prepared for. They all break ties
/// and pool levels by its statistics, not by those of their own rows.
pub struct Prepared<'a> {
    pub table: Table<'a>,
    pub statistics: Cow<'a, ColumnStatistics>,
    /// Each column in order of value, if the table is sparse or is searched as if it were.
    pub nonzeros: Option<Arc<Nonzeros>>,
    /// Set if the table is to serve several trees. A lone tree is better off writing its own
    /// codes, which it frees as it grows.
    pub shared_codes: Option<Arc<SharedCodes>>,
}

impl<'a> Prepared<'a> {
    /// `n_levels` has one number for each column, zero if it is numeric, or is empty if all are.
    /// The `rows` are in increasing order.
    pub fn new(table: Table<'a>, n_levels: &[u32], rows: &[u32], workers: Workers) -> Self {
        match &table {
            Table::Sparse(matrix) => Self::sparse(table, Nonzeros::sorted(matrix, rows, workers)),
            _ => Self::dense(
                table,
                Cow::Owned(ColumnStatistics::of_dense(&table, n_levels, rows, workers)),
            ),
        }
    }

    /// A dense table whose statistics are known. They may be those of a larger one.
    pub fn dense(table: Table<'a>, statistics: Cow<'a, ColumnStatistics>) -> Self {
        Self { table, statistics, nonzeros: None, shared_codes: None }
    }

    fn sparse(table: Table<'a>, nonzeros: Nonzeros) -> Self {
        let statistics = Cow::Owned(ColumnStatistics::of_nonzeros(&nonzeros, table.n_columns()));
        Self { table, statistics, nonzeros: Some(Arc::new(nonzeros)), shared_codes: None }
    }

    /// Lists the non-zeros of a dense, numeric table that has few, so that the search can skip the rest.
    pub fn skipping_zeros(self, rows: &[u32], workers: Workers) -> Self {
        let (table, mut random) = (self.table, Random::new(0));
        let n_values = rows.len() * table.n_columns();
        let is_numeric = self.statistics.level_counts.is_empty();
        if self.nonzeros.is_some() || !is_numeric || n_values < 64 * SAMPLED_VALUES {
            return self;
        }
        let mut any_value = || {
            table.value(rows[random.below(rows.len())] as usize, random.below(table.n_columns()))
        };
        let n_nonzero = (0..SAMPLED_VALUES).filter(|_| any_value() != 0.0).count();
        if n_nonzero * VALUES_PER_NONZERO > SAMPLED_VALUES {
            return self;
        }
        memory::ensure(n_values / VALUES_PER_NONZERO * 40, "the table's non-zeros");
        Self { nonzeros: Some(Arc::new(Nonzeros::of_dense(&table, rows, workers))), ..self }
    }

    /// Lets the trees that are grown on it share their bins.
    pub fn for_many_trees(self) -> Self {
        Self { shared_codes: Some(Arc::default()), ..self }
    }

    /// Prepares the table for other `rows` than its `own_rows`, so that a tree on them is the one
    /// that a fit on them alone would give. That is quick if they are most of its own.
    pub fn for_other_rows(&self, own_rows: &[u32], rows: &[u32], workers: Workers) -> Self {
        let (table, mut member_of_row) = (self.table, vec![ABSENT; self.table.n_rows()]);
        (0..).zip(rows).for_each(|(member, &row)| member_of_row[row as usize] = member);
        let left_out: Vec<u32> =
            own_rows.iter().copied().filter(|&row| member_of_row[row as usize] == ABSENT).collect();
        let is_subset = left_out.len() + rows.len() == own_rows.len();
        let prepared = match &self.nonzeros {
            Some(nonzeros) if is_subset => {
                Self::sparse(table, nonzeros.select(&member_of_row, rows.len(), workers))
            }
            None if is_subset && left_out.len() < rows.len() => Self::dense(
                table,
                Cow::Owned(self.statistics.without(&table, &left_out, rows, workers)),
            ),
            _ => Self::new(table, &self.statistics.levels_by_column(), rows, workers),
        };
        Self { shared_codes: self.shared_codes.clone(), ..prepared }
    }
}

/// The table's bin codes, written when a tree first wants them.
#[derive(Default)]
pub struct SharedCodes(OnceLock<EncodedTable>);

impl SharedCodes {
    pub fn get(&self, binner: Binner) -> &EncodedTable {
        // The work is done outside the lock, since a thread that waits for its helpers may
        // take up another tree and come here again.
        self.0.get().unwrap_or_else(|| {
            let encoded = EncodedTable::new(binner);
            self.0.get_or_init(|| encoded)
        })
    }
}
