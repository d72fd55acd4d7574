//! The gain of every subset of a few groups, found together and roughly.
//!
//! Under Gini impurity or squared error, a subset that has a share L of the weight gains in
//! proportion to |D|² / (L (1 − L)), where D sums its groups' weighted, centred profiles. One more
//! group adds only products of pairs of groups to |D|², so each list below is built by doubling.
//! Entropy needs a logarithm for each subset and class, and takes sixteen at a time.

use std::ops::Add;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use super::orders::{Order, Profiles, dot};
use crate::divergence::{LOG_ERROR, log2};
use crate::runtime::simd::{set_bits, vectorized};

/// Rounding is negligible if no group's share of the weight, and not the best gain, is below this.
const LEAST: f64 = 1e-6;

/// Each list has a number for each subset of the groups after the first, by its bits.
#[derive(Default)]
pub struct SubsetGains {
    gains: Vec<f64>,
    weights: Vec<f64>,
    products: Vec<f64>,
    deviations: Vec<f64>,
    /// These are for the subsets of all the groups.
    amounts: [Vec<f32>; 2],
    losses: Vec<f32>,
}

/// What is known of the gains, in their own units.
pub struct Estimate {
    pub peak: f64,
    /// How far any can be out, apart from a small share of itself.
    pub error: f64,
    /// What one is worth in the cursor's units.
    pub unit: f64,
}

impl SubsetGains {
    /// `lone_gains` is the sum of each group's gain alone. `None` if rounding could mislead.
    pub fn of_squares(&mut self, profiles: &Profiles, lone_gains: f64) -> Option<Estimate> {
        let Self { gains, weights, products, deviations, .. } = self;
        let (total, n_dimensions) = (profiles.weights.iter().sum::<f64>(), profiles.n_dimensions());
        let share = |group: usize| profiles.weights[group] / total;
        let groups = 0..profiles.weights.len();
        let mean = profiles.combination(|_| total.recip());
        deviations.clear();
        for (group, point) in profiles.points.chunks(n_dimensions).enumerate() {
            deviations
                .extend(point.iter().zip(&mean).map(|(own, mean)| share(group) * (own - mean)));
        }
        let deviation = |group: usize| &deviations[group * n_dimensions..][..n_dimensions];
        let product = |a: usize, b: usize| dot(deviation(a), deviation(b));
        let gain = |square: f64, weight: f64| square / (weight * (1.0 - weight));

        let n_subsets = 1 << (groups.len() - 1);
        for list in [&mut *gains, weights, products] {
            list.resize(n_subsets, 0.0);
            list[0] = 0.0;
        }
        let peak = vectorized!({
            for group in groups.clone().skip(1) {
                products[0] = product(group, group);
                for earlier in 1..group {
                    double(products, earlier, 2.0 * product(group, earlier));
                }
                double(weights, group, share(group));
                let (without, with) = gains.split_at_mut(1 << (group - 1));
                for ((with, without), added) in with.iter_mut().zip(&*without).zip(&*products) {
                    *with = without + added;
                }
            }
            gains
                .iter_mut()
                .zip(&*weights)
                .skip(1)
                .for_each(|(own, &weight)| *own = gain(*own, weight));
            greatest(gains)
        });
        let own_lone_gains: f64 =
            groups.clone().map(|group| gain(product(group, group), share(group))).sum();
        let is_precise = peak > LEAST && groups.map(share).all(|share| share > LEAST);
        is_precise.then(|| Estimate { peak, error: 0.0, unit: lone_gains / own_lone_gains })
    }

