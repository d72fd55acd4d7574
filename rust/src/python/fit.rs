//! Growing a tree from Python.

use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::gateway::enter;
use super::table::PyTable;
use super::tree::PyTree;
use super::tuning::PyTuning;
use crate::fit::{ClassImpurity, Dataset, Target, fit};
use crate::params::{Params, Tuning};
use crate::threads::Jobs;

#[derive(FromPyObject)]
pub struct PyTarget<'py> {
    criterion: String,
    values: Bound<'py, PyAny>,
    n_classes: usize,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl FromPyObject<'_, '_> for Params {
    type Error = PyErr;

    fn extract(params: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(Self {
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

/// Returns the tree, and whether each feature had missing values.
#[pyfunction]
#[pyo3(signature = (table, target, params, n_jobs, tuning=None))]
pub fn grow(
    py: Python,
    table: PyTable,
    target: PyTarget,
    params: Params,
    n_jobs: Option<i64>,
    tuning: Option<&PyTuning>,
) -> PyResult<(PyTree, Vec<bool>)> {
    let (labels, numbers): (PyReadonlyArray1<u32>, PyReadonlyArray1<f64>);
    let impurity = match target.criterion.as_str() {
        "gini" => Some(ClassImpurity::Gini),
        "entropy" | "log_loss" => Some(ClassImpurity::Entropy),
        "squared_error" => None,
        other => return Err(PyValueError::new_err(format!("unknown criterion {other:?}"))),
    };
    let data = Dataset {
        table: table.view()?,
        weights: target.weights.as_ref().map(PyReadonlyArray1::as_slice).transpose()?,
        target: if let Some(impurity) = impurity {
            labels = target.values.extract()?;
            Target::Classes { labels: labels.as_slice()?, n_classes: target.n_classes, impurity }
        } else {
            numbers = target.values.extract()?;
            Target::SquaredError(numbers.as_slice()?)
        },
    };
    let usual = Tuning::default();
    let tuning = tuning.map_or(&usual, |tuning| &tuning.0);
    let fitted = enter(py, || fit(&data, &params, tuning, Jobs::new(n_jobs)?))?;
    Ok((fitted.tree.into(), fitted.had_missing))
}
