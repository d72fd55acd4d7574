//! The best cut of a node with a few rows. Each vector lane holds a column, so all are screened
//! at once, which costs less than starting on each drawn column in turn.

use fearless_simd::{f32x16, prelude::*, u32x16};

use super::entropy::bits;
use super::screen::{add_left, as_float};
use super::targets::Targets;
use super::{LANES, LeafLimits};
use crate::data::{Ranks, Table};
use crate::runtime::simd::set_bits;
use crate::split::{Cut, Draw, Gap};

/// A bit for each row must fit beside the rows' total count.
pub const MOST_ROWS: usize = 16;
/// Beyond this total count, single precision would lose too much of a gain.
const MOST_WEIGHT: u32 = 64;

/// Far more than single precision can move a gain, as a share of the node's loss.
const ROUNDING: f32 = 4e-3;

/// A group of [`LANES`] neighbouring columns.
#[derive(Clone, Default)]
struct Group {
    /// Each row's ranks.
    ranks: [[u32; LANES]; MOST_ROWS],
    /// For the cut above each row's rank: its gain, in the units of the screen of larger nodes,
    /// and the rows on its left, a bit for each.
    gains: [[f32; LANES]; MOST_ROWS],
    left_rows: [[u32; LANES]; MOST_ROWS],
    /// Bits for the columns that vary in the node, and for those that were drawn.
    varying: u16,
    drawn: u16,
}

#[derive(Default)]
pub struct TinyNode {
    groups: Vec<Group>,
}

impl TinyNode {
    /// Returns false if a rank is missing or the counts are too large, which this search cannot do.
    #[inline(always)]
    pub fn read<S: Simd>(
        &mut self,
        simd: S,
        table: &Ranks,
        values: &Table,
        node: &Targets,
    ) -> bool {
        self.groups.resize_with(table.n_columns().div_ceil(LANES), Group::default);
        let mut has_missing = false;
        for (first, group) in (0..).step_by(LANES).zip(&mut self.groups) {
            let mut extremes = [u32x16::splat(simd, u32::MAX), u32x16::splat(simd, 0)];
            for (&row, own) in node.rows.iter().zip(&mut group.ranks) {
                let ranks = u32x16::from_slice(simd, &table.neighbours(row, first));
                values.expect_value(row as usize, first);
                ranks.store_slice(own);
                extremes = [extremes[0].min(ranks), extremes[1].max(ranks)];
            }
            // The last group's spare lanes run into the next row.
            let exist = u64::MAX >> (64 - (table.n_columns() - first).min(LANES));
            let varying = extremes[0].simd_lt(extremes[1]).to_bitmask() & exist;
            has_missing |= extremes[1].simd_eq(Ranks::MISSING).to_bitmask() & varying != 0;
            (group.varying, group.drawn) = (varying as u16, 0);
        }
        !has_missing && node.weight <= MOST_WEIGHT
    }

    /// Includes a column in the search, and returns whether it varies.
    #[inline]
    pub fn draw(&mut self, feature: u32) -> bool {
        let (group, bit) =
            (&mut self.groups[feature as usize / LANES], 1 << (feature as usize % LANES));
        group.drawn |= bit & group.varying;
        group.varying & bit != 0
    }

    /// Makes the whole draw, for a table of at most 64 columns.
    #[inline]
    pub fn pick(&mut self, draw: Draw) {
        let varying =
            self.groups.iter().rfold(0, |all, group| all << LANES | u64::from(group.varying));
        let drawn = draw.pick(varying, |feature| feature as u32);
        for (first, group) in (0..).step_by(LANES).zip(&mut self.groups) {
            group.drawn = (drawn >> first) as u16;
        }
    }

    /// Calls `found` with each cut that may be the best, in order of column, and the rows on its left.
    #[inline(always)]
    pub fn search<S: Simd>(
        &mut self,
        simd: S,
        table: &Table,
        node: &Targets,
        limits: LeafLimits,
        mut found: impl FnMut(Cut, u32),
    ) {
        let n_rows = node.rows.len().min(MOST_ROWS);
        let mut best = f32x16::splat(simd, -1.0);
        for group in self.groups.iter_mut().filter(|group| group.drawn != 0) {
            best = best.max(group.score(simd, node, limits));
        }
        let best = best.reduce_max();
        let floor = best - node.loss as f32 / node.weight as f32 * ROUNDING;
        // Tied columns mostly part the rows alike, and then have the same merit.
        let (mut scored, mut merit) = (0, 0.0);
        for (first, group) in
            (0..).step_by(LANES).zip(&self.groups).filter(|(_, group)| group.drawn != 0)
        {
            let mut winners = u32x16::splat(simd, 0);
            for (row, gains) in group.gains[..n_rows].iter().enumerate() {
                let may_win = f32x16::from_slice(simd, gains).simd_ge(floor.max(-0.5));
                winners = may_win.select(winners | (1 << row), winners);
            }
            for lane in set_bits(winners.simd_gt(0).to_bitmask()) {
                let (feature, mut rows) = (first + lane, winners[lane]);
                while rows != 0 {
                    let row = rows.trailing_zeros() as usize % MOST_ROWS;
                    let (lower, left) = (group.ranks[row][lane], group.left_rows[row][lane]);
                    // The next rank up, with its row in the low bits.
                    let mut upper = u64::MAX;
                    for (other, ranks) in group.ranks[..n_rows].iter().enumerate() {
                        upper = upper.min(
                            u64::from(ranks[lane].wrapping_sub(lower + 1)) << 32 | other as u64,
                        );
                        rows &= !(u32::from(ranks[lane] == lower) << other);
                    }
                    let bipartition =
                        if left & 1 == 1 { left } else { !left & ((1 << n_rows) - 1) };
                    if bipartition != scored {
                        let sides = node.sides(&ROW_BITS[..n_rows], |bit| left & bit != 0);
                        (scored, merit) = (bipartition, node.merit(&sides));
                    }
                    // The table has these in fewer cache lines than the lists of distinct values do.
                    let value = |row: usize| table.value(node.rows[row] as usize, feature);
                    let gap = Gap { lower: value(row), upper: value(upper as u32 as usize) };
                    found(Cut::new(merit, feature as u32, gap, None), left);
                }
            }
        }
    }
}

