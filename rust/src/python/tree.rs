//! A fitted tree, as Python sees it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::gateway::enter;
use super::nodes::{from_arrays, to_arrays};
use super::questions::{PyUsage, describe, usage};
use super::table::PyTable;
use super::target::PyTarget;
use crate::error::Result;
use crate::learn::prune_by_validation;
use crate::predict::shap;
use crate::predict::{Predictor, expected_value, partial_dependence};
use crate::prune::{Path, Pruner};
use crate::runtime::memory;
use crate::runtime::threads::Jobs;
use crate::tree::{Credibility, Measure, Node, Place, Side, Tree};

/// scikit-learn's mark for a leaf's children.
const NO_CHILD: i64 = -1;

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// The alphas, the risks and the numbers of leaves.
#[derive(IntoPyObject)]
pub struct PyPath<'py>(Array<'py, f64>, Array<'py, f64>, Array<'py, i64>);

impl<'py> PyPath<'py> {
    pub fn new(py: Python<'py>, Path { alphas, risks, n_leaves }: Path) -> Self {
        let n_leaves = PyArray1::from_iter(py, n_leaves.into_iter().map(|count| count as i64));
        Self(PyArray1::from_vec(py, alphas), PyArray1::from_vec(py, risks), n_leaves)
    }
}

#[pyclass(name = "Tree", module = "cartrs._core", frozen)]
pub struct PyTree(Predictor, OnceLock<PyUsage>);

impl From<Tree> for PyTree {
    fn from(tree: Tree) -> Self {
        // The clone leaves behind any nodes that were unpacked to make or prune the tree.
        Self(Predictor::new(tree.clone()), OnceLock::new())
    }
}

#[pymethods]
impl PyTree {
    #[new]
    fn new(arrays: &Bound<PyAny>) -> PyResult<Self> {
        Ok(from_arrays(arrays)?.into())
    }

    #[getter]
    fn depth(&self) -> usize {
        self.tree().depth()
    }

    #[getter]
    fn n_leaves(&self) -> usize {
        self.tree().n_leaves()
    }

    #[getter]
    fn n_rows(&self) -> u32 {
        self.tree().n_rows()
    }

    #[getter]
    fn n_outputs(&self) -> usize {
        self.tree().header().n_outputs
    }

    #[getter]
    fn is_plain(&self) -> bool {
        self.tree().is_plain()
    }

