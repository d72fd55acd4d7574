//! Orders of a node's groups, whose prefixes are the subsets worth scanning.

use std::sync::LazyLock;

use crate::criterion::in_order;
use crate::random::Random;
use crate::runtime::memory;
use crate::runtime::simd::{set_bits, vectorized};
use crate::tree::Side;

/// Every subset is tried for this many levels, and for missing rows beside them.
pub const MOST_EXHAUSTED: usize = 12;
/// Up to this many groups, comparing every pair sorts them soonest.
const MOST_COUNTED: usize = 64;
const POWER_ITERATIONS: usize = 8;

/// Groups to take in turn, with a cut after each from the `first_cut`th on.
#[derive(Clone, Default)]
pub struct Order {
    pub groups: Vec<u32>,
    pub first_cut: usize,
}

impl Order {
    /// The order whose only cut takes the groups that have a bit in `subset`.
    pub fn of_subset(subset: u32, n_groups: usize) -> Self {
        let mut groups = Vec::with_capacity(n_groups);
        groups.extend(set_bits(subset & ((1 << n_groups) - 1)).map(|group| group as u32));
        Self { first_cut: groups.len(), groups }
    }

    /// Sorts the groups by their keys, and then by number.
    pub fn sort_by(&mut self, keys: &[f64]) {
        self.groups.clear();
        self.groups.extend(0..keys.len() as u32);
        if keys.len() > MOST_COUNTED {
            self.groups.sort_by(|&a, &b| keys[a as usize].total_cmp(&keys[b as usize]));
        } else {
            self.sort_by_counting(keys);
        }
        self.first_cut = 1;
    }

    /// Puts each group after as many as are before it, which takes no branch.
    fn sort_by_counting(&mut self, keys: &[f64]) {
        let (mut padded, mut n_tied) = ([i64::MAX; MOST_COUNTED], [0_u8; MOST_COUNTED]);
        padded.iter_mut().zip(keys).for_each(|(slot, key)| *slot = in_order(*key));
        let (vectors, groups) =
            (&padded.as_chunks::<8>().0[..keys.len().div_ceil(8)], &mut self.groups);
        vectorized!(for (group, &own) in (0..).zip(&padded[..keys.len()]) {
            let count = |vector: &[i64; 8]| {
                (0..8)
                    .fold(0_u8, |mask, lane| mask | u8::from(vector[lane] < own) << lane)
                    .count_ones()
            };
            let n_below = vectors.iter().map(count).sum::<u32>() as usize;
            groups[n_below + usize::from(n_tied[n_below])] = group;
            n_tied[n_below] += 1;
        });
    }

    /// One subset of at least two groups, drawn evenly from those that leave some out.
    pub fn draw(&mut self, n_groups: usize, mut random: Random) {
        self.groups.clear();
        while self.groups.is_empty() {
            self.groups.extend((1..n_groups as u32).filter(|_| random.below(2) == 1));
        }
        self.first_cut = self.groups.len();
    }

    /// Each group's side at the cut after `n_taken`, with the first group on the left.
    pub fn sides(&self, n_taken: usize, n_groups: usize) -> Vec<Side> {
        let taken = &self.groups[..n_taken];
        let side = Side::right_if(!taken.contains(&0));
        let mut sides = vec![side.opposite(); n_groups];
        taken.iter().for_each(|&group| sides[group as usize] = side);
        sides
    }

    /// Orders whose cuts are each subset with the first group, once.
    ///
    /// These are de Bruijn's symmetric chains. Each order for one group fewer gives two: one
    /// that takes the new group last, and one that takes it first and stops a group sooner.
    pub fn exhaustive(n_groups: usize) -> &'static [Self] {
        static BY_SIZE: LazyLock<Vec<Vec<Order>>> = LazyLock::new(|| {
            let mut by_size = vec![vec![Order { groups: vec![0], first_cut: 1 }]];
            for new in 1..=MOST_EXHAUSTED {
                let mut orders = Vec::new();
                for &Order { ref groups, first_cut } in &by_size[new - 1] {
                    let (new, sooner) = ([new as u32], &groups[..groups.len() - 1]);
                    orders.push(Order { groups: [groups, &new[..]].concat(), first_cut });
                    if first_cut < groups.len() {
                        orders.push(Order {
                            groups: [&new, sooner].concat(),
                            first_cut: first_cut + 1,
                        });
                    }
                }
                by_size.push(orders);
            }
            by_size
        });
        &BY_SIZE[n_groups - 1]
    }
}

