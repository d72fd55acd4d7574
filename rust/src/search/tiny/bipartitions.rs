//! Finding a tiny node's best cut from its best bipartitions.
//!
//! In a few rows, many columns tie because they part the rows alike. So each bipartition is scored
//! once, and the margins by which columns make the best then settle the tie.

use std::hint::select_unpredictable;

use super::RowSet;
use super::margins::{self, GroupRecord};
use super::screen::{FEWEST_SCREENED_ROWS, Screen};
use super::values::{ColumnSet, LANES, Values};
use crate::criterion::{Criterion, Cursor};
use crate::data::ColumnStatistics;
use crate::params::GAIN_TOLERANCE;
use crate::runtime::simd::set_bits;
use crate::search::Query;
use crate::split::{CLEARLY_NARROWER, Cut, Gap, Limits, cursor_merit};

/// With fewer columns than this, scanning them is quicker than ruling any out.
const FEWEST_COLUMNS: usize = 2;
/// A column that is scanned costs about as much as this many bipartitions.
const BIPARTITIONS_PER_SCAN: usize = 8;

/// A tiny node's rows and columns, as the search reads them.
pub struct Node<'a, S> {
    pub values: &'a Values,
    pub features: &'a [u32],
    pub rows: RowSet,
    /// One for each of the `rows`.
    pub samples: &'a [S],
}

pub enum Verdict<'a> {
    Best(Cut, Sides),
    /// The slots of the columns that may have the best cut.
    Scan(&'a [usize]),
}

/// The rows on the left of a cut and on its right, and their weights.
#[derive(Clone, Copy)]
pub struct Sides {
    pub rows: [RowSet; 2],
    pub weights: [f64; 2],
}

#[derive(Default)]
pub struct Bipartitions {
    pub screen: Screen,
    /// One side of each bipartition that may be the best.
    sides: Vec<RowSet>,
    /// Those that the limits allow, with their merits, best first.
    scored: Vec<(f64, Sides)>,
    groups: Vec<GroupRecord>,
    contenders: Vec<usize>,
}

/// The best of the bipartitions that columns make, and those that tie with it.
struct BestMade {
    merit: f64,
    widest_margin: f64,
    /// Whether some fall short of it by so nearly the tolerance that only a scan can say if they tie.
    has_doubtful_ties: bool,
}

