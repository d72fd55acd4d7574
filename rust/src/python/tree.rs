//! A fitted tree, as Python sees it.

use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::gateway::enter;
use super::nodes::{Arrays, to_arrays};
use super::table::PyTable;
use crate::predict::Predictor;
use crate::prune::Pruner;
use crate::threads::Jobs;
use crate::tree::{Shape, Tree};

pub type Array<'py, T> = Bound<'py, PyArray1<T>>;

#[pyclass(name = "Tree", module = "cartrs._core", frozen)]
pub struct PyTree(Predictor);

impl From<Tree> for PyTree {
    fn from(tree: Tree) -> Self {
        Self(Predictor::new(tree))
    }
}

#[pymethods]
impl PyTree {
    #[new]
    fn new(arrays: Arrays, n_features: usize, gain_exponent: i32) -> PyResult<Self> {
        let shape = Shape { n_features, n_outputs: arrays.n_outputs() };
        Ok(Tree::new(arrays.to_nodes()?, shape, gain_exponent)?.into())
    }

    #[getter]
    fn depth(&self) -> usize {
        self.0.tree().depth()
    }

    #[getter]
    fn n_leaves(&self) -> usize {
        self.0.tree().n_leaves()
    }

    #[getter]
    fn n_outputs(&self) -> usize {
        self.0.tree().shape().n_outputs
    }

    #[getter]
    fn gain_exponent(&self) -> i32 {
        self.0.tree().gain_exponent()
    }

    fn arrays<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        to_arrays(py, self.0.tree())
    }

    fn feature_importances<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        PyArray1::from_vec(py, self.0.tree().feature_importances())
    }

    /// Each row's leaf.
    fn apply<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, isize>> {
        self.for_each_row(py, &table, n_jobs, 1, |leaf, output| output[0] = leaf as isize)
    }

    /// The values of each row's leaf, end to end.
    fn values<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, f64>> {
        let (values, width) = (self.0.tree().values(), self.0.tree().values_per_node());
        match width {
            1 => self.for_each_row(py, &table, n_jobs, 1, |leaf, output| output[0] = values[leaf]),
            _ => self.for_each_row(py, &table, n_jobs, width, |leaf, output| {
                output.copy_from_slice(&values[leaf * width..][..width]);
            }),
        }
    }

    /// The element of `labels` for each row's likeliest class in each output.
    fn classify<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        labels: PyReadonlyArray1<i64>,
        n_jobs: Option<i64>,
    ) -> PyResult<Array<'py, i64>> {
        let (labels, classes) = (labels.as_slice()?, self.0.likeliest_classes());
        match self.n_outputs() {
            1 => self.for_each_row(py, &table, n_jobs, 1, |leaf, output| {
                output[0] = labels[classes[leaf] as usize]
            }),
            width => self.for_each_row(py, &table, n_jobs, width, |leaf, output| {
                for (label, &class) in output.iter_mut().zip(&classes[leaf * width..]) {
                    *label = labels[class as usize];
                }
            }),
        }
    }

    /// The `indptr` and `indices` of the matrix that marks each row's path.
    fn paths<'py>(
        &self,
        py: Python<'py>,
        table: PyTable,
        n_jobs: Option<i64>,
    ) -> PyResult<(Array<'py, i64>, Array<'py, i64>)> {
        let table = table.view()?;
        let (ends, nodes) = enter(py, || self.0.paths(&table, Jobs::new(n_jobs)?))?;
        Ok((PyArray1::from_vec(py, ends), PyArray1::from_vec(py, nodes)))
    }

    fn pruned(&self, py: Python, alpha: f64) -> PyResult<Self> {
        enter(py, || Ok(Pruner::new(self.0.tree()).prune(alpha)?.into()))
    }

    /// The alphas and the impurities.
    fn pruning_path<'py>(&self, py: Python<'py>) -> PyResult<(Array<'py, f64>, Array<'py, f64>)> {
        let path = enter(py, || Ok(Pruner::new(self.0.tree()).path()))?;
        Ok((PyArray1::from_vec(py, path.alphas), PyArray1::from_vec(py, path.impurities)))
    }
}

impl PyTree {
    /// An array with `width` elements for each row, which `write` fills from the row's leaf.
    fn for_each_row<'py, R: Element + Send>(
        &self,
        py: Python<'py>,
        table: &PyTable,
        n_jobs: Option<i64>,
        width: usize,
        write: impl Fn(usize, &mut [R]) + Sync + Send,
    ) -> PyResult<Array<'py, R>> {
        let table = table.view()?;
        let array = PyArray1::zeros(py, table.n_rows() * width, false);
        let mut borrowed = array.try_readwrite()?;
        let output = borrowed.as_slice_mut()?;
        enter(py, || self.0.map_leaves(&table, Jobs::new(n_jobs)?, output, write))?;
        Ok(array)
    }
}
