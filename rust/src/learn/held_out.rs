//! What each node of a tree would lose, as a leaf, on rows that it was not fitted to.

use std::ops::{AddAssign, SubAssign};

use super::{Dataset, NumberLoss, Target, require_rows};
use crate::divergence::divergence;
use crate::error::{Result, require};
use crate::params::PruneOn;
use crate::prune::Pruner;
use crate::runtime::interrupt::checkpoint_if_long;
use crate::runtime::memory;
use crate::tree::{Header, Losses, Tree};

/// Reduced-error pruning: the smallest subtree with the least loss on `data`.
pub fn prune_by_validation(tree: &Tree, data: &Dataset) -> Result<Tree> {
    let rows = data.valid_rows()?;
    require_rows(rows.len())?;
    data.check_for_tree(tree)?;
    let judge = Judge::new(data, ClassScore::Cost, &[], 1.0);
    let (mut risks, mut buffer) = (vec![0.0; tree.nodes().len()], Vec::new());
    judge.route(tree, rows, |id, _, rows| {
        risks[id] = judge.sum(tree, tree.value(id), rows, &mut buffer).weighted;
    });
    require!(
        risks.iter().all(|risk| risk.is_finite()),
        "the loss on y is more than a float64 can hold"
    );
    Pruner::least_risk(tree, &risks)
}

/// With w a row's weight and e its loss: the sums of w e, of w² e, and of w² e².
#[derive(Clone, Copy, Default)]
pub struct LossSums {
    pub weighted: f64,
    pub twice_weighted: f64,
    pub squared: f64,
}

impl AddAssign for LossSums {
    fn add_assign(&mut self, other: Self) {
        self.weighted += other.weighted;
        self.twice_weighted += other.twice_weighted;
        self.squared += other.squared;
    }
}

impl SubAssign for LossSums {
    fn sub_assign(&mut self, other: Self) {
        *self += Self {
            weighted: -other.weighted,
            twice_weighted: -other.twice_weighted,
            squared: -other.squared,
        };
    }
}

/// How a node's prediction for a class is scored.
#[derive(Clone, Copy, PartialEq)]
pub enum ClassScore {
    /// The cost of misclassification.
    Cost,
    /// The squared error of the probabilities. It rewards a split that finds a rare class, even
    /// if that class is the likeliest on neither side.
    Brier,
}

impl ClassScore {
    /// The score that matches what the tree is pruned on.
    pub fn for_pruning(header: &Header) -> Self {
        let weighs_mistakes =
            header.prune_on == PruneOn::Error || !header.losses.matrix().is_empty();
        if weighs_mistakes { Self::Cost } else { Self::Brier }
    }

    /// The loss for each true class, if a node with these `probabilities` predicts it.
    pub fn loss_of<'a>(
        self,
        losses: &'a Losses,
        probabilities: &'a [f64],
    ) -> impl Fn(usize) -> f64 {
        let predicted = losses.cheapest(probabilities);
        let squares: f64 = probabilities.iter().map(|share| share * share).sum();
        move |actual| match (self, probabilities[actual]) {
            (Self::Cost, _) => losses.of(actual, predicted),
            (Self::Brier, share) => (1.0 - share).powi(2) + (squares - share * share),
        }
    }
}

pub struct Judge<'a> {
    data: &'a Dataset<'a>,
    score: ClassScore,
    /// What a mistake on each class is multiplied by. It may be empty.
    prior_factors: &'a [f64],
    /// Losses and weights are multiplied by these, which keeps their squares finite.
    loss_scale: f64,
    weight_scale: f64,
}

