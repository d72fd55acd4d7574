//! The one way from Python into the engine.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::threads::Jobs;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(_) => PyValueError::new_err(error.to_string()),
            Error::Threads(_) => PyOSError::new_err(error.to_string()),
        }
    }
}

/// Runs `work` with the GIL released.
///
/// PyO3 would raise a panic as a `BaseException`, which `except Exception` does not catch.
pub fn enter<R: Send>(py: Python, work: impl FnOnce() -> Result<R> + Send) -> PyResult<R> {
    match py.detach(|| catch_unwind(AssertUnwindSafe(work))) {
        Ok(result) => Ok(result?),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Err(PyRuntimeError::new_err(format!("internal error in cartrs: {cause}")))
        }
    }
}

/// The number of threads that `n_jobs` stands for.
#[pyfunction]
pub fn count_threads(n_jobs: Option<i64>) -> PyResult<usize> {
    Ok(Jobs::new(n_jobs)?.threads())
}
