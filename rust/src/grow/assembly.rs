//! Joining parts of a tree, grown in any order, into one pre-order list.

use std::collections::BTreeMap;

use crate::runtime::memory;
use crate::tree::Nodes;

/// How much may be added between checks that there is room for as much again.
const BYTES_PER_CHECK: usize = 4 << 20;

/// The number of rows to a node's left, and then its depth. These sort as the pre-order does.
pub type Position = (usize, usize);

/// Appends each part as soon as all before it are in, so that the tree is not held twice.
pub struct Assembly {
    whole: Nodes,
    early: BTreeMap<Position, Nodes>,
    rows_in_leaves: usize,
    n_rows: usize,
    unchecked_bytes: usize,
}

impl Assembly {
    pub fn new(n_rows: usize) -> Self {
        Self {
            whole: Nodes::default(),
            early: BTreeMap::new(),
            rows_in_leaves: 0,
            n_rows,
            unchecked_bytes: 0,
        }
    }

    /// Takes a single node or a whole subtree. A split must come before its children.
    pub fn add(&mut self, position: Position, part: Nodes) {
        self.unchecked_bytes += part.n_bytes();
        if self.unchecked_bytes > BYTES_PER_CHECK {
            memory::ensure(
                std::mem::take(&mut self.unchecked_bytes) + 8 * BYTES_PER_CHECK,
                "the tree",
            );
        }
        self.early.insert(position, part);
        while let Some(next) =
            self.early.first_entry().filter(|next| next.key().0 == self.rows_in_leaves)
        {
            let Nodes { nodes, values, class_counts, errors } = next.remove();
            let leaves = nodes.iter().filter(|node| node.split.is_none());
            self.rows_in_leaves += leaves.map(|leaf| leaf.n_rows as usize).sum::<usize>();
            let progress = self.rows_in_leaves as f64 / self.n_rows as f64;
            append(&mut self.whole.nodes, nodes, progress);
            append(&mut self.whole.values, values, progress);
            append(&mut self.whole.class_counts, class_counts, progress);
            append(&mut self.whole.errors, errors, progress);
        }
    }

    pub fn finish(mut self) -> Nodes {
        self.whole.nodes.shrink_to_fit();
        self.whole.values.shrink_to_fit();
        self.whole.class_counts.shrink_to_fit();
        self.whole.errors.shrink_to_fit();
        self.whole
    }
}

/// Grows `whole` to its likely final size in few steps, since each step copies it.
fn append<T>(whole: &mut Vec<T>, mut part: Vec<T>, progress: f64) {
    let needed = whole.len() + part.len();
    if needed > whole.capacity() {
        let likely = needed as f64 * (1.0 + 1.25 * (progress.max(0.02).recip() - 1.0));
        let mut capacity = likely as usize + part.len();
        if !memory::has_room(2 * capacity * size_of::<T>()) {
            capacity = needed + needed / 8;
            memory::ensure(capacity * size_of::<T>(), "the tree");
        }
        whole.reserve_exact(capacity - whole.len());
    }
    whole.append(&mut part);
}
