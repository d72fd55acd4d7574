//! Which levels have too few rows to be told apart.
//!
//! The best subset of k levels gains about as much from noise alone as k columns would, so
//! an identifier beats every real feature. `docs/procedure.md` has the measurements behind the
//! constants here.

use super::{Dataset, LevelTally};
use crate::runtime::threads::Workers;
use crate::split::LevelColumn;

/// A column with this many levels is always searched as it is.
const FEW: usize = 12;
/// So is one with this many, if they average two rows.
const SEVERAL: usize = 64;
/// A level needs rows enough for levels' real differences to be this many times the noise
/// in its mean, as variances.
const SIGNAL_OVER_NOISE: f64 = 4.0;
/// A level with one in this many of all the rows is never too rare.
const COMMON: usize = 16;

/// One for each feature, or none if no feature is categorical.
pub fn level_columns(
    data: &Dataset,
    rows: &[u32],
    min_level_count: Option<u32>,
    workers: Workers,
) -> Vec<Option<LevelColumn>> {
    workers.map(data.n_levels.iter().enumerate(), |(feature, &n_levels)| {
        let needs_spread = |counts: &[u32]| min_level_count.is_none() && has_many_levels(counts);
        level_column(n_levels, min_level_count, || {
            LevelTally::of(data, feature, rows, needs_spread)
        })
    })
}

/// `None` for a numeric column. The `tally` is taken only if some levels may be rare.
pub fn level_column(
    n_levels: u32,
    min_level_count: Option<u32>,
    tally: impl FnOnce() -> LevelTally,
) -> Option<LevelColumn> {
    let mut column = (n_levels > 0).then(|| LevelColumn { n_levels, ..LevelColumn::default() })?;
    match min_level_count {
        Some(fewest @ 2..) => {
            column.is_pooled = tally().counts.iter().map(|&count| count < fewest).collect()
        }
        None if may_have_many(n_levels) => {
            let tally = tally();
            if let Some(squares) = tally.squares().filter(|_| has_many_levels(&tally.counts)) {
                column.fewest_rows = fewest_rows(squares, &tally.counts);
                column.is_idle = tally.counts.iter().all(|&count| count < column.fewest_rows);
            }
        }
        _ => {}
    }
    Some(column)
}

pub fn may_have_many(n_levels: u32) -> bool {
    n_levels as usize > FEW
}

fn has_many_levels(counts: &[u32]) -> bool {
    let (n_levels, n_rows) =
        (counts.iter().filter(|&&count| count > 0).count(), counts.iter().sum::<u32>());
    n_levels > SEVERAL.min(n_rows as usize / 2).max(FEW)
}

/// Compares the variance within levels with that between them, by one-way analysis of variance.
fn fewest_rows([within, between]: [f64; 2], counts: &[u32]) -> u32 {
    let sizes = counts.iter().filter(|&&count| count > 0).map(|&count| f64::from(count));
    let (n, k) = (sizes.clone().sum::<f64>(), sizes.clone().count() as f64);
    let typical_size = (n - sizes.map(|size| size * size).sum::<f64>() / n) / (k - 1.0);
    let noise = within / (n - k);
    // Differences count only beyond two standard errors of what chance would give.
    let chance = 1.0 + 2.0 * (2.0 / (k - 1.0) + 2.0 / (n - k)).sqrt();
    let signal = (between / (k - 1.0) - noise * chance) / typical_size;
    let needed = if signal > 0.0 { SIGNAL_OVER_NOISE * noise / signal } else { f64::INFINITY };
    (needed.round() as usize).min(n as usize / COMMON).max(2) as u32
}
