//! Buffers that outlive a node, and even a tree.

use std::sync::Mutex;

use crate::runtime::mutex::lock;
use crate::search::{Scratch, Searchable};

/// Lends each task a set of buffers. Threads may share it, as may trees on the same table.
pub struct ScratchPool<C: Searchable>(Mutex<Vec<Scratch<C>>>);

impl<C: Searchable> Default for ScratchPool<C> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<C: Searchable> ScratchPool<C> {
    pub fn lend<R>(&self, task: impl FnOnce(&mut Scratch<C>) -> R) -> R {
        let spare = lock(&self.0).pop();
        let mut scratch = spare.unwrap_or_default();
        let result = task(&mut scratch);
        lock(&self.0).push(scratch);
        result
    }
}
