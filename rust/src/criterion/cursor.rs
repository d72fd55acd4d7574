//! A cut that moves through a node.

use super::{Predictions, Scores};

/// A cut that takes a node's rows from its right side to its left. Each pair of numbers is
/// for the left and the right, and those that describe the cut need a row on both.
pub trait Cursor: Clone + Send + Sync {
    type Sample: Copy;

    /// Whether a cut that gains nothing is still worth making, as it is to learn XOR.
    const SPLITS_WITHOUT_GAIN: bool = true;

    /// Whether a row is slow enough to move that runs of equal values are worth looking for.
    const TAKES_RUNS: bool = false;

    /// Whether it gains from [`Self::expect_row`].
    const READS_AHEAD: bool = false;

    /// Whether the scores that it adds are [`Scores::by_lane`].
    const HAS_LANE_SCORES: bool = false;

    /// Names the row that will be taken after the next, so that its targets can be fetched.
    fn expect_row(&mut self, _sample: Self::Sample) {}

    /// Puts every row back on the right.
    fn rewind(&mut self);

    fn take_row(&mut self, sample: Self::Sample);

    /// Takes rows that have no cut between them.
    #[inline]
    fn take_rows(&mut self, samples: impl ExactSizeIterator<Item = Self::Sample>) {
        samples.for_each(|sample| self.take_row(sample));
    }

    /// Swaps the two sides. That moves a sparse column's zeros without visiting them.
    fn mirror(&mut self);

    /// A cursor for the right side alone, which has rows. Its gains are in the same
    /// units; its [`Self::node_loss`] is not to be used.
    fn remainder(&self) -> Self;

    fn rows(&self) -> [usize; 2];

    fn weights(&self) -> [f64; 2];

    #[inline]
    fn node_weight(&self) -> f64 {
        self.weights().iter().sum()
    }

    fn predictions(&self) -> Predictions;

    /// Appends what the left side predicts, as a point by which groups of rows can be sorted.
    /// Returns whether those are means: the best subset of groups is then a run of their order
    /// by a single mean.
    fn push_profile(&self, profile: &mut Vec<f64>) -> bool;

    /// Whether a side's loss is the squared distance of its rows from its profile.
    fn has_squared_loss(&self) -> bool {
        false
    }

    /// If it has no such loss, appends numbers for the left side from which the gain of any union
    /// of such sides can be found, and says how.
    fn push_point(&self, _point: &mut Vec<f64>) -> Option<LossShape> {
        None
    }

    /// Whether a surrogate agrees best with its split when its two sides are swapped.
    fn is_reversed(&self) -> bool {
        false
    }

    /// Whether the criterion can make a leaf of each side.
    fn is_valid(&self) -> bool {
        true
    }

    fn node_loss(&self) -> f64;

    /// Losses and gains are in units of two to this power.
    fn exponent(&self) -> i32 {
        0
    }

    /// The gain if that is quick to find, or else a quick number that is no less.
    fn ceiling(&self) -> Ratio;

    #[inline]
    fn gain(&mut self) -> f64 {
        self.ceiling().value()
    }

    /// Adds the node's scores, if there are some that are quicker to use than this cursor.
    fn add_scores(&self, _samples: &[Self::Sample], _scores: &mut Scores) -> bool {
        false
    }

    /// Adds the rows' labels in place of scores, if the columns can be screened by counting those.
    fn add_labels(&self, _samples: &[Self::Sample], _scores: &mut Scores) -> bool {
        false
    }

    /// Floors for each of the groups that make up the node, if the criterion has them. `take`
    /// moves a group to the left.
    fn loss_floors(
        &mut self,
        _n_groups: usize,
        _take: &dyn Fn(usize, &mut Self),
    ) -> Option<Vec<LossFloors>> {
        None
    }
}

/// What [`Cursor::push_point`] appends.
#[derive(Clone, Copy)]
pub enum LossShape {
    /// Means. A side's loss is in proportion to the squared distance of its rows from them.
    Squares,
    /// Amounts, none negative. A side of weight w loses a log₂(w / a) for each amount a, apart
    /// from terms that no cut changes.
    Entropy,
}

/// Numbers for a group of rows that bound what any subset of groups can gain. Sum each side's
/// groups, element by element, and take the [`least`]: the two add to at most minus the gain.
pub type LossFloors = [f64; 32];

#[inline]
pub fn least(mut floors: LossFloors) -> f64 {
    // Halving the list lets the comparisons go a vector at a time.
    for half in [16, 8, 4, 2, 1] {
        for at in 0..half {
            floors[at] =
                if floors[at] < floors[at + half] { floors[at] } else { floors[at + half] };
        }
    }
    floors[0]
}

/// A quotient left undivided, since most are only compared. Its denominator is positive.
#[derive(Clone, Copy, Debug)]
pub struct Ratio(pub f64, pub f64);

impl Ratio {
    #[inline]
    pub fn exceeds(self, bar: f64) -> bool {
        self.0 > bar * self.1
    }

    #[inline]
    pub fn value(self) -> f64 {
        self.0 / self.1
    }
}
