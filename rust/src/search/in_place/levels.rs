//! Categorical columns with so few levels that a set of them is the bits of one word.

use super::gains::squared_error_gain;
use super::targets::{Class, Targets};
use super::{Columns, LeafLimits};
use crate::criterion::{Cursor, Predictions, Ratio};
use crate::data::{Table, level_of};
use crate::params::GAIN_TOLERANCE;
use crate::runtime::simd::{set_bits, vectorized_if_long};
use crate::split::{Cut, Draw, Gap, LevelColumn, Limits, Order, Parts, Pooling, Subsets};
use crate::tree::{Levels, Side};

/// The most groups in a column: its levels, and then its missing rows.
const MOST_GROUPS: usize = u64::BITS as usize;

/// Each row's group in each column. A numeric column's list is empty, and a table with no
/// categorical columns has no lists.
pub struct LevelTable(Vec<Vec<u8>>);

impl LevelTable {
    /// `None` if a column has too many levels, or pools any.
    pub fn new(table: &Table, columns: &[Option<LevelColumn>]) -> Option<Self> {
        let suits = |column: &LevelColumn| {
            column.pooling == Pooling::None && (column.n_levels as usize) < MOST_GROUPS
        };
        let copy = |(feature, column): (usize, &Option<LevelColumn>)| {
            let mut groups = Vec::new();
            if let Some(LevelColumn { n_levels, .. }) = *column {
                let rows = Vec::from_iter(0..table.n_rows() as u32);
                table.map_column(feature, &rows, &mut groups, |value| {
                    level_of(value, n_levels) as u8
                });
            }
            groups
        };
        let all_suit = columns.iter().flatten().all(suits);
        all_suit.then(|| Self(columns.iter().enumerate().map(copy).collect()))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn has(&self, feature: u32) -> bool {
        self.0.get(feature as usize).is_some_and(|groups| !groups.is_empty())
    }
}

/// A cut of the drawn column in this `slot`, as the groups that go right.
#[derive(Clone, Copy)]
pub struct Subset {
    slot: usize,
    pub right: u64,
}

/// The categorical columns that a node has drawn.
#[derive(Default)]
pub struct DrawnLevels {
    /// Each one's feature, and the groups that the node has.
    drawn: Vec<(u32, u64)>,
    /// Each one's group for every row, end to end.
    groups: Vec<u8>,
    /// Their cuts. `None` stands for the best numeric cut, which they compete with.
    pub cuts: Vec<(Cut, Option<Subset>)>,
    order: Order,
    subsets: Subsets,
    sums: GroupSums,
}

impl DrawnLevels {
    #[inline]
    pub fn clear(&mut self) {
        self.drawn.clear();
        self.groups.clear();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.drawn.is_empty()
    }

    /// Draws a column if it varies in the node, and returns whether it does.
    pub fn add(&mut self, table: &LevelTable, node: &Targets, feature: u32) -> bool {
        let (column, start) = (table.0[feature as usize].as_slice(), self.groups.len());
        let mut present = 0_u64;
        self.groups.resize(start + node.rows.len(), 0);
        for (group, &row) in self.groups[start..].iter_mut().zip(&node.rows) {
            *group = column[row as usize];
            present |= 1 << (usize::from(*group) % MOST_GROUPS);
        }
        match present.is_power_of_two() {
            true => self.groups.truncate(start),
            false => self.drawn.push((feature, present)),
        }
        !present.is_power_of_two()
    }

