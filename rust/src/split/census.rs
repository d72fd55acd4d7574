//! The levels that a node has in one column, and the groups that they move in.

use serde::{Deserialize, Serialize};

use crate::criterion::{Additive, Criterion, Groups, SummedGroups};
use crate::data::Table;
use crate::tree::{Levels, Side};

/// A categorical column, whose values are whole numbers below `n_levels`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LevelColumn {
    pub n_levels: u32,
    /// Which levels move as one, in every node. Empty if none do.
    pub is_pooled: Vec<bool>,
    /// A level with fewer rows than this in a node counts there as missing.
    pub fewest_rows: u32,
    /// Whether no level has that many rows even in the root.
    pub is_idle: bool,
}

impl LevelColumn {
    /// A value's level, or `n_levels` if it is missing.
    #[inline]
    pub fn level(&self, value: f64) -> u32 {
        if value >= 0.0 { (value as u32).min(self.n_levels) } else { self.n_levels }
    }
}

/// Groups come in order of their first level, and then one for missing rows if there are any.
#[derive(Default)]
pub struct Census<G> {
    pub groups: G,
    /// The groups of levels.
    pub n_present: usize,
    pub has_missing: bool,
    /// The levels that the node has, in no order, and those of them that are not too rare.
    met: Vec<u32>,
    listed: Vec<u32>,
    /// Each met level's rows, and later its group. Zero for all others.
    by_level: Vec<u32>,
    level_of_row: Vec<u32>,
}

impl<G> Census<G> {
    pub fn n_groups(&self) -> usize {
        self.n_present + usize::from(self.has_missing)
    }

    /// Groups a node's `rows`, which come in blocks, and have these `samples`.
    pub fn of_rows<'r, C: Criterion>(
        &mut self,
        (table, feature, column): (&Table, u32, &LevelColumn),
        criterion: &C,
        rows: impl IntoIterator<Item = &'r [u32]>,
        samples: impl Iterator<Item = C::Sample>,
    ) where
        G: Groups<C>,
    {
        let mut levels = std::mem::take(&mut self.level_of_row);
        levels.clear();
        for rows in rows {
            table.map_column(feature as usize, rows, &mut levels, |value| column.level(value));
        }
        self.of_levels(column, criterion, levels.iter().copied(), samples);
        self.level_of_row = levels;
    }

    /// Groups a node's rows, given the level and the sample of each.
    #[inline]
    pub fn of_levels<C: Criterion>(
        &mut self,
        column: &LevelColumn,
        criterion: &C,
        mut levels: impl ExactSizeIterator<Item = u32> + Clone,
        samples: impl Iterator<Item = C::Sample>,
    ) where
        G: Groups<C>,
    {
        self.count(column, levels.clone().map(|level| (level, 1)));
        if self.n_groups() > 1 {
            self.groups.reset(criterion, self.n_groups());
            samples.for_each(|sample| {
                let level = levels.next().unwrap_or(column.n_levels);
                self.groups.add(criterion, self.by_level[level as usize] as usize, sample);
            });
        }
    }

    /// The levels on each side, given the side of each group that has one.
    pub fn levels(&self, side_of: impl Fn(usize) -> Option<Side>) -> Levels {
        let placed = |&level: &u32| Some((level, side_of(self.by_level[level as usize] as usize)?));
        Levels::new(self.listed.iter().filter_map(placed))
    }

    /// Forms the groups from levels, which may repeat, each with some rows or with none.
    #[inline]
    fn count(&mut self, column: &LevelColumn, rows: impl ExactSizeIterator<Item = (u32, u32)>) {
        let Self { met, by_level, .. } = self;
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
        self.form_groups(column);
    }

    fn form_groups(&mut self, column: &LevelColumn) {
        let Self { met, listed, by_level, .. } = self;
        let is_listed = |&level: &u32| {
            level < column.n_levels && by_level[level as usize] >= column.fewest_rows
        };
        listed.clear();
        listed.extend(met.iter().copied().filter(is_listed));
        listed.sort_unstable();

        let is_pooled = |&level: &u32| column.is_pooled.get(level as usize) == Some(&true);
        let n_pooled = listed.iter().filter(|level| is_pooled(level)).count();
        let n_present = listed.len() - n_pooled.saturating_sub(1);
        met.iter().for_each(|&level| by_level[level as usize] = n_present as u32);
        let (mut n_formed, mut pool) = (0, None);
        for level in &*listed {
            let group = if is_pooled(level) { *pool.get_or_insert(n_formed) } else { n_formed };
            by_level[*level as usize] = group;
            n_formed += u32::from(group == n_formed);
        }
        (self.n_present, self.has_missing) = (n_present, listed.len() < met.len());
    }
}

impl<Cell> Census<SummedGroups<Cell>> {
    /// Groups a node from the sums for each level in turn, and then for missing rows.
    pub fn of_sums<C: Additive<Cell = Cell>>(
        &mut self,
        column: &LevelColumn,
        criterion: &C,
        cells: &[Cell],
    ) where
        Cell: Copy + Default + Send + std::ops::AddAssign,
    {
        let sums = |level: u32| &cells[level as usize * criterion.width()..][..criterion.width()];
        let levels = 0..column.n_levels + 1;
        self.count(column, levels.map(|level| (level, criterion.rows_in(sums(level)) as u32)));
        self.groups.reset(criterion, self.n_groups());
        for &level in &self.met {
            self.groups.add_sums(self.by_level[level as usize] as usize, sums(level));
        }
    }
}
