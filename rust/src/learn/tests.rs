//! Whole fits in a debug build, where an overflow in the fixed-point sums would panic.
//! The Python tests compare the trees with a reference in exact arithmetic.

use super::*;
use crate::data::{Matrix, Order, Table};
use crate::predict::Predictor;
use crate::prune::Pruner;
use crate::random::Random;
use crate::tree::{Rule, Tree};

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

fn rules(tree: &Tree) -> Vec<Option<Rule>> {
    tree.nodes().iter().map(|node| node.rule().cloned()).collect()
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
        numbers.iter().zip(&many).flat_map(|(&number, &label)| [number, label.into()]).collect();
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
    let counts: Vec<f64> = mild.iter().map(|weight| weight.powi(6).round()).collect();

    let params = Params { max_depth: Some(12), ..Params::default() };
    for target in targets {
        for weights in [None, Some(&counts[..]), Some(&mild[..]), Some(&wild[..])] {
            let data = Dataset::new(table, target, weights);
            let expected = fit(&data, &params, &Tuning::default(), Jobs::new(Some(1))?)?.tree;
            assert!(expected.n_leaves() > 10);
            for tuning in strategies() {
                let tree = fit(&data, &params, &tuning, Jobs::new(Some(3))?)?.tree;
                assert_eq!(rules(&tree), rules(&expected));
            }
            assert_follows_its_own_outline(&expected, data, &params)?;
            assert_predicts_by_the_rule(expected, &table)?;
        }
    }
    Ok(())
}

#[test]
fn forest_options_give_the_same_tree_under_every_strategy() -> Result<()> {
    // Columns 1 and 3 are constant, and 4 repeats 0.
    let mut random = Random::new(1);
    let mut row = || {
        let (first, second) = (random.below(50) as f64, random.below(4) as f64);
        [first, 1.0, second, f64::NAN, first]
    };
    let values: Vec<f64> = (0..N_ROWS).flat_map(|_| row()).collect();
    let table = Table::F64(Matrix::new(&values, N_ROWS, N_COLUMNS, Order::RowMajor)?);
    let targets: Vec<f64> = (0..N_ROWS).map(|_| random.fraction()).collect();
    let data = Dataset::new(
        table,
        Target::Numbers { values: &targets, loss: NumberLoss::SquaredError },
        None,
    );
    let features = |params: &Params, tuning: &Tuning| -> Result<Vec<u32>> {
        let tree = fit(&data, params, tuning, Jobs::new(Some(1))?)?.tree;
        Ok(tree.nodes().iter().filter_map(|node| Some(node.rule()?.feature)).collect())
    };
    let of_every_column = features(&Params::default(), &Tuning::default())?;
    assert!(!of_every_column.contains(&4));

    let three = Params { max_features: Some(3), draws_varying_features: true, ..Params::default() };
    let by_lot = Params { breaks_ties_at_random: true, ..Params::default() };
    let both = Params { max_features: Some(2), breaks_ties_at_random: true, ..three.clone() };
    assert_eq!(features(&three, &Tuning::default())?, of_every_column);
    let drawn = features(&by_lot, &Tuning::default())?;
    let [first, copy] = [0, 4].map(|column| drawn.iter().filter(|&&used| used == column).count());
    assert!(first.abs_diff(copy) < (first + copy) / 4, "{first} and {copy}");
    for params in [three, by_lot, both] {
        for tuning in strategies() {
            assert_eq!(features(&params, &tuning)?, features(&params, &Tuning::default())?);
        }
    }
    Ok(())
}

/// Some splits are given whole, some by their feature alone, and the rest are grown again.
fn assert_follows_its_own_outline(tree: &Tree, data: Dataset, params: &Params) -> Result<()> {
    let (mut outline, mut waiting) = (Vec::new(), vec![(0, 0)]);
    while let Some((id, depth)) = waiting.pop() {
        let Some(rule) = tree.nodes()[id].rule().filter(|_| depth < 4) else {
            outline.push(if depth < 4 { Planned::Leaf } else { Planned::Grow });
            continue;
        };
        let question = (id % 3 > 0).then(|| rule.question.clone());
        // Missing rows of next to no weight tie on either side, and a search may take the left.
        let missing = data.weights.map(|_| rule.missing);
        let given = GivenSplit { feature: rule.feature, question, missing, is_pinned: false };
        outline.push(Planned::Split(given));
        waiting.extend(tree.children(id).into_iter().rev().map(|child| (child, depth + 1)));
    }
    let followed = Workers::run(Jobs::default(), false, |workers| {
        let (sample, tuning) = (Sample::new(data, params.prune_on)?, Tuning::default());
        let prepared = sample.prepare(workers);
        let mut setup = Setup::new(&prepared, sample, params, &tuning);
        setup.outline = &outline;
        let grown = setup.grow(None, workers)?;
        setup.finish(grown)
    })??;
    assert_eq!(followed.tree.n_leaves(), tree.n_leaves());
    for (node, expected) in followed.tree.nodes().iter().zip(tree.nodes()) {
        assert_eq!((node.rule(), node.n_rows), (expected.rule(), expected.n_rows));
        let [gain, expected] =
            [node, expected].map(|it| it.split.as_ref().map_or(0.0, |it| it.gain));
        assert!((gain - expected).abs() <= 1e-9 * expected, "{gain} and {expected}");
    }
    Ok(())
}

