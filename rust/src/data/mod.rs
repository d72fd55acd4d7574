//! The caller's table, read in place, and what is learned from its columns alone.

mod bins;
mod matrix;
mod sort;
mod survey;

pub use bins::{Bins, Contents};
pub use matrix::{Float, Matrix, Order, Table};
pub use sort::Sorter;
pub use survey::Survey;
