//! A split's figures, from its children's.
//!
//! Its impurity is the mean of theirs, plus a term for how far apart their values are. That term
//! is also its gain, so nothing is found by subtracting nearly equal impurities.

use std::f64::consts::LOG2_E;

use libm::scalbn;

use super::{Header, Nodes};
use crate::divergence::divergence;

/// The impurities of the criteria whose values are weighted means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    /// Squared error. Also Gini impurity, which is the summed variance of the classes' indicators.
    Variance,
    Entropy,
    PoissonDeviance,
}

impl Measure {
    /// What one value adds to the impurity within two children that have these `shares` of the
    /// weight, in units of `2^exponent`. The right child's value exceeds the left's by `2 × half_gap`.
    #[inline]
    fn between(self, [left, right]: [f64; 2], mean: f64, half_gap: f64, exponent: i32) -> f64 {
        if half_gap == 0.0 {
            return 0.0;
        }
        if self == Self::Variance {
            let gap = scalbn(half_gap, 1 - exponent / 2);
            return scalbn((left * gap) * (right * gap), -(exponent % 2));
        }
        let gap = 2.0 * (half_gap / mean);
        let nats = left * divergence(-right * gap) + right * divergence(left * gap);
        scalbn(mean, -exponent) * nats * if self == Self::Entropy { LOG2_E } else { 1.0 }
    }
}

/// Gives each split its rows, and those of each class.
pub fn count_rows(all: &mut Nodes) {
    let Nodes { nodes, class_counts: counts, right_children, .. } = all;
    let width = counts.len() / nodes.len();
    for (id, [left, right]) in Nodes::upwards(right_children) {
        nodes[id].n_rows = nodes[left].n_rows + nodes[right].n_rows;
        for class in 0..width {
            counts[id * width + class] =
                counts[left * width + class].saturating_add(counts[right * width + class]);
        }
    }
}

/// Gives each split its weight, values, impurity and gain.
pub fn sum_figures(all: &mut Nodes, header: &Header, measure: Measure) {
    let Nodes { nodes, values, right_children, .. } = all;
    for (id, [left, right]) in Nodes::upwards(right_children) {
        nodes[id].weight = nodes[left].weight + nodes[right].weight;
    }
    let (width, n_outputs) = (values.len() / nodes.len(), header.n_outputs as f64);
    // What rounding took from the values of the splits that await their parent. Without it,
    // targets that are large beside their spread would give gaps with few correct digits.
    let (mut remainders, mut own) = (Vec::new(), vec![0.0; width]);
    for (id, children) in Nodes::upwards(right_children) {
        let shares = children.map(|child| nodes[child].weight / nodes[id].weight);
        let mut n_waiting = remainders.len();
        let starts = children.map(|child| {
            nodes[child].split.as_ref().map(|_| {
                n_waiting -= width;
                n_waiting
            })
        });
        let (mut between, mut gain) = (0.0, 0.0);
        for (at, own) in own.iter_mut().enumerate() {
            let sides = [0, 1].map(|side| Mean {
                value: values[children[side] * width + at],
                remainder: starts[side].map_or(0.0, |start| remainders[start + at]),
            });
            let (mean, half_gap) = Mean::of(sides, shares);
            (values[id * width + at], *own) = (mean.value, mean.remainder);
            between += measure.between(shares, mean.value, half_gap, 0);
            gain += measure.between(shares, mean.value, half_gap, header.gain_exponent);
        }
        remainders.truncate(n_waiting);
        remainders.extend(own.iter().copied());

        let within = [0, 1].map(|side| shares[side] * nodes[children[side]].impurity);
        nodes[id].impurity = within[0] + within[1] + between / n_outputs;
        let share_of_root = nodes[id].weight / nodes[0].weight;
        nodes[id].split.iter_mut().for_each(|split| split.gain = share_of_root * gain / n_outputs);
    }
}

#[derive(Clone, Copy)]
struct Mean {
    value: f64,
    remainder: f64,
}

impl Mean {
    /// The weighted mean of two, and half of the step from the left to the right. A whole step
    /// could overflow.
    #[inline]
    fn of([left, right]: [Self; 2], shares: [f64; 2]) -> (Self, f64) {
        let half_gap =
            (right.value / 2.0 - left.value / 2.0) + (right.remainder - left.remainder) / 2.0;
        // Starting from the heavier side keeps the step short, and so precise.
        let (start, share) =
            if shares[0] >= shares[1] { (left, shares[1]) } else { (right, -shares[0]) };
        let step = 2.0 * share * half_gap + start.remainder;
        let value = start.value + step;
        (Self { value, remainder: step - (value - start.value) }, half_gap)
    }
}
