//! Gini impurity of two classes without weights: the commonest case, kept in registers.

use super::classes::{push_shares, summarize_counts};
use super::fixed::larger;
use super::{
    Additive, Blocks, Criterion, Cursor, Gini, GroupCursor, Predictions, Ratio, Scores, Summary,
};

/// Labels are 0 or 1.
pub struct TwoClasses<'a> {
    pub labels: &'a [u32],
}

impl Criterion for TwoClasses<'_> {
    type Target = u8;
    type Detail = [u32; 2];
    type Sample = u8;
    type Cursor = TwoClassCursor;

    fn target(&self, row: usize) -> u8 {
        self.labels[row] as u8
    }

    fn summarize(&self, labels: &impl Blocks<u8>) -> Summary<[u32; 2]> {
        let count = |labels: &[u8]| {
            let ones: u32 = labels.iter().map(|&label| u32::from(label)).sum();
            [labels.len() as u32 - ones, ones]
        };
        summarize_counts::<Gini, _>(labels.reduce(count, |a, b| [a[0] + b[0], a[1] + b[1]]))
    }

    fn n_outcomes(&self) -> usize {
        2
    }

    #[inline]
    fn outcomes(&self, _: &Summary<[u32; 2]>, label: u8) -> impl IntoIterator<Item = (usize, f64)> {
        [(label.into(), 1.0)]
    }

    fn push_value(&self, node: &Summary<[u32; 2]>, values: &mut Vec<f64>) {
        push_shares(node, values);
    }

    #[inline]
    fn measure(
        &self,
        node: &Summary<Self::Detail>,
        targets: &[Self::Target],
        samples: &mut Vec<Self::Sample>,
    ) -> Self::Cursor {
        self.measure_by_sums(node, targets, samples)
    }
}

impl Additive for TwoClasses<'_> {
    type Scale = ();
    type Cell = u32;

    fn scale(&self, _: &Summary<[u32; 2]>) {}

    fn can_inherit(&self, (): &(), _: &Summary<[u32; 2]>) -> bool {
        true
    }

    fn sample(&self, (): &(), label: u8) -> u8 {
        label
    }

    fn width(&self) -> usize {
        2
    }

    #[inline]
    fn tally(&self, cells: &mut [u32], start: usize, label: u8) {
        cells[start + usize::from(label)] += 1;
    }

    fn rows_in(&self, group: &[u32]) -> usize {
        (group[0] + group[1]) as usize
    }

    fn cursor(&self, node: &Summary<[u32; 2]>, (): &(), totals: &[u32]) -> TwoClassCursor {
        let (n_rows, n_ones) = (node.n_rows as i64, totals[1].into());
        TwoClassCursor {
            n_rows,
            n_ones,
            half_weight: node.weight / 2.0,
            left_rows: 0,
            left_ones: 0,
        }
    }
}

#[derive(Clone, Copy)]
pub struct TwoClassCursor {
    n_rows: i64,
    n_ones: i64,
    half_weight: f64,
    left_rows: i64,
    left_ones: i64,
}

impl Cursor for TwoClassCursor {
    type Sample = u8;

    #[inline]
    fn add_scores(&self, labels: &[u8], scores: &mut Scores) -> bool {
        let mean = self.n_ones as f64 / self.n_rows as f64;
        scores.series.extend(
            labels.iter().map(|&label| (f64::from(label) - mean) * std::f64::consts::SQRT_2),
        );
        true
    }

    #[inline]
    fn rewind(&mut self) {
        (self.left_rows, self.left_ones) = (0, 0);
    }

    #[inline]
    fn take_row(&mut self, label: u8) {
        self.left_rows += 1;
        self.left_ones += i64::from(label);
    }

    #[inline]
    fn rows(&self) -> [usize; 2] {
        [self.left_rows as usize, (self.n_rows - self.left_rows) as usize]
    }

    #[inline]
    fn mirror(&mut self) {
        (self.left_rows, self.left_ones) =
            (self.n_rows - self.left_rows, self.n_ones - self.left_ones);
    }

    fn remainder(&self) -> Self {
        let (n_rows, n_ones) = (self.n_rows - self.left_rows, self.n_ones - self.left_ones);
        Self { n_rows, n_ones, half_weight: n_rows as f64 / 2.0, left_rows: 0, left_ones: 0 }
    }

    fn predictions(&self) -> Predictions {
        let (ones, rows) = ([self.left_ones, self.n_ones - self.left_ones], self.weights());
        Predictions::probabilities([0, 1].map(|side| ones[side] as f64 / rows[side]))
    }

    fn node_loss(&self) -> f64 {
        (self.n_ones * (self.n_rows - self.n_ones)) as f64 / self.half_weight
    }

    #[inline]
    fn ceiling(&self) -> Ratio {
        let imbalance = (self.left_ones * self.n_rows - self.left_rows * self.n_ones) as f64;
        let pairs = (self.left_rows * (self.n_rows - self.left_rows)) as f64;
        Ratio(imbalance * imbalance, pairs * self.half_weight)
    }
}

impl GroupCursor for TwoClassCursor {
    type Cell = u32;

    #[inline]
    fn take_group(&mut self, group: &[u32]) {
        self.left_rows += i64::from(group[0] + group[1]);
        self.left_ones += i64::from(group[1]);
    }

    /// The gain is convex in the two counts taken, so it peaks at a corner of their range.
    #[inline]
    fn bound(&self, bin: &[u32], enough: f64) -> f64 {
        // Quicker: the greatest imbalance over the fewest pairs, wherever each is.
        let [zeros, ones] = [bin[0], bin[1]].map(i64::from);
        let imbalance = self.left_ones * self.n_rows - self.left_rows * self.n_ones;
        let greatest = (imbalance + ones * (self.n_rows - self.n_ones))
            .max(zeros * self.n_ones - imbalance) as f64;
        let pairs = |left: i64| left * (self.n_rows - left);
        let fewest = pairs(self.left_rows).min(pairs(self.left_rows + zeros + ones)) as f64;
        let quick = greatest * greatest / (fewest * self.half_weight);
        if quick < enough {
            return quick;
        }
        [[0, 0], [bin[0], 0], [0, bin[1]], [bin[0], bin[1]]].iter().fold(0.0, |bound, corner| {
            let mut cut = *self;
            cut.take_group(corner);
            // An empty side gives 0/0, which `larger` passes over.
            larger(cut.gain(), bound)
        })
    }
}
