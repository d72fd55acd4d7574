//! What the engine needs from the machine. Nothing here knows about trees.
//!
//! Each group below imports only from the groups above it.

pub(crate) mod mutex;
pub(crate) mod simd;

pub mod interrupt;

pub mod memory;

pub mod pools;

pub mod threads;
