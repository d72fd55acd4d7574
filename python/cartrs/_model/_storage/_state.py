"""A model as versioned plain data and flat arrays, and back.

docs/reference/saving.md describes each field. To change one, raise `VERSION`, go on
reading the earlier versions, and add fixtures with tests/storage/saved_trees.py.
"""

import sys
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from msgspec import Meta
from msgspec.structs import asdict

from cartrs import _core
from cartrs._model._classification import Classification
from cartrs._model._exposure import Rates
from cartrs._model._fitted import FittedModel
from cartrs._model._pruning import Table
from cartrs._model._regression import Regression
from cartrs._model._storage._classes import read_classes
from cartrs._model._storage._migration import from_format_1
from cartrs._model._storage._schema import read_schema, write_schema
from cartrs._model._storage._survival import (
    SavedSurvival,
    read_survival,
    write_survival,
)
from cartrs._model._storage._tree import read_tree
from cartrs._model._storage._types import (
    Amount,
    Count,
    Saved,
    checked,
    require,
    to_plain,
)
from cartrs._model._survival import Survival
from cartrs._model._task import Task
from cartrs._model._tree import FittedTree

FORMAT = "cartrs"
VERSION = 2

_CLASS_CRITERIA = ("gini", "entropy", "log_loss")
_REGRESSION_CRITERIA = ("squared_error", "absolute_error", "poisson", "quantile")

_Weight = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
# A ratio is NaN where the target is so large that the root's risk overflows.
_Ratio = Annotated[float, Meta(ge=0)] | Literal["Infinity", "NaN", "-NaN"]


class SavedModel(Saved, kw_only=True):
    """The fields that a tree and a forest share. `write_model` writes them."""

    format: str
    version: int
    criterion: str
    quantile: Annotated[float, Meta(gt=0, lt=1)]
    missing: Literal["learn", "surrogate"]
    ccp_alpha: Amount
    schema: dict[str, Any]
    had_missing: list[bool]
    whole_numbers: list[bool]
    feature_ranges: list[Amount]
    pooled_levels: list[Count]
    target_names: list[str] | None
    classes: Annotated[list[Any], Meta(min_length=1)] | None
    class_weights: list[list[_Weight]] | None
    has_exposure: bool = False
    priors: list[_Weight] | None = None
    monotonic_cst: list[Literal[-1, 0, 1]] | None = None


class _SavedTable(Saved):
    alpha: list[Amount]
    cp: list[_Ratio]
    n_leaves: Annotated[list[Count], Meta(min_length=1)]
    rel_error: list[_Ratio]
    cv_error: list[_Ratio]
    cv_std: list[_Ratio]


class _SavedTree(SavedModel):
    # A forest may leave these two out, but a tree may not.
    priors: list[_Weight] | None
    monotonic_cst: list[Literal[-1, 0, 1]] | None
    cv_table: _SavedTable | None
    tree: dict[str, Any]
    survival: SavedSurvival | None = None


_Model = TypeVar("_Model", bound=SavedModel)


def to_state(model: FittedTree) -> dict[str, Any]:
    """Take everything that `from_state` needs to rebuild the model."""
    packed = _core.Forest([model._tree]).packed()
    return write_tree_model(model) | {"tree": packed}


def write_tree_model(model: FittedTree) -> dict[str, Any]:
    """Take every field of a tree's model but its nodes."""
    fields = write_model(model)
    if isinstance(model.task, Survival):
        fields["survival"] = write_survival(model.task)
    return fields | {
        "priors": model.priors,
        "monotonic_cst": model.monotonic_cst,
        "cv_table": model.cv_table,
    }


def from_state(state: Any) -> FittedTree:
    """Rebuild a model, or raise a ValueError that names what is wrong."""
    check_version(state)
    if state["version"] == 1:
        state = from_format_1(state)
    saved = check_types(state, _SavedTree, "tree")
    fields, classes = read_columns(saved), read_classes(saved.classes)
    tree = read_tree(saved.tree, fields["schema"], list(map(len, classes)))
    task = read_task(saved, classes, tree.n_outputs)
    if saved.survival is not None:
        require(
            task.criterion == "poisson" and tree.n_outputs == 1,
            'survival needs the criterion "poisson", and one output',
        )
        task = read_survival(saved.survival, tree)
    cv_table = None if saved.cv_table is None else _read_cv_table(saved.cv_table)
    fields |= read_constraints(saved, task)
    return FittedTree(tree, task=task, cv_table=cv_table, **fields)._trimmed()


