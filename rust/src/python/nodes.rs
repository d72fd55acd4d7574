//! A tree as one NumPy array per field, and back.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::require;
use crate::runtime::memory;
use crate::tree::{Flat, Header, Losses, Nodes, Tree};

/// Calls a macro with the name and the type of each list of a [`Flat`].
macro_rules! with_flat_fields {
    ($action:ident) => {
        $action!(
            feature: i64, threshold: f64, missing_go_to_left: bool, gain: f64, float32_misplaced: i64,
            impurity: f64, n_node_samples: i64, weighted_n_node_samples: f64, present_gain: f64,
            n_surrogates: i64, surrogate_feature: i64, surrogate_threshold: f64,
            surrogate_is_reversed: bool, surrogate_agreement: f64, surrogate_adjusted: f64,
            n_levels: i64, others_side: i64, level: i64, level_goes_left: bool
        )
    };
}

pub fn to_arrays<'py>(py: Python<'py>, tree: &Tree) -> PyResult<Bound<'py, PyDict>> {
    memory::check(2 * tree.contents().n_bytes(), "the tree's arrays")?;
    let (arrays, flat) = (PyDict::new(py), Flat::of(tree.nodes()));
    let (header, contents) = (tree.header(), tree.contents());
    arrays.set_item("n_features", header.n_features)?;
    arrays.set_item("gain_exponent", header.gain_exponent)?;
    arrays.set_item("prune_on", header.prune_on.name())?;
    arrays.set_item("losses", PyArray1::from_slice(py, header.losses.matrix()))?;
    macro_rules! export {
        ($($name:ident: $kind:ty),*) => {
            $(arrays.set_item(stringify!($name), PyArray1::<$kind>::from_vec(py, flat.$name.into_owned()))?;)*
        };
    }
    with_flat_fields!(export);
    let shape = [tree.nodes().len(), header.n_outputs, tree.values_per_output()];
    arrays.set_item("value", PyArray1::from_slice(py, tree.values()).reshape(shape)?)?;
    let class_counts = contents.class_counts.iter().map(|&count| i64::from(count));
    arrays.set_item("class_counts", PyArray1::from_iter(py, class_counts))?;
    arrays.set_item("error", PyArray1::from_slice(py, &contents.errors))?;
    Ok(arrays)
}

pub fn from_arrays(arrays: &Bound<PyAny>) -> PyResult<Tree> {
    let values: PyReadonlyArray3<f64> = arrays.get_item("value")?.extract()?;
    macro_rules! import {
        ($($name:ident: $kind:ty),*) => {{
            $(let $name: PyReadonlyArray1<$kind> = arrays.get_item(stringify!($name))?.extract()?;)*
            let n_bytes = 0 $(+ size_of_val($name.as_slice()?))*;
            memory::check(4 * n_bytes + 8 * values.len(), "the saved tree")?;
            Flat { $($name: $name.as_slice()?.into()),* }.to_nodes()?
        }};
    }
    let nodes = with_flat_fields!(import);
    let class_counts: PyReadonlyArray1<i64> = arrays.get_item("class_counts")?.extract()?;
    let errors: PyReadonlyArray1<f64> = arrays.get_item("error")?.extract()?;
    let (values, class_counts) = (values.as_array(), class_counts.as_array());
    let header = Header {
        n_features: arrays.get_item("n_features")?.extract()?,
        n_outputs: values.shape()[1],
        gain_exponent: arrays.get_item("gain_exponent")?.extract()?,
        prune_on: arrays.get_item("prune_on")?.extract()?,
        losses: Losses::new(
            arrays.get_item("losses")?.extract::<PyReadonlyArray1<f64>>()?.as_slice()?,
        )?,
    };
    let build = || {
        require!(values.shape()[0] == nodes.len(), "the saved tree needs values for each node");
        require!(
            class_counts.iter().all(|&count| u32::try_from(count).is_ok()),
            "a class count is out of range"
        );
        let contents = Nodes {
            nodes,
            values: values.as_standard_layout().into_owned().into_raw_vec_and_offset().0,
            class_counts: class_counts.iter().map(|&count| count as u32).collect(),
            errors: errors.as_array().to_vec(),
        };
        let tree = Tree::new(header, contents)?;
        tree.audit().map(|()| tree)
    };
    Ok(build()?)
}
