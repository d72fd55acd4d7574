"""A model as versioned plain data and flat arrays, and back.

docs/saving.md describes each field. To change one, raise `VERSION`, go on reading the
earlier versions, and add fixtures with tests/storage/saved_trees.py.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._model._pruning import Table
from cartrs._model._schema import Schema
from cartrs._model._storage._classes import read_classes
from cartrs._model._storage._fields import Field
from cartrs._model._storage._migration import from_format_1
from cartrs._model._storage._schema import read_schema, write_schema
from cartrs._model._storage._tree import read_tree, write_tree
from cartrs._model._task import Classification, Regression, Task
from cartrs._model._tree import FittedTree

FORMAT = "cartrs"
VERSION = 2

_FIELDS = (
    "format",
    "version",
    "criterion",
    "quantile",
    "missing",
    "ccp_alpha",
    "schema",
    "had_missing",
    "whole_numbers",
    "feature_ranges",
    "pooled_levels",
    "target_names",
    "classes",
    "class_weights",
    "cv_table",
    "tree",
)
_CLASS_CRITERIA = ("gini", "entropy", "log_loss")
_REGRESSION_CRITERIA = ("squared_error", "absolute_error", "poisson", "quantile")
_CV_COLUMNS = ("alpha", "cp", "n_leaves", "rel_error", "cv_error", "cv_std")


def to_state(model: FittedTree) -> dict[str, Any]:
    """Take everything that `from_state` needs to rebuild the model."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "criterion": str(model.task.criterion),
        "quantile": float(model.task.quantile),
        "missing": model.missing,
        "ccp_alpha": float(model.ccp_alpha),
        "schema": write_schema(model.schema),
        "had_missing": model.had_missing,
        "whole_numbers": model.whole_numbers,
        "feature_ranges": model.feature_ranges,
        "pooled_levels": model.pooled_levels,
        "target_names": model.target_names and list(model.target_names),
        "classes": list(model.task.classes) or None,
        "class_weights": model.task.class_weights and list(model.task.class_weights),
        "cv_table": model.cv_table,
        "tree": write_tree(model._tree),
    }


def from_state(state: Any) -> FittedTree:
    """Rebuild a model, or raise a ValueError that names what is wrong."""
    _check_version(state)
    if state["version"] == 1:
        state = from_format_1(state)
    saved = Field(state)
    saved.require_keys(_FIELDS)

    had_missing = saved["had_missing"].array(np.bool_)
    schema = _read_schema(saved["schema"], len(had_missing))
    ranges = saved["feature_ranges"].array(np.float64, len(had_missing))
    saved["feature_ranges"].require_each(ranges >= 0, "at least 0")
    pooled_levels = saved["pooled_levels"].array(np.int64, len(had_missing))
    saved["pooled_levels"].require_each(pooled_levels >= 0, "at least 0")

    classes = None
    if state["classes"] is not None:
        classes = tuple(map(read_classes, saved["classes"].items()))
    sizes = [len(labels) for labels in classes or ()]
    criterion = saved["criterion"].choice(
        _CLASS_CRITERIA if classes else _REGRESSION_CRITERIA
    )
    quantile, ccp_alpha = saved["quantile"].number(), saved["ccp_alpha"].number()
    if not 0 < quantile < 1:
        saved["quantile"].refuse("between 0 and 1")
    if not ccp_alpha >= 0:
        saved["ccp_alpha"].refuse("at least 0")

    tree = read_tree(saved["tree"], schema, sizes)
    class_weights = _read_class_weights(saved["class_weights"], sizes)
    task: Task = Regression(criterion, tree.n_outputs, quantile)
    if classes:
        task = Classification(criterion, classes, class_weights)
    return FittedTree(
        tree,
        schema=schema,
        task=task,
        missing=saved["missing"].choice(("learn", "surrogate")),
        had_missing=had_missing,
        whole_numbers=saved["whole_numbers"].array(np.bool_, len(had_missing)),
        feature_ranges=ranges,
        pooled_levels=pooled_levels,
        target_names=_read_target_names(saved["target_names"], len(task.widths)),
        ccp_alpha=ccp_alpha,
        cv_table=_read_cv_table(saved["cv_table"]),
    )._trimmed()


def _check_version(state: Any) -> None:
    """Look at nothing else first, since a newer version may differ in any other way."""
    if not (isinstance(state, dict) and state.get("format") == FORMAT):
        raise ValueError(f'it is not a cartrs model, as its format is not "{FORMAT}".')
    version = state.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"the model was saved in format {version}, and this cartrs reads up to "
            f"format {VERSION}. Upgrade cartrs to open it."
        )
    Field(version, "version").integer(1, VERSION)


def _read_schema(saved: Field, n_features: int) -> Schema:
    # A count costs a few bytes in a file, so it is confirmed before it sizes anything.
    if isinstance(saved.value, dict) and saved.value.get("n_features") != n_features:
        count = Field(saved.value.get("n_features"), "schema.n_features")
        count.refuse(f"{n_features}, the length of had_missing")
    return read_schema(saved.value)


def _read_target_names(saved: Field, n_outputs: int) -> tuple[str, ...] | None:
    if saved.value is None:
        return None
    names = tuple(name.value for name in saved.items())
    if len(names) != n_outputs or not all(isinstance(name, str) for name in names):
        saved.refuse("null, or a name for each output")
    return names


def _read_class_weights(
    saved: Field, sizes: list[int]
) -> tuple[NDArray[np.float64], ...] | None:
    if saved.value is None:
        return None
    outputs = saved.items()
    if len(outputs) != len(sizes):
        saved.refuse("null, or a list for each entry of classes")
    by_output = []
    for output, size in zip(outputs, sizes, strict=True):
        weights = output.array(np.float64, size)
        output.require_each((weights >= 0) & (weights < np.inf), "a weight")
        by_output.append(weights)
    return tuple(by_output)


def _read_cv_table(saved: Field) -> Table | None:
    if saved.value is None:
        return None
    saved.require_keys(_CV_COLUMNS)
    n_leaves = saved["n_leaves"].array(np.int64)
    if len(n_leaves) == 0 or n_leaves[0] < 1 or (n_leaves[1:] <= n_leaves[:-1]).any():
        saved["n_leaves"].refuse("a list of rising counts")
    table: Table = {}
    for name in _CV_COLUMNS:
        kind: Any = np.int64 if name == "n_leaves" else np.float64
        table[name] = saved[name].array(kind, len(n_leaves))
        # A ratio is NaN where the target is so large that the root's risk overflows.
        saved[name].require_each(~(table[name] < 0), "at least 0")
    alphas = table["alpha"]
    saved["alpha"].require_each(
        alphas <= np.append(np.inf, alphas[:-1]), "at most the alpha before it"
    )
    return table