pub const ROW_BITS: [u32; MOST_ROWS] = {
    let (mut bits, mut row) = ([0; MOST_ROWS], 0);
    while row < MOST_ROWS {
        (bits[row], row) = (1 << row, row + 1);
    }
    bits
};

impl Group {
    /// Scores every cut, and returns each column's best. One that is not allowed gets -1.
    #[inline(always)]
    fn score<S: Simd>(&mut self, simd: S, node: &Targets, limits: LeafLimits) -> f32x16<S> {
        let (n_rows, weight) = (node.rows.len().min(MOST_ROWS), node.weight as f32);
        // One sum then has both the count and the rows on the left.
        let mut tags = ROW_BITS;
        tags.iter_mut().zip(&node.counts).for_each(|(tag, count)| *tag |= count << MOST_ROWS);
        let (ranks, zero) = (&self.ranks[..n_rows], u32x16::splat(simd, 0));
        let is_drawn = fearless_simd::mask32x16::from_bitmask(simd, self.drawn.into());
        let mut best = f32x16::splat(simd, -1.0);
        for (row, cut) in ranks.iter().enumerate() {
            let cut = u32x16::from_slice(simd, cut);
            let (mut left, mut imbalance) = (zero, f32x16::splat(simd, 0.0));
            if node.classes.is_empty() {
                let mut sum = zero;
                for ((ranks, &tag), &term) in ranks.iter().zip(&tags).zip(&node.coarse_deviations) {
                    let is_left = cut.simd_ge(u32x16::from_slice(simd, ranks));
                    (left, sum) = (add_left(left, is_left, tag), add_left(sum, is_left, term));
                }
                let excess = as_float(sum) - as_float(left >> MOST_ROWS as u32) * node.coarse_mean;
                imbalance = excess * excess;
            } else if node.by_entropy() {
                let mut counts = [imbalance; MOST_ROWS];
                for (class, count) in node.classes.iter().zip(&mut counts) {
                    let mut own = zero;
                    for (ranks, &tag) in ranks[class.rows()].iter().zip(&tags[class.rows()]) {
                        own = add_left(own, cut.simd_ge(u32x16::from_slice(simd, ranks)), tag);
                    }
                    (left, *count) = (left + own, as_float(own >> MOST_ROWS as u32));
                }
                let (side, mut gain) =
                    (as_float(left >> MOST_ROWS as u32), imbalance + node.loss as f32);
                for (class, &own) in node.classes.iter().zip(&counts) {
                    let rest = -own + class.weight as f32;
                    gain -= bits(own, own, side) + bits(rest, rest, -side + weight);
                }
                // In the units that the others have at this point.
                imbalance = gain.max(0.0) * side * (-side + weight) / weight;
            } else {
                // With c of a class's C on the left, and L of W in all, D is c - L C / W.
                let (mut squares, mut products, mut class_squares) = (imbalance, imbalance, 0.0);
                for class in &node.classes {
                    let mut own = zero;
                    for (ranks, &tag) in ranks[class.rows()].iter().zip(&tags[class.rows()]) {
                        own = add_left(own, cut.simd_ge(u32x16::from_slice(simd, ranks)), tag);
                    }
                    left += own;
                    let (own, class_weight) =
                        (as_float(own >> MOST_ROWS as u32), class.weight as f32);
                    (squares, products) = (squares + own * own, products + own * class_weight);
                    class_squares += class_weight * class_weight;
                }
                let share = as_float(left >> MOST_ROWS as u32) / weight;
                imbalance = (squares + share * (share * class_squares - products * 2.0)).max(0.0);
            }
            let (left_weight, left_rows) =
                (left >> MOST_ROWS as u32, left & ((1 << MOST_ROWS) - 1));
            let right_weight = u32x16::splat(simd, node.weight) - left_weight;
            let mut is_allowed = is_drawn & left_weight.min(right_weight).simd_ge(limits.weight);
            if limits.rows > 1 {
                let n_left = left_rows.count_ones();
                is_allowed &=
                    n_left.simd_ge(limits.rows) & n_left.simd_le(n_rows as u32 - limits.rows);
            }
            let gains = imbalance / (as_float(left_weight) * as_float(right_weight));
            let gains = is_allowed.select(gains, f32x16::splat(simd, -1.0));
            gains.store_slice(&mut self.gains[row]);
            left_rows.store_slice(&mut self.left_rows[row]);
            best = best.max(gains);
        }
        best
    }
}
