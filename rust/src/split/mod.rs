//! Finding the best cut: the one scan that scores cuts, and the order that breaks ties.

mod draw;
mod scan;
mod shortlist;
mod sorted_rows;
mod ties;

pub use draw::Draw;
pub use scan::{Limits, Moves, scan, start_sweep, sweeps};
pub use shortlist::Shortlist;
pub use sorted_rows::SortedRows;
pub use ties::{Cut, Gap, break_ties};
