"""Bringing a saved model of an earlier format up to the current one."""

from typing import Any

import numpy as np

from cartrs._model._storage._fields import Field


def from_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """Add what format 1 lacks, with the values that keep its predictions."""
    saved = Field(state)
    tree = saved["tree"]
    # Only whether float32 misplaced any row was recorded, so one is all that is known.
    misplaced = tree["needs_float64"].array(np.bool_).astype(np.int64)
    added = {
        "float32_misplaced": misplaced,
        "others_side": np.zeros_like(tree["n_levels"].array(np.int64)),
    }
    kept = {name: kept for name, kept in tree.value.items() if name != "needs_float64"}
    n_features = len(saved["had_missing"].array(np.bool_))
    return state | {
        "pooled_levels": np.zeros(n_features, np.int64),
        "whole_numbers": np.zeros(n_features, np.bool_),
        "target_names": None,
        "tree": kept | added,
    }
