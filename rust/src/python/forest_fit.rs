//! Growing a forest from Python, and the calls that need its training data again.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::fit::{PyProblem, describe};
use super::forest::PyForest;
use super::gateway::{enter, enter_with_progress};
use super::table::PyTable;
use super::target::{PyTarget, optional};
use super::tree::{Array, filled};
use super::tuning::PyTuning;
use crate::cluster::{Inventory, Wire};
use crate::learn::forest::{self, Bootstrap, ForestParams, LeafRows, OutOfBag};
use crate::predict::Forest;
use crate::runtime::memory;
use crate::runtime::threads::Jobs;

/// Each tree's seed, and how it draws its rows.
#[derive(FromPyObject)]
pub struct PySampling<'py> {
    seeds: PyReadonlyArray1<'py, u32>,
    n_rows: usize,
    /// `None` without a bootstrap.
    n_draws: Option<usize>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl PySampling<'_> {
    fn bootstrap(&self) -> PyResult<Option<Bootstrap>> {
        self.n_draws.map(|_| self.required_bootstrap()).transpose()
    }

    fn required_bootstrap(&self) -> PyResult<Bootstrap> {
        Ok(Bootstrap::new(self.n_rows, self.n_draws.unwrap_or(0), optional(&self.weights)?)?)
    }
}

#[pyfunction]
pub fn tree_seeds(py: Python<'_>, forest_seed: u64, n_trees: usize) -> PyResult<Array<'_, u32>> {
    filled(py, n_trees, |seeds: &mut [u32]| {
        seeds.iter_mut().zip(forest::tree_seeds(forest_seed)).for_each(|(slot, seed)| *slot = seed);
        Ok(())
    })
}

/// The rows that each tree draws, in the order of the draws.
#[pyfunction]
pub fn drawn_rows<'py>(py: Python<'py>, sampling: PySampling) -> PyResult<Vec<Array<'py, i32>>> {
    let bootstrap = sampling.required_bootstrap()?;
    let of_tree = |&seed: &u32| {
        filled(py, bootstrap.n_draws(), |rows: &mut [i32]| {
            rows.iter_mut().zip(bootstrap.draws(seed)).for_each(|(slot, row)| *slot = row as i32);
            Ok(())
        })
    };
    sampling.seeds.as_slice()?.iter().map(of_tree).collect()
}

#[derive(FromPyObject)]
pub struct PyForestProblem<'py> {
    problem: PyProblem<'py>,
    sampling: PySampling<'py>,
    balances_samples: bool,
}

#[pyfunction]
#[pyo3(signature = (problem, n_jobs, tuning=None, on_progress=None))]
pub fn grow_forest<'py>(
    py: Python<'py>,
    problem: PyForestProblem,
    n_jobs: Option<i64>,
    tuning: Option<&PyTuning>,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<Bound<'py, PyDict>> {
    let PyForestProblem { problem, sampling, balances_samples } = problem;
    let (seeds, bootstrap) = (sampling.seeds.as_slice()?, sampling.bootstrap()?);
    let plan = ForestParams { seeds, bootstrap: bootstrap.as_ref(), balances_samples };
    let jobs = Jobs::new(n_jobs)?;
    memory::check(seeds.len().saturating_mul(1024), "so many trees")?;
    let (trees, facts) = problem.with_data(tuning, |data, params, tuning| {
        enter_with_progress(py, on_progress, || forest::fit(data, params, &plan, tuning, jobs))
    })?;
    let grown = describe(py, facts)?;
    grown.set_item("forest", PyForest::from(Forest::new(trees)?))?;
    Ok(grown)
}

/// Grows a forest of one tree, from just the rows that it drew from a table with this `inventory`.
#[pyfunction]
pub fn grow_drawn<'py>(
    py: Python<'py>,
    problem: PyProblem,
    balances_samples: bool,
    inventory: &[u8],
    n_jobs: Option<i64>,
) -> PyResult<Bound<'py, PyDict>> {
    let (tree, facts) = problem.with_data(None, |data, params, tuning| {
        enter(py, || {
            let (inventory, jobs) = (Inventory::from_bytes(inventory), Jobs::new(n_jobs)?);
            let statistics = inventory.checked_statistics()?;
            forest::fit_drawn(data, params, balances_samples, statistics, tuning, jobs)
        })
    })?;
    let grown = describe(py, facts)?;
    grown.set_item("forest", PyForest::from(Forest::from(tree)))?;
    Ok(grown)
}

/// The trees of a forest, with the data that they were fitted to.
#[derive(FromPyObject)]
pub struct PyTraining<'py> {
    forest: PyRef<'py, PyForest>,
    sampling: PySampling<'py>,
    table: PyTable<'py>,
    target: PyTarget<'py>,
}

impl PyTraining<'_> {
    fn out_of_bag<R: Send>(
        &self,
        work: impl FnOnce(&OutOfBag) -> crate::error::Result<R> + Send,
    ) -> PyResult<R> {
        let (view, bootstrap) = (self.table.view()?, self.sampling.required_bootstrap()?);
        let (trees, seeds) = (self.forest.0.trees(), self.sampling.seeds.as_slice()?);
        let data = self.target.dataset(&view)?;
        enter(self.forest.py(), || work(&OutOfBag::new(trees, seeds, &bootstrap, &data)?))
    }
}

/// The rows' values and their classes, how many rows have none, and the error after each tree.
#[derive(IntoPyObject)]
pub struct PyScores<'py>(Array<'py, f64>, Array<'py, u32>, usize, Array<'py, f64>);

#[pyfunction]
pub fn out_of_bag_scores(training: PyTraining<'_>, n_jobs: Option<i64>) -> PyResult<PyScores<'_>> {
    let scores = training.out_of_bag(|forest| forest.scores(Jobs::new(n_jobs)?))?;
    let py = training.forest.py();
    let [values, errors] = [scores.values, scores.errors].map(|list| PyArray1::from_vec(py, list));
    Ok(PyScores(values, PyArray1::from_vec(py, scores.classes), scores.n_unscored, errors))
}

/// Each feature's importance, and its standard error.
#[pyfunction]
pub fn out_of_bag_importances(
    training: PyTraining,
    n_jobs: Option<i64>,
) -> PyResult<(Vec<f64>, Vec<f64>)> {
    let found = training
        .out_of_bag(|forest| forest::permutation_importances(forest, Jobs::new(n_jobs)?))?;
    Ok((found.means, found.standard_errors))
}

/// For each tree, its training rows by leaf: where each leaf's start, and the rows.
#[pyfunction]
pub fn leaf_rows(
    training: PyTraining<'_>,
    n_jobs: Option<i64>,
) -> PyResult<Vec<[Array<'_, u32>; 2]>> {
    let PyTraining { forest, sampling, table, .. } = &training;
    let (py, view, bootstrap) = (forest.py(), table.view()?, sampling.bootstrap()?);
    let (trees, seeds, table) = (forest.0.trees(), sampling.seeds.as_slice()?, view.table());
    let by_tree = enter(py, || {
        LeafRows::of_trees(trees, seeds, bootstrap.as_ref(), &table, Jobs::new(n_jobs)?)
    })?;
    let arrays =
        |LeafRows { starts, rows }| [starts, rows].map(|list| PyArray1::from_vec(py, list));
    Ok(by_tree.into_iter().map(arrays).collect())
}
