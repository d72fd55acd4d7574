//! What the leaves predict.

use serde::{Deserialize, Serialize};

use crate::error::{Result, require};

/// Until the list is finished, a leaf's `start` is its only class, or this if it has several.
const MIXED: u32 = u32::MAX;

/// The position and the value of the only number that `is_nonzero`, if there is just one.
#[inline]
pub(super) fn only_nonzero<T: Copy>(
    numbers: &[T],
    is_nonzero: impl Fn(T) -> bool,
) -> Option<(usize, T)> {
    // Sums need no branch, and so go a vector at a time.
    let (mut count, mut position) = (0_u32, 0_u32);
    for (at, &number) in (0..numbers.len() as u32).zip(numbers) {
        count += u32::from(is_nonzero(number));
        position |= if is_nonzero(number) { at } else { 0 };
    }
    (count == 1).then(|| (position as usize, numbers[position as usize]))
}

/// Each leaf's values: every output's class probabilities, or its quantity.
///
/// Most leaves of a deep classification tree hold one class. Their values, a one among zeros,
/// are windows on a single run of that form at the end of the table, however many classes there are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LeafValues {
    pub(super) width: usize,
    pub(super) table: Vec<f64>,
    /// Where each leaf's values start in the table. Empty if each has only one.
    pub(super) starts: Vec<u32>,
}

impl LeafValues {
    #[inline(always)]
    pub fn of(&self, leaf: usize) -> &[f64] {
        let start = if self.width == 1 { leaf } else { self.starts[leaf] as usize };
        &self.table[start..][..self.width]
    }

    /// The position of the leaf's only value that is not zero, if that is a one. It has several.
    #[inline(always)]
    pub fn only_class(&self, leaf: usize) -> Option<usize> {
        let class = self.table.len() - self.width - self.starts[leaf] as usize;
        (class < self.width).then_some(class)
    }

    pub(super) fn n_bytes(&self) -> usize {
        size_of_val(&*self.table) + size_of_val(&*self.starts)
    }

    #[inline]
    pub(super) fn push(&mut self, values: &[f64]) {
        self.width = values.len();
        if let [value] = values {
            return self.table.push(*value);
        }
        match only_nonzero(values, |value| value.to_bits() != 0) {
            Some((class, 1.0)) => self.starts.push(class as u32),
            _ => {
                self.starts.push(MIXED);
                self.table.extend_from_slice(values);
            }
        }
    }

    pub(super) fn append(&mut self, later: Self) {
        self.width = self.width.max(later.width);
        self.table.extend(later.table);
        self.starts.extend(later.starts);
    }

    /// Call once, after the last leaf.
    pub(super) fn finish(&mut self) -> Result<()> {
        if self.starts.is_empty() {
            return Ok(());
        }
        let the_one = self.table.len() + self.width - 1;
        require!(the_one < MIXED as usize, "the tree's leaves have too many values");
        self.table.reserve_exact(2 * self.width - 1);
        self.table.resize(the_one + self.width, 0.0);
        self.table[the_one] = 1.0;
        let mut next = 0;
        for start in &mut self.starts {
            let is_mixed = *start == MIXED;
            *start = if is_mixed { next as u32 } else { the_one as u32 - *start };
            next += usize::from(is_mixed) * self.width;
        }
        Ok(())
    }

    pub(super) fn are_complete(&self, n_leaves: usize) -> bool {
        let fits = |&start: &u32| self.table.len().saturating_sub(start as usize) >= self.width;
        let ends_with_run = || {
            let run = self.table.iter().rev().take(2 * self.width - 1).copied();
            run.eq((1..2 * self.width).map(|at| f64::from(at == self.width)))
        };
        match self.width {
            1 => self.table.len() == n_leaves && self.starts.is_empty(),
            0 => false,
            _ => self.starts.len() == n_leaves && self.starts.iter().all(fits) && ends_with_run(),
        }
    }
}
