//! Which levels have too few rows to be told apart.
//!
//! The best subset of k levels gains about as much from noise alone as k columns would, so
//! an identifier beats every real feature. `docs/guide.md` has the measurements behind the
//! constants here.

use super::{Dataset, Target};
use crate::split::LevelColumn;
use crate::threads::Workers;

/// A column with this many levels is always searched as it is.
const FEW: usize = 12;
/// So is one with this many, if they average two rows.
const SEVERAL: usize = 64;
/// A level needs rows enough for levels' real differences to be this many times the noise
/// in its mean, as variances.
const SIGNAL_OVER_NOISE: f64 = 8.0;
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
        let mut column = LevelColumn { n_levels, ..LevelColumn::default() };
        if min_level_count.map_or(n_levels as usize <= FEW, |count| count <= 1 || n_levels == 0) {
            return (n_levels > 0).then_some(column);
        }
        let (mut levels, mut counts) = (Vec::new(), vec![0_u32; n_levels as usize + 1]);
        data.table.map_column(feature, rows, &mut levels, |value| column.level(value));
        levels.iter().for_each(|&level| counts[level as usize] += 1);
        let present = &counts[..n_levels as usize];
        if let Some(fewest) = min_level_count {
            column.is_pooled = present.iter().map(|&count| count < fewest).collect();
        } else if has_many_levels(present) {
            column.fewest_rows = fewest_rows(data, &by_level(rows, &levels, &counts), present);
            column.is_idle = present.iter().all(|&count| count < column.fewest_rows);
        }
        Some(column)
    })
}

fn has_many_levels(counts: &[u32]) -> bool {
    let (n_levels, n_rows) =
        (counts.iter().filter(|&&count| count > 0).count(), counts.iter().sum::<u32>());
    n_levels > SEVERAL.min(n_rows as usize / 2).max(FEW)
}

/// The rows in order of level.
fn by_level(rows: &[u32], levels: &[u32], counts: &[u32]) -> Vec<u32> {
    let mut next: Vec<u32> =
        counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count))).collect();
    let mut sorted = vec![0; rows.len()];
    for (&row, &level) in rows.iter().zip(levels) {
        sorted[next[level as usize] as usize] = row;
        next[level as usize] += 1;
    }
    sorted
}

/// Compares the variance within levels with that between them, by one-way analysis of variance.
fn fewest_rows(data: &Dataset, sorted: &[u32], counts: &[u32]) -> u32 {
    let n_rows = counts.iter().sum::<u32>() as usize;
    let (mut rest, mut scatter) = (&sorted[..n_rows], Scatter::new(data, &sorted[..n_rows]));
    let total = scatter.of(rest);
    let groups = counts.iter().filter(|&&count| count > 0);
    let within: f64 = groups
        .clone()
        .filter_map(|&count| rest.split_off(..count as usize))
        .map(|rows| scatter.of(rows))
        .sum();

    let (n, k) = (n_rows as f64, groups.clone().count() as f64);
    let (noise, between) = (within / (n - k), (total - within) / (k - 1.0));
    let typical_size =
        (n - groups.map(|&count| f64::from(count).powi(2)).sum::<f64>() / n) / (k - 1.0);
    // Differences count only beyond two standard errors of what chance would give.
    let chance = 1.0 + 2.0 * (2.0 / (k - 1.0) + 2.0 / (n - k)).sqrt();
    let signal = (between - noise * chance) / typical_size;
    let needed = if signal > 0.0 {
        std::env::var("SN").map_or(SIGNAL_OVER_NOISE, |x| x.parse().unwrap()) * noise / signal
    } else {
        f64::INFINITY
    };
    (needed.round() as usize).min(n_rows / COMMON).max(2) as u32
}

/// Sums of squares about the mean: of quantities, or of an indicator for each class.
struct Scatter<'a> {
    target: Target<'a>,
    n_rows: usize,
    /// Keeps the squares of any quantities finite.
    shrink: f64,
    class_counts: Vec<u32>,
}

impl<'a> Scatter<'a> {
    fn new(data: &Dataset<'a>, rows: &[u32]) -> Self {
        let (target, n_rows) = (data.target, data.table.n_rows());
        let (largest, n_classes) = match target {
            Target::Classes { n_classes, .. } => (1.0, n_classes),
            Target::Numbers { values, .. } => {
                let sizes = values
                    .chunks(n_rows)
                    .flat_map(|output| rows.iter().map(|&row| output[row as usize].abs()));
                (sizes.fold(f64::MIN_POSITIVE, f64::max), 0)
            }
        };
        Self { target, n_rows, shrink: largest.recip(), class_counts: vec![0; n_classes] }
    }

    fn of(&mut self, rows: &[u32]) -> f64 {
        let n = rows.len() as f64;
        match self.target {
            Target::Classes { labels, .. } => {
                let of_output = |output: &[u32]| {
                    let (counts, labels) = (
                        &mut self.class_counts,
                        rows.iter().map(|&row| output[row as usize] as usize),
                    );
                    labels.clone().for_each(|label| counts[label] += 1);
                    let squares: u64 = labels
                        .map(|label| u64::from(std::mem::take(&mut counts[label])).pow(2))
                        .sum();
                    n - squares as f64 / n
                };
                labels.chunks(self.n_rows).map(of_output).sum()
            }
            Target::Numbers { values, .. } => {
                let of_output = |output: &[f64]| {
                    let values = rows.iter().map(|&row| output[row as usize] * self.shrink);
                    let mean = values.clone().sum::<f64>() / n;
                    values.map(|value| (value - mean).powi(2)).sum::<f64>()
                };
                values.chunks(self.n_rows).map(of_output).sum()
            }
        }
    }
}
