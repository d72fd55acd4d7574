"""Bringing a saved model of an earlier format up to the current one."""

from typing import Any

import msgspec

from cartrs._model._storage._types import checked, to_plain


class _Tree1(msgspec.Struct):
    needs_float64: list[bool]
    n_levels: list[Any]


class _Format1(msgspec.Struct):
    """The fields that the new ones are made from."""

    had_missing: list[Any]
    tree: dict[str, Any]


def from_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """Add what format 1 lacks, with the values that keep its predictions."""
    old = checked(to_plain(state), _Format1)
    nodes = checked(old.tree, _Tree1, "tree")
    del old.tree["needs_float64"]
    added = {
        "shrinkage": 0.0,
        # Format 1 says only whether float32 misplaced any row, so count one.
        "float32_misplaced": list(map(int, nodes.needs_float64)),
        "pinned": [],
        "others_side": [0] * len(nodes.n_levels),
    }
    return state | {
        "pooled_levels": [0] * len(old.had_missing),
        "whole_numbers": [False] * len(old.had_missing),
        "target_names": None,
        "priors": None,
        "monotonic_cst": None,
        "tree": old.tree | added,
    }
