//! Gini impurity of two classes: the commonest case, whose sums fit in registers.

use std::f64::consts::SQRT_2;

use super::{ClassFormula, Impurity};
use crate::criterion::fixed::larger;
use crate::criterion::sum::{Sum, sum_by_field};
use crate::criterion::summing::{Formula, SummingCursor};
use crate::criterion::weights::{Units, Weight};
use crate::criterion::{Predictions, Ratio, Scores};

/// Labels are 0 or 1.
#[derive(Clone)]
pub struct TwoClasses<W: Weight> {
    units: W::Units,
    /// The node's weight in each class.
    node: [f64; 2],
    half_weight: f64,
}

/// The mass of some rows, and of those among them whose label is 1.
#[derive(Clone, Copy, Default)]
pub struct TwoMasses<M> {
    all: M,
    ones: M,
}

sum_by_field!([M: Sum] TwoMasses<M>: all, ones);

impl<M: Sum> TwoMasses<M> {
    #[inline]
    fn of_row(label: u8, mass: M) -> Self {
        Self {
            all: mass,
            ones: std::hint::select_unpredictable(label & 1 == 1, mass, M::default()),
        }
    }

    #[inline]
    fn of_group(group: &[M]) -> Self {
        Self { all: group[0] + group[1], ones: group[1] }
    }
}

impl<W: Weight> TwoClasses<W> {
    #[inline]
    fn new(units: W::Units, TwoMasses { all, ones }: TwoMasses<W::Mass>) -> Self {
        let node = [all - ones, ones].map(|mass| W::total(mass, &units));
        Self { units, node, half_weight: W::total(all, &units) / 2.0 }
    }

    /// The weight of label 1 on the left beyond its share, times the node's weight; and the
    /// product of the two sides' weights.
    #[inline]
    fn imbalance_and_pairs(&self, sides: [TwoMasses<W::Mass>; 2]) -> [f64; 2] {
        let weight = |mass| W::total(mass, &self.units);
        let [left, right] = sides.map(|side| [weight(side.all - side.ones), weight(side.ones)]);
        [left[1] * right[0] - left[0] * right[1], (left[0] + left[1]) * (right[0] + right[1])]
    }
}

impl<W: Weight> ClassFormula<W> for TwoClasses<W> {
    type Label = u8;
    type Masses = [W::Mass; 2];
    type Kept = ();

    const N_CLASSES: Option<usize> = Some(2);

    fn label(label: u32) -> u8 {
        label as u8
    }

    #[inline]
    fn weigh(_: usize, rows: impl Iterator<Item = Self::Sample>) -> [W::Mass; 2] {
        let masses = rows.map(|(label, weight)| TwoMasses::of_row(label, W::mass(weight)));
        let TwoMasses { all, ones } = masses.fold(TwoMasses::default(), |sum, row| sum + row);
        [all - ones, ones]
    }

    fn drop_absent(_: &mut [W::Mass; 2]) {}

    #[inline]
    fn kept_labels((): &()) -> Option<&[u32]> {
        None
    }

    #[inline]
    fn cursor(_: Impurity, _: f64, units: W::Units, masses: &[W::Mass]) -> SummingCursor<Self> {
        let node = TwoMasses::of_group(masses);
        SummingCursor::new(Self::new(units, node), node)
    }
}

impl<W: Weight> Formula for TwoClasses<W> {
    type Sample = (u8, W::Scaled);
    type Cell = W::Mass;
    type Sums = TwoMasses<W::Mass>;

    #[inline]
    fn take_row(&mut self, (label, weight): Self::Sample) -> Self::Sums {
        TwoMasses::of_row(label, W::mass(weight))
    }

    #[inline]
    fn take_group(&mut self, group: &[W::Mass]) -> Self::Sums {
        TwoMasses::of_group(group)
    }

    fn remainder(&self, right: Self::Sums) -> Self {
        Self::new(self.units, right)
    }

    fn rows(side: Self::Sums) -> u32 {
        W::rows(side.all)
    }

    fn weight(&self, side: Self::Sums) -> f64 {
        self.units.undo(W::total(side.all, &self.units))
    }

    fn node_loss(&self) -> f64 {
        self.node[0] * self.node[1] / self.half_weight
    }

    fn exponent(&self) -> i32 {
        self.units.exponent()
    }

    #[inline]
    fn ceiling(&self, sides: [Self::Sums; 2]) -> Ratio {
        let [imbalance, pairs] = self.imbalance_and_pairs(sides);
        Ratio(imbalance * imbalance, pairs * self.half_weight)
    }

    /// The gain is convex in the weight taken of each class, so it peaks where each is all of
    /// the bin's or none.
    #[inline]
    fn bound(&self, [left, right]: [Self::Sums; 2], bin: &[W::Mass], enough: f64) -> f64 {
        let taking = |zeros, ones| {
            let taken = TwoMasses::of_group(&[zeros, ones]);
            [left + taken, right - taken]
        };
        let none = W::Mass::default();
        let [before, after, with_zeros, with_ones] =
            [[left, right], taking(bin[0], bin[1]), taking(bin[0], none), taking(none, bin[1])];
        // Quicker: the greatest imbalance over the fewest pairs, wherever each is.
        let imbalance = |sides| self.imbalance_and_pairs(sides)[0];
        let greatest = larger(imbalance(with_ones), -imbalance(with_zeros));
        let [first, last] = [before, after].map(|sides| self.imbalance_and_pairs(sides)[1]);
        let quick = greatest * greatest / (-larger(-first, -last) * self.half_weight);
        if quick < enough {
            return quick;
        }
        // An empty side gives 0/0, which `larger` passes over.
        let corners = [before, after, with_zeros, with_ones];
        corners.into_iter().fold(0.0, |bound, sides| larger(self.gain(sides), bound))
    }

    fn has_squared_loss(&self) -> bool {
        true
    }

    fn predictions(&self, sides: [Self::Sums; 2]) -> Predictions {
        let weight = |mass| W::total(mass, &self.units);
        Predictions::probabilities(sides.map(|side| weight(side.ones) / weight(side.all)))
    }

    /// The Gini gain is twice the fall in the label's squared error.
    #[inline]
    fn add_scores(&self, _: Self::Sums, samples: &[Self::Sample], scores: &mut Scores) -> bool {
        let per_weight = SQRT_2 / (2.0 * self.half_weight);
        let of_label = [-self.node[1] * per_weight, self.node[0] * per_weight];
        let weight = |sample: &Self::Sample| W::total(W::mass(sample.1), &self.units);
        let score = |sample: &Self::Sample| weight(sample) * of_label[usize::from(sample.0 & 1)];
        scores.series.extend(samples.iter().map(score));
        scores.set_weights::<W>(samples.iter().map(weight));
        true
    }
}
