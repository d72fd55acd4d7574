//! Finding each row's leaf in each of several trees. A single tree is a forest of one.

use std::ops::Range;
use std::sync::OnceLock;

use super::walk::{LANES, Walks, fetch_all};
use super::{PARALLEL_STEPS, check_table};
use crate::data::{Column, Compressed, Float, Matrix, Table};
use crate::error::{Result, require};
use crate::runtime::interrupt::checkpoint;
use crate::runtime::memory;
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::{Place, Tree};

/// Fewer rows than this go down a single tree one at a time.
const FEWEST_ROWS_TOGETHER: usize = 12;
/// A block of rows goes through one tree after another. The more rows, the more use each tree
/// gets while it is in the nearest caches, but the block should stay in the furthest.
const VALUES_PER_BLOCK: usize = 1 << 19;
/// About the bytes of cache that a core has to itself.
const NEAR_CACHE: usize = 1 << 19;

/// Trees that read the same features and give the same number of values.
pub struct Forest {
    trees: Vec<Tree>,
    /// About the most steps that a row takes, over all trees.
    n_steps: usize,
    used_features: OnceLock<Vec<usize>>,
}

/// For each tree in turn, a bit for each row, lowest first, padded to a whole byte.
#[derive(Clone, Copy)]
pub struct ChosenRows<'a>(pub &'a [u8]);

impl From<Tree> for Forest {
    fn from(tree: Tree) -> Self {
        Self::of_alike(vec![tree])
    }
}

impl Forest {
    pub fn new(trees: Vec<Tree>) -> Result<Self> {
        require!(!trees.is_empty(), "a forest needs at least one tree");
        let shape = |tree: &Tree| {
            (tree.header().n_features, tree.header().n_outputs, tree.values_per_node())
        };
        for (position, tree) in trees.iter().enumerate() {
            require!(
                shape(tree) == shape(&trees[0]),
                "tree {position} differs from the first in its features, outputs or classes"
            );
        }
        Ok(Self::of_alike(trees))
    }

    fn of_alike(trees: Vec<Tree>) -> Self {
        let n_steps = trees.iter().map(|tree| tree.depth().clamp(4, 32)).sum();
        Self { trees, n_steps, used_features: OnceLock::new() }
    }

    /// There is at least one.
    #[inline]
    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }

    /// Calls `visit` with each tree's position, the leaf that a row reaches in it, and the row's
    /// equal part of `output`. A row meets the trees in order, whatever the threads.
    pub fn for_each_leaf<R: Send>(
        &self,
        table: &Table,
        chosen: Option<ChosenRows>,
        jobs: Jobs,
        output: &mut [R],
        visit: impl Fn(usize, Place, &mut [R]) + Sync,
    ) -> Result<()> {
        check_table(&self.trees[0], table)?;
        let n_rows = table.n_rows();
        require!(
            chosen.is_none_or(|bits| bits.0.len() == self.trees.len() * n_rows.div_ceil(8)),
            "the chosen rows need a bit for each tree and row"
        );
        let width = (output.len() / n_rows.max(1)).max(1);
        let pass = Pass { forest: self, table, chosen, width, visit };
        Workers::run_brief(jobs, n_rows * self.n_steps >= PARALLEL_STEPS, |workers| {
            // Each task reads every tree afresh, so a forest's tasks are kept long.
            let long = if self.trees.len() > 1 { n_rows.div_ceil(workers.threads()) } else { 0 };
            let share =
                workers.share(n_rows).max(long.min(pass.block_rows())).next_multiple_of(LANES / 4);
            workers.for_each(output.chunks_mut(share * width).enumerate(), |(part, output)| {
                pass.run(part * share..part * share + output.len() / width, output);
            });
        })
    }

    fn used_features(&self) -> &[usize] {
        self.used_features.get_or_init(|| {
            let mut is_used = vec![false; self.trees[0].header().n_features];
            let features = self.trees.iter().flat_map(|tree| tree.splits().features());
            features.for_each(|feature| is_used[feature] = true);
            (0..is_used.len()).filter(|&feature| is_used[feature]).collect()
        })
    }
}

/// One call of [`Forest::for_each_leaf`].
struct Pass<'a, V> {
    forest: &'a Forest,
    table: &'a Table<'a>,
    chosen: Option<ChosenRows<'a>>,
    /// A row's part of the output.
    width: usize,
    visit: V,
}

