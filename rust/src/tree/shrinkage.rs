//! Hierarchical shrinkage (Agarwal and others, 2022), which trusts a split less the fewer its rows.
//!
//! A node's value is its parent's, plus the difference between their raw values times a *trust*,
//! 1 / (1 + strength / rows). Trust only falls along a path, which makes the value a weighted mean
//! of the raw values on it. It is summed as such, so nothing cancels and no probability that the
//! root has falls to zero.

use super::{Builder, Figures, Header, Nodes, Tree};
use crate::error::{Result, require};
use crate::runtime::interrupt::checkpoint_at;
use crate::runtime::memory;

/// Whose rows earn the trust in the step from a parent to its child.
#[derive(Clone, Copy, Default)]
pub enum Credibility<'a> {
    #[default]
    ParentRows,
    /// The child's own weight, counted in rows of the mean weight, as a gamma prior on a rate would
    /// have it. Siblings then differ in trust, so the tree's constraints must be imposed again.
    OwnExposure { monotonic_cst: &'a [i8] },
}

/// Gives the shrunken values of nodes that are visited in pre-order. Branches may be skipped.
pub struct Shrinker<'a> {
    tree: &'a Tree,
    strength: f64,
    credibility: Credibility<'a>,
    /// From the root to the node last visited.
    path: Vec<Visited>,
    /// For each depth, the ancestors' part of each value.
    inherited: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Visited {
    id: usize,
    /// One over the rows that its step is trusted by. It is zero at the root.
    rarity: f64,
    /// What constraints allow its value to be.
    range: [f64; 2],
}

impl<'a> Shrinker<'a> {
    pub fn new(tree: &'a Tree, strength: f64, credibility: Credibility<'a>) -> Self {
        let root = Visited { id: 0, rarity: 0.0, range: [f64::NEG_INFINITY, f64::INFINITY] };
        let inherited = vec![0.0; tree.values_per_node()];
        Self { tree, strength, credibility, path: vec![root], inherited }
    }

    /// Moves to node `id`, and replaces `values` with its own.
    pub fn visit(&mut self, id: usize, depth: usize, values: &mut Vec<f64>) {
        let raw = self.tree.value(id);
        values.clear();
        if self.strength == 0.0 {
            return values.extend(raw);
        }
        if depth > 0 {
            self.descend(id, depth);
        }
        let [lowest, highest] = self.path[depth].range;
        values.extend(self.blend(depth, raw).map(|value| value.clamp(lowest, highest)));
    }

    fn descend(&mut self, id: usize, depth: usize) {
        let (parent, width) = (self.path[depth - 1], self.tree.values_per_node());
        let (rarity, range) = (self.rarity(parent, id), self.range(depth - 1, id));
        self.path.truncate(depth);
        self.path.push(Visited { id, rarity, range });
        // The parent's trust less this node's.
        let share = self.trust(parent.rarity)
            * ((rarity - parent.rarity) / (self.strength.recip() + rarity));
        self.inherited.truncate(depth * width);
        for (at, value) in ((depth - 1) * width..).zip(self.tree.value(parent.id)) {
            self.inherited.push(self.inherited[at] + share * value);
        }
    }

    fn rarity(&self, parent: Visited, child: usize) -> f64 {
        let nodes = self.tree.nodes();
        match self.credibility {
            Credibility::ParentRows => f64::from(nodes[parent.id].n_rows.max(1)).recip(),
            Credibility::OwnExposure { .. } => {
                let rows = nodes[child].weight / nodes[0].weight * f64::from(nodes[0].n_rows);
                rows.max(f64::MIN_POSITIVE).recip().max(parent.rarity)
            }
        }
    }