impl<'a> Judge<'a> {
    /// Losses are measured in this `unit`.
    pub fn new(data: &'a Dataset, score: ClassScore, prior_factors: &'a [f64], unit: f64) -> Self {
        let heaviest = data
            .weights
            .map_or(1.0, |weights| weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max));
        let loss_scale = (unit * data.n_outputs() as f64).recip();
        Self { data, score, prior_factors, loss_scale, weight_scale: heaviest.recip() }
    }

    #[inline]
    pub fn weight(&self, row: u32) -> f64 {
        self.data.weights.map_or(1.0, |weights| weights[row as usize] * self.weight_scale)
    }

    /// Sends `rows` down the tree in pre-order, and visits each node that any reach, with its
    /// depth and those rows.
    pub fn route(
        &self,
        tree: &Tree,
        mut rows: Vec<u32>,
        mut visit: impl FnMut(usize, usize, &[u32]),
    ) {
        memory::ensure(tree.nodes().len() * 32 + rows.len() * 16, "scoring held-out rows");
        let (mut waiting, mut buffers) = (vec![(0, 0, 0..rows.len())], Default::default());
        while let Some((id, depth, range)) = waiting.pop() {
            checkpoint_if_long(range.len());
            let rows = &mut rows[range.clone()];
            visit(id, depth, rows);
            if let Some(rule) = tree.nodes()[id].rule() {
                let middle = range.start + rule.partition(&self.data.table, rows, &mut buffers);
                let [left, right] = tree.children(id);
                let children =
                    [(right, depth + 1, middle..range.end), (left, depth + 1, range.start..middle)];
                waiting.extend(children.into_iter().filter(|(.., range)| !range.is_empty()));
            }
        }
    }

    /// Sums the losses of `rows` at a node of the tree that has these `values`.
    pub fn sum(
        &self,
        tree: &Tree,
        values: &[f64],
        rows: &[u32],
        buffer: &mut Vec<f64>,
    ) -> LossSums {
        buffer.clear();
        buffer.resize(rows.len(), 0.0);
        self.add_losses(&tree.header().losses, values, rows, buffer);
        let mut total = LossSums::default();
        for (&row, loss) in rows.iter().zip(buffer) {
            let weight = self.weight(row);
            let weighted = weight * (*loss * self.loss_scale);
            total += LossSums {
                weighted,
                twice_weighted: weighted * weight,
                squared: weighted * weighted,
            };
        }
        total
    }

    /// A row's weight times its loss under these `values`, which are a node's or a mean of nodes'.
    pub fn weighted_loss(&self, costs: &Losses, values: &[f64], row: u32) -> f64 {
        let (weight, mut loss) = (self.weight(row), [0.0]);
        if weight > 0.0 {
            self.add_losses(costs, values, &[row], &mut loss);
        }
        weight * loss[0] * self.loss_scale
    }

    /// Adds to `losses` each row's, summed over the outputs, under one `prediction` for them all.
    #[inline]
    fn add_losses(&self, costs: &Losses, prediction: &[f64], rows: &[u32], losses: &mut [f64]) {
        let n_rows = self.data.table.n_rows();
        match self.data.target {
            Target::Classes { labels, n_classes, .. } => {
                for (output, shares) in labels.chunks(n_rows).zip(prediction.chunks(n_classes)) {
                    let loss_of = self.score.loss_of(costs, shares);
                    for (loss, &row) in losses.iter_mut().zip(rows) {
                        let actual = output[row as usize] as usize;
                        *loss += loss_of(actual) * self.prior_factors.get(actual).unwrap_or(&1.0);
                    }
                }
            }
            Target::Numbers { values, loss: kind } => {
                for (output, &predicted) in prediction.iter().enumerate() {
                    for (loss, &row) in losses.iter_mut().zip(rows) {
                        let actual = values[row as usize * prediction.len() + output];
                        *loss += number_loss(kind, actual, predicted);
                    }
                }
            }
        }
    }
}

/// Its mean over a node's own rows is the node's impurity.
#[inline]
pub fn number_loss(kind: NumberLoss, actual: f64, predicted: f64) -> f64 {
    let error = actual - predicted;
    match kind {
        NumberLoss::SquaredError => error * error,
        NumberLoss::AbsoluteError => error.abs(),
        NumberLoss::Quantile(level) => (level * error).max((level - 1.0) * error),
        // Only a forest's tree predicts zero, when its sample had no events.
        NumberLoss::Poisson if predicted == 0.0 => {
            if actual > 0.0 {
                f64::INFINITY
            } else {
                0.0
            }
        }
        NumberLoss::Poisson => predicted * divergence(error / predicted),
    }
}
