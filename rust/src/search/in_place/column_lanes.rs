//! Drawing and scoring a random cut for many of a node's columns at once, one to a vector lane.

use std::ops::Range;

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::block::{Block, GROUP, Line};
use super::gains::{GiniSums, poisson_gain, squared_error_gain};
use super::narrow_columns::NarrowColumns;
use super::random::{Drawn, draw_cut};
use super::targets::{Loss, Targets};
use super::{Columns, LeafLimits};
use crate::data::ColumnStatistics;
use crate::params::GAIN_TOLERANCE;
use crate::runtime::simd::{apart_if_long, set_bits};
use crate::split::{CLEARLY_NARROWER, Cut, Draw, Extremes, Gap, threshold_between, threshold_lots};
use crate::tree::{Side, Threshold};

/// What is known of one group of the block's columns, in one node. Each `u8` has a bit for a lane.
#[derive(Clone, Default)]
pub struct Group {
    lowest: [f64; GROUP],
    highest: [f64; GROUP],
    thresholds: [f64; GROUP],
    merits: [f64; GROUP],
    /// A value on either side of each threshold, and the margin between them. They are its
    /// neighbours only if the cut [needs](NarrowColumns::needs_gaps) them to be.
    gaps: [[f64; GROUP]; 3],
    has_missing: u8,
    missing_goes_left: u8,
    pub varying: u8,
    pub drawn: u8,
}

/// One node's search. In its methods, `MISSING` says whether the table has missing values.
#[derive(Default)]
pub struct ColumnLanes {
    pub groups: Vec<Group>,
    /// Where each of the node's rows lies in the block.
    pub places: Vec<u32>,
    /// For each class, its weight on the left of one group's thresholds.
    left_counts: Vec<[f64; GROUP]>,
}

impl ColumnLanes {
    /// Finds every column's extremes, and which vary. Returns false if one has an infinity, which
    /// this search cannot allow for.
    #[inline(always)]
    pub fn read<S: Simd, const MISSING: bool>(&mut self, simd: S, block: &Block) -> bool {
        let mut infinite = 0;
        self.groups.resize_with(block.n_groups(), Group::default);
        for (number, group) in self.groups.iter_mut().enumerate() {
            let (none, lines) = (f64x8::splat(simd, f64::INFINITY), block.group(number));
            let (mut lowest, mut highest, mut has_missing) =
                (none, -none, mask64x8::splat(simd, false));
            // Two rows at a time halve the chain of results that wait for each other.
            let last = self.places.len() - 1;
            for first in (0..self.places.len()).step_by(2) {
                let (a, b) = (self.places[first], self.places[last.min(first + 1)]);
                let (a, b) = (lines[a as usize].load(simd), lines[b as usize].load(simd));
                if MISSING {
                    lowest = lowest.min_precise(a.min_precise(b));
                    highest = highest.max_precise(a.max_precise(b));
                    has_missing |= a.is_nan() | b.is_nan();
                } else {
                    (lowest, highest) = (lowest.min(a.min(b)), highest.max(a.max(b)));
                }
            }
            let varying = lowest.simd_lt(highest) | (has_missing & lowest.simd_eq(highest));
            let exist = u8::MAX >> (GROUP - (block.features.len() - number * GROUP).min(GROUP));
            (group.lowest, group.highest) = (lowest.into(), highest.into());
            (group.varying, group.drawn) = (varying.to_bitmask() as u8 & exist, 0);
            group.has_missing = has_missing.to_bitmask() as u8;
            infinite |= (lowest.simd_eq(-none) | highest.simd_eq(none)).to_bitmask() as u8 & exist;
        }
        infinite == 0
    }

