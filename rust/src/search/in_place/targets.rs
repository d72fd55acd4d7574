//! A node's counted rows and their targets, as whole numbers that vector lanes can sum.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::criterion::{exponent_above, power_of_two};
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
    pub end: u32,
    pub weight: u32,
}

/// One node. A cut's *gain* is the fall in squared error of the classes' indicators, which is
/// Gini's, or of the numeric target in units of the node's own.
#[derive(Default)]
pub struct Targets {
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
    total_deviation: f64,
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
        let (label, end) = (node[0].label, node.len() as u32);
        if node[node.len() - 1].label == label {
            (self.weight, self.loss) = (node.iter().map(|row| u32::from(row.count)).sum(), 0.0);
            self.classes.push(Class { label, end, weight: self.weight });
            return true;
        }
        self.read_rows(node);
        let (mut start, mut unlike_pairs, mut weight_before) = (0, 0, 0);
        while let Some(&Counted { label, .. }) = node.get(start) {
            let end = start + node[start..].partition_point(|row| row.label == label);
            let weight = self.counts[start..end].iter().sum();
            self.classes.push(Class { label, end: end as u32, weight });
            unlike_pairs += u64::from(weight) * weight_before;
            (start, weight_before) = (end, weight_before + u64::from(weight));
        }
        self.loss = 2.0 * unlike_pairs as f64 / f64::from(self.weight);
        false
    }

    /// Returns whether the `node` is pure.
    #[inline]
    pub fn read_numbers(&mut self, node: &[Counted], targets: &[f64]) -> bool {
        (self.mean, self.loss) = (targets[node[0].row as usize] + 0.0, 0.0);
        if let [only] = node {
            self.weight = only.count.into();
            return true;
        }
        self.read_rows(node);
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
        if values.iter().fold(true, |all, &value| all & (value == first)) {
            return true;
        }
        // Distances from one of the targets are exact even where all share a large offset.
        let mean = sum(values, counts, |value, count| (value - first) * counted(count)) / weight;
        let size =
            sum(values, counts, |value, count| (value - first - mean).abs() * counted(count));
        let scale = Self::COARSE_TOTAL * power_of_two(-exponent_above(size));
        values.iter_mut().for_each(|value| *value = (*value - first - mean) * scale);
        self.loss = sum(values, counts, |value, count| value * value * counted(count));
        deviations.clear();
        deviations
            .extend(values.iter().zip(&*counts).map(|(value, &count)| value * counted(count)));
        self.total_deviation = sum(deviations, counts, |term, _| term);
        (self.mean, self.unit_exponent) = (first + mean, -exponent_above(scale) + 1);
        false
    }

    /// The loss for each unit of weight, in the target's own units.
    #[inline]
    pub fn impurity(&self) -> f64 {
        self.loss / f64::from(self.weight) * power_of_two(2 * self.unit_exponent)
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

    /// Each class's rows, and its weight.
    #[inline]
    pub fn by_class(&self) -> impl Iterator<Item = (Range<usize>, u32)> {
        let starts = [0].into_iter().chain(self.classes.iter().map(|class| class.end as usize));
        starts.zip(&self.classes).map(|(start, class)| (start..class.end as usize, class.weight))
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
    pub fn merit(&self, &Sides { gain, left_weight, .. }: &Sides) -> f64 {
        let lighter =
            || f64::from(left_weight.min(self.weight - left_weight)) / f64::from(self.weight);
        merit(gain, self.loss, lighter)
    }

    /// Scores the cut that sends a row left if `goes_left` of its key. Neither side is empty.
    #[inline(always)]
    pub fn sides<K: Copy>(&self, keys: &[K], goes_left: impl Fn(K) -> bool) -> Sides {
        let left_of = |rows: Range<usize>| {
            let terms = keys[rows.clone()].iter().zip(&self.counts[rows]);
            terms.fold([0, 0], |[rows, weight], (&key, &count)| {
                let is_left = u32::from(goes_left(key));
                [rows + is_left, weight + (count & is_left.wrapping_neg())]
            })
        };
        if self.classes.is_empty() {
            let [left_rows, left_weight] = left_of(0..keys.len());
            let left_sum = sum(&self.deviations, keys, |term, key| {
                select_unpredictable(goes_left(key), term, 0.0)
            });
            return self.numeric_sides(left_rows, left_weight, left_sum);
        }
        let mut left_rows = 0;
        let counts = self.by_class().map(
            #[inline(always)]
            |(rows, _)| {
                let [n_rows, count] = left_of(rows);
                left_rows += n_rows;
                count
            },
        );
        let sides = self.class_sides(0, counts);
        Sides { left_rows, ..sides }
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
        }
    }

    /// `left_counts` are those of each class.
    #[inline(always)]
    pub fn class_sides(&self, left_rows: u32, left_counts: impl Iterator<Item = u32>) -> Sides {
        let (mut weights, mut unlike_pairs) = ([0; 2], [0; 2]);
        for (left, class) in left_counts.zip(&self.classes) {
            for (side, own) in [left, class.weight - left].map(i64::from).into_iter().enumerate() {
                unlike_pairs[side] += own * weights[side];
                weights[side] += own;
            }
        }
        let loss = |side: usize| 2.0 * unlike_pairs[side] as f64 / weights[side] as f64;
        Sides { gain: self.loss - loss(0) - loss(1), left_rows, left_weight: weights[0] as u32 }
    }
}

/// Signed integers convert a vector at a time on every processor.
#[inline(always)]
fn counted(count: u32) -> f64 {
    f64::from(count as i32)
}

/// The sum of a `term` for each pair of items, in lanes so that it can be vectorised.
#[inline(always)]
fn sum<K: Copy>(values: &[f64], counts: &[K], term: impl Fn(f64, K) -> f64) -> f64 {
    let term = |(&value, &count): (&f64, &K)| term(value, count);
    if values.len() < 8 {
        return values.iter().zip(counts).map(term).sum();
    }
    let ((eights, rest), (counts, last_counts)) =
        (values.as_chunks::<8>(), counts.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (values, counts) in eights.iter().zip(counts) {
        lanes.iter_mut().zip(values.iter().zip(counts)).for_each(|(lane, row)| *lane += term(row));
    }
    let halves: [f64; 4] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
    rest.iter().zip(last_counts).map(term).sum::<f64>()
        + ((halves[0] + halves[1]) + (halves[2] + halves[3]))
}
