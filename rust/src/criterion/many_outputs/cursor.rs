//! A cut that keeps the sums of every lane.

use std::f64::consts::LN_2;
use std::sync::Arc;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::node::{Mixed, Vector};
use super::sums::{Sum, Sums, Totals};
use super::vector::{LANES, Stored, are_positive, lanewise};
use super::{Lanes, ManyOutputs, Row};
use crate::criterion::fixed::{exponent_above, power_of_two};
use crate::criterion::weights::Units;
use crate::criterion::{Cursor, LossShape, Predictions, Ratio, Scores};
use crate::divergence::{divergence, divergence_ceiling};
use crate::runtime::interrupt::checkpoint_at;

/// How many rows of a run are taken together.
const BATCH: usize = 16;

#[derive(Clone)]
pub struct VectorCursor<'a> {
    pub(super) criterion: ManyOutputs<'a>,
    pub(super) node: Arc<Mixed>,
    left: Totals,
    /// The fall in squared error, which each move finds while the sums are in registers.
    fall: Ratio,
    next_row: u32,
    n_moves: usize,
}

impl<'a> VectorCursor<'a> {
    #[inline]
    pub fn new(criterion: ManyOutputs<'a>, node: Arc<Mixed>) -> Self {
        let left = Totals::empty(node.vectors.len());
        Self { criterion, node, left, fall: Ratio(0.0, 1.0), next_row: 0, n_moves: 0 }
    }

    /// The sums of some of the node's rows, for [`Self::take_sums`].
    pub(super) fn sum(&mut self, rows: &[Row]) -> Totals {
        let before = std::mem::replace(&mut self.left, Totals::empty(self.node.vectors.len()));
        rows.chunks(BATCH).for_each(|rows| self.take_slice(rows));
        std::mem::replace(&mut self.left, before)
    }

    pub(super) fn take_sums(&mut self, Totals { mass, vectors }: &Totals) {
        dispatch!(Level::new(), simd => self.move_to(
            simd,
            self.left.mass + *mass,
            #[inline(always)]
            |at, _, sums| sums + vectors[at].load(simd),
        ));
    }

