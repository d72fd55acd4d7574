//! Finding the best cut: the one scan that scores cuts, and the order that breaks ties.

mod draw;
mod evidence;
mod feature_costs;
mod level_histogram;
mod limits;
mod orders;
mod promising;
mod random_cut;
mod scan;
mod shortlist;
mod sorted_rows;
mod subset_gains;
mod subsets;
mod ties;

pub use draw::{Deck, Draw, FeatureSet};
pub use evidence::{CredibleRows, Evidence, FEWEST_ROWS};
pub use feature_costs::FeatureCosts;
pub use level_histogram::{LevelColumn, LevelHistogram, Pooling};
pub use limits::{Limits, Monotone};
pub use orders::Order;
pub use random_cut::{Extremes, OneCut, Values, threshold_between, threshold_lots};
pub use scan::{Moves, scan, start_sweep, sweeps, without_missing};
pub use shortlist::{Candidate, Shortlist, cursor_merit, likely_gain, merit};
pub use sorted_rows::SortedRows;
pub use subsets::{Parts, Subsets};
pub use ties::{CLEARLY_NARROWER, Cut, Gap, TieRule};
