//! Gini impurity and entropy as functions of the weight in each class, and bounds on their gains.

use std::f64::consts::{LN_2, LOG2_E};

use crate::criterion::Ratio;
use crate::criterion::fixed::{ROUNDING, larger};
use crate::divergence::divergence_ceiling;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Impurity {
    Gini,
    /// In bits.
    Entropy,
}

impl Impurity {
    /// Up to this many classes, their scores bound a column faster than it can be scanned.
    pub(super) fn most_scored_classes(self) -> usize {
        match self {
            Self::Gini => 7,
            // Its bound is Pearson's chi-squared, which is about twice the gain and rules less out.
            Self::Entropy => 3,
        }
    }

    /// A cut gains at most the sum, over the classes, of the fall in squared error of the class's
    /// indicator divided by this function of its share. For Gini impurity it gains just that.
    pub fn spread(self, share: f64) -> f64 {
        match self {
            Self::Gini => 1.0,
            Self::Entropy => share * LN_2,
        }
    }

    /// The impurity times the total weight. No step subtracts nearly equal numbers, so the
    /// result is precise however nearly pure the node is.
    #[inline]
    pub fn loss(self, weights: impl Iterator<Item = f64> + Clone) -> Ratio {
        match self {
            Self::Gini => gini_loss(weights),
            Self::Entropy => entropy_loss(weights),
        }
    }

    /// At least the gain of a cut that has these weights of each class on its left and right.
    /// It takes no logarithm.
    #[inline]
    pub(super) fn gain_ceiling(
        self,
        node_loss: f64,
        classes: impl Iterator<Item = [f64; 2]> + Clone,
    ) -> Ratio {
        let side = |side: usize| classes.clone().map(move |class| class[side]);
        if self == Self::Gini {
            return gain_leaving(node_loss, gini_loss(side(0)), gini_loss(side(1)));
        }
        let sides: [f64; 2] = [side(0).sum(), side(1).sum()];
        let inverse = (sides[0] + sides[1]).recip();
        let shares = sides.map(|side| side * inverse);
        let of_class = |[left, right]: [f64; 2]| {
            let (total, excess) = (left + right, left * shares[1] - right * shares[0]);
            divergence_ceiling(total * shares[0], excess)
                + divergence_ceiling(total * shares[1], -excess)
        };
        Ratio(classes.map(of_class).sum(), LN_2)
    }

    /// Bounds the gain of a cut inside a bin, from each class's weight `[before, in, after]` it.
    #[inline]
    pub(super) fn bound_by_class(self, classes: impl Iterator<Item = [f64; 3]> + Clone) -> f64 {
        match self {
            Self::Gini => sum_of_peaks(classes, gini_part),
            Self::Entropy => sum_of_peaks(classes, entropy_part),
        }
    }
}

/// A class's `part` of the gain depends on how much of it, and of all the others, the cut takes
/// from the bin. Being convex, it is greatest when each of those is everything or nothing.
fn sum_of_peaks(
    classes: impl Iterator<Item = [f64; 3]> + Clone,
    part: impl Fn([f64; 2], [f64; 2]) -> f64,
) -> f64 {
    let sum = |a: [f64; 3], b: [f64; 3]| [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
    let extremes = |[before, bin, after]: [f64; 3]| [[before, bin + after], [before + bin, after]];
    let all = classes.clone().fold([0.0; 3], sum);
    let mut bound = 0.0;
    for (class, own) in classes.clone().enumerate() {
        // Subtracting a dominant class from the total would lose the others to rounding.
        let others = if (0..3).any(|at| own[at] > 0.999 * all[at]) {
            let others = classes.clone().enumerate().filter(|(other, _)| *other != class);
            others.map(|(_, weights)| weights).fold([0.0; 3], sum)
        } else {
            [all[0] - own[0], all[1] - own[1], all[2] - own[2]]
        };
        let corners = extremes(own).map(|own| extremes(others).map(|others| part(own, others)));
        bound += corners.as_flattened().iter().copied().fold(0.0, larger);
    }
    bound
}

/// The gain of a cut that leaves these two losses.
#[inline]
pub fn gain_leaving(node_loss: f64, Ratio(a, b): Ratio, Ratio(c, d): Ratio) -> Ratio {
    Ratio(node_loss * (b * d) - (a * d + c * b), b * d)
}

#[inline]
fn gini_loss(weights: impl Iterator<Item = f64>) -> Ratio {
    let (mut total, mut unlike_pairs) = (0.0, 0.0);
    for weight in weights {
        unlike_pairs += weight * total;
        total += weight;
    }
    Ratio(2.0 * unlike_pairs, if total > 0.0 { total } else { 1.0 })
}

fn entropy_loss(weights: impl Iterator<Item = f64> + Clone) -> Ratio {
    let (heaviest, rest) = weights.clone().fold((0.0, 0.0), |(heaviest, rest), weight| {
        if weight > heaviest { (weight, rest + heaviest) } else { (heaviest, rest + weight) }
    });
    let total = heaviest + rest;
    let surprise = |weight: f64| {
        // The logarithm of a ratio near one would lose the light classes.
        let is_dominant = weight == heaviest && rest < heaviest / 16.0;
        if is_dominant { (rest / heaviest).ln_1p() } else { (total / weight).ln() }
    };
    let present = weights.filter(|&weight| weight > 0.0);
    let nats: f64 = present.map(|weight| weight * surprise(weight)).sum();
    // Adding zero turns the empty sum, which is -0.0, into 0.0.
    Ratio(nats * LOG2_E + 0.0, 1.0)
}

/// One class's part of a cut's Gini gain, from its weight and the other classes' on each side.
#[inline]
fn gini_part(own: [f64; 2], others: [f64; 2]) -> f64 {
    let [left, right] = [own[0] + others[0], own[1] + others[1]];
    let imbalance = own[0] * others[1] - own[1] * others[0];
    imbalance * imbalance / larger(left * right * (left + right), f64::MIN_POSITIVE)
}

/// The same for entropy, with room for rounding.
#[inline]
fn entropy_part(own: [f64; 2], others: [f64; 2]) -> f64 {
    let total = own[0] + own[1] + others[0] + others[1];
    let share = (own[0] + own[1]) / total;
    let divergence = |side: usize| {
        let (found, expected) = (own[side], share * (own[side] + others[side]));
        // The linear part cancels over the classes, and keeps each one's part small.
        expected - found + if found > 0.0 { found * (found / expected).ln() } else { 0.0 }
    };
    (divergence(0) + divergence(1)) * LOG2_E + total * ROUNDING
}