    pub(super) fn take_slice(&mut self, rows: &[Row]) {
        dispatch!(Level::new(), simd => self.take(simd, rows));
    }

    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, rows: &[Row]) {
        let (criterion, grid, next) = (self.criterion, self.node.grid, self.next_row);
        let mass = rows.iter().fold(self.left.mass, |all, row| all + grid.sum_of(row.weight, 1.0));
        // A class's deviation is 1, 0 or -1, so one row's weight can be split once for all of them.
        if let (Lanes::Classes(_), [row]) = (criterion.lanes, rows) {
            let weight = grid.sum_of(row.weight, 0.0).splat(simd);
            return self.move_to(
                simd,
                mass,
                #[inline(always)]
                |at, vector, sums| {
                    sums + weight
                        .times(criterion.read(simd, row.index, at) - vector.centre.load(simd))
                },
            );
        }
        self.move_to(
            simd,
            mass,
            #[inline(always)]
            |at, vector, mut sums| {
                criterion.fetch(next, at);
                for row in rows {
                    let targets = criterion.read(simd, row.index, at);
                    let terms = vector.deviations(targets) * row.weight;
                    sums = sums + grid.sum_of(terms, are_positive(targets));
                }
                sums
            },
        );
    }

    /// Gives the left side this `mass`, and sums that `change` finds from each vector's number,
    /// the node's vector, and the side's sums until now.
    #[inline(always)]
    fn move_to<S: Simd>(
        &mut self,
        simd: S,
        mass: Sum,
        change: impl Fn(usize, &Vector, Sums<S>) -> Sums<S>,
    ) {
        let was_empty = std::mem::replace(&mut self.left.mass, mass).rows == 0.0;
        let (left, right) = (mass.value(), (self.node.mass - mass).value());
        let mut squares = f64x8::splat(simd, 0.0);
        for (at, (own, vector)) in self.left.vectors.iter_mut().zip(&self.node.vectors).enumerate()
        {
            let sums =
                change(at, vector, if was_empty { Sums::zero(simd) } else { own.load(simd) });
            *own = sums.stored();
            let imbalances = sums.value() * right - (vector.sums.load(simd) - sums).value() * left;
            squares += imbalances * imbalances * vector.emphasis.load(simd);
        }
        self.fall = Ratio(squares.reduce_sum(), left * right * (left + right));
        // Ctrl-C is checked more often the more vectors there are, since a move then takes longer.
        self.n_moves += self.left.vectors.len().next_power_of_two();
        checkpoint_at(self.n_moves - 1);
    }

    #[inline(always)]
    fn masses(&self) -> [Sum; 2] {
        [self.left.mass, self.node.mass - self.left.mass]
    }

    fn is_impure(&self, lane: usize) -> bool {
        self.node.vectors[lane / LANES].is_impure(lane % LANES)
    }

    fn impure_lanes(&self) -> impl Iterator<Item = usize> {
        (0..self.node.vectors.len() * LANES).filter(|&lane| self.is_impure(lane))
    }

    /// The fall in deviance. `of_side` gives one side's part of it, from the total that the node's
    /// rate would give that side, and the amount by which its actual total exceeds that.
    #[inline(always)]
    fn deviance(&self, of_side: impl Fn(f64, f64) -> f64) -> f64 {
        let weights = self.masses().map(Sum::value);
        let shares = weights.map(|weight| weight / (weights[0] + weights[1]));
        dispatch!(Level::new(), simd => {
            let mut total = f64x8::splat(simd, 0.0);
            for (own, vector) in self.left.vectors.iter().zip(&self.node.vectors) {
                let (own, rates) = (own.load(simd), vector.rates.load(simd));
                let others = vector.sums.load(simd) - own;
                let excess = own.value() * shares[1] - others.value() * shares[0];
                let (left, right) = (rates * weights[0], rates * weights[1]);
                // Rounding must not leave a side with a negative total.
                let (on_left, on_right) = (excess.max(-left), (-excess).max(-right));
                let parts = lanewise(simd, #[inline(always)] |lane| {
                    of_side(left[lane], on_left[lane]) + of_side(right[lane], on_right[lane])
                });
                total += parts * vector.emphasis.load(simd);
            }
            total.reduce_sum()
        })
    }
}

