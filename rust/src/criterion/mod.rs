//! Impurity measures. They see targets and weights, and never a column.
//!
//! A node's *loss* is its impurity times its weight, and a cut's *gain* is the loss that it
//! removes. Every sum over rows is a sum of integers, so it is the same in any order and a
//! part can be subtracted from the whole without error.

mod classes;
mod fixed;
mod impurity;
mod moments;
mod squared_error;
mod two_classes;
mod weighted_classes;
mod weighted_squared_error;

use std::ops::{AddAssign, SubAssign};

pub use classes::Classes;
pub use fixed::{NARROW, WIDE, fits_narrow};
pub use impurity::{Entropy, Gini};
pub use squared_error::SquaredError;
pub use two_classes::TwoClasses;
pub use weighted_classes::WeightedClasses;
pub use weighted_squared_error::WeightedSquaredError;

/// A way to describe a set of rows, and to score cuts through it.
pub trait Criterion: Sync {
    /// A row's target and weight, as given.
    type Target: Copy + Send + Sync;
    /// What a [`Summary`] holds for this criterion alone.
    type Detail: Send + Sync;
    /// The units in which a node's rows are turned into integers.
    type Scale: Clone + PartialEq + Send + Sync;
    /// A row in those units.
    type Sample: Copy + Send + Sync;
    /// A running sum. A group of rows is summed in [`Self::width`] of them.
    type Cell: Copy + Default + AddAssign + SubAssign + Send + Sync;
    type Cursor<'a>: Cursor<Sample = Self::Sample, Cell = Self::Cell>
    where
        Self: 'a;

    fn target(&self, row: usize) -> Self::Target;

    fn summarize(&self, targets: &impl Blocks<Self::Target>) -> Summary<Self::Detail>;

    /// Appends what the node predicts.
    fn push_value(&self, node: &Summary<Self::Detail>, values: &mut Vec<f64>);

    /// A power of two near the node's impurity, which itself may overflow or underflow.
    fn exponent(&self, _node: &Summary<Self::Detail>) -> i32 {
        0
    }

    fn scale(&self, node: &Summary<Self::Detail>) -> Self::Scale;

    /// Whether an ancestor's scale is still fine enough for this node.
    fn can_inherit(&self, scale: &Self::Scale, node: &Summary<Self::Detail>) -> bool;

    fn sample(&self, scale: &Self::Scale, target: Self::Target) -> Self::Sample;

    fn width(&self) -> usize;

    /// Adds a row to the group whose cells begin at `start`.
    fn tally(&self, cells: &mut [Self::Cell], start: usize, sample: Self::Sample);

    fn rows_in(&self, group: &[Self::Cell]) -> usize;

    /// A cursor with all of the node's rows, which sum to `totals`, on its right.
    fn cursor(
        &self,
        node: &Summary<Self::Detail>,
        scale: &Self::Scale,
        totals: &[Self::Cell],
    ) -> Self::Cursor<'_>;
}

/// A cut that moves through a node, taking rows from its right side to its left.
pub trait Cursor: Clone + Send + Sync {
    type Sample;
    type Cell;

    /// Whether [`Self::score`] is available.
    const HAS_SCORE: bool = false;

    /// A number for each row, with mean zero, whose squared error is the loss.
    fn score(&self, _sample: Self::Sample) -> f64 {
        f64::NAN
    }

    /// Puts every row back on the right.
    fn rewind(&mut self);

    fn take_row(&mut self, sample: Self::Sample);

    fn take_group(&mut self, group: &[Self::Cell]);

    /// The number of rows on the left and on the right.
    fn rows(&self) -> [usize; 2];

    /// The weight on the left and on the right.
    fn weights(&self) -> [f64; 2] {
        self.rows().map(|rows| f64::from(rows as u32))
    }

    fn node_loss(&self) -> f64;

    /// Losses and gains are in units of two to this power.
    fn exponent(&self) -> i32 {
        0
    }

    /// The gain of cutting here, with at least one row on each side.
    fn gain(&self) -> Ratio;

    /// At least the gain of any cut that takes some, all or none of `bin` to the left.
    /// The work stops at the first bound that is below `enough`.
    fn bound(&self, bin: &[Self::Cell], enough: f64) -> f64;
}

/// A quotient left undivided, since most are only compared. Its denominator is positive.
#[derive(Clone, Copy, Debug)]
pub struct Ratio(pub f64, pub f64);

impl Ratio {
    #[inline]
    pub fn exceeds(self, bar: f64) -> bool {
        self.0 > bar * self.1
    }

    #[inline]
    pub fn value(self) -> f64 {
        self.0 / self.1
    }
}

/// What a node's rows have in common.
#[derive(Clone, Debug)]
pub struct Summary<D> {
    pub n_rows: usize,
    pub weight: f64,
    pub impurity: f64,
    /// Whether all targets are equal. The impurity cannot tell, as it may underflow.
    pub is_pure: bool,
    pub detail: D,
}

/// A node's targets, which may be held in several blocks.
pub trait Blocks<T> {
    /// Merges the results of `measure` on each block.
    fn reduce<A: Send>(
        &self,
        measure: impl Fn(&[T]) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> A;
}

impl<T> Blocks<T> for Vec<T> {
    #[inline]
    fn reduce<A: Send>(
        &self,
        measure: impl Fn(&[T]) -> A + Sync,
        _: impl Fn(A, A) -> A + Sync,
    ) -> A {
        measure(self)
    }
}

/// Adds `part` to `cells`, element by element.
pub fn add_cells<T: Copy + AddAssign>(cells: &mut [T], part: &[T]) {
    for (cell, &extra) in cells.iter_mut().zip(part) {
        *cell += extra;
    }
}

/// The sum of two tallies.
pub fn merged<T: Copy + AddAssign>(mut cells: Vec<T>, part: Vec<T>) -> Vec<T> {
    add_cells(&mut cells, &part);
    cells
}
