//! A node's rows in the order of each column, and the ways of cutting them in two.

use std::ops::Range;

use crate::data::Ranks;
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::memory;
use crate::tree::Side;

pub const SIDES: [Side; 2] = [Side::Left, Side::Right];

pub struct Node {
    /// Each row's position in the whole sample.
    pub rows: Vec<u32>,
    /// Those that vary in this node.
    pub columns: Vec<Column>,
}

#[derive(Clone, Copy, Default)]
pub struct Entry {
    /// A position in the node's `rows`.
    pub row: u32,
    /// Equal values share a rank.
    pub rank: u32,
}

pub struct Column {
    /// Its position among all the columns searched.
    pub id: usize,
    /// Whether it is cut at a threshold, rather than by any subset of its ranks.
    pub is_ordered: bool,
    /// In order of rank, so missing values come last.
    pub entries: Vec<Entry>,
}

/// A way to split one node's rows, which means nothing in another node.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    /// A position in the node's `columns`.
    pub column: usize,
    pub left: Left,
}

/// Which of a column's entries go left.
#[derive(Clone, Copy, Debug)]
pub enum Left {
    /// This many of the lowest, and any missing ones if that is their side.
    Lowest { count: usize, missing: Side },
    /// A bit for each of the column's [`Column::runs`].
    Runs(u32),
}

impl Column {
    pub fn varies(&self) -> bool {
        self.entries.first().map(|first| first.rank) != self.entries.last().map(|last| last.rank)
    }

    pub fn n_present(&self) -> usize {
        self.entries.partition_point(|entry| entry.rank != Ranks::MISSING)
    }

    /// The positions of the entries that have the same rank as this one.
    pub fn run_at(&self, position: usize) -> Range<usize> {
        let rank = self.entries[position].rank;
        self.entries.partition_point(|entry| entry.rank < rank)
            ..self.entries.partition_point(|entry| entry.rank <= rank)
    }

    /// The entries of each rank.
    pub fn runs(&self) -> impl Iterator<Item = &[Entry]> {
        let mut rest = self.entries.as_slice();
        std::iter::from_fn(move || {
            let rank = rest.first()?.rank;
            rest.split_off(..rest.partition_point(|entry| entry.rank == rank))
        })
    }

    /// All the entries, in blocks that each go one way. Some may be empty.
    pub fn blocks(&self, left: Left) -> Vec<(&[Entry], Side)> {
        match left {
            Left::Lowest { count, missing } => {
                let (present, absent) = self.entries.split_at(self.n_present());
                let (low, high) = present.split_at(count);
                vec![(low, Side::Left), (high, Side::Right), (absent, missing)]
            }
            Left::Runs(bits) => {
                self.runs().zip((0..).map(|run| Side::right_if(bits >> run & 1 == 0))).collect()
            }
        }
    }
}

impl Node {
    pub fn footprint(n_rows: usize, n_columns: usize) -> usize {
        n_rows * (n_columns + 8) * size_of::<Entry>()
    }

    /// For each row, a bit for each of up to 16 cuts, which is set if the cut sends it left.
    pub fn goes_left(&self, cuts: &[Cut]) -> Vec<u16> {
        // Only the rows of each cut's smaller side are visited. The rest get their bits at the end.
        let (mut bits, mut inverted) = (vec![0; self.rows.len()], 0);
        for (lane, cut) in cuts.iter().enumerate() {
            let blocks = self.columns[cut.column].blocks(cut.left);
            let on = |side| blocks.iter().filter(move |block| block.1 == side).map(|block| block.0);
            let n_left: usize = on(Side::Left).map(<[_]>::len).sum();
            let smaller = Side::right_if(2 * n_left > self.rows.len());
            let (bit, bits) = (1 << lane, bits.as_mut_slice());
            for block in on(smaller) {
                for entry in block {
                    bits[entry.row as usize] |= bit;
                }
            }
            inverted |= u16::from(smaller == Side::Right) << lane;
        }
        bits.iter_mut().for_each(|bits| *bits ^= inverted);
        bits
    }

    pub fn n_left(&self, cut: Cut) -> usize {
        let blocks = self.columns[cut.column].blocks(cut.left);
        blocks.iter().filter(|block| block.1 == Side::Left).map(|block| block.0.len()).sum()
    }

    pub fn child(&self, cut: Cut, side: Side) -> Self {
        const ABSENT: u32 = u32::MAX;
        let mut rows = Vec::new();
        let renumber = |(&row, bit): (&u32, u16)| {
            if Side::right_if(bit == 0) != side {
                return ABSENT;
            }
            rows.push(row);
            rows.len() as u32 - 1
        };
        let new_row: Vec<u32> =
            self.rows.iter().zip(self.goes_left(&[cut])).map(renumber).collect();
        memory::ensure(Self::footprint(rows.len(), self.columns.len()), "the optimal search");
        let filter = |column: &Column| {
            checkpoint_if_long(self.rows.len() / 16);
            // Every entry is written, and only those that belong are kept, which takes no branch.
            let (mut entries, mut n_kept) = (vec![Entry::default(); rows.len() + 1], 0);
            for entry in &column.entries {
                let row = new_row[entry.row as usize];
                entries[n_kept] = Entry { row, rank: entry.rank };
                n_kept += usize::from(row != ABSENT);
            }
            entries.pop();
            Column { entries, ..*column }
        };
        let columns = self.columns.iter().map(filter).filter(Column::varies).collect();
        Self { rows, columns }
    }
}
