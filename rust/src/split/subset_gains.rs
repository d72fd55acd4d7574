//! The gain of every subset of a few groups, at a cost that does not grow with the classes.
//!
//! Under Gini impurity or squared error, a subset that has a share L of the weight gains in
//! proportion to |D|² / (L (1 − L)), where D sums its groups' weighted, centred profiles. One more
//! group adds only products of pairs of groups to |D|², so each list below is built by doubling.

use super::orders::{Order, Profiles, dot};
use crate::runtime::simd::vectorized;

/// Rounding is negligible if no group's share of the weight, and not the best gain, is below this.
const LEAST: f64 = 1e-6;

/// Each list has a number for each subset of the groups after the first, by its bits.
#[derive(Default)]
pub struct SubsetGains {
    gains: Vec<f64>,
    weights: Vec<f64>,
    products: Vec<f64>,
    deviations: Vec<f64>,
}

impl SubsetGains {
    /// Returns the greatest gain, and what one unit of these gains is worth in the units of
    /// `lone_gains`, which is the sum of each group's gain alone. `None` if rounding could mislead.
    pub fn find(&mut self, profiles: &Profiles, lone_gains: f64) -> Option<(f64, f64)> {
        let Self { gains, weights, products, deviations } = self;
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
            // Floats that are not negative are in the order of their bits, whose maximum vectorises.
            gains.iter().map(|gain| gain.to_bits() as i64).max()
        });
        let peak = f64::from_bits(peak? as u64);
        let own_lone_gains: f64 =
            groups.clone().map(|group| gain(product(group, group), share(group))).sum();
        let is_precise = peak > LEAST && groups.map(share).all(|share| share > LEAST);
        is_precise.then(|| (peak, lone_gains / own_lone_gains))
    }

    /// Each subset that gains `enough`, as an order with one cut, unless there are over `most`.
    pub fn at_least(&self, enough: f64, n_groups: usize, most: usize) -> Option<Vec<Order>> {
        let subsets = (0..).zip(&self.gains).filter(|&(_, &gain)| gain >= enough);
        let orders = subsets.map(|(bits, _): (u32, _)| Order::of_subset(!(bits << 1), n_groups));
        Some(Vec::from_iter(orders.take(most + 1))).filter(|orders| orders.len() <= most)
    }
}

/// Gives the subsets that have this `group` the numbers of those before them, plus `added`.
#[inline(always)]
fn double(list: &mut [f64], group: usize, added: f64) {
    let (without, with) = list.split_at_mut(1 << (group - 1));
    with.iter_mut().zip(&*without).for_each(|(with, without)| *with = without + added);
}
