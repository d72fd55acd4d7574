//! Joining parts of a tree, grown in any order, into one pre-order list.

use crate::runtime::memory;
use crate::tree::Builder;

/// How much may be added between checks that there is room for as much again.
const BYTES_PER_CHECK: usize = 4 << 20;

/// The number of rows to a node's left, and then its depth. These sort as the pre-order does.
pub type Position = (usize, usize);

/// A single node or a whole subtree, as it is being written.
#[derive(Default)]
pub struct Part {
    pub nodes: Builder,
    /// Space for one node's figures, which the next node uses again.
    pub values: Vec<f64>,
    pub class_counts: Vec<u32>,
}

#[derive(Default)]
pub struct Assembly {
    parts: Vec<(Position, Builder)>,
    unchecked_bytes: usize,
}

impl Assembly {
    pub fn add(&mut self, position: Position, part: Part) {
        self.unchecked_bytes += 2 * (part.nodes.n_bytes() + size_of::<Builder>());
        if self.unchecked_bytes > BYTES_PER_CHECK {
            let bytes = std::mem::take(&mut self.unchecked_bytes) + 2 * size_of_val(&*self.parts);
            memory::ensure(bytes + 8 * BYTES_PER_CHECK, "the tree");
        }
        self.parts.push((position, part.nodes));
    }

    pub fn finish(mut self) -> Builder {
        self.parts.sort_unstable_by_key(|&(position, _)| position);
        Builder::join(self.parts.into_iter().map(|(_, part)| part).collect())
    }
}