impl Bipartitions {
    #[inline(always)]
    pub fn search<'s, C: Criterion, K: Cursor>(
        &'s mut self,
        node: &Node<K::Sample>,
        slots: &'s [usize],
        query: &Query<C>,
        cursor: &mut K,
    ) -> Verdict<'s> {
        let (limits, tolerance) = (&query.context.limits, cursor.node_loss() * GAIN_TOLERANCE);
        let Some(unlisted_merit) = self.list(node, slots, limits, cursor) else {
            return Verdict::Scan(slots);
        };
        self.scored.clear();
        for &side in &self.sides {
            let sides = node.move_to(side, cursor);
            if limits.allow(cursor) {
                self.scored.push((cursor_merit(cursor), sides));
            }
        }
        self.scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let made = self.try_best_first(node.values, tolerance);
        if made.merit - 2.0 * tolerance < unlisted_merit {
            return Verdict::Scan(slots);
        }
        let margins_decide = self.keep_contenders(&made);
        query
            .context
            .tuning
            .effort
            .columns_ruled_out_by_bipartitions
            .add(slots.len() - self.contenders.len());
        if !margins_decide {
            return Verdict::Scan(&self.contenders);
        }
        let (mut leader, mut winner) = (query.tie_rule().leader(), 0);
        for (position, &slot) in self.contenders.iter().enumerate() {
            let margin = self.groups[slot / LANES].margins[slot % LANES];
            winner = select_unpredictable(
                leader.yields_to(node.features[slot], margin),
                position,
                winner,
            );
        }
        let slot = self.contenders[winner];
        let (GroupRecord { numbers, lowers, uppers, .. }, lane) =
            (&self.groups[slot / LANES], slot % LANES);
        // A scan finds the side for missing rows. Without exact scores, it is also needed because a
        // gain's last bits can depend on which side is the left.
        let has_missing = node.values.groups[slot / LANES].missing[lane] & node.rows != 0;
        if has_missing || !query.context.criterion.has_exact_scores() {
            return Verdict::Scan(&self.contenders[winner..=winner]);
        }
        let gap = Gap { lower: lowers[lane], upper: uppers[lane] };
        let (merit, Sides { rows, weights }) = &self.scored[numbers[lane] as usize];
        let left = usize::from(node.values.of(rows[0].trailing_zeros() as usize, slot) > gap.lower);
        let sides = Sides {
            rows: [rows[left], rows[1 - left]],
            weights: [weights[left], weights[1 - left]],
        };
        Verdict::Best(Cut::new(*merit, node.features[slot], gap, None), sides)
    }

    /// Lists the bipartitions to score, and returns a merit that no other reaches. `None` if the
    /// columns are better scanned.
    #[inline(always)]
    fn list<K: Cursor>(
        &mut self,
        node: &Node<K::Sample>,
        slots: &[usize],
        limits: &Limits,
        cursor: &K,
    ) -> Option<f64> {
        if slots.len() < FEWEST_COLUMNS {
            return None;
        }
        self.start_records(node, slots, limits.skips_missing);
        self.sides.clear();
        let n_rows = node.samples.len();
        if n_rows >= FEWEST_SCREENED_ROWS && node.values.is_screened() {
            let Self { screen, groups, sides, .. } = self;
            let mut search = |screen: &mut Screen| {
                sides.clear();
                screen.search((node.values, node.rows), groups, limits.rows as u32, sides)
            };
            let inherited = screen.has_scores(node.rows).then(|| search(screen)).flatten();
            let share = inherited.or_else(|| {
                screen.score(node.rows, cursor, node.samples).then(|| search(screen)).flatten()
            });
            return Some(share? * cursor.node_loss());
        }
        if 1 << (n_rows - 1) > slots.len() * BIPARTITIONS_PER_SCAN {
            return None;
        }
        // The last row is left out, since a bipartition's mirror image is the same one.
        let others = node.rows ^ 1 << node.rows.ilog2();
        let mut side = others;
        while side != 0 {
            self.sides.push(side);
            side = (side - 1) & others;
        }
        Some(f64::NEG_INFINITY)
    }

    /// Starts the record of each group of columns.
    #[inline]
    fn start_records<S>(&mut self, node: &Node<S>, slots: &[usize], skips_missing: bool) {
        self.groups.resize_with(node.values.groups.len(), GroupRecord::default);
        let asks_all = slots.len() == node.features.len();
        for (record, features) in self.groups.iter_mut().zip(node.features.chunks(LANES)) {
            record.asked = if asks_all { (1 << features.len()) - 1 } else { 0 };
        }
        if !asks_all {
            slots.iter().for_each(|slot| self.groups[slot / LANES].asked |= 1 << (slot % LANES));
        }
        for (record, columns) in self.groups.iter_mut().zip(&node.values.groups) {
            let mut need_scans = columns.need_scans;
            // A cut that is judged without its missing rows is not a bipartition of all.
            if skips_missing {
                for (lane, missing) in columns.missing.iter().enumerate() {
                    need_scans |= ColumnSet::from(missing & node.rows != 0) << lane;
                }
            }
            (record.asked, record.need_scans) =
                (record.asked & !need_scans, record.asked & need_scans);
            (record.make_any, record.make_several) = (0, 0);
        }
    }

    /// Tries bipartitions from the best down, until it has the best that some column makes and all
    /// that tie with it.
    #[inline(always)]
    fn try_best_first(&mut self, values: &Values, tolerance: f64) -> BestMade {
        let mut made =
            BestMade { merit: f64::NEG_INFINITY, widest_margin: 0.0, has_doubtful_ties: false };
        for (number, &(merit, Sides { rows, .. })) in (0..).zip(&self.scored) {
            if merit < made.merit - 2.0 * tolerance {
                break;
            }
            if let Some(margin) = margins::note(values, rows, number, &mut self.groups) {
                made.has_doubtful_ties |= merit < made.merit - tolerance / 2.0;
                (made.merit, made.widest_margin) =
                    (made.merit.max(merit), made.widest_margin.max(margin));
            }
        }
        made
    }

    /// Keeps the columns that may win. Returns whether there are some, and their margins decide.
    #[inline(always)]
    fn keep_contenders(&mut self, made: &BestMade) -> bool {
        let narrowest = made.widest_margin * CLEARLY_NARROWER;
        let margins_decide = narrowest >= ColumnStatistics::TINY
            && !made.has_doubtful_ties
            && self.groups.iter().all(|record| record.make_several | record.need_scans == 0);
        self.contenders.clear();
        for (first, record) in (0..).step_by(LANES).zip(&self.groups) {
            let mut kept = record.make_any | record.need_scans;
            if margins_decide {
                let are_wide = record
                    .margins
                    .iter()
                    .enumerate()
                    .map(|(lane, &margin)| ColumnSet::from(margin > narrowest) << lane);
                kept &= are_wide.fold(0, |lanes, lane| lanes | lane);
            }
            self.contenders.extend(set_bits(kept).map(|lane| first + lane));
        }
        margins_decide
    }
}

impl<S: Copy> Node<'_, S> {
    /// Moves the cursor to the cut that has these rows on its `left`.
    #[inline(always)]
    pub fn move_to<K: Cursor<Sample = S>>(&self, left: RowSet, cursor: &mut K) -> Sides {
        cursor.rewind();
        for row in set_bits(left) {
            cursor.take_row(self.samples[(self.rows & ((1 << row) - 1)).count_ones() as usize]);
        }
        Sides { rows: [left, self.rows ^ left], weights: cursor.weights() }
    }
}
