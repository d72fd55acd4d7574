//! The cuts that may yet prove to be the best, or tied with it.
//!
//! Cuts are ranked by *merit*, which is their gain. Where a cut gains nothing, its merit is
//! negative, and greater the more evenly it divides the node. Otherwise a node in which no cut
//! gains would shed one row at a time, and the tree would grow as deep as it has rows.

use serde::{Deserialize, Serialize};

use super::{Cut, Gap};
use crate::criterion::Cursor;
use crate::params::GAIN_TOLERANCE;
use crate::runtime::threads::Workers;
use crate::tree::Side;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Candidate<P> {
    pub merit: f64,
    /// The column's position among those that the node still holds.
    pub slot: usize,
    /// `None` puts all present rows on the left and the missing ones on the right.
    pub place: Option<P>,
    /// `None` if the node has no missing value in this column.
    pub missing: Option<Side>,
    /// See [`Cursor::is_reversed`].
    pub is_reversed: bool,
}

impl<P: Copy> Candidate<P> {
    /// The cut that this is on `feature`, where `gap_at` looks up the values around a place.
    #[inline]
    pub fn cut(&self, feature: u32, gap_at: impl FnOnce(P) -> Gap) -> Cut {
        let gap = self.place.map_or(Gap::ABOVE_ALL, gap_at);
        Cut {
            merit: self.merit,
            feature,
            gap,
            missing: self.missing,
            is_reversed: self.is_reversed,
        }
    }
}

/// The merit of a cut with this `gain`, whose `lighter` side has that share of the node's weight.
#[inline]
pub fn merit(gain: f64, node_loss: f64, lighter: impl FnOnce() -> f64) -> f64 {
    if gain >= node_loss * GAIN_TOLERANCE { gain } else { (lighter() - 1.0) * node_loss }
}

/// Just under the best of some columns' finite `bounds`. Those above it are scanned first, since
/// their gain rules out most others.
#[inline]
pub fn likely_gain(bounds: &[f64]) -> f64 {
    let higher = |best, &bound: &f64| if bound > best && bound.is_finite() { bound } else { best };
    0.999 * bounds.iter().fold(0.0, higher)
}

/// The merit of the cursor's cut.
#[inline]
pub fn cursor_merit<K: Cursor>(cursor: &mut K) -> f64 {
    let gain = cursor.gain();
    merit_at(gain, cursor, cursor.node_loss(), || cursor.node_weight())
}

#[inline]
fn merit_at<K: Cursor>(
    gain: f64,
    cursor: &K,
    node_loss: f64,
    node_weight: impl FnOnce() -> f64,
) -> f64 {
    let lighter = || cursor.weights().into_iter().fold(f64::MAX, f64::min) / node_weight();
    if K::SPLITS_WITHOUT_GAIN { merit(gain, node_loss, lighter) } else { gain }
}

/// Lists that cover different cuts of a node can be merged in any order.
#[derive(Clone, Debug)]
pub struct Shortlist<P> {
    candidates: Vec<Candidate<P>>,
    best: f64,
    tolerance: f64,
    node_loss: f64,
    node_weight: f64,
}

impl<P> Default for Shortlist<P> {
    fn default() -> Self {
        Self { candidates: Vec::new(), best: 0.0, tolerance: 0.0, node_loss: 0.0, node_weight: 0.0 }
    }
}

impl<P: Copy> Shortlist<P> {
    /// Empties the list for the node that the cursor moves through.
    #[inline]
    pub fn reset<K: Cursor>(&mut self, cursor: &K) {
        (self.node_loss, self.node_weight) = (cursor.node_loss(), cursor.node_weight());
        self.tolerance = self.node_loss * GAIN_TOLERANCE;
        self.clear::<K>();
    }

    /// Empties the list, so that any cut that is worth making clears its floor.
    #[inline]
    pub fn clear<K: Cursor>(&mut self) {
        self.presume(if K::SPLITS_WITHOUT_GAIN { -2.0 * self.node_loss } else { 0.0 });
    }

    /// The merit of the cursor's cut, which has this `gain`.
    #[inline]
    pub fn merit<K: Cursor>(&self, gain: f64, cursor: &K) -> f64 {
        merit_at(gain, cursor, self.node_loss, || self.node_weight)
    }

    /// Empties the list, and carries on as if a cut had this merit.
    #[inline]
    pub fn presume(&mut self, merit: f64) {
        self.candidates.clear();
        self.best = merit;
    }

    /// Merits closer than this are tied.
    pub fn tolerance(&self) -> f64 {
        self.tolerance
    }

    #[inline]
    pub fn exceeds(&self, merit: f64) -> bool {
        self.best > merit
    }

    /// A merit must exceed this to tie with the best so far.
    #[inline]
    pub fn floor(&self) -> f64 {
        self.best - self.tolerance
    }

    /// A bound below this rules its cuts out, however it was rounded.
    pub fn safe_floor(&self) -> f64 {
        self.floor() - self.tolerance
    }

    #[inline]
    pub fn add(&mut self, candidate @ Candidate { merit, .. }: Candidate<P>) {
        if merit - self.tolerance >= self.best {
            self.candidates.clear();
        }
        self.best = if merit > self.best { merit } else { self.best };
        self.candidates.push(candidate);
    }

    /// An empty list with the same floor, for cuts that are to be added later.
    pub fn offshoot(&self) -> Self {
        Self { candidates: Vec::new(), ..*self }
    }

    pub fn sort_by_slot(&mut self) {
        self.candidates.sort_by_key(|candidate| candidate.slot);
    }

    /// The candidates that tie for the best merit, in the order that they were added.
    #[inline]
    pub fn finalists(&self) -> impl Iterator<Item = &Candidate<P>> {
        self.candidates.iter().filter(|candidate| candidate.merit > self.floor())
    }

    /// Calls `scan` on the tasks, adding to this list as if they had run in order. Other
    /// threads get their own cursors and buffers.
    #[inline]
    pub fn gather<T: Sync, K: Cursor, B: Default>(
        &mut self,
        workers: Workers,
        tasks: &[T],
        cursor: &mut K,
        buffers: &mut B,
        scan: impl Fn(&[T], &mut K, &mut B, &mut Self) + Sync,
    ) where
        P: Send + Sync,
    {
        if workers.is_serial() {
            return scan(tasks, cursor, buffers, self);
        }
        let parts = workers.map(tasks.chunks(workers.share(tasks.len())), |tasks| {
            let mut part = self.offshoot();
            scan(tasks, &mut cursor.clone(), &mut B::default(), &mut part);
            part
        });
        parts.iter().flat_map(Self::finalists).for_each(|&found| self.add(found));
    }
}
