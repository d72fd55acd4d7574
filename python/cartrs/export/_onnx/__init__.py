"""A tree as an ONNX model."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from cartrs.export import _portable
from cartrs.export._arguments import require
from cartrs.export._onnx._graph import Graph
from cartrs.export._onnx._inputs import MATRIX, column_inputs, matrix_input
from cartrs.export._onnx._outputs import add_outputs
from cartrs.export._onnx._routing import find_leaves, first_leaf
from cartrs.export._wording._names import data_names

if TYPE_CHECKING:
    from onnx import ModelProto


def export_onnx(
    model: Any, *, feature_names: Collection[str] | None = None
) -> "ModelProto":
    """Convert a tree to an ONNX model that agrees with ``predict``.

    Needs ``pip install 'cartrs[onnx]'``.

    Parameters
    ----------
    model : fitted estimator or Model
        The tree.
    feature_names : list of str, optional
        For a tree fitted on a frame, a name for each column's input. By default, the
        fitted names, or ``feature_0``, ``feature_1`` and so on.

    Returns
    -------
    onnx.ModelProto
        If the tree was fitted on an array, it takes one matrix of that dtype, ``X``.
        Otherwise it takes a vector for each column, whose ``doc_string`` says how to
        feed it. Its outputs are ``prediction``, a classifier's ``probabilities``, and
        ``leaf``.

    Raises
    ------
    ValueError
        If ONNX cannot express a name, label or type that the tree needs.
    """
    tree = _portable.as_model(model)
    splits = _portable.read_splits(tree)
    used = _portable.used_features(splits.values())
    names = data_names(tree, feature_names)
    features = _portable.describe_features(tree.schema.columns, splits.values(), names)
    if tree.schema.array_dtype is None:
        _portable.check_names(names, range(len(names)), str, "ONNX")
        graph = Graph(names)
        inputs, columns = column_inputs(graph, tree, features, used)
    else:
        expected = "None, as a tree fitted on an array takes one matrix"
        require(feature_names is None, "feature_names", feature_names, expected)
        graph = Graph([MATRIX])
        inputs, columns = matrix_input(graph, tree, features, used)

    if columns:
        table = graph.add("Concat", *columns, axis=1) if columns[1:] else columns[0]
        leaves = find_leaves(graph, tree, splits, table, used)
    else:
        leaves = first_leaf(graph, inputs[0].name)
    proto: ModelProto = graph.to_model(inputs, add_outputs(graph, tree, leaves))
    return proto
