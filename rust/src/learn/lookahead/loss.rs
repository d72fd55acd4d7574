//! The loss that rollouts are compared by, on a scale where the root alone loses one.
//!
//! For numbers it is the criterion's. For classes it is the mean of the Brier score and the cost
//! of mistakes, since a tree is used both for its probabilities and for its decisions.

use crate::learn::held_out::{ClassScore, number_loss};
use crate::learn::{Sample, Target};
use crate::tree::{Losses, Tree};

const CLASS_SCORES: [ClassScore; 2] = [ClassScore::Brier, ClassScore::Cost];

pub struct Loss<'a> {
    sample: &'a Sample<'a>,
    losses: &'a Losses,
    /// What the loss matrix multiplied each class's weight by. It may be empty.
    class_costs: Vec<f64>,
    root_mass: f64,
    /// What each of the [`CLASS_SCORES`] is multiplied by. A number's loss takes the first.
    scales: [f64; 2],
}

/// A node's values, made ready to score: the loss for each true class, or the numbers themselves.
pub struct Forecast(Vec<f64>);

impl<'a> Loss<'a> {
    /// The `tree` is any that was grown on the whole sample.
    pub fn new(sample: &'a Sample, tree: &Tree) -> Self {
        let losses = sample.data.losses.unwrap_or(Losses::UNIT);
        let class_costs = losses.class_costs().collect();
        let mut loss = Self { sample, losses, class_costs, root_mass: 1.0, scales: [1.0; 2] };
        loss.root_mass = loss.mass(tree, 0);
        let at_root = [[1.0, 0.0], [0.0, 1.0]].map(|scales| {
            loss.scales = scales;
            loss.of_own_rows(tree, 0)
        });
        loss.scales = match sample.data.target {
            Target::Classes { .. } => at_root.map(|total| 0.5 / total),
            Target::Numbers { .. } => at_root.map(f64::recip),
        };
        loss
    }

    pub fn forecast(&self, values: &[f64]) -> Forecast {
        let Target::Classes { n_classes, .. } = self.sample.data.target else {
            return Forecast(values.to_vec());
        };
        let by_class = |shares| {
            let [brier, cost] = CLASS_SCORES.map(|score| score.loss_of(self.losses, shares));
            (0..n_classes).map(move |at| self.scales[0] * brier(at) + self.scales[1] * cost(at))
        };
        Forecast(values.chunks(n_classes).flat_map(by_class).collect())
    }

    /// The loss for each unit of mass, where the `truth` is these probabilities or numbers.
    #[inline]
    pub fn against(&self, forecast: &Forecast, truth: &[f64]) -> f64 {
        let pairs = forecast.0.iter().zip(truth);
        match self.sample.data.target {
            Target::Classes { .. } => pairs.map(|(loss, share)| loss * share).sum(),
            Target::Numbers { loss, .. } => {
                let total: f64 = pairs.map(|(&said, &is)| number_loss(loss, is, said)).sum();
                total * self.scales[0] / truth.len() as f64
            }
        }
    }

    /// The loss of one training row.
    pub fn of_row(&self, forecast: &Forecast, row: u32) -> f64 {
        let loss = match self.sample.data.target {
            Target::Classes { labels, n_classes, .. } => {
                let cells = (row as usize..).step_by(self.sample.data.table.n_rows());
                let outputs = forecast.0.chunks(n_classes).zip(cells);
                outputs.map(|(losses, cell)| losses[labels[cell] as usize]).sum()
            }
            Target::Numbers { values, .. } => {
                let n_outputs = forecast.0.len();
                self.against(forecast, &values[row as usize * n_outputs..][..n_outputs])
            }
        };
        loss * self.mass_of_row(row)
    }

    /// The loss of all of a node's training rows, if it is a leaf.
    pub fn of_own_rows(&self, tree: &Tree, id: usize) -> f64 {
        let mean = match self.sample.data.target {
            Target::Classes { .. } => self.against(&self.forecast(tree.value(id)), tree.value(id)),
            Target::Numbers { .. } => tree.nodes()[id].impurity * self.scales[0],
        };
        mean * self.mass(tree, id)
    }

    /// A row's share of the sample. Weights and priors count in it, but a loss matrix does not.
    pub fn mass_of_row(&self, row: u32) -> f64 {
        let weight = self.sample.weights().map_or(1.0, |weights| weights[row as usize]);
        let cost = match self.sample.data.target {
            Target::Classes { labels, .. } => self.class_costs.get(labels[row as usize] as usize),
            Target::Numbers { .. } => None,
        };
        weight / cost.unwrap_or(&1.0) / self.root_mass
    }

    fn mass(&self, tree: &Tree, id: usize) -> f64 {
        tree.nodes()[id].weight / self.losses.mean_class_cost(tree.value(id)) / self.root_mass
    }
}
