//! The ranges that keep predictions monotonic across the whole tree.
//!
//! A node's values are a single quantity, or two probabilities of which the second is the
//! one constrained. Either way, the last value is the one that must lie in the range.

use crate::criterion::{Criterion, Summary};

/// Shares a range between the children of a constrained split, midway between their values.
pub fn divide<C: Criterion>(
    criterion: &C,
    [lowest, highest]: [f64; 2],
    is_rising: bool,
    children: [&Summary<C::Detail>; 2],
) -> [[f64; 2]; 2] {
    let mut values = Vec::new();
    let [left, right] = children.map(|child| {
        criterion.push_value(child, &mut values);
        values[values.len() - 1]
    });
    let middle = left.midpoint(right).clamp(lowest, highest);
    let (below, above) = ([lowest, middle], [middle, highest]);
    if is_rising { [below, above] } else { [above, below] }
}

pub fn clip(values: &mut [f64], [lowest, highest]: [f64; 2]) {
    let last = values.len() - 1;
    let clipped = values[last].clamp(lowest, highest);
    // The first probability is always derived, so that it is monotonic to the last bit too.
    values[0] = 1.0 - clipped;
    values[last] = clipped;
}

/// Appends the rows of each class, if `values` are their shares, which clipping would hide.
pub fn keep_counts(values: &[f64], n_rows: usize, counts: &mut Vec<u32>) {
    if let [first, second] = *values {
        counts.extend([first, second].map(|share| (share * n_rows as f64).round() as u32));
    }
}
