//! Summarising a node a vector at a time, so that its sums stay in registers.

use std::f64::consts::LOG2_E;
use std::sync::Arc;

use fearless_simd::{Level, dispatch, f64x8, i64x8, prelude::*};

use super::node::{Mixed, Node, Vector};
use super::sums::{Grid, Sum, Sums};
use super::vector::{LANES, are_positive, exponents_above, lanewise, powers_of_two};
use super::{Indicators, Lanes, ManyOutputs, Row};
use crate::criterion::fixed::{larger, power_of_two};
use crate::criterion::numbers::Deviance;
use crate::criterion::weights::Units;
use crate::criterion::{Impurity, Summary};
use crate::divergence::divergence;
use crate::runtime::interrupt::checkpoint_if_long;

/// The exponent of a lane that is pure, which is below that of any other.
const PURE: i32 = -1 << 20;

/// A node's rows, with what all of its lanes share.
struct Rows<'a> {
    criterion: ManyOutputs<'a>,
    rows: &'a [Row],
    grid: Grid,
    mass: Sum,
}

/// What one vector adds to a node. Its emphasis and these are in units of two to the `exponent`.
struct Share<S: Simd> {
    impurities: f64x8<S>,
    /// At least the variance of each lane's deviations.
    mean_squares: f64x8<S>,
    exponent: i32,
}

impl ManyOutputs<'_> {
    #[inline]
    pub(super) fn summarize_rows(&self, rows: &[Row]) -> Summary<Node> {
        let (n_rows, first) = (rows.len(), rows.first().copied().unwrap_or_default());
        let (mut weight, mut impurity, mut detail) = (first.weight, 0.0, Node::Pure(first.index));
        if n_rows != 1 {
            let node = dispatch!(Level::new(), simd => Rows::new(*self, rows).summarize(simd));
            weight = node.grid.weights.undo(node.mass.value());
            if node.exponent > PURE {
                impurity = libm::scalbn(node.impurity, node.exponent);
                detail = Node::Mixed(Arc::new(node));
            }
        }
        Summary { n_rows, weight, impurity, is_pure: matches!(detail, Node::Pure(_)), detail }
    }
}

impl<'a> Rows<'a> {
    #[inline(always)]
    fn new(criterion: ManyOutputs<'a>, rows: &'a [Row]) -> Self {
        let grid = Grid::new(rows.len(), rows.iter().map(|row| row.weight).fold(0.0, larger));
        let masses = rows.iter().map(|row| grid.sum_of(grid.weights.apply(row.weight), 1.0));
        Self { criterion, rows, grid, mass: masses.fold(Sum::default(), |all, mass| all + mass) }
    }

    #[inline(always)]
    fn summarize<S: Simd>(&self, simd: S) -> Mixed {
        let Self { criterion, grid, mass, .. } = *self;
        let (mut vectors, zero) =
            (Vec::with_capacity(criterion.n_vectors()), f64x8::splat(simd, 0.0));
        let (mut impurities, mut squares, mut exponent) = (zero, zero, PURE);
        for at in 0..criterion.n_vectors() {
            checkpoint_if_long(self.rows.len());
            let vector = &mut Vector::default();
            let share = match criterion.lanes {
                Lanes::Numbers { .. } => self.numbers(simd, at, vector, exponent),
                Lanes::Classes(classes) => self.classes(simd, at, vector, classes),
            };
            // The widest output sets the unit, so that no other overflows.
            if share.exponent > exponent && exponent > PURE {
                let factor = power_of_two(exponent - share.exponent);
                (impurities, squares) = (impurities * factor, squares * factor);
                for Vector { emphasis, .. } in &mut vectors {
                    *emphasis = (emphasis.load(simd) * factor).into();
                }
            }
            exponent = exponent.max(share.exponent);
            let (emphasis, mut own_squares) = (vector.emphasis.load(simd), share.mean_squares);
            vector.rates = (zero + 1.0).into();
            if criterion.is_deviance() {
                vector.rates = vector.rates_of(vector.sums.load(simd), mass.value()).into();
                own_squares /= vector.rates.load(simd);
            }
            impurities += share.impurities;
            squares = squares.max(own_squares * emphasis);
            vectors.push(*vector);
        }
        let impurity = impurities.reduce_sum() / criterion.n_outputs as f64;
        let largest_square = larger(squares.reduce_max(), f64::MIN_POSITIVE);
        Mixed { grid, mass, vectors, impurity, exponent, largest_square }
    }

