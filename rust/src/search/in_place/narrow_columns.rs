//! A copy of a table's columns, each in the narrowest type that holds it exactly, so that reading
//! scattered rows misses the cache as seldom as it can.

use crate::data::{ColumnStatistics, Table};
use crate::runtime::memory;
use crate::runtime::simd::{nearest_integer, vectorized};
use crate::runtime::threads::Workers;

pub struct NarrowColumns {
    /// Empty if the table is read where it is.
    columns: Vec<Column>,
    pub has_missing: bool,
    /// Whether rounding to float32 may change a value.
    needs_float64: bool,
}

enum Column {
    U8(Box<[u8]>),
    I16(Box<[i16]>),
    F32(Box<[f32]>),
    F64(Box<[f64]>),
}

impl NarrowColumns {
    /// A lone tree reads too little of the table to repay a copy.
    pub fn new(
        table: &Table,
        statistics: &ColumnStatistics,
        is_lone: bool,
        workers: Workers,
    ) -> Self {
        let has_missing = statistics.has_missing().contains(&true);
        if is_lone {
            let needs_float64 = !matches!(table, Table::F32(_));
            return Self { columns: Vec::new(), has_missing, needs_float64 };
        }
        memory::ensure(table.n_values() * size_of::<f64>(), "a copy of the table");
        let columns = table.map_whole_columns(workers, |values| vectorized!(Column::new(values)));
        let needs_float64 = columns.iter().any(|column| matches!(column, Column::F64(_)));
        Self { columns, has_missing, needs_float64 }
    }

    /// Whether the cuts that tie for the best need the values next to their thresholds, which break
    /// ties and show what float32 would misplace. If not, any finite two on either side will serve.
    #[inline(always)]
    pub fn needs_gaps(&self, n_tied: usize) -> bool {
        n_tied > 1 || self.needs_float64
    }

    /// Replaces `values` with the column's at `rows`.
    #[inline]
    pub fn read(&self, table: &Table, feature: u32, rows: &[u32], values: &mut Vec<f64>) {
        fn gather<T: Copy + Into<f64>>(column: &[T], rows: &[u32], values: &mut Vec<f64>) {
            values.extend(rows.iter().map(|&row| column[row as usize].into()));
        }
        values.clear();
        match self.columns.get(feature as usize) {
            None => table.map_column(feature as usize, rows, values, |value| value),
            Some(Column::U8(column)) => gather(column, rows, values),
            Some(Column::I16(column)) => gather(column, rows, values),
            Some(Column::F32(column)) => gather(column, rows, values),
            Some(Column::F64(column)) => gather(column, rows, values),
        }
    }
}

impl Column {
    #[inline(always)]
    fn new(values: &[f64]) -> Self {
        let are_whole_within = |lowest: f64, highest: f64| {
            !any(values, |value| (value < lowest) | (value > highest) | (value.trunc() != value))
        };
        let whole = values.iter().map(|&value| nearest_integer(value));
        if are_whole_within(0.0, u8::MAX.into()) {
            Self::U8(whole.map(|value| value as u8).collect())
        } else if are_whole_within(i16::MIN.into(), i16::MAX.into()) {
            Self::I16(whole.map(|value| value as i16).collect())
        } else if any(values, |value| (f64::from(value as f32) != value) & !value.is_nan()) {
            Self::F64(values.into())
        } else {
            Self::F32(values.iter().map(|&value| value as f32).collect())
        }
    }
}

/// It stops only between chunks, so that each can be tested a vector at a time.
#[inline(always)]
fn any(values: &[f64], holds: impl Fn(f64) -> bool) -> bool {
    for values in values.chunks(256) {
        if values.iter().fold(false, |found, &value| found | holds(value)) {
            return true;
        }
    }
    false
}