    /// Fills `cuts` with the `leader`, and those of the drawn columns that could beat it.
    pub fn search(&mut self, leader: Option<Cut>, columns: &Columns, draw: Draw, node: &Targets) {
        let Self { drawn, groups, cuts, order, subsets, sums } = self;
        cuts.clear();
        cuts.extend(leader.map(|cut| (cut, None)));
        let mut best = leader.map_or(f64::NEG_INFINITY, |cut| cut.merit);
        for (slot, (&(feature, present), groups)) in
            drawn.iter().zip(groups.chunks(node.rows.len())).enumerate()
        {
            let enough = best - 2.0 * node.loss * GAIN_TOLERANCE;
            let (mut listed, mut n_groups) = ([0; MOST_GROUPS], 0);
            set_bits(present)
                .for_each(|group| (listed[n_groups], n_groups) = (group as u8, n_groups + 1));
            let (listed, missing) =
                (&listed[..n_groups], columns.statistics.n_levels(feature as usize));
            let has_missing = present >> missing & 1 == 1;
            let score = |right: u64| {
                let sides = vectorized_if_long(
                    groups.len(),
                    #[inline(always)]
                    || node.sides(groups, move |group| goes_left(right, group)),
                );
                (columns.limits.merit(node, &sides), right)
            };
            let (merit, right) = if n_groups == 2 {
                score(1 << listed[1])
            } else if columns.is_random() {
                order.draw(n_groups, draw.random.for_feature(feature));
                score(order.groups.iter().fold(0, |right, &at| right | 1 << listed[at as usize]))
            } else {
                sums.fill(node, groups, listed);
                let parts = (listed, has_missing, columns.limits);
                let Some(found) = sums.best(node, parts, subsets, enough) else { continue };
                found
            };
            if merit > enough {
                let missing = has_missing.then(|| Side::right_if(right >> missing & 1 == 1));
                cuts.push((
                    Cut::new(merit, feature, Gap::ABOVE_ALL, missing),
                    Some(Subset { slot, right }),
                ));
                best = best.max(merit);
            }
        }
    }

    /// Each row's group in the subset's column.
    pub fn groups(&self, subset: Subset, n_rows: usize) -> &[u8] {
        &self.groups[subset.slot * n_rows..][..n_rows]
    }

    /// The side of each level that the node has, of a column with `n_levels`.
    pub fn levels(&self, Subset { slot, right }: Subset, n_levels: u32) -> Levels {
        let present = self.drawn[slot].1 & !(1 << n_levels);
        let mut listed = Vec::with_capacity(present.count_ones() as usize);
        listed.extend(
            set_bits(present)
                .map(|level| (level as u32, Side::right_if(!goes_left(right, level as u8)))),
        );
        Levels::new(listed, None)
    }
}

#[inline(always)]
pub fn goes_left(right: u64, group: u8) -> bool {
    right >> (usize::from(group) % MOST_GROUPS) & 1 == 0
}

/// A *tally* has a number of rows in its high half, and their weight in its low half.
const ONE_ROW: u64 = 1 << 32;

/// A node's sums in each group.
#[derive(Default)]
struct GroupSums {
    /// For each class, or just one.
    tallies: Vec<[u64; MOST_GROUPS]>,
    deviations: Vec<f64>,
    /// A cursor's buffer.
    left: Vec<u64>,
}

impl GroupSums {
    fn fill(&mut self, node: &Targets, groups: &[u8], listed: &[u8]) {
        let at = |group: u8| usize::from(group) % MOST_GROUPS;
        let n_lines = node.classes.len().max(1);
        self.tallies.resize(self.tallies.len().max(n_lines), [0; MOST_GROUPS]);
        self.left.resize(n_lines, 0);
        let whole = node.classes.is_empty().then_some(0..groups.len());
        let runs = whole.into_iter().chain(node.classes.iter().map(Class::rows));
        for (tallies, rows) in self.tallies.iter_mut().zip(runs) {
            listed.iter().for_each(|&group| tallies[at(group)] = 0);
            for (&group, &count) in groups[rows.clone()].iter().zip(&node.counts[rows]) {
                tallies[at(group)] += ONE_ROW + u64::from(count);
            }
        }
        self.deviations.resize(MOST_GROUPS, 0.0);
        if node.classes.is_empty() {
            listed.iter().for_each(|&group| self.deviations[at(group)] = 0.0);
            for (&group, deviation) in groups.iter().zip(&node.deviations) {
                self.deviations[at(group)] += deviation;
            }
        }
    }

