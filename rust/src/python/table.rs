//! Borrowing a NumPy matrix as a table.

use numpy::{Element, PyArray2, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::data::{Float, Matrix, Order, Table};

pub enum PyTable<'py> {
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
}

impl<'py> FromPyObject<'_, 'py> for PyTable<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match array.cast::<PyArray2<f32>>() {
            Ok(array) => Self::F32(array.try_readonly()?),
            Err(_) => Self::F64(array.extract()?),
        })
    }
}

impl PyTable<'_> {
    pub fn view(&self) -> PyResult<Table<'_>> {
        Ok(match self {
            Self::F32(array) => Table::F32(matrix(array)?),
            Self::F64(array) => Table::F64(matrix(array)?),
        })
    }
}

fn matrix<'a, T: Float + Element>(array: &'a PyReadonlyArray2<T>) -> PyResult<Matrix<'a, T>> {
    let order = if array.is_c_contiguous() { Order::RowMajor } else { Order::ColumnMajor };
    Ok(Matrix::new(array.as_slice()?, array.shape()[0], array.shape()[1], order)?)
}
