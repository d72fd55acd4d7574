//! Summarising a node whose targets are on many machines, with the criterion's own code.
//!
//! A criterion reads a node in a few passes, each of which depends on those before. It is given
//! the results of the passes made so far, and returns early when it asks for a new one.

use std::slice::IterMut;

use super::wire::Wire;
use crate::criterion::{Extent, Passes, Summary};
use crate::learn::Portable;

/// What some sets of rows gave in one pass. Only the criterion knows how to merge them.
pub type Pass = Vec<Vec<u8>>;

/// The summary, or else what `targets` give in the next pass. Each of `passes` is left merged.
pub fn summarize<C: Portable>(
    criterion: &C,
    passes: &mut [Pass],
    targets: &[C::Target],
) -> Result<Summary<C::Detail>, Pass> {
    criterion.summarize_in_passes(&mut Replay { passes: passes.iter_mut(), targets })
}

struct Replay<'a, T> {
    passes: IterMut<'a, Pass>,
    targets: &'a [T],
}

impl<T> Replay<'_, T> {
    fn next<A: Wire>(
        &mut self,
        measure: impl Fn(&[T]) -> A,
        merge: impl Fn(A, A) -> A,
    ) -> Result<A, Pass> {
        let pass = self.passes.next().ok_or_else(|| vec![measure(self.targets).to_bytes()])?;
        let parts = pass.iter().map(|part| A::from_bytes(part));
        let total = parts.reduce(merge).unwrap_or_else(|| measure(&[]));
        *pass = vec![total.to_bytes()];
        Ok(total)
    }
}

impl<T: Copy, Totals: Wire> Passes<T, Totals> for Replay<'_, T> {
    type Pending = Pass;

    fn extent(&mut self, unpack: impl Fn(T) -> (f64, f64)) -> Result<Extent, Pass> {
        self.next(|rows| Extent::of(rows, &unpack), Extent::merge)
    }

    fn totals(
        &mut self,
        measure: impl Fn(&[T]) -> Totals,
        merge: impl Fn(Totals, Totals) -> Totals,
    ) -> Result<Totals, Pass> {
        self.next(measure, merge)
    }
}
