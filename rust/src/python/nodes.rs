//! Trees as NumPy arrays, and back: one array for each field of the nodes, or packed as stored.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray3};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::gateway::enter;
use crate::runtime::memory;
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::{Flat, Packed, Tree};

/// The fewest splits worth checking on several threads.
const PARALLEL_SPLITS: usize = 1 << 14;

/// Calls a macro with its arguments, and then the name and type of each flat list of a [`Flat`].
macro_rules! with_flat_lists {
    ($action:ident!($($argument:tt)*)) => {
        $action!(
            $($argument)*;
            feature: i64, threshold: f64, missing_go_to_left: bool, gain: f64, float32_misplaced: i64,
            impurity: f64, n_node_samples: i64, weighted_n_node_samples: f64, present_gain: f64,
            n_surrogates: i64, surrogate_feature: i64, surrogate_threshold: f64,
            surrogate_is_reversed: bool, surrogate_agreement: f64, surrogate_adjusted: f64,
            n_levels: i64, others_side: i64, level: i64, level_goes_left: bool, class_counts: i64,
            raw_shares: f64, error: f64, losses: f64, pinned: i64
        )
    };
}

/// The same for a [`Packed`].
macro_rules! with_packed_lists {
    ($action:ident!($($argument:tt)*)) => {
        $action!(
            $($argument)*;
            trees: i64, splits: u64, level_sides: u8, rules: u8, values: f64, value_starts: u32,
            figures: u8, losses: f64
        )
    };
}

/// Moves each list into a dict of arrays.
macro_rules! export {
    ($lists:ident, $arrays:ident; $($name:ident: $kind:ty),*) => {$(
        let array = PyArray1::<$kind>::from_vec($arrays.py(), $lists.$name.into_owned());
        $arrays.set_item(stringify!($name), array)?;
    )*};
}

/// Declares `$lists`, which borrows each of them from a dict of arrays.
macro_rules! import {
    ($arrays:ident, $lists:ident: $type:ident { $($rest:tt)* }; $($name:ident: $kind:ty),*) => {
        $(let $name = array::<$kind>($arrays, stringify!($name))?;)*
        let $lists = $type { $($name: $name.as_slice()?.into(),)* $($rest)* };
    };
}

fn array<'py, T: numpy::Element>(
    arrays: &Bound<'py, PyAny>,
    name: &str,
) -> PyResult<PyReadonlyArray1<'py, T>> {
    let found = arrays.get_item(name).ok().and_then(|array| array.extract().ok());
    let kind = std::any::type_name::<T>();
    found.ok_or_else(|| PyValueError::new_err(format!("{name} must be a flat array of {kind}")))
}

pub fn to_arrays<'py>(py: Python<'py>, tree: &Tree) -> PyResult<Bound<'py, PyDict>> {
    let (arrays, flat) = (PyDict::new(py), enter(py, || Flat::of(tree))?);
    arrays.set_item("n_features", tree.header().n_features)?;
    arrays.set_item("gain_exponent", flat.gain_exponent)?;
    arrays.set_item("prune_on", flat.prune_on.name())?;
    arrays.set_item("shrinkage", flat.shrinkage)?;
    with_flat_lists!(export!(flat, arrays));
    let shape = [tree.n_nodes(), flat.n_outputs, tree.values_per_output()];
    arrays.set_item("value", PyArray1::from_vec(py, flat.value.into_owned()).reshape(shape)?)?;
    Ok(arrays)
}

pub fn from_arrays(arrays: &Bound<PyAny>) -> PyResult<Tree> {
    let values: PyReadonlyArray3<f64> = arrays.get_item("value")?.extract()?;
    let values = values.as_array();
    memory::check(values.len() * size_of::<f64>(), "the saved tree")?;
    let value = values.as_standard_layout();
    with_flat_lists!(import!(arrays, flat: Flat {
        n_outputs: values.shape()[1],
        gain_exponent: arrays.get_item("gain_exponent")?.extract()?,
        prune_on: arrays.get_item("prune_on")?.extract()?,
        shrinkage: arrays.get_item("shrinkage")?.extract()?,
        value: value.as_slice().unwrap_or_default().into(),
    }));
    let n_features = arrays.get_item("n_features")?.extract()?;
    enter(arrays.py(), || flat.to_tree(n_features))
}

pub fn to_packed<'py>(py: Python<'py>, trees: &[Tree]) -> PyResult<Bound<'py, PyDict>> {
    let (arrays, packed) = (PyDict::new(py), enter(py, || Packed::of(trees))?);
    with_packed_lists!(export!(packed, arrays));
    Ok(arrays)
}

pub fn from_packed(
    arrays: &Bound<PyAny>,
    n_features: usize,
    n_classes: &[usize],
    jobs: Jobs,
) -> PyResult<Vec<Tree>> {
    with_packed_lists!(import!(arrays, packed: Packed {}));
    enter(arrays.py(), || {
        let is_large = packed.n_trees() > 1 && packed.splits.len() >= 2 * PARALLEL_SPLITS;
        Workers::run(jobs, is_large, |workers| packed.to_trees(n_features, n_classes, workers))?
    })
}
