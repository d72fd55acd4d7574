//! What a node knows of its rows' targets, and the values that it predicts.

use std::sync::Arc;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::sums::{Grid, Sum, Sums};
use super::vector::{LANES, Stored};
use super::{Indicators, Lanes, ManyOutputs};
use crate::criterion::Summary;
use crate::runtime::simd::nearest_integer;

pub enum Node {
    /// Half of a full tree's nodes are pure, and need only one of their rows.
    Pure(u32),
    /// Its cursors share it.
    Mixed(Arc<Mixed>),
}

#[derive(Clone)]
pub struct Mixed {
    pub(super) grid: Grid,
    pub(super) mass: Sum,
    pub(super) vectors: Vec<Vector>,
    /// The impurity, in units of two to the `exponent`.
    pub(super) impurity: f64,
    pub(super) exponent: i32,
    /// The greatest mean square of any lane's scores.
    pub(super) largest_square: f64,
}

/// A [`Centring`](crate::criterion::numbers::Centring) for each lane, and the node's sums in it.
/// The stretch and the emphasis are zero in a lane that is pure or unused, so that it adds nothing.
#[derive(Clone, Copy, Default)]
pub struct Vector {
    pub shrink: Stored,
    pub centre: Stored,
    pub stretch: Stored,
    /// What a lane's gain is multiplied by, to be its share of the node's.
    pub emphasis: Stored,
    /// Under deviance, an impure lane's mean target in the units of its deviations. Otherwise one.
    pub rates: Stored,
    /// Of the weighted deviations.
    pub sums: Sum<Stored>,
}

impl Vector {
    #[inline(always)]
    pub fn deviations<S: Simd>(&self, targets: f64x8<S>) -> f64x8<S> {
        let simd = targets.simd;
        (targets * self.shrink.load(simd) - self.centre.load(simd)) * self.stretch.load(simd)
    }

    #[inline]
    pub fn deviation(&self, lane: usize, target: f64) -> f64 {
        (target * self.shrink.0[lane] - self.centre.0[lane]) * self.stretch.0[lane]
    }

    #[inline]
    pub fn is_impure(&self, lane: usize) -> bool {
        self.stretch.0[lane] != 0.0
    }

    /// The rates of rows that have these `sums` and this `weight`.
    #[inline(always)]
    pub fn rates_of<S: Simd>(&self, sums: Sums<S>, weight: f64) -> f64x8<S> {
        let simd = sums.rows.simd;
        let stretch = self.stretch.load(simd);
        let rates = sums.value() / weight + self.centre.load(simd) * stretch;
        stretch.simd_eq(0.0).select(f64x8::splat(simd, 1.0), rates)
    }
}

impl ManyOutputs<'_> {
    #[inline]
    pub(super) fn push_values(&self, node: &Node, values: &mut Vec<f64>) {
        let end = values.len() + self.n_values();
        match (self.lanes, node) {
            (Lanes::Numbers { values: all, .. }, &Node::Pure(row)) => {
                let targets = &all[row as usize * self.n_outputs..][..self.n_outputs];
                values.extend(targets.iter().map(|target| target + 0.0));
            }
            (Lanes::Classes(classes), &Node::Pure(row)) => self.mark(classes, row, 1.0, values),
            (lanes, Node::Mixed(node)) => {
                let Mixed { vectors, mass, .. } = &**node;
                dispatch!(Level::new(), simd => for vector in vectors.iter() {
                    let centres = vector.centre.load(simd);
                    let Lanes::Classes(classes) = lanes else {
                        values.extend(Stored::from(centres / vector.shrink.load(simd) + 0.0).0);
                        continue;
                    };
                    let (all, total) = (mass.splat(simd), mass.value());
                    let own = vector.sums.load(simd) + all.times(centres);
                    classes.push(own.value() / total, (all - own).value() / total, values, |x| x);
                });
            }
        }
        values.truncate(end);
    }

    #[inline]
    pub(super) fn push_counts(&self, node: &Summary<Node>, counts: &mut Vec<u32>) {
        let (Lanes::Classes(classes), Some(_)) = (self.lanes, self.weights) else { return };
        let end = counts.len() + self.n_values();
        match &node.detail {
            &Node::Pure(row) => self.mark(classes, row, node.n_rows as u32, counts),
            Node::Mixed(node) => {
                let Mixed { vectors, mass, .. } = &**node;
                dispatch!(Level::new(), simd => for vector in vectors.iter() {
                    let (own, all) = (vector.sums.rows.load(simd), mass.splat(simd).rows);
                    classes.push(own, all - own, counts, |rows| nearest_integer(rows) as u32);
                });
            }
        }
        counts.truncate(end);
    }

    /// Appends a `mark` for each class that the `row` has, and zero for the others.
    #[inline]
    fn mark<T: Copy + Default>(&self, classes: &Indicators, row: u32, mark: T, list: &mut Vec<T>) {
        let start = list.len();
        list.resize(start + self.n_values(), T::default());
        for output in 0..self.n_outputs {
            list[start + output * classes.n_classes + classes.label(row, output)] = mark;
        }
    }
}

impl Indicators<'_> {
    /// Appends each lane's `own` number, after that of its `implied` class if it has one.
    #[inline(always)]
    fn push<S: Simd, T>(
        &self,
        own: f64x8<S>,
        implied: f64x8<S>,
        list: &mut Vec<T>,
        convert: impl Fn(f64) -> T + Copy,
    ) {
        let mut last = own;
        if self.n_implied == 1 {
            list.extend(<[f64; LANES]>::from(implied.zip_low(own)).map(convert));
            last = implied.zip_high(own);
        }
        list.extend(<[f64; LANES]>::from(last).map(convert));
    }
}
