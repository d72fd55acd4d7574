//! One pass over a tree for a block of rows, each in its own vector lane.

use std::array::from_fn;
use std::ops::Range;

use crate::data::Table;
use crate::runtime::interrupt::checkpoint;
use crate::runtime::simd::vectorized;
use crate::tree::{Side, Tree};

pub const LANES: usize = 32;
type Lanes = [f64; LANES];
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
    Enter { id: usize, feature: usize, edge: Passage },
    Leave { feature: usize, before: Passage },
}

pub struct Walk<'a> {
    tree: &'a Tree,
    /// Each point of integration, and its weight.
    points: &'a [(f64, f64)],
    passages: Vec<Passage>,
    /// For each depth and point: the product of every feature's f.
    products: Vec<Lanes>,
    /// For each depth, point and value: the sum over the leaves below of value × product.
    sums: Vec<Lanes>,
    /// The features that the tree splits on, which in a wide table are few, and each one's
    /// position among them.
    used: Vec<usize>,
    positions: Vec<usize>,
    /// For each used feature and value.
    credits: Vec<Lanes>,
    steps: Vec<Step>,
}

impl<'a> Walk<'a> {
    pub fn memory(tree: &Tree, n_points: usize) -> usize {
        (tree.depth() + 1) * n_points * (tree.values_per_node() + 1) * size_of::<Lanes>()
    }

    pub fn new(tree: &'a Tree, points: &'a [(f64, f64)]) -> Self {
        let (n_features, n_products) =
            (tree.header().n_features, (tree.depth() + 1) * points.len());
        let (mut used, mut positions) = (Vec::new(), vec![usize::MAX; n_features]);
        for rule in tree.nodes().iter().filter_map(|node| node.rule()) {
            let feature = rule.feature as usize;
            if positions[feature] == usize::MAX {
                positions[feature] = used.len();
                used.push(feature);
            }
        }
        Self {
            tree,
            points,
            passages: vec![Passage { share: 1.0, rows: Mask::MAX }; n_features],
            products: vec![[1.0; LANES]; n_products],
            sums: vec![[0.0; LANES]; n_products * tree.values_per_node()],
            credits: vec![[0.0; LANES]; used.len() * tree.values_per_node()],
            used,
            positions,
            steps: Vec::new(),
        }
    }

    pub fn explain(&mut self, table: &Table, rows: Range<usize>, scale: f64, output: &mut [f64]) {
        checkpoint();
        self.credits.fill([0.0; LANES]);
        self.visit(0, 0, table, rows.clone());
        let mut depth = 0;
        vectorized!(while let Some(step) = self.steps.pop() {
            match step {
                Step::Enter { id, feature, edge } => {
                    if id % 512 == 0 {
                        checkpoint();
                    }
                    let before = self.passages[feature];
                    let after =
                        Passage { share: before.share * edge.share, rows: before.rows & edge.rows };
                    (self.passages[feature], depth) = (after, depth + 1);
                    self.descend(depth, before, after, edge.share);
                    self.steps.push(Step::Leave { feature, before });
                    self.visit(id, depth, table, rows.clone());
                }
                Step::Leave { feature, before } => {
                    self.ascend(depth, feature, before);
                    (self.passages[feature], depth) = (before, depth - 1);
                }
            }
        });
        let width = self.tree.values_per_node();
        for (lane, row) in output.chunks_mut(self.positions.len() * width).enumerate() {
            for (feature, credits) in self.used.iter().zip(self.credits.chunks_exact(width)) {
                let values = row[feature * width..].iter_mut().zip(credits);
                values.for_each(|(value, credit)| *value += scale * credit[lane]);
            }
        }
    }

    /// Starts a node's sums, and plans the steps into its children.
    #[inline(always)]
    fn visit(&mut self, id: usize, depth: usize, table: &Table, rows: Range<usize>) {
        let (n_points, values) = (self.points.len(), self.tree.value(id));
        let sums = &mut self.sums[depth * n_points * values.len()..][..n_points * values.len()];
        let Some(rule) = self.tree.nodes()[id].rule() else {
            for (sums, product) in
                sums.chunks_exact_mut(values.len()).zip(&self.products[depth * n_points..])
            {
                sums.iter_mut()
                    .zip(values)
                    .for_each(|(sum, value)| *sum = from_fn(|lane| product[lane] * value));
            }
            return;
        };
        sums.fill([0.0; LANES]);
        let goes_left =
            |row| Mask::from(rule.side(|feature| table.value(row, feature)) == Side::Left);
        let left = rows.rev().fold(0, |mask, row| mask << 1 | goes_left(row));
        let (children, shares, feature) =
            (self.tree.children(id), self.tree.covers(id), rule.feature as usize);
        for (side, rows) in [(1, !left), (0, left)] {
            self.steps.push(Step::Enter {
                id: children[side],
                feature,
                edge: Passage { share: shares[side], rows },
            });
        }
    }

    /// Replaces the feature's f in the product. For a row that is not let through, f is z (1 - t).
    #[inline(always)]
    fn descend(&mut self, depth: usize, before: Passage, after: Passage, cover: f64) {
        let (above, own) = self.products.split_at_mut(depth * self.points.len());
        let parents = &above[above.len() - self.points.len()..];
        let cases = Cases::new(before, after);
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
    fn ascend(&mut self, depth: usize, feature: usize, before: Passage) {
        let (width, after) = (self.tree.values_per_node(), self.passages[feature]);
        let (above, own) = self.sums.split_at_mut(depth * self.points.len() * width);
        let parents = above[(depth - 1) * self.points.len() * width..].chunks_exact_mut(width);
        let (credits, cases) = (
            &mut self.credits[self.positions[feature] * width..][..width],
            Cases::new(before, after),
        );
        for ((parents, own), &(t, weight)) in parents.zip(own.chunks_exact(width)).zip(self.points)
        {
            let [was, is] = [before, after]
                .map(|passage| (1.0 - passage.share) / (passage.share * (1.0 - t) + t));
            let changes =
                cases.choose([weight * (is - was), weight * ((t - 1.0).recip() - was), 0.0]);
            for ((parent, own), credit) in parents.iter_mut().zip(own).zip(&mut *credits) {
                *credit = from_fn(|lane| credit[lane] + own[lane] * changes[lane]);
                *parent = from_fn(|lane| parent[lane] + own[lane]);
            }
        }
    }
}

/// For each lane, a one in whichever holds: an edge lets its row through, or stops it, or it
/// was stopped already.
struct Cases([Lanes; 3]);

impl Cases {
    #[inline(always)]
    fn new(before: Passage, after: Passage) -> Self {
        let spread = |mask: Mask| from_fn(|lane| f64::from(mask >> lane & 1));
        Self([spread(after.rows), spread(before.rows & !after.rows), spread(!before.rows)])
    }

    #[inline(always)]
    fn choose(&self, [through, stopped, already]: [f64; 3]) -> Lanes {
        from_fn(|lane| {
            self.0[0][lane] * through + self.0[1][lane] * stopped + self.0[2][lane] * already
        })
    }
}
