//! A node's counted rows and their targets, as whole numbers that vector lanes can sum.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::criterion::{counted_entropy, exponent_above, power_of_two};
use crate::runtime::simd::{nearest_integer, vectorized_if_long};
use crate::split::merit;

/// A row of the table, with its class and how often it counts.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub struct Counted {
    pub row: u32,
    pub count: u16,
    /// Zero for a numeric target.
    pub label: u16,
}

/// The rows of one class lie together, so a class is a range of the node's rows.
#[derive(Clone, Copy, Default)]
pub struct Class {
    pub label: u16,
    pub start: u32,
    pub end: u32,
    pub weight: u32,
    /// What each unit of its weight counts for; see [`Targets::class_factors`].
    pub factor: f64,
}

impl Class {
    #[inline(always)]
    pub fn rows(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline(always)]
    pub fn mass(&self) -> f64 {
        f64::from(self.weight) * self.factor
    }
}

/// One node. A cut's *gain* is the fall in squared error of the classes' indicators, which is
/// Gini's, or of the numeric target in units of the node's own, or else the fall in entropy.
#[derive(Default)]
pub struct Targets {
    pub by_entropy: bool,
    /// In the whole table.
    pub n_classes: usize,
    /// Each class's weight over the lightest's, or none if they weigh the same. Only random cuts
    /// under Gini impurity allow for them. A *mass* is a weight times these.
    pub class_factors: Vec<f64>,
    pub mass: f64,
    pub rows: Vec<u32>,
    pub counts: Vec<u32>,
    pub weight: u32,
    pub loss: f64,
    /// Those that the node has. Empty for a numeric target.
    pub classes: Vec<Class>,
    pub mean: f64,
    /// A deviation of one is two to this power, in the target's units.
    unit_exponent: i32,
    /// Each row's count times its target's deviation from the mean, and their sum.
    pub deviations: Vec<f64>,
    pub total_deviation: f64,
    /// The same in 32 bits for the screen, as two's complement, and the squares rounded up.
    pub coarse_deviations: Vec<u32>,
    pub coarse_squares: Vec<u32>,
    /// What one unit of the coarse squares stands for.
    pub square_unit: f64,
    pub coarse_mean: f32,
    values: Vec<f64>,
}

/// The two sides of a cut.
pub struct Sides {
    pub gain: f64,
    pub left_rows: u32,
    pub left_weight: u32,
    left_mass: f64,
}

impl Targets {
    /// The coarse deviations' sizes sum to about this, so no sum of them overflows.
    pub const COARSE_TOTAL: f64 = (1 << 29) as f64;

    #[inline]
    fn read_rows(&mut self, node: &[Counted]) {
        self.rows.clear();
        self.counts.clear();
        vectorized_if_long(
            node.len(),
            #[inline(always)]
            || {
                self.rows.extend(node.iter().map(|row| row.row));
                self.counts.extend(node.iter().map(|row| u32::from(row.count)));
                self.weight = self.counts.iter().sum();
            },
        );
    }

    /// Returns whether the `node` is pure. Its rows are in order of class.
    #[inline]
    pub fn read_classes(&mut self, node: &[Counted]) -> bool {
        self.classes.clear();
        let label = node[0].label;
        if node[node.len() - 1].label == label {
            (self.weight, self.loss) = (node.iter().map(|row| u32::from(row.count)).sum(), 0.0);
            let class = self.class(label, 0..node.len(), self.weight);
            self.mass = class.mass();
            self.classes.push(class);
            return true;
        }
        self.read_rows(node);
        let (mut start, mut unlike_pairs, mut weight_left) = (0, 0.0, self.weight);
        self.mass = 0.0;
        while let Some(&Counted { label, .. }) = node.get(start) {
            let (mut end, mut weight) = (node.len(), weight_left);
            if label != node[end - 1].label {
                end = start + node[start..].partition_point(|row| row.label == label);
                weight = self.counts[start..end].iter().sum();
            }
            weight_left -= weight;
            let class = self.class(label, start..end, weight);
            unlike_pairs += class.mass() * self.mass;
            (start, self.mass) = (end, self.mass + class.mass());
            self.classes.push(class);
        }
        self.loss = match self.by_entropy {
            true => counted_entropy(self.classes.iter().map(|class| class.weight)),
            false => 2.0 * unlike_pairs / self.mass,
        };
        false
    }

