//! Several outputs of numbers or of classes, summed a vector at a time.
//!
//! A *lane* holds one output's number, or the indicator of one class. Gini impurity is the squared
//! error of those indicators, and entropy their Poisson deviance, so two formulas serve all four.
//! A row's targets are read in place when it moves, so a node keeps nothing for each row and lane.

mod cursor;
mod lanes;
mod levels;
mod node;
mod scores;
mod summary;
mod sums;
mod vector;

use std::sync::Arc;

use cursor::VectorCursor;
pub use lanes::{Indicators, Lanes};
pub use levels::LaneGroups;
use node::Node;
use vector::LANES;

use super::fixed::fits_narrow;
use super::{Blocks, Criterion, Summary};

/// A float holds whole numbers with this many fewer bits than a limb of fixed point does.
const BITS_SHORT: u32 = 11;

#[derive(Clone, Copy)]
pub struct ManyOutputs<'a> {
    pub lanes: Lanes<'a>,
    pub n_outputs: usize,
    pub weights: Option<&'a [f64]>,
}

/// A row of the table, and its weight.
#[derive(Clone, Copy, Default)]
pub struct Row {
    index: u32,
    weight: f64,
}

impl ManyOutputs<'_> {
    /// With more classes than this, it is quicker to update only a row's own class in each output.
    pub const MOST_CLASSES: usize = 32;

    /// Whether its sums are precise enough for weights of this range.
    pub fn can_hold(n_rows: usize, lightest: f64, heaviest: f64) -> bool {
        fits_narrow(n_rows << BITS_SHORT, lightest, heaviest)
    }

    /// How many values a node predicts.
    #[inline]
    fn n_values(&self) -> usize {
        match self.lanes {
            Lanes::Numbers { .. } => self.n_outputs,
            Lanes::Classes(classes) => self.n_outputs * classes.n_classes,
        }
    }
}

impl<'a> Criterion for ManyOutputs<'a> {
    type Target = Row;
    type Detail = Node;
    /// With its weight in the node's units.
    type Sample = Row;
    type Cursor = VectorCursor<'a>;

    #[inline]
    fn target(&self, row: usize) -> Row {
        Row { index: row as u32, weight: self.weights.map_or(1.0, |weights| weights[row]) }
    }

    #[inline]
    fn summarize(&self, rows: &impl Blocks<Row>) -> Summary<Node> {
        self.summarize_rows(&rows.joined())
    }

    fn push_value(&self, node: &Summary<Node>, values: &mut Vec<f64>) {
        self.push_values(&node.detail, values);
    }

    fn push_class_counts(&self, node: &Summary<Node>, counts: &mut Vec<u32>) {
        self.push_counts(node, counts);
    }

    fn n_outcomes(&self) -> usize {
        self.n_values()
    }

    fn outcomes(&self, node: &Summary<Node>, row: Row) -> impl IntoIterator<Item = (usize, f64)> {
        (0..self.n_outputs).map(move |output| match (self.lanes, &node.detail) {
            (Lanes::Numbers { .. }, Node::Pure(_)) => (output, 0.0),
            (Lanes::Numbers { values, .. }, Node::Mixed(node)) => {
                let target = values[row.index as usize * self.n_outputs + output];
                (output, node.vectors[output / LANES].deviation(output % LANES, target))
            }
            (Lanes::Classes(classes), _) => {
                (output * classes.n_classes + classes.label(row.index, output), 1.0)
            }
        })
    }

    fn exponent(&self, node: &Summary<Node>) -> i32 {
        if let Node::Mixed(node) = &node.detail { node.exponent } else { 0 }
    }

    #[inline]
    fn measure(
        &self,
        node: &Summary<Node>,
        rows: &[Row],
        samples: &mut Vec<Row>,
    ) -> VectorCursor<'a> {
        let Node::Mixed(node) = &node.detail else { unreachable!("a pure node is not measured") };
        samples.clear();
        let scaled = |&row: &Row| Row { weight: node.grid.weights.apply(row.weight), ..row };
        samples.extend(rows.iter().map(scaled));
        VectorCursor::new(*self, Arc::clone(node))
    }
}
