//! Growing a tree from Python.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyIterator;

use super::gateway::{call_back, enter_with_progress};
use super::table::PyTable;
use super::target::{PyTarget, optional};
use super::tree::{Array, PyPath, PyTree};
use super::tuning::PyTuning;
use crate::learn::{CrossValidated, Dataset, Fitted, Fold, cross_validate, fit};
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

#[derive(IntoPyObject)]
pub struct Grown<'py> {
    tree: PyTree,
    had_missing: Array<'py, bool>,
    whole_numbers: Array<'py, bool>,
    feature_ranges: Array<'py, f64>,
    prior_factors: Array<'py, f64>,
    pooled_levels: Vec<u32>,
    /// With folds: the pruning path, and the held-out error and its standard error at each step.
    scores: Option<(PyPath<'py>, Array<'py, f64>, Array<'py, f64>)>,
}

impl<'py> Grown<'py> {
    pub fn new(py: Python<'py>, fitted: Fitted) -> Self {
        Self {
            tree: fitted.tree.into(),
            had_missing: PyArray1::from_vec(py, fitted.had_missing),
            whole_numbers: PyArray1::from_vec(py, fitted.whole_numbers),
            feature_ranges: PyArray1::from_vec(py, fitted.ranges),
            prior_factors: PyArray1::from_vec(py, fitted.prior_factors),
            pooled_levels: fitted.pooled_levels,
            scores: None,
        }
    }
}

#[pyfunction]
#[pyo3(signature = (problem, n_jobs, tuning=None, on_progress=None))]
pub fn grow<'py>(
    py: Python<'py>,
    problem: PyProblem,
    n_jobs: Option<i64>,
    tuning: Option<&PyTuning>,
    on_progress: Option<Py<PyAny>>,
) -> PyResult<Grown<'py>> {
    let PyProblem { table, n_levels, target, costs, growth: params, folds } = &problem;
    let (view, priors) = (table.view()?, optional(&costs.priors)?);
    let losses = optional(&costs.losses)?.map(Losses::new).transpose()?;
    let data = Dataset { n_levels, priors, losses: losses.as_ref(), ..target.dataset(&view)? };
    let (usual, jobs) = (Tuning::default(), Jobs::new(n_jobs)?);
    let tuning = tuning.map_or(&usual, |tuning| &tuning.0);
    let (fitted, scores) = enter_with_progress(py, on_progress, || {
        let Some(folds) = folds else { return Ok((fit(&data, params, tuning, jobs)?, None)) };
        let folds = std::iter::from_fn(|| call_back(|py| next_fold(py, folds))).fuse();
        let CrossValidated { fitted, path, errors, standard_errors } =
            cross_validate(&data, params, folds, tuning, jobs)?;
        Ok((fitted, Some((path, errors, standard_errors))))
    })?;
    let array = |values| PyArray1::from_vec(py, values);
    let scores = scores.map(|(path, errors, standard_errors)| {
        (PyPath::new(py, path), array(errors), array(standard_errors))
    });
    Ok(Grown { scores, ..Grown::new(py, fitted) })
}