    /// Adds those of the drawn columns' cuts that may win, each with its lane.
    #[inline(always)]
    pub fn search<S: Simd, const MISSING: bool>(
        &mut self,
        simd: S,
        block: &Block,
        (columns, copy, draw): (&Columns, &NarrowColumns, Draw),
        node: &Targets,
        cuts: &mut Vec<Drawn>,
    ) {
        let Self { groups, places, left_counts } = self;
        let features_of = |number: usize| -> [u32; GROUP] {
            let features = &block.features[number * GROUP..];
            std::array::from_fn(|lane| features[lane.min(features.len() - 1)])
        };
        let none = f64x8::splat(simd, f64::NEG_INFINITY);
        let mut best = none;
        for (number, group) in groups.iter_mut().enumerate().filter(|(_, group)| group.drawn != 0) {
            group.draw_thresholds::<MISSING>(features_of(number), draw);
            let cuts = Cuts::<S, MISSING> {
                thresholds: f64x8::from_slice(simd, &group.thresholds),
                missing_goes_left: mask64x8::from_bitmask(simd, group.missing_goes_left.into()),
                is_drawn: mask64x8::from_bitmask(simd, group.drawn.into()),
                lines: block.group(number),
                places,
                node,
            };
            let merits = cuts.merits(left_counts, columns.limits);
            (group.merits, best) = (merits.into(), best.max(merits));
        }

        let (floor, mut n_tied) = (best.reduce_max() - node.loss * GAIN_TOLERANCE, 0);
        for group in groups.iter_mut() {
            group.drawn &= f64x8::from_slice(simd, &group.merits).simd_gt(floor).to_bitmask() as u8;
            n_tied += group.drawn.count_ones();
            group.gaps = [group.lowest, group.highest, [0.0; GROUP]];
        }
        let (needs_gaps, mut widest) = (copy.needs_gaps(n_tied as usize), none);
        for (number, group) in groups.iter_mut().enumerate() {
            if !needs_gaps || group.drawn == 0 {
                continue;
            }
            let thresholds = f64x8::from_slice(simd, &group.thresholds);
            let (lines, mut lower, mut upper) = (block.group(number), none, -none);
            for &place in &*places {
                let values = lines[place as usize].load(simd);
                lower = values.simd_le(thresholds).select(lower.max(values), lower);
                upper = values.simd_gt(thresholds).select(upper.min(values), upper);
            }
            let features = features_of(number);
            let scales = f64x8::from_fn(simd, |at| columns.statistics.inverse_range(features[at]));
            let margins = (upper - lower) * scales;
            let is_plain = margins.simd_ge(ColumnStatistics::TINY) & margins.simd_lt(f64::INFINITY);
            let is_tied = mask64x8::from_bitmask(simd, group.drawn.into());
            widest = (is_tied & is_plain).select(widest.max(margins), widest);
            group.gaps = [lower.into(), upper.into(), margins.into()];
        }
        let narrow = widest.reduce_max() * CLEARLY_NARROWER;
        for (first, group) in (0..).step_by(GROUP).zip(&*groups) {
            let losers = f64x8::from_slice(simd, &group.gaps[2]).simd_lt(narrow).to_bitmask();
            for lane in set_bits(u64::from(group.drawn) & !losers) {
                cuts.push(group.cut(block.features[first + lane], first + lane));
            }
        }
    }
}

impl Group {
    #[inline(always)]
    fn draw_thresholds<const MISSING: bool>(&mut self, features: [u32; GROUP], draw: Draw) {
        for (lane, feature) in features.into_iter().enumerate() {
            let (_, share) = threshold_lots(draw.random.for_feature(feature));
            self.thresholds[lane] = threshold_between(self.lowest[lane], self.highest[lane], share);
        }
        self.missing_goes_left = 0;
        for lane in set_bits(if MISSING { self.drawn & self.has_missing } else { 0 }) {
            let range = [self.lowest[lane], self.highest[lane]];
            let extremes = Extremes { finite: range, all: range, has_missing: true };
            if let Some((_, threshold)) = draw_cut(extremes, features[lane], draw) {
                self.thresholds[lane] = threshold.value;
                self.missing_goes_left |= u8::from(threshold.missing == Side::Left) << lane;
            }
        }
    }

    #[inline(always)]
    fn cut(&self, feature: u32, lane: usize) -> Drawn {
        let at = lane % GROUP;
        let missing = Side::right_if(self.missing_goes_left >> at & 1 == 0);
        let threshold = Threshold { value: self.thresholds[at], missing };
        let gap = match threshold.value {
            f64::INFINITY => Gap::ABOVE_ALL,
            _ => Gap { lower: self.gaps[0][at], upper: self.gaps[1][at] },
        };
        let missing = (self.has_missing >> at & 1 == 1).then_some(missing);
        (Cut::new(self.merits[at], feature, gap, missing), (threshold, lane))
    }
}

/// A cut for each column of a group.
struct Cuts<'a, S: Simd, const MISSING: bool> {
    thresholds: f64x8<S>,
    missing_goes_left: mask64x8<S>,
    is_drawn: mask64x8<S>,
    lines: &'a [Line],
    places: &'a [u32],
    node: &'a Targets,
}

