//! The engine's threads, as Python sees them.

use std::num::NonZero;

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use crate::runtime::pools;
use crate::runtime::threads::{self, Jobs};

/// The number of threads that `n_jobs` stands for.
#[pyfunction]
pub fn count_threads(n_jobs: Option<i64>) -> PyResult<usize> {
    Ok(Jobs::new(n_jobs)?.threads())
}

/// The most threads that any call may use, if there is a limit.
#[pyfunction]
pub fn thread_limit() -> Option<NonZero<usize>> {
    threads::thread_limit()
}

#[pyfunction]
pub fn set_thread_limit(limit: Option<NonZero<usize>>) {
    threads::set_thread_limit(limit);
}

#[pyfunction]
fn end_idle_threads() {
    pools::end_idle_threads();
}

/// Has Python end the idle threads before each fork, on systems that can fork.
pub fn prepare_for_forks(module: &Bound<PyModule>) -> PyResult<()> {
    let py = module.py();
    if let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? {
        let hooks = [("before", wrap_pyfunction!(end_idle_threads, module)?)].into_py_dict(py)?;
        register.call((), Some(&hooks))?;
    }
    Ok(())
}
