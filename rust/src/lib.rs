//! Exact, multithreaded CART decision trees.
//!
//! `docs/architecture.md` maps the modules and explains why the search is exact.
//! Each group below imports only from the groups above it.

mod divergence;
pub mod error;
pub mod params;
mod random;
pub mod runtime;

pub mod data;
pub mod tree;

mod criterion;

mod split;

mod search;

mod grow;

pub mod predict;
pub mod prune;

pub mod learn;

pub mod cluster;

#[cfg(feature = "python")]
mod python;
