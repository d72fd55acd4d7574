//! Drawing and scoring a random cut for each of a large node's columns in turn.

use super::narrow_columns::NarrowColumns;
use super::random::{Drawn, divide_at, draw_cut};
use super::targets::Targets;
use super::{Columns, Counted, Division, Node, winner};
use crate::params::GAIN_TOLERANCE;
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::simd::{MOST_LANES, vectorized_if_long};
use crate::split::{Cut, Draw, Gap, Values};
use crate::tree::Side;

/// Columns are read together if they come to no more values than this, or to a small share of the table.
const VALUES_TOGETHER: usize = 1 << 18;

#[derive(Default)]
pub struct InTurn {
    /// One for each thread that shares the node.
    shares: Vec<Share>,
}

/// The search of some of the drawn columns.
#[derive(Default)]
struct Share {
    cuts: Vec<Drawn>,
    constants: Vec<u32>,
    /// The node's values in the columns that were read last.
    values: [Vec<f64>; MOST_LANES],
    /// The best cut so far, and its column's values.
    best: Option<Cut>,
    kept: Vec<f64>,
}

impl InTurn {
    #[inline(never)]
    pub fn divide(
        &mut self,
        search: (&Columns, &NarrowColumns, Draw),
        node: &mut Node,
        rows: &mut [Counted],
    ) -> Option<Division> {
        let ((columns, copy, draw), shares) = (search, &mut self.shares);
        shares.resize_with(shares.len().max(node.workers.threads()), Share::default);
        for share in &mut *shares {
            share.cuts.clear();
            share.best = None;
        }
        if node.draw_at_once(columns, draw) {
            let (features, n_threads) = (&mut node.drawn, node.workers.threads());
            features.sort_unstable();
            let together = (VALUES_TOGETHER / rows.len()).max(draw.n_features / (4 * n_threads));
            let parts = features.chunks(features.len().div_ceil(n_threads).max(1));
            node.workers.for_each(parts.zip(&mut *shares), |(features, share)| {
                for features in features.chunks(together.clamp(1, MOST_LANES)) {
                    share.search_together(search, &node.targets, features);
                }
            });
            let constants = shares.iter_mut().flat_map(|share| share.constants.drain(..));
            constants.for_each(|feature| _ = node.constants.add(feature));
        }
        let (share, others) = shares.split_first_mut()?;
        others.iter_mut().for_each(|other| share.absorb(other));
        if share.cuts.is_empty() && node.levels.is_empty() {
            node.draw_columns(columns, draw, |targets, feature| {
                copy.read(&columns.table, feature, &targets.rows, &mut share.values[0]);
                share.search(search, targets, feature, 0)
            });
        }

        let Share { cuts, best, kept, .. } = share;
        let floor = best.map_or(0.0, |cut| cut.merit) - node.targets.loss * GAIN_TOLERANCE;
        cuts.retain(|(cut, _)| cut.merit > floor);
        let needs_gaps = copy.needs_gaps(cuts.len());
        let mut kept_feature = best.map(|cut| cut.feature);
        let mut recall = |feature: u32, kept: &mut Vec<f64>| {
            if kept_feature.replace(feature) != Some(feature) {
                copy.read(&columns.table, feature, &node.targets.rows, kept);
            }
        };
        for (cut, (threshold, _)) in cuts.iter_mut() {
            if needs_gaps || !cut.gap.is_finite() || threshold.value == f64::INFINITY {
                recall(cut.feature, kept);
                cut.gap = Values { listed: kept, n_zeros: 0 }.gap_around(threshold.value);
            }
        }
        let leader = winner(cuts, &node.targets, columns, draw);
        leader.inspect(|(cut, _)| recall(cut.feature, kept));
        if let Some(division) = node.divide_by_levels(leader, columns, draw, rows) {
            return Some(division);
        }
        let (cut, (threshold, _)) = leader?;
        Some(divide_at(cut, threshold, node, rows, kept, |value| value))
    }
}

impl Share {
    /// Reads these `features` from the table in one pass, and searches them.
    fn search_together(
        &mut self,
        search @ (columns, ..): (&Columns, &NarrowColumns, Draw),
        node: &Targets,
        features: &[u32],
    ) {
        checkpoint_if_long(node.rows.len());
        columns.table.read_columns(features, &node.rows, &mut self.values[..features.len()]);
        for (position, &feature) in features.iter().enumerate() {
            if !self.search(search, node, feature, position) {
                self.constants.push(feature);
            }
        }
    }

    /// Adds the cut of the column that was read to this `position`. Returns whether it varies.
    fn search(
        &mut self,
        (columns, _, draw): (&Columns, &NarrowColumns, Draw),
        node: &Targets,
        feature: u32,
        position: usize,
    ) -> bool {
        let values = &mut self.values[position];
        let extremes = Values { listed: values, n_zeros: 0 }.extremes();
        let Some((cut, threshold)) = draw_cut(extremes, feature, draw) else { return false };
        let (highest, missing_goes_left) = (threshold.value, threshold.missing == Side::Left);
        let sides = vectorized_if_long(
            values.len(),
            #[inline(always)]
            || match missing_goes_left & extremes.has_missing {
                true => node.sides(values, move |value| (value <= highest) | value.is_nan()),
                false => node.sides(values, move |value| value <= highest),
            },
        );
        let (merit, [lower, upper]) = (columns.limits.merit(node, &sides), extremes.all);
        let cut = Cut { merit, gap: Gap { lower, upper }, ..cut };
        self.cuts.push((cut, (threshold, 0)));
        if self.best.is_none_or(|best| merit > best.merit) {
            std::mem::swap(values, &mut self.kept);
            self.best = Some(cut);
        }
        true
    }

    fn absorb(&mut self, other: &mut Self) {
        self.cuts.append(&mut other.cuts);
        if other.best.map(|cut| cut.merit) > self.best.map(|cut| cut.merit) {
            std::mem::swap(&mut self.kept, &mut other.kept);
            self.best = other.best;
        }
    }
}
