//! The cuts that may yet prove to be the best, or tied with it.

use serde::{Deserialize, Serialize};

use super::{Cut, Gap};
use crate::criterion::Cursor;
use crate::params::GAIN_TOLERANCE;
use crate::runtime::threads::Workers;
use crate::tree::Side;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Candidate<P> {
    pub gain: f64,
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
        Cut { gain: self.gain, feature, gap, missing: self.missing, is_reversed: self.is_reversed }
    }
}

/// Lists that cover different cuts of a node can be merged in any order.
#[derive(Clone, Debug)]
pub struct Shortlist<P> {
    candidates: Vec<Candidate<P>>,
    best: f64,
    tolerance: f64,
}

impl<P> Default for Shortlist<P> {
    fn default() -> Self {
        Self { candidates: Vec::new(), best: 0.0, tolerance: 0.0 }
    }
}

impl<P: Copy> Shortlist<P> {
    /// Empties the list for a new node.
    #[inline]
    pub fn reset(&mut self, node_loss: f64) {
        self.tolerance = node_loss * GAIN_TOLERANCE;
        // No gain is negative, so any cut at all clears the first floor.
        self.presume(0.0);
    }

    /// Empties the list, and carries on as if a cut had gained this much.
    #[inline]
    pub fn presume(&mut self, gain: f64) {
        self.candidates.clear();
        self.best = gain;
    }

    #[inline]
    pub fn exceeds(&self, gain: f64) -> bool {
        self.best > gain
    }

    /// A gain must exceed this to tie with the best so far.
    #[inline]
    pub fn floor(&self) -> f64 {
        self.best - self.tolerance
    }

    /// A bound below this rules its cuts out, however it was rounded.
    pub fn safe_floor(&self) -> f64 {
        self.floor() - self.tolerance
    }

    #[inline]
    pub fn add(&mut self, candidate @ Candidate { gain, .. }: Candidate<P>) {
        if gain - self.tolerance >= self.best {
            self.candidates.clear();
        }
        self.best = if gain > self.best { gain } else { self.best };
        self.candidates.push(candidate);
    }

    /// An empty list with the same floor, for cuts that are to be added later.
    pub fn offshoot(&self) -> Self {
        Self { candidates: Vec::new(), ..*self }
    }

    pub fn sort_by_slot(&mut self) {
        self.candidates.sort_by_key(|candidate| candidate.slot);
    }

    /// The candidates that tie for the best gain, in the order that they were added.
    #[inline]
    pub fn finalists(&self) -> impl Iterator<Item = &Candidate<P>> {
        self.candidates.iter().filter(|candidate| candidate.gain > self.floor())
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