    #[inline]
    fn class(&self, label: u16, rows: Range<usize>, weight: u32) -> Class {
        let factor = self.class_factors.get(usize::from(label)).copied().unwrap_or(1.0);
        Class { label, start: rows.start as u32, end: rows.end as u32, weight, factor }
    }

    /// Whether the general grower would use its criterion for two classes, which puts levels in
    /// the opposite order to the other.
    pub fn is_two_class_gini(&self) -> bool {
        self.n_classes <= 2 && !self.by_entropy
    }

    /// Returns whether the `node` is pure.
    #[inline]
    pub fn read_numbers(&mut self, node: &[Counted], targets: &[f64]) -> bool {
        (self.mean, self.loss) = (targets[node[0].row as usize] + 0.0, 0.0);
        if let [only] = node {
            (self.weight, self.mass) = (only.count.into(), only.count.into());
            return true;
        }
        self.read_rows(node);
        self.mass = self.weight.into();
        self.values.clear();
        self.values.extend(self.rows.iter().map(|&row| targets[row as usize]));
        vectorized_if_long(
            node.len(),
            #[inline(always)]
            || self.find_deviations(),
        )
    }

    #[inline(always)]
    fn find_deviations(&mut self) -> bool {
        let Self { counts, values, deviations, .. } = self;
        let (first, weight) = (values[0], f64::from(self.weight));
        // Distances from one of the targets are exact even where all share a large offset.
        let [total, spread] = sums(values, counts, |value, count| {
            [(value - first) * counted(count), (value - first).abs()]
        });
        if spread == 0.0 {
            return true;
        }
        let mean = total / weight;
        let [size] =
            sums(values, counts, |value, count| [(value - first - mean).abs() * counted(count)]);
        let scale = Self::COARSE_TOTAL * power_of_two(-exponent_above(size));
        deviations.resize(values.len(), 0.0);
        for ((value, deviation), &count) in values.iter_mut().zip(&mut *deviations).zip(&*counts) {
            *value = (*value - first - mean) * scale;
            *deviation = *value * counted(count);
        }
        [self.loss, self.total_deviation] =
            sums(deviations, values, |term, value| [term * value, term]);
        (self.mean, self.unit_exponent) = (first + mean, -exponent_above(scale) + 1);
        false
    }

    /// The loss for each unit of weight, in the target's own units.
    #[inline]
    pub fn impurity(&self) -> f64 {
        self.loss / self.mass * power_of_two(2 * self.unit_exponent)
    }

