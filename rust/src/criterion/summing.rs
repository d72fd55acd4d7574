//! The cursor of every additive criterion. It keeps the sums of the rows on its left, and a
//! [`Formula`] turns the two sides' sums into a gain.

use super::sum::Sum;
use super::{Cursor, LossShape, Predictions, Ratio, Scores};

/// How one criterion scores the cuts of one node.
///
/// `sides` are always the sums on the left and on the right. A method that is not described
/// here does what the [`Cursor`] method of the same name does.
pub trait Formula: Clone + Send + Sync {
    type Sample: Copy + Send + Sync;
    /// A histogram's bin, or a level, is a slice of these.
    type Cell: Sum;
    type Sums: Sum;

    const SPLITS_WITHOUT_GAIN: bool = true;
    const TAKES_RUNS: bool = false;

    /// Returns the sums of a row that is moving left. A formula that keeps more than its
    /// `Sums`, such as a count for each class, follows the cursor in this method and the next four.
    fn take_row(&mut self, sample: Self::Sample) -> Self::Sums;

    #[inline]
    fn take_rows(&mut self, samples: impl ExactSizeIterator<Item = Self::Sample>) -> Self::Sums {
        samples.fold(Self::Sums::default(), |sums, sample| sums + self.take_row(sample))
    }

    fn take_group(&mut self, group: &[Self::Cell]) -> Self::Sums;

    fn rewind(&mut self) {}

    fn mirror(&mut self) {}

    /// The formula for a node of just the rows on the `right`.
    fn remainder(&self, _right: Self::Sums) -> Self {
        self.clone()
    }

    fn rows(side: Self::Sums) -> u32;

    /// In the caller's units.
    fn weight(&self, side: Self::Sums) -> f64;

    fn node_loss(&self) -> f64;

    fn exponent(&self) -> i32 {
        0
    }

    fn ceiling(&self, sides: [Self::Sums; 2]) -> Ratio;

    #[inline]
    fn gain(&self, sides: [Self::Sums; 2]) -> f64 {
        self.ceiling(sides).value()
    }

    /// See [`GroupCursor::bound`]. The bin's rows are among those on the right.
    fn bound(&self, sides: [Self::Sums; 2], bin: &[Self::Cell], enough: f64) -> f64;

    fn predictions(&self, sides: [Self::Sums; 2]) -> Predictions;

    fn push_profile(&self, sides: [Self::Sums; 2], profile: &mut Vec<f64>) {
        profile.push(self.predictions(sides).deviations[0]);
    }

    fn has_squared_loss(&self) -> bool {
        false
    }

    fn push_point(&self, _left: Self::Sums, _point: &mut Vec<f64>) -> Option<LossShape> {
        None
    }

    fn is_reversed(&self, _sides: [Self::Sums; 2]) -> bool {
        false
    }

    fn can_be_leaf(&self, _side: Self::Sums) -> bool {
        true
    }

    fn add_scores(&self, _node: Self::Sums, _: &[Self::Sample], _: &mut Scores) -> bool {
        false
    }

    fn add_labels(&self, _node: Self::Sums, _: &[Self::Sample], _: &mut Scores) -> bool {
        false
    }
}

/// A cursor that can take a summed group of rows at once.
pub trait GroupCursor: Cursor {
    type Cell;

    fn take_group(&mut self, group: &[Self::Cell]);

    /// At least the gain of any cut that takes some, all or none of `bin` to the left.
    /// A quick, loose bound may be returned if it is already below `enough`.
    fn bound(&self, bin: &[Self::Cell], enough: f64) -> f64;
}

#[derive(Clone)]
pub struct SummingCursor<F: Formula> {
    formula: F,
    node: F::Sums,
    left: F::Sums,
}

impl<F: Formula> SummingCursor<F> {
    /// All of the `node`'s rows start on the right.
    #[inline]
    pub fn new(formula: F, node: F::Sums) -> Self {
        Self { formula, node, left: F::Sums::default() }
    }

    #[inline]
    fn sides(&self) -> [F::Sums; 2] {
        [self.left, self.node - self.left]
    }
}

impl<F: Formula> Cursor for SummingCursor<F> {
    type Sample = F::Sample;

    const SPLITS_WITHOUT_GAIN: bool = F::SPLITS_WITHOUT_GAIN;
    const TAKES_RUNS: bool = F::TAKES_RUNS;

    #[inline]
    fn rewind(&mut self) {
        self.formula.rewind();
        self.left = F::Sums::default();
    }

    #[inline(always)]
    fn take_row(&mut self, sample: F::Sample) {
        self.left += self.formula.take_row(sample);
    }

    #[inline]
    fn take_rows(&mut self, samples: impl ExactSizeIterator<Item = F::Sample>) {
        self.left += self.formula.take_rows(samples);
    }

    #[inline]
    fn mirror(&mut self) {
        self.formula.mirror();
        self.left = self.node - self.left;
    }

    fn remainder(&self) -> Self {
        let right = self.node - self.left;
        Self::new(self.formula.remainder(right), right)
    }

    #[inline]
    fn rows(&self) -> [usize; 2] {
        self.sides().map(|side| F::rows(side) as usize)
    }

    #[inline]
    fn weights(&self) -> [f64; 2] {
        self.sides().map(|side| self.formula.weight(side))
    }

    fn predictions(&self) -> Predictions {
        self.formula.predictions(self.sides())
    }

    fn push_profile(&self, profile: &mut Vec<f64>) -> bool {
        self.formula.push_profile(self.sides(), profile);
        true
    }

    fn has_squared_loss(&self) -> bool {
        self.formula.has_squared_loss()
    }

    fn push_point(&self, point: &mut Vec<f64>) -> Option<LossShape> {
        self.formula.push_point(self.left, point)
    }

    #[inline]
    fn is_reversed(&self) -> bool {
        self.formula.is_reversed(self.sides())
    }

    #[inline]
    fn is_valid(&self) -> bool {
        self.sides().iter().all(|&side| self.formula.can_be_leaf(side))
    }

    fn node_loss(&self) -> f64 {
        self.formula.node_loss()
    }

    fn exponent(&self) -> i32 {
        self.formula.exponent()
    }

    #[inline(always)]
    fn ceiling(&self) -> Ratio {
        self.formula.ceiling(self.sides())
    }

    #[inline]
    fn gain(&mut self) -> f64 {
        self.formula.gain(self.sides())
    }

    #[inline]
    fn add_scores(&self, samples: &[F::Sample], scores: &mut Scores) -> bool {
        self.formula.add_scores(self.node, samples, scores)
    }

    #[inline]
    fn add_labels(&self, samples: &[F::Sample], scores: &mut Scores) -> bool {
        self.formula.add_labels(self.node, samples, scores)
    }
}

impl<F: Formula> GroupCursor for SummingCursor<F> {
    type Cell = F::Cell;

    #[inline(always)]
    fn take_group(&mut self, group: &[F::Cell]) {
        self.left += self.formula.take_group(group);
    }

    #[inline]
    fn bound(&self, bin: &[F::Cell], enough: f64) -> f64 {
        self.formula.bound(self.sides(), bin, enough)
    }
}
