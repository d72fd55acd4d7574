//! A node's sums for every bin of every live column.

use std::ops::{Range, SubAssign};

use serde::{Deserialize, Serialize};

use super::bin_set::BinSet;
use super::pages::PageView;
use super::tally::tally_panel;
use crate::criterion::{Additive, add_cells, merged};
use crate::data::{Contents, Encoding, PANEL};
use crate::runtime::threads::Workers;

/// Each thread takes about this many runs of pages, so that threads finish close together.
const RUNS_PER_SHARE: usize = 32;

/// The cells of columns that are no longer live hold nothing of use.
#[derive(Serialize, Deserialize)]
pub struct Histogram<Cell>(Vec<Cell>);

impl<Cell: Copy + Default + std::ops::AddAssign + SubAssign + Send + Sync> Histogram<Cell> {
    pub fn of<C: Additive<Cell = Cell>>(
        criterion: &C,
        scale: &C::Scale,
        pages: &[PageView<C::Target>],
        encoding: &Encoding,
        live: &[usize],
        workers: Workers,
    ) -> Self {
        let width = criterion.width();
        let start_of = |column: usize| encoding.columns[column].first_bin * width;
        let n_shares = n_row_shares(live.len(), workers);
        let within = workers.only_if(n_shares < workers.threads());
        let tally_pages = |pages: &[PageView<C::Target>], mut rest: &mut [Cell]| {
            let panels = live.chunks(PANEL).rev().map(|panel| {
                let own;
                (rest, own) = std::mem::take(&mut rest).split_at_mut(start_of(panel[0]));
                let place = |&column: &usize| {
                    (encoding.columns[column].field, start_of(column) - start_of(panel[0]))
                };
                (panel.iter().map(place).collect(), own)
            });
            within.for_each(panels, |(columns, cells): (Vec<_>, _)| {
                tally_panel(criterion, scale, pages, columns, cells);
            });
        };
        let n_runs = if n_shares == 1 { 1 } else { n_shares * RUNS_PER_SHARE };
        let runs = pages.chunks(pages.len().div_ceil(n_runs).max(1));
        let parts = workers.deal(n_shares, runs, |runs| {
            let mut cells = vec![Cell::default(); encoding.n_bins * width];
            runs.for_each(|pages| tally_pages(pages, &mut cells));
            cells
        });
        Self(parts.into_iter().reduce(merged).unwrap_or_default())
    }

    /// Sums some `columns` again, after their codes have changed.
    pub fn recount<C: Additive<Cell = Cell>>(
        &mut self,
        criterion: &C,
        scale: &C::Scale,
        pages: &[PageView<C::Target>],
        encoding: &Encoding,
        columns: &[usize],
        workers: Workers,
    ) {
        let counted = Self::of(criterion, scale, pages, encoding, columns, workers);
        for &column in columns {
            let cells = counted.column(criterion, encoding, column).cells;
            let start = encoding.columns[column].first_bin * criterion.width();
            self.0[start..][..cells.len()].copy_from_slice(cells);
        }
    }

    pub fn add(&mut self, part: &Self) {
        add_cells(&mut self.0, &part.0);
    }

    pub fn subtract(&mut self, part: &Self) {
        for (cell, &taken) in self.0.iter_mut().zip(&part.0) {
            *cell -= taken;
        }
    }

    pub fn column<'a, C: Additive<Cell = Cell>>(
        &'a self,
        criterion: &'a C,
        encoding: &'a Encoding,
        column: usize,
    ) -> ColumnSums<'a, C> {
        let (encoded, width) = (&encoding.columns[column], criterion.width());
        let cells = &self.0[encoded.first_bin * width..][..encoded.bins.n_codes() * width];
        ColumnSums::new(criterion, Some(&encoded.contents), cells)
    }
}

/// How many threads take separate rows. Columns are shared out first, since sharing rows means
/// merging histograms afterwards.
pub fn n_row_shares(n_columns: usize, workers: Workers) -> usize {
    workers.threads().div_ceil((n_columns / PANEL).max(1))
}

