//! A table with all that depends on X alone, worked out once for any number of trees.

use std::borrow::Cow;
use std::sync::Arc;

use super::{ColumnStatistics, Nonzeros, Table};
use crate::runtime::threads::Workers;

/// Trees may be grown on any subset of the rows that it was prepared for. They all break ties
/// and pool levels by its statistics, not by those of their own rows.
pub struct Prepared<'a> {
    pub table: Table<'a>,
    pub statistics: Cow<'a, ColumnStatistics>,
    /// Each column in order of value, if the table is sparse.
    pub nonzeros: Option<Arc<Nonzeros>>,
}

impl<'a> Prepared<'a> {
    /// `n_levels` has one number for each column, zero if it is numeric, or is empty if all are.
    /// The `rows` are in increasing order.
    pub fn new(table: Table<'a>, n_levels: &[u32], rows: &[u32], workers: Workers) -> Self {
        let Table::Sparse(matrix) = &table else {
            let statistics = ColumnStatistics::of_dense(&table, n_levels, rows, workers);
            return Self { table, statistics: Cow::Owned(statistics), nonzeros: None };
        };
        let nonzeros = Nonzeros::sorted(matrix, rows, workers);
        let statistics = ColumnStatistics::of_nonzeros(&nonzeros, table.n_columns());
        Self { table, statistics: Cow::Owned(statistics), nonzeros: Some(Arc::new(nonzeros)) }
    }

    /// Some rows of a larger dense table, which has these `statistics`.
    pub fn part(table: Table<'a>, statistics: &'a ColumnStatistics) -> Self {
        Self { table, statistics: Cow::Borrowed(statistics), nonzeros: None }
    }
}
