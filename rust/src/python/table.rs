//! Borrowing a NumPy matrix, a list of columns, or the arrays of a sparse matrix, as a table.

use numpy::{
    Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::data::{Column, Compressed, Float, Matrix, Order, Table};

pub enum PyTable<'py> {
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
    Columns(Vec<PyColumn<'py>>),
    Sparse(Box<PySparse<'py>>),
}

pub enum PyColumn<'py> {
    F32(PyReadonlyArray1<'py, f32>),
    F64(PyReadonlyArray1<'py, f64>),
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
        } else if array.is_instance_of::<PyList>() {
            Self::Columns(array.extract()?)
        } else {
            Self::Sparse(Box::new(array.extract()?))
        })
    }
}

impl<'py> FromPyObject<'_, 'py> for PyColumn<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match array.cast::<PyArray1<f32>>() {
            Ok(array) => Self::F32(array.try_readonly()?),
            Err(_) => Self::F64(array.extract()?),
        })
    }
}

/// What a [`Table`] borrows from.
pub enum View<'a> {
    Whole(Table<'a>),
    Columns(Vec<Column<'a>>),
}

impl View<'_> {
    pub fn table(&self) -> Table<'_> {
        match self {
            Self::Whole(table) => *table,
            Self::Columns(columns) => Table::Columns(columns),
        }
    }
}

impl PyTable<'_> {
    pub fn view(&self) -> PyResult<View<'_>> {
        Ok(View::Whole(match self {
            Self::F32(array) => Table::F32(matrix(array)?),
            Self::F64(array) => Table::F64(matrix(array)?),
            Self::Columns(arrays) => return Ok(View::Columns(columns(arrays)?)),
            Self::Sparse(sparse) => {
                let order = if sparse.is_by_row { Order::RowMajor } else { Order::ColumnMajor };
                let arrays = (
                    sparse.indptr.as_slice()?,
                    sparse.indices.as_slice()?,
                    sparse.data.as_slice()?,
                );
                Table::Sparse(Compressed::new(arrays, sparse.shape, order)?)
            }
        }))
    }
}

fn matrix<'a, T: Float + Element>(array: &'a PyReadonlyArray2<T>) -> PyResult<Matrix<'a, T>> {
    let order = if array.is_c_contiguous() { Order::RowMajor } else { Order::ColumnMajor };
    Ok(Matrix::new(array.as_slice()?, array.shape()[0], array.shape()[1], order)?)
}

fn columns<'a>(arrays: &'a [PyColumn]) -> PyResult<Vec<Column<'a>>> {
    let view = |array: &'a PyColumn| match array {
        PyColumn::F32(array) => array.as_slice().map(Column::F32),
        PyColumn::F64(array) => array.as_slice().map(Column::F64),
    };
    let columns: Vec<Column> = arrays.iter().map(view).collect::<Result<_, _>>()?;
    if columns.is_empty() || columns.iter().any(|column| column.n_rows() != columns[0].n_rows()) {
        return Err(PyValueError::new_err("X needs columns, all of the same length"));
    }
    Ok(columns)
}
