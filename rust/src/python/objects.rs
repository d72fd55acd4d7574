//! Reading a table of Python objects as floats, if each is plainly a number or a boolean.
//!
//! Any other table is left to Python, which knows labels, times and marks for missing values.

use std::cell::Cell;

use numpy::ndarray::{ArrayView1, Zip};
use numpy::{PyArray2, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};

use crate::runtime::memory;

/// Bits that say what a column holds. A missing value counts only if it is blank text.
const NUMBERS: u8 = 1;
const BOOLEANS: u8 = 2;
const TEXT: u8 = 4;

/// The floats, and those bits for each column.
type Read<'py> = (Bound<'py, PyArray2<f64>>, Vec<u8>);

/// `rows` is a matrix of objects, or a list of lists or tuples.
#[pyfunction]
pub fn read_objects<'py>(rows: &Bound<'py, PyAny>) -> PyResult<Option<Read<'py>>> {
    if let Ok(rows) = rows.cast_exact::<PyList>() {
        return read_lists(rows);
    }
    match rows.cast_exact::<PyArray2<Py<PyAny>>>() {
        Ok(objects) if objects.is_aligned() => read_array(objects),
        _ => Ok(None),
    }
}

fn read_array<'py>(objects: &Bound<'py, PyArray2<Py<PyAny>>>) -> PyResult<Option<Read<'py>>> {
    let (py, objects, mut reader) = (objects.py(), objects.try_readonly()?, Reader::default());
    let (n_rows, n_columns) = objects.as_raw_array().dim();
    let (floats, mut held) = allocate(py, [n_rows, n_columns], !objects.is_c_contiguous())?;
    let none = py.None().into_bound(py);
    // NumPy shows a null pointer as `None`, and leaves one in each cell that a ufunc skips.
    let is_read = Zip::from(objects.as_raw_array().cast::<*mut PyObject>())
        .and(floats.try_readwrite()?.as_array_mut())
        .and_broadcast(ArrayView1::from(Cell::from_mut(held.as_mut_slice()).as_slice_of_cells()))
        .all(|cell, float, held| {
            // SAFETY: the cell is in an aligned array of objects, which owns any that it points to.
            let object = unsafe { Borrowed::from_ptr_or_opt(py, *cell) };
            reader.read(object.as_deref().unwrap_or(&none), float, held)
        });
    Ok(is_read.then_some((floats, held)))
}

fn read_lists<'py>(rows: &Bound<'py, PyList>) -> PyResult<Option<Read<'py>>> {
    let first = rows.iter().next().and_then(as_tuple);
    let Some(n_columns @ 1..) = first.map(|row| row.len()) else { return Ok(None) };
    let (floats, mut held) = allocate(rows.py(), [rows.len(), n_columns], false)?;
    let (cells, mut reader) =
        (Cell::from_mut(held.as_mut_slice()).as_slice_of_cells(), Reader::default());
    let mut written = floats.try_readwrite()?;
    let mut pairs = rows.iter().zip(written.as_slice_mut()?.chunks_mut(n_columns));
    let is_read =
        pairs.all(|(row, to)| as_tuple(row).is_some_and(|row| reader.read_row(&row, to, cells)));
    Ok(is_read.then_some((floats, held)))
}

/// Copying a list pays, since a tuple's items can be read without counting references to them.
fn as_tuple(row: Bound<'_, PyAny>) -> Option<Bound<'_, PyTuple>> {
    match row.cast_exact::<PyList>() {
        Ok(list) => Some(list.to_tuple()),
        Err(_) => row.cast_into_exact().ok(),
    }
}

fn allocate(py: Python<'_>, shape: [usize; 2], is_by_column: bool) -> PyResult<Read<'_>> {
    memory::check(shape[0].saturating_mul(shape[1]).saturating_mul(size_of::<f64>()), "X")?;
    Ok((PyArray2::zeros(py, shape, is_by_column), vec![0; shape[1]]))
}

/// Remembers what each type from another library holds, since its name is slow to find.
#[derive(Default)]
struct Reader<'py>(Vec<(Bound<'py, PyType>, u8)>);

impl<'py> Reader<'py> {
    fn read_row(
        &mut self,
        row: &Bound<'py, PyTuple>,
        floats: &mut [f64],
        held: &[Cell<u8>],
    ) -> bool {
        row.len() == floats.len()
            && row
                .iter_borrowed()
                .zip(floats)
                .zip(held)
                .all(|((object, to), held)| self.read(&object, to, held))
    }

    #[inline(always)]
    fn read(&mut self, object: &Bound<'py, PyAny>, float: &mut f64, held: &Cell<u8>) -> bool {
        let Some((value, holds)) = self.value(object) else { return false };
        *float = value;
        held.set(held.get() | if value.is_nan() { holds & TEXT } else { holds });
        true
    }

    /// Types must match exactly, since a subclass, such as an enum, may stand for a label.
    #[inline(always)]
    fn value(&mut self, object: &Bound<'py, PyAny>) -> Option<(f64, u8)> {
        if object.is_exact_instance_of::<PyFloat>() {
            Some((object.extract().ok()?, NUMBERS))
        } else if object.is_exact_instance_of::<PyInt>() {
            let short = object.extract::<i64>().map(|integer| integer as f64);
            Some((short.or_else(|_| object.extract()).ok()?, NUMBERS))
        } else if object.is_exact_instance_of::<PyBool>() {
            Some((object.is(&*PyBool::new(object.py(), true)).into(), BOOLEANS))
        } else if object.is_none() {
            Some((f64::NAN, NUMBERS))
        } else {
            self.other_value(object)
        }
    }

    fn other_value(&mut self, object: &Bound<'py, PyAny>) -> Option<(f64, u8)> {
        if let Ok(text) = object.cast_exact::<PyString>() {
            return Some((parse(text.to_str().ok()?)?, NUMBERS | TEXT));
        }
        // Converting it may run Python code, which could drop the table's own reference.
        let (object, kind) = (object.clone(), object.get_type());
        if let Some(&(_, holds)) = self.0.iter().find(|(known, _)| known.is(&kind)) {
            return Some((object.extract().ok()?, holds));
        }
        let name = kind.fully_qualified_name().ok()?;
        let holds = match name.to_str().ok()?.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "numpy.float" | "numpy.int" | "numpy.uint" | "decimal.Decimal" => NUMBERS,
            "numpy.bool" | "numpy.bool_" => BOOLEANS,
            _ => return None,
        };
        self.0.push((kind, holds));
        Some((object.extract().ok()?, holds))
    }
}

/// Declines "007" and "nan", whose meaning depends on the rest of their column.
fn parse(text: &str) -> Option<f64> {
    match text.as_bytes() {
        [] => Some(f64::NAN),
        [b'0', b'0'..=b'9', ..] => None,
        _ => text.parse().ok().filter(|number: &f64| !number.is_nan()),
    }
}
