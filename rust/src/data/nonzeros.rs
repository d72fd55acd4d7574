//! A sparse table's non-zero values for some of its rows, each column in order of value.

use std::sync::Arc;

use super::{Compressed, Sorter, Table};
use crate::runtime::interrupt::{checkpoint, checkpoint_at};
use crate::runtime::memory;
use crate::runtime::threads::Workers;

/// Marks a row that a selection leaves out.
pub const ABSENT: u32 = u32::MAX;

#[derive(Debug)]
pub struct Nonzeros {
    /// The columns that have any, in order.
    pub features: Vec<u32>,
    /// Where each column's entries start, and where the last one's end.
    starts: Vec<usize>,
    rows: Vec<u32>,
    values: Vec<f64>,
    /// How many rows were selected, counting those that are all zeros.
    pub n_rows: usize,
    by_row: Option<Arc<ByRow>>,
}

/// Sorting an entry costs about as much as passing over this many.
const PASSES_PER_SORT: usize = 16;

/// The same entries or more, row after row. Each has its position among the columns', its feature and
/// its value.
#[derive(Debug)]
struct ByRow {
    starts: Vec<usize>,
    entries: Vec<(u32, u32, f64)>,
}

impl Nonzeros {
    /// Sorts the columns of a column-major table, keeping only `rows`.
    pub fn sorted(table: &Compressed, rows: &[u32], workers: Workers) -> Self {
        let mut is_kept = vec![false; table.n_rows];
        rows.iter().for_each(|&row| is_kept[row as usize] = true);
        Self::build(table.n_columns, rows.len(), workers, |features, part| {
            let mut sorter = Sorter::default();
            for feature in features {
                let (rows, values) = table.line(feature);
                for (position, value) in sorter.sort(values) {
                    if value != 0.0 && is_kept[rows[position] as usize] {
                        part.rows.push(rows[position] as u32);
                        part.values.push(value);
                    }
                }
                part.end_column(feature as u32);
            }
        })
    }

    /// The same for a dense table.
    pub fn of_dense(table: &Table, rows: &[u32], workers: Workers) -> Self {
        Self::build(table.n_columns(), rows.len(), workers, |features, part| {
            let (mut sorter, mut buffers) = (Sorter::default(), Vec::new());
            let (mut own_rows, mut own_values) = (Vec::new(), Vec::new());
            let features = Vec::from_iter(features.map(|feature| feature as u32));
            for features in features.chunks(2 * table.columns_per_task(workers)) {
                checkpoint();
                table.for_each_column(features, rows, &mut buffers, |position, values| {
                    own_rows.clear();
                    own_values.clear();
                    for (&row, &value) in
                        rows.iter().zip(values).filter(|(_, value)| **value != 0.0)
                    {
                        own_rows.push(row);
                        own_values.push(value);
                    }
                    for (entry, value) in sorter.sort(&own_values) {
                        part.rows.push(own_rows[entry]);
                        part.values.push(value);
                    }
                    part.end_column(features[position]);
                });
            }
        })
    }

    /// The entries of the `n_rows` rows for which `member_of_row` is not [`ABSENT`].
    pub fn select(&self, member_of_row: &[u32], n_rows: usize, workers: Workers) -> Self {
        let selected = Self::build(self.features.len(), n_rows, workers, |slots, part| {
            let (entries, mut slot) =
                (self.starts[slots.start]..self.starts[slots.end], slots.start);
            let likely = entries.len() * n_rows / self.n_rows * 9 / 8;
            part.rows.reserve(likely);
            part.values.reserve(likely);
            // Kept entries are found without a branch, in blocks that ignore the ends of columns.
            let mut kept = [0; 256];
            for (first, rows) in
                entries.clone().step_by(kept.len()).zip(self.rows[entries].chunks(kept.len()))
            {
                checkpoint_at(first / kept.len());
                let mut n_kept = 0;
                for (position, &row) in (first..).zip(rows) {
                    kept[n_kept] = position;
                    n_kept += usize::from(member_of_row[row as usize] != ABSENT);
                }
                for &position in &kept[..n_kept] {
                    if position >= self.starts[slot + 1] {
                        part.end_column(self.features[slot]);
                        slot += self.starts[slot + 1..]
                            .iter()
                            .take_while(|&&start| start <= position)
                            .count();
                    }
                    part.rows.push(self.rows[position]);
                    part.values.push(self.values[position]);
                }
            }
            part.end_column(self.features[slot]);
        });
        Self { by_row: self.by_row.clone(), ..selected }
    }

