//! Sums in two floats, a coarse part and a fine part, each of which adds without rounding.

use std::ops::{Add, Sub};

use fearless_simd::{f64x8, prelude::*};

use super::LANES;
use crate::criterion::fixed::WeightScale;

/// The units of one node's sums.
#[derive(Clone, Copy)]
pub struct Grid {
    pub weights: WeightScale,
    /// Adding one of these and subtracting it again rounds a term to a multiple of its part's step.
    rounders: [f64; 2],
}

impl Grid {
    pub fn new(n_rows: usize, heaviest: f64) -> Self {
        let step = (n_rows.next_power_of_two() << 1) as f64 * f64::EPSILON;
        let rounders = [step, step * step].map(|step| 1.5 * step / f64::EPSILON);
        Self { weights: WeightScale::new(n_rows, heaviest), rounders }
    }

    /// The two parts of a term between -1 and 1.
    #[inline(always)]
    fn split<T>(&self, term: T) -> [T; 2]
    where
        T: Copy + Add<f64, Output = T> + Sub<f64, Output = T> + Sub<Output = T>,
    {
        let coarse = term + self.rounders[0] - self.rounders[0];
        [coarse, term - coarse + self.rounders[1] - self.rounders[1]]
    }
}

/// The sum in one lane, and how many of its rows have a positive target. In the sum of the
/// weights themselves, that is every row.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    parts: [f64; 2],
    pub rows: f64,
}

impl Sum {
    /// The weight of one row, as if in a lane where every target is one.
    #[inline(always)]
    pub fn of_row(grid: &Grid, weight: f64) -> Self {
        Self { parts: grid.split(weight), rows: 1.0 }
    }

    #[inline(always)]
    pub fn value(self) -> f64 {
        self.parts[0] + self.parts[1]
    }

    /// Adds the `other` times a `sign` of 1 or -1.
    #[inline(always)]
    pub fn plus(self, sign: f64, other: Self) -> Self {
        let part = |part: usize| self.parts[part] + sign * other.parts[part];
        Self { parts: [part(0), part(1)], rows: self.rows + sign * other.rows }
    }
}

/// A [`Sum`] for each lane of a vector.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Sums {
    parts: [[f64; LANES]; 2],
    rows: [f64; LANES],
}

impl Sums {
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, grid: &Grid, terms: f64x8<S>) {
        let [coarse, fine] = grid.split(terms);
        (load(terms.simd, &self.parts[0]) + coarse).store_slice(&mut self.parts[0]);
        (load(terms.simd, &self.parts[1]) + fine).store_slice(&mut self.parts[1]);
    }

    #[inline(always)]
    pub fn count_positive<S: Simd>(&mut self, targets: f64x8<S>) {
        let (rows, zero) = (load(targets.simd, &self.rows), f64x8::splat(targets.simd, 0.0));
        targets.simd_gt(zero).select(rows + 1.0, rows).store_slice(&mut self.rows);
    }

    /// The values of these sums, and of the rest of the `whole`.
    #[inline(always)]
    pub fn sides<S: Simd>(&self, simd: S, whole: &Self) -> [f64x8<S>; 2] {
        let (coarse, fine) = (load(simd, &self.parts[0]), load(simd, &self.parts[1]));
        let rest = (load(simd, &whole.parts[0]) - coarse) + (load(simd, &whole.parts[1]) - fine);
        [coarse + fine, rest]
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Sum {
        Sum { parts: [self.parts[0][lane], self.parts[1][lane]], rows: self.rows[lane] }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, Sum { parts, rows }: Sum) {
        (self.parts[0][lane], self.parts[1][lane], self.rows[lane]) = (parts[0], parts[1], rows);
    }
}

/// The weight of some rows, and their weighted deviations in each lane.
#[derive(Clone)]
pub struct Totals {
    pub mass: Sum,
    pub vectors: Vec<Sums>,
}

impl Totals {
    pub fn empty(n_vectors: usize) -> Self {
        Self { mass: Sum::default(), vectors: vec![Sums::default(); n_vectors] }
    }

    #[inline]
    pub fn lane(&self, lane: usize) -> Sum {
        self.vectors[lane / LANES].get(lane % LANES)
    }

    /// Replaces these totals with the `other` plus these times a `sign` of 1 or -1.
    #[inline(always)]
    pub fn join(&mut self, sign: f64, other: &Self) {
        self.mass = other.mass.plus(sign, self.mass);
        for (own, other) in self.vectors.iter_mut().zip(&other.vectors) {
            (0..LANES).for_each(|lane| own.set(lane, other.get(lane).plus(sign, own.get(lane))));
        }
    }
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, lanes: &[f64; LANES]) -> f64x8<S> {
    f64x8::from_slice(simd, lanes)
}
