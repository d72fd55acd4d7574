//! Greedy trees on parts of the sample. Only this file is compiled for each criterion.

use crate::error::Result;
use crate::grow::{Grown, Job, Planned, ScratchPool};
use crate::learn::Setup;
use crate::params::Params;
use crate::runtime::interrupt::checkpoint;
use crate::runtime::threads::Workers;
use crate::search::Searchable;

/// Rows are given in increasing order.
pub trait Rollouts: Sync {
    /// Follows the `outline`, and grows the rest greedily.
    fn grow(
        &self,
        rows: Vec<u32>,
        outline: &[Planned],
        params: &Params,
        workers: Workers,
    ) -> Result<Grown>;

    /// The features that can split these rows, from the one whose best cut gains most.
    fn rank_features(&self, rows: Vec<u32>) -> Result<Vec<u32>>;
}

pub struct Engine<'a, C: Searchable> {
    setup: &'a Setup<'a>,
    criterion: &'a C,
    scratch: ScratchPool<C>,
}

impl<'a, C: Searchable> Engine<'a, C> {
    pub fn new(setup: &'a Setup, criterion: &'a C) -> Self {
        Self { setup, criterion, scratch: ScratchPool::default() }
    }
}

impl<C: Searchable> Rollouts for Engine<'_, C> {
    fn grow(
        &self,
        rows: Vec<u32>,
        outline: &[Planned],
        params: &Params,
        workers: Workers,
    ) -> Result<Grown> {
        checkpoint();
        let job = Job { outline, params, ..self.setup.job(workers) };
        job.grow(self.criterion, rows, None, &self.scratch)
    }

    fn rank_features(&self, rows: Vec<u32>) -> Result<Vec<u32>> {
        let job = Job { outline: &[], ..self.setup.job(Workers::SERIAL) };
        Ok(job.competitors(self.criterion, rows)?.iter().map(|(rule, _)| rule.feature).collect())
    }
}
