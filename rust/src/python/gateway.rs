//! The one way from Python into the engine.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::{
    PyKeyboardInterrupt, PyMemoryError, PyOSError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::runtime::interrupt::{Report, halt, watched};

thread_local! {
    /// What a signal handler or a progress bar raised during this thread's call.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(_) => PyValueError::new_err(error.to_string()),
            Error::Memory(_) => PyMemoryError::new_err(error.to_string()),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            Error::Threads(_) => PyOSError::new_err(error.to_string()),
        }
    }
}

/// Runs `work` with the GIL released, and stops it if a signal handler raises.
pub fn enter<R: Send>(py: Python, work: impl FnOnce() -> Result<R> + Send) -> PyResult<R> {
    enter_with_progress(py, None, work)
}

/// Also calls `on_progress` with the number of trees grown.
pub fn enter_with_progress<R: Send>(
    py: Python,
    on_progress: Option<Py<PyAny>>,
    work: impl FnOnce() -> Result<R> + Send,
) -> PyResult<R> {
    let report: Report = Box::new(move |trees| {
        let tell = |py: Python| {
            py.check_signals()?;
            on_progress.iter().try_for_each(|on_progress| on_progress.call1(py, (trees,)).map(drop))
        };
        // A daemon thread cannot attach once the interpreter is shutting down.
        Python::try_attach(tell)
            .is_none_or(|told| told.map_err(|error| RAISED.set(Some(error))).is_ok())
    });
    // PyO3 would raise a panic as a `BaseException`, which `except Exception` does not catch.
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(|| watched(report, work))));
    if let Some(error) = RAISED.take() {
        return Err(error);
    }
    match outcome {
        Ok(result) => Ok(result?),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Err(PyRuntimeError::new_err(format!("internal error in cartrs: {cause}")))
        }
    }
}

/// Runs Python code from within [`enter`], on the same thread. An exception ends the whole call.
pub fn call_back<R>(call: impl FnOnce(Python) -> PyResult<R>) -> R {
    let outcome = Python::try_attach(|py| call(py).map_err(|error| RAISED.set(Some(error))));
    outcome.and_then(std::result::Result::ok).unwrap_or_else(|| halt(Error::Interrupted))
}