    /// The range of a `child` of the node at this depth. As in growth, a constrained split shares
    /// its own range between its children, midway between their values.
    fn range(&self, depth: usize, child: usize) -> [f64; 2] {
        let parent @ Visited { id, range: [lowest, highest], .. } = self.path[depth];
        let Credibility::OwnExposure { monotonic_cst } = self.credibility else {
            return parent.range;
        };
        let sign =
            self.tree.nodes()[id].rule().and_then(|rule| monotonic_cst.get(rule.feature as usize));
        let Some(&sign) = sign.filter(|&&sign| sign != 0) else { return parent.range };
        // A constrained tree has one output.
        let (raw, children) = (|id| self.tree.value(id)[0], self.tree.children(id));
        let [left, right] =
            children.map(|it| self.trust(self.rarity(parent, it)) * (raw(it) - raw(id)));
        let own: f64 = self.blend(depth, &[raw(id)]).sum();
        let middle = (own + left.midpoint(right)).clamp(lowest, highest);
        if (child == children[0]) == (sign > 0) { [lowest, middle] } else { [middle, highest] }
    }

    /// What these `raw` values would become at a `depth` of the current path.
    fn blend(&self, depth: usize, raw: &[f64]) -> impl Iterator<Item = f64> {
        let (inherited, trust) =
            (&self.inherited[depth * raw.len()..], self.trust(self.path[depth].rarity));
        inherited.iter().zip(raw).map(move |(inherited, raw)| inherited + trust * raw)
    }

    fn trust(&self, rarity: f64) -> f64 {
        (1.0 + self.strength * rarity).recip()
    }
}

impl Tree {
    /// The same tree with shrunken values. It is pruned as before, and in either order.
    pub fn shrunk(self, strength: f64, credibility: Credibility) -> Result<Self> {
        if strength == 0.0 {
            return Ok(self);
        }
        require!(strength > 0.0 && strength.is_finite(), "shrinkage cannot be {strength}");
        require!(self.header().shrinkage == 0.0, "the tree has been shrunk already");
        let values = self.shrunken_values(Shrinker::new(&self, strength, credibility))?;
        self.with_values(&values, Header { shrinkage: strength, ..self.header().clone() })
    }

    /// The same tree with other values. A classifier's old values were also its record of each
    /// node's classes, so they are kept as counts or raw shares.
    pub(super) fn with_values(&self, values: &[f64], header: Header) -> Result<Self> {
        let (width, has_classes) = (self.values_per_node(), self.values_per_output() > 1);
        let (mut nodes, mut counts) = (Builder::default(), Vec::new());
        for (id, values) in values.chunks(width).enumerate() {
            let (node, raw) = (&self.nodes()[id], self.figures(id));
            let mut figures = Figures { values, ..raw };
            if has_classes && raw.class_counts.is_empty() {
                counts.clear();
                let rows = |share: &f64| (share * f64::from(raw.n_rows)).round() as u32;
                counts.extend(raw.values.iter().map(rows));
                figures.class_counts = &counts;
            } else if has_classes && raw.raw_shares.is_empty() {
                figures.raw_shares = raw.values;
            }
            match &node.split {
                Some(split) => nodes.push_recorded_split(split, node.float32_misplaced, &figures),
                None => nodes.push_leaf(&figures),
            }
        }
        nodes.finish(header)
    }

    /// Where siblings share their trust, and every raw value on one side of a split is at most every
    /// one on the other, so are the shrunken values, which keeps monotonic constraints. Rounding could
    /// upset that, so each node is held between what the extremes of its branch become.
    fn shrunken_values(&self, mut shrinker: Shrinker) -> Result<Vec<f64>> {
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

        let mut all = Vec::with_capacity(raw.len());
        let keeps_order = matches!(shrinker.credibility, Credibility::ParentRows);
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
                all.push(if keeps_order { held(value) } else { *value });
                (lows[own], highs[own]) = (held(low), held(high));
            }
            if self.nodes()[id].split.is_some() {
                waiting.extend(self.children(id).map(|child| (child, id, depth + 1)).iter().rev());
            }
        }
        Ok(all)
    }
}
