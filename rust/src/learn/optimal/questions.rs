//! Between the table and the search: the columns that are searched, and the rule for each cut.

use super::node::{Column, Cut, Entry, Left, Node};
use crate::data::{Ranks, Sorter, Table};
use crate::grow::GivenSplit;
use crate::runtime::memory;
use crate::runtime::threads::Workers;
use crate::split::{Gap, LevelColumn, Pooling};
use crate::tree::{Levels, Question, Rule, Side};

/// Every subset of a column's levels is tried if it has no more than this many. A pool of rare
/// levels counts as one, and missing values do not count.
const MOST_LEVELS: usize = 12;

/// What a searched column's order comes from.
enum Source {
    Numbers,
    /// A key for each level. Those in a pool share one.
    Levels {
        keys: Vec<f64>,
        is_ordered: bool,
    },
    /// The side that this rule sends a row to.
    Rule(Rule),
}

pub struct Questions<'a> {
    table: Table<'a>,
    /// The table's row for each of the sample's.
    rows: &'a [u32],
    level_columns: &'a [Option<LevelColumn>],
    /// For each searched column, its feature and its source.
    sources: Vec<(u32, Source)>,
    /// The features that have too many levels for every subset to be tried.
    partly_searched: Vec<u32>,
}

impl<'a> Questions<'a> {
    /// A column with too many levels is cut only in the order of their mean outcome. There is
    /// one of the `outcomes` for each of the `rows`.
    pub fn new(
        table: Table<'a>,
        rows: &'a [u32],
        level_columns: &'a [Option<LevelColumn>],
        outcomes: &[f64],
    ) -> Self {
        let (mut sources, mut partly_searched) = (Vec::new(), Vec::new());
        for feature in 0..table.n_columns() as u32 {
            let Some(Some(column)) = level_columns.get(feature as usize) else {
                sources.push((feature, Source::Numbers));
                continue;
            };
            // Which levels are pooled by evidence differs from node to node, and to ignore that
            // would let the tree learn a column of names by heart.
            if matches!(column.pooling, Pooling::ByEvidence | Pooling::Everything) {
                partly_searched.push(feature);
                continue;
            }
            let pool = column.n_levels as usize;
            let group = |level: u32| if is_pooled(column, level) { pool } else { level as usize };
            let (mut levels, mut sums) = (Vec::new(), vec![(0.0, 0.0); pool + 1]);
            table.map_column(feature as usize, rows, &mut levels, |value| column.level(value));
            for (row, &level) in levels.iter().enumerate().filter(|row| *row.1 < column.n_levels) {
                let (sum, count) = &mut sums[group(level)];
                (*sum, *count) = (*sum + outcomes[row] / rows.len() as f64, *count + 1.0);
            }
            let is_ordered = sums.iter().filter(|sums| sums.1 > 0.0).count() > MOST_LEVELS;
            let key = |group: usize| {
                if is_ordered { sums[group].0 / sums[group].1 } else { group as f64 }
            };
            let keys = (0..column.n_levels).map(group).map(key).collect();
            sources.push((feature, Source::Levels { keys, is_ordered }));
            partly_searched.extend(is_ordered.then_some(feature));
        }
        Self { table, rows, level_columns, sources, partly_searched }
    }

    /// Whether every split that the table allows is among the cuts.
    pub fn is_complete(&self) -> bool {
        self.partly_searched.is_empty()
    }

    /// Makes sure that this rule is one of the cuts, in any node.
    pub fn include(&mut self, rule: &Rule) {
        if self.partly_searched.contains(&rule.feature) {
            self.sources.push((rule.feature, Source::Rule(rule.clone())));
        }
    }

