//! Pinball loss, of which absolute error is a multiple. It has no sums that could be binned.
//!
//! The cursor keeps one side's rows in a binary tree over the node's distinct targets, so a
//! row moves, and a side's quantile and loss are found, in logarithmic time.

use std::hint::select_unpredictable;
use std::ops::{Add, Sub};
use std::sync::Arc;

use super::fixed::{Fixed, WeightScale, larger};
use super::moments::Centring;
use super::{Blocks, Criterion, Cursor, Ratio, Summary};
use crate::data::Sorter;
use crate::params::RELATIVE_TOLERANCE;

/// A target above the prediction costs `level` per unit, and one below it `1 - level`.
#[derive(Clone, Copy, Debug)]
pub struct Pinball {
    pub level: f64,
    /// Losses are multiplied by two to this power.
    pub doublings: i32,
}

impl Pinball {
    pub const ABSOLUTE_ERROR: Self = Self { level: 0.5, doublings: 1 };

    fn cost(self, error: f64) -> f64 {
        larger(self.level * error, (self.level - 1.0) * error)
    }

    /// The least and the most weight that may lie at or below the quantile's edge.
    fn shares(self, weight: f64) -> [f64; 2] {
        [1.0 - RELATIVE_TOLERANCE, 1.0 + RELATIVE_TOLERANCE]
            .map(|slack| (self.level * slack).min(1.0) * weight)
    }
}

/// Weights are summed in `W` limbs, and weighted deviations in `D`.
pub struct Quantile<'a, const W: usize, const D: usize> {
    pub targets: &'a [f64],
    pub weights: Option<&'a [f64]>,
    pub pinball: Pinball,
}

pub struct Ranking {
    value: f64,
    weights: WeightScale,
    centring: Centring,
    /// In the units of `weights` and `centring`.
    loss: f64,
    /// The distinct targets in order, and each row's place among them.
    levels: Vec<f64>,
    ranks: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
pub struct Sums<const W: usize, const D: usize> {
    weight: Fixed<W>,
    deviations: Fixed<D>,
}

impl<const W: usize, const D: usize> Add for Sums<W, D> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { weight: self.weight + other.weight, deviations: self.deviations + other.deviations }
    }
}

impl<const W: usize, const D: usize> Sub for Sums<W, D> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { weight: self.weight - other.weight, deviations: self.deviations - other.deviations }
    }
}

#[derive(Clone, Copy)]
pub struct Sample<const W: usize, const D: usize> {
    sums: Sums<W, D>,
    /// Its leaf in the tree of sums.
    leaf: usize,
    /// The most that moving it can add to the gain.
    reach: f64,
}

