//! Growing a tree from Python.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::gateway::enter;
use super::table::PyTable;
use super::tree::{Array, PyTree};
use super::tuning::PyTuning;
use crate::fit::{ClassLoss, Dataset, NumberLoss, Target, fit};
use crate::params::{Params, Splitter, Tuning};
use crate::threads::Jobs;

#[derive(FromPyObject)]
pub struct PyTarget<'py> {
    criterion: String,
    values: Bound<'py, PyAny>,
    n_classes: usize,
    quantile: f64,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl FromPyObject<'_, '_> for Params {
    type Error = PyErr;

    fn extract(params: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(Self {
            splitter: if params.getattr("is_random")?.extract()? {
                Splitter::Random
            } else {
                Splitter::Best
            },
            monotonic_cst: params.getattr("monotonic_cst")?.extract()?,
            max_depth: params.getattr("max_depth")?.extract()?,
            min_samples_split: params.getattr("min_samples_split")?.extract()?,
            min_samples_leaf: params.getattr("min_samples_leaf")?.extract()?,
            min_weight_fraction_leaf: params.getattr("min_weight_fraction_leaf")?.extract()?,
            min_impurity_decrease: params.getattr("min_impurity_decrease")?.extract()?,
            max_leaf_nodes: params.getattr("max_leaf_nodes")?.extract()?,
            max_features: params.getattr("max_features")?.extract()?,
            seed: params.getattr("seed")?.extract()?,
        })
    }
}

/// Returns the tree, whether each feature had missing values, and each one's range.
#[pyfunction]
#[pyo3(signature = (table, target, params, n_jobs, tuning=None))]
pub fn grow<'py>(
    py: Python<'py>,
    table: PyTable,
    target: PyTarget,
    params: Params,
    n_jobs: Option<i64>,
    tuning: Option<&PyTuning>,
) -> PyResult<(PyTree, Array<'py, bool>, Array<'py, f64>)> {
    let unknown = || PyValueError::new_err(format!("unknown criterion {:?}", target.criterion));
    let (labels, numbers): (PyReadonlyArray1<u32>, PyReadonlyArray1<f64>);
    let data = Dataset {
        table: table.view()?,
        weights: target.weights.as_ref().map(PyReadonlyArray1::as_slice).transpose()?,
        target: if target.n_classes > 0 {
            labels = target.values.extract()?;
            let loss = match target.criterion.as_str() {
                "gini" => ClassLoss::Gini,
                "entropy" | "log_loss" => ClassLoss::Entropy,
                _ => return Err(unknown()),
            };
            Target::Classes { labels: labels.as_slice()?, n_classes: target.n_classes, loss }
        } else {
            numbers = target.values.extract()?;
            let loss = match target.criterion.as_str() {
                "squared_error" => NumberLoss::SquaredError,
                "absolute_error" => NumberLoss::AbsoluteError,
                "poisson" => NumberLoss::Poisson,
                "quantile" => NumberLoss::Quantile(target.quantile),
                _ => return Err(unknown()),
            };
            Target::Numbers { values: numbers.as_slice()?, loss }
        },
    };
    let usual = Tuning::default();
    let tuning = tuning.map_or(&usual, |tuning| &tuning.0);
    let fitted = enter(py, || fit(&data, &params, tuning, Jobs::new(n_jobs)?))?;
    Ok((
        fitted.tree.into(),
        PyArray1::from_vec(py, fitted.had_missing),
        PyArray1::from_vec(py, fitted.ranges),
    ))
}
