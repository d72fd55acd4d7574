//! Which columns have their levels pooled.

use crate::split::{FEWEST_ROWS, LevelColumn, Pooling};

/// A column of up to this many levels gives little room to overfit, so none is pooled.
const FEW_LEVELS: u32 = 12;
/// Nor is any in a column of up to this many, if its levels average two rows or more.
const SEVERAL_LEVELS: u32 = 64;

/// `None` for a numeric feature. Without a `min_level_count`, many levels are pooled by evidence.
pub fn level_columns(
    counts: &[Vec<u32>],
    min_level_count: Option<u32>,
) -> Vec<Option<LevelColumn>> {
    let column = |counts: &Vec<u32>| {
        let (&n_missing, counts) = counts.split_last()?;
        let (met, n_rows) = (counts.iter().filter(|&&rows| rows > 0), counts.iter().sum::<u32>());
        let n_met = met.clone().count() as u32;
        let pooling = match min_level_count {
            Some(fewest) if met.clone().any(|&rows| rows < fewest) => {
                Pooling::Fixed(counts.iter().map(|&rows| rows < fewest).collect())
            }
            Some(_) => Pooling::None,
            None if n_met <= (n_rows / 2).clamp(FEW_LEVELS, SEVERAL_LEVELS) => Pooling::None,
            None if n_missing == 0 && met.max() < Some(&FEWEST_ROWS) => Pooling::Everything,
            None => Pooling::ByEvidence,
        };
        Some(LevelColumn { n_levels: counts.len() as u32, n_met, pooling })
    };
    counts.iter().map(column).collect()
}

/// Whether any column has levels enough to be pooled without a `min_level_count`.
pub fn pools_by_evidence(counts: &[Vec<u32>]) -> bool {
    pooled_levels(&level_columns(counts, None)).iter().any(|&n_levels| n_levels > 0)
}

/// For each feature, or for none: its number of levels if any may be pooled, or else zero.
pub fn pooled_levels(columns: &[Option<LevelColumn>]) -> Vec<u32> {
    let n_met =
        |column: &LevelColumn| if column.pooling == Pooling::None { 0 } else { column.n_met };
    columns.iter().map(|column| column.as_ref().map_or(0, n_met)).collect()
}
