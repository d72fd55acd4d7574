//! Hierarchical shrinkage (Agarwal and others, 2022), which trusts a split less the fewer its rows.
//!
//! A node's value is its parent's, plus the difference between their raw values times the parent's
//! *trust*, 1 / (1 + strength / rows). That makes it a weighted mean of the raw values on its path.
//! It is summed as such, so nothing cancels and no probability that the root has falls to zero.

use super::{Builder, Figures, Header, Nodes, Tree};
use crate::error::{Result, require};
use crate::runtime::interrupt::checkpoint_at;
use crate::runtime::memory;

/// Gives the shrunken values of nodes that are visited in pre-order. Branches may be skipped.
pub struct Shrinker<'a> {
    tree: &'a Tree,
    strength: f64,
    /// For each depth of the current path, one over the parent's rows. It is zero at the root.
    rarities: Vec<f64>,
    /// For each depth, the ancestors' part of each value.
    inherited: Vec<f64>,
}

impl<'a> Shrinker<'a> {
    pub fn new(tree: &'a Tree, strength: f64) -> Self {
        Self { tree, strength, rarities: vec![0.0], inherited: vec![0.0; tree.values_per_node()] }
    }

    /// Moves to node `id`, and replaces `values` with its own.
    pub fn visit(&mut self, id: usize, depth: usize, values: &mut Vec<f64>) {
        let (node, raw) = (&self.tree.nodes()[id], self.tree.value(id));
        values.clear();
        if self.strength == 0.0 {
            return values.extend(raw);
        }
        values.extend(self.blend(depth, raw));
        if node.split.is_some() {
            let (above, own) = (self.rarities[depth], f64::from(node.n_rows.max(1)).recip());
            // The parent's trust less this node's.
            let share = self.strength * self.trust(own) * (own - above) * self.trust(above);
            self.rarities.truncate(depth + 1);
            self.rarities.push(own);
            self.inherited.truncate((depth + 1) * raw.len());
            for (at, value) in (depth * raw.len()..).zip(raw) {
                self.inherited.push(self.inherited[at] + share * value);
            }
        }
    }

    /// What these `raw` values would become at a `depth` of the current path.
    fn blend(&self, depth: usize, raw: &[f64]) -> impl Iterator<Item = f64> {
        let (inherited, trust) =
            (&self.inherited[depth * raw.len()..], self.trust(self.rarities[depth]));
        inherited.iter().zip(raw).map(move |(inherited, raw)| inherited + trust * raw)
    }

    fn trust(&self, rarity: f64) -> f64 {
        (1.0 + self.strength * rarity).recip()
    }
}

impl Tree {
    /// The same tree with shrunken values. It is pruned as before, and in either order.
    pub fn shrunk(self, strength: f64) -> Result<Self> {
        if strength == 0.0 {
            return Ok(self);
        }
        require!(strength > 0.0 && strength.is_finite(), "shrinkage cannot be {strength}");
        require!(self.header().shrinkage == 0.0, "the tree has been shrunk already");
        let (width, has_classes) = (self.values_per_node(), self.values_per_output() > 1);
        let (mut shrunk, mut counts) = (Builder::default(), Vec::new());
        for (id, values) in self.shrunken_values(strength)?.chunks(width).enumerate() {
            let (node, raw) = (&self.nodes()[id], self.figures(id));
            let mut figures = Figures { values, ..raw };
            if has_classes && raw.class_counts.is_empty() {
                // The raw shares were the only record of them.
                counts.clear();
                let rows = |share: &f64| (share * f64::from(raw.n_rows)).round() as u32;
                counts.extend(raw.values.iter().map(rows));
                figures.class_counts = &counts;
            }
            match &node.split {
                Some(split) => shrunk.push_recorded_split(split, node.float32_misplaced, &figures),
                None => shrunk.push_leaf(&figures),
            }
        }
        shrunk.finish(Header { shrinkage: strength, ..self.header().clone() })
    }

    /// If every raw value on one side of a split is at most every one on the other, so are the
    /// shrunken values, which keeps monotonic constraints. Rounding could upset that, so each node
    /// is held between what the least and the greatest raw value of its branch become.
    fn shrunken_values(&self, strength: f64) -> Result<Vec<f64>> {
        let (raw, width) = (&self.contents().values, self.values_per_node());
        memory::check(raw.len() * 4 * size_of::<f64>(), "shrinking the tree")?;
        let span = |id: usize| id * width..(id + 1) * width;
        let [mut lows, mut highs] = [f64::min, f64::max].map(|extreme| {
            let mut bounds = raw.clone();
            for (id, children) in Nodes::upwards(&self.contents().right_children) {
                for (own, below) in children.into_iter().flat_map(|it| span(id).zip(span(it))) {
                    bounds[own] = extreme(bounds[own], bounds[below]);
                }
            }
            bounds
        });

        let (mut shrinker, mut all) =
            (Shrinker::new(self, strength), Vec::with_capacity(raw.len()));
        let (mut waiting, mut values, mut bounds) = (vec![(0, 0, 0)], Vec::new(), Vec::new());
        while let Some((id, parent, depth)) = waiting.pop() {
            checkpoint_at(id);
            shrinker.visit(id, depth, &mut values);
            bounds.clear();
            let blended = |raw| shrinker.blend(depth, raw);
            bounds.extend(blended(&lows[span(id)]).zip(blended(&highs[span(id)])));
            for ((own, above), (value, (low, high))) in
                span(id).zip(span(parent)).zip(values.iter().zip(&bounds))
            {
                let held = |number: &f64| number.clamp(lows[above], highs[above]);
                let (value, low, high) = (held(value), held(low), held(high));
                (lows[own], highs[own]) = (low, high);
                all.push(value);
            }
            if self.nodes()[id].split.is_some() {
                waiting.extend(self.children(id).map(|child| (child, id, depth + 1)).iter().rev());
            }
        }
        Ok(all)
    }
}

impl Nodes {
    /// Each node's mean cost of a class under the loss matrix, as it was before any shrinkage.
    pub(super) fn mean_class_costs(&self, header: &Header) -> Vec<f64> {
        let width = self.values.len() / self.nodes.len();
        let shrunken: Vec<f64> =
            self.values.chunks(width).map(|shares| header.losses.mean_class_cost(shares)).collect();
        let mut raw = shrunken.clone();
        let least = header.losses.class_costs().fold(f64::INFINITY, f64::min);
        for (id, children) in Self::upwards(&self.right_children).rev() {
            let doubt = header.shrinkage / f64::from(self.nodes[id].n_rows.max(1));
            for child in children.into_iter().filter(|_| doubt > 0.0) {
                let step = (shrunken[child] - shrunken[id]) * (1.0 + doubt);
                raw[child] = (raw[id] + step).max(least);
            }
        }
        raw
    }
}
