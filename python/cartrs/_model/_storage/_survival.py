"""A survival tree's life tables, and their agreement with its nodes."""

import sys
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from cartrs import _core
from cartrs._model._life_tables import LifeTables, Lines
from cartrs._model._storage._types import Saved, require
from cartrs._model._survival import Survival

_Finite = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
_Rows = Annotated[int, Meta(ge=0, lt=2**32)]


class SavedSurvival(Saved):
    """The fields of `LifeTables` and its `Lines`."""

    event_times: Annotated[list[_Finite], Meta(min_length=1)]
    n_events: list[_Rows]
    n_lines: list[_Rows]
    periods: list[_Rows]
    failed: list[_Finite]
    censored: list[_Finite]
    n_early: list[_Rows] | None = None


def write_survival(task: Survival) -> dict[str, Any]:
    """Take the fields of a `SavedSurvival`."""
    fields = task.tables._asdict()
    lines: Lines = fields.pop("lines")
    if not task.tables.n_early.any():
        del fields["n_early"]
    return fields | lines._asdict()


def read_survival(saved: SavedSurvival, tree: _core.Tree) -> Survival:
    """Rebuild the task, or raise a ValueError that names what is wrong."""
    times, (_, right) = np.array(saved.event_times), tree.children()
    require((np.diff(times) > 0).all(), "survival.event_times must rise")
    n_events = np.array(saved.n_events, np.int64)
    n_lines = np.array(saved.n_lines, np.int64)
    n_early = np.array(
        [0] * len(right) if saved.n_early is None else saved.n_early, np.int64
    )
    counts = {"n_events": n_events, "n_early": n_early, "n_lines": n_lines}
    for name, by_node in counts.items():
        require(
            len(by_node) == len(right) and not by_node[right >= 0].any(),
            f"survival.{name} must have an item for each node, and 0 for a split",
        )
    periods, failed, censored = lines = Lines(
        np.array(saved.periods, np.intp),
        np.array(saved.failed, np.float64),
        np.array(saved.censored, np.float64),
    )
    require(
        {len(column) for column in lines} == {n_lines.sum()},
        "survival.n_lines must count the periods, failed and censored",
    )
    leaves = np.arange(len(right)).repeat(n_lines)
    require(
        ((np.diff(periods) > 0) | (np.diff(leaves) > 0)).all()
        and (periods <= len(times)).all(),
        "within a leaf, survival.periods must rise, up to the number of event_times",
    )
    with np.errstate(over="ignore"):
        leaving = failed + censored
        require(
            leaving.all() and np.isfinite(leaving.sum()),
            "survival.failed and censored must give each line a weight, of finite sum",
        )
    require(
        np.array_equal(np.unique(periods[failed > 0]), 1 + np.arange(len(times))),
        "survival.failed must have weight at each of the event_times, and no other",
    )
    require(
        (np.bincount(leaves[failed > 0], minlength=len(right)) <= n_events).all(),
        "survival.n_events must be at least one for each line with a failed weight",
    )
    require(
        np.isin(np.flatnonzero(n_early), leaves[periods == 0]).all(),
        "survival.n_early must be 0 for a leaf that has no line for period 0",
    )
    return Survival(LifeTables(times, **counts, lines=lines), right)
