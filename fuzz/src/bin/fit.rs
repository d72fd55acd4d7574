//! Under any strategy, a fit is either refused or gives a tree that could be loaded and used.

#![no_main]

use cartrs::data::{Compressed, Matrix, Order, Table};
use cartrs::error::Result;
use cartrs::learn::{
    ClassLoss, Dataset, Fitted, Fold, Grid, NumberLoss, Target, cross_validate, fit,
    prune_by_validation,
};
use cartrs::params::{Params, PruneOn, Splitter, Tuning};
use cartrs::runtime::threads::Jobs;
use cartrs::tree::Losses;
use cartrs_fuzz::{Draws, use_tree};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _refusal = run(&mut Draws::new(bytes));
});

fn run(draws: &mut Draws) -> Result<()> {
    let (n_rows, n_columns) = (1 + draws.below(40), 1 + draws.below(4));
    let (params, tuning) = (params(draws, n_columns), tuning(draws));
    let n_levels = draws.maybe(3, |draws| draws.list(n_columns, |draws| draws.pick(&[0, 3, 20])));
    let n_levels = n_levels.unwrap_or_default();
    let cells = cells(draws, n_rows, n_columns, &n_levels);
    let (starts, indices, values) = by_column(&cells, n_columns);
    let table = if draws.one_in(4) {
        let arrays = (&*starts, &*indices, &*values);
        Table::Sparse(Compressed::new(arrays, [n_rows, n_columns], Order::ColumnMajor)?)
    } else {
        Table::F64(Matrix::new(&cells, n_rows, n_columns, Order::RowMajor)?)
    };

    let (n_targets, n_classes) = (n_rows * draws.pick(&[1, 1, 1, 2]), draws.pick(&[2, 3, 9, 1]));
    let labels = draws.list(n_targets, |draws| draws.below(n_classes) as u32);
    let numbers = amounts(draws, n_targets);
    let target = target(draws, &labels, n_classes, &numbers);
    let weights = draws.maybe(2, |draws| amounts(draws, n_rows));
    let priors = draws.maybe(6, |draws| amounts(draws, n_classes));
    let losses = draws.maybe(6, |draws| losses(draws, n_classes)).transpose()?;
    let data = Dataset {
        n_levels: &n_levels,
        priors: priors.as_deref(),
        losses: losses.as_ref().filter(|_| matches!(target, Target::Classes { .. })),
        ..Dataset::new(table, target, weights.as_deref())
    };

    let fitted = fit(&data, &params, &tuning, Jobs::new(Some(1))?)?;
    fitted.tree.audit().unwrap();
    use_tree(fitted.tree.clone(), &cells);
    if draws.one_in(3) {
        hold_out(draws, &data, &fitted, &params, &tuning)?;
    }
    Ok(())
}

fn hold_out(
    draws: &mut Draws,
    data: &Dataset,
    fitted: &Fitted,
    params: &Params,
    tuning: &Tuning,
) -> Result<()> {
    let (train, test): (Vec<u32>, Vec<u32>) =
        (0..data.table.n_rows() as u32).partition(|_| draws.any());
    let fold = |train, test| Fold { train, test, weights: None, params: params.clone() };
    let folds = [fold(train.clone(), test.clone()), fold(test, train)];
    let grid = Grid {
        has_every_alpha: draws.any(),
        shrinkages: &[0.5, 8.0],
        credibility: Default::default(),
    };
    let validated =
        cross_validate(data, params, grid, folds.into_iter(), tuning, Jobs::new(Some(1))?)?;
    validated.fitted.tree.audit().unwrap();
    prune_by_validation(&fitted.tree, data).map(drop)
}

/// Row by row. A column with levels holds their codes, and now and then something else.
fn cells(draws: &mut Draws, n_rows: usize, n_columns: usize, n_levels: &[u32]) -> Vec<f64> {
    let is_coded = !draws.one_in(8);
    let cell = |at: usize| match n_levels.get(at % n_columns) {
        Some(&count @ 1..) if is_coded => (draws.number().abs() % f64::from(count)).floor(),
        _ => draws.number(),
    };
    (0..n_rows * n_columns).map(cell).collect()
}

