//! One pass over a tree for a block of rows, each in its own vector lane.

use std::array::from_fn;
use std::ops::Range;

use super::UsedFeatures;
use crate::data::Table;
use crate::runtime::interrupt::checkpoint;
use crate::runtime::simd::vectorized;
use crate::tree::{Side, Tree};

pub const LANES: usize = 32;
/// Enough for a few rows, which would otherwise pay for the empty lanes.
pub const FEW_LANES: usize = 8;
/// A bit for each lane.
type Mask = u32;

/// What one feature's splits on the path so far let through: a share of the training weight
/// (z in the [module's formula](super)), and some of the rows being explained (o).
#[derive(Clone, Copy)]
struct Passage {
    share: f64,
    rows: Mask,
}

enum Step {
    Enter { id: usize, slot: usize, edge: Passage },
    Leave { slot: usize, before: Passage },
}

/// The most that a walk takes, apart from its credits.
pub fn memory(tree: &Tree, n_points: usize) -> usize {
    (tree.depth() + 1) * n_points * (tree.values_per_node() + 1) * size_of::<[f64; LANES]>()
}

pub struct Walk<'a, const N: usize> {
    tree: &'a Tree,
    used: &'a UsedFeatures,
    /// Each point of integration, and its weight.
    points: &'a [(f64, f64)],
    /// For each used feature.
    passages: Vec<Passage>,
    /// For each depth and point: the product of every feature's f.
    products: Vec<[f64; N]>,
    /// Where each node on the path starts in `values`. A node has sums only for the values that
    /// some leaf below it has, since most branches of a deep tree hold few of the classes.
    branches: Vec<usize>,
    /// The value that each sum is for.
    values: Vec<usize>,
    /// For each of those and each point: the sum over the leaves below of value × product.
    sums: Vec<[f64; N]>,
    /// For each used feature and value.
    credits: Vec<[f64; N]>,
    /// For each point: what the edge being climbed does to a sum's credit.
    changes: Vec<[f64; N]>,
    /// For each value: where it was last placed in `values`, which may be out of date.
    places: Vec<usize>,
    steps: Vec<Step>,
}

impl<'a, const N: usize> Walk<'a, N> {
    pub(super) fn new(tree: &'a Tree, used: &'a UsedFeatures, points: &'a [(f64, f64)]) -> Self {
        let (n_used, width) = (used.features.len(), tree.values_per_node());
        Self {
            tree,
            used,
            points,
            passages: vec![Passage { share: 1.0, rows: Mask::MAX }; n_used],
            products: vec![[1.0; N]; (tree.depth() + 1) * points.len()],
            branches: Vec::new(),
            values: Vec::new(),
            sums: Vec::new(),
            credits: vec![[0.0; N]; n_used * width],
            changes: vec![[0.0; N]; points.len()],
            places: vec![0; width],
            steps: Vec::new(),
        }
    }

    /// Adds `scale` times their SHAP values to the `output` of the rows from `first_row` on.
    pub fn explain(mut self, table: &Table, first_row: usize, scale: f64, output: &mut [f64]) {
        let width = self.tree.values_per_node();
        let row_width = table.n_columns() * width;
        for (first, output) in (first_row..).step_by(N).zip(output.chunks_mut(N * row_width)) {
            self.find_credits(table, first..first + output.len() / row_width);
            for (lane, row) in output.chunks_mut(row_width).enumerate() {
                for (feature, credits) in self.used.features.iter().zip(self.credits.chunks(width))
                {
                    let values = row[feature * width..].iter_mut().zip(credits);
                    values.for_each(|(value, credit)| *value += scale * credit[lane]);
                }
            }
        }
    }

    fn find_credits(&mut self, table: &Table, rows: Range<usize>) {
        checkpoint();
        self.credits.fill([0.0; N]);
        self.branches.clear();
        self.values.clear();
        self.sums.clear();
        self.visit(0, 0, table, rows.clone());
        let mut depth = 0;
        vectorized!(while let Some(step) = self.steps.pop() {
            match step {
                Step::Enter { id, slot, edge } => {
                    if id % 512 == 0 {
                        checkpoint();
                    }
                    let before = self.passages[slot];
                    let after =
                        Passage { share: before.share * edge.share, rows: before.rows & edge.rows };
                    (self.passages[slot], depth) = (after, depth + 1);
                    self.descend(depth, before, after, edge.share);
                    self.steps.push(Step::Leave { slot, before });
                    self.visit(id, depth, table, rows.clone());
                }
                Step::Leave { slot, before } => {
                    self.ascend(slot, before);
                    (self.passages[slot], depth) = (before, depth - 1);
                }
            }
        });
    }