def write_model(model: FittedModel) -> dict[str, Any]:
    """Take the fields of a `SavedModel`."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "criterion": str(model.task.criterion),
        "quantile": float(model.task.quantile),
        "missing": str(model.missing),
        "ccp_alpha": float(model.ccp_alpha),
        "schema": write_schema(model.schema),
        "had_missing": model.had_missing,
        "whole_numbers": model.whole_numbers,
        "feature_ranges": model.feature_ranges,
        "pooled_levels": model.pooled_levels,
        "target_names": model.target_names and list(model.target_names),
        "classes": list(model.task.classes) or None,
        "class_weights": model.task.class_weights and list(model.task.class_weights),
    } | ({"has_exposure": True} if model.task.has_exposure else {})


def check_version(state: Any) -> None:
    """Look at nothing else first, since a newer version may differ in any other way."""
    require(
        isinstance(state, dict) and state.get("format") == FORMAT,
        f'it is not a cartrs model, as its format is not "{FORMAT}"',
    )
    version = state.get("version")
    require(type(version) is int and version > 0, "version must be a whole number")
    require(
        version <= VERSION,
        f"the model was saved in format {version}, and this cartrs reads up to "
        f"format {VERSION}. Upgrade cartrs to open it",
    )


def check_types(state: dict[str, Any], kind: type[_Model], *as_arrays: str) -> _Model:
    """Check each field. A pickle's classes, and any others named, stay as arrays."""
    kept = {name: state[name] for name in ("classes", *as_arrays) if name in state}
    return checked(to_plain(state | dict.fromkeys(kept)) | kept, kind)


def read_columns(saved: SavedModel) -> dict[str, Any]:
    """Read the fields of a `FittedModel`, apart from its task."""
    n_features = len(saved.had_missing)
    # A count costs a few bytes in a file, so it is confirmed before it sizes anything.
    require(
        saved.schema.get("n_features") == n_features,
        f"schema.n_features must be {n_features}, the length of had_missing",
    )
    by_feature = {
        "had_missing": np.array(saved.had_missing, np.bool_),
        "whole_numbers": np.array(saved.whole_numbers, np.bool_),
        "feature_ranges": np.array(saved.feature_ranges, np.float64),
        "pooled_levels": np.array(saved.pooled_levels, np.int64),
    }
    for name, array in by_feature.items():
        require(len(array) == n_features, f"{name} must have {n_features} items")
    return by_feature | {
        "schema": read_schema(saved.schema),
        "missing": saved.missing,
        "ccp_alpha": float(saved.ccp_alpha),
        "target_names": saved.target_names and tuple(saved.target_names),
    }


def read_task(saved: SavedModel, classes: tuple[Any, ...], n_outputs: int) -> Task:
    """Rebuild the task, given the saved `classes` and the trees' number of outputs."""
    criteria = _CLASS_CRITERIA if classes else _REGRESSION_CRITERIA
    require(saved.criterion in criteria, f"criterion must be one of {criteria}")
    require(
        saved.target_names is None or len(saved.target_names) == n_outputs,
        "target_names must be null, or a name for each output",
    )
    weights = saved.class_weights
    require(
        weights is None
        or (classes and list(map(len, weights)) == list(map(len, classes))),
        "class_weights must be null, or have a weight for each of the classes",
    )
    if saved.has_exposure:
        require(
            saved.criterion == "poisson", 'has_exposure needs the criterion "poisson"'
        )
        return Rates(n_outputs)
    if not classes:
        return Regression(saved.criterion, n_outputs, saved.quantile)
    by_output = None if weights is None else tuple(map(np.array, weights))
    return Classification(saved.criterion, classes, by_output)


def read_constraints(saved: SavedModel, task: Task) -> dict[str, Any]:
    """Read ``priors`` and ``monotonic_cst``."""
    priors, signs = saved.priors, saved.monotonic_cst
    require(
        priors is None or [len(priors)] == list(map(len, task.classes)),
        "priors must be null, or have an item for each class of a lone output",
    )
    require(
        signs is None or len(signs) == len(saved.had_missing),
        "monotonic_cst must be null, or have an item for each feature",
    )
    return {
        "priors": None if priors is None else np.array(priors, np.float64),
        "monotonic_cst": None if signs is None else np.array(signs, np.int64),
    }


def _read_cv_table(saved: _SavedTable) -> Table:
    table: Table = {}
    for name, column in asdict(saved).items():
        require(
            len(column) == len(saved.n_leaves),
            f"cv_table.{name} must have as many items as n_leaves",
        )
        table[name] = np.array(column, np.int64 if name == "n_leaves" else np.float64)
    rises = np.diff(table["n_leaves"], prepend=0) > 0
    require(rises.all(), "cv_table.n_leaves must be a list of rising counts")
    require(
        (table["alpha"][1:] <= table["alpha"][:-1]).all(),
        "cv_table.alpha must be at most the alpha before it",
    )
    return table
