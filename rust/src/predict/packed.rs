//! The routing rule, repacked so that many dense rows can walk without a branch.

use crate::data::{Float, Matrix};
use crate::memory;
use crate::tree::{Side, Tree};

/// Rows that are predicted together.
pub const BLOCK: usize = 256;
/// Rows that walk in lock-step. Their loads overlap, which hides the wait for each.
pub const LANES: usize = 8;
/// Steps between checks for rows that have arrived.
const STRIDE: usize = 4;

/// A row goes to `second - 1` if `value × sign <= threshold`, and otherwise to `second`.
///
/// NaN fails the test, so the side for missing values is put second; when that is the left,
/// the sign turns the test round. A leaf's threshold is NaN and it is its own `second`.
#[derive(Clone, Copy)]
struct Step<T> {
    threshold: T,
    sign: T,
    feature: u32,
    second: u32,
}

pub struct Packed<T> {
    steps: Vec<Step<T>>,
    /// Each step's node in the tree.
    ids: Vec<u32>,
    /// The steps before the first check: as many as the average training row took.
    first_stride: usize,
}

impl<T: Float> Packed<T> {
    /// The tree is plain.
    pub fn new(tree: &Tree) -> Self {
        let step = |threshold, sign, feature, second| Step {
            threshold: T::at_most(threshold),
            sign: T::at_most(sign),
            feature,
            second,
        };
        let n_nodes = tree.nodes().len();
        memory::ensure(n_nodes * (size_of::<Step<T>>() + 4), "prediction");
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
        let splits = tree.nodes().iter().filter(|node| node.split.is_some());
        let steps_taken: usize = splits.map(|node| node.n_rows as usize).sum();
        let first_stride =
            steps_taken.div_ceil(tree.nodes()[0].n_rows.max(1) as usize).min(tree.depth());
        Self { steps, ids, first_stride }
    }

    pub fn walk(&self, matrix: &Matrix<T>, first_row: usize, leaves: &mut [u32]) {
        let values = &matrix.values[first_row * matrix.row_stride..];
        // Each call is compiled with its constant, which saves a multiplication per step.
        match matrix.column_stride {
            1 => self.walk_with(
                |row| row * matrix.row_stride,
                |start, feature| values[start + feature],
                leaves,
            ),
            stride => {
                self.walk_with(|row| row, |start, feature| values[start + feature * stride], leaves)
            }
        }
    }

    #[inline]
    fn walk_with(
        &self,
        start_of: impl Fn(usize) -> usize,
        value: impl Fn(usize, usize) -> T,
        leaves: &mut [u32],
    ) {
        let steps = self.steps.as_slice();
        // Spare lanes follow the first row again.
        let mut rows: [u8; BLOCK] =
            std::array::from_fn(|row| if row < leaves.len() { row as u8 } else { 0 });
        let mut places = [0; BLOCK];
        let (mut n_walking, mut stride) = (leaves.len(), self.first_stride);
        while n_walking > 0 {
            let lanes = rows.as_chunks::<LANES>().0.iter().zip(places.as_chunks_mut::<LANES>().0);
            for (rows, places) in lanes.take(n_walking.div_ceil(LANES)) {
                let (starts, mut reached) = (rows.map(|row| start_of(row.into())), *places);
                for _ in 0..stride {
                    for (place, start) in reached.iter_mut().zip(starts) {
                        let step = &steps[*place as usize];
                        let goes_first =
                            value(start, step.feature as usize) * step.sign <= step.threshold;
                        *place = step.second - u32::from(goes_first);
                    }
                }
                *places = reached;
            }
            // Rows that have arrived make way, so that one deep row holds up no others.
            let mut still_walking = 0;
            for index in 0..n_walking {
                let (row, place) = (rows[index], places[index]);
                leaves[usize::from(row)] = place;
                (rows[still_walking], places[still_walking]) = (row, place);
                still_walking += usize::from(steps[place as usize].second != place);
            }
            (n_walking, stride) = (still_walking, STRIDE);
        }
        leaves.iter_mut().for_each(|leaf| *leaf = self.ids[*leaf as usize]);
    }
}
