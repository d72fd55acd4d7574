//! A plain tree, repacked so that a step is one comparison and one subtraction.

use super::walk::{Steps, mean_depth, walk};
use crate::data::{Float, Matrix};
use crate::runtime::memory;
use crate::tree::{Side, Tree};

/// A row goes to `second - 1` if `value × sign <= threshold`, and otherwise to `second`.
///
/// NaN fails the test, so the side for missing values is put second; when that is the left,
/// the sign turns the test round. A leaf's threshold is NaN and it is its own `second`.
#[derive(Clone, Copy)]
struct PackedNode<T> {
    threshold: T,
    sign: T,
    feature: u32,
    second: u32,
}

pub struct Packed<T> {
    steps: Vec<PackedNode<T>>,
    /// Each step's node in the tree.
    ids: Vec<u32>,
    mean_depth: usize,
}

impl<T: Float> Packed<T> {
    /// The tree is plain.
    pub fn new(tree: &Tree) -> Self {
        let step = |threshold, sign, feature, second| PackedNode {
            threshold: T::at_most(threshold),
            sign: T::at_most(sign),
            feature,
            second,
        };
        let n_nodes = tree.nodes().len();
        memory::ensure(n_nodes * (size_of::<PackedNode<T>>() + 4), "prediction");
        let (mut steps, mut ids) = (vec![step(f64::NAN, 1.0, 0, 0); n_nodes], vec![0; n_nodes]);
        let (mut places, mut n_placed) = (vec![0], 1);
        for (id, node) in tree.nodes().iter().enumerate() {
            let place = places.pop().unwrap_or(0);
            ids[place as usize] = id as u32;
            let (first, second) = (n_placed, n_placed + 1);
            let rule = node.rule().and_then(|rule| Some((rule.feature, rule.as_threshold()?)));
            steps[place as usize] = match rule {
                None => step(f64::NAN, 1.0, 0, place),
                Some((feature, threshold)) if threshold.missing == Side::Right => {
                    places.extend([second, first]);
                    step(threshold.value, 1.0, feature, second)
                }
                Some((feature, threshold)) => {
                    places.extend([first, second]);
                    // Nothing exceeds infinity, and nothing is at most NaN.
                    let below = if threshold.value == f64::INFINITY {
                        f64::NAN
                    } else {
                        (-threshold.value).next_down()
                    };
                    step(below, -1.0, feature, second)
                }
            };
            n_placed += 2 * u32::from(node.split.is_some());
        }
        Self { steps, ids, mean_depth: mean_depth(tree) }
    }

    pub fn walk(&self, matrix: &Matrix<T>, first_row: usize, leaves: &mut [u32]) {
        walk(
            View { steps: &self.steps, ids: &self.ids },
            self.mean_depth,
            matrix,
            first_row,
            leaves,
        );
    }
}

#[derive(Clone, Copy)]
struct View<'a, T> {
    steps: &'a [PackedNode<T>],
    ids: &'a [u32],
}

impl<T: Float> Steps<T> for View<'_, T> {
    #[inline(always)]
    fn next(self, place: u32, value_of: impl Fn(usize) -> T) -> u32 {
        let step = &self.steps[place as usize];
        step.second - u32::from(value_of(step.feature as usize) * step.sign <= step.threshold)
    }

    #[inline(always)]
    fn is_leaf(self, place: u32) -> bool {
        self.steps[place as usize].second == place
    }

    #[inline(always)]
    fn id(self, place: u32) -> u32 {
        self.ids[place as usize]
    }
}
