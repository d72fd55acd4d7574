//! Ruling out most columns of a tiny node. Two in three of a full tree's splits are in such nodes.
//!
//! A few rows have fewer bipartitions than the columns have cuts, so the bipartitions are scored
//! first. Then all columns are asked at once whether they make the best one, and by what margin.

use std::hint::select_unpredictable;

use super::columns::Columns;
use super::margins::{Bipartition, Margins};
use crate::criterion::{Criterion, Cursor};
use crate::data::ColumnStatistics;
use crate::params::{GAIN_TOLERANCE, RELATIVE_TOLERANCE};
use crate::search::Query;
use crate::split::{Gap, Shortlist};

/// Fewer columns are sooner scanned than ruled out.
const FEWEST_COLUMNS: usize = 3;
/// A column that is scanned costs about as much as this many bipartitions.
const BIPARTITIONS_PER_SCAN: usize = 8;
/// A margin below this share of the widest cannot tie with it, even through a chain of ties.
const NEARLY: f64 = 1.0 - 1e6 * RELATIVE_TOLERANCE;

#[derive(Default)]
pub struct TinyNode {
    /// The merit of each allowed bipartition that has yet to be tried.
    untried: Vec<(f64, Bipartition)>,
    features: Vec<u32>,
    margins: Margins,
    candidates: Vec<usize>,
}

impl TinyNode {
    /// Those of the `slots`, all of a dense table, that may have the node's best cut.
    #[inline]
    pub fn candidates<'s, C: Criterion>(
        &'s mut self,
        columns: &Columns<C::Sample>,
        slots: &'s [usize],
        query: &Query<C>,
        cursor: &mut C::Cursor,
        shortlist: &Shortlist<Gap>,
    ) -> &'s [usize] {
        let (context, samples, mut features) =
            (query.context, columns.samples, columns.source.features());
        // The last member stays on the right, since a bipartition's mirror image is the same one.
        let n_bipartitions = (1 << (samples.len() - 1)) - 1;
        if slots.len() < FEWEST_COLUMNS
            || n_bipartitions as usize > slots.len() * BIPARTITIONS_PER_SCAN
        {
            return slots;
        }
        self.untried.clear();
        for bipartition in 1..=n_bipartitions {
            cursor.rewind();
            members(bipartition).for_each(|member| cursor.take_row(samples[member]));
            if context.limits.allow(cursor) {
                self.untried.push((shortlist.merit(cursor.gain(), cursor), bipartition));
            }
        }
        if self.untried.is_empty() {
            return &[];
        }
        if slots.len() < features.len() {
            self.features.clear();
            self.features.extend(slots.iter().map(|&slot| features[slot]));
            features = &self.features;
        }
        self.margins.read(context, columns.rows, features);
        let widest = self.try_bipartitions(2.0 * GAIN_TOLERANCE * cursor.node_loss());
        if self.keep_candidates(slots.len(), widest) {
            let (mut leader, margins) = (query.tie_rule().leader(), self.margins.by_column());
            let feature = |position: usize| columns.source.features()[slots[position]];
            let mut winner = 0;
            for &position in &self.candidates {
                let leads = leader.yields_to(feature(position), margins[position]);
                winner = select_unpredictable(leads, position, winner);
            }
            self.candidates.clear();
            self.candidates.push(winner);
        }
        self.candidates.iter_mut().for_each(|position| *position = slots[*position]);
        context
            .tuning
            .effort
            .columns_ruled_out_by_bipartitions
            .add(slots.len() - self.candidates.len());
        &self.candidates
    }

    /// Tries bipartitions from the best down, until it has the best that some column makes and
    /// all that tie with it. If there is just one, returns the widest margin that it is made by.
    fn try_bipartitions(&mut self, tolerance: f64) -> Option<f64> {
        let (mut floor, mut n_made, mut widest) = (f64::NEG_INFINITY, 0, 0.0);
        while let Some((merit, bipartition)) = self.take_best().filter(|&(merit, _)| merit >= floor)
        {
            if let Some(margin) = self.margins.note(bipartition) {
                (floor, n_made, widest) = (floor.max(merit - tolerance), n_made + 1, margin);
            }
        }
        (n_made == 1).then_some(widest)
    }

    #[inline]
    fn take_best(&mut self) -> Option<(f64, Bipartition)> {
        let merits = self.untried.iter().map(|&(merit, _)| merit).enumerate();
        let (best, _) = merits.max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(self.untried.swap_remove(best))
    }

    /// Keeps the positions of the columns that make a bipartition, or that only a scan can judge.
    /// Given the `widest` margin, it drops those that are clearly narrower. Returns whether the
    /// margins alone decide among those that are kept.
    #[inline]
    fn keep_candidates(&mut self, n_columns: usize, widest: Option<f64>) -> bool {
        let narrowest =
            widest.map(|widest| widest * NEARLY).filter(|&margin| margin >= ColumnStatistics::TINY);
        let (to_beat, mut found, mut needs_scan) =
            (narrowest.unwrap_or(-f64::MIN_POSITIVE), 0, false);
        self.candidates.resize(n_columns, 0);
        for (position, &margin) in self.margins.by_column()[..n_columns].iter().enumerate() {
            self.candidates[found] = position;
            found += usize::from((margin > to_beat) | margin.is_nan());
            needs_scan |= margin.is_nan();
        }
        self.candidates.truncate(found);
        narrowest.is_some() && !needs_scan
    }
}

/// The members on the left.
#[inline]
fn members(bipartition: Bipartition) -> impl Iterator<Item = usize> {
    let without_lowest = |rest: &Bipartition| Some(rest & (rest - 1)).filter(|&rest| rest != 0);
    std::iter::successors(Some(bipartition), without_lowest)
        .map(|rest| rest.trailing_zeros() as usize)
}
