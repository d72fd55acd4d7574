//! Priors and losses: how they weigh the classes, and what a node then predicts and risks.

use crate::params::PruneOn;
use crate::tree::Losses;

pub struct MisclassificationCosts<'a> {
    losses: &'a Losses,
    n_classes: usize,
    /// What each class's weight is multiplied by for splitting, beyond its prior. The mean
    /// under the priors is one. Empty without a loss matrix.
    pub of_class: Vec<f64>,
    prune_on: PruneOn,
}

impl<'a> MisclassificationCosts<'a> {
    /// A class matters in proportion to all the ways of mistaking it. `priors` sum to one.
    pub fn new(losses: &'a Losses, n_classes: usize, priors: &[f64], prune_on: PruneOn) -> Self {
        let mean = losses.mean_class_cost(priors);
        let of_class = losses.class_costs().map(|cost| cost / mean).collect();
        Self { losses, n_classes, of_class, prune_on }
    }

    /// Turns a node's `values` from shares of the splitting weight into probabilities, and
    /// returns its error for each unit of that weight if pruning needs it.
    ///
    /// `shares` are the values before any monotonic constraint moved them.
    pub fn settle(&self, shares: &[f64], values: &mut [f64]) -> Option<f64> {
        self.to_probabilities(values);
        let outputs = shares.chunks(self.n_classes).zip(values.chunks(self.n_classes));
        let n_outputs = outputs.len() as f64;
        let error =
            |(shares, values)| self.losses.total(self.masses(shares), self.losses.cheapest(values));
        (self.prune_on == PruneOn::Error).then(|| outputs.map(error).sum::<f64>() / n_outputs)
    }

    /// Takes the classes' costs out of shares of the splitting weight.
    pub fn to_probabilities(&self, values: &mut [f64]) {
        if !self.of_class.is_empty() {
            let masses: Vec<f64> = self.masses(values).collect();
            let total: f64 = masses.iter().sum();
            values.iter_mut().zip(masses).for_each(|(value, mass)| *value = mass / total);
        }
    }

    fn masses(&self, shares: &[f64]) -> impl Iterator<Item = f64> {
        let costs = self.of_class.iter().chain(std::iter::repeat(&1.0));
        shares.iter().zip(costs).map(|(share, cost)| share / cost)
    }
}
