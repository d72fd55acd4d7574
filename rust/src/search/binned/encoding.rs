//! Choosing a node's bins, and writing each row's codes into its page.

use serde::{Deserialize, Serialize};

use super::pages::{Codes, LANES, Page, Pages};
use crate::criterion::Additive;
use crate::data::{Bins, Contents, Sorter, Table};
use crate::random::Random;
use crate::runtime::interrupt::checkpoint;
use crate::runtime::threads::Workers;
use crate::search::Context;

/// Columns that a task works on together; their tables or histograms fit in cache.
pub const PANEL: usize = 4 * LANES;
/// Enough that threads finish close together.
const PANELS_PER_THREAD: usize = 4;
/// Rows coded together, few enough that their values stay in cache.
const TILE: usize = 256;
const MAX_SAMPLE: usize = 4096;

#[derive(Clone, Serialize, Deserialize)]
pub struct Encoding {
    pub columns: Vec<Column>,
    /// The bins of all columns together, missing ones included.
    pub n_bins: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Column {
    pub feature: u32,
    pub bins: Bins,
    pub contents: Contents,
    /// Whether it is categorical, with a bin for each level.
    pub is_by_level: bool,
    /// Whether each of its bins holds a single value.
    pub is_exact: bool,
    /// Where its bins start among those of all columns.
    pub first_bin: usize,
}

impl Encoding {
    /// Bins `features` to suit the rows of `pages`, and replaces the pages' codes.
    pub(super) fn apply<C: Additive>(
        context: &Context<C>,
        pages: &mut Pages<C::Target>,
        features: &[u32],
        workers: Workers,
    ) -> Self {
        pages.drop_codes();
        let n_rows = pages.n_rows();
        let stretch = n_rows.div_ceil((n_rows / 16).clamp(MAX_SAMPLE / 4, MAX_SAMPLE));
        let sample =
            sample_of(pages.pages.iter().map(|page| page.members.rows.as_slice()), stretch);
        let mut encoding = Self::for_sample(context, &sample, features, workers);
        encoding.write_codes(&context.table, pages, workers);
        encoding
    }

    /// Gives each of the pages, which have no codes, its own.
    pub(super) fn write_codes<T: Sync>(
        &mut self,
        table: &Table,
        pages: &mut Pages<T>,
        workers: Workers,
    ) {
        // Each thread that joins a panel needs its own encoders, so they do only if panels are few.
        let n_shares =
            workers.threads().div_ceil((self.columns.len() / PANEL / PANELS_PER_THREAD).max(1));
        let coded = workers.map(self.columns.chunks_mut(PANEL), |panel| {
            let numbered = pages.pages.iter().enumerate();
            let parts = workers.deal(n_shares, numbered, |pages| encode(table, panel, pages));
            let mut coded = Vec::new();
            for (codes, contents) in parts {
                coded.extend(codes);
                panel
                    .iter_mut()
                    .zip(&contents)
                    .for_each(|(column, found)| column.contents.merge(found));
            }
            coded
        });
        coded.into_iter().flatten().for_each(|(page, codes)| pages.pages[page].codes.extend(codes));
        self.columns.iter_mut().for_each(|column| column.is_exact = column.contents.are_single());
    }

    pub fn features(&self, columns: &[usize]) -> Vec<u32> {
        columns.iter().map(|&column| self.columns[column].feature).collect()
    }

    pub fn column_of(&self, feature: u32) -> usize {
        self.columns.partition_point(|column| column.feature < feature)
    }

    /// Bins `features` to suit these rows of the table.
    pub fn for_sample<C: Additive>(
        context: &Context<C>,
        sample: &[u32],
        features: &[u32],
        workers: Workers,
    ) -> Self {
        let max_bins = max_bins(context);
        let bins = workers.map(features.chunks(workers.share(features.len())), |features| {
            let (mut bins, mut sorter) = (Vec::new(), Sorter::default());
            context.table.for_each_column(features, sample, &mut Vec::new(), |_, values| {
                bins.push(Bins::from_sample(sorter.order(values).map(|row| values[row]), max_bins));
            });
            bins
        });
        let (mut columns, mut n_bins) = (Vec::with_capacity(features.len()), 0);
        for (&feature, bins) in features.iter().zip(bins.into_iter().flatten()) {
            let n_levels = context.level_column(feature).map(|column| column.n_levels);
            let by_level =
                n_levels.filter(|&n_levels| n_levels as usize <= max_bins).map(Bins::for_levels);
            let (is_by_level, bins, first_bin) =
                (by_level.is_some(), by_level.unwrap_or(bins), n_bins);
            n_bins += bins.n_codes();
            columns.push(Column {
                feature,
                bins,
                contents: Contents::default(),
                is_by_level,
                is_exact: false,
                first_bin,
            });
        }
        Self { columns, n_bins }
    }
}

/// With very many classes, fewer bins keep a histogram to a size that can be afforded.
pub fn max_bins<C: Additive>(context: &Context<C>) -> usize {
    context.tuning.max_bins.min(((1 << 16) / context.criterion.width()).max(4))
}

/// One row at random from each stretch, so that sorted or periodic rows cannot mislead.
pub fn sample_of<'a>(blocks: impl IntoIterator<Item = &'a [u32]>, stretch: usize) -> Vec<u32> {
    let mut random = Random::new(0);
    let stretches = blocks.into_iter().flat_map(|rows| rows.chunks(stretch));
    stretches.map(|rows| rows[random.below(rows.len())]).collect()
}

/// Each numbered page's codes for a panel of columns, and what the columns' bins received.
fn encode<T>(
    table: &Table,
    panel: &[Column],
    pages: &mut dyn Iterator<Item = (usize, &Page<T>)>,
) -> (Vec<(usize, Vec<Codes>)>, Vec<Contents>) {
    let mut encoders: Vec<_> = panel.iter().map(|column| column.bins.encoder()).collect();
    let features: Vec<u32> = panel.iter().map(|column| column.feature).collect();
    let mut buffers = Vec::new();
    let encode_page = |(number, page): (usize, &Page<T>)| {
        checkpoint();
        let rows = &page.members.rows;
        let mut groups: Vec<Codes> =
            panel.chunks(LANES).map(|_| vec![[0; LANES]; rows.len()]).collect();
        for (tile, rows) in rows.chunks(TILE).enumerate() {
            table.for_each_column(&features, rows, &mut buffers, |index, values| {
                encoders[index].encode(
                    values,
                    &mut groups[index / LANES][tile * TILE..],
                    index % LANES,
                );
            });
        }
        (number, groups)
    };
    let codes = pages.map(encode_page).collect();
    (codes, encoders.into_iter().map(|encoder| encoder.contents).collect())
}
