//! The levels that a node has in one column, and the groups that they move in.

use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, FEWEST_ROWS};
use crate::criterion::{Additive, Criterion, Groups, Summary, SummedGroups};
use crate::data::{Table, level_of};
use crate::tree::{Levels, Side};

/// A categorical column, whose values are whole numbers below `n_levels`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LevelColumn {
    pub n_levels: u32,
    /// How many of those the fitted rows have.
    pub n_met: u32,
    pub pooling: Pooling,
}

/// Which levels move as one, together with labels that a node has not met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pooling {
    None,
    /// Those that are marked, in every node.
    Fixed(Vec<bool>),
    /// In each node, those that the [`Evidence`] does not set apart.
    ByEvidence,
    /// All, and none is missing, so the column can never be split.
    Everything,
}

impl LevelColumn {
    /// A value's level, or `n_levels` if it is missing.
    #[inline]
    pub fn level(&self, value: f64) -> u32 {
        level_of(value, self.n_levels)
    }

    /// Whether no level is pooled, and they are so few that room for all costs little.
    pub fn is_plain(&self) -> bool {
        matches!(self.pooling, Pooling::None) && self.n_levels <= 128
    }

    pub fn needs_evidence(&self) -> bool {
        matches!(self.pooling, Pooling::ByEvidence)
    }
}

/// The groups are the levels that stand alone, in order, then the pool if any are pooled, and
/// then the missing rows if there are any.
#[derive(Default)]
pub struct LevelHistogram<G> {
    pub groups: G,
    /// The groups of levels.
    pub n_present: usize,
    pub has_missing: bool,
    /// The rows that let a level stand alone without evidence of its own. Set it before grouping
    /// a column that needs evidence, which may then lower it.
    pub credible_rows: u32,
    /// The levels that the node has, in no order, and those of them that stand alone.
    met: Vec<u32>,
    listed: Vec<u32>,
    /// Each met level's rows, and later its group. Zero for all others.
    by_level: Vec<u32>,
    level_of_row: Vec<u32>,
    evidence: Evidence,
    /// The number and the rows of each group whose evidence is weighed.
    on_trial: Vec<(usize, u32)>,
    verdicts: Vec<bool>,
}

impl<G> LevelHistogram<G> {
    pub fn n_groups(&self) -> usize {
        self.n_present + usize::from(self.has_missing)
    }

