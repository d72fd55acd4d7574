//! A cut that keeps the sums of every lane.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::summary::{Node, Scale};
use super::sums::{Grid, Sum, Sums, Totals, load};
use super::{LANES, Lanes, ManyOutputs};
use crate::criterion::fixed::{exponent_above, larger, power_of_two};
use crate::criterion::weights::Units;
use crate::criterion::{Cursor, Predictions, Ratio, Scores};
use crate::divergence::{divergence, divergence_ceiling};
use crate::runtime::simd::vectorized;

#[derive(Clone)]
pub struct VectorCursor<'a> {
    pub(super) criterion: ManyOutputs<'a>,
    pub(super) grid: Grid,
    pub(super) scales: Vec<Scale>,
    /// Under deviance: each lane's mean target, in the units of its deviations.
    pub(super) rates: Vec<[f64; LANES]>,
    pub(super) node: Totals,
    left: Totals,
    next_row: u32,
    node_loss: f64,
    exponent: i32,
}

impl<'a> VectorCursor<'a> {
    pub fn new(criterion: ManyOutputs<'a>, node: &Node) -> Self {
        let mut cursor = Self {
            criterion,
            grid: node.grid,
            scales: node.scales.clone(),
            rates: Vec::new(),
            node: node.totals.clone(),
            left: Totals::empty(node.scales.len()),
            next_row: 0,
            node_loss: node.impurity * node.totals.mass.value(),
            exponent: node.grid.weights.exponent + node.exponent,
        };
        if criterion.is_deviance() {
            cursor.rates = cursor.rates_of(&node.totals, |_, _| 0.0);
        }
        cursor
    }

    /// The mean targets of some rows, each no less than the `least` for its vector and lane.
    fn rates_of(&self, rows: &Totals, least: impl Fn(usize, usize) -> f64) -> Vec<[f64; LANES]> {
        let rate = |vector: usize, lane| {
            let scale = &self.scales[vector];
            let offset = rows.vectors[vector].get(lane).value() / rows.mass.value();
            let rate = larger(offset - scale.deviation(lane, 0.0), least(vector, lane));
            if scale.is_impure(lane) { rate } else { 1.0 }
        };
        let of_vector = |vector| std::array::from_fn(|lane| rate(vector, lane));
        (0..self.scales.len()).map(of_vector).collect()
    }

    /// The sums of some of the node's rows, for [`Self::take_sums`].
    pub(super) fn sum(&mut self, rows: &[u32]) -> Totals {
        let before = std::mem::replace(&mut self.left, Totals::empty(self.scales.len()));
        self.take_rows(rows.iter().copied());
        std::mem::replace(&mut self.left, before)
    }

    pub(super) fn take_sums(&mut self, sums: &Totals) {
        vectorized!(self.left.join(1.0, sums));
    }

    /// Moves a `row` to the left, while the `next` is fetched.
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, [row, next]: [u32; 2]) {
        let Self { criterion, grid, scales, left, .. } = self;
        criterion.checkpoint_after(left.mass.rows as u32 as usize);
        let weight = grid.weights.apply(criterion.weight(row));
        left.mass = left.mass.plus(1.0, Sum::of_row(grid, weight));
        for (vector, (sums, scale)) in left.vectors.iter_mut().zip(scales.iter()).enumerate() {
            let targets = criterion.read(simd, [row, next], vector);
            sums.add(grid, scale.deviations(targets) * weight);
            if criterion.is_poisson() {
                sums.count_positive(targets);
            }
        }
    }

    #[inline(always)]
    fn masses(&self) -> [Sum; 2] {
        [self.left.mass, self.node.mass.plus(-1.0, self.left.mass)]
    }

    fn is_impure(&self, lane: usize) -> bool {
        self.scales[lane / LANES].is_impure(lane % LANES)
    }

    fn impure_lanes(&self) -> impl Iterator<Item = usize> {
        (0..self.scales.len() * LANES).filter(|&lane| self.is_impure(lane))
    }

    #[inline(always)]
    fn vectors(&self) -> impl Iterator<Item = (&Scale, (&Sums, &Sums))> {
        self.scales.iter().zip(self.left.vectors.iter().zip(&self.node.vectors))
    }

    /// The fall in deviance. `of_side` gives one side's part of it, from the total that the node's
    /// rate would give that side, and the amount by which its actual total exceeds that.
    #[inline(always)]
    fn deviance(&self, of_side: impl Fn(f64, f64) -> f64) -> f64 {
        let weights = self.masses().map(Sum::value);
        let shares = weights.map(|weight| weight / (weights[0] + weights[1]));
        dispatch!(Level::new(), simd => {
            let mut total = f64x8::splat(simd, 0.0);
            for ((scale, (left, node)), rates) in self.vectors().zip(&self.rates) {
                let [left, right] = left.sides(simd, node);
                let mut lanes = [0.0; LANES];
                (left * shares[1] - right * shares[0]).store_slice(&mut lanes);
                for (lane, rate) in lanes.iter_mut().zip(rates) {
                    let [left, right] = [rate * weights[0], rate * weights[1]];
                    // Rounding must not leave a side with a negative total.
                    let excesses = [larger(*lane, -left), larger(-*lane, -right)];
                    *lane = of_side(left, excesses[0]) + of_side(right, excesses[1]);
                }
                total += load(simd, &lanes) * load(simd, &scale.emphasis);
            }
            total.reduce_sum()
        })
    }
}