impl<const W: usize, const D: usize> Criterion for Quantile<'_, W, D> {
    type Target = (f64, f64);
    type Detail = Ranking;
    type Sample = Sample<W, D>;
    type Cursor = QuantileCursor<W, D>;

    fn target(&self, row: usize) -> (f64, f64) {
        (self.targets[row] + 0.0, self.weights.map_or(1.0, |weights| weights[row]))
    }

    fn summarize(&self, rows: &impl Blocks<(f64, f64)>) -> Summary<Ranking> {
        let (targets, given) = (rows.collect(|row| row.0), rows.collect(|row| row.1));
        let weights = WeightScale::new(targets.len(), given.iter().copied().fold(0.0, larger));
        let radix = weights.radix;

        let (mut levels, mut ranks) = (Vec::new(), vec![0; targets.len()]);
        let (mut total, mut up_to_level) = (Fixed::<W>::default(), Vec::new());
        for row in Sorter::default().order(&targets) {
            if levels.last() != Some(&targets[row]) {
                levels.push(targets[row]);
                up_to_level.push(0.0);
            }
            total += radix.encode(weights.apply(given[row]));
            up_to_level[levels.len() - 1] = radix.decode(total);
            ranks[row] = levels.len() as u32 - 1;
        }
        let weight = radix.decode(total);
        let level = |rank: usize| levels.get(rank).or(levels.last()).copied().unwrap_or(0.0);
        let [lower, upper] = self
            .pinball
            .shares(weight)
            .map(|share| level(up_to_level.partition_point(|&below| below < share)));
        let value = lower.midpoint(upper);

        let centring = Centring::spanning(level(0), level(usize::MAX)).centred_on(value);
        let cost = |(&target, &weight)| {
            weights.apply(weight) * self.pinball.cost(centring.deviation(target))
        };
        let costs = targets.iter().zip(&given).map(|row| radix.encode::<D>(cost(row)));
        let loss = radix.decode(costs.fold(Fixed::default(), Add::add));
        Summary {
            n_rows: targets.len(),
            weight: weights.undo(weight),
            impurity: libm::scalbn(loss / weight, centring.exponent + self.pinball.doublings),
            is_pure: levels.len() <= 1,
            detail: Ranking { value, weights, centring, loss, levels, ranks },
        }
    }

    fn push_value(&self, node: &Summary<Ranking>, values: &mut Vec<f64>) {
        values.push(node.detail.value);
    }

    fn exponent(&self, node: &Summary<Ranking>) -> i32 {
        node.detail.centring.exponent
    }

    fn resolution(&self, node: &Summary<Ranking>) -> f64 {
        node.detail.centring.resolution()
    }

    fn measure(
        &self,
        node: &Summary<Ranking>,
        targets: &[(f64, f64)],
        samples: &mut Vec<Sample<W, D>>,
    ) -> Self::Cursor {
        let Ranking { weights, centring, loss, levels, ranks, .. } = &node.detail;
        let n_leaves = levels.len().next_power_of_two();
        let extremes = [levels[0], levels[levels.len() - 1]].map(|level| centring.deviation(level));
        let mut totals = vec![Sums::default(); 2 * n_leaves];
        samples.clear();
        for (&(target, weight), &rank) in targets.iter().zip(ranks) {
            let (weight, deviation) = (weights.apply(weight), centring.deviation(target));
            let sums = Sums {
                weight: weights.radix.encode(weight),
                deviations: weights.radix.encode(weight * deviation),
            };
            // The left side's loss cannot fall, and the right's falls by at most what this
            // row would cost there, wherever that side's quantile ends up.
            let costs = extremes.map(|extreme| self.pinball.cost(deviation - extreme));
            let leaf = n_leaves + rank as usize;
            totals[leaf] = totals[leaf] + sums;
            samples.push(Sample { sums, leaf, reach: weight * larger(costs[0], costs[1]) });
        }
        (1..n_leaves)
            .rev()
            .for_each(|branch| totals[branch] = totals[2 * branch] + totals[2 * branch + 1]);
        QuantileCursor {
            held: vec![Sums::default(); totals.len()],
            touched: Vec::new(),
            held_side: 0,
            rows: [0, node.n_rows],
            ceiling: 0.0,
            node: Arc::new(Node {
                pinball: self.pinball,
                weights: *weights,
                centring: *centring,
                loss: *loss,
                levels: levels.clone(),
                totals,
            }),
        }
    }
}

struct Node<const W: usize, const D: usize> {
    pinball: Pinball,
    weights: WeightScale,
    centring: Centring,
    loss: f64,
    levels: Vec<f64>,
    /// A tree of sums over all rows. Its root is at 1, and `i` has children `2i` and `2i + 1`.
    totals: Vec<Sums<W, D>>,
}

#[derive(Clone)]
pub struct QuantileCursor<const W: usize, const D: usize> {
    node: Arc<Node<W, D>>,
    /// The same tree over the rows of `held_side`. The other side is the difference.
    held: Vec<Sums<W, D>>,
    held_side: usize,
    /// The leaves changed since the last rewind.
    touched: Vec<usize>,
    rows: [usize; 2],
    ceiling: f64,
}

impl<const W: usize, const D: usize> QuantileCursor<W, D> {
    fn depth(&self) -> u32 {
        self.held.len().ilog2() - 1
    }

    /// The sums of a branch over the held side, and over the other.
    #[inline]
    fn branch(&self, branch: usize, is_other: bool) -> Sums<W, D> {
        if is_other { self.node.totals[branch] - self.held[branch] } else { self.held[branch] }
    }

