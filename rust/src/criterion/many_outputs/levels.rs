//! A node's rows in groups, each of which is summed when a cursor first takes it.

use std::cell::OnceCell;

use super::cursor::VectorCursor;
use super::sums::Totals;
use super::{ManyOutputs, Row};
use crate::criterion::Groups;

/// The sums of fewer rows would take more memory than their targets, and save little.
const FEWEST_SUMMED: usize = 3;

#[derive(Default)]
pub struct LaneGroups(Vec<(Vec<Row>, OnceCell<Totals>)>);

impl Groups<ManyOutputs<'_>> for LaneGroups {
    fn reset(&mut self, _: &ManyOutputs, n_groups: usize) {
        self.0.resize_with(n_groups.max(self.0.len()), Default::default);
        for (rows, sums) in &mut self.0[..n_groups] {
            rows.clear();
            sums.take();
        }
    }

    #[inline]
    fn add(&mut self, _: &ManyOutputs, group: usize, row: Row) {
        self.0[group].0.push(row);
    }

    fn take(&self, _: &ManyOutputs, group: usize, cursor: &mut VectorCursor) {
        let (rows, sums) = &self.0[group];
        if rows.len() < FEWEST_SUMMED {
            return cursor.take_slice(rows);
        }
        let sums = sums.get_or_init(|| cursor.sum(rows));
        cursor.take_sums(sums);
    }
}
