//! What a tree is fitted to, and the checks on it.

use crate::data::{Order, Table};
use crate::error::{Error, Result, require};
use crate::params::Params;

/// Rows and nodes are numbered in 32 bits, and a tree can have twice as many nodes as rows.
pub const MAX_ROWS: usize = i32::MAX as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassLoss {
    Gini,
    Entropy,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NumberLoss {
    SquaredError,
    AbsoluteError,
    Poisson,
    Quantile(f64),
}

/// What to predict, and the loss to judge it by. Several outputs lie end to end.
#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    /// Labels run from 0 to `n_classes - 1`, though an output need not use them all.
    Classes {
        labels: &'a [u32],
        n_classes: usize,
        loss: ClassLoss,
    },
    Numbers {
        values: &'a [f64],
        loss: NumberLoss,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Dataset<'a> {
    /// A sparse one is column-major.
    pub table: Table<'a>,
    pub target: Target<'a>,
    pub weights: Option<&'a [f64]>,
}

impl Dataset<'_> {
    pub fn n_outputs(&self) -> usize {
        self.n_targets() / self.table.n_rows()
    }

    /// Checks everything that the engine relies on, and returns the rows of positive weight.
    pub fn checked_rows(&self, params: &Params) -> Result<Vec<u32>> {
        self.check_shapes()?;
        let all_rows = 0..self.table.n_rows() as u32;
        let rows: Vec<u32> = match self.weights {
            None => all_rows.collect(),
            Some(weights) => {
                let is_valid = |weight| (0.0..=f64::MAX).contains(&weight);
                check_each("sample_weight", weights, "finite and not negative", is_valid)?;
                all_rows.filter(|&row| weights[row as usize] > 0.0).collect()
            }
        };
        require!(!rows.is_empty(), "Sample weights must contain at least one non-zero number");
        self.check_target(&rows)?;
        if !params.monotonic_cst.is_empty() {
            self.check_monotonic(params.monotonic_cst.len())?;
        }
        Ok(rows)
    }

    fn n_targets(&self) -> usize {
        match self.target {
            Target::Classes { labels, .. } => labels.len(),
            Target::Numbers { values, .. } => values.len(),
        }
    }

    fn check_shapes(&self) -> Result<()> {
        let n_rows = self.table.n_rows();
        for (count, name) in [(n_rows, "rows"), (self.table.n_columns(), "columns")] {
            require!(
                (1..=MAX_ROWS).contains(&count),
                "X has {count} {name}, but must have from 1 to {MAX_ROWS}"
            );
        }
        let n_targets = self.n_targets();
        require!(
            n_targets > 0 && n_targets.is_multiple_of(n_rows),
            "there are {n_targets} targets for {n_rows} rows"
        );
        let n_weights = self.weights.map_or(n_rows, <[f64]>::len);
        require!(n_weights == n_rows, "there are {n_weights} weights for {n_rows} rows");
        let is_by_row =
            matches!(self.table, Table::Sparse(table) if table.order == Order::RowMajor);
        require!(!is_by_row, "fitting needs a sparse X to be compressed by column");
        Ok(())
    }

    fn check_target(&self, rows: &[u32]) -> Result<()> {
        match self.target {
            Target::Classes { labels, n_classes, .. } => {
                let highest = labels.iter().copied().fold(0, u32::max);
                require!(
                    (highest as usize) < n_classes,
                    "label {highest} is not one of {n_classes} classes"
                );
            }
            Target::Numbers { values, loss } => {
                for output in values.chunks(self.table.n_rows()) {
                    check_each("y", output, "finite", f64::is_finite)?;
                    if loss == NumberLoss::Poisson {
                        require!(
                            output.iter().all(|&value| value >= 0.0),
                            "Some value(s) of y are negative, which Poisson regression does not allow"
                        );
                        require!(
                            rows.iter().any(|&row| output[row as usize] > 0.0),
                            "Sum of y is not positive, which Poisson regression needs for each output"
                        );
                    }
                }
                if let NumberLoss::Quantile(level) = loss {
                    require!(
                        (1e-9..=1.0 - 1e-9).contains(&level),
                        "quantile is {level:?}, but must be at least 1e-9 from both 0 and 1"
                    );
                }
            }
        }
        Ok(())
    }

    fn check_monotonic(&self, n_constraints: usize) -> Result<()> {
        let n_columns = self.table.n_columns();
        require!(
            self.n_outputs() == 1,
            "Monotonicity constraints are not supported with multiple outputs"
        );
        require!(
            n_constraints == n_columns,
            "monotonic_cst has shape {n_constraints} but the input data X has {n_columns} features."
        );
        require!(
            !matches!(self.target, Target::Classes { n_classes: 3.., .. }),
            "Monotonicity constraints are not supported with multiclass classification"
        );
        Ok(())
    }
}

fn check_each(
    name: &str,
    values: &[f64],
    expected: &str,
    is_valid: impl Fn(f64) -> bool,
) -> Result<()> {
    let Some(row) = values.iter().position(|&value| !is_valid(value)) else { return Ok(()) };
    let found = if values[row].is_infinite() { "infinity".into() } else { values[row].to_string() };
    Err(Error::Invalid(format!(
        "Input {name} contains {found} in row {row}, but must be {expected}"
    )))
}
