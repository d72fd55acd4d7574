//! Buffers that outlive a node, and even a tree.

use std::sync::Mutex;

use crate::runtime::mutex::lock;
use crate::search::Scratch;

/// Lends each task a set of buffers. Threads may share it, as may trees on the same table.
pub struct Pool<T>(Mutex<Vec<T>>);

pub type ScratchPool<C> = Pool<Scratch<C>>;

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Default> Pool<T> {
    pub fn lend<R>(&self, task: impl FnOnce(&mut T) -> R) -> R {
        let spare = lock(&self.0).pop();
        let mut scratch = spare.unwrap_or_default();
        let result = task(&mut scratch);
        lock(&self.0).push(scratch);
        result
    }
}