    /// Starts a node's sums, and plans the steps into its children.
    #[inline(always)]
    fn visit(&mut self, id: usize, depth: usize, table: &Table, rows: Range<usize>) {
        self.branches.push(self.values.len());
        let Some(rule) = self.tree.nodes()[id].rule() else {
            let products = &self.products[depth * self.points.len()..][..self.points.len()];
            for (position, &value) in self.tree.value(id).iter().enumerate() {
                if value != 0.0 {
                    self.values.push(position);
                    for product in products {
                        self.sums.push(from_fn(|lane| product[lane] * value));
                    }
                }
            }
            return;
        };
        let goes_left =
            |row| Mask::from(rule.side(|feature| table.value(row, feature)) == Side::Left);
        let left = rows.rev().fold(0, |mask, row| mask << 1 | goes_left(row));
        let (children, shares, slot) =
            (self.tree.children(id), self.tree.covers(id), self.used.slots[id] as usize);
        for (side, rows) in [(1, !left), (0, left)] {
            self.steps.push(Step::Enter {
                id: children[side],
                slot,
                edge: Passage { share: shares[side], rows },
            });
        }
    }

    /// Replaces the feature's f in the product. For a row that is not let through, f is z (1 - t).
    #[inline(always)]
    fn descend(&mut self, depth: usize, before: Passage, after: Passage, cover: f64) {
        let (above, own) = self.products.split_at_mut(depth * self.points.len());
        let parents = &above[above.len() - self.points.len()..];
        let cases = Cases::<N>::new(before, after);
        for ((own, parent), &(t, _)) in own.iter_mut().zip(parents).zip(self.points) {
            let (stopped, inverse) =
                (after.share * (1.0 - t), (before.share * (1.0 - t) + t).recip());
            let ratios = cases.choose([(stopped + t) * inverse, stopped * inverse, cover]);
            *own = from_fn(|lane| parent[lane] * ratios[lane]);
        }
    }

    /// Credits the feature with the change that this edge made to (o - z) / f. Summed along
    /// a path, those changes leave the value after its last split on the feature.
    #[inline(always)]
    fn ascend(&mut self, slot: usize, before: Passage) {
        let Self { points, branches, values, sums, changes, places, .. } = self;
        let (after, n_points) = (self.passages[slot], points.len());
        let cases = Cases::<N>::new(before, after);
        for (change, &(t, weight)) in changes.iter_mut().zip(*points) {
            let factor = |passage: Passage| (1.0 - passage.share) / (passage.share * (1.0 - t) + t);
            let (was, is) = (factor(before), factor(after));
            *change = cases.choose([weight * (is - was), weight * ((t - 1.0).recip() - was), 0.0]);
        }
        let start = branches.pop().unwrap_or(0);
        let credits = &mut self.credits[slot * places.len()..];
        for (&value, sums) in values[start..].iter().zip(sums[start * n_points..].chunks(n_points))
        {
            let mut credit = credits[value];
            for (sum, change) in sums.iter().zip(&*changes) {
                credit = from_fn(|lane| credit[lane] + sum[lane] * change[lane]);
            }
            credits[value] = credit;
        }

        // A first child's sums are already where its parent's belong. A second's join them.
        let siblings = branches[branches.len() - 1]..start;
        if siblings.is_empty() {
            return;
        }
        siblings.clone().for_each(|place| places[values[place]] = place);
        let mut end = start;
        for from in start..values.len() {
            let (value, to) = (values[from], places[values[from]]);
            if siblings.contains(&to) && values[to] == value {
                let (earlier, own) = sums.split_at_mut(from * n_points);
                for (sum, own) in earlier[to * n_points..][..n_points].iter_mut().zip(&*own) {
                    *sum = from_fn(|lane| sum[lane] + own[lane]);
                }
            } else {
                sums.copy_within(from * n_points..(from + 1) * n_points, end * n_points);
                (values[end], end) = (value, end + 1);
            }
        }
        values.truncate(end);
        sums.truncate(end * n_points);
    }
}

/// For each lane, a one in whichever holds: an edge lets its row through, or stops it, or it
/// was stopped already.
struct Cases<const N: usize>([[f64; N]; 3]);

impl<const N: usize> Cases<N> {
    #[inline(always)]
    fn new(before: Passage, after: Passage) -> Self {
        let spread = |mask: Mask| from_fn(|lane| f64::from(mask >> lane & 1));
        Self([spread(after.rows), spread(before.rows & !after.rows), spread(!before.rows)])
    }

    #[inline(always)]
    fn choose(&self, [through, stopped, already]: [f64; 3]) -> [f64; N] {
        from_fn(|lane| {
            self.0[0][lane] * through + self.0[1][lane] * stopped + self.0[2][lane] * already
        })
    }
}
