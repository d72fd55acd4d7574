"""A batch of tasks, sent to the scheduler as one message."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

from dask.distributed import Client, Future
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task, TaskRef

# The most results that one task merges, and so holds at once.
_FAN_IN = 8
# Merging frees memory, so it goes before all else.
_MERGE_PRIORITY = 1


class Graph:
    """Tasks, each with the worker that it should run on while that worker lives."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._name = uuid4().hex
        self._tasks: dict[Any, Task] = {}
        self._workers: dict[Any, list[str]] = {}
        self._priorities: dict[Any, int] = {}

    def add(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        worker: str | None = None,
        priority: int = 0,
    ) -> TaskRef:
        """Add a call. Futures and tasks among its arguments stand for their results."""
        key = (f"{function.__name__.strip('_')}-{self._name}", len(self._tasks))
        inputs = (TaskRef(a.key) if isinstance(a, Future) else a for a in arguments)
        self._tasks[key] = Task(key, function, *inputs)
        self._workers[key] = [worker] if worker else []
        self._priorities[key] = priority
        return TaskRef(key)

    def reduce(
        self, merge: Callable[..., Any], parts: Sequence[TaskRef], *arguments: Any
    ) -> TaskRef:
        """Apply ``merge(*arguments, *some_parts)`` until one part is left.

        Each worker merges its own first, so that only one result leaves it.
        """

        def to_one(parts: Sequence[TaskRef]) -> TaskRef:
            while len(parts) > 1:
                starts = range(0, len(parts), _FAN_IN)
                parts = [join(parts[start : start + _FAN_IN]) for start in starts]
            return parts[0]

        def join(group: Sequence[TaskRef]) -> TaskRef:
            if len(group) == 1:
                return group[0]
            worker = self.worker_of(group[0])
            return self.add(
                merge, *arguments, *group, worker=worker, priority=_MERGE_PRIORITY
            )

        by_worker = defaultdict(list)
        for part in parts:
            by_worker[self.worker_of(part)].append(part)
        return to_one(list(map(to_one, by_worker.values())))

    def worker_of(self, task: TaskRef) -> str | None:
        """Give the worker that a task of this graph should run on, if it has one."""
        return next(iter(self._workers[task.key]), None)

    def submit(self, *groups: Sequence[TaskRef]) -> list[list[Future]]:
        """Start the work. Only these results are kept, while their futures live."""
        annotations = {
            "workers": self._workers.get,
            "allow_other_workers": True,
            "priority": self._priorities.get,
        }
        layer = MaterializedLayer(self._tasks, annotations=annotations)
        graph = HighLevelGraph({self._name: layer}, {self._name: set()})
        keys = [[task.key for task in group] for group in groups]
        return list(self._client.get(graph, keys, sync=False))

    def compute(self, tasks: Sequence[TaskRef]) -> list[Any]:
        """Do the work, and bring these results to the client."""
        (futures,) = self.submit(tasks)
        return list(self._client.gather(futures))


def find_workers(client: Client, futures: Sequence[Future]) -> list[str | None]:
    """Name a worker that holds each result, or None for one that is not there yet."""
    holders = client.who_has(futures)
    return [min(holders.get(future.key, ()), default=None) for future in futures]
