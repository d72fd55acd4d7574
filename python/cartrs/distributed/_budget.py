"""How many rows may gather in one process."""

import math
from typing import Any, NamedTuple, Self

from dask.distributed import Client

# For a worker that has no memory limit.
_ASSUMED_MEMORY = 4 * 2**30
# Dask starts to spill at 60% of the limit. A task holds its rows as they came and once
# joined, and the engine's bins and indices besides.
_SHARE_OF_MEMORY = 0.1
_FLOAT_BYTES = 8
# A value, a target and a weight.
_FETCHED_ROW_BYTES = 3 * _FLOAT_BYTES
# Gathering the rows of subtrees takes as long as growing about this many depths.
_DEPTHS_PER_GATHERING = 2
# A forest's table is held as it came, once joined and once converted, and each thread
# has its ranks besides. Together they should stay below where Dask starts to spill.
_SHARED_COPIES = 3
_SHARE_BEFORE_SPILLING = 0.6


class Budget(NamedTuple):
    """Limits that decide where the work is done, but never the tree."""

    subtree_rows: int  # A node of at most this many rows is finished by one worker.
    fetch_rows: int  # The most rows that are sent to the coordinator in a round.
    tuning: tuple[tuple[str, Any], ...] = ()  # Arguments of `_core.Tuning`.


def choose_budget(
    client: Client, n_rows: int, n_features: int, max_depth: int | None
) -> Budget:
    """Fit the limits to the smallest worker, and to the number of threads."""
    workers = _describe_workers(client)
    room = _room_for_task(workers)
    n_threads = sum(worker["nthreads"] for worker in workers.values())
    # Growing one depth in rounds costs about three times what it does locally, so the
    # subtrees are as large as memory allows, while leaving work for every thread.
    n_subtrees = max(n_rows * _row_bytes(n_features) / room, n_threads, 2)
    deepest_in_rounds = math.log2(n_subtrees) + _DEPTHS_PER_GATHERING
    is_shallow = max_depth is not None and max_depth <= deepest_in_rounds
    return Budget(
        subtree_rows=1 if is_shallow else math.ceil(n_rows / n_subtrees),
        fetch_rows=math.ceil(room / _FETCHED_ROW_BYTES),
    )


def count_gathered_rows(client: Client, n_features: int) -> int:
    """Find how many rows a task may gather from the partitions."""
    return int(_room_for_task(_describe_workers(client)) / _row_bytes(n_features))


class Table(NamedTuple):
    """The size of a forest's table, and the room for it on the smallest worker."""

    n_rows: int
    n_features: int
    n_bytes: int
    room: float

    @classmethod
    def dense(cls, n_rows: int, n_features: int, room: float) -> Self:
        """Size a table as the engine takes it."""
        return cls(n_rows, n_features, n_rows * _row_bytes(n_features), room)

    @classmethod
    def sparse(cls, n_rows: int, n_features: int, n_given: int, room: float) -> Self:
        """Size a table whose chunks take ``n_given`` bytes."""
        return cls(n_rows, n_features, n_rows * _row_bytes(0) + n_given, room)

    @property
    def fits(self) -> bool:
        """Whether every worker can hold all of it."""
        return self.n_bytes <= self.room

    def refusal(self, condition: str) -> NotImplementedError:
        """Say under what ``condition`` it is too large."""
        return NotImplementedError(
            "A forest on a cluster does not support a table too large for one worker "
            f"{condition}. X takes {self.n_bytes / 1e6:,.0f} MB, and the smallest "
            f"worker has room for {self.room / 1e6:,.0f} MB. With more memory or fewer "
            "threads, a worker has more room."
        )


def room_for_table(client: Client) -> float:
    """Find the bytes of the largest table that every worker can grow trees on."""
    return _SHARE_BEFORE_SPILLING * float(
        min(
            (worker["memory_limit"] or math.inf) / (_SHARED_COPIES + worker["nthreads"])
            for worker in _describe_workers(client).values()
        )
    )


def _room_for_task(workers: dict[str, Any]) -> float:
    return _SHARE_OF_MEMORY * float(
        min(
            (worker["memory_limit"] or _ASSUMED_MEMORY) / worker["nthreads"]
            for worker in workers.values()
        )
    )


def _row_bytes(n_features: int) -> int:
    return _FLOAT_BYTES * (n_features + 2)  # With a target and a weight.


def list_threads(client: Client) -> list[str]:
    """Name the worker of each thread, taking the workers in turn."""
    threads = [
        (thread, address)
        for address, worker in _describe_workers(client).items()
        for thread in range(worker["nthreads"])
    ]
    return [address for _, address in sorted(threads)]


def _describe_workers(client: Client) -> dict[str, Any]:
    client.wait_for_workers(1)
    return dict(client.scheduler_info(n_workers=-1)["workers"])
