//! A node's counted rows and their targets, and the exact gain of a cut.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::gains::{GiniSums, poisson_gain, squared_error_gain};
use crate::criterion::counted_entropy;
use crate::runtime::simd::vectorized_if_long;
use crate::split::merit;

/// A row of the table, with its class and how often it counts. Rows are kept in order of label.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub struct Counted {
    pub row: u32,
    pub count: u16,
    /// For a numeric target, it is one if a leaf may not consist of such rows alone, or else zero.
    pub label: u16,
}

/// The rows of one class lie together, so a class is a range of the node's rows.
#[derive(Clone, Copy, Default)]
pub struct Class {
    pub label: u16,
    pub start: u32,
    pub end: u32,
    pub weight: u32,
    pub mass: f64,
}

impl Class {
    #[inline(always)]
    pub fn rows(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Loss {
    /// Of a number, or of the classes' indicators, which is Gini impurity.
    #[default]
    SquaredError,
    Entropy,
    /// Only random cuts are scored by it.
    Poisson,
}

/// One node. A row's *weight* is its count. So is its *mass*, unless the rows have real weights,
/// which only random cuts allow for, and not under entropy.
#[derive(Default)]
pub struct Targets {
    pub kind: Loss,
    /// In the whole table.
    pub n_classes: usize,
    /// Whether no sum may depend on the order of the rows. Real weights rule that out.
    pub sums_exactly: bool,
    /// Whether the rows' masses are wanted, as they are for numbers or random cuts.
    pub lists_masses: bool,
    pub has_real_weights: bool,
    pub rows: Vec<u32>,
    pub counts: Vec<u32>,
    pub masses: Vec<f64>,
    pub weight: u32,
    pub mass: f64,
    /// It and the gains are in units of the node's own.
    pub loss: f64,
    pub loss_unit: f64,
    /// Those that the node has. Empty for a numeric target.
    pub classes: Vec<Class>,
    pub mean: f64,
    /// The same in the units of the deviations.
    pub scaled_mean: f64,
    /// Each side of a cut needs one of the first this many rows.
    pub n_sufficient: usize,
    /// Each row's mass times its target's deviation from the mean, and their sum.
    pub deviations: Vec<f64>,
    pub total_deviation: f64,
    /// The same in 32 bits for the screen, as two's complement, and the squares rounded up.
    pub coarse_deviations: Vec<u32>,
    pub coarse_squares: Vec<u32>,
    /// What one unit of the coarse squares stands for.
    pub square_unit: f64,
    pub coarse_mean: f32,
    pub(super) values: Vec<f64>,
}

/// The two sides of a cut.
pub struct Sides {
    pub gain: f64,
    /// It is zero if a side could not be a leaf, whatever its size.
    pub left_rows: u32,
    pub masses: [f64; 2],
}

impl Targets {
    /// `real_weights` has one for each of the table's rows, or none.
    #[inline(always)]
    fn read_rows(&mut self, node: &[Counted], real_weights: &[f64]) {
        self.rows.clear();
        self.counts.clear();
        self.masses.clear();
        self.rows.extend(node.iter().map(|row| row.row));
        self.counts.extend(node.iter().map(|row| u32::from(row.count)));
        self.weight = self.counts.iter().sum();
        self.mass = self.weight.into();
        if self.has_real_weights {
            self.masses.extend(self.rows.iter().map(|&row| real_weights[row as usize]));
            self.mass = sum_if(&self.masses, &self.rows, |_| true);
        } else if self.lists_masses {
            // Signed integers convert a vector at a time on every processor.
            self.masses.extend(self.counts.iter().map(|&count| f64::from(count as i32)));
        }
    }

    /// Returns whether the `node` is pure.
    #[inline]
    pub fn read_classes(&mut self, node: &[Counted], real_weights: &[f64]) -> bool {
        self.classes.clear();
        (self.loss, self.loss_unit) = (0.0, 1.0);
        let label = node[0].label;
        if node[node.len() - 1].label == label {
            let weight = node.iter().map(|row| u32::from(row.count)).sum();
            (self.weight, self.mass) = (weight, mass_of(node, real_weights));
            let (end, mass) = (node.len() as u32, self.mass);
            self.classes.push(Class { label, start: 0, end, weight, mass });
            return true;
        }
        vectorized_if_long(
            node.len(),
            #[inline(always)]
            || self.read_rows(node, real_weights),
        );
        let (mut start, mut unlike_pairs, mut weight_left) = (0, 0.0, self.weight);
        self.mass = 0.0;
        while let Some(&Counted { label, .. }) = node.get(start) {
            let (mut end, mut weight) = (node.len(), weight_left);
            if label != node[end - 1].label {
                end = start + node[start..].partition_point(|row| row.label == label);
                weight = self.counts[start..end].iter().sum();
            }
            weight_left -= weight;
            let mass = match self.has_real_weights {
                true => sum_if(&self.masses[start..end], &node[start..end], |_| true),
                false => weight.into(),
            };
            unlike_pairs += mass * self.mass;
            self.classes.push(Class { label, start: start as u32, end: end as u32, weight, mass });
            (start, self.mass) = (end, self.mass + mass);
        }
        self.loss = match self.by_entropy() {
            true => counted_entropy(self.classes.iter().map(|class| class.weight)),
            false => 2.0 * unlike_pairs / self.mass,
        };
        false
    }

    #[inline(always)]
    pub fn by_entropy(&self) -> bool {
        self.kind == Loss::Entropy
    }

    /// Whether the general grower would use its criterion for two classes, which puts levels in
    /// the opposite order to the other.
    pub fn is_two_class_gini(&self) -> bool {
        self.n_classes <= 2 && !self.by_entropy()
    }

    /// Returns whether the `node` is pure.
    #[inline]
    pub fn read_numbers(&mut self, node: &[Counted], targets: &[f64], weights: &[f64]) -> bool {
        (self.mean, self.loss) = (targets[node[0].row as usize] + 0.0, 0.0);
        if let [only] = node {
            (self.weight, self.mass) = (only.count.into(), mass_of(&[*only], weights));
            return true;
        }
        self.n_sufficient = match node[node.len() - 1].label {
            0 => node.len(),
            _ => node.partition_point(|row| row.label == 0),
        };
        dispatch!(Level::new(), simd => {
            self.read_rows(node, weights);
            self.values.clear();
            self.values.extend(self.rows.iter().map(|&row| targets[row as usize]));
            // Two terms have the same sum in either order.
            match self.sums_exactly && node.len() > 2 {
                true => self.find_deviations::<_, true>(simd),
                false => self.find_deviations::<_, false>(simd),
            }
        })
    }

    /// The loss for each unit of mass, in the target's own units.
    #[inline]
    pub fn impurity(&self) -> f64 {
        self.loss / self.mass * self.loss_unit
    }

    /// How far single precision can move a sum's distance from its expected share, and how far the
    /// coarse deviations can move the square root of a screen's gain.
    #[inline]
    pub fn slack(&self) -> [f32; 2] {
        match self.classes.is_empty() {
            true => [2.0 * f32::EPSILON * Self::COARSE_TOTAL as f32, 0.5],
            false => [2.0 * f32::EPSILON * self.weight as f32, 0.0],
        }
    }

    #[inline]
    pub fn merit(&self, &Sides { gain, masses: [left, right], .. }: &Sides) -> f64 {
        merit(gain, self.loss, || left.min(right) / self.mass)
    }

    /// Scores the cut that sends a row left if `goes_left` of its key. Neither side is empty.
    #[inline(always)]
    pub fn sides<K: Copy>(&self, keys: &[K], goes_left: impl Fn(K) -> bool) -> Sides {
        if self.classes.is_empty() {
            let (left_rows, masses) = self.weigh(0..self.rows.len(), self.mass, keys, &goes_left);
            let left = sum_if(&self.deviations, keys, &goes_left);
            let right = match self.has_real_weights {
                true => sum_if(&self.deviations, keys, |key| !goes_left(key)),
                false => self.total_deviation - left,
            };
            if self.kind == Loss::SquaredError {
                return Sides {
                    gain: squared_error_gain(masses, [left, right]),
                    left_rows,
                    masses,
                };
            }
            let [n_left, _] = count_left(&keys[..self.n_sufficient], &self.counts, &goes_left);
            let are_valid = (1..self.n_sufficient as u32).contains(&n_left);
            let gain = poisson_gain(masses, [left, right], self.scaled_mean);
            return Sides { gain, left_rows: if are_valid { left_rows } else { 0 }, masses };
        }
        let (mut left_rows, mut sums, mut left_counts) = (0, GiniSums::new(0.0), Vec::new());
        for class in &self.classes {
            let (n_rows, masses) = self.weigh(class.rows(), class.mass, keys, &goes_left);
            left_rows += n_rows;
            match self.by_entropy() {
                true => left_counts.push(masses[0] as u32),
                false => sums.add(masses),
            }
        }
        match self.by_entropy() {
            true => self.class_sides(left_rows, left_counts.iter().copied()),
            false => Sides { gain: sums.gain(self.loss), left_rows, masses: sums.masses },
        }
    }

    /// How many of these `rows` go left, and how much of their `mass` goes each way. Real weights
    /// are summed on both sides, since a subtraction could lose the lighter.
    #[inline(always)]
    fn weigh<K: Copy>(
        &self,
        rows: Range<usize>,
        mass: f64,
        keys: &[K],
        goes_left: impl Fn(K) -> bool,
    ) -> (u32, [f64; 2]) {
        let keys = &keys[rows.clone()];
        let [n_left, weight] = count_left(keys, &self.counts[rows.clone()], &goes_left);
        if !self.has_real_weights {
            return (n_left, [weight.into(), mass - f64::from(weight)]);
        }
        let masses = &self.masses[rows];
        (n_left, [sum_if(masses, keys, &goes_left), sum_if(masses, keys, |key| !goes_left(key))])
    }

    /// `left` has the weight of each class.
    #[inline(always)]
    pub fn class_sides(&self, left_rows: u32, left: impl Iterator<Item = u32> + Clone) -> Sides {
        let right = left.clone().zip(&self.classes).map(|(left, class)| class.weight - left);
        if !self.by_entropy() {
            let mut sums = GiniSums::new(0.0);
            left.zip(right).for_each(|(left, right)| sums.add([left.into(), right.into()]));
            return Sides { gain: sums.gain(self.loss), left_rows, masses: sums.masses };
        }
        let gain = self.loss - (counted_entropy(left.clone()) + counted_entropy(right));
        let left_mass = f64::from(left.sum::<u32>());
        Sides { gain, left_rows, masses: [left_mass, self.mass - left_mass] }
    }
}

/// `real_weights` has one for each of the table's rows, or none.
#[inline]
pub fn mass_of(rows: &[Counted], real_weights: &[f64]) -> f64 {
    match real_weights {
        [] => rows.iter().map(|row| u32::from(row.count)).sum::<u32>().into(),
        _ => rows.iter().map(|row| real_weights[row.row as usize]).sum(),
    }
}

/// The rows whose key `goes_left`, and the sum of their counts.
#[inline(always)]
fn count_left<K: Copy>(keys: &[K], counts: &[u32], goes_left: impl Fn(K) -> bool) -> [u32; 2] {
    let (mut n_rows, mut weight) = (0, 0);
    for (&key, &count) in keys.iter().zip(counts) {
        let is_left = u32::from(goes_left(key));
        (n_rows, weight) = (n_rows + is_left, weight + (count & is_left.wrapping_neg()));
    }
    [n_rows, weight]
}

/// The sum of the `values` whose key `is_wanted`, in lanes so that it can be vectorised.
#[inline(always)]
fn sum_if<K: Copy>(values: &[f64], keys: &[K], is_wanted: impl Fn(K) -> bool) -> f64 {
    let term = |value: f64, key: K| select_unpredictable(is_wanted(key), value, 0.0);
    let ((eights, rest), (keys, last_keys)) =
        (values.as_chunks::<8>(), keys[..values.len()].as_chunks::<8>());
    let total = rest.iter().zip(last_keys).fold(0.0, |sum, (&value, &key)| sum + term(value, key));
    if eights.is_empty() {
        return total;
    }
    let mut lanes = [0.0; 8];
    for (values, keys) in eights.iter().zip(keys) {
        lanes = std::array::from_fn(|lane| lanes[lane] + term(values[lane], keys[lane]));
    }
    let halves: [f64; 4] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
    total + ((halves[0] + halves[2]) + (halves[1] + halves[3]))
}
