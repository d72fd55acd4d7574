"""The engine's steps, as the tasks that workers run."""

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._data._matrix import Matrix, readable
from cartrs._fit._growth import Growth
from cartrs._model._task import Target

if TYPE_CHECKING:
    from cartrs.distributed._budget import Budget

# A partition's rows grouped by node, and where each node's start and stop among them.
Located: TypeAlias = tuple[NDArray[np.uint32], NDArray[np.uint32]]


class Progress(NamedTuple):
    """All that the client learns in a round. ``state`` is given only after the last."""

    n_splits: int
    reads_table: bool
    depth: int
    state: bytes | None


def take_inventory(
    table: Matrix, target: Target, first_row: int, n_levels: list[int]
) -> bytes:
    """Check a partition, and summarise what the plan needs of it."""
    try:
        return _core.take_inventory(aligned(table), aligned(target), n_levels)
    except ValueError as error:
        error.add_note(f"Rows count from the partition's start, at row {first_row}.")
        raise


def merge_inventories(*inventories: bytes) -> bytes:
    """Join partitions' inventories."""
    return _core.merge_inventories(inventories)


def make_plan(inventory: bytes, growth: Growth, budget: "Budget") -> _core.Plan:
    """Settle what every later step must know of the whole table."""
    subtree_rows, fetch_rows, tuning = budget
    thresholds = _core.Tuning(**dict(tuning))
    plan = _core.make_plan(inventory, growth, subtree_rows, fetch_rows, thresholds)
    return _core.Plan(plan)


def locate(
    plan: _core.Plan,
    table: Matrix,
    target: Target,
    located: Located | None,
    request: bytes,
) -> Located:
    """Send a partition's rows down the splits that are new."""
    return plan.locate(aligned(table), aligned(target), aligned(located), request)


def answer(
    plan: _core.Plan,
    table: Matrix | None,
    target: Target,
    located: Located,
    request: bytes,
    n_jobs: int,
) -> bytes:
    """Give a partition's share of what a round asks."""
    data = aligned(table), aligned(target), aligned(located)
    return plan.answer(*data, request, n_jobs)


def merge_answers(plan: _core.Plan, *answers: bytes) -> bytes:
    """Join partitions' answers."""
    return plan.merge(answers)


def advance(
    plan: _core.Plan, step: "_core._Step | None", answers: bytes | None
) -> "_core._Step":
    """Grow as far as the answers allow, and find what to ask next."""
    return plan.advance(step["state"] if step else None, answers)


def get_request(step: "_core._Step") -> bytes | None:
    """Part the request, which goes to every worker, from the state, which does not."""
    return step["request"]


def get_progress(step: "_core._Step") -> Progress:
    """Leave out what the client has no need of."""
    state = step["state"] if step["request"] is None else None
    return Progress(step["n_splits"], step["reads_table"], step["depth"], state)


def aligned(value: Any) -> Any:
    """Copy the arrays that a socket or a spill file left at an odd address."""
    if isinstance(value, np.ndarray):
        return readable(value)
    if hasattr(value, "_make"):  # A named tuple.
        return value._make(map(aligned, value))
    if isinstance(value, list | tuple):
        return type(value)(map(aligned, value))
    return value
