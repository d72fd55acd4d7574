//! Finding the best cut: the one scan that scores cuts, and the order that breaks ties.

mod draw;
mod limits;
mod random_cut;
mod scan;
mod shortlist;
mod sorted_rows;
mod ties;

pub use draw::{Deck, Draw};
pub use limits::{Limits, Monotone};
pub use random_cut::{OneCut, Values};
pub use scan::{Moves, scan, start_sweep, sweeps};
pub use shortlist::Shortlist;
pub use sorted_rows::SortedRows;
pub use ties::{Cut, Gap, break_ties};