impl<V> Pass<'_, V> {
    fn block_rows(&self) -> usize {
        let row_values = self.table.n_columns() + self.width;
        let rows = if self.forest.trees.len() > 1 { VALUES_PER_BLOCK / row_values } else { 0 };
        (rows + 1).next_multiple_of(LANES)
    }

    fn run<R>(&self, rows: Range<usize>, output: &mut [R])
    where
        V: Fn(usize, Place, &mut [R]),
    {
        let table = self.table;
        if let ([tree], None) = (self.forest.trees(), self.chosen)
            && table.n_rows() < FEWEST_ROWS_TOGETHER
        {
            for (row, output) in rows.zip(output.chunks_mut(self.width)) {
                (self.visit)(0, tree.leaf(|feature| table.value(row, feature)), output);
            }
            return;
        }
        let block_rows = self.block_rows();
        let (walks, mut buffer) = (&mut Walks::default(), Vec::new());
        for (first, output) in
            rows.step_by(block_rows).zip(output.chunks_mut(block_rows * self.width))
        {
            match table {
                Table::Sparse(matrix) => {
                    self.walk_sparse(walks, matrix, first, output, &mut buffer)
                }
                Table::F32(matrix) => self.walk_block(walks, matrix, first, first, output),
                Table::F64(matrix) => self.walk_block(walks, matrix, first, first, output),
                Table::Columns(columns) => {
                    let tile = self.tile(columns, first, output.len() / self.width, &mut buffer);
                    self.walk_block(walks, &tile, 0, first, output);
                }
            }
        }
    }

    #[inline]
    fn is_chosen(&self, tree: usize, row: usize, row_bytes: usize) -> bool {
        self.chosen.is_none_or(|bits| bits.0[tree * row_bytes + row / 8] >> (row % 8) & 1 == 1)
    }

    /// The block starts at `start` in the matrix, and at `first_row` in the table.
    fn walk_block<T: Float, R>(
        &self,
        walks: &mut Walks,
        matrix: &Matrix<T>,
        start: usize,
        first_row: usize,
        output: &mut [R],
    ) where
        V: Fn(usize, Place, &mut [R]),
    {
        let (width, row_bytes) = (self.width, self.table.n_rows().div_ceil(8));
        let n_rows = output.len() / width;
        if n_rows < self.forest.trees.len().min(LANES / 4) {
            for (offset, output) in output.chunks_mut(width).enumerate() {
                self.walk_row(walks, matrix, start + offset, first_row + offset, output);
            }
            return;
        }
        let is_large = n_rows * matrix.n_columns * size_of::<T>() > NEAR_CACHE;
        for (position, tree) in self.forest.trees.iter().enumerate() {
            let splits = tree.splits().packed();
            if self.forest.trees.len() > 1 && size_of_val(splits) < NEAR_CACHE.min(256 * n_rows) {
                fetch_all(splits);
            }
            for (offset, output) in (0..).step_by(LANES).zip(output.chunks_mut(LANES * width)) {
                checkpoint();
                let n_rows = output.len() / width;
                match self.chosen {
                    None => walks.start(n_rows, |_| true),
                    Some(_) => walks.start(n_rows, |lane| {
                        self.is_chosen(position, first_row + offset + lane, row_bytes)
                    }),
                }
                walks.across_rows(tree, matrix, start + offset, position == 0 || is_large);
                for (lane, leaf) in walks.arrivals() {
                    (self.visit)(position, leaf, &mut output[lane * width..][..width]);
                }
            }
        }
    }

    /// The row is number `at` in the matrix, and `row` in the table.
    fn walk_row<T: Float, R>(
        &self,
        walks: &mut Walks,
        matrix: &Matrix<T>,
        at: usize,
        row: usize,
        output: &mut [R],
    ) where
        V: Fn(usize, Place, &mut [R]),
    {
        if let ([tree], None) = (self.forest.trees(), self.chosen) {
            return (self.visit)(0, tree.leaf(|feature| matrix.value(at, feature)), output);
        }
        let row_bytes = self.table.n_rows().div_ceil(8);
        for (first, trees) in (0..).step_by(LANES).zip(self.forest.trees.chunks(LANES)) {
            let is_chosen = |lane: usize| self.is_chosen(first + lane, row, row_bytes);
            walks.start(trees.len(), |lane| is_chosen(lane) && !trees[lane].splits().is_empty());
            walks.across_trees(trees, matrix, at);
            let mut leaves = [Place::default(); LANES];
            walks.arrivals().for_each(|(lane, leaf)| leaves[lane] = leaf);
            for lane in (0..trees.len()).filter(|&lane| is_chosen(lane)) {
                (self.visit)(first + lane, leaves[lane], output);
            }
        }
    }

    /// Spreads each row into `dense_row`, which is all zeros before and after.
    fn walk_sparse<R>(
        &self,
        walks: &mut Walks,
        matrix: &Compressed,
        first_row: usize,
        output: &mut [R],
        dense_row: &mut Vec<f64>,
    ) where
        V: Fn(usize, Place, &mut [R]),
    {
        if dense_row.is_empty() {
            memory::ensure(matrix.n_columns * size_of::<f64>(), "prediction");
            *dense_row = vec![0.0; matrix.n_columns];
        }
        checkpoint();
        for (row, output) in (first_row..).zip(output.chunks_mut(self.width)) {
            let (columns, values) = matrix.line(row);
            for (&column, &value) in columns.iter().zip(values) {
                dense_row[column as usize] = value;
            }
            let n_columns = matrix.n_columns;
            let dense =
                Matrix { values: dense_row, n_rows: 1, n_columns, row_stride: 0, column_stride: 1 };
            self.walk_row(walks, &dense, 0, row, output);
            columns.iter().for_each(|&column| dense_row[column as usize] = 0.0);
        }
    }

    /// Copies some rows of the columns that the trees use into one matrix.
    fn tile<'b>(
        &self,
        columns: &[Column],
        first_row: usize,
        n_rows: usize,
        buffer: &'b mut Vec<f64>,
    ) -> Matrix<'b, f64> {
        // Columns that were a power of two apart would compete for the same lines of the cache.
        let (n_columns, column_stride) = (columns.len(), n_rows + 8);
        if buffer.is_empty() {
            memory::ensure(n_columns * column_stride * size_of::<f64>(), "prediction");
            *buffer = vec![0.0; n_columns * column_stride];
        }
        for &feature in self.forest.used_features() {
            columns[feature].copy(first_row, &mut buffer[feature * column_stride..][..n_rows]);
        }
        Matrix { values: buffer, n_rows, n_columns, row_stride: 1, column_stride }
    }
}
