//! Whole fits in a debug build, where an overflow in the fixed-point sums would panic.
//! The Python tests compare the trees with a reference in exact arithmetic.

use super::*;
use crate::data::{Matrix, Order};
use crate::predict::Predictor;
use crate::prune::Pruner;
use crate::random::Random;

const N_ROWS: usize = 700;
const N_COLUMNS: usize = 5;

/// A smooth column, a heavy-tailed one, few levels, gaps, and a large offset.
fn features(random: &mut Random) -> Vec<f64> {
    let mut uniform = || random.below(1 << 30) as f64 / f64::from(1 << 30);
    let mut row = || {
        let gappy = Some(uniform()).filter(|&value| value > 0.2).unwrap_or(f64::NAN);
        [uniform(), uniform().powi(-4), (uniform() * 4.0).floor(), gappy, 1e9 + uniform()]
    };
    (0..N_ROWS).flat_map(|_| row()).collect()
}

fn strategies() -> [Tuning; 4] {
    [
        Tuning { tiny_rows: 0, screen_rows: usize::MAX, ..Tuning::default() },
        Tuning { on_demand_ratio: 0, ..Tuning::default() },
        Tuning { presort_rows: 0, max_bins: 6, page_rows: 16, ..Tuning::default() },
        Tuning { presort_rows: 40, page_rows: 50, parallel_work: 0, ..Tuning::default() },
    ]
}

#[test]
fn every_strategy_grows_the_same_tree() -> Result<()> {
    let mut random = Random::new(0);
    let values = features(&mut random);
    let table = Table::F64(Matrix::new(&values, N_ROWS, N_COLUMNS, Order::RowMajor)?);
    let signal = |row: &[f64]| 3.0 * row[0] + row[2] + random.below(1000) as f64 / 500.0;
    let numbers: Vec<f64> = values.chunks(N_COLUMNS).map(signal).collect();
    let many: Vec<u32> = numbers.iter().map(|&number| number as u32).collect();
    let two: Vec<u32> = many.iter().map(|&label| u32::from(label > 3)).collect();
    let both: Vec<f64> =
        numbers.iter().copied().chain(many.iter().copied().map(f64::from)).collect();
    let targets = [
        Target::Numbers { values: &numbers, loss: NumberLoss::SquaredError },
        Target::Numbers { values: &numbers, loss: NumberLoss::Poisson },
        Target::Numbers { values: &both, loss: NumberLoss::Quantile(0.8) },
        Target::Classes { labels: &two, n_classes: 2, loss: ClassLoss::Gini },
        Target::Classes { labels: &many, n_classes: 8, loss: ClassLoss::Gini },
        Target::Classes { labels: &many, n_classes: 8, loss: ClassLoss::Entropy },
    ];
    let mild: Vec<f64> = (0..N_ROWS).map(|_| random.below(30) as f64 / 10.0).collect();
    let wild: Vec<f64> = mild.iter().map(|weight| weight.powi(20)).collect();

    let params = Params { max_depth: Some(12), ..Params::default() };
    let rules =
        |tree: &Tree| -> Vec<_> { tree.nodes().iter().map(|node| node.rule().cloned()).collect() };
    for target in targets {
        for weights in [None, Some(mild.as_slice()), Some(wild.as_slice())] {
            let data = Dataset::new(table, target, weights);
            let expected = fit(&data, &params, &Tuning::default(), Jobs::new(Some(1))?)?.tree;
            assert!(expected.n_leaves() > 10);
            for tuning in strategies() {
                let tree = fit(&data, &params, &tuning, Jobs::new(Some(3))?)?.tree;
                assert_eq!(rules(&tree), rules(&expected));
            }
            assert_predicts_by_the_rule(expected, &table)?;
        }
    }
    Ok(())
}

fn assert_predicts_by_the_rule(tree: Tree, table: &Table) -> Result<()> {
    let predictor = Predictor::new(tree);
    let mut leaves = vec![0; N_ROWS];
    predictor.map_leaves(table, Jobs::default(), &mut leaves, |leaf, slot| slot[0] = leaf)?;
    for (row, leaf) in leaves.into_iter().enumerate() {
        assert_eq!(predictor.tree().leaf(|feature| table.value(row, feature)), leaf);
    }
    Ok(())
}

#[test]
fn tied_branches_are_pruned_together() -> Result<()> {
    let table = Table::F32(Matrix::new(&[0.0, 1.0, 2.0, 3.0], 4, 1, Order::ColumnMajor)?);
    let target =
        Target::Numbers { values: &[0.0, 1.0, 10.0, 11.0], loss: NumberLoss::SquaredError };
    let data = Dataset::new(table, target, None);
    let tree = fit(&data, &Params::default(), &Tuning::default(), Jobs::default())?.tree;
    let path = Pruner::new(&tree).path();
    assert_eq!((path.alphas, path.risks), (vec![0.0, 0.125, 25.0], vec![0.0, 0.25, 25.25]));
    assert_eq!(Pruner::new(&tree).prune(0.125)?.n_leaves(), 2);
    Ok(())
}