/// A point for each group, such as its class shares, and the group's weight.
#[derive(Default)]
pub struct Profiles {
    /// The points end to end.
    pub points: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Profiles {
    /// Reserves memory for all the groups' points, once the first has shown how long each is.
    pub fn make_room(&mut self, n_groups: usize) {
        let length = self.points.len() * n_groups;
        memory::ensure(length * size_of::<f64>(), "the levels' profiles");
        self.points.reserve_exact(length - self.points.len());
    }

    pub fn n_dimensions(&self) -> usize {
        self.points.len() / self.weights.len()
    }

    /// Each group's position along the direction in which the groups differ most.
    pub fn along_principal_axis(&mut self) -> Vec<f64> {
        let (total, n_dimensions) = (self.weights.iter().sum::<f64>(), self.n_dimensions());
        self.weights.iter_mut().for_each(|weight| *weight /= total);
        let mean = self.combination(|_| 1.0);
        for point in self.points.chunks_mut(n_dimensions) {
            point.iter_mut().zip(&mean).for_each(|(number, mean)| *number -= mean);
        }
        let pull = |group: usize| self.weights[group] * dot(self.point(group), self.point(group));
        let strongest = (0..self.weights.len()).max_by(|&a, &b| pull(a).total_cmp(&pull(b)));
        let mut positions = self.along(self.point(strongest.unwrap_or(0)));
        for _ in 0..POWER_ITERATIONS {
            let largest = positions.iter().fold(f64::MIN_POSITIVE, |most, x| x.abs().max(most));
            positions = self.along(&self.combination(|group| positions[group] / largest));
        }
        positions
    }

    pub fn along_axis(&self, dimension: usize) -> Vec<f64> {
        self.points[dimension..].iter().step_by(self.n_dimensions()).copied().collect()
    }

    /// Each group's position along the line between the two sides' means. The points are centred.
    pub fn along_contrast(&self, sides: &[Side]) -> Vec<f64> {
        self.along(&self.combination(|group| f64::from(sides[group] == Side::Right)))
    }

    fn point(&self, group: usize) -> &[f64] {
        &self.points[group * self.n_dimensions()..][..self.n_dimensions()]
    }

    fn along(&self, direction: &[f64]) -> Vec<f64> {
        self.points.chunks(direction.len()).map(|point| dot(point, direction)).collect()
    }

    /// The weighted sum of the points, each times its `factor`.
    pub fn combination(&self, factor: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sum = vec![0.0; self.n_dimensions()];
        for (group, (point, weight)) in self.points.chunks(sum.len()).zip(&self.weights).enumerate()
        {
            let factor = weight * factor(group);
            sum.iter_mut().zip(point).for_each(|(sum, number)| *sum += factor * number);
        }
        sum
    }
}

/// It is summed in several lanes, so that no addition waits for the last.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest), mut lanes) = (a.as_chunks::<8>(), b.as_chunks::<8>(), [0.0; 8]);
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    if a.is_empty() {
        return rest;
    }
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
    }
    lanes.iter().sum::<f64>() + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exhaustive_orders_cut_each_subset_once() {
        for n_groups in 1..=MOST_EXHAUSTED + 1 {
            let mut subsets: Vec<u32> = Vec::new();
            for Order { groups, first_cut } in Order::exhaustive(n_groups) {
                let subset =
                    |n_taken: usize| groups[..n_taken].iter().map(|group| 1 << group).sum::<u32>();
                subsets.extend((*first_cut..=groups.len()).map(subset));
            }
            subsets.sort_unstable();
            assert!(subsets.into_iter().eq((1..1 << n_groups).step_by(2)));
        }
    }
}
