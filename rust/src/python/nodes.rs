//! A tree as one NumPy array per field, and back.

use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{Result, require};
use crate::tree::{Node, Nodes, Rule, Side, Split, Tree};

/// scikit-learn's marks for a leaf's children, and for its feature and threshold.
const NO_CHILD: i64 = -1;
const UNDEFINED: i64 = -2;

pub fn to_arrays<'py>(py: Python<'py>, tree: &Tree) -> PyResult<Bound<'py, PyDict>> {
    fn each<'py, T: Element>(
        py: Python<'py>,
        tree: &Tree,
        field: impl Fn(usize, &Node) -> T,
    ) -> Bound<'py, PyArray1<T>> {
        PyArray1::from_iter(py, tree.nodes().iter().enumerate().map(|(id, node)| field(id, node)))
    }
    let children = |side| {
        each(py, tree, |id, node| node.split.map_or(NO_CHILD, |_| tree.child(id, side) as i64))
    };
    let rule = |node: &Node| node.split.map(|split| split.rule);
    let arrays = PyDict::new(py);
    arrays.set_item("children_left", children(Side::Left))?;
    arrays.set_item("children_right", children(Side::Right))?;
    arrays.set_item(
        "feature",
        each(py, tree, |_, node| rule(node).map_or(UNDEFINED, |rule| rule.feature.into())),
    )?;
    arrays.set_item(
        "threshold",
        each(py, tree, |_, node| rule(node).map_or(UNDEFINED as f64, |rule| rule.threshold)),
    )?;
    arrays.set_item(
        "missing_go_to_left",
        each(py, tree, |_, node| rule(node).is_some_and(|rule| rule.missing == Side::Left)),
    )?;
    arrays
        .set_item("gain", each(py, tree, |_, node| node.split.map_or(0.0, |split| split.gain)))?;
    arrays.set_item("needs_float64", each(py, tree, |_, node| node.needs_float64))?;
    arrays.set_item("impurity", each(py, tree, |_, node| node.impurity))?;
    arrays.set_item("n_node_samples", each(py, tree, |_, node| i64::from(node.n_rows)))?;
    arrays.set_item("weighted_n_node_samples", each(py, tree, |_, node| node.weight))?;
    let (values, n_outputs) = (PyArray1::from_slice(py, tree.values()), tree.shape().n_outputs);
    arrays.set_item(
        "value",
        values.reshape([tree.nodes().len(), n_outputs, tree.values_per_node() / n_outputs])?,
    )?;
    Ok(arrays)
}

/// What [`to_arrays`] gives, less the children, which follow from the order.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Arrays<'py> {
    feature: PyReadonlyArray1<'py, i64>,
    threshold: PyReadonlyArray1<'py, f64>,
    missing_go_to_left: PyReadonlyArray1<'py, bool>,
    gain: PyReadonlyArray1<'py, f64>,
    needs_float64: PyReadonlyArray1<'py, bool>,
    impurity: PyReadonlyArray1<'py, f64>,
    n_node_samples: PyReadonlyArray1<'py, i64>,
    weighted_n_node_samples: PyReadonlyArray1<'py, f64>,
    value: numpy::PyReadonlyArray3<'py, f64>,
}

impl Arrays<'_> {
    pub fn n_outputs(&self) -> usize {
        self.value.as_array().shape()[1]
    }

    pub fn to_nodes(&self) -> Result<Nodes> {
        let values = self.value.as_array();
        let node = |id: usize| {
            let rule = || {
                Some(Rule {
                    feature: u32::try_from(*self.feature.get(id)?).ok()?,
                    threshold: *self.threshold.get(id)?,
                    missing: if *self.missing_go_to_left.get(id)? {
                        Side::Left
                    } else {
                        Side::Right
                    },
                })
            };
            Some(Node {
                split: match *self.feature.get(id)? {
                    UNDEFINED => None,
                    _ => Some(Split { rule: rule()?, gain: *self.gain.get(id)? }),
                },
                needs_float64: *self.needs_float64.get(id)?,
                n_rows: u32::try_from(*self.n_node_samples.get(id)?).ok()?,
                weight: *self.weighted_n_node_samples.get(id)?,
                impurity: *self.impurity.get(id)?,
            })
        };
        let n_nodes = values.shape()[0];
        let nodes: Vec<Node> = (0..n_nodes).map_while(node).collect();
        require!(nodes.len() == n_nodes, "node {} of the saved tree is incomplete", nodes.len());
        Ok(Nodes { nodes, values: values.iter().copied().collect() })
    }
}