impl Cursor for VectorCursor<'_> {
    type Sample = Row;

    const TAKES_RUNS: bool = true;
    const READS_AHEAD: bool = true;
    const HAS_LANE_SCORES: bool = true;

    #[inline]
    fn expect_row(&mut self, row: Row) {
        self.next_row = row.index;
    }

    #[inline]
    fn rewind(&mut self) {
        self.left.mass = Sum::default();
    }

    #[inline]
    fn take_row(&mut self, row: Row) {
        dispatch!(Level::new(), simd => self.take(simd, &[row]));
    }

    fn take_rows(&mut self, mut rows: impl ExactSizeIterator<Item = Row>) {
        let mut batch = [Row::default(); BATCH];
        while let n_rows @ 1.. = rows.len().min(BATCH) {
            batch.iter_mut().zip(&mut rows).for_each(|(slot, row)| *slot = row);
            self.take_slice(&batch[..n_rows]);
        }
    }

    fn mirror(&mut self) {
        dispatch!(Level::new(), simd => self.move_to(
            simd,
            self.node.mass - self.left.mass,
            #[inline(always)]
            |_, vector, sums| vector.sums.load(simd) - sums,
        ));
    }

    fn remainder(&self) -> Self {
        let mut rest = self.clone();
        rest.mirror();
        let node = Arc::make_mut(&mut rest.node);
        node.mass = rest.left.mass;
        let vectors = node.vectors.iter_mut().zip(&rest.left.vectors);
        dispatch!(Level::new(), simd => for (vector, &sums) in vectors {
            vector.sums = sums;
            if self.criterion.is_deviance() {
                // Where only zeros remain no cut gains, but the mean is still divided by.
                let least = vector.rates.load(simd) * f64::EPSILON.powi(3);
                let rates = vector.rates_of(sums.load(simd), rest.left.mass.value());
                vector.rates = rates.max(least).into();
            }
        });
        rest.rewind();
        rest
    }

    #[inline]
    fn rows(&self) -> [usize; 2] {
        self.masses().map(|mass| mass.rows as u32 as usize)
    }

    #[inline]
    fn weights(&self) -> [f64; 2] {
        self.masses().map(|mass| self.node.grid.weights.undo(mass.value()))
    }

    fn predictions(&self) -> Predictions {
        unreachable!("monotonic constraints are refused with several outputs")
    }

    fn push_profile(&self, profile: &mut Vec<f64>) -> bool {
        let mean = |lane: usize| {
            self.left.vectors[lane / LANES].lane(lane % LANES).value() / self.left.mass.value()
        };
        match self.criterion.lanes {
            Lanes::Numbers { .. } => profile.extend(self.impure_lanes().map(|lane| {
                let emphasis = self.node.vectors[lane / LANES].emphasis.0[lane % LANES];
                // The emphasis is a power of two over the number of outputs.
                let power = exponent_above(1.5 * emphasis * self.criterion.n_outputs as f64) - 1;
                mean(lane) * power_of_two(power / 2)
            })),
            // Where an output has two classes, the first's share says it all.
            Lanes::Classes(classes) => {
                let width = classes.lanes_per_output();
                for first in (0..self.criterion.n_outputs).map(|output| output * width) {
                    let start = profile.len();
                    profile
                        .extend((first..first + width).filter(|&at| self.is_impure(at)).map(mean));
                    if profile.len() == start + 2 {
                        profile.pop();
                    }
                }
            }
        }
        true
    }

    fn push_point(&self, point: &mut Vec<f64>) -> Option<LossShape> {
        let (mass, is_deviance) = (self.left.mass, self.criterion.is_deviance());
        dispatch!(Level::new(), simd => for (own, vector) in self.left.vectors.iter().zip(&self.node.vectors) {
            let (sums, emphasis) = (own.load(simd).value(), vector.emphasis.load(simd));
            let numbers = if is_deviance {
                let centres = vector.centre.load(simd) * vector.stretch.load(simd);
                (sums + centres * mass.value()).max(0.0) * emphasis * LN_2
            } else {
                sums / mass.value() * emphasis.sqrt()
            };
            point.extend(Stored::from(numbers).0);
        });
        Some(if is_deviance { LossShape::Entropy } else { LossShape::Squares })
    }

    /// A leaf of zeros would predict a rate of zero, under which any count is impossible.
    #[inline]
    fn is_valid(&self) -> bool {
        let has_events_on_both_sides = |(own, vector): (&Sum<Stored>, &Vector)| {
            let is_divided =
                |lane| (1.0..vector.sums.lane(lane).rows).contains(&own.lane(lane).rows);
            (0..LANES).fold(true, |all, lane| all & (is_divided(lane) | !vector.is_impure(lane)))
        };
        !self.criterion.is_poisson()
            || self.left.vectors.iter().zip(&self.node.vectors).all(has_events_on_both_sides)
    }

    #[inline]
    fn node_loss(&self) -> f64 {
        self.node.impurity * self.node.mass.value()
    }

    #[inline]
    fn exponent(&self) -> i32 {
        self.node.grid.weights.exponent + self.node.exponent
    }

    #[inline]
    fn ceiling(&self) -> Ratio {
        if self.criterion.is_deviance() {
            Ratio(self.deviance(divergence_ceiling), 1.0)
        } else {
            self.fall
        }
    }

    #[inline]
    fn gain(&mut self) -> f64 {
        if !self.criterion.is_deviance() {
            return self.fall.value();
        }
        self.deviance(
            #[inline(always)]
            |expected, excess| expected * divergence(excess / expected),
        )
    }

    fn add_scores(&self, rows: &[Row], scores: &mut Scores) -> bool {
        self.write_scores(rows, scores)
    }
}
