//! A list of fitted trees that predict together, as Python sees it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::gateway::enter;
use super::nodes::{from_packed, to_packed};
use super::questions::{PyUsage, usage};
use super::table::PyTable;
use super::target::optional;
use super::tree::{Array, PyTree, filled};
use crate::error::Result;
use crate::learn::forest::{KeptTargets, LeafRows, predict_quantiles};
use crate::predict::{ChosenRows, Forest, no_features};
use crate::runtime::memory;
use crate::runtime::threads::Jobs;
use crate::tree::Tree;

/// `chosen` is `np.packbits(mask, axis=1, bitorder="little").ravel()` of a mask with a row for
/// each tree and a column for each row of the table.
#[pyclass(name = "Forest", module = "cartrs._core", frozen, sequence)]
pub struct PyForest(pub Forest, OnceLock<PyUsage>);

impl From<Forest> for PyForest {
    fn from(forest: Forest) -> Self {
        Self(forest, OnceLock::new())
    }
}

#[pymethods]
impl PyForest {
    #[new]
    fn new(trees: Vec<PyRef<PyTree>>) -> PyResult<Self> {
        Ok(Self::from(Forest::new(trees.iter().map(|tree| tree.tree().clone()).collect())?))
    }

    /// `n_classes` counts each output's classes. A regression has none.
    #[staticmethod]
    fn from_packed(
        arrays: &Bound<PyAny>,
        n_features: usize,
        n_classes: Vec<usize>,
        n_jobs: Option<i64>,
    ) -> PyResult<Self> {
        Ok(Self::from(Forest::new(from_packed(
            arrays,
            n_features,
            &n_classes,
            Jobs::new(n_jobs)?,
        )?)?))
    }

