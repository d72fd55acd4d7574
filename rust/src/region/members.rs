//! A list of rows, each with its target.

use crate::data::Table;
use crate::tree::{Rule, Side};

#[derive(Clone)]
pub struct Members<T> {
    /// Positions in the table, in increasing order.
    pub rows: Vec<u32>,
    pub targets: Vec<T>,
}

impl<T: Copy> Members<T> {
    pub fn with_capacity(n_rows: usize) -> Self {
        Self { rows: Vec::with_capacity(n_rows), targets: Vec::with_capacity(n_rows) }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Appends the members of `other` at these positions.
    #[inline]
    pub fn extend_from(&mut self, other: &Self, positions: &[u32]) {
        pick(&mut self.rows, &other.rows, positions);
        pick(&mut self.targets, &other.targets, positions);
    }

    /// Replaces `sides` with the side that each member goes to.
    #[inline]
    pub fn route(&self, table: &Table, rule: &Rule, sides: &mut Vec<Side>) {
        sides.clear();
        table.map_column(rule.feature as usize, &self.rows, sides, |value| rule.side(value));
    }
}

#[inline]
pub fn pick<T: Copy>(into: &mut Vec<T>, from: &[T], positions: &[u32]) {
    into.extend(positions.iter().map(|&position| from[position as usize]));
}

/// Replaces `positions` with those at which `wanted` is true, without branching on it.
#[inline]
pub fn positions_where(wanted: impl ExactSizeIterator<Item = bool>, positions: &mut Vec<u32>) {
    positions.resize(wanted.len(), 0);
    let (slots, mut found) = (positions.as_mut_slice(), 0);
    for (position, wanted) in wanted.enumerate() {
        slots[found] = position as u32;
        found += usize::from(wanted);
    }
    positions.truncate(found);
}

/// Replaces the two lists with the positions on the left and on the right.
#[inline]
pub fn positions_by_side(sides: &[Side], [left, right]: &mut [Vec<u32>; 2]) {
    positions_where(sides.iter().map(|&side| side == Side::Left), left);
    positions_where(sides.iter().map(|&side| side == Side::Right), right);
}