    fn weight(&self, is_other: bool) -> f64 {
        self.node.weights.radix.decode(self.branch(1, is_other).weight)
    }

    /// For the held side and the other: the least target with `shares` of weight at or below
    /// it, and the sums strictly below it.
    #[inline]
    fn descend(&self, shares: [f64; 2]) -> [(f64, Sums<W, D>); 2] {
        let radix = self.node.weights.radix;
        let goals = shares.map(|share| radix.goal(share));
        let mut searches = [(1, Sums::default()); 2];
        for _ in 0..self.depth() {
            for (side, (branch, below)) in searches.iter_mut().enumerate() {
                let with_lower = *below + self.branch(2 * *branch, side == 1);
                let is_higher = !radix.reaches(with_lower.weight, goals[side]);
                *below = select_unpredictable(is_higher, with_lower, *below);
                *branch = 2 * *branch + usize::from(is_higher);
            }
        }
        let levels = &self.node.levels;
        searches.map(|(leaf, below)| {
            (levels[(leaf - self.held.len() / 2).min(levels.len() - 1)], below)
        })
    }

    fn by_side<T: Copy>(&self, held_first: [T; 2]) -> [T; 2] {
        [held_first[self.held_side], held_first[1 - self.held_side]]
    }
}

impl<const W: usize, const D: usize> Cursor for QuantileCursor<W, D> {
    type Sample = Sample<W, D>;

    fn rewind(&mut self) {
        let depth = self.depth();
        // A sparse column touches few leaves, and must not pay for the rest.
        if self.touched.len() * (depth as usize) < self.held.len() / 4 {
            for &leaf in &self.touched {
                (0..=depth).for_each(|height| self.held[leaf >> height] = Sums::default());
            }
        } else {
            self.held.fill(Sums::default());
        }
        self.touched.clear();
        (self.held_side, self.rows, self.ceiling) = (0, [0, self.rows[0] + self.rows[1]], 0.0);
    }

    #[inline]
    fn take_row(&mut self, Sample { sums, leaf, reach }: Sample<W, D>) {
        let change = if self.held_side == 0 { sums } else { Sums::default() - sums };
        let (held, mut branch) = (self.held.as_mut_slice(), leaf);
        while branch > 0 {
            held[branch] = held[branch] + change;
            branch /= 2;
        }
        self.touched.push(leaf);
        self.rows = [self.rows[0] + 1, self.rows[1] - 1];
        self.ceiling += reach;
    }

    fn mirror(&mut self) {
        self.held_side = 1 - self.held_side;
        self.rows.reverse();
    }

    fn rows(&self) -> [usize; 2] {
        self.rows
    }

    fn weights(&self) -> [f64; 2] {
        self.by_side([false, true].map(|is_other| self.node.weights.undo(self.weight(is_other))))
    }

    fn values(&self) -> [f64; 2] {
        let [held, other] =
            [false, true].map(|is_other| self.node.pinball.shares(self.weight(is_other)));
        let [lower, upper] = [0, 1].map(|edge| self.descend([held[edge], other[edge]]));
        self.by_side([0, 1].map(|side| lower[side].0.midpoint(upper[side].0)))
    }

    fn node_loss(&self) -> f64 {
        self.node.loss
    }

    fn exponent(&self) -> i32 {
        self.node.weights.exponent + self.node.centring.exponent + self.node.pinball.doublings
    }

    fn ceiling(&self) -> Ratio {
        Ratio(self.ceiling, 1.0)
    }

    fn gain(&mut self) -> f64 {
        let Node { pinball, weights, centring, loss, .. } = *self.node;
        let found =
            self.descend([false, true].map(|is_other| pinball.level * self.weight(is_other)));
        let losses = [0, 1].map(|side| {
            let (quantile, below) = found[side];
            let error = |sums: Sums<W, D>| {
                weights.radix.decode(sums.deviations)
                    - centring.deviation(quantile) * weights.radix.decode(sums.weight)
            };
            pinball.level * error(self.branch(1, side == 1) - below)
                + (pinball.level - 1.0) * error(below)
        });
        self.ceiling = loss - (losses[0] + losses[1]);
        self.ceiling
    }
}
