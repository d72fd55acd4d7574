//! How many rows each level has, and how the target varies within and between levels.
//! The tallies of two sets of rows can be merged.

use serde::{Deserialize, Serialize};

use super::{Dataset, Target};
use crate::criterion::add_cells;
use crate::split::LevelColumn;

#[derive(Serialize, Deserialize)]
pub struct LevelTally {
    pub counts: Vec<u32>,
    spread: Option<Spread>,
}

#[derive(Serialize, Deserialize)]
enum Spread {
    /// The rows of each class in each level, in order. Each output's classes are its own.
    Classes(Vec<(Pair, u32)>),
    /// Each output's mean in each level, and the squares about those, in this `unit` of y.
    Numbers { unit: f64, means: Vec<f64>, within: f64 },
}

/// A class in the high half, and a level in the low half.
type Pair = u64;

impl LevelTally {
    /// The spread is measured only if `needs_spread` of the counts.
    pub fn of(
        data: &Dataset,
        feature: usize,
        rows: &[u32],
        needs_spread: impl Fn(&[u32]) -> bool,
    ) -> Self {
        let column = LevelColumn { n_levels: data.n_levels[feature], ..LevelColumn::default() };
        let (mut levels, mut counts) = (Vec::new(), vec![0; column.n_levels as usize + 1]);
        data.table.map_column(feature, rows, &mut levels, |value| column.level(value));
        levels.iter().for_each(|&level| counts[level as usize] += 1);
        counts.pop();
        let present = levels.iter().zip(rows).filter(|&(&level, _)| level < column.n_levels);
        let present = present.map(|(&level, &row)| (level as usize, row as usize));
        let spread = needs_spread(&counts).then(|| Spread::of(data, &counts, present));
        Self { counts, spread }
    }

    pub fn merge(mut self, other: Self) -> Self {
        let counts = [self.counts.as_slice(), &other.counts];
        self.spread = self.spread.zip(other.spread).map(|(own, more)| own.merge(more, counts));
        add_cells(&mut self.counts, &other.counts);
        self
    }

    /// The sums of squares within levels and between them: of y, or of an indicator for each class.
    pub fn squares(&self) -> Option<[f64; 2]> {
        let n_rows = f64::from(self.counts.iter().sum::<u32>());
        Some(match self.spread.as_ref()? {
            Spread::Classes(pairs) => {
                let (mut all, mut by_level, mut overall) = (0.0, 0.0, 0.0);
                for class in pairs.chunk_by(|a, b| a.0 >> 32 == b.0 >> 32) {
                    let rows: f64 = class.iter().map(|&(_, count)| f64::from(count)).sum();
                    let explained = |&(pair, count): &(Pair, u32)| {
                        f64::from(count).powi(2) / f64::from(self.counts[pair as u32 as usize])
                    };
                    by_level += class.iter().map(explained).sum::<f64>();
                    (all, overall) = (all + rows, overall + rows * rows / n_rows);
                }
                [(all - by_level).max(0.0), by_level - overall]
            }
            Spread::Numbers { means, within, .. } => {
                let between = |means: &[f64]| {
                    let levels =
                        means.iter().zip(self.counts.iter().map(|&count| f64::from(count)));
                    let mean =
                        levels.clone().map(|(mean, count)| mean * count).sum::<f64>() / n_rows;
                    levels.map(|(own, count)| count * (own - mean).powi(2)).sum::<f64>()
                };
                [*within, means.chunks(self.counts.len()).map(between).sum()]
            }
        })
    }
}

impl Spread {
    /// `rows` pairs each level with a row of the table.
    fn of(
        data: &Dataset,
        counts: &[u32],
        rows: impl Iterator<Item = (usize, usize)> + Clone,
    ) -> Self {
        let n_rows = data.table.n_rows();
        match data.target {
            Target::Classes { labels, n_classes, .. } => {
                let mut pairs = Vec::new();
                for (first, output) in (0..).step_by(n_classes).zip(labels.chunks(n_rows)) {
                    pairs.extend(rows.clone().map(|(level, row)| {
                        (first + Pair::from(output[row])) << 32 | level as Pair
                    }));
                }
                pairs.sort_unstable();
                Self::Classes(
                    pairs.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u32)).collect(),
                )
            }
            Target::Numbers { values, .. } => {
                let sizes = values
                    .chunks(n_rows)
                    .flat_map(|output| rows.clone().map(|(_, row)| output[row].abs()));
                let unit = sizes.fold(f64::MIN_POSITIVE, f64::max);
                let (mut means, mut within) = (vec![0.0; counts.len() * data.n_outputs()], 0.0);
                for (output, means) in values.chunks(n_rows).zip(means.chunks_mut(counts.len())) {
                    let scaled =
                        rows.clone().map(|(level, row)| (level, output[row] * unit.recip()));
                    scaled.clone().for_each(|(level, value)| means[level] += value);
                    means
                        .iter_mut()
                        .zip(counts)
                        .for_each(|(mean, &count)| *mean /= f64::from(count.max(1)));
                    within +=
                        scaled.map(|(level, value)| (value - means[level]).powi(2)).sum::<f64>();
                }
                Self::Numbers { unit, means, within }
            }
        }
    }

    fn merge(self, other: Self, counts: [&[u32]; 2]) -> Self {
        match (self, other) {
            (Self::Classes(mut pairs), Self::Classes(more)) => {
                pairs.extend(more);
                pairs.sort();
                let runs = pairs.chunk_by(|a, b| a.0 == b.0);
                Self::Classes(
                    runs.map(|run| (run[0].0, run.iter().map(|pair| pair.1).sum())).collect(),
                )
            }
            (
                Self::Numbers { unit: own_unit, mut means, within: own },
                Self::Numbers { unit: other_unit, means: others, within: other },
            ) => {
                let unit = own_unit.max(other_unit);
                let [own_scale, other_scale] = [own_unit / unit, other_unit / unit];
                let mut within = own * own_scale.powi(2) + other * other_scale.powi(2);
                for ((mean, other), (&own_rows, &rows)) in
                    means.iter_mut().zip(others).zip(counts[0].iter().zip(counts[1]).cycle())
                {
                    let (gap, share) = (
                        other * other_scale - *mean * own_scale,
                        f64::from(rows) / f64::from((own_rows + rows).max(1)),
                    );
                    within += gap * gap * share * f64::from(own_rows);
                    *mean = *mean * own_scale + gap * share;
                }
                Self::Numbers { unit, means, within }
            }
            _ => unreachable!("every part of a data set has the same kind of target"),
        }
    }
}
