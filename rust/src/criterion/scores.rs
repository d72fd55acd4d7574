//! Numbers for each row whose fall in squared error is at least a cut's gain.

use std::cmp::Ordering;

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::{Impurity, Intervals, Weight};

/// A cut whose sides weigh L and R gains at most Σ D² (L + R) / (L R), where the sum is over
/// the series, and D is a series' total on the left.
#[derive(Default)]
pub struct Scores {
    /// Each has a value for every row, already weighted, and sums to zero. They lie end to end.
    pub series: Vec<f64>,
    /// In place of `series`, if it has any blocks.
    pub by_lane: LaneScores,
    /// Empty if every row weighs one.
    pub weights: Vec<f64>,
    /// Whether the gain may be well below the bound, and not equal to it.
    pub are_loose: bool,
    /// In place of any series: each row's place among the `intervals`, if there are some, or else
    /// its class. With classes, the weights are whole numbers.
    pub labels: Vec<u32>,
    pub n_labels: usize,
    pub intervals: Option<Intervals>,
    /// A spare buffer.
    of_class: Vec<f64>,
}

/// Many series, rounded to integers and laid out so that a vector holds a row's scores in several.
#[derive(Default)]
pub struct LaneScores {
    /// One for each row, for the first few series; then the same for the next few.
    pub blocks: Vec<LaneBlock>,
    /// What the scores were multiplied by.
    pub scale: f64,
}

impl LaneScores {
    pub const WIDTH: usize = 16;
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct LaneBlock(pub [i32; LaneScores::WIDTH]);

impl LaneBlock {
    /// At least the square of each series' true sum, given the `sums` of up to `n_rows` blocks.
    #[inline(always)]
    pub fn squares<S: Simd>(sums: i32x16<S>, n_rows: usize) -> f32x16<S> {
        // Rounding moved each score by at most a half.
        let sizes = sums.to_float::<f32x16<S>>().abs() + (n_rows / 2 + 2) as u32 as f32;
        sizes * sizes
    }
}

impl Scores {
    /// A series, or the weights, are scaled to integers whose magnitudes sum to at most this.
    pub const TOTAL: f64 = (1 << 30) as f64;
    /// The most that rows labelled by class may weigh together, so that its square has 32 bits.
    pub const MOST_LABELLED_WEIGHT: u32 = u16::MAX as u32;

    pub fn clear(&mut self) {
        self.series.clear();
        self.by_lane.blocks.clear();
        self.weights.clear();
        self.labels.clear();
        self.intervals = None;
        self.are_loose = false;
    }

    /// All outputs have the same weights, so only the first's are kept.
    #[inline]
    pub fn set_weights<W: Weight>(&mut self, weights: impl Iterator<Item = f64>) {
        if !W::IS_ONE && self.weights.is_empty() {
            self.weights.extend(weights);
        }
    }

    /// Calls `add`, and scales the series that it adds so that their bound is `factor` times as much.
    pub fn scaled(&mut self, factor: f64, add: impl FnOnce(&mut Self) -> bool) -> bool {
        let (start, root) = (self.series.len(), factor.sqrt());
        let were_added = add(self);
        self.series[start..].iter_mut().for_each(|score| *score *= root);
        were_added
    }

    /// Adds a series for each class after the first, which contrasts it with those before.
    ///
    /// `classes` are the node's labels with their masses, and `rows` its labels with weights.
    pub fn add_contrasts(
        &mut self,
        impurity: Impurity,
        classes: impl Iterator<Item = (usize, f64)> + Clone,
        rows: impl Iterator<Item = (u32, f64)> + Clone,
    ) {
        let (n_labels, total) =
            classes.clone().fold((0, 0.0), |(_, total), (label, mass)| (label + 1, total + mass));
        self.are_loose |= impurity != Impurity::Gini;
        self.of_class.resize(n_labels, 0.0);
        let (mut spread_before, mut share_before) = (0.0, 0.0);
        for (contrasted, mass) in classes.clone() {
            let (share, spread) = (mass / total, impurity.spread(mass / total));
            if spread_before > 0.0 {
                let size = (spread * spread_before * (spread + spread_before)).sqrt().recip();
                let (earlier, own) = (spread * size, -spread_before * size);
                let later = classes.clone().filter(|&(label, _)| label > contrasted);
                let share_after = later.map(|(_, mass)| mass / total).sum::<f64>();
                // Each score less the mean, in a form that does not cancel for a dominant class.
                for (label, _) in classes.clone() {
                    self.of_class[label] = match label.cmp(&contrasted) {
                        Ordering::Less => share * (earlier - own) + share_after * earlier,
                        Ordering::Equal => share_before * (own - earlier) + share_after * own,
                        Ordering::Greater => -(share_before * earlier + share * own),
                    };
                }
                self.series.extend(
                    rows.clone().map(|(label, weight)| weight * self.of_class[label as usize]),
                );
            }
            spread_before += spread;
            share_before += share;
        }
    }
}