    pub fn root(&self, workers: Workers) -> Node {
        let n_rows = self.rows.len();
        let sorting = workers.threads() * n_rows * 32;
        memory::ensure(Node::footprint(n_rows, self.sources.len()) + sorting, "the optimal search");
        let column = |(id, (feature, source)): (usize, &(u32, Source))| {
            let mut keys = Vec::new();
            self.table.gather(*feature as usize, self.rows, &mut keys);
            let is_ordered = match source {
                Source::Numbers => true,
                Source::Levels { keys: of_level, is_ordered } => {
                    let key = |level: f64| of_level.get(level as usize).filter(|_| level >= 0.0);
                    keys.iter_mut().for_each(|value| *value = *key(*value).unwrap_or(&f64::NAN));
                    *is_ordered
                }
                Source::Rule(rule) => {
                    keys.iter_mut()
                        .for_each(|value| *value = f64::from(rule.side(|_| *value) as u8));
                    false
                }
            };
            Column { id, is_ordered, entries: in_order(&keys) }
        };
        let mut columns = workers.map(self.sources.iter().enumerate(), column);
        columns.retain(Column::varies);
        Node { rows: (0..n_rows as u32).collect(), columns }
    }

    fn value(&self, node: &Node, entry: &Entry, feature: u32) -> f64 {
        self.table
            .value(self.rows[node.rows[entry.row as usize] as usize] as usize, feature as usize)
    }

    /// The cut that an included rule makes, unless its column is constant in the node.
    pub fn cut_of(&self, node: &Node, rule: &Rule) -> Option<Cut> {
        let index = node.columns.iter().position(|column| match &self.sources[column.id] {
            (_, Source::Rule(own)) => own == rule,
            (feature, _) => *feature == rule.feature && !self.partly_searched.contains(feature),
        })?;
        let column = &node.columns[index];
        let is_left =
            |entry: &Entry| rule.side(|_| self.value(node, entry, rule.feature)) == Side::Left;
        let left = if column.is_ordered {
            let count = column.entries[..column.n_present()].partition_point(is_left);
            Left::Lowest { count, missing: rule.missing }
        } else {
            let bits =
                column.runs().enumerate().map(|(run, rows)| u32::from(is_left(&rows[0])) << run);
            Left::Runs(bits.sum())
        };
        Some(Cut { column: index, left })
    }

    pub fn split_of(&self, node: &Node, cut: Cut) -> GivenSplit {
        let column = &node.columns[cut.column];
        let (feature, source) = &self.sources[column.id];
        let (feature, blocks) = (*feature, column.blocks(cut.left));
        let value = |entry| self.value(node, entry, feature);
        // Missing values are in the last block, if there are any.
        let mut missing =
            (column.n_present() < node.rows.len()).then(|| blocks[blocks.len() - 1].1);
        let question = match source {
            Source::Rule(rule) => {
                missing = Some(rule.missing);
                rule.question.clone()
            }
            Source::Numbers => {
                let neighbours = (blocks[0].0.last().map(value), blocks[1].0.first().map(value));
                Question::AtMost(match neighbours {
                    (Some(lower), Some(upper)) => Gap { lower, upper }.threshold(),
                    // A starting tree may send only the missing values left.
                    (None, Some(lowest)) => lowest.next_down(),
                    (_, None) => Gap::ABOVE_ALL.threshold(),
                })
            }
            Source::Levels { .. } => {
                let levels = self.level_columns[feature as usize].as_ref().expect("it has levels");
                let (mut sides, mut others) = (vec![None; levels.n_levels as usize], None);
                for &(entries, side) in &blocks {
                    for entry in entries.iter().filter(|entry| entry.rank != Ranks::MISSING) {
                        match levels.level(value(entry)) {
                            level if is_pooled(levels, level) => others = Some(side),
                            level => sides[level as usize] = Some(side),
                        }
                    }
                }
                let listed = (0..).zip(sides).filter_map(|(level, side)| Some((level, side?)));
                Question::Among(Levels::new(listed, others).into())
            }
        };
        GivenSplit { feature, question: Some(question), missing, is_pinned: false }
    }
}

fn is_pooled(column: &LevelColumn, level: u32) -> bool {
    matches!(&column.pooling, Pooling::Fixed(pooled) if pooled[level as usize])
}

fn in_order(keys: &[f64]) -> Vec<Entry> {
    let (mut rank, mut previous) = (0, f64::NAN);
    let entry = |(row, key): (usize, f64)| {
        rank += u32::from(key != previous);
        previous = key;
        Entry { row: row as u32, rank: if previous.is_nan() { Ranks::MISSING } else { rank } }
    };
    Sorter::default().sort(keys).map(entry).collect()
}
