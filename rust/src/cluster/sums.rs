//! Bound and refine for a node whose rows are scattered over machines.
//!
//! Each machine makes a histogram of its own rows, and the histograms are added up. The usual
//! binned search runs on the total, and notes the bins whose rows it would have to sort. It is
//! run again once those rows have been fetched.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::criterion::{Additive, Summary, SummedGroups, add_cells};
use crate::data::{Bins, Encoder, Encoding, Field, WORD_BYTES};
use crate::runtime::mutex::lock;
use crate::runtime::threads::Workers;
use crate::search::binned::{Batch, Fetched, Histogram, Pages, ScanBatch, Search, Source};
use crate::search::{Context, Found, Members, Query, Routing, best_split, pick};
use crate::split::{Candidate, Evidence, Gap, LevelColumn, LevelHistogram, Shortlist};

/// Rows whose values are read together.
const ROWS_PER_READ: usize = 4096;

/// The sums over some or all of a node's rows.
#[derive(Serialize, Deserialize)]
pub struct NodeSums<Cell> {
    pub encoding: Encoding,
    histogram: Histogram<Cell>,
    /// Set for each column that has more levels than bins, or that pools its levels by evidence.
    by_level: Vec<Option<LevelSums<Cell>>>,
}

#[derive(Serialize, Deserialize)]
struct LevelSums<Cell> {
    /// Those of each level, and then of the missing rows.
    cells: Vec<Cell>,
    evidence: Option<Evidence>,
}

/// A node's batches of candidate bins: those scanned, those fetched since, and those yet to fetch.
#[derive(Serialize, Deserialize)]
pub struct Fetches<T> {
    scanned: Vec<(Batch, Vec<Candidate<Gap>>)>,
    pub fetched: Vec<(Batch, Fetched<T>)>,
    pub wanted: Vec<Batch>,
}

impl<T> Default for Fetches<T> {
    fn default() -> Self {
        Self { scanned: Vec::new(), fetched: Vec::new(), wanted: Vec::new() }
    }
}

impl<Cell> NodeSums<Cell>
where
    Cell: Copy + Default + std::ops::AddAssign + std::ops::SubAssign + Send + Sync,
{
    /// Sums these `rows` of the context's table, which are among those that `node` describes.
    pub fn of<C: Additive<Cell = Cell>>(
        context: &Context<C>,
        node: &Summary<C::Detail>,
        mut encoding: Encoding,
        rows: &[u32],
        workers: Workers,
    ) -> Self {
        let (criterion, scale) = (context.criterion, &context.criterion.scale(node));
        let mut pages =
            Pages::new(context, Members::new(criterion, rows.to_vec(), workers), workers);
        pages.set_codes(encoding.encode(&context.table, &pages.blocks(), workers));
        let all: Vec<usize> = (0..encoding.columns.len()).collect();
        let histogram = Histogram::of(criterion, scale, &pages.views(), &encoding, &all, workers);

        let by_level = workers.map(&encoding.columns, |column| {
            let levels = context.level_column(column.feature);
            let levels = levels.filter(|levels| !column.is_by_level || levels.needs_evidence())?;
            let (n_levels, width) = (levels.n_levels as usize, criterion.width());
            let rows = rows.iter().map(|&row| {
                let value = context.table.value(row as usize, column.feature as usize);
                (levels.level(value) as usize, criterion.target(row as usize))
            });
            let mut cells = vec![Cell::default(); (n_levels + 1) * width];
            for (level, target) in rows.clone() {
                criterion.tally(&mut cells, level * width, criterion.sample(scale, target));
            }
            let evidence = levels.needs_evidence().then(|| {
                let mut evidence = Evidence::default();
                evidence.reset(criterion, node, n_levels);
                evidence.add(criterion, node, rows.filter(|&(level, _)| level < n_levels));
                evidence
            });
            Some(LevelSums { cells, evidence })
        });
        Self { encoding, histogram, by_level }
    }

    pub fn merge(&mut self, other: &Self) {
        self.histogram.add(&other.histogram);
        for (column, more) in self.encoding.columns.iter_mut().zip(&other.encoding.columns) {
            column.add_contents(&more.contents);
        }
        for (own, more) in self.by_level.iter_mut().flatten().zip(other.by_level.iter().flatten()) {
            add_cells(&mut own.cells, &more.cells);
            own.evidence.iter_mut().zip(&more.evidence).for_each(|(own, more)| own.merge(more));
        }
    }

    /// Searches the whole node's sums. The result is final only if `fetches.wanted` is then empty.
    pub fn search<C: Additive<Cell = Cell>>(
        &self,
        node: &Summary<C::Detail>,
        query: &Query<C>,
        fetches: &mut Fetches<C::Target>,
    ) -> Option<Found> {
        let (Self { encoding, histogram, .. }, criterion) = (self, query.context.criterion);
        let varies = |&column: &usize| {
            !histogram.column(criterion, encoding, column).is_constant(node.n_rows)
        };
        let live: Vec<usize> = (0..encoding.columns.len()).filter(varies).collect();
        fetches.wanted.clear();
        live.first()?;
        let source =
            &RemoteRows { criterion, by_level: &self.by_level, fetches: Mutex::new(fetches) };
        let search =
            Search { node, source, encoding, scale: &criterion.scale(node), histogram, query };
        search.open(&live, |opened| best_split(opened, query, &mut Default::default())).0
    }
}

