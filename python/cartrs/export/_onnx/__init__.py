"""A tree or a forest as an ONNX model."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from cartrs._model._forest import FittedForest
from cartrs.export import _portable
from cartrs.export._arguments import require
from cartrs.export._averaging import trees_of
from cartrs.export._onnx._forest import add_forest_outputs, check_forest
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
    """Convert a tree or a forest to an ONNX model that agrees with ``predict``.

    Needs ``pip install onnx``.

    Parameters
    ----------
    model : fitted estimator, Model or ForestModel
        The tree or forest.
    feature_names : list of str, optional
        For a tree fitted on a frame, a name for each column's input. By default, the
        fitted names, or ``feature_0``, ``feature_1`` and so on.

    Returns
    -------
    onnx.ModelProto
        If the tree was fitted on an array, it takes one matrix of that dtype, ``X``.
        Otherwise it takes a vector for each column, whose ``doc_string`` says how to
        feed it. Its outputs are ``prediction``, a classifier's ``probabilities``, and
        ``leaf``, which for a forest has a column for each tree.

    Raises
    ------
    ValueError
        If ONNX cannot express a name, label or type that the tree needs. Also if a
        forest has over a million leaves, or over 50 million values in them.
    """
    fitted = _portable.as_model(model)
    if isinstance(fitted, FittedForest):
        check_forest(fitted)
    trees = trees_of(fitted)
    splits = list(map(_portable.read_splits, trees))
    every_split = [split for each in splits for split in each.values()]
    used = _portable.used_features(every_split)
    names = data_names(fitted, feature_names)
    features = _portable.describe_features(fitted.schema.columns, every_split, names)
    if fitted.schema.array_dtype is None:
        _portable.check_names(names, range(len(names)), str, "ONNX")
        graph = Graph(names)
        inputs, columns = column_inputs(graph, fitted, features, used)
    else:
        expected = "None, as a tree fitted on an array takes one matrix"
        require(feature_names is None, "feature_names", feature_names, expected)
        graph = Graph([MATRIX])
        inputs, columns = matrix_input(graph, fitted, features, used)

    table = graph.add("Concat", *columns, axis=1) if columns[1:] else "".join(columns)
    ranks = [
        find_leaves(graph, tree, its_splits, table, used)
        if its_splits
        else first_leaf(graph, inputs[0].name)
        for tree, its_splits in zip(trees, splits, strict=True)
    ]
    if isinstance(fitted, FittedForest):
        outputs = add_forest_outputs(graph, trees, ranks)
    else:
        outputs = add_outputs(graph, fitted, ranks[0])
    proto: ModelProto = graph.to_model(inputs, outputs)
    return proto
