"""A model as versioned plain data and flat arrays, and back. See docs/saving.md."""

from typing import Any

import numpy as np

from cartrs import _core
from cartrs._model import Model
from cartrs._schema import Schema
from cartrs._storage._classes import read_classes
from cartrs._storage._fields import Field

FORMAT = "cartrs"
VERSION = 1

_NODES: dict[str, Any] = {
    "feature": np.int64,
    "threshold": np.float64,
    "missing_go_to_left": np.bool_,
    "gain": np.float64,
    "needs_float64": np.bool_,
    "impurity": np.float64,
    "n_node_samples": np.int64,
    "weighted_n_node_samples": np.float64,
    "value": np.float64,
}


def to_state(model: Model) -> dict[str, Any]:
    """Take everything that `from_state` needs to rebuild the model."""
    arrays = model._tree.arrays()
    return {
        "format": FORMAT,
        "version": VERSION,
        "criterion": model.criterion,
        "schema": model.schema.to_state(),
        "classes": None if model.classes is None else list(model.classes),
        "had_missing": model.had_missing,
        "feature_ranges": model.feature_ranges,
        "tree": {
            "n_outputs": model.n_outputs,
            "gain_exponent": model._tree.gain_exponent,
            **{name: arrays[name].ravel() for name in _NODES},
        },
    }


def from_state(state: Any) -> Model:
    """Rebuild a model, or raise a ValueError that names what is wrong."""
    root = Field(state)
    tree = root["tree"]
    arrays = {name: tree[name].array(kind) for name, kind in _NODES.items()}
    shape = len(arrays["feature"]), tree["n_outputs"].integer(1, 2**31), -1
    arrays["value"] = arrays["value"].reshape(shape)
    schema = Schema.from_state(state["schema"])
    return Model(
        _core.Tree(arrays, len(schema.columns), tree["gain_exponent"].value),
        state["criterion"],
        state["classes"] and tuple(map(read_classes, root["classes"].items())),
        schema,
        root["had_missing"].array(np.bool_),
        root["feature_ranges"].array(np.float64),
    )
