"""A survival tree's baseline hazard and curves, and their agreement with its nodes."""

import sys
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from cartrs import _core
from cartrs._model._curves import Curves, Steps
from cartrs._model._storage._types import Saved, require
from cartrs._model._survival import Survival

_Finite = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
_Rows = Annotated[int, Meta(ge=0, lt=2**32)]


class SavedSurvival(Saved):
    """The fields of a `Survival` task."""

    baseline_times: Annotated[list[_Finite], Meta(min_length=1)]
    baseline_hazard: list[_Finite]
    n_events: list[_Rows]
    weights: list[_Finite]
    n_steps: list[_Rows]
    times: list[_Finite]
    survival: list[Annotated[float, Meta(ge=0, le=1)]]


def write_survival(task: Survival) -> dict[str, Any]:
    """Take the fields of a `SavedSurvival`."""
    times, hazard = task.baseline
    return {"baseline_times": times, "baseline_hazard": hazard} | task.curves._asdict()


def read_survival(saved: SavedSurvival, tree: _core.Tree) -> Survival:
    """Rebuild the task, or raise a ValueError that names what is wrong."""
    baseline = Steps(np.array(saved.baseline_times), np.array(saved.baseline_hazard))
    require(
        len(baseline.times) == len(baseline.values)
        and (np.diff(baseline.times) > 0).all()
        and (np.diff(baseline.values) >= 0).all(),
        "survival.baseline_times and baseline_hazard must rise together",
    )
    curves = Curves(
        np.array(saved.n_events, np.int64),
        np.array(saved.weights, np.float64),
        np.array(saved.n_steps, np.int64),
        np.array(saved.times, np.float64),
        np.array(saved.survival, np.float64),
    )
    is_split = tree.children()[0] >= 0
    for name in ("n_events", "weights", "n_steps"):
        by_node = getattr(curves, name)
        require(
            len(by_node) == len(is_split) and not by_node[is_split].any(),
            f"survival.{name} must have an item for each node, and 0 for a split",
        )
    require(curves.weights.any(), "survival.weights cannot all be 0")
    require(
        len(curves.times) == len(curves.survival) == curves.n_steps.sum()
        and (curves.n_steps <= curves.n_events).all(),
        "survival.n_steps must count the times and survival, and not exceed n_events",
    )
    goes_on = np.diff(np.arange(len(is_split)).repeat(curves.n_steps)) == 0
    is_in_order = (np.diff(curves.times) > 0) & (np.diff(curves.survival) <= 0)
    require(
        is_in_order[goes_on].all(),
        "within a leaf, survival.times must rise, and survival.survival must not",
    )
    return Survival(baseline, curves)
