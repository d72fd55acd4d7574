//! The screen's bound for quantiles, with a vector lane for each of the node's [`Intervals`].

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::order::{ByMember, Entry};
use crate::criterion::Intervals;

/// More than single precision loses of a slope, when the weights sum to 2³⁰.
const ROUNDING: usize = 512;

#[derive(Default)]
pub struct QuantileGains {
    labels: ByMember,
    n_rows: usize,
}

impl QuantileGains {
    pub fn prepare(&mut self, labels: &[u32]) {
        self.labels.as_mut_slice()[..labels.len()].copy_from_slice(labels);
        self.n_rows = labels.len();
    }

    /// Writes at least the gain of the cut after each of the `entries` of whole columns.
    #[inline(always)]
    pub fn write<S: Simd>(
        &self,
        simd: S,
        Intervals { quantile, widths, .. }: &Intervals,
        weights: &ByMember,
        entries: &[Entry],
        gains: &mut [f32],
    ) {
        let numbers: [i32; Intervals::COUNT] = std::array::from_fn(|number| number as i32);
        let numbers =
            [i32x16::from_slice(simd, &numbers[..16]), i32x16::from_slice(simd, &numbers[16..])];
        let widths =
            [f32x16::from_slice(simd, &widths[..16]), f32x16::from_slice(simd, &widths[16..])];
        // Rounding took up to one from each weight.
        let slack = f32x16::splat(simd, (self.n_rows + ROUNDING) as f32);
        let (none, zero) = (i32x16::splat(simd, 0), f32x16::splat(simd, 0.0));

        let mut node = Side { weight: 0, below: [none; 2] };
        for &entry in &entries[..self.n_rows] {
            node.add(simd, numbers, self.labels.get(entry), weights.get(entry));
        }
        let node_slopes = node.slopes(*quantile);
        for (order, gains) in entries.chunks(self.n_rows).zip(gains.chunks_mut(self.n_rows)) {
            let mut left = Side { weight: 0, below: [none; 2] };
            for (&entry, gain) in order.iter().zip(gains) {
                left.add(simd, numbers, self.labels.get(entry), weights.get(entry));
                let [lower, upper] = left.slopes(*quantile);
                let downhill = |left: f32x16<S>, node: f32x16<S>| {
                    (left + slack).max(zero) + (node - left + slack).max(zero)
                };
                let by_interval = downhill(lower, node_slopes[0]) * widths[0]
                    + downhill(upper, node_slopes[1]) * widths[1];
                *gain = by_interval.reduce_sum();
            }
        }
    }
}

/// Some rows' weight, and how much of it is below each interval under the node's quantile and
/// each interval over it.
struct Side<S: Simd> {
    weight: u32,
    below: [i32x16<S>; 2],
}

impl<S: Simd> Side<S> {
    #[inline(always)]
    fn add(&mut self, simd: S, numbers: [i32x16<S>; 2], label: u32, weight: u32) {
        self.weight += weight;
        let label = i32x16::splat(simd, label as i32);
        for (below, numbers) in self.below.iter_mut().zip(numbers) {
            *below = label.simd_le(numbers).select(*below + weight as i32, *below);
        }
    }

    /// How fast the rows' loss falls as their prediction moves away from the node's.
    #[inline(always)]
    fn slopes(&self, quantile: f32) -> [f32x16<S>; 2] {
        let share = quantile * self.weight as i32 as f32;
        [
            self.below[0].to_float::<f32x16<S>>() - share,
            -self.below[1].to_float::<f32x16<S>>() + share,
        ]
    }
}
