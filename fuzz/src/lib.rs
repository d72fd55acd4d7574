//! What the targets share: drawing awkward inputs, and putting a tree to every use.

pub mod saved;

use cartrs::data::{Matrix, Order, Table};
use cartrs::predict::shap::add_shap_values;
use cartrs::predict::{Predictor, expected_value, partial_dependence};
use cartrs::prune::Pruner;
use cartrs::runtime::threads::Jobs;
use cartrs::tree::Tree;
use libfuzzer_sys::arbitrary::{Arbitrary, Unstructured};

const EXTREMES: [f64; 10] = [
    f64::NAN,
    f64::INFINITY,
    f64::MAX,
    f64::MIN_POSITIVE,
    5e-324,
    1e-160,
    1e160,
    4_294_967_296.0,
    1.0 + f64::EPSILON,
    0.0,
];

/// The fuzzer's bytes. Once they run out, each draw gives its plainest value.
pub struct Draws<'a>(Unstructured<'a>);

impl<'a> Draws<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    pub fn any<T: Arbitrary<'a> + Default>(&mut self) -> T {
        self.0.arbitrary().unwrap_or_default()
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.choose_index(end).unwrap_or(0)
    }

    pub fn one_in(&mut self, n: usize) -> bool {
        self.below(n) == n - 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn maybe<T>(&mut self, one_in: usize, draw: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.one_in(one_in).then(|| draw(self))
    }

    pub fn list<T>(&mut self, length: usize, mut draw: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..length).map(|_| draw(self)).collect()
    }

    /// Mostly small and whole, so that there are ties; sometimes any float at all.
    pub fn number(&mut self) -> f64 {
        match self.any::<u8>() {
            small @ ..200 => f64::from(small % 20),
            200..215 => f64::NAN,
            215..245 => self.pick(&EXTREMES) * self.pick(&[1.0, -1.0]),
            _ => self.any(),
        }
    }

    /// A [`Self::number`] that is finite and not negative.
    pub fn amount(&mut self) -> f64 {
        Some(self.number().abs()).filter(|number| number.is_finite()).unwrap_or(1.0)
    }
}

/// Predicts, explains and prunes. The `rows` lie end to end, and there is at least one.
pub fn use_tree(tree: Tree, rows: &[f64]) {
    let (n_features, jobs) = (tree.header().n_features, Jobs::default());
    let n_rows = rows.len() / n_features;
    let table = Table::F64(Matrix::new(rows, n_rows, n_features, Order::RowMajor).unwrap());
    let predictor = Predictor::new(tree);
    let tree = predictor.tree();

    let mut leaves = vec![0; n_rows];
    predictor
        .map_leaves(&table, jobs, &mut leaves, |leaf, slot| slot[0] = leaf.id() as u32)
        .unwrap();
    for (row, &leaf) in leaves.iter().enumerate() {
        assert_eq!(leaf as usize, tree.leaf(|feature| table.value(row, feature)).id());
    }
    let (ancestry, mut ends) = (predictor.ancestry(), vec![0; n_rows + 1]);
    ancestry.measure(&leaves, &mut ends);
    let n_steps = ends[n_rows] as usize;
    ancestry.write(&leaves, &ends, jobs, (&mut vec![0; n_steps], &mut vec![0; n_steps])).unwrap();
    predictor.leaf_classes();
    tree.feature_importances();

    add_shap_values(tree, &table, 1.0, jobs, &mut vec![0.0; rows.len() * tree.values_per_node()])
        .unwrap();
    expected_value(tree).unwrap();
    partial_dependence(tree, &table, &Vec::from_iter(0..n_features)).unwrap();

    let mut pruner = Pruner::new(tree);
    for alpha in pruner.path().alphas {
        let pruned = pruner.prune(alpha).unwrap();
        // Sums of extreme leaves may overflow, so only recorded figures are sure to stay sound.
        assert!(pruned.audit().is_ok() || tree.is_summed());
    }
}
