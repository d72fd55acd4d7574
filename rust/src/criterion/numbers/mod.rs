//! Regression whose leaves predict a mean: by squared error, or by Poisson deviance.

mod around_bin;
mod moments;
mod poisson;
mod squared_error;
mod sums;

use std::marker::PhantomData;

pub use moments::Centring;
use moments::Moments;
pub use poisson::{Deviance, Poisson};
pub use squared_error::SquaredError;
pub use sums::NumberWeight;
use sums::{DeviationSums, Scale};

use super::fixed::Limbs;
use super::summing::{Formula, SummingCursor};
use super::{Additive, Blocks, Criterion, Passes, Summary};

/// `F` is [`SquaredError`] or [`Poisson`].
pub struct Numbers<'a, W, F> {
    targets: &'a [f64],
    weights: Option<&'a [f64]>,
    formula: PhantomData<(W, F)>,
}

/// A formula that needs only the rows' weighted deviations from a centre.
pub trait NumberFormula<W: NumberWeight>:
    Formula<Sample = W::Sums, Cell = W::Sums, Sums = W::Sums>
{
    /// Multiplying the targets by a factor multiplies the loss by this power of it.
    const DEGREE: i32;

    /// Puts this formula's impurity in place of the `node`'s variance.
    #[inline]
    fn set_impurity<L: Limbs, P: Passes<(f64, W), [L; 2]>>(
        _node: &mut Summary<Moments>,
        _rows: &mut P,
    ) -> Result<(), P::Pending> {
        Ok(())
    }

    /// Whether sums in the units of an `ancestor` are precise enough for the `node`.
    fn can_inherit(ancestor: &Moments, node: &Moments) -> bool {
        ancestor.suit(node)
    }

    /// For a `node` whose rows have this `total` under the `scale`.
    fn new(node: &Moments, scale: &Scale, total: W::Sums) -> Self;
}

impl<'a, W, F> Numbers<'a, W, F> {
    pub fn new(targets: &'a [f64], weights: Option<&'a [f64]>) -> Self {
        Self { targets, weights, formula: PhantomData }
    }
}

impl<W: NumberWeight, F: NumberFormula<W>> Criterion for Numbers<'_, W, F> {
    type Target = (f64, W);
    type Detail = Moments;
    type Sample = W::Sums;
    type Cursor = SummingCursor<F>;

    #[inline]
    fn target(&self, row: usize) -> (f64, W) {
        (self.targets[row], W::of_row(self.weights, row))
    }

    #[inline]
    fn summarize(&self, targets: &impl Blocks<(f64, W)>) -> Summary<Moments> {
        self.summarize_at_hand(targets)
    }

    #[inline]
    fn outcomes(
        &self,
        node: &Summary<Moments>,
        (target, _): (f64, W),
    ) -> impl IntoIterator<Item = (usize, f64)> {
        [(0, node.detail.centring.deviation(target))]
    }

    fn push_value(&self, node: &Summary<Moments>, values: &mut Vec<f64>) {
        values.push(node.detail.mean);
    }

    fn has_exact_scores(&self) -> bool {
        F::DEGREE == 2
    }

    fn exponent(&self, node: &Summary<Moments>) -> i32 {
        F::DEGREE * node.detail.centring.exponent
    }

    #[inline(always)]
    fn measure(
        &self,
        node: &Summary<Moments>,
        targets: &[(f64, W)],
        samples: &mut Vec<W::Sums>,
    ) -> Self::Cursor {
        let scale = self.scale(node);
        self.sample_all(&scale, targets, samples);
        let total = samples.iter().fold(W::Sums::default(), |total, &sample| total + sample);
        self.cursor(node, &scale, &[total])
    }
}

impl<W: NumberWeight, F: NumberFormula<W>> Additive for Numbers<'_, W, F> {
    type Totals = [W::Limbs; 2];
    type Scale = Scale;
    type Cell = W::Sums;

    #[inline]
    fn summarize_in_passes<P: Passes<(f64, W), Self::Totals>>(
        &self,
        rows: &mut P,
    ) -> Result<Summary<Moments>, P::Pending> {
        let mut node = Moments::summarize(rows)?;
        F::set_impurity(&mut node, rows)?;
        Ok(node)
    }

    #[inline]
    fn scale(&self, node: &Summary<Moments>) -> Scale {
        W::Sums::scale(node)
    }

    fn can_inherit(&self, scale: &Scale, node: &Summary<Moments>) -> bool {
        F::can_inherit(&scale.moments, &node.detail)
    }

    #[inline]
    fn sample(&self, scale: &Scale, (target, weight): (f64, W)) -> W::Sums {
        W::Sums::of_row(scale, target, weight.value())
    }

    fn width(&self) -> usize {
        1
    }

    #[inline]
    fn tally(&self, cells: &mut [W::Sums], start: usize, sample: W::Sums) {
        cells[start] += sample;
    }

    fn rows_in(&self, group: &[W::Sums]) -> usize {
        group[0].rows() as usize
    }

    #[inline]
    fn cursor(&self, node: &Summary<Moments>, scale: &Scale, totals: &[W::Sums]) -> Self::Cursor {
        SummingCursor::new(F::new(&node.detail, scale, totals[0]), totals[0])
    }
}
