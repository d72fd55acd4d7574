//! Reading a row's targets as vectors.

use fearless_simd::{f64x8, prelude::*};

use super::ManyOutputs;
use super::vector::{LANES, Stored};
use crate::criterion::Impurity;
use crate::runtime::memory;
use crate::runtime::simd::prefetch;

/// Each byte's bits as numbers, lowest first.
static BITS: [Stored; 256] = {
    let (mut table, mut at) = ([Stored([0.0; LANES]); 256], 0);
    while at < 256 * LANES {
        table[at / LANES].0[at % LANES] = ((at / LANES) >> (at % LANES) & 1) as f64;
        at += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub enum Lanes<'a> {
    /// The `values` lie row by row, and all are finite.
    Numbers {
        values: &'a [f64],
        is_poisson: bool,
    },
    Classes(&'a Indicators<'a>),
}

/// For each row, a bit for each class of each output.
pub struct Indicators<'a> {
    /// The outputs end to end.
    labels: &'a [u32],
    n_rows: usize,
    pub(super) n_classes: usize,
    pub(super) impurity: Impurity,
    /// One if the first class has no lane, since the second's says it all; otherwise zero.
    pub(super) n_implied: usize,
    bytes: Vec<u8>,
    bytes_per_row: usize,
}

impl<'a> Indicators<'a> {
    pub fn new(labels: &'a [u32], n_outputs: usize, n_classes: usize, impurity: Impurity) -> Self {
        let n_implied = usize::from(n_classes == 2 && impurity == Impurity::Gini);
        let (n_rows, width) = (labels.len() / n_outputs, n_classes - n_implied);
        let bytes_per_row = (n_outputs * width).div_ceil(LANES);
        memory::ensure(n_rows * bytes_per_row, "the targets");
        let mut bytes = vec![0; n_rows * bytes_per_row];
        for (output, labels) in labels.chunks(n_rows).enumerate() {
            for (row, &label) in bytes.chunks_exact_mut(bytes_per_row).zip(labels) {
                let lane = output * width + (label as usize).saturating_sub(n_implied);
                row[lane / LANES] |= u8::from(label as usize >= n_implied) << (lane % LANES);
            }
        }
        Self { labels, n_rows, n_classes, impurity, n_implied, bytes, bytes_per_row }
    }

    pub(super) fn label(&self, row: u32, output: usize) -> usize {
        self.labels[output * self.n_rows + row as usize] as usize
    }

    pub(super) fn lanes_per_output(&self) -> usize {
        self.n_classes - self.n_implied
    }
}

impl ManyOutputs<'_> {
    pub(super) fn n_vectors(&self) -> usize {
        match self.lanes {
            Lanes::Numbers { .. } => self.n_outputs.div_ceil(LANES),
            Lanes::Classes(classes) => classes.bytes_per_row,
        }
    }

    /// The table's rows times its outputs.
    pub(super) fn n_targets(&self) -> usize {
        match self.lanes {
            Lanes::Numbers { values, .. } => values.len(),
            Lanes::Classes(classes) => classes.labels.len(),
        }
    }

    pub(super) fn is_poisson(&self) -> bool {
        matches!(self.lanes, Lanes::Numbers { is_poisson: true, .. })
    }

    /// Whether a lane's loss is its Poisson deviance, and not its squared error.
    pub(super) fn is_deviance(&self) -> bool {
        match self.lanes {
            Lanes::Numbers { is_poisson, .. } => is_poisson,
            Lanes::Classes(classes) => classes.impurity == Impurity::Entropy,
        }
    }

    /// One vector of a `row`. Any lanes past the row's last hold finite numbers of no use.
    #[inline(always)]
    pub(super) fn read<S: Simd>(&self, simd: S, row: u32, vector: usize) -> f64x8<S> {
        match self.lanes {
            Lanes::Numbers { values, .. } => {
                let start = row as usize * self.n_outputs + vector * LANES;
                match values.get(start..start + LANES) {
                    Some(lanes) => f64x8::from_slice(simd, lanes),
                    None => f64x8::from_slice(simd, &padded(&values[start..])),
                }
            }
            Lanes::Classes(Indicators { bytes, bytes_per_row, .. }) => {
                BITS[usize::from(bytes[row as usize * bytes_per_row + vector])].load(simd)
            }
        }
    }

    /// Starts to bring one vector of a `row` into the cache.
    #[inline(always)]
    pub(super) fn fetch(&self, row: u32, vector: usize) {
        if let Lanes::Numbers { values, .. } = self.lanes {
            prefetch(values, row as usize * self.n_outputs + vector * LANES + LANES - 1);
        }
    }
}

#[cold]
fn padded(values: &[f64]) -> [f64; LANES] {
    std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(0.0))
}