    /// Lets it and its selections [`Self::select_few`] of the table's `n_rows`.
    pub fn index_rows(&mut self, n_rows: usize) {
        let Ok(n_entries) = u32::try_from(self.n_entries()) else { return };
        memory::ensure(16 * self.n_entries(), "the table's rows");
        let mut starts = vec![0; n_rows + 1];
        self.rows.iter().for_each(|&row| starts[row as usize] += 1);
        (1..=n_rows).for_each(|row| starts[row] += starts[row - 1]);
        let mut entries = vec![(0, 0, 0.0); n_entries as usize];
        for (slot, &feature) in self.features.iter().enumerate() {
            checkpoint_at(slot);
            for position in self.starts[slot]..self.starts[slot + 1] {
                let start = &mut starts[self.rows[position] as usize];
                *start -= 1;
                entries[*start] = (position as u32, feature, self.values[position]);
            }
        }
        self.by_row = Some(Arc::new(ByRow { starts, entries }));
    }

    /// The entries of these `rows`, if they are so few that sorting them is quicker than [`Self::select`].
    pub fn select_few(&self, rows: &[u32]) -> Option<Self> {
        let ByRow { starts, entries } = self.by_row.as_deref()?;
        let of_row = |row: u32| starts[row as usize]..starts[row as usize + 1];
        let n_entries: usize = rows.iter().map(|&row| of_row(row).len()).sum();
        (n_entries * PASSES_PER_SORT <= self.n_entries()).then_some(())?;
        let mut own = Vec::with_capacity(n_entries);
        for &row in rows {
            own.extend(of_row(row).map(|index| (entries[index].0, index as u32, row)));
        }
        own.sort_unstable_by_key(|&(position, ..)| position);
        let selected = Self::build(1, rows.len(), Workers::SERIAL, |_, part| {
            part.rows.extend(own.iter().map(|&(.., row)| row));
            part.values.extend(own.iter().map(|&(_, index, _)| entries[index as usize].2));
            let feature = |&(_, index, _): &(u32, u32, u32)| entries[index as usize].1;
            for column in own.chunk_by(|a, b| feature(a) == feature(b)) {
                part.starts.push(part.starts[part.features.len()] + column.len());
                part.features.push(feature(&column[0]));
            }
        });
        Some(Self { by_row: self.by_row.clone(), ..selected })
    }

    pub fn n_entries(&self) -> usize {
        self.rows.len()
    }

    /// The rows and values of `features[slot]`, lowest first and missing last.
    #[inline]
    pub fn column(&self, slot: usize) -> (&[u32], &[f64]) {
        let entries = self.starts[slot]..self.starts[slot + 1];
        (&self.rows[entries.clone()], &self.values[entries])
    }

    /// Has `fill` write each share of `n_columns` columns, and joins the parts.
    fn build(
        n_columns: usize,
        n_rows: usize,
        workers: Workers,
        fill: impl Fn(std::ops::Range<usize>, &mut Self) + Sync,
    ) -> Self {
        let empty = || Self {
            features: Vec::new(),
            starts: vec![0],
            rows: Vec::new(),
            values: Vec::new(),
            n_rows,
            by_row: None,
        };
        let share = workers.share(n_columns);
        let parts = workers.map((0..n_columns).step_by(share), |first| {
            let mut part = empty();
            fill(first..n_columns.min(first + share), &mut part);
            part
        });
        let join = |mut whole: Self, part: Self| {
            whole.starts.extend(part.starts[1..].iter().map(|start| whole.rows.len() + start));
            whole.features.extend(part.features);
            whole.rows.extend(part.rows);
            whole.values.extend(part.values);
            whole
        };
        parts.into_iter().reduce(join).unwrap_or_else(empty)
    }

    /// Makes a column of the entries added since the last one, if there are any.
    fn end_column(&mut self, feature: u32) {
        if self.starts.last() != Some(&self.rows.len()) {
            self.features.push(feature);
            self.starts.push(self.rows.len());
        }
    }
}
