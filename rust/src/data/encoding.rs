//! Choosing bins for a table's columns, and writing each row's codes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::field::Layout;
use super::{Bins, ColumnStatistics, Contents, Encoder, Field, Sorter, Table, WORD_BYTES};
use crate::random::Random;
use crate::runtime::interrupt::checkpoint;
use crate::runtime::memory;
use crate::runtime::threads::Workers;

/// Columns that a task works on together; their tables or histograms fit in cache.
pub const PANEL: usize = 4 * WORD_BYTES;
/// Enough that threads finish close together.
const PANELS_PER_THREAD: usize = 4;
/// Rows coded together, few enough that their values stay in cache.
const TILE: usize = 1024;
const MAX_SAMPLE: usize = 4096;

/// For each of some rows, a word of its codes.
pub type Codes = Vec<[u8; WORD_BYTES]>;

/// The bins of some columns, in order of feature.
#[derive(Clone, Serialize, Deserialize)]
pub struct Encoding {
    pub columns: Vec<BinnedColumn>,
    /// The bins of all columns together, missing ones included.
    pub n_bins: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct BinnedColumn {
    pub feature: u32,
    pub bins: Bins,
    pub contents: Contents,
    pub field: Field,
    /// Whether it is categorical, with a bin for each level.
    pub is_by_level: bool,
    /// Whether each of its bins holds a single value.
    pub is_exact: bool,
    /// Where its bins start among those of all columns.
    pub first_bin: usize,
}

impl BinnedColumn {
    /// Notes what the bins received from some more rows.
    pub fn add_contents(&mut self, more: &Contents) {
        self.contents.merge(more);
        self.is_exact = self.contents.are_single();
    }
}

/// What bins are chosen for.
#[derive(Clone, Copy)]
pub struct Binner<'a> {
    pub table: Table<'a>,
    pub statistics: &'a ColumnStatistics,
    /// The most bins for a column's present values.
    pub max_bins: usize,
    pub workers: Workers,
}

impl Binner<'_> {
    /// Bins `features` to suit these blocks of rows, and returns each block's codes.
    pub fn encode(self, features: &[u32], blocks: &[&[u32]]) -> (Encoding, Vec<Vec<Codes>>) {
        let n_rows: usize = blocks.iter().map(|rows| rows.len()).sum();
        let stretch = n_rows.div_ceil((n_rows / 16).clamp(MAX_SAMPLE / 4, MAX_SAMPLE));
        let mut encoding = self.choose_bins(features, &sample_of(blocks.iter().copied(), stretch));
        let codes = encoding.encode(&self.table, blocks, self.workers);
        (encoding, codes)
    }

    /// Bins `features` to suit a `sample` of the table's rows.
    pub fn choose_bins(self, features: &[u32], sample: &[u32]) -> Encoding {
        let Self { table, statistics, max_bins, workers } = self;
        let counted = |feature: u32| {
            statistics
                .whole_numbers(feature as usize)
                .filter(|&(_, n_values)| n_values as usize <= max_bins)
        };
        let sampled = Vec::from_iter(features.iter().copied().filter(|&it| counted(it).is_none()));
        let by_sample = workers.map(sampled.chunks(workers.share(sampled.len())), |features| {
            let (mut bins, mut sorter) = (Vec::new(), Sorter::default());
            table.for_each_column(features, sample, &mut Vec::new(), |_, values| {
                bins.push(Bins::from_sample(sorter.sort(values).map(|(_, value)| value), max_bins));
            });
            bins
        });
        let mut by_sample = by_sample.into_iter().flatten();
        let bins = features.iter().filter_map(|&feature| match counted(feature) {
            Some((lowest, n_values)) => Some(Bins::for_whole_numbers(lowest, n_values)),
            None => by_sample.next(),
        });
        let (mut columns, mut n_bins) = (Vec::with_capacity(features.len()), 0);
        let mut layout = Layout::default();
        for (&feature, bins) in features.iter().zip(bins) {
            // Panels are written by separate tasks.
            if columns.len().is_multiple_of(PANEL) {
                layout.start_word();
            }
            let n_levels = statistics.n_levels(feature as usize);
            let is_by_level = (1..=max_bins).contains(&(n_levels as usize));
            let (contents, first_bin) = (Contents::default(), n_bins);
            n_bins += bins.n_codes();
            columns.push(BinnedColumn {
                feature,
                field: layout.add(bins.n_codes()),
                bins,
                contents,
                is_by_level,
                is_exact: false,
                first_bin,
            });
        }
        Encoding { columns, n_bins }
    }
}