impl<S: Simd, const MISSING: bool> Cuts<'_, S, MISSING> {
    /// Sums the `terms` of these `rows` on each side. Unless there are real weights, the right has
    /// what the left leaves of the `totals`.
    #[inline(always)]
    fn sum_sides<const N: usize>(
        &self,
        rows: Range<usize>,
        terms: impl Iterator<Item = [f64; N]>,
        totals: [f64; N],
    ) -> [[f64x8<S>; 2]; N] {
        let simd = self.thresholds.simd;
        apart_if_long(
            simd,
            rows.len(),
            #[inline(always)]
            move || {
                let zero = f64x8::splat(simd, 0.0);
                let (mut sums, rows) = ([[zero; 2]; N], self.places[rows].iter().zip(terms));
                if self.node.has_real_weights {
                    for (&place, terms) in rows {
                        let is_left = self.is_left(place);
                        for ([left, right], term) in sums.iter_mut().zip(terms) {
                            *left += is_left.select(f64x8::splat(simd, term), zero);
                            *right += is_left.select(zero, f64x8::splat(simd, term));
                        }
                    }
                    return sums;
                }
                for (&place, terms) in rows {
                    let is_left = self.is_left(place);
                    for ([left, _], term) in sums.iter_mut().zip(terms) {
                        *left += is_left.select(f64x8::splat(simd, term), zero);
                    }
                }
                for ([left, right], total) in sums.iter_mut().zip(totals) {
                    *right = f64x8::splat(simd, total) - *left;
                }
                sums
            },
        )
    }

    #[inline(always)]
    fn is_left(&self, place: u32) -> mask64x8<S> {
        let values = self.lines[place as usize].load(self.thresholds.simd);
        let is_left = values.simd_le(self.thresholds);
        if MISSING { is_left | (values.is_nan() & self.missing_goes_left) } else { is_left }
    }

    /// Whether each side has this many of the node's first `n_rows`.
    #[inline(always)]
    fn have_each(&self, fewest: u32, n_rows: usize) -> mask64x8<S> {
        let [[left, right]] = self.sum_sides(0..n_rows, std::iter::repeat([1.0]), [n_rows as f64]);
        left.min(right).simd_ge(f64::from(fewest))
    }

    /// [`LeafLimits::merit`] in each lane that was drawn, and minus infinity in the others.
    #[inline(always)]
    fn merits(&self, left_counts: &mut Vec<[f64; GROUP]>, limits: LeafLimits) -> f64x8<S> {
        let (simd, node, n_rows) = (self.thresholds.simd, self.node, self.places.len());
        let (mut gains, mut is_allowed) = (f64x8::splat(simd, 0.0), self.is_drawn);
        let [left, right] = if node.classes.is_empty() {
            let terms = node.masses.iter().zip(&node.deviations).map(|(&a, &b)| [a, b]);
            let [masses, sums] =
                self.sum_sides(0..n_rows, terms, [node.mass, node.total_deviation]);
            if node.kind == Loss::Poisson {
                for lane in 0..GROUP {
                    let [masses, sums] =
                        [masses, sums].map(|[left, right]| [left[lane], right[lane]]);
                    gains[lane] = poisson_gain(masses, sums, node.scaled_mean);
                }
                if node.n_sufficient < n_rows {
                    is_allowed &= self.have_each(1, node.n_sufficient);
                }
            } else {
                gains = squared_error_gain(masses, sums);
            }
            masses
        } else {
            left_counts.clear();
            let mut sums = GiniSums::new(gains);
            for class in &node.classes {
                let terms = node.masses[class.rows()].iter().map(|&term| [term]);
                let [masses] = self.sum_sides(class.rows(), terms, [class.mass]);
                sums.add(masses);
                if node.by_entropy() {
                    left_counts.push(masses[0].into());
                }
            }
            if node.by_entropy() {
                for lane in set_bits(self.is_drawn.to_bitmask()) {
                    let counts = left_counts.iter().map(|counts| counts[lane] as u32);
                    gains[lane] = node.class_sides(0, counts).gain;
                }
            } else {
                gains = sums.gain(f64x8::splat(simd, node.loss));
            }
            sums.masses
        };
        is_allowed &= left.min(right).simd_ge(f64::from(limits.weight));
        if limits.rows > 1 {
            is_allowed &= self.have_each(limits.rows, n_rows);
        }
        let evenness = (left.min(right) * node.mass.recip() - 1.0) * node.loss;
        let merits = gains.simd_ge(node.loss * GAIN_TOLERANCE).select(gains, evenness);
        is_allowed.select(merits, f64x8::splat(simd, f64::NEG_INFINITY))
    }
}
