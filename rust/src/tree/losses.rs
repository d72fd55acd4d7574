//! What each mistake costs, and so which class a node predicts.

use crate::error::{Result, require};
use crate::params::RELATIVE_TOLERANCE;

/// A loss matrix, with a row for each true class. By default, every mistake costs one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Losses {
    matrix: Vec<f64>,
    n_classes: usize,
}

impl Losses {
    pub const UNIT: &Self = &Self { matrix: Vec::new(), n_classes: 0 };

    /// The matrix's rows lie end to end. An empty list gives the default.
    pub fn new(matrix: &[f64]) -> Result<Self> {
        let n_classes = matrix.len().isqrt();
        require!(n_classes * n_classes == matrix.len(), "loss_matrix must be square");
        for (class, row) in matrix.chunks(n_classes.max(1)).enumerate() {
            require!(
                row.iter().all(|&loss| loss == 0.0 || (1e-100..=1e100).contains(&loss)),
                "each entry of loss_matrix must be zero or from 1e-100 to 1e100, and so not \
                 negative, but row {class} is {row:?}"
            );
            require!(
                row[class] == 0.0,
                "loss_matrix must have zeros on its diagonal, but row {class} is {row:?}. \
                 Subtracting a row's diagonal entry from the whole row changes no decision"
            );
            require!(
                row.iter().any(|&loss| loss > 0.0) || n_classes == 1,
                "row {class} of loss_matrix is all zeros, so that class could never matter"
            );
        }
        Ok(Self { matrix: matrix.to_vec(), n_classes })
    }

    /// Empty for the default.
    pub fn matrix(&self) -> &[f64] {
        &self.matrix
    }

    /// Whether this can judge predictions among `n_classes`.
    pub fn suits(&self, n_classes: usize, n_outputs: usize) -> bool {
        self.matrix.is_empty() || (self.n_classes, n_outputs) == (n_classes, 1)
    }

    #[inline]
    pub fn of(&self, actual: usize, predicted: usize) -> f64 {
        if self.matrix.is_empty() {
            return f64::from(actual != predicted);
        }
        self.matrix[actual * self.n_classes + predicted]
    }

    /// The total loss of predicting one class for these masses of each.
    pub fn total(&self, masses: impl IntoIterator<Item = f64>, predicted: usize) -> f64 {
        masses.into_iter().enumerate().map(|(actual, mass)| mass * self.of(actual, predicted)).sum()
    }

    /// The sum of each row, by which that class is weighted when splits are chosen. There are
    /// none for the default.
    pub fn class_costs(&self) -> impl Iterator<Item = f64> {
        self.matrix
            .chunks(self.n_classes.max(1))
            .filter(|row| row.len() > 1)
            .map(|row| row.iter().sum())
    }

    /// The mean of the [`Self::class_costs`] under these probabilities, or one if there are none.
    #[inline]
    pub fn mean_class_cost(&self, probabilities: &[f64]) -> f64 {
        self.class_costs()
            .zip(probabilities)
            .map(|(cost, share)| cost * share)
            .reduce(|a, b| a + b)
            .unwrap_or(1.0)
    }

    /// The class whose expected loss is least. Of those within rounding of it, the first wins.
    #[inline]
    pub fn cheapest(&self, probabilities: &[f64]) -> usize {
        if self.matrix.is_empty() {
            let enough = probabilities.iter().copied().fold(0.0, f64::max);
            let enough = enough * (1.0 - RELATIVE_TOLERANCE);
            return probabilities.iter().position(|&share| share >= enough).unwrap_or(0);
        }
        let cheaper = |(best, least): (usize, f64), class| {
            let loss = self.total(probabilities.iter().copied(), class);
            if loss < least * (1.0 - RELATIVE_TOLERANCE) { (class, loss) } else { (best, least) }
        };
        (0..probabilities.len()).fold((0, f64::INFINITY), cheaper).0
    }
}
