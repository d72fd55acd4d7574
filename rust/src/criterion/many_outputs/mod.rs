//! Several outputs of numbers or of classes, summed a vector at a time.
//!
//! A *lane* holds one output's number, or the indicator of one class. Gini impurity is the squared
//! error of those indicators, and entropy their Poisson deviance, so two formulas serve all four.
//! A row's targets are read in place when it moves, so a node keeps nothing for each row and lane.

mod cursor;
mod lanes;
mod levels;
mod scores;
mod summary;
mod sums;

use cursor::VectorCursor;
pub use lanes::{Indicators, Lanes};
pub use levels::LaneGroups;
use summary::Node;

use super::fixed::fits_narrow;
use super::{Blocks, Criterion, Summary};
use crate::runtime::interrupt::checkpoint_at;

const LANES: usize = 8;
/// A float holds whole numbers with this many fewer bits than a limb of fixed point does.
const BITS_SHORT: u32 = 11;

#[derive(Clone, Copy)]
pub struct ManyOutputs<'a> {
    pub lanes: Lanes<'a>,
    pub n_outputs: usize,
    pub weights: Option<&'a [f64]>,
}

impl ManyOutputs<'_> {
    /// With more classes than this, it is quicker to update only a row's own class in each output.
    pub const MOST_CLASSES: usize = 32;

    /// Whether its sums are precise enough for weights of this range.
    pub fn can_hold(n_rows: usize, lightest: f64, heaviest: f64) -> bool {
        fits_narrow(n_rows << BITS_SHORT, lightest, heaviest)
    }

    /// Checks for Ctrl-C more often the more vectors a row has, since each row then takes longer.
    #[inline]
    fn checkpoint_after(&self, n_rows: usize) {
        checkpoint_at((n_rows + 1) * self.n_vectors().next_power_of_two() - 1);
    }

    #[inline]
    fn weight(&self, row: u32) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row as usize])
    }
}

impl<'a> Criterion for ManyOutputs<'a> {
    /// A row of the table.
    type Target = u32;
    type Detail = Node;
    type Sample = u32;
    type Cursor = VectorCursor<'a>;

    fn target(&self, row: usize) -> u32 {
        row as u32
    }

    fn summarize(&self, rows: &impl Blocks<u32>) -> Summary<Node> {
        self.summarize_rows(&rows.collect(|&row| row))
    }

    fn push_value(&self, node: &Summary<Node>, values: &mut Vec<f64>) {
        values.extend(&node.detail.values);
    }

    fn push_class_counts(&self, node: &Summary<Node>, counts: &mut Vec<u32>) {
        counts.extend(&node.detail.class_counts);
    }

    fn n_outcomes(&self) -> usize {
        match self.lanes {
            Lanes::Numbers { .. } => self.n_outputs,
            Lanes::Classes(classes) => self.n_outputs * classes.n_classes,
        }
    }

    fn outcomes(&self, node: &Summary<Node>, row: u32) -> impl IntoIterator<Item = (usize, f64)> {
        (0..self.n_outputs).map(move |output| match self.lanes {
            Lanes::Numbers { values, .. } => {
                let target = values[row as usize * self.n_outputs + output];
                (output, node.detail.scales[output / LANES].deviation(output % LANES, target))
            }
            Lanes::Classes(classes) => {
                (output * classes.n_classes + classes.label(row, output), 1.0)
            }
        })
    }

    fn exponent(&self, node: &Summary<Node>) -> i32 {
        node.detail.exponent
    }

    fn measure(
        &self,
        node: &Summary<Node>,
        rows: &[u32],
        samples: &mut Vec<u32>,
    ) -> VectorCursor<'a> {
        rows.clone_into(samples);
        VectorCursor::new(*self, &node.detail)
    }
}