    /// The targets of a `row` in vector `at`, and its scaled weight.
    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, row: &Row, at: usize) -> (f64x8<S>, f64) {
        (self.criterion.read(simd, row.index, at), self.grid.weights.apply(row.weight))
    }

    /// Fills in the `vector` numbered `at`.
    #[inline(always)]
    fn classes<S: Simd>(
        &self,
        simd: S,
        at: usize,
        vector: &mut Vector,
        classes: &Indicators,
    ) -> Share<S> {
        let mut own = Sums::zero(simd);
        for row in self.rows {
            let (indicators, weight) = self.read(simd, row, at);
            own = own + self.grid.sum_of(indicators * weight, indicators);
        }
        let (all, total) = (self.mass.splat(simd), self.mass.value());
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let is_impure = own.rows.simd_gt(zero) & own.rows.simd_lt(all.rows);
        let (weights, others) = (own.value(), (all - own).value());
        // A class that nearly all rows have is measured by those that lack it.
        let centre = (weights * 2.0).simd_gt(total).select(one, zero);
        let mut sums = own - all.times(centre);
        sums.rows = own.rows;
        let (stretch, n_classes) = (is_impure.select(one, zero), (1 + classes.n_implied) as f64);
        let emphasis = n_classes / (classes.impurity.spread(1.0) * self.criterion.n_outputs as f64);
        (vector.shrink, vector.centre, vector.sums) = (one.into(), centre.into(), sums.stored());
        (vector.stretch, vector.emphasis) = (stretch.into(), (stretch * emphasis).into());

        let impurities = if classes.impurity == Impurity::Gini {
            weights * others * n_classes / (total * total)
        } else {
            // This is -p ln p, in a form whose terms are all positive however near p is to one.
            let (odds, shares) = (others / weights, weights / total);
            let divergences = lanewise(
                simd,
                #[inline(always)]
                |lane| divergence(odds[lane]),
            );
            is_impure.select((divergences + odds) * shares * shares * LOG2_E, zero)
        };
        let exponent = if is_impure.any_true() { 0 } else { PURE };
        Share { impurities, mean_squares: sums.value().abs() / total, exponent }
    }

    /// Fills in the `vector` numbered `at`, in a unit whose exponent is no less than the `least`.
    /// The steps are those that `Moments` takes for one output.
    #[inline(always)]
    fn numbers<S: Simd>(&self, simd: S, at: usize, vector: &mut Vector, least: i32) -> Share<S> {
        let Self { criterion, rows, grid, mass } = self;
        let (zero, total) = (f64x8::splat(simd, 0.0), mass.value());
        let (mut lowest, mut highest) = (zero + f64::MAX, zero + f64::MIN);
        for row in *rows {
            let (targets, _) = self.read(simd, row, at);
            (lowest, highest) = (lowest.min(targets), highest.max(targets));
        }
        let n_used = (criterion.n_outputs - at * LANES) as f64;
        let is_impure =
            lowest.simd_lt(highest) & lanewise(simd, |lane| lane as f64).simd_lt(n_used);
        let sizes = exponents_above(lowest.abs().max(highest.abs()));
        let shrink = powers_of_two(-sizes);
        let (lowest, highest) = (lowest * shrink, highest * shrink);
        let spreads = exponents_above((highest - lowest).abs());
        let stretch = is_impure.select(powers_of_two(-spreads), zero);
        let degree = if criterion.is_poisson() { 0 } else { 1 };
        let exponents =
            is_impure.select((sizes + spreads) << degree, i64x8::splat(simd, PURE.into()));
        let exponent = least.max(exponents.reduce_max() as i32);
        let units = is_impure.select(powers_of_two(exponents - i64::from(exponent)), zero);

        let mut sums = Sums::zero(simd);
        for row in *rows {
            let (targets, weight) = self.read(simd, row, at);
            sums = sums + grid.sum_of(targets * shrink * weight, zero);
        }
        let mut centre = (sums.value() / total).max(lowest).min(highest);
        (vector.shrink, vector.stretch) = (shrink.into(), stretch.into());
        vector.emphasis = (units / criterion.n_outputs as f64).into();
        let mut is_last_try = false;
        loop {
            vector.centre = centre.into();
            let (mut first, mut second) = (Sums::zero(simd), Sums::zero(simd));
            for row in *rows {
                let (targets, weight) = self.read(simd, row, at);
                let deviations = vector.deviations(targets);
                first = first + grid.sum_of(deviations * weight, are_positive(targets));
                second = second + grid.sum_of(deviations * weight * deviations, zero);
            }
            let (offsets, mean_squares) = (first.value() / total, second.value() / total);
            let mut impurities = (mean_squares - offsets * offsets).max(zero);
            let is_off_centre = (offsets * offsets).simd_gt(impurities);
            if is_last_try || !is_off_centre.any_true() {
                vector.sums = first.stored();
                if criterion.is_poisson() {
                    impurities = is_impure.select(self.deviances(simd, at, vector), zero);
                }
                return Share { impurities: impurities * units, mean_squares, exponent };
            }
            (centre, is_last_try) =
                (is_off_centre.select(centre + offsets / stretch, centre), true);
        }
    }

    /// Each impure lane's mean Poisson deviance, in the units of its deviations.
    #[inline(always)]
    fn deviances<S: Simd>(&self, simd: S, at: usize, vector: &Vector) -> f64x8<S> {
        let means = vector.centre.load(simd) * vector.stretch.load(simd);
        let units = means.simd_gt(0.0).select(f64x8::splat(simd, 1.0) / means, means);
        let shrinks = lanewise(
            simd,
            #[inline(always)]
            |lane| Deviance::new(units[lane]).shrink,
        );
        let mut sums = Sums::zero(simd);
        for row in self.rows {
            let (targets, weight) = self.read(simd, row, at);
            let deviations = vector.deviations(targets);
            let terms = lanewise(
                simd,
                #[inline(always)]
                |lane| Deviance { unit: units[lane], shrink: shrinks[lane] }.term(deviations[lane]),
            );
            sums = sums + self.grid.sum_of(terms * weight, terms);
        }
        let (terms, deviations) = (sums.value(), vector.sums.load(simd).value());
        let total = self.mass.value();
        means
            * lanewise(
                simd,
                #[inline(always)]
                |lane| {
                    Deviance { unit: units[lane], shrink: shrinks[lane] }
                        .relative([terms[lane], deviations[lane]], total)
                },
            )
    }
}