    /// Fills the coarse deviations of a numeric target, and their squares if the screen `has_buckets`.
    #[inline(always)]
    pub fn round_for_screen(&mut self, has_buckets: bool) {
        let Self { counts, values, deviations, coarse_deviations, coarse_squares, .. } = self;
        coarse_deviations.clear();
        coarse_deviations.extend(deviations.iter().map(|&term| nearest_integer(term) as u32));
        let total = coarse_deviations.iter().fold(0, |sum: u32, &term| sum.wrapping_add(term));
        self.coarse_mean = total as i32 as f32 / self.weight as f32;
        self.square_unit = (self.loss + f64::from(self.weight)) / Self::COARSE_TOTAL;
        coarse_squares.clear();
        if has_buckets {
            let to_squares = self.square_unit.recip();
            coarse_squares.extend(values.iter().zip(&*counts).map(|(value, &count)| {
                nearest_integer((value.abs() + 1.0).powi(2) * counted(count) * to_squares + 0.5)
                    as u32
            }));
        }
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
    pub fn merit(&self, &Sides { gain, left_mass, .. }: &Sides) -> f64 {
        let lighter = || left_mass.min(self.mass - left_mass) / self.mass;
        merit(gain, self.loss, lighter)
    }

    /// Scores the cut that sends a row left if `goes_left` of its key. Neither side is empty.
    #[inline(always)]
    pub fn sides<K: Copy>(&self, keys: &[K], goes_left: impl Fn(K) -> bool) -> Sides {
        if self.classes.is_empty() {
            let [left_rows, left_weight] = count_left(keys, &self.counts, &goes_left);
            let [left_sum] = sums(&self.deviations, keys, |term, key| {
                [select_unpredictable(goes_left(key), term, 0.0)]
            });
            return self.numeric_sides(left_rows, left_weight, left_sum);
        }
        let (mut left_rows, mut sums, mut left_counts) = (0, GiniSums::default(), Vec::new());
        for class in &self.classes {
            let [n_rows, count] =
                count_left(&keys[class.rows()], &self.counts[class.rows()], &goes_left);
            left_rows += n_rows;
            match self.by_entropy {
                true => left_counts.push(count),
                false => sums.add(class, count),
            }
        }
        match self.by_entropy {
            true => self.class_sides(left_rows, left_counts.iter().copied()),
            false => sums.sides(self.loss, left_rows),
        }
    }

    /// `left_sum` is that of the deviations.
    #[inline(always)]
    pub fn numeric_sides(&self, left_rows: u32, left_weight: u32, left_sum: f64) -> Sides {
        let (weight, left) = (f64::from(self.weight), f64::from(left_weight));
        let imbalance = left_sum * weight - self.total_deviation * left;
        Sides {
            gain: imbalance * imbalance / (weight * left * (weight - left)),
            left_rows,
            left_weight,
            left_mass: left,
        }
    }

    /// `left_counts` are those of each class.
    #[inline(always)]
    pub fn class_sides(&self, left_rows: u32, left: impl Iterator<Item = u32> + Clone) -> Sides {
        if !self.by_entropy {
            let mut sums = GiniSums::default();
            left.zip(&self.classes).for_each(|(count, class)| sums.add(class, count));
            return sums.sides(self.loss, left_rows);
        }
        let right = left.clone().zip(&self.classes).map(|(left, class)| class.weight - left);
        let gain = self.loss - (counted_entropy(left.clone()) + counted_entropy(right));
        let left_weight: u32 = left.sum();
        Sides { gain, left_rows, left_weight, left_mass: left_weight.into() }
    }
}

/// What Gini's gain needs of each side, summed class by class.
#[derive(Default)]
struct GiniSums {
    left_weight: u32,
    masses: [f64; 2],
    unlike_pairs: [f64; 2],
}

impl GiniSums {
    #[inline(always)]
    fn add(&mut self, class: &Class, left: u32) {
        self.left_weight += left;
        for (side, own) in [left, class.weight - left].into_iter().enumerate() {
            let own = counted(own) * class.factor;
            self.unlike_pairs[side] += own * self.masses[side];
            self.masses[side] += own;
        }
    }

    #[inline(always)]
    fn sides(self, node_loss: f64, left_rows: u32) -> Sides {
        let Self { left_weight, masses, unlike_pairs } = self;
        let loss = |side: usize| 2.0 * unlike_pairs[side] / masses[side];
        Sides { gain: node_loss - loss(0) - loss(1), left_rows, left_weight, left_mass: masses[0] }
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

/// Signed integers convert a vector at a time on every processor.
#[inline(always)]
fn counted(count: u32) -> f64 {
    f64::from(count as i32)
}

/// The sums of some `terms` for each pair of items, in lanes so that they can be vectorised.
#[inline(always)]
fn sums<K: Copy, const N: usize>(
    values: &[f64],
    keys: &[K],
    terms: impl Fn(f64, K) -> [f64; N],
) -> [f64; N] {
    let ((eights, rest), (keys, last_keys)) =
        (values.as_chunks::<8>(), keys[..values.len()].as_chunks::<8>());
    let mut totals = [0.0; N];
    for (&value, &key) in rest.iter().zip(last_keys) {
        let terms = terms(value, key);
        totals = std::array::from_fn(|at| totals[at] + terms[at]);
    }
    if eights.is_empty() {
        return totals;
    }
    for (at, total) in totals.iter_mut().enumerate() {
        let mut lanes = [0.0; 8];
        for (values, keys) in eights.iter().zip(keys) {
            lanes = std::array::from_fn(|lane| lanes[lane] + terms(values[lane], keys[lane])[at]);
        }
        let halves: [f64; 4] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
        *total += (halves[0] + halves[2]) + (halves[1] + halves[3]);
    }
    totals
}
