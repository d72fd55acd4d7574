//! Borrowing what a tree is fitted to, or judged by.

use numpy::{Element, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::table::View;
use crate::learn::{ClassLoss, Dataset, NumberLoss, Target};

#[derive(FromPyObject)]
pub struct PyTarget<'py> {
    criterion: String,
    values: Values<'py>,
    n_classes: usize,
    quantile: f64,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    exposures: Option<PyReadonlyArray1<'py, f64>>,
}

enum Values<'py> {
    Labels(PyReadonlyArray1<'py, u32>),
    Numbers(PyReadonlyArray1<'py, f64>),
}

impl<'py> FromPyObject<'_, 'py> for Values<'py> {
    type Error = PyErr;

    fn extract(values: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        values.extract().map(Self::Labels).or_else(|_| values.extract().map(Self::Numbers))
    }
}

impl PyTarget<'_> {
    pub fn dataset<'a>(&'a self, view: &'a View) -> PyResult<Dataset<'a>> {
        let data = Dataset::new(view.table(), self.target()?, optional(&self.weights)?);
        Ok(Dataset { exposures: optional(&self.exposures)?, ..data })
    }

    fn target(&self) -> PyResult<Target<'_>> {
        let unknown = || PyValueError::new_err(format!("unknown criterion {:?}", self.criterion));
        Ok(match &self.values {
            Values::Labels(labels) => {
                let loss = match self.criterion.as_str() {
                    "gini" => ClassLoss::Gini,
                    "entropy" | "log_loss" => ClassLoss::Entropy,
                    _ => return Err(unknown()),
                };
                Target::Classes { labels: labels.as_slice()?, n_classes: self.n_classes, loss }
            }
            Values::Numbers(numbers) => {
                let loss = match self.criterion.as_str() {
                    "squared_error" => NumberLoss::SquaredError,
                    "absolute_error" => NumberLoss::AbsoluteError,
                    "poisson" => NumberLoss::Poisson,
                    "quantile" => NumberLoss::Quantile(self.quantile),
                    _ => return Err(unknown()),
                };
                Target::Numbers { values: numbers.as_slice()?, loss }
            }
        })
    }
}

pub fn optional<'a, T: Element>(
    array: &'a Option<PyReadonlyArray1<T>>,
) -> PyResult<Option<&'a [T]>> {
    Ok(array.as_ref().map(PyReadonlyArray1::as_slice).transpose()?)
}
