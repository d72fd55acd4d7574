//! The figures of each node's training rows, and how they are stored.
//!
//! Prediction never reads them, so they are packed for size and read in order. Rows are counted
//! at the leaves alone. A split's other figures are either recorded or [summed](super::sums).

use serde::{Deserialize, Serialize};

use super::numbers::{Reader, write, write_all, write_count, write_counts};
use super::values::only_nonzero;
use super::{Measure, Tree};
use crate::error::{Error, Result, require};

#[derive(Clone, Copy, Debug, Default)]
pub struct Figures<'a> {
    pub n_rows: u32,
    pub weight: f64,
    pub impurity: f64,
    /// Each output's class probabilities, or its quantity.
    pub values: &'a [f64],
    /// The rows of each class. Empty unless weights keep the values from telling.
    pub class_counts: &'a [u32],
    /// The probabilities before a constraint or shrinkage moved them, which say how the weight is
    /// divided among the classes. Empty if the values or the counts tell that.
    pub raw_shares: &'a [f64],
    /// The cost of the node's mistakes for each unit of the root's weight, if pruning weighs it.
    pub error: Option<f64>,
}

/// The figures of a run of nodes in pre-order, apart from the leaves' values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PackedFigures {
    pub(super) bytes: Vec<u8>,
    pub(super) has_class_counts: bool,
    pub(super) has_raw_shares: bool,
    pub(super) has_errors: bool,
}

impl PackedFigures {
    #[inline]
    pub fn push_leaf(&mut self, leaf: &Figures) {
        write_count(&mut self.bytes, leaf.n_rows);
        self.push_amounts(leaf);
        self.has_class_counts = !leaf.class_counts.is_empty();
        if !self.has_class_counts {
            return;
        }
        // One more than the class that has every row, or else zero and then every count.
        match only_nonzero(leaf.class_counts, |rows| rows > 0) {
            Some((class, rows)) if rows == leaf.n_rows => {
                write_count(&mut self.bytes, class as u32 + 1);
            }
            _ => {
                write_count(&mut self.bytes, 0);
                write_counts(&mut self.bytes, leaf.class_counts);
            }
        }
    }

    #[inline]
    pub fn push_misplaced(&mut self, float32_misplaced: u32) {
        if float32_misplaced > 0 {
            write_count(&mut self.bytes, float32_misplaced);
        }
    }

    #[inline]
    pub fn push_split(&mut self, gain: f64, split: &Figures) {
        write(&mut self.bytes, gain);
        self.push_amounts(split);
        write_all(&mut self.bytes, split.values);
    }

    #[inline]
    fn push_amounts(&mut self, node: &Figures) {
        write(&mut self.bytes, node.weight);
        write(&mut self.bytes, node.impurity);
        node.error.into_iter().for_each(|error| write(&mut self.bytes, error));
        self.has_errors = node.error.is_some();
        node.raw_shares.iter().for_each(|&share| write(&mut self.bytes, share));
        self.has_raw_shares = !node.raw_shares.is_empty();
    }

    pub fn append(&mut self, later: Self) {
        self.bytes.extend(later.bytes);
        self.has_class_counts |= later.has_class_counts;
        self.has_raw_shares |= later.has_raw_shares;
        self.has_errors |= later.has_errors;
    }
}

/// What is stored of one node. What is not stored is zero.
pub struct Record<'a> {
    /// A split's position among the splits, and its gain.
    pub split: Option<(usize, f64)>,
    pub float32_misplaced: u32,
    pub figures: Figures<'a>,
}

impl Tree {
    /// Visits each node in pre-order, with its number. It fails if the figures are damaged.
    #[inline]
    pub(super) fn read(&self, visit: impl FnMut(usize, Record) -> Result<()>) -> Result<()> {
        self.read_as(self.stored.splits.shape(), visit)
    }

