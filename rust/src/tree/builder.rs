//! Writing a tree down, node by node.

use serde::{Deserialize, Serialize};

use super::figures::PackedFigures;
use super::{Figures, Header, LeafValues, Measure, Rule, Split, Splits, Stored, Tree};
use crate::error::{Result, require};
use crate::runtime::interrupt::checkpoint_at;
use crate::runtime::memory;

/// A run of nodes in pre-order: a whole tree, or a part to be joined to others.
///
/// Either push every split with [`Self::push_split`] and end with [`Self::finish_summed`], or
/// push each with [`Self::push_recorded_split`] and end with [`Self::finish`]. All nodes have the
/// same number of values, class counts and raw shares, and all or none have an error.
#[derive(Default, Serialize, Deserialize)]
pub struct Builder {
    is_split: Vec<bool>,
    splits: Splits,
    values: LeafValues,
    figures: PackedFigures,
    n_rows: u64,
}

impl Builder {
    #[inline]
    pub fn push_leaf(&mut self, figures: &Figures) {
        self.start_node(false);
        self.n_rows += u64::from(figures.n_rows);
        self.values.push(figures.values);
        self.figures.push_leaf(figures);
    }

    /// Adds a split whose figures will be summed from its leaves. `float32_misplaced` counts the
    /// training rows that would cross it if they were rounded to float32.
    #[inline]
    pub fn push_split(&mut self, rule: &Rule, float32_misplaced: u32) {
        self.start_node(true);
        self.splits.push(rule, float32_misplaced > 0);
        self.figures.push_misplaced(float32_misplaced);
    }

    /// Adds a split whose figures are kept to the bit.
    #[inline]
    pub fn push_recorded_split(
        &mut self,
        split: &Split,
        float32_misplaced: u32,
        figures: &Figures,
    ) {
        self.push_split(&split.rule, float32_misplaced);
        self.figures.push_split(split.gain, figures);
    }

    /// Adds node `id` of another tree with its figures, as a leaf unless it `keeps_split`.
    pub fn copy_node(&mut self, source: &Tree, id: usize, keeps_split: bool) {
        let (node, figures) = (&source.nodes()[id], &source.figures(id));
        match node.split.as_ref().filter(|_| keeps_split) {
            Some(split) => self.push_recorded_split(split, node.float32_misplaced, figures),
            None => self.push_leaf(figures),
        }
    }

    /// Whenever the lists are due to double, checks that they can.
    #[inline]
    fn start_node(&mut self, is_split: bool) {
        if self.is_split.len() == self.is_split.capacity() {
            memory::ensure(4 * self.n_bytes(), "the tree");
        }
        checkpoint_at(self.is_split.len());
        self.is_split.push(is_split);
    }

    /// Whether each node is a split.
    pub fn shape(&self) -> &[bool] {
        &self.is_split
    }

    /// Whether the nodes so far have [`Figures::raw_shares`].
    pub fn has_raw_shares(&self) -> bool {
        self.figures.has_raw_shares
    }

    /// The rows in the leaves so far.
    pub fn n_rows(&self) -> u64 {
        self.n_rows
    }

    /// The memory that it takes, apart from surrogates.
    pub fn n_bytes(&self) -> usize {
        self.is_split.len()
            + self.splits.n_bytes()
            + self.values.n_bytes()
            + self.figures.bytes.len()
    }

    /// Adds the nodes that come next in pre-order.
    pub fn append(&mut self, later: Self) {
        self.is_split.extend(later.is_split);
        self.splits.append(later.splits);
        self.values.append(later.values);
        self.figures.append(later.figures);
        self.n_rows += later.n_rows;
    }

    /// Puts the parts end to end, copying each once.
    pub fn join(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let total = |size: fn(&Self) -> usize| parts.iter().map(size).sum();
        memory::ensure(total(Self::n_bytes), "the tree");
        let mut whole = Self::default();
        whole.is_split.reserve_exact(total(|part| part.is_split.len()));
        whole.splits.packed.reserve_exact(total(|part| part.splits.packed.len()));
        whole.values.table.reserve_exact(total(|part| part.values.table.len()));
        whole.values.starts.reserve_exact(total(|part| part.values.starts.len()));
        whole.figures.bytes.reserve_exact(total(|part| part.figures.bytes.len()));
        parts.into_iter().for_each(|part| whole.append(part));
        whole
    }

    /// The tree, if its splits' figures were recorded.
    pub fn finish(self, header: Header) -> Result<Tree> {
        self.into_tree(header, None)
    }

    /// The tree, if its splits' figures are to be summed. Its nodes cannot have errors.
    pub fn finish_summed(self, header: Header, measure: Measure) -> Result<Tree> {
        self.into_tree(header, Some(measure))
    }

    fn into_tree(self, header: Header, summed_by: Option<Measure>) -> Result<Tree> {
        let Self { is_split, mut splits, mut values, mut figures, n_rows } = self;
        require!(n_rows <= u32::MAX.into(), "a tree cannot have {n_rows} rows");
        let depth = splits.link(&is_split)?;
        values.finish()?;
        splits.packed.shrink_to_fit();
        splits.level_sides.shrink_to_fit();
        splits.rules.shrink_to_fit();
        values.table.shrink_to_fit();
        values.starts.shrink_to_fit();
        figures.bytes.shrink_to_fit();
        let (n_rows, is_plain) = (n_rows as u32, splits.are_plain());
        Tree::new(Stored { header, splits, values, figures, summed_by, n_rows, depth, is_plain })
    }
}
