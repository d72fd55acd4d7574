//! Growing a tree from rows that are spread over machines, in steps that a scheduler calls.
//!
//! Every step is a pure function of bytes and of one partition's rows, so it can be run again
//! anywhere. In each round the [`coordinator`] grows the tree afresh with the usual engine,
//! as far as what it has learned allows, and asks for what stopped it. Each [`shard`] answers
//! for its own rows, and the answers merge. Small nodes are left as [`subtrees`].

mod coordinator;
mod messages;
mod passes;
mod plan;
mod shard;
mod state;
mod subtrees;
mod sums;
mod wire;

pub use coordinator::Round;
pub use plan::{Budget, Inventory, Plan};
pub use shard::Located;
pub use wire::Wire;