    /// Passes each node to `check`, and gives the first failure in pre-order.
    ///
    /// The processor cannot guess whether a split or a leaf comes next in that order. So where only
    /// leaves have figures, all the splits go first, and the order is needed only to name a node.
    #[inline]
    pub(super) fn check_nodes<S: Default>(
        &self,
        check: impl Fn(&mut S, usize, Record) -> Result<()>,
    ) -> Result<S> {
        let (splits, mut state) = (&self.stored.splits.packed, S::default());
        if self.is_summed() && !splits.iter().any(|split| split.needs_float64()) {
            let splits_first = (0..self.n_nodes()).map(|position| position < splits.len());
            if self
                .read_as(
                    splits_first,
                    #[inline(always)]
                    |id, record| check(&mut state, id, record),
                )
                .is_ok()
            {
                return Ok(state);
            }
            state = S::default();
        }
        self.read(
            #[inline(always)]
            |id, record| check(&mut state, id, record),
        )?;
        Ok(state)
    }

    /// `are_splits` says whether to read the next split or the next leaf.
    #[inline]
    fn read_as(
        &self,
        are_splits: impl Iterator<Item = bool>,
        mut visit: impl FnMut(usize, Record) -> Result<()>,
    ) -> Result<()> {
        let (stored, width) = (&*self.stored, self.values_per_node());
        let mut reader = RecordReader {
            numbers: Reader(&stored.figures.bytes),
            has_errors: stored.figures.has_errors,
            summed_by: stored.summed_by,
            split_values: vec![0.0; width],
            class_counts: vec![0; if stored.figures.has_class_counts { width } else { 0 }],
            raw_shares: vec![0.0; if stored.figures.has_raw_shares { width } else { 0 }],
        };
        let mut n_splits = 0;
        for (id, is_split) in are_splits.enumerate() {
            let damaged = move || Error::Invalid(format!("the figures of node {id} are damaged"));
            // With a call on each side, an inlined visitor never asks again which kind it has.
            if is_split {
                visit(id, reader.split(self, n_splits).ok_or_else(damaged)?)?;
                n_splits += 1;
            } else {
                visit(id, reader.leaf(stored.values.of(id - n_splits)).ok_or_else(damaged)?)?;
            }
        }
        require!(reader.numbers.0.is_empty(), "the tree has more figures than its nodes need");
        Ok(())
    }
}

struct RecordReader<'a> {
    numbers: Reader<'a>,
    has_errors: bool,
    summed_by: Option<Measure>,
    split_values: Vec<f64>,
    class_counts: Vec<u32>,
    raw_shares: Vec<f64>,
}

impl RecordReader<'_> {
    #[inline(always)]
    fn leaf<'r>(&'r mut self, values: &'r [f64]) -> Option<Record<'r>> {
        let (n_rows, amounts) = (self.numbers.count()?, self.amounts()?);
        if !self.class_counts.is_empty() {
            if let Some(class) = self.numbers.count()?.checked_sub(1) {
                self.class_counts.fill(0);
                *self.class_counts.get_mut(class as usize)? = n_rows;
            } else {
                for rows in &mut self.class_counts {
                    *rows = self.numbers.count()?;
                }
            }
        }
        let Self { class_counts, raw_shares, .. } = self;
        let figures = Figures { n_rows, values, class_counts, raw_shares, ..amounts };
        Some(Record { split: None, float32_misplaced: 0, figures })
    }

    #[inline(always)]
    fn split(&mut self, tree: &Tree, position: usize) -> Option<Record<'_>> {
        let needs_float64 = tree.splits().packed[position].needs_float64();
        let float32_misplaced = if needs_float64 { self.numbers.count()? } else { 0 };
        let (mut gain, mut amounts) = (0.0, Figures::default());
        if self.summed_by.is_none() {
            (gain, amounts) = (self.numbers.number()?, self.amounts()?);
            for value in &mut self.split_values {
                *value = self.numbers.number()?;
            }
        }
        let figures =
            Figures { values: &self.split_values, raw_shares: &self.raw_shares, ..amounts };
        Some(Record { split: Some((position, gain)), float32_misplaced, figures })
    }

    /// Also reads any raw shares into their buffer.
    #[inline(always)]
    fn amounts(&mut self) -> Option<Figures<'static>> {
        let (weight, impurity) = (self.numbers.number()?, self.numbers.number()?);
        let error = if self.has_errors { Some(self.numbers.number()?) } else { None };
        for share in &mut self.raw_shares {
            *share = self.numbers.number()?;
        }
        Some(Figures { weight, impurity, error, ..Figures::default() })
    }
}
