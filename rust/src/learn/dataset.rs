//! What a tree is fitted to, and the checks on it.

use serde::{Deserialize, Serialize};

use crate::data::{Order, Table};
use crate::error::{Error, Result, require};
use crate::params::Params;
use crate::runtime::simd::vectorized;
use crate::tree::{Header, Losses, Tree};

/// Rows and nodes are numbered in 32 bits, and a tree can have twice as many nodes as rows.
pub const MAX_ROWS: usize = i32::MAX as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClassLoss {
    Gini,
    Entropy,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum NumberLoss {
    SquaredError,
    AbsoluteError,
    Poisson,
    Quantile(f64),
}

/// What to predict, and the loss to judge it by.
#[derive(Clone, Copy, Debug)]
pub enum Target<'a> {
    /// Labels run from 0 to `n_classes - 1`, though an output need not use them all.
    /// Several outputs lie end to end.
    Classes { labels: &'a [u32], n_classes: usize, loss: ClassLoss },
    /// Several outputs lie row by row.
    Numbers { values: &'a [f64], loss: NumberLoss },
}

#[derive(Clone, Copy, Debug)]
pub struct Dataset<'a> {
    /// A sparse one is column-major for fitting.
    pub table: Table<'a>,
    pub target: Target<'a>,
    pub weights: Option<&'a [f64]>,
    /// A factor in each weight that surrogates are not to count, such as a time at risk.
    pub exposures: Option<&'a [f64]>,
    /// The rows to use, in increasing order; by default, all.
    pub rows: Option<&'a [u32]>,
    /// For each feature, or for none: its number of levels, or zero if it is numeric.
    pub n_levels: &'a [u32],
    pub priors: Option<&'a [f64]>,
    pub losses: Option<&'a Losses>,
}

impl<'a> Dataset<'a> {
    pub fn new(table: Table<'a>, target: Target<'a>, weights: Option<&'a [f64]>) -> Self {
        Self {
            table,
            target,
            weights,
            exposures: None,
            rows: None,
            n_levels: &[],
            priors: None,
            losses: None,
        }
    }

    /// One, if there are no rows to tell by.
    pub fn n_outputs(&self) -> usize {
        self.n_targets().checked_div(self.table.n_rows()).unwrap_or(1)
    }

    /// Checks the targets and weights, and returns the rows of positive weight.
    pub fn checked_rows(&self) -> Result<Vec<u32>> {
        let rows = self.valid_rows()?;
        require_rows(rows.len())?;
        require_positive_target(self.has_positive_sums(&rows))?;
        Ok(rows)
    }

    /// False if the loss is Poisson's, and some output is zero in all of these rows.
    pub fn has_positive_sums(&self, rows: &[u32]) -> bool {
        let Target::Numbers { values, loss: NumberLoss::Poisson } = self.target else {
            return true;
        };
        let n_outputs = self.n_outputs();
        (0..n_outputs)
            .all(|output| rows.iter().any(|&row| values[row as usize * n_outputs + output] > 0.0))
    }

    /// Like [`Self::checked_rows`], for one part of a data set, which need not be enough on its own.
    pub fn valid_rows(&self) -> Result<Vec<u32>> {
        self.check_shapes()?;
        let mut rows = match self.rows {
            Some(rows) => rows.to_vec(),
            None => (0..self.table.n_rows() as u32).collect(),
        };
        if let Some(weights) = self.weights {
            let is_valid = |weight| (0.0..=f64::MAX).contains(&weight);
            check_each("sample_weight", weights, 1, "finite and not negative", is_valid)?;
            rows.retain(|&row| weights[row as usize] > 0.0);
        }
        self.check_target()?;
        Ok(rows)
    }

    /// Checks what else the engine relies on.
    pub fn check_for_fit(&self, params: &Params) -> Result<()> {
        self.check_shapes()?;
        let is_by_row =
            matches!(self.table, Table::Sparse(table) if table.order == Order::RowMajor);
        require!(!is_by_row, "fitting needs a sparse X to be compressed by column");
        if !self.n_levels.is_empty() {
            require!(
                self.n_levels.len() == self.table.n_columns(),
                "each column needs a count of levels"
            );
            require!(
                !matches!(self.table, Table::Sparse(_)),
                "a sparse X cannot have categorical features"
            );
        }
        require!(
            [0, self.table.n_columns()].contains(&params.feature_costs.len()),
            "each column needs a cost"
        );
        if !params.monotonic_cst.is_empty() {
            self.check_monotonic(&params.monotonic_cst)?;
        }
        Ok(())
    }

    /// Checks that the table and the target have the shapes that the tree was fitted to.
    pub fn check_for_tree(&self, tree: &Tree) -> Result<()> {
        let Header { n_features, n_outputs, .. } = *tree.header();
        let (n_columns, n_given) = (self.table.n_columns(), self.n_outputs());
        let width = if let Target::Classes { n_classes, .. } = self.target { n_classes } else { 1 };
        require!(
            n_columns == n_features,
            "X has {n_columns} features, but the tree has {n_features}"
        );
        require!(
            (n_given, width) == (n_outputs, tree.values_per_output()),
            "y has {n_given} outputs, but the tree has {n_outputs}"
        );
        Ok(())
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
        for n_weights in [self.weights, self.exposures].into_iter().flatten().map(<[f64]>::len) {
            require!(n_weights == n_rows, "there are {n_weights} weights for {n_rows} rows");
        }
        self.rows.map_or(Ok(()), |rows| check_rows(rows, n_rows))
    }

    fn check_target(&self) -> Result<()> {
        match self.target {
            Target::Classes { labels, n_classes, .. } => {
                let highest = labels.iter().copied().fold(0, u32::max);
                require!(
                    (highest as usize) < n_classes,
                    "label {highest} is not one of {n_classes} classes"
                );
            }
            Target::Numbers { values, loss } => {
                check_each("y", values, self.n_outputs(), "finite", f64::is_finite)?;
                require!(
                    loss != NumberLoss::Poisson || values.iter().all(|&value| value >= 0.0),
                    "Some value(s) of y are negative, which Poisson regression does not allow"
                );
                if let NumberLoss::Quantile(quantile) = loss {
                    require!(
                        (1e-9..=1.0 - 1e-9).contains(&quantile),
                        "quantile is {quantile:?}, but must be at least 1e-9 from both 0 and 1"
                    );
                }
            }
        }
        Ok(())
    }

    fn check_monotonic(&self, signs: &[i8]) -> Result<()> {
        let (n_constraints, n_columns) = (signs.len(), self.table.n_columns());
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
        for (feature, (&sign, &n_levels)) in signs.iter().zip(self.n_levels).enumerate() {
            require!(
                sign == 0 || n_levels == 0,
                "Categorical features cannot have monotonic constraints, since their levels \
                 have no order, but feature {feature} has one"
            );
        }
        Ok(())
    }
}

pub fn require_rows(n_rows: usize) -> Result<()> {
    require!(n_rows > 0, "Sample weights must contain at least one non-zero number");
    require!(n_rows <= MAX_ROWS, "X has {n_rows} rows, but may have at most {MAX_ROWS}");
    Ok(())
}

pub fn require_positive_target(is_positive: bool) -> Result<()> {
    require!(
        is_positive,
        "Sum of y is not positive, which Poisson regression needs for each output"
    );
    Ok(())
}

pub fn check_rows(rows: &[u32], n_rows: usize) -> Result<()> {
    require!(
        rows.is_sorted_by(|a, b| a < b)
            && rows.last().is_some_and(|&last| (last as usize) < n_rows),
        "a choice among {n_rows} rows must have some, in increasing order"
    );
    Ok(())
}

fn check_each(
    name: &str,
    values: &[f64],
    per_row: usize,
    expected: &str,
    is_valid: impl Fn(f64) -> bool,
) -> Result<()> {
    // Without an early exit, the usual case is checked a vector at a time.
    if vectorized!(values.iter().fold(true, |all, &value| all & is_valid(value))) {
        return Ok(());
    }
    let at = values.iter().take_while(|&&value| is_valid(value)).count();
    let found = if values[at].is_infinite() { "infinity".into() } else { values[at].to_string() };
    let row = at / per_row;
    Err(Error::Invalid(format!(
        "Input {name} contains {found} in row {row}, but must be {expected}"
    )))
}