    #[getter]
    fn prune_on(&self) -> &'static str {
        self.tree().header().prune_on.name()
    }

    #[getter]
    fn shrinkage(&self) -> f64 {
        self.tree().header().shrinkage
    }

    /// The root's impurity or error, whichever pruning weighs.
    #[getter]
    fn root_risk(&self, py: Python) -> PyResult<f64> {
        enter(py, || Ok(self.tree().clone().risk(0)))
    }

    /// The memory that the tree takes, apart from surrogates.
    #[getter]
    fn n_bytes(&self) -> usize {
        self.tree().n_bytes()
    }

    #[getter]
    fn losses<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        PyArray1::from_slice(py, self.tree().header().losses.matrix())
    }

    /// Each node's left child, and its right.
    fn children<'py>(&self, py: Python<'py>) -> PyResult<[Array<'py, i64>; 2]> {
        let tree = self.tree().clone();
        let on = |side| {
            for_each_node(py, &tree, |id, node| {
                node.rule().map_or(NO_CHILD, |_| tree.child(id, side) as i64)
            })
        };
        Ok([on(Side::Left)?, on(Side::Right)?])
    }

    fn questions<'py>(&self, py: Python<'py>, node: usize) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        if node >= self.tree().n_nodes() {
            return Err(PyIndexError::new_err(format!("the tree has no node {node}")));
        }
        let rule = enter(py, || Ok(self.tree().nodes()[node].rule()))?;
        rule.map_or(Ok(Vec::new()), |rule| describe(py, rule))
    }

    fn usage(&self, py: Python) -> PyResult<PyUsage> {
        usage(py, std::slice::from_ref(self.tree()), &self.1)
    }

    /// The same tree, for columns that have only these of their levels, in increasing order.
    fn with_levels(&self, py: Python, kept: BTreeMap<u32, Vec<u32>>) -> PyResult<Self> {
        enter(py, || Ok(self.tree().with_levels(&kept)?.into()))
    }

    /// The same tree in about half the memory, with its splits' figures left to be summed from
    /// its leaves. Its values must be plain weighted means: not clipped, shrunk or under losses.
    fn summed(&self, py: Python, criterion: &str) -> PyResult<Self> {
        let measure = match criterion {
            "gini" | "squared_error" => Measure::Variance,
            "entropy" | "log_loss" => Measure::Entropy,
            "poisson" => Measure::PoissonDeviance,
            _ => return Err(PyValueError::new_err(format!("{criterion} cannot be summed"))),
        };
        enter(py, || Ok(self.tree().summed(measure)?.into()))
    }

    /// The class that each node predicts for each output.
    fn node_classes<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, i64>> {
        let tree = self.tree().clone();
        filled(py, tree.n_nodes() * self.n_outputs(), |output| {
            let classes = (0..tree.n_nodes()).flat_map(|id| tree.classes(tree.value(id)));
            output.iter_mut().zip(classes).for_each(|(slot, class)| *slot = class as i64);
            Ok(())
        })
    }

    /// The weight that each node's probabilities are shares of.
    fn masses<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        let tree = &self.tree().clone();
        for_each_node(py, tree, |id, _| tree.mass(id))
    }

    /// What each split is credited with.
    fn gains<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        let exponent = self.tree().header().gain_exponent;
        for_each_node(py, &self.tree().clone(), |_, node| {
            node.split.as_ref().map_or(0.0, |split| libm::scalbn(split.credit(), exponent))
        })
    }

    fn arrays<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        to_arrays(py, self.0.tree())
    }

    fn feature_importances<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        memory::check(self.tree().header().n_features * 16, "the importances")?;
        Ok(PyArray1::from_vec(py, enter(py, || Ok(self.tree().feature_importances()))?))
    }

    /// Each row's leaf.
    fn apply<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, isize>> {
        self.for_each_row(py, &table, n_jobs, 1, |leaf, output| output[0] = leaf.id() as isize)
    }

    /// The values of each row's leaf, end to end.
    fn values<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, f64>> {
        let (values, width) = (self.tree().leaf_values(), self.tree().values_per_node());
        match width {
            1 => self.for_each_row(py, &table, n_jobs, 1, |leaf, output| {
                output[0] = values.of(leaf.leaf as usize)[0]
            }),
            _ => self.for_each_row(py, &table, n_jobs, width, |leaf, output| {
                output.copy_from_slice(values.of(leaf.leaf as usize));
            }),
        }
    }

    /// The element of `labels` for each row's class in each output.
    fn classify<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        labels: PyReadonlyArray1<i64>,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, i64>> {
        let (labels, classes) = (labels.as_slice()?, || self.0.leaf_classes());
        match self.n_outputs() {
            1 => self.for_each_row(py, &table, n_jobs, 1, |leaf, output| {
                output[0] = labels[classes()[leaf.leaf as usize] as usize]
            }),
            width => self.for_each_row(py, &table, n_jobs, width, |leaf, output| {
                for (label, &class) in
                    output.iter_mut().zip(&classes()[leaf.leaf as usize * width..])
                {
                    *label = labels[class as usize];
                }
            }),
        }
    }

    /// The `data`, `indices` and `indptr` of the matrix that marks each row's path.
    fn paths<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        n_jobs: Option<i64>,
    ) -> PyResult<(Array<'py, isize>, Array<'py, u32>, Array<'py, i64>)> {
        let leaves = self
            .for_each_row(py, &table, n_jobs, 1, |leaf, output| output[0] = leaf.id() as u32)?
            .readonly();
        let leaves = leaves.as_slice()?;
        let ends = filled(py, leaves.len() + 1, |ends| {
            self.0.ancestry().measure(leaves, ends);
            Ok(())
        })?;
        let borrowed = ends.readonly();
        let bounds = borrowed.as_slice()?;
        let marks = zeros(py, bounds[leaves.len()] as usize)?;
        let mut written = marks.try_readwrite()?;
        let ones = written.as_slice_mut()?;
        let nodes = filled(py, ones.len(), |nodes| {
            self.0.ancestry().write(leaves, bounds, Jobs::new(n_jobs)?, (nodes, ones))
        })?;
        Ok((marks, nodes, ends))
    }

    #[pyo3(signature = (strength, has_exposure=false, monotonic_cst=Vec::new()))]
    fn shrunk(
        &self,
        py: Python,
        strength: f64,
        has_exposure: bool,
        monotonic_cst: Vec<i8>,
    ) -> PyResult<Self> {
        let credibility = credibility(has_exposure, &monotonic_cst);
        enter(py, || Ok(self.tree().clone().shrunk(strength, credibility)?.into()))
    }

    fn pruned(&self, py: Python, alpha: f64) -> PyResult<Self> {
        enter(py, || Ok(Pruner::new(&self.tree().clone()).prune(alpha)?.into()))
    }

    /// The tree in which these nodes are leaves.
    fn with_leaves(&self, py: Python, nodes: BTreeSet<usize>) -> PyResult<Self> {
        enter(py, || Ok(self.tree().clone().keeping(|id| !nodes.contains(&id))?.into()))
    }

    fn pruned_by_validation(&self, py: Python, table: PyTable, target: PyTarget) -> PyResult<Self> {
        let view = table.view()?;
        let data = target.dataset(&view)?;
        enter(py, || Ok(prune_by_validation(&self.tree().clone(), &data)?.into()))
    }

    fn pruning_path<'py>(&self, py: Python<'py>) -> PyResult<PyPath<'py>> {
        Ok(PyPath::new(py, enter(py, || Ok(Pruner::new(&self.tree().clone()).path()))?))
    }

    /// For each row and feature, its part in each of the leaf's values.
    fn shap_values<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, f64>> {
        let (tree, view) = (self.0.tree(), table.view()?);
        let table = view.table();
        let length = table.n_rows() * table.n_columns() * tree.values_per_node();
        filled(py, length, |output| {
            shap::add_shap_values(tree, &table, 1.0, Jobs::new(n_jobs)?, output)
        })
    }

    fn expected_value<'py>(&self, py: Python<'py>) -> PyResult<Array<'py, f64>> {
        Ok(PyArray1::from_vec(py, enter(py, || expected_value(self.tree()))?))
    }

    fn partial_dependence<'py>(
        &self,
        py: Python<'py>,
        grid: PyTable,
        features: Vec<usize>,
    ) -> PyResult<Array<'py, f64>> {
        let view = grid.view()?;
        let means = enter(py, || partial_dependence(self.0.tree(), &view.table(), &features))?;
        Ok(PyArray1::from_vec(py, means))
    }
}