/// For each of one feature's `batches`, the values and targets of the `rows` in its bins.
pub fn fetch<C: Additive>(
    context: &Context<C>,
    (feature, bins): (u32, &Bins),
    batches: &[Batch],
    rows: &[u32],
) -> Vec<Fetched<C::Target>> {
    let mut all: Vec<_> =
        batches.iter().map(|_| Fetched { values: Vec::new(), targets: Vec::new() }).collect();
    let (mut encoder, mut routing) = (Encoder::new(bins), Routing::default());
    let (mut values, mut codes) = (Vec::new(), vec![[0; WORD_BYTES]; ROWS_PER_READ]);
    for rows in rows.chunks(ROWS_PER_READ) {
        values.clear();
        context.table.gather(feature as usize, rows, &mut values);
        encoder.encode(&values, &mut codes, Field::whole(0));
        for (batch, fetched) in batches.iter().zip(&mut all) {
            let positions = routing
                .select(codes[..rows.len()].iter().map(|word| batch.bins.contains(word[0].into())));
            pick(&mut fetched.values, &values, positions);
            let target =
                |&position: &u32| context.criterion.target(rows[position as usize] as usize);
            fetched.targets.extend(positions.iter().map(target));
        }
    }
    all
}

struct RemoteRows<'a, C: Additive> {
    criterion: &'a C,
    by_level: &'a [Option<LevelSums<C::Cell>>],
    fetches: Mutex<&'a mut Fetches<C::Target>>,
}

impl<C: Additive> Source<C> for RemoteRows<'_, C> {
    fn open_bins(
        &self,
        batch: &Batch,
        shortlist: &mut Shortlist<Gap>,
        scan: &mut ScanBatch<C::Target>,
    ) {
        let Fetches { scanned, fetched, wanted } = &mut **lock(&self.fetches);
        if let Some(position) = fetched.iter().position(|(arrived, _)| arrived == batch) {
            let mut own = shortlist.offshoot();
            scan(&fetched.swap_remove(position).1, &mut own);
            scanned.push((*batch, own.finalists().copied().collect()));
        }
        match scanned.iter().find(|(done, _)| done == batch) {
            Some((_, candidates)) => candidates.iter().for_each(|&found| shortlist.add(found)),
            None => wanted.push(*batch),
        }
    }

    /// The bins come from the node's own rows, so the histogram shows every constant column.
    fn varies(&self, _: usize) -> bool {
        true
    }

    fn group_levels(
        &self,
        _: &Summary<C::Detail>,
        column: usize,
        levels: &LevelColumn,
        by_level: &mut LevelHistogram<SummedGroups<C::Cell>>,
    ) {
        let sums = self.by_level[column].as_ref().expect("such a column was summed by level");
        by_level.of_sums(levels, self.criterion, &sums.cells, sums.evidence.as_ref());
    }
}
