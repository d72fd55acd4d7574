//! Judging and editing a fitted tree from Python.

use std::collections::BTreeMap;
use std::sync::Arc;

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::fit::{PyProblem, describe, describe_tree};
use super::gateway::enter;
use super::questions;
use super::table::PyTable;
use super::target::{PyTarget, optional};
use super::tree::{Array, PyTree};
use crate::learn::{self, Dataset, GivenSplit, Site};
use crate::predict::Outcomes;
use crate::runtime::threads::Jobs;
use crate::tree::{Levels, Question, Side};

#[derive(FromPyObject)]
pub struct PySite<'py> {
    tree: Bound<'py, PyTree>,
    node: usize,
    levels: BTreeMap<u32, Vec<u32>>,
    problem: PyProblem<'py>,
}

impl PySite<'_> {
    fn enter<R: Send>(
        &self,
        work: impl FnOnce(Site) -> crate::error::Result<R> + Send,
    ) -> PyResult<R> {
        let (tree, node, levels) = (&self.tree.get().tree().clone(), self.node, &self.levels);
        self.problem.with_data(None, |data, params, _| {
            enter(self.tree.py(), || work(Site { tree, node, levels, data, params }))
        })
    }
}

#[derive(FromPyObject)]
pub struct PyQuestion {
    threshold: f64,
    left_levels: Vec<u32>,
    right_levels: Vec<u32>,
    others_go_left: Option<bool>,
}

impl From<PyQuestion> for Question {
    fn from(
        PyQuestion { threshold, left_levels, right_levels, others_go_left }: PyQuestion,
    ) -> Self {
        if !threshold.is_nan() {
            return Self::AtMost(threshold);
        }
        let left = left_levels.into_iter().map(|level| (level, Side::Left));
        let listed = left.chain(right_levels.into_iter().map(|level| (level, Side::Right)));
        let others = others_go_left.map(|goes_left| Side::right_if(!goes_left));
        Self::Among(Arc::new(Levels::new(BTreeMap::from_iter(listed), others)))
    }
}

#[pyfunction]
pub fn with_split<'py>(
    py: Python<'py>,
    site: PySite,
    feature: u32,
    question: Option<PyQuestion>,
    alpha: f64,
    n_jobs: Option<i64>,
) -> PyResult<Bound<'py, PyDict>> {
    let question = question.map(Question::from);
    let split = GivenSplit { feature, question, missing: None, is_pinned: true };
    describe_tree(py, site.enter(|site| site.with_split(split, alpha, Jobs::new(n_jobs)?))?, None)
}

/// Adds to the facts of the data the `splits`: a question, where missing values go, and a gain.
#[pyfunction]
pub fn competitors<'py>(
    py: Python<'py>,
    site: PySite,
    n_jobs: Option<i64>,
) -> PyResult<Bound<'py, PyDict>> {
    let (splits, facts) = site.enter(|site| site.competitors(Jobs::new(n_jobs)?))?;
    let splits = splits.iter().map(|(rule, gain)| {
        Ok((questions::describe(py, rule)?.swap_remove(0), rule.missing == Side::Left, *gain))
    });
    let described = describe(py, facts)?;
    described.set_item("splits", splits.collect::<PyResult<Vec<_>>>()?)?;
    Ok(described)
}

/// The two `tables` are the same, unless they are sparse: then by row, and by column.
#[pyfunction]
pub fn refit<'py>(
    py: Python<'py>,
    tree: &PyTree,
    tables: (PyTable, PyTable),
    target: PyTarget,
    priors: Option<PyReadonlyArray1<f64>>,
    monotonic_cst: Vec<i8>,
    n_jobs: Option<i64>,
) -> PyResult<Bound<'py, PyDict>> {
    let (tree, by_row, by_column) = (tree.tree(), tables.0.view()?, tables.1.view()?);
    let losses = Some(&tree.header().losses).filter(|losses| !losses.matrix().is_empty());
    let data = Dataset { priors: optional(&priors)?, losses, ..target.dataset(&by_column)? };
    let refit = || learn::refit(tree, &data, &by_row.table(), monotonic_cst, Jobs::new(n_jobs)?);
    describe_tree(py, enter(py, refit)?, None)
}

#[derive(FromPyObject)]
pub struct PyOutcomes<'py> {
    n_nodes: usize,
    leaves: PyReadonlyArray1<'py, isize>,
    values: PyReadonlyArray1<'py, f64>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl PyOutcomes<'_> {
    fn borrow(&self) -> PyResult<Outcomes<'_>> {
        let (leaves, values) = (self.leaves.as_slice()?, self.values.as_slice()?);
        Ok(Outcomes::new(self.n_nodes, leaves, values, optional(&self.weights)?)?)
    }
}

#[pyfunction]
pub fn sum_by_leaf<'py>(
    py: Python<'py>,
    outcomes: PyOutcomes,
    centres: PyReadonlyArray1<f64>,
) -> PyResult<Array<'py, f64>> {
    let (outcomes, centres) = (outcomes.borrow()?, centres.as_slice()?);
    Ok(PyArray1::from_vec(py, enter(py, || Ok(outcomes.sums(centres)))?.into_flattened()))
}

#[pyfunction]
pub fn quantiles_by_leaf<'py>(
    py: Python<'py>,
    outcomes: PyOutcomes,
    shares: PyReadonlyArray1<f64>,
) -> PyResult<Array<'py, f64>> {
    let (outcomes, mut shares) = (outcomes.borrow()?, shares.as_slice()?.to_vec());
    enter(py, || {
        outcomes.quantiles(&mut shares);
        Ok(())
    })?;
    Ok(PyArray1::from_vec(py, shares))
}
