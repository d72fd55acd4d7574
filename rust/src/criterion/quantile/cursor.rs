//! A cut that tracks the quantile on each of its sides.

use std::sync::Arc;

use super::pyramid::{Finger, Pyramid, Sums};
use super::{Pinball, Ranking};
use crate::criterion::fixed::{WeightScale, larger};
use crate::criterion::numbers::Centring;
use crate::criterion::weights::Units;
use crate::criterion::{Cursor, LossFloors, Predictions, Ratio, Scores};
use crate::runtime::interrupt::checkpoint_at;

#[derive(Clone, Copy)]
pub struct Sample<const W: usize, const D: usize> {
    pub(super) sums: Sums<W, D>,
    pub(super) rank: u32,
    /// At least what moving it can add to the gain.
    reach: f32,
}

/// What all cursors of one node share.
pub(super) struct Node<const W: usize, const D: usize> {
    pub pinball: Pinball,
    pub weights: WeightScale,
    pub centring: Centring,
    pub loss: f64,
    pub distinct: Arc<[f64]>,
    all: Pyramid<W, D>,
    /// The sums of all rows, and a finger at their quantile.
    pub whole: Part<W, D>,
}

/// The rows on one side.
#[derive(Clone, Copy, Default)]
pub(super) struct Part<const W: usize, const D: usize> {
    pub total: Sums<W, D>,
    /// Near the quantile. It is brought to it only when a gain is needed.
    pub finger: Finger<W, D>,
}

#[derive(Clone)]
pub struct QuantileCursor<const W: usize, const D: usize> {
    pub(super) node: Arc<Node<W, D>>,
    /// The rows of `parts[0]`. Those of `parts[1]` are the rest of the node's.
    pub(super) held: Pyramid<W, D>,
    pub(super) parts: [Part<W, D>; 2],
    /// Whether `parts[0]` is on the right.
    is_mirrored: bool,
    /// The ranks taken since the last rewind.
    taken: Vec<u32>,
    rows: [usize; 2],
    ceiling: f64,
}

impl<const W: usize, const D: usize> QuantileCursor<W, D> {
    /// A cursor for the node's `rows`. It replaces `samples` with one for each of them.
    pub fn new(
        pinball: Pinball,
        ranking: &Ranking,
        rows: &[(f64, f64)],
        samples: &mut Vec<Sample<W, D>>,
    ) -> Self {
        let Ranking { weights, centring, loss, ref distinct, ref ranks, .. } = *ranking;
        let extremes =
            [distinct[0], distinct[distinct.len() - 1]].map(|target| centring.deviation(target));
        let held = Pyramid::new(distinct.len());
        let (mut all, mut whole) = (held.clone(), Part::default());
        samples.clear();
        samples.extend(rows.iter().zip(ranks).enumerate().map(
            |(step, (&(target, weight), &rank))| {
                checkpoint_at(step);
                let (weight, deviation) = (weights.apply(weight), centring.deviation(target));
                let sums = Sums {
                    weight: weights.radix.encode(weight),
                    deviations: weights.radix.encode(weight * deviation),
                };
                all.add(rank as usize, sums);
                whole.total = whole.total + sums;
                // The left side's loss cannot fall, and the right's falls by at most what this
                // row would cost there, wherever that side's quantile ends up.
                let [low, high] = extremes.map(|extreme| pinball.cost(deviation - extreme));
                Sample { sums, rank, reach: ((weight * larger(low, high)) as f32).next_up() }
            },
        ));
        let goal = weights.radix.goal(pinball.quantile * weights.radix.decode(whole.total.weight));
        whole.finger.seek(weights.radix, goal, all.n_tiers, |tier, rank| all.block(tier, rank));
        Self {
            node: Arc::new(Node {
                pinball,
                weights,
                centring,
                loss,
                distinct: distinct.as_slice().into(),
                all,
                whole,
            }),
            held,
            parts: [Part::default(), whole],
            is_mirrored: false,
            taken: Vec::with_capacity(rows.len()),
            rows: [0, rows.len()],
            ceiling: 0.0,
        }
    }

    fn weight(&self, part: usize) -> f64 {
        self.node.weights.radix.decode(self.parts[part].total.weight)
    }

    /// A finger at the least target of a part with `share` of weight at or below it.
    #[inline(always)]
    fn find(&self, part: usize, share: f64) -> Finger<W, D> {
        let (radix, mut finger) = (self.node.weights.radix, self.parts[part].finger);
        finger.seek(radix, radix.goal(share), self.held.n_tiers, |tier, rank| {
            let held = self.held.block(tier, rank);
            if part == 0 { held } else { self.node.all.block(tier, rank) - held }
        });
        finger
    }

