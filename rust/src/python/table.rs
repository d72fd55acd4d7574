//! Borrowing a NumPy matrix, or the arrays of a sparse one, as a table.

use numpy::{
    Element, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::data::{Compressed, Float, Matrix, Order, Table};

pub enum PyTable<'py> {
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
    Sparse(Box<PySparse<'py>>),
}

#[derive(FromPyObject)]
pub struct PySparse<'py> {
    indptr: PyReadonlyArray1<'py, i64>,
    indices: PyReadonlyArray1<'py, i32>,
    data: PyReadonlyArray1<'py, f64>,
    shape: [usize; 2],
    is_by_row: bool,
}

impl<'py> FromPyObject<'_, 'py> for PyTable<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(if let Ok(array) = array.cast::<PyArray2<f32>>() {
            Self::F32(array.try_readonly()?)
        } else if let Ok(array) = array.cast::<PyArray2<f64>>() {
            Self::F64(array.try_readonly()?)
        } else {
            Self::Sparse(Box::new(array.extract()?))
        })
    }
}

impl PyTable<'_> {
    pub fn view(&self) -> PyResult<Table<'_>> {
        Ok(match self {
            Self::F32(array) => Table::F32(matrix(array)?),
            Self::F64(array) => Table::F64(matrix(array)?),
            Self::Sparse(sparse) => {
                let order = if sparse.is_by_row { Order::RowMajor } else { Order::ColumnMajor };
                let arrays = (
                    sparse.indptr.as_slice()?,
                    sparse.indices.as_slice()?,
                    sparse.data.as_slice()?,
                );
                Table::Sparse(Compressed::new(arrays, sparse.shape, order)?)
            }
        })
    }
}

fn matrix<'a, T: Float + Element>(array: &'a PyReadonlyArray2<T>) -> PyResult<Matrix<'a, T>> {
    let order = if array.is_c_contiguous() { Order::RowMajor } else { Order::ColumnMajor };
    Ok(Matrix::new(array.as_slice()?, array.shape()[0], array.shape()[1], order)?)
}
