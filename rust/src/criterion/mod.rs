//! Impurity measures. They see targets and weights, and never a column.
//!
//! A node's *loss* is its impurity times its weight, and a cut's *gain* is the loss that it
//! removes. Every sum over rows is a sum of integers, so it is the same in any order and a
//! part can be subtracted from the whole without error.

mod additive;
mod agreement;
mod around_bin;
mod classes;
mod cursor;
mod divergence;
mod fixed;
mod groups;
mod impurity;
mod moments;
mod outputs;
mod poisson;
mod predictions;
mod quantile;
mod scores;
mod squared_error;
mod two_classes;
mod weighted_classes;
mod weighted_squared_error;

pub use additive::{Additive, GroupCursor, add_cells, merged};
pub use agreement::{Agreement, Ballot, Tally, Vote};
pub use classes::Classes;
pub use cursor::{Cursor, Ratio};
pub use divergence::divergence;
pub use fixed::{Fixed, NARROW, Radix, WIDE, fits_narrow};
pub use groups::{Groups, RowGroups, SummedGroups};
pub use impurity::{Entropy, Gini};
pub use outputs::Outputs;
pub use poisson::Poisson;
pub use predictions::Predictions;
pub use quantile::{Pinball, Quantile};
pub use scores::Scores;
pub use squared_error::SquaredError;
pub use two_classes::TwoClasses;
pub use weighted_classes::WeightedClasses;
pub use weighted_squared_error::WeightedSquaredError;

use crate::wire::Wire;

/// A way to describe a set of rows, and to score cuts through it.
pub trait Criterion: Sync {
    /// A row's target and weight, as given.
    type Target: Copy + Send + Sync + Wire;
    /// What a [`Summary`] holds for this criterion alone.
    type Detail: Send + Sync;
    /// A row as a cursor takes it.
    type Sample: Copy + Send + Sync;
    type Cursor: Cursor<Sample = Self::Sample>;

    fn target(&self, row: usize) -> Self::Target;

    fn summarize(&self, targets: &impl Blocks<Self::Target>) -> Summary<Self::Detail>;

    /// Appends what the node predicts.
    fn push_value(&self, node: &Summary<Self::Detail>, values: &mut Vec<f64>);

    /// Appends the rows in each class, if the node's values do not tell.
    fn push_class_counts(&self, _node: &Summary<Self::Detail>, _counts: &mut Vec<u32>) {}

    /// How many kinds of [`Self::outcomes`] there are.
    fn n_outcomes(&self) -> usize {
        1
    }

    /// A row of the node as numbers from -1 to 1, by which levels are told apart: an indicator
    /// of its class, or how its target deviates. Each comes with its kind; the rest are zero.
    fn outcomes(
        &self,
        node: &Summary<Self::Detail>,
        target: Self::Target,
    ) -> impl IntoIterator<Item = (usize, f64)>;

    /// About the most memory that summarising and measuring a node takes for each row.
    fn bytes_per_row(&self) -> usize {
        size_of::<Self::Sample>()
    }

    /// A power of two near the node's impurity, which itself may overflow or underflow.
    fn exponent(&self, _node: &Summary<Self::Detail>) -> i32 {
        0
    }

    /// Replaces `samples` with one for each of the node's `targets`, and returns a cursor
    /// with all of them on its right. The node is not pure.
    fn measure(
        &self,
        node: &Summary<Self::Detail>,
        targets: &[Self::Target],
        samples: &mut Vec<Self::Sample>,
    ) -> Self::Cursor;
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

impl<D> Summary<D> {
    fn map<E>(self, convert: impl FnOnce(D) -> E) -> Summary<E> {
        let Self { n_rows, weight, impurity, is_pure, detail } = self;
        Summary { n_rows, weight, impurity, is_pure, detail: convert(detail) }
    }
}

/// A node's targets, which may be held in several blocks, or even on several machines.
pub trait Blocks<T> {
    /// Merges the results of `measure` on each block, in order.
    fn reduce<A: Send + Wire>(
        &self,
        measure: impl Fn(&[T]) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> A;

    /// `convert` of every target, in one list.
    fn collect<A: Send + Wire>(&self, convert: impl Fn(&T) -> A + Sync) -> Vec<A> {
        let join = |mut all: Vec<A>, more| {
            all.extend(more);
            all
        };
        self.reduce(|block| block.iter().map(&convert).collect(), join)
    }
}

impl<T> Blocks<T> for Vec<T> {
    #[inline]
    fn reduce<A: Send + Wire>(
        &self,
        measure: impl Fn(&[T]) -> A + Sync,
        _: impl Fn(A, A) -> A + Sync,
    ) -> A {
        measure(self)
    }
}
