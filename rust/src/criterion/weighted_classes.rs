//! Classes with a weight on each row.

use std::marker::PhantomData;
use std::ops::{AddAssign, SubAssign};

use serde::{Deserialize, Serialize};

use super::classes::push_class_profile;
use super::fixed::{Fixed, WeightScale, larger};
use super::impurity::{Impurity, bound_by_class, gain_leaving};
use super::{
    Additive, Blocks, Criterion, Cursor, GroupCursor, Predictions, Ratio, Scores, Summary, merged,
};
use crate::runtime::interrupt::checkpoint_if_long;

/// Weights are summed in `N` limbs.
pub struct WeightedClasses<'a, I, const N: usize> {
    labels: &'a [u32],
    weights: &'a [f64],
    n_classes: usize,
    impurity: PhantomData<I>,
}

impl<'a, I, const N: usize> WeightedClasses<'a, I, N> {
    pub fn new(labels: &'a [u32], weights: &'a [f64], n_classes: usize) -> Self {
        Self { labels, weights, n_classes, impurity: PhantomData }
    }
}

/// The rows of one class in a group, and their weight.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Mass<const N: usize> {
    weight: Fixed<N>,
    rows: usize,
}

impl<const N: usize> AddAssign for Mass<N> {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.weight += other.weight;
        self.rows += other.rows;
    }
}

impl<const N: usize> SubAssign for Mass<N> {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        self.weight -= other.weight;
        self.rows -= other.rows;
    }
}

pub struct Shares {
    scale: WeightScale,
    /// Each class's share of the weight, and its rows.
    of_class: Vec<(f64, u32)>,
}

impl<I: Impurity, const N: usize> Criterion for WeightedClasses<'_, I, N> {
    type Target = (u32, f64);
    type Detail = Shares;
    type Sample = (u32, Fixed<N>);
    type Cursor = WeightedClassCursor<I, N>;

    fn target(&self, row: usize) -> (u32, f64) {
        (self.labels[row], self.weights[row])
    }

    fn summarize(&self, targets: &impl Blocks<(u32, f64)>) -> Summary<Shares> {
        let (n_rows, heaviest) = targets.reduce(
            |block| (block.len(), block.iter().map(|target| target.1).fold(0.0, larger)),
            |a, b| (a.0 + b.0, larger(a.1, b.1)),
        );
        let scale = WeightScale::new(n_rows, heaviest);
        let weigh = |block: &[(u32, f64)]| {
            let mut cells = vec![Mass::default(); self.n_classes];
            block.iter().for_each(|&target| self.tally(&mut cells, 0, self.sample(&scale, target)));
            cells
        };
        let cells = targets.reduce(weigh, merged);
        let masses = cells.iter().map(|cell| scale.radix.decode(cell.weight));
        let total =
            scale.radix.decode(cells.iter().fold(Fixed::default(), |sum, cell| sum + cell.weight));
        let Ratio(loss, divisor) = I::loss(masses.clone());
        let of_class =
            masses.zip(&cells).map(|(mass, cell)| (mass / total, cell.rows as u32)).collect();
        Summary {
            n_rows,
            weight: scale.undo(total),
            impurity: loss / (divisor * total),
            is_pure: cells.iter().any(|cell| cell.rows == n_rows),
            detail: Shares { scale, of_class },
        }
    }

    fn n_outcomes(&self) -> usize {
        self.n_classes
    }

    #[inline]
    fn outcomes(
        &self,
        _: &Summary<Shares>,
        (label, _): (u32, f64),
    ) -> impl IntoIterator<Item = (usize, f64)> {
        [(label as usize, 1.0)]
    }

    fn push_value(&self, node: &Summary<Shares>, values: &mut Vec<f64>) {
        values.extend(node.detail.of_class.iter().map(|class| class.0));
    }

    fn push_class_counts(&self, node: &Summary<Shares>, counts: &mut Vec<u32>) {
        counts.extend(node.detail.of_class.iter().map(|class| class.1));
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

impl<I: Impurity, const N: usize> Additive for WeightedClasses<'_, I, N> {
    type Scale = WeightScale;
    type Cell = Mass<N>;

    fn scale(&self, node: &Summary<Shares>) -> WeightScale {
        node.detail.scale
    }

    fn can_inherit(&self, scale: &WeightScale, node: &Summary<Shares>) -> bool {
        scale.suits(&node.detail.scale)
    }

    #[inline]
    fn sample(&self, scale: &WeightScale, (label, weight): (u32, f64)) -> Self::Sample {
        (label, scale.radix.encode(scale.apply(weight)))
    }

    fn width(&self) -> usize {
        self.n_classes
    }

    #[inline]
    fn tally(&self, cells: &mut [Mass<N>], start: usize, (label, weight): Self::Sample) {
        cells[start + label as usize] += Mass { weight, rows: 1 };
    }

    fn rows_in(&self, group: &[Mass<N>]) -> usize {
        group.iter().map(|cell| cell.rows).sum()
    }

    fn cursor(
        &self,
        node: &Summary<Shares>,
        scale: &WeightScale,
        totals: &[Mass<N>],
    ) -> Self::Cursor {
        let mut slot_of_class = vec![0; self.n_classes];
        let mut classes = Vec::new();
        for (label, cell) in totals.iter().enumerate().filter(|(_, cell)| cell.rows > 0) {
            slot_of_class[label] = classes.len();
            let sides = [0.0, scale.radix.decode(cell.weight)];
            classes.push(Class { label, total: cell.weight, left: Fixed::default(), sides });
        }
        WeightedClassCursor {
            scale: *scale,
            node_loss: I::loss(classes.iter().map(|class| class.sides[1])).value(),
            classes,
            slot_of_class,
            rows: [0, node.n_rows],
            impurity: PhantomData,
        }
    }
}