    /// The trees as they are stored, in a few flat arrays.
    fn packed<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        to_packed(py, self.0.trees())
    }

    fn __len__(&self) -> usize {
        self.0.trees().len()
    }

    fn __getitem__(&self, position: isize) -> PyResult<PyTree> {
        let from_end = || self.__len__().checked_add_signed(position);
        let at = usize::try_from(position).ok().or_else(from_end);
        let tree = at.and_then(|at| self.0.trees().get(at));
        let absent = || PyIndexError::new_err(format!("the forest has no tree {position}"));
        Ok(tree.ok_or_else(absent)?.clone().into())
    }

    #[getter]
    fn n_nodes(&self) -> usize {
        self.0.trees().iter().map(Tree::n_nodes).sum()
    }

    #[getter]
    fn n_outputs(&self) -> usize {
        self.0.trees()[0].header().n_outputs
    }

    fn usage(&self, py: Python) -> PyResult<PyUsage> {
        usage(py, self.0.trees(), &self.1)
    }

    /// The same forest, for columns that have only these of their levels, in increasing order.
    fn with_levels(&self, py: Python, kept: BTreeMap<u32, Vec<u32>>) -> PyResult<Self> {
        let trees = self.0.trees().iter().map(|tree| tree.with_levels(&kept));
        enter(py, || Ok(Self::from(Forest::new(trees.collect::<Result<_>>()?)?)))
    }

    /// The same forest, for columns in which each of its levels has moved to these `positions`.
    fn renumbered(&self, py: Python, positions: BTreeMap<u32, Vec<u32>>) -> PyResult<Self> {
        let moved = |positions: &[u32], level: u32| positions.get(level as usize).copied();
        let trees = self.0.trees().iter().map(|tree| tree.renumbered(&positions, moved));
        enter(py, || Ok(Self::from(Forest::new(trees.collect::<Result<_>>()?)?)))
    }

    /// The element of `labels` for each row's class in each output, under the last tree's losses.
    fn classify<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        labels: PyReadonlyArray1<i64>,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, i64>> {
        let (view, labels, width) = (table.view()?, labels.as_slice()?, self.0.values_per_node());
        let (table, last) = (view.table(), &self.0.trees()[self.__len__() - 1]);
        filled(py, table.n_rows() * self.n_outputs(), |output| {
            memory::check(table.n_rows() * width * size_of::<f64>(), "the probabilities")?;
            let mut means = vec![0.0; table.n_rows() * width];
            self.0.mean_values(&table, None, Jobs::new(n_jobs)?, &mut means)?;
            let classes = means.chunks(width).flat_map(|values| last.classes(values));
            output.iter_mut().zip(classes).for_each(|(label, class)| *label = labels[class]);
            Ok(())
        })
    }

    /// For each row and output, its quantiles.
    fn quantiles<'py>(
        &self,
        py: Python<'py>,
        kept: Vec<PyKeptTargets>,
        table: PyTable,
        quantiles: Vec<f64>,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, f64>> {
        let kept = kept.iter().map(PyKeptTargets::view).collect::<PyResult<Vec<_>>>()?;
        let view = table.view()?;
        let (table, trees) = (view.table(), self.0.trees());
        filled(py, table.n_rows() * self.n_outputs() * quantiles.len(), |results| {
            predict_quantiles(trees, &kept, &table, &quantiles, Jobs::new(n_jobs)?, results)
        })
    }

    /// Each row's mean values, end to end. They are NaN for a row that no tree has chosen.
    #[pyo3(signature = (table, n_jobs, chosen=None))]
    fn values<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        n_jobs: Option<i64>,
        chosen: Option<PyReadonlyArray1<u8>>,
    ) -> PyResult<Array<'py, f64>> {
        let (view, chosen) = (table.view()?, chosen_rows(&chosen)?);
        let table = view.table();
        filled(py, table.n_rows() * self.0.values_per_node(), |output| {
            self.0.mean_values(&table, chosen, Jobs::new(n_jobs)?, output)
        })
    }

    /// For each row, its leaf in each tree, or -1 if that tree has not chosen it.
    #[pyo3(signature = (table, n_jobs, chosen=None))]
    fn apply<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        n_jobs: Option<i64>,
        chosen: Option<PyReadonlyArray1<u8>>,
    ) -> PyResult<Array<'py, isize>> {
        let (view, chosen) = (table.view()?, chosen_rows(&chosen)?);
        let table = view.table();
        filled(py, table.n_rows() * self.__len__(), |output| {
            if chosen.is_some() {
                output.fill(-1);
            }
            self.0.for_each_leaf(&table, chosen, Jobs::new(n_jobs)?, output, |tree, leaf, row| {
                row[tree] = leaf.id() as isize;
            })
        })
    }

    /// For each row and feature, its part in each of the mean values.
    fn shap_values<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, f64>> {
        let view = table.view()?;
        let table = view.table();
        let length = table.n_rows() * table.n_columns() * self.0.values_per_node();
        filled(py, length, |output| self.0.shap_values(&table, Jobs::new(n_jobs)?, output))
    }

    #[pyo3(signature = (n_jobs=Some(1)))]
    fn expected_value<'py>(
        &self,
        py: Python<'py>,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, f64>> {
        let mean = || self.0.partial_dependence(&no_features()?, &[], Jobs::new(n_jobs)?);
        Ok(PyArray1::from_vec(py, enter(py, mean)?))
    }

    #[pyo3(signature = (grid, features, n_jobs=Some(1)))]
    fn partial_dependence<'py>(
        &self,
        py: Python<'py>,
        grid: PyTable,
        features: Vec<usize>,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, f64>> {
        let view = grid.view()?;
        let means = || self.0.partial_dependence(&view.table(), &features, Jobs::new(n_jobs)?);
        Ok(PyArray1::from_vec(py, enter(py, means)?))
    }

    #[pyo3(signature = (n_jobs=Some(1)))]
    fn feature_importances<'py>(
        &self,
        py: Python<'py>,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, f64>> {
        Ok(PyArray1::from_vec(py, enter(py, || self.0.feature_importances(Jobs::new(n_jobs)?))?))
    }
}

#[derive(FromPyObject)]
struct PyKeptTargets<'py> {
    starts: PyReadonlyArray1<'py, u32>,
    rows: PyReadonlyArray1<'py, u32>,
    targets: PyReadonlyArray1<'py, f64>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl PyKeptTargets<'_> {
    fn view(&self) -> PyResult<KeptTargets<'_>> {
        Ok(KeptTargets {
            leaf_rows: LeafRows { starts: self.starts.as_slice()?, rows: self.rows.as_slice()? },
            targets: self.targets.as_slice()?,
            weights: optional(&self.weights)?,
        })
    }
}

fn chosen_rows<'a>(bits: &'a Option<PyReadonlyArray1<u8>>) -> PyResult<Option<ChosenRows<'a>>> {
    Ok(bits.as_ref().map(|bits| bits.as_slice()).transpose()?.map(ChosenRows))
}
