//! Sums in two floats, a coarse part and a fine part, each of which adds without rounding.

use std::ops::{Add, Mul, Sub};

use fearless_simd::{f64x8, prelude::*};

use super::vector::Stored;
use crate::criterion::fixed::WeightScale;

/// A float, or a vector of them.
pub trait Floats:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
{
}

impl Floats for f64 {}
impl<S: Simd> Floats for f64x8<S> {}

/// The units of one node's sums.
#[derive(Clone, Copy)]
pub struct Grid {
    pub weights: WeightScale,
    /// Adding one of these and subtracting it again rounds a term to a multiple of its part's step.
    rounders: [f64; 2],
}

impl Grid {
    #[inline]
    pub fn new(n_rows: usize, heaviest: f64) -> Self {
        let step = (n_rows.next_power_of_two() << 1) as f64 * f64::EPSILON;
        let rounders = [step, step * step].map(|step| 1.5 * step / f64::EPSILON);
        Self { weights: WeightScale::new(n_rows, heaviest), rounders }
    }

    /// The sum of one `term`, between -1 and 1, that counts as so many `rows`.
    #[inline(always)]
    pub fn sum_of<T: Floats>(&self, term: T, rows: T) -> Sum<T> {
        let coarse = term + self.rounders[0] - self.rounders[0];
        Sum { coarse, fine: term - coarse + self.rounders[1] - self.rounders[1], rows }
    }
}

/// A sum over some rows, and how many of them have a positive target. In the sum of the weights
/// themselves, that is every row.
#[derive(Clone, Copy, Default)]
pub struct Sum<T = f64> {
    coarse: T,
    fine: T,
    pub rows: T,
}

/// A [`Sum`] in each lane.
pub type Sums<S> = Sum<f64x8<S>>;

impl<T: Floats> Sum<T> {
    #[inline(always)]
    pub fn value(self) -> T {
        self.coarse + self.fine
    }

    /// The `factor` is 1, 0 or -1.
    #[inline(always)]
    pub fn times(self, factor: T) -> Self {
        Self { coarse: self.coarse * factor, fine: self.fine * factor, rows: self.rows * factor }
    }
}

impl<T: Floats> Add for Sum<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, Self { coarse, fine, rows }: Self) -> Self {
        Self { coarse: self.coarse + coarse, fine: self.fine + fine, rows: self.rows + rows }
    }
}

impl<T: Floats> Sub for Sum<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self { coarse, fine, rows }: Self) -> Self {
        Self { coarse: self.coarse - coarse, fine: self.fine - fine, rows: self.rows - rows }
    }
}

impl Sum {
    #[inline(always)]
    pub fn splat<S: Simd>(self, simd: S) -> Sums<S> {
        let (coarse, fine) = (f64x8::splat(simd, self.coarse), f64x8::splat(simd, self.fine));
        Sum { coarse, fine, rows: f64x8::splat(simd, self.rows) }
    }
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Sum::default().splat(simd)
    }

    #[inline(always)]
    pub fn stored(self) -> Sum<Stored> {
        Sum { coarse: self.coarse.into(), fine: self.fine.into(), rows: self.rows.into() }
    }
}

impl Sum<Stored> {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Sums<S> {
        let Self { coarse, fine, rows } = self;
        Sum { coarse: coarse.load(simd), fine: fine.load(simd), rows: rows.load(simd) }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Sum {
        Sum { coarse: self.coarse.0[lane], fine: self.fine.0[lane], rows: self.rows.0[lane] }
    }
}

/// The weight of some rows, and their weighted deviations in each lane.
#[derive(Clone)]
pub struct Totals {
    pub mass: Sum,
    /// These mean nothing while the mass has no rows, which saves clearing them.
    pub vectors: Vec<Sum<Stored>>,
}

impl Totals {
    #[inline]
    pub fn empty(n_vectors: usize) -> Self {
        Self { mass: Sum::default(), vectors: vec![Sum::default(); n_vectors] }
    }
}