impl Encoding {
    /// Returns the codes of each block of rows, and notes which values each bin received.
    pub fn encode(
        &mut self,
        table: &Table,
        blocks: &[&[u32]],
        workers: Workers,
    ) -> Vec<Vec<Codes>> {
        // Each thread that joins a panel needs its own encoders, so they do only if panels are few.
        let n_shares =
            workers.threads().div_ceil((self.columns.len() / PANEL / PANELS_PER_THREAD).max(1));
        let coded = workers.map(self.columns.chunks_mut(PANEL), |panel| {
            let numbered = blocks.iter().copied().enumerate();
            let parts =
                workers.deal(n_shares, numbered, |blocks| encode_panel(table, panel, blocks));
            let mut coded = Vec::new();
            for (codes, contents) in parts {
                coded.extend(codes);
                panel
                    .iter_mut()
                    .zip(&contents)
                    .for_each(|(column, found)| column.add_contents(found));
            }
            coded
        });
        let mut by_block = vec![Vec::new(); blocks.len()];
        coded.into_iter().flatten().for_each(|(block, codes)| by_block[block].extend(codes));
        by_block
    }

    pub fn features(&self, columns: &[usize]) -> Vec<u32> {
        columns.iter().map(|&column| self.columns[column].feature).collect()
    }

    pub fn column_of(&self, feature: u32) -> usize {
        self.columns.partition_point(|column| column.feature < feature)
    }
}

/// The codes of every row in every column, from which many trees can pick their own rows'.
pub struct EncodedTable {
    pub encoding: Arc<Encoding>,
    blocks: Vec<Vec<Codes>>,
}

impl EncodedTable {
    const BLOCK_ROWS: usize = 4096;

    pub fn new(binner: Binner) -> Self {
        let (n_rows, n_columns) = (binner.table.n_rows(), binner.table.n_columns());
        // The tree that asked for these codes has yet to copy its own.
        memory::ensure(
            n_rows * (2 * n_columns.next_multiple_of(WORD_BYTES) + 4),
            "the table's bins",
        );
        let (rows, features) =
            (Vec::from_iter(0..n_rows as u32), Vec::from_iter(0..n_columns as u32));
        let (encoding, blocks) =
            binner.encode(&features, &Vec::from_iter(rows.chunks(Self::BLOCK_ROWS)));
        Self { encoding: Arc::new(encoding), blocks }
    }

    /// The codes of `rows`, which are in increasing order.
    pub fn codes_of(&self, mut rows: &[u32]) -> Vec<Codes> {
        let mut groups: Vec<Codes> =
            self.blocks[0].iter().map(|_| Vec::with_capacity(rows.len())).collect();
        while let Some(&first) = rows.first() {
            let block = first as usize / Self::BLOCK_ROWS;
            let in_block;
            (in_block, rows) = rows
                .split_at(rows.partition_point(|&row| row as usize / Self::BLOCK_ROWS == block));
            for (picked, all) in groups.iter_mut().zip(&self.blocks[block]) {
                picked.extend(in_block.iter().map(|&row| all[row as usize % Self::BLOCK_ROWS]));
            }
        }
        groups
    }
}

/// One row at random from each stretch, so that sorted or periodic rows cannot mislead.
pub fn sample_of<'a>(blocks: impl IntoIterator<Item = &'a [u32]>, stretch: usize) -> Vec<u32> {
    let mut random = Random::new(0);
    let stretches = blocks.into_iter().flat_map(|rows| rows.chunks(stretch));
    stretches.map(|rows| rows[random.below(rows.len())]).collect()
}

/// Each numbered block's codes for a panel of columns, and what the columns' bins received.
fn encode_panel(
    table: &Table,
    panel: &[BinnedColumn],
    blocks: &mut dyn Iterator<Item = (usize, &[u32])>,
) -> (Vec<(usize, Vec<Codes>)>, Vec<Contents>) {
    let mut encoders: Vec<_> = panel.iter().map(|column| Encoder::new(&column.bins)).collect();
    let features: Vec<u32> = panel.iter().map(|column| column.feature).collect();
    let (first_word, mut buffers) = (panel[0].field.word(), Vec::new());
    let last_word = panel.iter().map(|column| column.field.word()).fold(0, usize::max);
    let encode_block = |(number, rows): (usize, &[u32])| {
        checkpoint();
        let mut groups: Vec<Codes> =
            (first_word..=last_word).map(|_| vec![[0; WORD_BYTES]; rows.len()]).collect();
        for (tile, rows) in rows.chunks(TILE).enumerate() {
            table.for_each_column(&features, rows, &mut buffers, |index, values| {
                let field = panel[index].field;
                encoders[index].encode(
                    values,
                    &mut groups[field.word() - first_word][tile * TILE..],
                    field,
                );
            });
        }
        (number, groups)
    };
    let codes = blocks.map(encode_block).collect();
    (codes, encoders.into_iter().map(|encoder| encoder.contents).collect())
}