/// One column of a histogram.
pub struct ColumnSums<'a, C: Additive> {
    criterion: &'a C,
    contents: Option<&'a Contents>,
    /// Those of the present bins, and then of the missing one.
    pub cells: &'a [C::Cell],
    present: &'a [C::Cell],
    pub missing: &'a [C::Cell],
}

/// A bin that has rows in this node.
pub struct Bin<'a, Cell> {
    pub code: usize,
    pub n_rows: usize,
    pub sums: &'a [Cell],
    /// The value of all its rows, if they are known to share one.
    pub single_value: Option<f64>,
}

impl<'a, C: Additive> ColumnSums<'a, C> {
    pub fn new(criterion: &'a C, contents: Option<&'a Contents>, cells: &'a [C::Cell]) -> Self {
        let (present, missing) = cells.split_at(cells.len() - criterion.width());
        Self { criterion, contents, cells, present, missing }
    }

    #[inline]
    pub fn bins(&self) -> impl Iterator<Item = Bin<'a, C::Cell>> {
        let Self { criterion, contents, .. } = *self;
        let bin = move |(code, sums)| Bin {
            code,
            n_rows: criterion.rows_in(sums),
            sums,
            single_value: contents.and_then(|contents| contents.single_value(code)),
        };
        self.present
            .chunks_exact(criterion.width())
            .enumerate()
            .map(bin)
            .filter(|bin| bin.n_rows > 0)
    }

    /// Visits the [`Self::bins`], but joins neighbours that are neither `wanted` nor next to one
    /// that is, since summing them is much quicker than moving a cursor through them.
    #[inline(always)]
    pub fn visit(&self, wanted: &BinSet, mut visit: impl FnMut(Bin<C::Cell>)) {
        let Self { criterion, contents, present, .. } = *self;
        let (width, mut joined) = (criterion.width(), Vec::new());
        let of_bin = |code: usize| &present[code * width..][..width];
        let (n_bins, mut next, mut follows_wanted) = (self.n_bins(), 0, false);
        while next < n_bins {
            let code = next;
            let (is_wanted, mut sums) = (wanted.contains(code), of_bin(code));
            let mut single_value = contents.and_then(|contents| contents.single_value(code));
            next += 1;
            if !is_wanted && !follows_wanted {
                let end = wanted.first_from(code).min(n_bins);
                let last = (next..end).rfind(|&code| criterion.rows_in(of_bin(code)) > 0);
                next = last.unwrap_or(end);
                if last > Some(code + 1) {
                    joined.resize(width, C::Cell::default());
                    self.sum(code..next, &mut joined);
                    (sums, single_value) = (&joined, None);
                }
            }
            if let n_rows @ 1.. = criterion.rows_in(sums) {
                follows_wanted = is_wanted;
                visit(Bin { code, n_rows, sums, single_value });
            }
        }
    }

    /// Writes the sums over some `bins`, of which the missing one may be the last.
    #[inline]
    pub fn sum(&self, bins: Range<usize>, totals: &mut [C::Cell]) {
        let (width, zero) = (self.criterion.width(), C::Cell::default());
        let cells = &self.cells[bins.start * width..bins.end * width];
        // The usual widths are summed in registers.
        match width {
            1 => totals[0] = cells.iter().fold(zero, |total, &cell| total + cell),
            2 => {
                let add = |[a, b]: [C::Cell; 2], &[c, d]: &[C::Cell; 2]| [a + c, b + d];
                totals.copy_from_slice(&cells.as_chunks().0.iter().fold([zero; 2], add));
            }
            _ => {
                totals.fill(zero);
                cells.chunks_exact(width).for_each(|bin| add_cells(totals, bin));
            }
        }
    }

    /// The number of bins for present values.
    pub fn n_bins(&self) -> usize {
        self.present.len() / self.criterion.width()
    }

    pub fn has_missing(&self) -> bool {
        self.criterion.rows_in(self.missing) > 0
    }

    pub fn is_constant(&self, n_rows: usize) -> bool {
        self.bins()
            .next()
            .is_none_or(|first| first.n_rows == n_rows && first.single_value.is_some())
    }

    /// The sums over the whole node.
    pub fn totals(&self) -> Vec<C::Cell> {
        let mut totals = self.missing.to_vec();
        self.sum(0..self.n_bins() + 1, &mut totals);
        totals
    }
}
