//! Asking all columns at once whether one of their cuts makes a given bipartition of a few rows.

use fearless_simd::{Level, dispatch, f64x8, mask32x16, prelude::*, u32x16};

use super::RowSet;
use super::values::{ColumnSet, LANES, Values};
use crate::runtime::simd::set_bits;

/// What is known of one group of columns in a node.
#[derive(Clone, Default)]
pub struct GroupRecord {
    /// The columns that are being searched, apart from those that need scans.
    pub asked: ColumnSet,
    /// Those that only a scan can judge, as when one has an infinity or a constraint.
    pub need_scans: ColumnSet,
    /// Those that make any of the bipartitions so far, and those that make several.
    pub make_any: ColumnSet,
    pub make_several: ColumnSet,
    /// For the last that each makes: its number, the values either side, and its margin. That is
    /// zero if it only sets missing rows apart.
    pub numbers: [u32; LANES],
    pub lowers: [f64; LANES],
    pub uppers: [f64; LANES],
    pub margins: [f64; LANES],
}

/// Notes which columns part the rows into these two `sides`. Returns the widest margin, if any do.
#[inline]
pub fn note(
    values: &Values,
    sides: [RowSet; 2],
    number: u32,
    groups: &mut [GroupRecord],
) -> Option<f64> {
    Some(dispatch!(Level::new(), simd => note_with(simd, values, sides, number, groups)))
        .filter(|&widest| widest >= 0.0)
}

#[inline(always)]
fn note_with<S: Simd>(
    simd: S,
    values: &Values,
    sides: [RowSet; 2],
    number: u32,
    groups: &mut [GroupRecord],
) -> f64 {
    let (mut widest, zero) = (f64x8::splat(simd, -1.0), f64x8::splat(simd, 0.0));
    for (group, (record, columns)) in groups.iter_mut().zip(&values.groups).enumerate() {
        if record.asked == 0 {
            continue;
        }
        let [[one_lowest, one_highest], [other_lowest, other_highest]] =
            [extremes(simd, values, group, sides[0]), extremes(simd, values, group, sides[1])];
        // Missing rows all go one way.
        let missing = u32x16::load_array_ref(simd, &columns.missing);
        let are_parted = (missing & sides[0]).simd_ne(0) & (missing & sides[1]).simd_ne(0);
        let (mut made, could_make) = (0, u64::from(record.asked) & !are_parted.to_bitmask());
        for half in 0..2 {
            let lanes = half * LANES / 2..(half + 1) * LANES / 2;
            // A column makes the bipartition if the two sides' ranges do not meet.
            let lower = one_highest[half].min(other_highest[half]);
            let upper = one_lowest[half].max(other_lowest[half]);
            // A side that has only missing rows leaves an infinite gap.
            let gap = upper - lower;
            let is_made =
                gap.simd_gt(0.0) & SimdMask::from_bitmask(simd, could_make >> lanes.start);
            let inverse_range = f64x8::from_slice(simd, &columns.inverse_ranges[lanes.clone()]);
            let margin = gap.is_finite().select(gap * inverse_range, zero);
            widest = is_made.select(margin.max(widest), widest);
            made |= is_made.to_bitmask() << lanes.start;
            let GroupRecord { lowers, uppers, margins, .. } = record;
            for (noted, new) in [(lowers, lower), (uppers, upper), (margins, margin)] {
                let noted = &mut noted[lanes.clone()];
                is_made.select(new, f64x8::from_slice(simd, noted)).store_slice(noted);
            }
        }
        let numbers = u32x16::load_array_ref(simd, &record.numbers);
        let is_made = mask32x16::from_bitmask(simd, made);
        is_made.select(u32x16::splat(simd, number), numbers).store_array(&mut record.numbers);
        record.make_several |= record.make_any & made as ColumnSet;
        record.make_any |= made as ColumnSet;
    }
    widest.reduce_max()
}

/// The lowest and the highest value that is present in these rows, for each column of a group.
#[inline(always)]
fn extremes<S: Simd>(simd: S, values: &Values, group: usize, rows: RowSet) -> [[f64x8<S>; 2]; 2] {
    let mut lowest = [f64x8::splat(simd, f64::INFINITY); 2];
    let mut highest = [f64x8::splat(simd, f64::NEG_INFINITY); 2];
    for row in set_bits(rows) {
        for (half, value) in values.vectors(simd, row, group).into_iter().enumerate() {
            lowest[half] = lowest[half].min_precise(value);
            highest[half] = highest[half].max_precise(value);
        }
    }
    [lowest, highest]
}
