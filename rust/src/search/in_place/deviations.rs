//! A node's mean, its loss, and each row's deviation from the mean, for a numeric target.

use fearless_simd::{f64x8, prelude::*};

use super::targets::{Loss, Targets};
use crate::criterion::{exponent_above, power_of_two};
use crate::divergence::divergence;
use crate::runtime::simd::{MOST_LANES, ROUNDER, nearest_integer};

impl Targets {
    /// The coarse deviations' sizes sum to about this, so no sum of them overflows.
    pub const COARSE_TOTAL: f64 = (1 << 29) as f64;

    /// Turns the `values` from targets into deviations. Returns whether the node is pure.
    #[inline(always)]
    pub(super) fn find_deviations<S: Simd, const EXACT: bool>(&mut self, simd: S) -> bool {
        // The last vector is filled with rows that weigh nothing.
        let n_rows = self.values.len();
        self.values.extend([self.values[0]; MOST_LANES - 1]);
        self.masses.extend([0.0; MOST_LANES - 1]);
        let values = self.values.as_chunks_mut::<MOST_LANES>().0;
        let masses = self.masses.as_chunks::<MOST_LANES>().0;
        let rows = || values.iter().zip(masses);

        let mut extremes = [f64x8::from_slice(simd, &values[0]); 2];
        for values in &values[1..] {
            let values = f64x8::from_slice(simd, values);
            extremes = [extremes[0].min(values), extremes[1].max(values)];
        }
        let lowest = extremes[0].reduce_min();
        let range = extremes[1].reduce_max() - lowest;
        if range == 0.0 {
            return true;
        }
        // Distances from one of the targets are exact even where all share a large offset.
        let mut total = Sum::<S, EXACT>::new(simd, range * self.mass);
        for (values, masses) in rows() {
            total.add((f64x8::from_slice(simd, values) - lowest) * f64x8::from_slice(simd, masses));
        }
        let rise = total.total() / self.mass;
        let mut size = Sum::<S, EXACT>::new(simd, range * self.mass);
        let mut squares = Sum::<S, EXACT>::new(simd, range * range * self.mass);
        for (values, masses) in rows() {
            let deviations = f64x8::from_slice(simd, values) - lowest - rise;
            let terms = deviations * f64x8::from_slice(simd, masses);
            size.add(terms.abs());
            squares.add(terms * deviations);
        }
        let (mean, squares) = (lowest + rise, squares.total());
        let scale = Self::COARSE_TOTAL * power_of_two(-exponent_above(size.total()));
        (self.loss, self.loss_unit) = (squares * scale * scale, (scale * scale).recip());
        (self.mean, self.scaled_mean) = (mean, mean * scale);
        if self.kind == Loss::Poisson {
            // No divergence exceeds its square.
            let mut deviance = Sum::<S, EXACT>::new(simd, squares / (mean * mean));
            for (values, masses) in rows() {
                let mut terms = (f64x8::from_slice(simd, values) - lowest - rise) / mean;
                terms.as_mut_slice().iter_mut().for_each(|term| *term = divergence(*term));
                deviance.add(terms * f64x8::from_slice(simd, masses));
            }
            (self.loss, self.loss_unit) = (deviance.total() * self.scaled_mean, scale.recip());
        }

        let (mut total, rounder) = (f64x8::splat(simd, 0.0), rounder(Self::COARSE_TOTAL));
        self.deviations.clear();
        for (values, masses) in values.iter_mut().zip(masses) {
            let deviations = (f64x8::from_slice(simd, values) - lowest - rise) * scale;
            let terms = deviations * f64x8::from_slice(simd, masses);
            let terms = if EXACT { terms + rounder - rounder } else { terms };
            deviations.store_slice(values);
            self.deviations.extend_from_slice(terms.as_slice());
            total += terms;
        }
        self.total_deviation = total.reduce_sum();
        self.deviations.truncate(n_rows);
        self.masses.truncate(n_rows);
        false
    }

    /// Fills the coarse deviations, and their squares if the screen `has_buckets`.
    #[inline(always)]
    pub fn round_for_screen(&mut self, has_buckets: bool) {
        let Self { masses, values, deviations, coarse_deviations, coarse_squares, .. } = self;
        coarse_deviations.clear();
        coarse_deviations.extend(deviations.iter().map(|&term| nearest_integer(term) as u32));
        let total = coarse_deviations.iter().fold(0, |sum: u32, &term| sum.wrapping_add(term));
        self.coarse_mean = total as i32 as f32 / self.weight as f32;
        self.square_unit = (self.loss + self.mass) / Self::COARSE_TOTAL;
        coarse_squares.clear();
        if has_buckets {
            let to_squares = self.square_unit.recip();
            coarse_squares.extend(values.iter().zip(&*masses).map(|(value, mass)| {
                nearest_integer((value.abs() + 1.0).powi(2) * mass * to_squares + 0.5) as u32
            }));
        }
    }
}

/// Adding this and taking it away rounds a term. Any sum of such terms is then exact, provided that
/// their sizes come to no more than `bound`.
#[inline(always)]
fn rounder(bound: f64) -> f64 {
    ROUNDER * power_of_two(exponent_above(bound) - 51)
}

/// If it is `EXACT`, it is the same for any order of its terms. Each is then rounded to a high
/// part and a low part, which are summed apart.
struct Sum<S: Simd, const EXACT: bool> {
    parts: [f64x8<S>; 2],
    rounder: f64,
}

impl<S: Simd, const EXACT: bool> Sum<S, EXACT> {
    /// What the high parts leave of 2²⁴ terms comes to under this share of the bound.
    const LOW_SHARE: f64 = 1.0 / (1 << 27) as f64;

    /// The terms' sizes come to no more than `bound`.
    #[inline(always)]
    fn new(simd: S, bound: f64) -> Self {
        Self { parts: [f64x8::splat(simd, 0.0); 2], rounder: rounder(bound) }
    }

    #[inline(always)]
    fn add(&mut self, terms: f64x8<S>) {
        let high = if EXACT { terms + self.rounder - self.rounder } else { terms };
        self.parts[0] += high;
        if EXACT {
            let rounder = self.rounder * Self::LOW_SHARE;
            self.parts[1] += terms - high + rounder - rounder;
        }
    }

    #[inline(always)]
    fn total(&self) -> f64 {
        self.parts[0].reduce_sum() + if EXACT { self.parts[1].reduce_sum() } else { 0.0 }
    }
}
