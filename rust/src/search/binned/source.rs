//! What the binned search asks of a node's rows when its histogram is not enough.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::bin_set::BinSet;
use super::candidate_bins::REFINED_TOGETHER;
use super::pages::PageView;
use crate::criterion::{Additive, Summary, SummedGroups};
use crate::data::{Bins, Encoding};
use crate::runtime::interrupt::checkpoint;
use crate::runtime::memory;
use crate::runtime::mutex::lock;
use crate::runtime::threads::Workers;
use crate::search::Context;
use crate::search::members::pick;
use crate::split::{Gap, LevelColumn, LevelHistogram, Shortlist};

/// Some bins of one column, whose rows are to be scanned one by one.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub column: usize,
    pub bins: BinSet,
    pub n_rows: usize,
    /// How many of its rows are in bins with far more than an even share of the node.
    pub crowded_rows: usize,
}

/// The rows of a batch, in any order.
#[derive(Serialize, Deserialize)]
pub struct Fetched<T> {
    pub values: Vec<f64>,
    pub targets: Vec<T>,
}

pub type ScanBatch<'a, T> = dyn FnMut(&Fetched<T>, &mut Shortlist<Gap>) + 'a;

/// A node's rows, in this process or on other machines. Columns are those of its encoding.
pub trait Source<C: Additive>: Sync {
    /// Adds the batch's best cuts to the shortlist, by giving its rows to `scan`.
    fn open_bins(
        &self,
        batch: &Batch,
        shortlist: &mut Shortlist<Gap>,
        scan: &mut ScanBatch<C::Target>,
    );

    /// Each column's histogram over finer bins, unless the rows are not in this process.
    fn sum_finely(&self, _columns: &[usize]) -> Option<Vec<Vec<C::Cell>>> {
        None
    }

    fn varies(&self, column: usize) -> bool;

    /// Groups the rows of a column that has more levels than bins, or that pools them by evidence.
    fn group_levels(
        &self,
        node: &Summary<C::Detail>,
        column: usize,
        levels: &LevelColumn,
        by_level: &mut LevelHistogram<SummedGroups<C::Cell>>,
    );
}

pub struct Local<'a, C: Additive> {
    pub context: &'a Context<'a, C>,
    pub pages: &'a [PageView<'a, C::Target>],
    pub encoding: &'a Encoding,
    pub scale: &'a C::Scale,
    /// Set when columns are searched one at a time, so that one pass refines the next few too.
    pub read_ahead: Option<(&'a FineSums<C::Cell>, Workers)>,
}

/// Histograms over finer bins, by column.
pub type FineSums<Cell> = Mutex<BTreeMap<usize, Vec<Cell>>>;

impl<C: Additive> Local<'_, C> {
    fn read_finely(&self, columns: &[usize]) -> Vec<Vec<C::Cell>> {
        let (criterion, width) = (self.context.criterion, self.context.criterion.width());
        let length = Bins::N_FINE_CODES * width;
        memory::ensure(columns.len() * length * size_of::<C::Cell>(), "a node's sums");
        let (features, mut sums) = (
            self.encoding.features(columns),
            vec![vec![C::Cell::default(); length]; columns.len()],
        );
        let (mut samples, mut buffers, mut codes) = (Vec::new(), Vec::new(), Vec::new());
        for page in self.pages {
            checkpoint();
            criterion.sample_all(self.scale, page.targets, &mut samples);
            self.context.table.for_each_column(
                &features,
                page.rows,
                &mut buffers,
                |index, values| {
                    self.encoding.columns[columns[index]].bins.fine_codes(values, &mut codes);
                    let sums = sums[index].as_mut_slice();
                    for (&code, &sample) in codes.iter().zip(&samples) {
                        criterion.tally(sums, code as usize * width, sample);
                    }
                },
            );
        }
        sums
    }
}

impl<C: Additive> Source<C> for Local<'_, C> {
    fn open_bins(
        &self,
        batch: &Batch,
        shortlist: &mut Shortlist<Gap>,
        scan: &mut ScanBatch<C::Target>,
    ) {
        let (mut rows, mut targets) =
            (Vec::with_capacity(batch.n_rows), Vec::with_capacity(batch.n_rows));
        let (positions, mut values) = (&mut Vec::new(), Vec::new());
        for page in self.pages {
            page.select(self.encoding.columns[batch.column].field, batch.bins, positions);
            pick(&mut rows, page.rows, positions);
            pick(&mut targets, page.targets, positions);
        }
        self.context.table.gather(
            self.encoding.columns[batch.column].feature as usize,
            &rows,
            &mut values,
        );
        scan(&Fetched { values, targets }, shortlist);
    }

    fn sum_finely(&self, columns: &[usize]) -> Option<Vec<Vec<C::Cell>>> {
        let (Some((ahead, workers)), &[column]) = (self.read_ahead, columns) else {
            return Some(self.read_finely(columns));
        };
        let mut ahead = lock(ahead);
        if !ahead.contains_key(&column) {
            let may_be_refined = |&later: &usize| {
                let encoded = &self.encoding.columns[later];
                !encoded.is_exact && self.context.level_column(encoded.feature).is_none()
            };
            let later = (column + 1..self.encoding.columns.len()).filter(may_be_refined);
            let group = Vec::from_iter(std::iter::once(column).chain(later).take(REFINED_TOGETHER));
            let shares = group.chunks(group.len().div_ceil(workers.threads()));
            let sums = workers.map(shares, |columns| self.read_finely(columns));
            *ahead = group.into_iter().zip(sums.into_iter().flatten()).collect();
        }
        ahead.remove(&column).map(|sums| vec![sums])
    }

    fn varies(&self, column: usize) -> bool {
        let rows = self.pages.iter().flat_map(|page| page.rows);
        self.context.table.varies(self.encoding.columns[column].feature, rows)
    }

    fn group_levels(
        &self,
        node: &Summary<C::Detail>,
        column: usize,
        levels: &LevelColumn,
        by_level: &mut LevelHistogram<SummedGroups<C::Cell>>,
    ) {
        let Context { ref table, criterion, .. } = *self.context;
        let targets = self.pages.iter().flat_map(|page| page.targets);
        by_level.of_rows(
            (table, self.encoding.columns[column].feature, levels),
            (criterion, node),
            self.pages.iter().map(|page| page.rows),
            targets.clone().copied(),
            targets.map(|&target| criterion.sample(self.scale, target)),
        );
    }
}