fn by_column(cells: &[f64], n_columns: usize) -> (Vec<i64>, Vec<i32>, Vec<f64>) {
    let (mut starts, mut stored) = (vec![0], (Vec::new(), Vec::new()));
    for column in 0..n_columns {
        let values = cells[column..].iter().copied().step_by(n_columns);
        stored.extend((0..).zip(values).filter(|(_, value)| value.to_bits() != 0));
        starts.push(stored.0.len() as i64);
    }
    (starts, stored.0, stored.1)
}

/// Usually valid as weights, or as any criterion's targets.
fn amounts(draws: &mut Draws, length: usize) -> Vec<f64> {
    let draw = draws.pick(&[Draws::amount, Draws::amount, Draws::amount, Draws::number]);
    draws.list(length, draw)
}

fn target<'a>(
    draws: &mut Draws,
    labels: &'a [u32],
    n_classes: usize,
    values: &'a [f64],
) -> Target<'a> {
    use NumberLoss::{AbsoluteError, Poisson, Quantile, SquaredError};
    if draws.any() {
        let loss = draws.pick(&[ClassLoss::Gini, ClassLoss::Entropy]);
        return Target::Classes { labels, n_classes, loss };
    }
    let level = draws.pick(&[0.3, 1e-9, 1.0 - 1e-9, f64::NAN]);
    let loss = draws.pick(&[SquaredError, AbsoluteError, Poisson, Quantile(level)]);
    Target::Numbers { values, loss }
}

fn losses(draws: &mut Draws, n_classes: usize) -> Result<Losses> {
    let loss =
        |at| if at % (n_classes + 1) == 0 { 0.0 } else { draws.amount().clamp(1e-100, 1e100) };
    Losses::new(&Vec::from_iter((0..n_classes * n_classes).map(loss)))
}

/// Within the ranges that the estimators accept.
fn params(draws: &mut Draws, n_columns: usize) -> Params {
    let signs = draws.maybe(6, |draws| draws.list(n_columns, |draws| draws.pick(&[0, 1, -1])));
    Params {
        splitter: draws.pick(&[
            Splitter::Best,
            Splitter::Best,
            Splitter::Best,
            Splitter::Random,
            Splitter::Lookahead,
        ]),
        max_depth: draws.maybe(4, |draws| draws.pick(&[1, 3, 1 << 31])),
        min_samples_split: draws.pick(&[2, 2, 2, 2, 2, 5, 9, 1 << 31]),
        min_samples_leaf: draws.pick(&[1, 1, 1, 1, 1, 2, 7, 1 << 31]),
        min_weight_fraction_leaf: draws.pick(&[0.0, 0.0, 0.0, 1e-300, 0.1, 0.5]),
        min_impurity_decrease: draws.maybe(6, Draws::amount).unwrap_or(0.0),
        max_leaf_nodes: draws.maybe(4, |draws| draws.pick(&[2, 6, 1 << 31])),
        max_features: draws.maybe(4, |draws| 1 + draws.below(n_columns)),
        draws_varying_features: draws.one_in(2),
        breaks_ties_at_random: draws.one_in(4),
        monotonic_cst: signs.unwrap_or_default(),
        seed: draws.any::<u8>().into(),
        min_level_count: draws.maybe(2, |draws| draws.pick(&[1, 3, 1 << 31])),
        max_surrogates: draws.maybe(3, |draws| draws.pick(&[5, 1, 0, 1 << 31])),
        prune_on: draws.pick(&[PruneOn::Impurity, PruneOn::Error]),
        ..Params::default()
    }
}

fn tuning(draws: &mut Draws) -> Tuning {
    Tuning {
        presort_rows: draws.pick(&[0, 8, 4096]),
        tiny_rows: draws.pick(&[usize::MAX, 0]),
        screen_rows: draws.pick(&[3, usize::MAX]),
        max_bins: draws.pick(&[1, 2, 5, 255]),
        page_rows: draws.pick(&[1, 7, 4096]),
        on_demand_ratio: draws.pick(&[12, 12, 0]),
        ..Tuning::default()
    }
}
