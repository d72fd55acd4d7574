//! The steps of a fit on a cluster. `cartrs.distributed` schedules them.

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use pyo3::types::PyType;

use super::fit::describe_tree;
use super::gateway::enter;
use super::table::{PyTable, View};
use super::target::PyTarget;
use super::tree::Array;
use super::tuning::PyTuning;
use crate::cluster::{Budget, Inventory, Located, Plan, Round, Wire};
use crate::learn::Dataset;
use crate::params::{Params, Tuning};
use crate::runtime::threads::Jobs;

#[pyfunction]
pub fn take_inventory(
    py: Python,
    table: PyTable,
    target: PyTarget,
    n_levels: Vec<u32>,
) -> PyResult<Vec<u8>> {
    let view = table.view()?;
    let data = Dataset { n_levels: &n_levels, ..target.dataset(&view)? };
    enter(py, || Ok(Inventory::of(&data)?.to_bytes()))
}

#[pyfunction]
pub fn merge_inventories(py: Python, inventories: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    let all = inventories.iter().map(|bytes| Inventory::from_bytes(bytes));
    let merged = enter(py, || Ok(all.reduce(Inventory::merge).map(|merged| merged.to_bytes())))?;
    merged.ok_or_else(|| PyValueError::new_err("X has no rows"))
}

/// It fails if the partitions together are not enough to fit.
#[pyfunction]
pub fn pools_by_evidence(py: Python, inventory: &[u8]) -> PyResult<bool> {
    enter(py, || Inventory::from_bytes(inventory).pools_by_evidence())
}

#[pyfunction]
#[pyo3(signature = (inventory, growth, subtree_rows, fetch_rows, tuning=None))]
pub fn make_plan(
    py: Python,
    inventory: &[u8],
    growth: Params,
    subtree_rows: usize,
    fetch_rows: usize,
    tuning: Option<&PyTuning>,
) -> PyResult<Vec<u8>> {
    enter(py, || {
        let tuning =
            tuning.map_or_else(Tuning::default, |tuning| Tuning::from_bytes(&tuning.0.to_bytes()));
        let budget = Budget { subtree_rows, fetch_rows };
        Ok(Plan::new(Inventory::from_bytes(inventory), growth, budget, tuning)?.to_bytes())
    })
}

#[derive(IntoPyObject)]
struct PyStep {
    state: Vec<u8>,
    request: Option<Vec<u8>>,
    n_splits: usize,
    reads_table: bool,
    depth: usize,
}

#[derive(FromPyObject)]
struct PyLocated<'py>(PyReadonlyArray1<'py, u32>, PyReadonlyArray2<'py, u32>);

impl PyLocated<'_> {
    fn view(&self) -> PyResult<Located<&[u32]>> {
        Ok(Located { rows: self.0.as_slice()?, ranges: self.1.as_slice()?.as_chunks().0.to_vec() })
    }
}

#[pyclass(name = "Plan", module = "cartrs._core", frozen)]
pub struct PyPlan(Plan);

#[pymethods]
impl PyPlan {
    #[new]
    fn new(py: Python, plan: &[u8]) -> PyResult<Self> {
        enter(py, || Ok(Self(Plan::from_bytes(plan))))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<u8>,)) {
        (py.get_type::<Self>(), (self.0.to_bytes(),))
    }

    fn advance(
        &self,
        py: Python,
        state: Option<&[u8]>,
        answers: Option<&[u8]>,
    ) -> PyResult<PyStep> {
        let Round { state, request, n_splits, reads_table, depth } =
            enter(py, || self.0.advance(state.zip(answers)))?;
        Ok(PyStep { state, request, n_splits, reads_table, depth })
    }

    fn locate<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        target: PyTarget,
        located: Option<PyLocated>,
        request: &[u8],
    ) -> PyResult<(Array<'py, u32>, Bound<'py, PyArray2<u32>>)> {
        let (view, before) = (table.view()?, located.as_ref().map(PyLocated::view).transpose()?);
        let data = target.dataset(&view)?;
        let Located { rows, ranges } = enter(py, || {
            let mut located = match before {
                Some(Located { rows, ranges }) => Located { rows: rows.to_vec(), ranges },
                None => Located::at_root(&data)?,
            };
            located.descend(&data, request);
            Ok(located)
        })?;
        Ok((
            PyArray1::from_vec(py, rows),
            PyArray1::from_slice(py, ranges.as_flattened()).reshape([ranges.len(), 2])?,
        ))
    }

    fn answer(
        &self,
        py: Python,
        table: Option<PyTable>,
        target: PyTarget,
        located: PyLocated,
        request: &[u8],
        n_jobs: Option<i64>,
    ) -> PyResult<Vec<u8>> {
        let view =
            table.as_ref().map_or(Ok(View::Whole(self.0.no_rows()?.table)), PyTable::view)?;
        let (data, located) = (target.dataset(&view)?, located.view()?);
        enter(py, || self.0.answer(&data, &located, request, Jobs::new(n_jobs)?))
    }

    fn merge(&self, py: Python, answers: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
        enter(py, || self.0.merge(&borrowed(&answers)))
    }

    fn subtrees(&self, py: Python, state: &[u8]) -> PyResult<Vec<(usize, u32, Vec<u8>)>> {
        enter(py, || self.0.subtrees(state))
    }

    fn grow_subtree(
        &self,
        py: Python,
        table: PyTable,
        target: PyTarget,
        origin: &[u8],
        n_jobs: Option<i64>,
    ) -> PyResult<Vec<u8>> {
        let view = table.view()?;
        let data = target.dataset(&view)?;
        enter(py, || self.0.grow_subtree(&data, origin, Jobs::new(n_jobs)?))
    }

    /// `None` if the tree is to be grown again with no level pooled.
    fn assemble<'py>(
        &self,
        py: Python<'py>,
        state: &[u8],
        subtrees: Vec<PyBackedBytes>,
    ) -> PyResult<Option<Bound<'py, PyDict>>> {
        let fitted = enter(py, || self.0.assemble(state, &borrowed(&subtrees)))?;
        (!fitted.needs_every_level).then(|| describe_tree(py, fitted, None)).transpose()
    }
}

fn borrowed(messages: &[PyBackedBytes]) -> Vec<&[u8]> {
    messages.iter().map(|message| &**message).collect()
}
