//! Sending some of a table's rows down one tree.

use crate::data::Table;
use crate::error::Result;
use crate::predict::{ChosenRows, Forest};
use crate::runtime::threads::Jobs;
use crate::tree::Tree;

/// Stands for the leaf of a row that was not sent.
const NO_LEAF: u32 = u32::MAX;

/// For each row, the position among a tree's leaves of the one that it reaches, if it was sent.
pub struct Leaves(Vec<u32>);

impl Leaves {
    /// Sends the rows whose `counts` in the tree's sample are chosen. It uses only this thread.
    pub fn find(
        tree: &Tree,
        table: &Table,
        counts: &[u32],
        is_chosen: impl Fn(u32) -> bool,
    ) -> Result<Self> {
        let push_bit = |byte: u8, &count: &u32| byte << 1 | u8::from(is_chosen(count));
        let bits = Vec::from_iter(counts.chunks(8).map(|eight| eight.iter().rfold(0, push_bit)));
        let mut leaves = vec![NO_LEAF; counts.len()];
        let (chosen, jobs) = (Some(ChosenRows(&bits)), Jobs::new(Some(1))?);
        Forest::from(tree.clone()).for_each_leaf(
            table,
            chosen,
            jobs,
            &mut leaves,
            |_, place, slot| slot[0] = place.leaf,
        )?;
        Ok(Self(leaves))
    }

    /// Each row that was sent, from `first_row` and within the next `n_rows`, with its leaf.
    pub fn among(&self, first_row: usize, n_rows: usize) -> impl Iterator<Item = (usize, usize)> {
        let rows = (first_row..).zip(&self.0[first_row..][..n_rows]);
        rows.filter(|&(_, &leaf)| leaf != NO_LEAF).map(|(row, &leaf)| (row, leaf as usize))
    }
}
