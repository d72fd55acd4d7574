//! A node's rows in groups, such as levels, that a cursor takes whole and in any order.

use super::{Additive, Criterion, Cursor, GroupCursor, add_cells};
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::memory;

pub trait Groups<C: Criterion>: Default + Send {
    /// Makes `n_groups` empty groups.
    fn reset(&mut self, criterion: &C, n_groups: usize);

    fn add(&mut self, criterion: &C, group: usize, sample: C::Sample);

    fn take(&self, criterion: &C, group: usize, cursor: &mut C::Cursor);
}

/// Each group as its sums, end to end.
#[derive(Default)]
pub struct SummedGroups<Cell>(pub Vec<Cell>);

impl<Cell: Copy + std::ops::AddAssign> SummedGroups<Cell> {
    pub fn add_sums(&mut self, group: usize, sums: &[Cell]) {
        add_cells(&mut self.0[group * sums.len()..], sums);
    }
}

impl<C: Additive> Groups<C> for SummedGroups<C::Cell> {
    fn reset(&mut self, criterion: &C, n_groups: usize) {
        memory::ensure(n_groups * criterion.width() * size_of::<C::Cell>(), "the levels' sums");
        self.0.clear();
        self.0.reserve_exact(n_groups * criterion.width());
        self.0.resize(n_groups * criterion.width(), C::Cell::default());
    }

    #[inline]
    fn add(&mut self, criterion: &C, group: usize, sample: C::Sample) {
        criterion.tally(&mut self.0, group * criterion.width(), sample);
    }

    #[inline]
    fn take(&self, criterion: &C, group: usize, cursor: &mut C::Cursor) {
        cursor.take_group(&self.0[group * criterion.width()..][..criterion.width()]);
    }
}

/// Each group as its rows, for a criterion that has no sums.
pub struct RowGroups<Sample>(Vec<Vec<Sample>>);

impl<Sample> Default for RowGroups<Sample> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<C: Criterion> Groups<C> for RowGroups<C::Sample> {
    fn reset(&mut self, _: &C, n_groups: usize) {
        self.0.resize_with(n_groups.max(self.0.len()), Vec::new);
        self.0[..n_groups].iter_mut().for_each(Vec::clear);
    }

    #[inline]
    fn add(&mut self, _: &C, group: usize, sample: C::Sample) {
        self.0[group].push(sample);
    }

    fn take(&self, _: &C, group: usize, cursor: &mut C::Cursor) {
        checkpoint_if_long(self.0[group].len());
        cursor.take_rows(self.0[group].iter().copied());
    }
}
