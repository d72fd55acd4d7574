//! Growing a tree from Python.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator};

use super::gateway::{call_back, enter_with_progress};
use super::table::PyTable;
use super::target::{PyTarget, optional};
use super::tree::{PyPath, PyTree, credibility};
use super::tuning::PyTuning;
use crate::learn::{
    CrossValidated, Dataset, Facts, Fitted, Fold, Grid, Scores, cross_validate, fit,
};
use crate::params::{Params, Tuning};
use crate::runtime::threads::Jobs;
use crate::tree::Losses;

#[derive(FromPyObject)]
pub struct PyProblem<'py> {
    table: PyTable<'py>,
    n_levels: Vec<u32>,
    target: PyTarget<'py>,
    costs: PyCosts<'py>,
    growth: Params,
    /// An iterator, if there is to be cross-validation.
    folds: Option<Py<PyIterator>>,
    /// What the folds are to compare.
    chooses_alpha: bool,
    shrinkages: Vec<f64>,
    has_exposure: bool,
}

#[derive(FromPyObject)]
struct PyCosts<'py> {
    priors: Option<PyReadonlyArray1<'py, f64>>,
    losses: Option<PyReadonlyArray1<'py, f64>>,
}

#[derive(FromPyObject)]
struct PyFold<'py> {
    train: PyReadonlyArray1<'py, u32>,
    test: PyReadonlyArray1<'py, u32>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    growth: Params,
}

fn next_fold(py: Python, folds: &Py<PyIterator>) -> PyResult<Option<Fold>> {
    let Some(fold) = folds.bind(py).clone().next().transpose()? else { return Ok(None) };
    let PyFold { train, test, weights, growth: params } = fold.extract()?;
    let weights = optional(&weights)?.map(<[f64]>::to_vec);
    Ok(Some(Fold { train: train.to_vec()?, test: test.to_vec()?, weights, params }))
}

impl PyProblem<'_> {
    /// Calls `work` with the problem as the engine takes it.
    pub fn with_data<R>(
        &self,
        tuning: Option<&PyTuning>,
        work: impl FnOnce(&Dataset, &Params, &Tuning) -> PyResult<R>,
    ) -> PyResult<R> {
        let Self { table, n_levels, target, costs, growth, .. } = self;
        let (view, priors) = (table.view()?, optional(&costs.priors)?);
        let losses = optional(&costs.losses)?.map(Losses::new).transpose()?;
        let data = Dataset { n_levels, priors, losses: losses.as_ref(), ..target.dataset(&view)? };
        work(&data, growth, tuning.map_or(&Tuning::default(), |tuning| &tuning.0))
    }
}

/// A dict of the facts, to which the caller adds what was grown.
pub fn describe(py: Python<'_>, facts: Facts) -> PyResult<Bound<'_, PyDict>> {
    let described = PyDict::new(py);
    described.set_item("had_missing", PyArray1::from_vec(py, facts.had_missing))?;
    described.set_item("whole_numbers", PyArray1::from_vec(py, facts.whole_numbers))?;
    described.set_item("feature_ranges", PyArray1::from_vec(py, facts.ranges))?;
    described.set_item("prior_factors", PyArray1::from_vec(py, facts.prior_factors))?;
    described.set_item("pooled_levels", facts.pooled_levels)?;
    Ok(described)
}

/// With folds, `scores` are the pruning path, and each step's error and standard error.
pub fn describe_tree(
    py: Python<'_>,
    fitted: Fitted,
    scores: Option<Scores>,
) -> PyResult<Bound<'_, PyDict>> {
    let array = |values| PyArray1::from_vec(py, values);
    let scores = scores.map(|Scores { path, errors, standard_errors }| {
        (PyPath::new(py, path), array(errors), array(standard_errors))
    });
    let described = describe(py, fitted.facts)?;
    described.set_item("tree", PyTree::from(fitted.tree))?;
    described.set_item("is_optimal", fitted.is_optimal)?;
    described.set_item("scores", scores)?;
    Ok(described)
}

#[pyfunction]
#[pyo3(signature = (problem, n_jobs, tuning=None, on_progress=None))]
pub fn grow<'py>(
    py: Python<'py>,
    problem: PyProblem,
    n_jobs: Option<i64>,
    tuning: Option<&PyTuning>,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<Bound<'py, PyDict>> {
    let (folds, jobs) = (&problem.folds, Jobs::new(n_jobs)?);
    let grid = Grid {
        has_every_alpha: problem.chooses_alpha,
        shrinkages: &problem.shrinkages,
        credibility: credibility(problem.has_exposure, &problem.growth.monotonic_cst),
    };
    let (fitted, scores) = problem.with_data(tuning, |data, params, tuning| {
        enter_with_progress(py, on_progress, || {
            let Some(folds) = folds else { return Ok((fit(data, params, tuning, jobs)?, None)) };
            let folds = std::iter::from_fn(|| call_back(|py| next_fold(py, folds))).fuse();
            let CrossValidated { fitted, scores } =
                cross_validate(data, params, grid, folds, tuning, jobs)?;
            Ok((fitted, scores))
        })
    })?;
    describe_tree(py, fitted, scores)
}
