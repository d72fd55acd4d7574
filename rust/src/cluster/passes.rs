//! Summarising a node whose targets are on many machines, with the criterion's own code.
//!
//! A criterion reads a node in a few passes, each of which depends on those before. So it is
//! run with the results of the passes made so far, and is stopped at the first new one.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::slice::IterMut;

use crate::criterion::{Blocks, Criterion, Summary};
use crate::wire::Wire;

/// What some sets of rows gave in one pass. Only the criterion knows how to merge them.
pub type Pass = Vec<Vec<u8>>;

/// The summary, or else what `targets` give in the next pass. Each of `passes` is left merged.
pub fn summarize<C: Criterion>(
    criterion: &C,
    passes: &mut [Pass],
    targets: &[C::Target],
) -> Result<Summary<C::Detail>, Pass> {
    let replay = Replay { passes: RefCell::new(passes.iter_mut()), targets };
    catch_unwind(AssertUnwindSafe(|| criterion.summarize(&replay)))
        .map_err(|cause| cause.downcast::<NewPass>().unwrap_or_else(|other| resume_unwind(other)).0)
}

struct NewPass(Pass);

struct Replay<'a, T> {
    passes: RefCell<IterMut<'a, Pass>>,
    targets: &'a [T],
}

impl<T> Blocks<T> for Replay<'_, T> {
    fn reduce<A: Send + Wire>(
        &self,
        measure: impl Fn(&[T]) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> A {
        let Some(pass) = self.passes.borrow_mut().next() else {
            resume_unwind(Box::new(NewPass(vec![measure(self.targets).to_bytes()])))
        };
        let parts = pass.iter().map(|part| A::from_bytes(part));
        let total = parts.reduce(merge).unwrap_or_else(|| measure(&[]));
        *pass = vec![total.to_bytes()];
        total
    }
}
