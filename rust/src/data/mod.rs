//! The caller's table, read in place, and what is learned from its columns alone.

mod bins;
mod bitonic;
mod column;
mod compressed;
mod encoder;
mod encoding;
mod field;
mod matrix;
mod nonzeros;
mod prepared;
mod ranks;
mod sort;
mod statistics;
mod table;
mod transpose;

pub use bins::Bins;
pub use column::Column;
pub use compressed::Compressed;
pub use encoder::{Contents, Encoder};
pub use encoding::{BinnedColumn, Binner, Codes, EncodedTable, Encoding, PANEL, sample_of};
pub use field::{Field, WORD_BYTES};
pub use matrix::{Float, Matrix, Order};
pub use nonzeros::{ABSENT, Nonzeros};
pub use prepared::{Prepared, SharedCodes};
pub use ranks::Ranks;
pub use sort::Sorter;
pub use statistics::{ColumnStatistics, level_of};
pub use table::{Table, any_differ};