    /// The points are amounts, of at least four groups. `None` if rounding hides the best gain.
    pub fn of_entropy(&mut self, Profiles { points, weights }: &Profiles) -> Option<Estimate> {
        let Self { gains, amounts: [amounts, masses], losses, .. } = self;
        let (n_groups, n_dimensions) = (weights.len(), points.len() / weights.len());
        let (unit, total) = (points.iter().sum::<f64>(), weights.iter().sum::<f64>());
        losses.clear();
        losses.resize(1 << n_groups, 0.0);
        let mut n_used = 0.0;
        dispatch!(Level::new(), simd => {
            let totals = points.chunks(n_dimensions).map(|point| point.iter().sum::<f64>() / unit);
            sum_subsets(amounts, totals);
            sum_subsets(masses, weights.iter().map(|weight| weight / total));
            add_logs(simd, losses, 1.0, amounts, masses);
            for dimension in 0..n_dimensions {
                let own = points[dimension..].iter().step_by(n_dimensions);
                // An amount that one group holds is whole on one side, wherever the cut is.
                if own.clone().filter(|&&amount| amount > 0.0).count() > 1 {
                    sum_subsets(amounts, own.map(|amount| amount / unit));
                    add_logs(simd, losses, -1.0, amounts, amounts);
                    n_used += 1.0;
                }
            }
        });
        // The first group is the lowest bit, and the rest of a subset lies as far from the other end.
        let (pairs, whole) = (losses.as_chunks::<2>().0, losses[losses.len() - 1]);
        let sides = pairs.iter().zip(pairs.iter().rev());
        gains.clear();
        gains.extend(
            sides.map(|([without, _], [_, with])| f64::from((whole - without - with).max(0.0))),
        );
        // The amounts sum to one, so each loss's terms sum to at most this in size.
        let lightest = weights.iter().copied().fold(total, f64::min) / total;
        let size = 4.0 + (n_dimensions as f64 / lightest).log2();
        let roundings = (n_used + n_groups as f64) * f64::from(f32::EPSILON);
        let (peak, error) = (greatest(gains), 3.0 * size * (roundings + f64::from(LOG_ERROR)));
        (peak > 2.0 * error && lightest > LEAST).then_some(Estimate { peak, error, unit })
    }

    /// Each subset that gains `enough`, as an order with one cut, unless there are over `most`.
    pub fn at_least(&self, enough: f64, n_groups: usize, most: usize) -> Option<Vec<Order>> {
        let mut orders = Vec::new();
        vectorized!({
            for (first, gains) in (0..).step_by(32).zip(self.gains.chunks(32)) {
                let marks =
                    gains.iter().enumerate().map(|(at, &gain)| u32::from(gain >= enough) << at);
                for bits in set_bits(marks.fold(0, |all, mark| all | mark)) {
                    (orders.len() < most).then_some(())?;
                    orders.push(Order::of_subset(!((first + bits as u32) << 1), n_groups));
                }
            }
            Some(orders)
        })
    }
}

/// Gives the subsets that have this `group` the numbers of those before them, plus `added`.
#[inline(always)]
fn double<T: Copy + Add<Output = T>>(list: &mut [T], group: usize, added: T) {
    let (without, with) = list.split_at_mut(1 << (group - 1));
    with.iter_mut().zip(&*without).for_each(|(with, &without)| *with = without + added);
}

/// Replaces `list` with the sum of each subset of the `terms`.
#[inline(always)]
fn sum_subsets(list: &mut Vec<f32>, terms: impl ExactSizeIterator<Item = f64>) {
    list.resize(1 << terms.len(), 0.0);
    for (group, term) in (1..).zip(terms) {
        double(list, group, term as f32);
    }
}

/// Adds `sign` times each amount times the logarithm of the number beside it in `of`.
#[inline(always)]
fn add_logs<S: Simd>(simd: S, losses: &mut [f32], sign: f32, amounts: &[f32], of: &[f32]) {
    let inputs = amounts.as_chunks::<16>().0.iter().zip(of.as_chunks::<16>().0);
    for (losses, (amounts, of)) in losses.as_chunks_mut::<16>().0.iter_mut().zip(inputs) {
        let logs = log2(f32x16::from_slice(simd, of).max(f32::MIN_POSITIVE));
        let terms = f32x16::from_slice(simd, amounts) * sign * logs;
        (f32x16::from_slice(simd, losses) + terms).store_slice(losses);
    }
}

/// Floats that are not negative are in the order of their bits, whose maximum vectorises.
#[inline(always)]
fn greatest(gains: &[f64]) -> f64 {
    f64::from_bits(gains.iter().map(|gain| gain.to_bits() as i64).fold(0, i64::max) as u64)
}