impl PyTree {
    pub fn tree(&self) -> &Tree {
        self.0.tree()
    }

    /// An array with `width` elements for each row, which `write` fills from the row's leaf.
    fn for_each_row<'py, R: Element + Send>(
        &self,
        py: Python<'py>,
        table: &PyTable,
        n_jobs: Option<i64>,
        width: usize,
        write: impl Fn(Place, &mut [R]) + Sync + Send,
    ) -> PyResult<Array<'py, R>> {
        let view = table.view()?;
        let table = view.table();
        filled(py, table.n_rows() * width, |output| {
            self.0.map_leaves(&table, Jobs::new(n_jobs)?, output, write)
        })
    }
}

pub fn credibility(has_exposure: bool, monotonic_cst: &[i8]) -> Credibility<'_> {
    if has_exposure { Credibility::OwnExposure { monotonic_cst } } else { Credibility::ParentRows }
}

fn for_each_node<'py, R: Element + Send>(
    py: Python<'py>,
    tree: &Tree,
    field: impl Fn(usize, &Node) -> R + Send,
) -> PyResult<Array<'py, R>> {
    filled(py, tree.n_nodes(), move |output| {
        for (id, (slot, node)) in output.iter_mut().zip(tree.nodes()).enumerate() {
            *slot = field(id, node);
        }
        Ok(())
    })
}

/// A new array, which the engine writes to in place.
pub fn filled<R: Element + Send>(
    py: Python<'_>,
    length: usize,
    fill: impl FnOnce(&mut [R]) -> Result<()> + Send,
) -> PyResult<Array<'_, R>> {
    let array = zeros(py, length)?;
    let mut borrowed = array.try_readwrite()?;
    let output = borrowed.as_slice_mut()?;
    enter(py, || fill(output))?;
    Ok(array)
}

fn zeros<R: Element>(py: Python<'_>, length: usize) -> PyResult<Array<'_, R>> {
    memory::check(length.saturating_mul(size_of::<R>()), "the result")?;
    Ok(PyArray1::zeros(py, length, false))
}