impl Cursor for VectorCursor<'_> {
    type Sample = u32;

    const TAKES_RUNS: bool = true;
    const READS_AHEAD: bool = true;

    fn expect_row(&mut self, row: u32) {
        self.next_row = row;
    }

    fn rewind(&mut self) {
        self.left.mass = Sum::default();
        self.left.vectors.fill(Sums::default());
    }

    fn take_row(&mut self, row: u32) {
        dispatch!(Level::new(), simd => self.take(simd, [row, self.next_row]));
    }

    fn take_rows(&mut self, rows: impl ExactSizeIterator<Item = u32>) {
        let mut rows = rows.peekable();
        dispatch!(Level::new(), simd => while let Some(row) = rows.next() {
            self.take(simd, [row, *rows.peek().unwrap_or(&row)]);
        });
    }

    fn mirror(&mut self) {
        vectorized!(self.left.join(-1.0, &self.node));
    }

    fn remainder(&self) -> Self {
        let mut rest = Self { node: self.left.clone(), ..self.clone() };
        rest.node.join(-1.0, &self.node);
        if self.criterion.is_deviance() {
            // Where only zeros remain no cut gains, but the mean is still divided by.
            let least =
                |vector: usize, lane: usize| self.rates[vector][lane] * f64::EPSILON.powi(3);
            rest.rates = self.rates_of(&rest.node, least);
        }
        rest.rewind();
        rest
    }

    #[inline]
    fn rows(&self) -> [usize; 2] {
        self.masses().map(|mass| mass.rows as u32 as usize)
    }

    #[inline]
    fn weights(&self) -> [f64; 2] {
        self.masses().map(|mass| self.grid.weights.undo(mass.value()))
    }

    fn predictions(&self) -> Predictions {
        unreachable!("monotonic constraints are refused with several outputs")
    }

    fn push_profile(&self, profile: &mut Vec<f64>) -> bool {
        let mean = |lane: usize| self.left.lane(lane).value() / self.left.mass.value();
        match self.criterion.lanes {
            Lanes::Numbers { .. } => profile.extend(self.impure_lanes().map(|lane| {
                let emphasis = self.scales[lane / LANES].emphasis[lane % LANES];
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

    /// A leaf of zeros would predict a rate of zero, under which any count is impossible.
    fn is_valid(&self) -> bool {
        let has_events_on_both_sides =
            |lane: usize| (1.0..self.node.lane(lane).rows).contains(&self.left.lane(lane).rows);
        !self.criterion.is_poisson() || self.impure_lanes().all(has_events_on_both_sides)
    }

    fn node_loss(&self) -> f64 {
        self.node_loss
    }

    fn exponent(&self) -> i32 {
        self.exponent
    }

    fn ceiling(&self) -> Ratio {
        if self.criterion.is_deviance() {
            return Ratio(self.deviance(divergence_ceiling), 1.0);
        }
        dispatch!(Level::new(), simd => {
            let [left, right] = self.masses().map(Sum::value);
            let mut squares = f64x8::splat(simd, 0.0);
            for (scale, (on_left, node)) in self.vectors() {
                let [on_left, on_right] = on_left.sides(simd, node);
                let imbalances = on_left * right - on_right * left;
                squares += imbalances * imbalances * load(simd, &scale.emphasis);
            }
            Ratio(squares.reduce_sum(), left * right * (left + right))
        })
    }

    fn gain(&mut self) -> f64 {
        if !self.criterion.is_deviance() {
            return self.ceiling().value();
        }
        self.deviance(
            #[inline(always)]
            |expected, excess| expected * divergence(excess / expected),
        )
    }

    fn add_scores(&self, rows: &[u32], scores: &mut Scores) -> bool {
        self.write_scores(rows, scores)
    }
}
