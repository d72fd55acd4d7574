//! The weights that priors and a loss matrix give the rows of one fit.

use super::{Dataset, Target};
use crate::criterion::{Classes, Criterion, Impurity, ManyClasses, Real, WIDE, Weight};
use crate::error::{Result, require};
use crate::grow::MisclassificationCosts;
use crate::params::PruneOn;
use crate::tree::Losses;

#[derive(Default)]
pub struct Weighing<'a> {
    /// Each row's weight for splitting, if it is not the one given. The total is the same.
    pub weights: Option<Vec<f64>>,
    /// Each class's prior over its share of the weight. Empty without priors.
    pub prior_factors: Vec<f64>,
    pub costs: Option<MisclassificationCosts<'a>>,
}

/// Applies the priors and the loss matrix. Rows of a class whose prior is zero leave `rows`.
pub fn weigh<'a>(
    data: &Dataset<'a>,
    prune_on: PruneOn,
    rows: &mut Vec<u32>,
) -> Result<Weighing<'a>> {
    let Target::Classes { labels, n_classes, .. } = data.target else {
        return Ok(Weighing::default());
    };
    let losses = data.losses.unwrap_or(Losses::UNIT);
    if data.priors.is_none() && data.losses.is_none() {
        let costs = (prune_on == PruneOn::Error)
            .then(|| MisclassificationCosts::new(losses, n_classes, &[], prune_on));
        return Ok(Weighing { costs, ..Weighing::default() });
    }
    require!(
        data.n_outputs() == 1,
        "priors and loss_matrix are not supported with multiple outputs"
    );
    require!(
        losses.suits(n_classes, 1),
        "loss_matrix needs a row for each of the {n_classes} classes"
    );

    let weight = |row: usize| data.weights.map_or(1.0, |weights| weights[row]);
    let targets =
        rows.iter().map(|&row| (labels[row as usize], Real::new(weight(row as usize)))).collect();
    let shares = class_shares(&targets, n_classes);
    let priors = data.priors.map_or(Ok(shares.clone()), |priors| among_present(priors, &shares))?;
    let factor = |(prior, share): (&f64, &f64)| if *share > 0.0 { prior / share } else { 0.0 };
    let factors: Vec<f64> = priors.iter().zip(&shares).map(factor).collect();

    let costs = MisclassificationCosts::new(losses, n_classes, &priors, prune_on);
    let of_class = |class: usize| factors[class] * costs.of_class.get(class).unwrap_or(&1.0);
    let weights: Vec<f64> =
        (0..labels.len()).map(|row| weight(row) * of_class(labels[row] as usize)).collect();
    rows.retain(|&row| weights[row as usize] > 0.0);
    require!(
        !rows.is_empty() && weights.iter().all(|weight| weight.is_finite()),
        "priors and loss_matrix give the rows weights that a float64 cannot hold"
    );
    let prior_factors = if data.priors.is_some() { factors } else { Vec::new() };
    Ok(Weighing { weights: Some(weights), prior_factors, costs: Some(costs) })
}

/// Each class's share of the weight, by a criterion's sums, which do not depend on row order.
fn class_shares(targets: &Vec<(u32, Real<WIDE>)>, n_classes: usize) -> Vec<f64> {
    let criterion = Classes::<_, ManyClasses<_>>::new(&[], None, n_classes, Impurity::Gini);
    let mut shares = Vec::new();
    criterion.push_value(&criterion.summarize(targets), &mut shares);
    shares
}

/// Scales the priors of the classes that have rows so that they sum to one.
fn among_present(priors: &[f64], shares: &[f64]) -> Result<Vec<f64>> {
    require!(
        priors.len() == shares.len() && priors.iter().all(|prior| (0.0..=f64::MAX).contains(prior)),
        "priors must be {} numbers, finite and not negative, but they are {priors:?}",
        shares.len()
    );
    let present =
        priors.iter().zip(shares).map(|(&prior, &share)| if share > 0.0 { prior } else { 0.0 });
    let total: f64 = present.clone().sum();
    require!(total > 0.0, "priors are zero for every class that has rows");
    Ok(present.map(|prior| prior / total).collect())
}
