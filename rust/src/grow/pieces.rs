//! Parts of a tree, grown in any order and then joined.

use crate::tree::Nodes;

/// Nodes that are consecutive in pre-order.
pub struct Piece {
    /// The first node's offset and depth, which sort as the pre-order does.
    pub start: (usize, usize),
    pub nodes: Nodes,
}

pub fn assemble(mut pieces: Vec<Piece>) -> Nodes {
    pieces.sort_unstable_by_key(|piece| piece.start);
    let mut whole = Nodes {
        nodes: Vec::with_capacity(pieces.iter().map(|piece| piece.nodes.nodes.len()).sum()),
        values: Vec::with_capacity(pieces.iter().map(|piece| piece.nodes.values.len()).sum()),
    };
    for Piece { nodes, .. } in pieces {
        whole.nodes.extend(nodes.nodes);
        whole.values.extend(nodes.values);
    }
    whole
}