    /// The best subset's merit, and its groups on the right. It may be `None` if that is not `enough`.
    fn best(
        &mut self,
        node: &Targets,
        (listed, has_missing, limits): (&[u8], bool, LeafLimits),
        subsets: &mut Subsets,
        enough: f64,
    ) -> Option<(f64, u64)> {
        let left = std::mem::take(&mut self.left);
        let mut cursor = LevelCursor { node, sums: self, left, tally: 0, deviation: 0.0 };
        let parts = Parts {
            n_groups: listed.len(),
            n_present: listed.len() - usize::from(has_missing),
            take: &|at, cursor: &mut LevelCursor| cursor.take_row(listed[at]),
            limits: Limits {
                rows: limits.rows as usize,
                weight: limits.weight.into(),
                monotone: None,
                skips_missing: false,
                allows_zero_rates: false,
            },
        };
        subsets.reset(&cursor);
        let best = subsets.best(&parts, &mut cursor, enough);
        self.left = cursor.left;
        let best = best?;
        let right = listed.iter().zip(best.sides).map(|(group, side)| (side as u64) << group);
        Some((best.merit, right.sum()))
    }
}

/// A cut that takes whole groups, so that the general search of subsets serves here too.
#[derive(Clone)]
struct LevelCursor<'a> {
    node: &'a Targets,
    sums: &'a GroupSums,
    /// The left side's tally in each class, its whole tally, and its sum of deviations.
    left: Vec<u64>,
    tally: u64,
    deviation: f64,
}

impl Cursor for LevelCursor<'_> {
    type Sample = u8;

    #[inline]
    fn rewind(&mut self) {
        self.left.fill(0);
        (self.tally, self.deviation) = (0, 0.0);
    }

    #[inline]
    fn take_row(&mut self, group: u8) {
        let group = usize::from(group) % MOST_GROUPS;
        for (left, tallies) in self.left.iter_mut().zip(&self.sums.tallies) {
            *left += tallies[group];
            self.tally += tallies[group];
        }
        self.deviation += self.sums.deviations[group];
    }

    fn mirror(&mut self) {
        unreachable!("only sparse columns and random thresholds swap sides")
    }

    fn remainder(&self) -> Self {
        unreachable!("trees with surrogates are not grown in place")
    }

    fn predictions(&self) -> Predictions {
        unreachable!("monotonic trees are not grown in place")
    }

    #[inline]
    fn rows(&self) -> [usize; 2] {
        let left = (self.tally / ONE_ROW) as usize;
        [left, self.node.rows.len() - left]
    }

    #[inline]
    fn weights(&self) -> [f64; 2] {
        [self.tally as u32, self.node.weight - self.tally as u32].map(f64::from)
    }

    fn push_profile(&self, profile: &mut Vec<f64>) -> bool {
        let weight = f64::from(self.tally as u32);
        let share = |&tally: &u64| f64::from(tally as u32) / weight;
        match self.left.as_slice() {
            // Rounding off the last bits lets equal means tie, as they do in exact sums.
            [_] => profile
                .push((self.deviation / weight * f64::from(self.node.weight) * 256.0).round()),
            [first, second] => {
                profile.push(share(if self.node.is_two_class_gini() { second } else { first }))
            }
            classes => profile.extend(classes.iter().map(share)),
        }
        true
    }

    fn node_loss(&self) -> f64 {
        self.node.loss
    }

    #[inline]
    fn ceiling(&self) -> Ratio {
        let (node, left) = (self.node, self.deviation);
        let gain = match node.classes.is_empty() {
            true => squared_error_gain(self.weights(), [left, node.total_deviation - left]),
            false => node.class_sides(0, self.left.iter().map(|&tally| tally as u32)).gain,
        };
        Ratio(gain, 1.0)
    }
}
