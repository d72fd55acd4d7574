//! Rows grouped by the leaf that they reach, and what their targets come to in each.

use crate::error::{Result, require};
use crate::params::RELATIVE_TOLERANCE;
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::memory;

/// An item for each row, with the leaves in pre-order, so that every node's are together.
pub struct ByLeaf<T> {
    pub items: Vec<T>,
    /// Where each node's items start, and then where the last end.
    pub starts: Vec<usize>,
}

impl<T: Copy + Default> ByLeaf<T> {
    /// Each of the `rows` is a leaf's number among the `n_nodes`, and an item.
    pub fn new(n_nodes: usize, rows: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; n_nodes + 2];
        rows.clone().for_each(|(leaf, _)| starts[leaf + 2] += 1);
        (1..starts.len()).for_each(|id| starts[id] += starts[id - 1]);
        memory::ensure(starts[n_nodes + 1] * size_of::<T>(), "grouping the rows by leaf");
        let mut items = vec![T::default(); starts[n_nodes + 1]];
        // Filling a leaf moves its entry on to where the next one starts.
        rows.for_each(|(leaf, item)| {
            items[starts[leaf + 1]] = item;
            starts[leaf + 1] += 1;
        });
        starts.pop();
        Self { items, starts }
    }

    fn of(&mut self, leaf: usize) -> &mut [T] {
        &mut self.items[self.starts[leaf]..self.starts[leaf + 1]]
    }
}

/// Each row's leaf, its number and its weight. A row of no weight counts for nothing.
pub struct Outcomes<'a> {
    n_nodes: usize,
    leaves: &'a [isize],
    values: &'a [f64],
    weights: Option<&'a [f64]>,
}

impl<'a> Outcomes<'a> {
    pub fn new(
        n_nodes: usize,
        leaves: &'a [isize],
        values: &'a [f64],
        weights: Option<&'a [f64]>,
    ) -> Result<Self> {
        require!(
            values.len() == leaves.len() && weights.is_none_or(|it| it.len() == leaves.len()),
            "each row needs a leaf, a value and a weight"
        );
        Ok(Self { n_nodes, leaves, values, weights })
    }

    #[inline]
    fn rows(&self) -> impl Iterator<Item = (usize, (f64, f64))> + Clone {
        let weight = |row: usize| self.weights.map_or(1.0, |weights| weights[row]);
        let rows = self.leaves.iter().zip(self.values).enumerate();
        rows.map(move |(row, (&leaf, &value))| (leaf as usize, (value, weight(row))))
            .filter(|(_, (_, weight))| *weight > 0.0)
    }

    /// For each node, with w a row's weight and d its value less the node's entry in `centres`:
    /// the number of rows, and the sums of w, w², w d and w d².
    pub fn sums(&self, centres: &[f64]) -> Vec<[f64; 5]> {
        let mut sums = vec![[0.0; 5]; self.n_nodes];
        self.rows().for_each(|(leaf, (value, weight))| {
            let deviation = value - centres[leaf];
            let weighted = weight * deviation;
            let terms = [1.0, weight, weight * weight, weighted, weighted * deviation];
            sums[leaf].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        });
        sums
    }

    /// Replaces each node's equal part of `shares` with those quantiles of its values, or with
    /// NaN if it has none. A quantile that falls between two values is midway between them.
    pub fn quantiles(&self, shares: &mut [f64]) {
        let by_node = shares.chunks_mut((shares.len() / self.n_nodes).max(1)).enumerate();
        if self.weights.is_some() {
            let mut grouped = ByLeaf::new(self.n_nodes, self.rows());
            for (leaf, shares) in by_node {
                let rows = grouped.of(leaf);
                shares.iter_mut().for_each(|share| *share = weighted_quantile(rows, *share));
            }
            return;
        }
        let values = self.leaves.iter().map(|&leaf| leaf as usize).zip(self.values.iter().copied());
        let (mut grouped, mut near) = (ByLeaf::new(self.n_nodes, values), Vec::new());
        for (leaf, shares) in by_node {
            let values = grouped.of(leaf);
            shares.iter_mut().for_each(|share| *share = quantile(values, *share, &mut near));
        }
    }
}

fn quantile<'a>(mut values: &'a mut [f64], share: f64, near: &'a mut Vec<f64>) -> f64 {
    checkpoint_if_long(values.len());
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let [lower, upper] = [1.0 - RELATIVE_TOLERANCE, 1.0 + RELATIVE_TOLERANCE]
        .map(|slack| ((share * slack * values.len() as f64) as usize).min(last));
    let mut skipped = 0;
    if let Some(n_below) = narrow_down(values, share, near)
        && (n_below <= lower && upper < n_below + near.len())
    {
        (values, skipped) = (near, n_below);
    }
    let (below, &mut found, _) = values.select_nth_unstable_by(upper - skipped, f64::total_cmp);
    if lower == upper {
        found
    } else {
        found.midpoint(below.iter().copied().fold(f64::MIN, f64::max))
    }
}

/// Lists the values that a sample says are `near` a quantile, and counts those below them. That
/// one pass is quicker than selecting among very many.
fn narrow_down(values: &[f64], share: f64, near: &mut Vec<f64>) -> Option<usize> {
    const SAMPLED: usize = 512;
    let step = Some(values.len() / SAMPLED).filter(|&step| step >= 8)?;
    let mut sample = Vec::from_iter(values.iter().copied().step_by(step).take(SAMPLED));
    sample.sort_unstable_by(f64::total_cmp);
    let reach = 3.0 * (share * (1.0 - share) / SAMPLED as f64).sqrt();
    let [lowest, highest] = [share - reach, share + reach]
        .map(|share| sample[((share * SAMPLED as f64) as usize).min(SAMPLED - 1)]);
    near.resize(values.len(), 0.0);
    let (mut n_below, mut n_near) = (0, 0);
    for &value in values {
        near[n_near] = value;
        n_below += usize::from(value < lowest);
        n_near += usize::from((lowest <= value) & (value <= highest));
    }
    near.truncate(n_near);
    Some(n_below)
}

fn weighted_quantile(mut rows: &mut [(f64, f64)], share: f64) -> f64 {
    checkpoint_if_long(rows.len());
    let weight = |rows: &[(f64, f64)]| rows.iter().map(|(_, weight)| weight).sum::<f64>();
    let (mut wanted, mut previous) = (share * weight(rows), None);
    let slack = wanted * RELATIVE_TOLERANCE;
    // Each round keeps the half in which the running weight passes what is wanted.
    while !rows.is_empty() {
        let (below, &mut (value, own), above) =
            rows.select_nth_unstable_by(rows.len() / 2, |a, b| a.0.total_cmp(&b.0));
        let before = weight(below);
        if before > wanted + slack && !below.is_empty() {
            rows = below;
        } else if before + own <= wanted + slack && !above.is_empty() {
            (rows, wanted, previous) = (above, wanted - before - own, Some(value));
        } else {
            let previous = below.iter().map(|row| row.0).chain(previous).reduce(f64::max);
            let neighbour = previous.filter(|_| before >= wanted - slack);
            return neighbour.map_or(value, |neighbour| neighbour.midpoint(value));
        }
    }
    f64::NAN
}