    /// Groups a node's `rows`, which come in blocks, and have these targets and samples.
    pub fn of_rows<'r, C: Criterion>(
        &mut self,
        (table, feature, column): (&Table, u32, &LevelColumn),
        node: (&C, &Summary<C::Detail>),
        rows: impl IntoIterator<Item = &'r [u32]>,
        targets: impl Iterator<Item = C::Target>,
        samples: impl Iterator<Item = C::Sample>,
    ) where
        G: Groups<C>,
    {
        let mut levels = std::mem::take(&mut self.level_of_row);
        levels.clear();
        for rows in rows {
            table.map_column(feature as usize, rows, &mut levels, |value| column.level(value));
        }
        self.of_levels(column, node, levels.iter().copied(), targets, samples);
        self.level_of_row = levels;
    }

    /// Groups a node's rows, given the level, the target and the sample of each.
    #[inline]
    pub fn of_levels<C: Criterion>(
        &mut self,
        column: &LevelColumn,
        (criterion, node): (&C, &Summary<C::Detail>),
        mut levels: impl ExactSizeIterator<Item = u32> + Clone,
        targets: impl Iterator<Item = C::Target>,
        samples: impl Iterator<Item = C::Sample>,
    ) where
        G: Groups<C>,
    {
        self.count(column, levels.clone().map(|level| (level, 1)));
        if column.needs_evidence() && !self.listed.is_empty() {
            self.weigh_rows(column, (criterion, node), levels.clone().zip(targets));
        }
        self.form_groups(column);
        if self.n_groups() > 1 {
            self.groups.reset(criterion, self.n_groups());
            samples.for_each(|sample| {
                let level = levels.next().unwrap_or(column.n_levels);
                self.groups.add(criterion, self.by_level[level as usize] as usize, sample);
            });
        }
    }

    /// Groups a node's rows in one pass, if the column [`LevelColumn::is_plain`]. Each row is a
    /// level and a sample, and they come in order of level.
    #[inline]
    pub fn of_sorted_levels<C: Criterion>(
        &mut self,
        column: &LevelColumn,
        criterion: &C,
        rows: impl ExactSizeIterator<Item = (u32, C::Sample)>,
    ) where
        G: Groups<C>,
    {
        let most_groups = rows.len().min(column.n_levels as usize + 1);
        self.groups.reset(criterion, most_groups);
        self.listed.resize(most_groups, 0);
        let (listed, mut n_groups, mut previous) = (self.listed.as_mut_slice(), 0, u32::MAX);
        for (level, sample) in rows {
            n_groups += usize::from(level != previous);
            (listed[n_groups - 1], previous) = (level, level);
            self.groups.add(criterion, n_groups - 1, sample);
        }
        self.has_missing = previous == column.n_levels;
        self.n_present = n_groups - usize::from(self.has_missing);
        self.listed.truncate(self.n_present);
    }

    /// The levels on each side, given the side of each group that has one.
    pub fn levels(&self, side_of: impl Fn(usize) -> Option<Side>) -> Levels {
        let placed = |(group, &level): (usize, &u32)| Some((level, side_of(group)?));
        let pool = Some(self.listed.len()).filter(|&pool| pool < self.n_present);
        let mut listed = Vec::with_capacity(self.listed.len());
        listed.extend(self.listed.iter().enumerate().filter_map(placed));
        Levels::new(listed, pool.and_then(&side_of))
    }

    /// Counts levels, which may repeat, each with some rows or with none. Lists those that may
    /// stand alone.
    #[inline]
    fn count(&mut self, column: &LevelColumn, rows: impl ExactSizeIterator<Item = (u32, u32)>) {
        let Self { met, listed, by_level, .. } = self;
        met.iter().for_each(|&level| by_level[level as usize] = 0);
        by_level.resize(by_level.len().max(column.n_levels as usize + 1), 0);
        met.resize(rows.len().min(by_level.len()) + 1, 0);
        let (slots, by_level, mut n_met) = (met.as_mut_slice(), by_level.as_mut_slice(), 0);
        for (level, n_rows) in rows {
            let count = &mut by_level[level as usize];
            slots[n_met] = level;
            n_met += usize::from((*count == 0) & (n_rows > 0));
            *count += n_rows;
        }
        met.truncate(n_met);
        self.has_missing = by_level[column.n_levels as usize] > 0;

        let may_stand_alone = |&level: &u32| match &column.pooling {
            _ if level == column.n_levels => false,
            Pooling::None => true,
            Pooling::Fixed(is_pooled) => !is_pooled[level as usize],
            Pooling::ByEvidence => by_level[level as usize] >= FEWEST_ROWS,
            Pooling::Everything => false,
        };
        listed.clear();
        listed.extend(met.iter().copied().filter(may_stand_alone));
        listed.sort_unstable();
    }

    /// Keeps the listed levels that these rows, each a level and a target, set apart.
    #[inline(never)]
    fn weigh_rows<C: Criterion>(
        &mut self,
        column: &LevelColumn,
        (criterion, node): (&C, &Summary<C::Detail>),
        rows: impl Iterator<Item = (u32, C::Target)>,
    ) {
        let Self { met, listed, by_level, evidence, on_trial, verdicts, .. } = self;
        let n_present = node.n_rows as u32 - by_level[column.n_levels as usize];
        on_trial.clear();
        on_trial.extend(listed.iter().map(|&level| by_level[level as usize]).enumerate());
        number_groups(met, listed, by_level);
        evidence.reset(criterion, node, listed.len() + 1);
        let present = rows.filter(|&(level, _)| level < column.n_levels);
        let grouped = present.map(|(level, target)| (by_level[level as usize] as usize, target));
        evidence.add(criterion, node, grouped);
        evidence.verdicts(on_trial, n_present, &mut self.credible_rows, verdicts);
        self.keep_those_alone();
    }

    fn keep_those_alone(&mut self) {
        let mut verdicts = self.verdicts.iter();
        self.listed.retain(|_| verdicts.next() == Some(&true));
    }

    fn form_groups(&mut self, column: &LevelColumn) {
        let Self { met, listed, by_level, .. } = self;
        let has_pool = listed.len() + usize::from(self.has_missing) < met.len();
        self.n_present = listed.len() + usize::from(has_pool);
        number_groups(met, listed, by_level);
        if self.has_missing {
            by_level[column.n_levels as usize] = self.n_present as u32;
        }
    }
}

/// Gives each `listed` level a group of its own, and all else that was `met` the next.
fn number_groups(met: &[u32], listed: &[u32], by_level: &mut [u32]) {
    met.iter().for_each(|&level| by_level[level as usize] = listed.len() as u32);
    (0..).zip(listed).for_each(|(group, &level)| by_level[level as usize] = group);
}

impl<Cell> LevelHistogram<SummedGroups<Cell>> {
    /// Groups a node from the sums for each level in turn, and then for missing rows. A column
    /// that needs `evidence` has it, with a group for each level.
    pub fn of_sums<C: Additive<Cell = Cell>>(
        &mut self,
        column: &LevelColumn,
        criterion: &C,
        cells: &[Cell],
        evidence: Option<&Evidence>,
    ) where
        Cell: Copy + Default + Send + std::ops::AddAssign,
    {
        let sums = |level: u32| &cells[level as usize * criterion.width()..][..criterion.width()];
        let rows = |level: u32| criterion.rows_in(sums(level)) as u32;
        self.count(column, (0..column.n_levels + 1).map(|level| (level, rows(level))));
        if let Some(evidence) = evidence {
            self.on_trial =
                self.listed.iter().map(|&level| (level as usize, rows(level))).collect();
            let n_rows = (0..column.n_levels).map(rows).sum();
            evidence.verdicts(&self.on_trial, n_rows, &mut self.credible_rows, &mut self.verdicts);
            self.keep_those_alone();
        }
        self.form_groups(column);
        self.groups.reset(criterion, self.n_groups());
        for &level in &self.met {
            self.groups.add_sums(self.by_level[level as usize] as usize, sums(level));
        }
    }
}
