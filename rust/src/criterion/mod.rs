//! Impurity measures. They see targets and weights, and never a column.
//!
//! A node's *loss* is its impurity times its weight, and a cut's *gain* is the loss that it
//! removes. Every sum over rows is a sum of integers, so it is the same in any order and a
//! part can be subtracted from the whole without error.
//!
//! A [`Criterion`] summarises a node and gives a [`Cursor`] to score its cuts. One that needs only
//! sums is [`Additive`], and supplies just a formula to the cursor in `summing`. The kind of
//! [`Weight`] is a type parameter of each formula.

mod additive;
mod agreement;
mod classes;
mod cursor;
mod fixed;
mod groups;
mod many_outputs;
mod numbers;
mod outputs;
mod passes;
mod predictions;
mod quantile;
mod scores;
mod sum;
mod summing;
mod weights;

pub use additive::Additive;
pub use agreement::{Agreement, Ballot, Tally, Vote};
pub use classes::{Classes, Impurity, ManyClasses, TwoClasses, counted_entropy};
pub use cursor::{Cursor, LossFloors, LossShape, Ratio, least};
pub use fixed::{Fixed, NARROW, Radix, WIDE, exponent_above, fits_narrow, power_of_two};
pub use groups::{Groups, RowGroups, SummedGroups};
pub use many_outputs::{Indicators, LaneGroups, Lanes, ManyOutputs};
pub use numbers::{Numbers, Poisson, SquaredError};
pub use outputs::Outputs;
pub use passes::{Blocks, Extent, Passes, in_order};
pub use predictions::Predictions;
pub use quantile::{Intervals, Pinball, Quantile};
pub use scores::{LaneBlock, LaneScores, Scores};
pub use sum::{add_cells, merged};
pub use summing::GroupCursor;
pub use weights::{Count, One, Real, Weight};

/// A way to describe a set of rows, and to score cuts through it.
pub trait Criterion: Sync {
    /// A row's target and weight, as given.
    type Target: Copy + Send + Sync;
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

    /// What a row shows about its level of a category, when deciding whether levels differ: an
    /// indicator of its class, or its target's deviation, from -1 to 1. Each number comes with
    /// its kind, such as the class. Kinds that are left out are zero.
    fn outcomes(
        &self,
        node: &Summary<Self::Detail>,
        target: Self::Target,
    ) -> impl IntoIterator<Item = (usize, f64)>;

    /// The row's class, which is one of the outcomes, if it has just one.
    fn class(&self, _target: Self::Target) -> Option<u32> {
        None
    }

    /// Whether its cursors give [`Scores`] whose fall in squared error is the gain itself.
    fn has_exact_scores(&self) -> bool {
        false
    }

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

impl<D> Summary<Vec<Summary<D>>> {
    /// The summary of several `outputs`, whose impurity is the mean of theirs.
    fn of_outputs(outputs: Vec<Summary<D>>) -> Self {
        Self {
            n_rows: outputs[0].n_rows,
            weight: outputs[0].weight,
            impurity: outputs.iter().map(|output| output.impurity / outputs.len() as f64).sum(),
            is_pure: outputs.iter().all(|output| output.is_pure),
            detail: outputs,
        }
    }
}
