//! The arrays of a forest's file, or of any pickle, are either refused or safe to use.

#![no_main]

use cartrs::data::{Matrix, Order, Table};
use cartrs::predict::Forest;
use cartrs::runtime::threads::{Jobs, Workers};
use cartrs::tree::{Packed, Usage};
use cartrs_fuzz::saved::{N_FEATURES, edit_one, shape, tree};
use cartrs_fuzz::{Draws, use_tree};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let draws = &mut Draws::new(bytes);
    let (shape @ (n_outputs, width), n_trees) = (shape(draws), 1 + draws.below(3));
    let trees = Vec::from_iter((0..n_trees).filter_map(|_| tree(draws, shape)));
    let mut packed = Packed::of(&trees).unwrap();
    for _ in 0..draws.below(3) {
        damage(draws, &mut packed);
    }
    let n_classes = if width == 1 { Vec::new() } else { vec![width; n_outputs] };
    let load = |workers| packed.to_trees(N_FEATURES, &n_classes, workers);
    if let Ok(forest) = Workers::run(Jobs::default(), false, load).unwrap().and_then(Forest::new) {
        // Few rows are walked one at a time, and more together.
        let n_rows = draws.pick(&[1, 13]);
        let rows = draws.list(n_rows * N_FEATURES, Draws::number);
        use_forest(&forest, &rows);
        use_tree(forest.trees()[draws.below(forest.trees().len())].clone(), &rows);
    }
});

fn damage(draws: &mut Draws, packed: &mut Packed) {
    let (number, byte) = (draws.number(), draws.any());
    match draws.below(5) {
        0 => edit_one(draws, [&mut packed.trees], (number - 2.0) as i64),
        1 => edit_one(draws, [&mut packed.value_starts], number as u32),
        2 => edit_one(draws, [&mut packed.values, &mut packed.losses], number),
        3 => {
            edit_one(draws, [&mut packed.level_sides, &mut packed.rules, &mut packed.figures], byte)
        }
        _ => {
            let at = draws.below(packed.splits.len());
            packed
                .splits
                .to_mut()
                .get_mut(at)
                .into_iter()
                .for_each(|word| *word ^= 1 << (byte % 64));
        }
    }
}

fn use_forest(forest: &Forest, rows: &[f64]) {
    let (trees, n_rows, jobs) = (forest.trees(), rows.len() / N_FEATURES, Jobs::default());
    let table = Table::F64(Matrix::new(rows, n_rows, N_FEATURES, Order::RowMajor).unwrap());
    let mut leaves = vec![0; n_rows * trees.len()];
    forest
        .for_each_leaf(&table, None, jobs, &mut leaves, |tree, leaf, row| row[tree] = leaf.id())
        .unwrap();
    for (row, leaves) in leaves.chunks(trees.len()).enumerate() {
        let by_rule = trees.iter().map(|tree| tree.leaf(|feature| table.value(row, feature)).id());
        assert_eq!(leaves, Vec::from_iter(by_rule));
    }
    let n_values = n_rows * forest.values_per_node();
    forest.mean_values(&table, None, jobs, &mut vec![0.0; n_values]).unwrap();
    forest.shap_values(&table, jobs, &mut vec![0.0; n_values * N_FEATURES]).unwrap();
    forest.feature_importances(jobs).unwrap();
    Usage::by_feature(trees);
}
