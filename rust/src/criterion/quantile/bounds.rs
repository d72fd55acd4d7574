//! Bounds on gains under pinball loss, which spare most columns and subsets an exact search.
//!
//! Both rest on a set's loss being convex in its prediction. If the set weighs W, and B of that
//! is below the prediction, the slope there is B − quantile × W.

use super::cursor::{QuantileCursor, Sample};
use super::pyramid::Sums;
use crate::criterion::fixed::ROUNDING;
use crate::criterion::{Cursor, LossFloors, Scores};

/// No width is taken to be less, so that none underflows in single precision.
const NARROWEST: f64 = 1e-30;

/// The range of a node's targets cut into intervals, half below its quantile and half above.
///
/// A side gains by moving its prediction away from the node's. Across an interval it gains at
/// most the width times the slope at the end nearer the node's quantile, where that is downhill.
#[derive(Clone)]
pub struct Intervals {
    pub quantile: f32,
    /// In increasing order of target. A row is below an interval's nearer end
    /// if its label is at most the interval's number.
    pub widths: [f32; Self::COUNT],
    /// Whether no target lies inside an interval, so that the bound is the gain.
    pub are_exact: bool,
}

impl Intervals {
    pub const COUNT: usize = 32;
}

impl<const W: usize, const D: usize> QuantileCursor<W, D> {
    fn deviation(&self, rank: usize) -> f64 {
        self.node.centring.deviation(self.node.distinct[rank])
    }

    pub(super) fn add_intervals(&self, samples: &[Sample<W, D>], scores: &mut Scores) {
        const HALF: usize = Intervals::COUNT / 2;
        let (middle, n_ranks) = (self.node.whole.finger.rank, self.node.distinct.len());
        // Most cuts move a prediction only a little, so intervals are narrow near the middle.
        let distance =
            |end: usize, room: usize| (room * end * end / (HALF * HALF)).max(end).min(room);
        let below = |end| middle - distance(end, middle);
        let above = |end| middle + distance(end, n_ranks - 1 - middle);
        let (mut widths, mut labels) = ([0.0; Intervals::COUNT], Vec::with_capacity(n_ranks));
        for (number, width) in widths.iter_mut().enumerate() {
            let (near, far, first_not_below) = match number.checked_sub(HALF) {
                None => (below(HALF - 1 - number), below(HALF - number), below(HALF - 1 - number)),
                Some(end) => (above(end), above(end + 1), above(end) + 1),
            };
            let exact = (self.deviation(far) - self.deviation(near)).abs();
            *width = exact.max(NARROWEST) as f32;
            labels.resize(first_not_below, number as u32);
        }
        labels.resize(n_ranks, Intervals::COUNT as u32);
        scores.labels.extend(samples.iter().map(|sample| labels[sample.rank as usize]));
        let radix = self.node.weights.radix;
        scores.weights.extend(samples.iter().map(|sample| radix.decode(sample.sums.weight)));
        let are_exact = middle.max(n_ranks - 1 - middle) <= HALF;
        let quantile = self.node.pinball.quantile as f32;
        scores.intervals = Some(Intervals { quantile, widths, are_exact });
    }

    /// Any union of the groups has its quantile within the range of theirs. That range is cut into
    /// intervals, and in each a group's loss is at least its tangent there. Tangents sum to a line,
    /// which is least at one of its ends, so the floors are each tangent's values at the two ends.
    pub(super) fn tangents(
        &mut self,
        n_groups: usize,
        take: &dyn Fn(usize, &mut Self),
    ) -> Vec<LossFloors> {
        let (mut lowest, mut highest) = (usize::MAX, 0);
        for group in 0..n_groups {
            self.rewind();
            take(group, self);
            self.loss(0);
            let rank = self.parts[0].finger.rank;
            (lowest, highest) = (lowest.min(rank), highest.max(rank));
        }
        let (quantile, radix) = (self.node.pinball.quantile, self.node.weights.radix);
        let mut all: Vec<LossFloors> = vec![[0.0; _]; n_groups];
        for (group, floors) in all.iter_mut().enumerate() {
            self.rewind();
            take(group, self);
            let (ends, _) = floors.as_chunks_mut::<2>();
            let n_intervals = ends.len();
            let edge = |number: usize| lowest + (highest - lowest) * number / n_intervals;
            let (mut below, mut summed) = (Sums::default(), 0);
            for (number, ends) in ends.iter_mut().enumerate() {
                let touching = edge(number).midpoint(edge(number + 1)) + 1;
                (below, summed) = (below + self.held.sum(summed..touching), touching);
                let parts = [(self.parts[0].total - below, quantile), (below, quantile - 1.0)];
                *ends = [edge(number), edge(number + 1)].map(|rank| {
                    let cost = |(sums, slope): (Sums<W, D>, f64)| {
                        let actual = slope * radix.decode(sums.deviations);
                        let predicted = slope * radix.decode(sums.weight) * self.deviation(rank);
                        actual - predicted - ROUNDING * (actual.abs() + predicted.abs())
                    };
                    cost(parts[0]) + cost(parts[1])
                });
            }
        }
        all[0].iter_mut().for_each(|floor| *floor -= self.node.loss);
        all
    }
}