#[derive(Clone, Copy)]
struct Class<const N: usize> {
    label: usize,
    total: Fixed<N>,
    left: Fixed<N>,
    /// The weight on each side, decoded.
    sides: [f64; 2],
}

pub struct WeightedClassCursor<I, const N: usize> {
    scale: WeightScale,
    /// Only those that the node has, since each cut's gain goes through them all.
    classes: Vec<Class<N>>,
    slot_of_class: Vec<usize>,
    rows: [usize; 2],
    node_loss: f64,
    impurity: PhantomData<fn() -> I>,
}

impl<I, const N: usize> Clone for WeightedClassCursor<I, N> {
    fn clone(&self) -> Self {
        Self { classes: self.classes.clone(), slot_of_class: self.slot_of_class.clone(), ..*self }
    }
}

impl<I: Impurity, const N: usize> WeightedClassCursor<I, N> {
    #[inline]
    fn exact_gain(&self) -> Ratio {
        checkpoint_if_long(self.classes.len());
        gain_leaving(self.node_loss, I::loss(self.masses(0)), I::loss(self.masses(1)))
    }

    #[inline]
    fn take(&mut self, slot: usize, Mass { weight, rows }: Mass<N>) {
        let class = &mut self.classes[slot];
        class.left += weight;
        class.sides =
            [class.left, class.total - class.left].map(|sum| self.scale.radix.decode(sum));
        self.rows = [self.rows[0] + rows, self.rows[1] - rows];
    }

    #[inline]
    fn masses(&self, side: usize) -> impl Iterator<Item = f64> + Clone {
        self.classes.iter().map(move |class| class.sides[side])
    }
}

impl<I: Impurity, const N: usize> Cursor for WeightedClassCursor<I, N> {
    type Sample = (u32, Fixed<N>);

    #[inline]
    fn rewind(&mut self) {
        for class in &mut self.classes {
            class.left = Fixed::default();
            class.sides = [0.0, self.scale.radix.decode(class.total)];
        }
        self.rows = [0, self.rows[0] + self.rows[1]];
    }

    #[inline]
    fn take_row(&mut self, (label, weight): Self::Sample) {
        self.take(self.slot_of_class[label as usize], Mass { weight, rows: 1 });
    }

    fn rows(&self) -> [usize; 2] {
        self.rows
    }

    fn weights(&self) -> [f64; 2] {
        [0, 1].map(|side| self.scale.undo(self.masses(side).sum()))
    }

    fn add_scores(&self, samples: &[Self::Sample], scores: &mut Scores) -> bool {
        // This cursor is slower than the unweighted one, so scores pay for more classes.
        let are_few = self.classes.len() <= I::MOST_SCORED_CLASSES + 4;
        if are_few {
            let classes =
                self.classes.iter().map(|class| (class.label, class.sides[0] + class.sides[1]));
            let rows =
                samples.iter().map(|&(label, weight)| (label, self.scale.radix.decode(weight)));
            scores.set_weights(rows.clone().map(|row| row.1));
            scores.add_contrasts::<I>(classes, rows);
        }
        are_few
    }

    fn mirror(&mut self) {
        for class in &mut self.classes {
            class.left = class.total - class.left;
            class.sides.reverse();
        }
        self.rows.reverse();
    }

    fn remainder(&self) -> Self {
        let mut rest = self.clone();
        rest.classes.iter_mut().for_each(|class| class.total -= class.left);
        (rest.rows[0], rest.node_loss) = (0, I::loss(self.masses(1)).value());
        rest.rewind();
        rest
    }

    fn push_profile(&self, profile: &mut Vec<f64>) -> bool {
        let classes = self.classes.iter().filter(|class| class.total != Fixed::default());
        push_class_profile(classes.map(|class| class.sides[0]), profile)
    }

    fn predictions(&self) -> Predictions {
        let second = &self.classes[self.slot_of_class[1]];
        Predictions::probabilities(
            [0, 1].map(|side| second.sides[side] / self.masses(side).sum::<f64>()),
        )
    }

    fn node_loss(&self) -> f64 {
        self.node_loss
    }

    fn exponent(&self) -> i32 {
        self.scale.exponent
    }

    #[inline]
    fn ceiling(&self) -> Ratio {
        I::gain_ceiling(self.classes.iter().map(|class| class.sides))
            .unwrap_or_else(|| self.exact_gain())
    }

    fn gain(&mut self) -> f64 {
        self.exact_gain().value()
    }
}

impl<I: Impurity, const N: usize> GroupCursor for WeightedClassCursor<I, N> {
    type Cell = Mass<N>;

    #[inline]
    fn take_group(&mut self, group: &[Mass<N>]) {
        for slot in 0..self.classes.len() {
            self.take(slot, group[self.classes[slot].label]);
        }
    }

    fn bound(&self, bin: &[Mass<N>], enough: f64) -> f64 {
        let classes = self.classes.iter().map(|class| {
            let inside = bin[class.label].weight;
            [class.left, inside, class.total - class.left - inside]
                .map(|sum| self.scale.radix.decode(sum))
        });
        // No cut inside the bin can leave less loss than the rows outside it have.
        let losses = [I::loss(self.masses(0)), I::loss(classes.clone().map(|class| class[2]))];
        let outside = gain_leaving(self.node_loss, losses[0], losses[1]).value();
        if outside < enough { outside } else { outside.min(bound_by_class::<I>(classes)) }
    }
}