    #[inline(always)]
    pub(super) fn loss(&mut self, part: usize) -> f64 {
        let Node { pinball: Pinball { quantile, .. }, weights, centring, ref distinct, .. } =
            *self.node;
        let finger = self.find(part, quantile * self.weight(part));
        let prediction = centring.deviation(distinct[finger.rank]);
        let error = |sums: Sums<W, D>| {
            weights.radix.decode(sums.deviations) - prediction * weights.radix.decode(sums.weight)
        };
        self.parts[part].finger = finger;
        quantile * error(self.parts[part].total - finger.below)
            + (quantile - 1.0) * error(finger.below)
    }

    fn by_side(&self, of_part: impl Fn(usize) -> f64) -> [f64; 2] {
        [0, 1].map(|side| of_part(side ^ usize::from(self.is_mirrored)))
    }
}

impl<const W: usize, const D: usize> Cursor for QuantileCursor<W, D> {
    type Sample = Sample<W, D>;

    const TAKES_RUNS: bool = true;

    fn rewind(&mut self) {
        self.held.clear(&self.taken);
        self.taken.clear();
        let empty = Finger { rank: self.node.whole.finger.rank, below: Sums::default() };
        self.parts = [Part { total: Sums::default(), finger: empty }, self.node.whole];
        (self.is_mirrored, self.rows, self.ceiling) =
            (false, [0, self.rows[0] + self.rows[1]], 0.0);
    }

    #[inline]
    fn take_row(&mut self, Sample { sums, rank, reach }: Sample<W, D>) {
        let change = if self.is_mirrored { Sums::default() - sums } else { sums };
        self.held.add(rank as usize, change);
        let [held, rest] = &mut self.parts;
        (held.total, rest.total) = (held.total + change, rest.total - change);
        held.finger.below = held.finger.below + held.finger.if_below(rank as usize, change);
        rest.finger.below = rest.finger.below - rest.finger.if_below(rank as usize, change);
        checkpoint_at(self.taken.len());
        self.taken.push(rank);
        self.rows = [self.rows[0] + 1, self.rows[1] - 1];
        self.ceiling += f64::from(reach);
    }

    fn mirror(&mut self) {
        self.is_mirrored = !self.is_mirrored;
        self.rows.reverse();
    }

    fn remainder(&self) -> Self {
        let (mut sought, part) = (self.clone(), usize::from(!self.is_mirrored));
        let loss = sought.loss(part);
        let all = if self.is_mirrored { self.held.clone() } else { self.node.all.less(&self.held) };
        let distinct = Arc::clone(&self.node.distinct);
        let node = Node { loss, distinct, all, whole: sought.parts[part], ..*self.node };
        let mut rest = Self { node: Arc::new(node), rows: [0, self.rows[1]], ..sought };
        rest.rewind();
        rest
    }

    /// Quantiles give a good order, but not always the best.
    fn push_profile(&self, profile: &mut Vec<f64>) -> bool {
        profile.push(self.predictions().deviations[0]);
        false
    }

    fn rows(&self) -> [usize; 2] {
        self.rows
    }

    fn weights(&self) -> [f64; 2] {
        self.by_side(|part| self.node.weights.undo(self.weight(part)))
    }

    fn predictions(&self) -> Predictions {
        let centring = self.node.centring;
        let deviations = self.by_side(|part| {
            let shares = self.node.pinball.shares(self.weight(part));
            let [lower, upper] =
                shares.map(|share| self.node.distinct[self.find(part, share).rank]);
            centring.deviation(lower).midpoint(centring.deviation(upper))
        });
        Predictions { deviations, centring }
    }

    fn node_loss(&self) -> f64 {
        self.node.loss
    }

    fn exponent(&self) -> i32 {
        self.node.weights.exponent + self.node.centring.exponent + self.node.pinball.doublings
    }

    fn add_labels(&self, samples: &[Sample<W, D>], scores: &mut Scores) -> bool {
        self.add_intervals(samples, scores);
        true
    }

    fn loss_floors(
        &mut self,
        n_groups: usize,
        take: &dyn Fn(usize, &mut Self),
    ) -> Option<Vec<LossFloors>> {
        Some(self.tangents(n_groups, take))
    }

    fn ceiling(&self) -> Ratio {
        Ratio(self.ceiling, 1.0)
    }

    /// This also lowers the ceiling to the true gain, so that the next few cuts are skipped.
    fn gain(&mut self) -> f64 {
        self.ceiling = self.node.loss - (self.loss(0) + self.loss(1));
        self.ceiling
    }
}