#[test]
fn a_fold_gets_the_statistics_of_its_own_rows() -> Result<()> {
    let values = features(&mut Random::new(2));
    let table = Table::F64(Matrix::new(&values, N_ROWS, N_COLUMNS, Order::RowMajor)?);
    let prepare = |rows: &[u32]| Prepared::new(table, &[0, 0, 4, 0, 0], rows, Workers::SERIAL);
    let all = Vec::from_iter(0..N_ROWS as u32);
    // The last two are not subsets of the rows that the table is prepared for.
    for (own_rows, n_folds) in [(&all[..], 10), (&all, 3), (&all[50..], 10), (&all[..9], 2)] {
        for fold in 0..n_folds {
            let rows = Vec::from_iter(all.iter().copied().filter(|row| row % n_folds != fold));
            let found = prepare(own_rows).for_other_rows(own_rows, &rows, Workers::SERIAL);
            let expected = prepare(&rows);
            assert_eq!(found.statistics.ranges(), expected.statistics.ranges());
            assert_eq!(found.statistics.level_counts, expected.statistics.level_counts);
        }
    }
    Ok(())
}

#[test]
fn skipped_branches_change_no_held_out_prediction() -> Result<()> {
    let mut random = Random::new(3);
    let values = features(&mut random);
    let table = Table::F64(Matrix::new(&values, N_ROWS, N_COLUMNS, Order::RowMajor)?);
    let targets: Vec<f64> =
        values.chunks(N_COLUMNS).map(|row| row[0] + random.fraction()).collect();
    let (test, train): (Vec<u32>, Vec<u32>) = (0..N_ROWS as u32).partition(|row| row % 10 == 0);
    let target = Target::Numbers { values: &targets, loss: NumberLoss::SquaredError };
    let data = Dataset { rows: Some(&train), ..Dataset::new(table, target, None) };
    let (params, tuning, workers) = (&Params::default(), &Tuning::default(), Workers::SERIAL);
    let tree_for = |held_out| -> Result<Tree> {
        let mut sample = Sample::new(data, params.prune_on)?;
        sample.held_out = held_out;
        Ok(grow(&sample.prepare(workers), sample, params, tuning, workers)?.tree)
    };
    let testing = crate::grow::Testing { rows: &test, skips_branches: true };
    let (whole, partial) = (tree_for(None)?, tree_for(Some(testing))?);
    assert!(partial.n_leaves() < whole.n_leaves() * 2 / 3);

    let leaf_sizes = |tree: &Tree, alpha| -> Result<Vec<_>> {
        let pruned = Pruner::new(tree).prune(alpha)?;
        let size_of_leaf = |&row: &u32| {
            let mut id = 0;
            while let Some(rule) = pruned.nodes()[id].rule() {
                id = pruned.child(id, rule.side(|feature| table.value(row as usize, feature)));
            }
            pruned.nodes()[id].n_rows
        };
        Ok(test.iter().map(size_of_leaf).collect())
    };
    for alpha in Pruner::new(&whole).path().alphas {
        assert_eq!(leaf_sizes(&partial, alpha)?, leaf_sizes(&whole, alpha)?);
    }
    Ok(())
}

fn assert_predicts_by_the_rule(tree: Tree, table: &Table) -> Result<()> {
    let predictor = Predictor::new(tree);
    let mut leaves = vec![0; N_ROWS];
    predictor.map_leaves(table, Jobs::default(), &mut leaves, |leaf, slot| slot[0] = leaf.id())?;
    for (row, leaf) in leaves.into_iter().enumerate() {
        let (tree, mut id) = (predictor.tree(), 0);
        while let Some(rule) = tree.nodes()[id].rule() {
            id = tree.child(id, rule.side(|feature| table.value(row, feature)));
        }
        assert_eq!(id, leaf);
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

/// In the unit that suits a small node, this node's terms of entropy would overflow.
#[test]
fn entropy_is_summed_over_many_rows_and_classes() -> Result<()> {
    let labels: Vec<u32> = (0..60_000).map(|row| row / 10_000).collect();
    let values: Vec<f64> = (0..60_000).map(f64::from).collect();
    let table = Table::F64(Matrix::new(&values, values.len(), 1, Order::RowMajor)?);
    let target = Target::Classes { labels: &labels, n_classes: 6, loss: ClassLoss::Entropy };
    let params = Params { max_depth: Some(1), ..Params::default() };
    for weight in [1.0, 30_000.0, 0.1] {
        let weights = vec![weight; labels.len()];
        let data = Dataset::new(table, target, Some(&weights));
        let tree = fit(&data, &params, &Tuning::default(), Jobs::default())?.tree;
        let leaf = |row: usize| tree.leaf(|_| values[row]);
        assert_eq!((leaf(0), leaf(30_000)), (leaf(29_999), leaf(59_999)));
        assert_ne!(leaf(29_999), leaf(30_000));
    }
    Ok(())
}

/// Few outputs are searched one by one, and many in vectors.
#[test]
fn copies_of_the_outputs_change_no_split() -> Result<()> {
    let mut random = Random::new(0);
    let values = features(&mut random);
    let table = Table::F64(Matrix::new(&values, N_ROWS, N_COLUMNS, Order::RowMajor)?);
    let mut outputs = |row: &[f64]| [row[0], 1e6 + row[2] + random.below(9) as f64, 7.0];
    let few: Vec<[f64; 3]> = values.chunks(N_COLUMNS).map(&mut outputs).collect();
    let many: Vec<f64> = few.iter().flat_map(|row| row.repeat(11)).collect();
    let mild: Vec<f64> = (0..N_ROWS).map(|_| random.below(30) as f64 / 10.0).collect();
    for weights in [None, Some(mild.as_slice())] {
        let grow = |values| {
            let target = Target::Numbers { values, loss: NumberLoss::SquaredError };
            let data = Dataset::new(table, target, weights);
            fit(&data, &Params::default(), &Tuning::default(), Jobs::default())
        };
        assert_eq!(rules(&grow(&many)?.tree), rules(&grow(few.as_flattened())?.tree));
    }
    Ok(())
}
