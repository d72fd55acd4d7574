//! Batch prediction.

mod dependence;
mod packed;
mod paths;
pub mod shap;
mod tabled;
mod walk;

use std::sync::OnceLock;

pub use dependence::{expected_value, partial_dependence};
use packed::Packed;
pub use paths::Ancestry;
use tabled::Tabled;
use walk::BLOCK;

use crate::data::{Column, Compressed, Float, Matrix, Order, Table};
use crate::error::{Result, require};
use crate::runtime::interrupt::checkpoint;
use crate::runtime::memory;
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::Tree;

/// The fewest steps (rows × depth) worth sharing between threads.
const PARALLEL_STEPS: usize = 1 << 17;
/// Fewer rows are quicker by the rule itself: in a plain tree, and in any other.
const PACKED_ROWS: usize = 4;
const TABLED_ROWS: usize = 32;
/// The distance between a tile's columns. Were it a power of two, they would share cache sets.
const TILE_STRIDE: usize = BLOCK + 8;

/// A tree, with its packed forms made on first use.
pub struct Predictor {
    tree: Tree,
    for_f32: OnceLock<Packed<f32>>,
    for_f64: OnceLock<Packed<f64>>,
    tabled: OnceLock<Tabled>,
    classes: OnceLock<Vec<u32>>,
    used_features: OnceLock<Vec<usize>>,
    ancestry: OnceLock<Ancestry>,
}

impl Predictor {
    pub fn new(tree: Tree) -> Self {
        let (for_f32, for_f64, tabled, classes, used_features, ancestry) = Default::default();
        Self { tree, for_f32, for_f64, tabled, classes, used_features, ancestry }
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// The class that each node predicts for each output.
    #[inline]
    pub fn classes(&self) -> &[u32] {
        let of_node = |id| self.tree.classes(id).map(|class| class as u32);
        self.classes.get_or_init(|| {
            let n_nodes = self.tree.nodes().len();
            memory::ensure(n_nodes * self.tree.header().n_outputs * 12, "prediction");
            (0..n_nodes).flat_map(of_node).collect()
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
        check_table(&self.tree, table)?;
        let n_rows = table.n_rows();
        let width = (output.len() / n_rows.max(1)).max(1);
        let is_large = n_rows * self.tree.depth().clamp(4, 32) >= PARALLEL_STEPS;
        Workers::run_brief(jobs, is_large, |workers| {
            let share = workers.share(n_rows).next_multiple_of(BLOCK);
            workers.for_each(output.chunks_mut(share * width).enumerate(), |(part, output)| {
                let (mut leaves, mut buffer) = ([0; BLOCK], Vec::new());
                for (block, output) in output.chunks_mut(BLOCK * width).enumerate() {
                    if block > 0 {
                        checkpoint();
                    }
                    let leaves = &mut leaves[..output.len() / width];
                    self.find_leaves(table, part * share + block * BLOCK, leaves, &mut buffer);
                    for (&leaf, output) in leaves.iter().zip(output.chunks_exact_mut(width)) {
                        write(leaf as usize, output);
                    }
                }
            });
        })
    }

    pub fn ancestry(&self) -> &Ancestry {
        self.ancestry.get_or_init(|| Ancestry::of(&self.tree))
    }

    fn find_leaves(
        &self,
        table: &Table,
        first_row: usize,
        leaves: &mut [u32],
        buffer: &mut Vec<f64>,
    ) {
        let fewest = if self.tree.is_plain() { PACKED_ROWS } else { TABLED_ROWS };
        match table {
            _ if table.n_rows() < fewest => {
                for (row, leaf) in (first_row..).zip(leaves) {
                    *leaf = self.tree.leaf(|feature| table.value(row, feature)) as u32;
                }
            }
            Table::Sparse(matrix) => self.walk_sparse(matrix, first_row, leaves, buffer),
            Table::F32(matrix) => self.walk_dense(&self.for_f32, matrix, first_row, leaves),
            Table::F64(matrix) => self.walk_dense(&self.for_f64, matrix, first_row, leaves),
            Table::Columns(columns) => {
                let tile = self.tile(columns, first_row, leaves.len(), buffer);
                self.walk_dense(&self.for_f64, &tile, 0, leaves);
            }
        }
    }

    fn walk_dense<T: Float>(
        &self,
        packed: &OnceLock<Packed<T>>,
        matrix: &Matrix<T>,
        first_row: usize,
        leaves: &mut [u32],
    ) {
        let tree = &self.tree;
        if tree.is_plain() {
            packed.get_or_init(|| Packed::new(tree)).walk(matrix, first_row, leaves);
        } else {
            self.tabled.get_or_init(|| Tabled::new(tree)).walk(tree, matrix, first_row, leaves);
        }
    }

    /// Copies some rows of the columns that the tree uses into one matrix.
    fn tile<'b>(
        &self,
        columns: &[Column],
        first_row: usize,
        n_rows: usize,
        buffer: &'b mut Vec<f64>,
    ) -> Matrix<'b, f64> {
        if buffer.is_empty() {
            memory::ensure(columns.len() * TILE_STRIDE * size_of::<f64>(), "prediction");
            *buffer = vec![0.0; columns.len() * TILE_STRIDE];
        }
        let used = self.used_features.get_or_init(|| {
            let mut is_used = vec![false; columns.len()];
            for rule in self.tree.nodes().iter().filter_map(|node| node.rule()) {
                is_used[rule.feature as usize] = true;
                rule.surrogates()
                    .iter()
                    .for_each(|surrogate| is_used[surrogate.feature as usize] = true);
            }
            (0..columns.len()).filter(|&feature| is_used[feature]).collect()
        });
        for &feature in used {
            columns[feature].copy(first_row, &mut buffer[feature * TILE_STRIDE..][..n_rows]);
        }
        Matrix {
            values: buffer,
            n_rows,
            n_columns: columns.len(),
            row_stride: 1,
            column_stride: TILE_STRIDE,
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
            memory::ensure(matrix.n_columns * size_of::<f64>(), "prediction");
            *dense_row = vec![0.0; matrix.n_columns];
        }
        for (row, leaf) in (first_row..).zip(leaves) {
            let (columns, values) = matrix.line(row);
            columns
                .iter()
                .zip(values)
                .for_each(|(&column, &value)| dense_row[column as usize] = value);
            *leaf = self.tree.leaf(|feature| dense_row[feature]) as u32;
            columns.iter().for_each(|&column| dense_row[column as usize] = 0.0);
        }
    }
}

/// Checks that the tree can read the table's rows.
pub fn check_table(tree: &Tree, table: &Table) -> Result<()> {
    let (found, fitted) = (table.n_columns(), tree.header().n_features);
    require!(
        found == fitted,
        "X has {found} features, but the tree is expecting {fitted} features as input"
    );
    let is_by_column = matches!(table, Table::Sparse(table) if table.order == Order::ColumnMajor);
    require!(!is_by_column, "predicting needs a sparse X to be compressed by row");
    Ok(())
}
