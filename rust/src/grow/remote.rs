//! Growing from rows that are not in this process.

use crate::criterion::{Criterion, Summary};
use crate::search::{Found, Query};

/// Searches and divides nodes in place of their rows. Nodes go by number, and the root's is 0.
pub trait Remote<C: Criterion>: Sync {
    /// Also `None` while the cut, or a summary of either child, is still to be learned.
    fn search(&self, id: usize, node: &Summary<C::Detail>, query: &Query<C>) -> Option<Found>;

    /// Those of a node whose cut has been found.
    fn children(&self, id: usize) -> [(usize, Summary<C::Detail>); 2];
}
