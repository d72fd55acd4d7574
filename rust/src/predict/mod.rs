//! Batch prediction.

mod packed;

use std::sync::OnceLock;

use packed::{BLOCK, LANES, Packed};

use crate::data::{Compressed, Order, Table};
use crate::error::{Result, require};
use crate::threads::{Jobs, Workers};
use crate::tree::{Side, Tree};

/// The fewest steps (rows × depth) worth sharing between threads.
const PARALLEL_STEPS: usize = 1 << 17;

/// A tree, with its packed forms made on first use.
pub struct Predictor {
    tree: Tree,
    for_f32: OnceLock<Packed<f32>>,
    for_f64: OnceLock<Packed<f64>>,
    likeliest_classes: OnceLock<Vec<u32>>,
}

impl Predictor {
    pub fn new(tree: Tree) -> Self {
        Self {
            tree,
            for_f32: OnceLock::new(),
            for_f64: OnceLock::new(),
            likeliest_classes: OnceLock::new(),
        }
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// For each output of each node, its likeliest class; the first, if several are equal.
    pub fn likeliest_classes(&self) -> &[u32] {
        self.likeliest_classes.get_or_init(|| {
            let first_greatest = |shares: &[f64]| {
                (0..shares.len())
                    .fold(0, |best, class| if shares[class] > shares[best] { class } else { best })
                    as u32
            };
            let n_classes = self.tree.values_per_node() / self.tree.shape().n_outputs;
            self.tree.values().chunks(n_classes).map(first_greatest).collect()
        })
    }

    /// Fills each row's equal part of `output` by calling `write` with the row's leaf.
    pub fn map_leaves<R: Send>(
        &self,
        table: &Table,
        jobs: Jobs,
        output: &mut [R],
        write: impl Fn(usize, &mut [R]) + Sync,
    ) -> Result<()> {
        self.check(table)?;
        let n_rows = table.n_rows();
        let width = (output.len() / n_rows.max(1)).max(1);
        let is_large = n_rows * self.tree.depth().clamp(4, 32) >= PARALLEL_STEPS;
        Workers::run(jobs, is_large, |workers| {
            let share = workers.share(n_rows).next_multiple_of(BLOCK);
            workers.for_each(output.chunks_mut(share * width).enumerate(), |(part, output)| {
                let (mut leaves, mut dense_row) = ([0; BLOCK], Vec::new());
                for (block, output) in output.chunks_mut(BLOCK * width).enumerate() {
                    let leaves = &mut leaves[..output.len() / width];
                    self.find_leaves(table, part * share + block * BLOCK, leaves, &mut dense_row);
                    for (&leaf, output) in leaves.iter().zip(output.chunks_exact_mut(width)) {
                        write(leaf as usize, output);
                    }
                }
            });
        })
    }

    /// Every row's path from the root, as the `indptr` and `indices` of a sparse matrix.
    pub fn paths(&self, table: &Table, jobs: Jobs) -> Result<(Vec<i64>, Vec<i64>)> {
        let mut leaves = vec![0; table.n_rows()];
        self.map_leaves(table, jobs, &mut leaves, |leaf, slot| slot[0] = leaf)?;
        let (mut ends, mut nodes) = (vec![0], Vec::new());
        for leaf in leaves {
            let mut id = 0;
            while id != leaf {
                nodes.push(id as i64);
                let right = self.tree.child(id, Side::Right);
                id = if leaf >= right { right } else { id + 1 };
            }
            nodes.push(leaf as i64);
            ends.push(nodes.len() as i64);
        }
        Ok((ends, nodes))
    }

    fn check(&self, table: &Table) -> Result<()> {
        let (found, fitted) = (table.n_columns(), self.tree.shape().n_features);
        require!(
            found == fitted,
            "X has {found} features, but the tree is expecting {fitted} features as input"
        );
        let is_by_column =
            matches!(table, Table::Sparse(table) if table.order == Order::ColumnMajor);
        require!(!is_by_column, "predicting needs a sparse X to be compressed by row");
        Ok(())
    }

    fn find_leaves(
        &self,
        table: &Table,
        first_row: usize,
        leaves: &mut [u32],
        dense_row: &mut Vec<f64>,
    ) {
        // A few rows would not repay the packing.
        if table.n_rows() < LANES / 2 {
            for (row, leaf) in (first_row..).zip(leaves) {
                *leaf = self.leaf(|feature| table.value(row, feature));
            }
            return;
        }
        match table {
            Table::Sparse(matrix) => self.walk_sparse(matrix, first_row, leaves, dense_row),
            Table::F32(matrix) => {
                self.for_f32.get_or_init(|| Packed::new(&self.tree)).walk(matrix, first_row, leaves)
            }
            Table::F64(matrix) => {
                self.for_f64.get_or_init(|| Packed::new(&self.tree)).walk(matrix, first_row, leaves)
            }
        }
    }

    /// Spreads each row into `dense_row`, which is all zeros before and after.
    fn walk_sparse(
        &self,
        matrix: &Compressed,
        first_row: usize,
        leaves: &mut [u32],
        dense_row: &mut Vec<f64>,
    ) {
        if dense_row.is_empty() {
            *dense_row = vec![0.0; matrix.n_columns];
        }
        for (row, leaf) in (first_row..).zip(leaves) {
            let (columns, values) = matrix.line(row);
            columns
                .iter()
                .zip(values)
                .for_each(|(&column, &value)| dense_row[column as usize] = value);
            *leaf = self.leaf(|feature| dense_row[feature]);
            columns.iter().for_each(|&column| dense_row[column as usize] = 0.0);
        }
    }

    fn leaf(&self, value_of: impl Fn(usize) -> f64) -> u32 {
        self.tree.path(value_of).last().unwrap_or(0) as u32
    }
}
