from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from cartrs._data._matrix import Matrix
from cartrs._fit._growth import Growth
from cartrs._fit._problem import Problem
from cartrs._model._pruning import Path
from cartrs._model._task import Target

__all__ = [
    "Plan",
    "Tree",
    "Tuning",
    "__version__",
    "count_threads",
    "grow",
    "make_plan",
    "merge_inventories",
    "set_thread_limit",
    "take_inventory",
    "thread_limit",
]
__version__: str

_Floats: TypeAlias = NDArray[np.float64]
_Integers: TypeAlias = NDArray[np.int64]

@final
class Tree:
    def __new__(cls, arrays: Mapping[str, Any]) -> Tree: ...
    @property
    def depth(self) -> int: ...
    @property
    def n_leaves(self) -> int: ...
    @property
    def n_rows(self) -> int: ...
    @property
    def n_outputs(self) -> int: ...
    @property
    def is_plain(self) -> bool: ...
    @property
    def prune_on(self) -> str: ...
    @property
    def root_risk(self) -> float: ...
    @property
    def losses(self) -> _Floats: ...
    def arrays(self) -> dict[str, Any]: ...
    def children(self) -> list[_Integers]: ...
    def questions(self, node: int) -> list[tuple[Any, ...]]: ...
    def node_classes(self) -> _Integers: ...
    def gains(self) -> _Floats: ...
    def feature_importances(self) -> _Floats: ...
    def apply(self, table: Matrix, n_jobs: int | None) -> NDArray[np.intp]: ...
    def values(self, table: Matrix, n_jobs: int | None) -> _Floats: ...
    def classify(
        self, table: Matrix, labels: _Integers, n_jobs: int | None
    ) -> _Integers: ...
    def paths(
        self, table: Matrix, n_jobs: int | None
    ) -> tuple[NDArray[np.intp], NDArray[np.uint32], _Integers]: ...
    def pruned(self, alpha: float) -> Tree: ...
    def pruned_by_validation(self, table: Matrix, target: Target) -> Tree: ...
    def pruning_path(self) -> Path: ...
    def shap_values(self, table: Matrix, n_jobs: int | None) -> _Floats: ...
    def expected_value(self) -> _Floats: ...
    def partial_dependence(self, grid: Matrix, features: list[int]) -> _Floats: ...

@final
class Tuning:
    def __new__(
        cls,
        *,
        presort_rows: int | None = None,
        tiny_rows: int | None = None,
        screen_rows: int | None = None,
        max_bins: int | None = None,
        page_rows: int | None = None,
        on_demand_ratio: int | None = None,
        parallel_work: int | None = None,
    ) -> Tuning: ...
    def effort(self) -> dict[str, int]: ...

@type_check_only
class _Grown(TypedDict):
    tree: Tree
    had_missing: NDArray[np.bool_]
    whole_numbers: NDArray[np.bool_]
    feature_ranges: _Floats
    prior_factors: _Floats
    pooled_levels: list[int]
    scores: tuple[Path, _Floats, _Floats] | None

def count_threads(n_jobs: int | None) -> int: ...
def thread_limit() -> int | None: ...
def set_thread_limit(limit: int | None) -> None: ...
def grow(
    problem: Problem,
    n_jobs: int | None,
    tuning: Tuning | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> _Grown: ...

_Located: TypeAlias = tuple[NDArray[np.uint32], NDArray[np.uint32]]

@type_check_only
class _Step(TypedDict):
    state: bytes
    request: bytes | None
    n_splits: int
    reads_table: bool
    depth: int

def take_inventory(table: Matrix, target: Target, n_levels: Sequence[int]) -> bytes: ...
def merge_inventories(inventories: Sequence[bytes]) -> bytes: ...
def make_plan(
    inventory: bytes,
    growth: Growth,
    subtree_rows: int,
    fetch_rows: int,
    tuning: Tuning | None = None,
) -> bytes: ...

@final
class Plan:
    def __new__(cls, plan: bytes) -> Plan: ...
    def advance(self, state: bytes | None, answers: bytes | None) -> _Step: ...
    def locate(
        self, table: Matrix, target: Target, located: _Located | None, request: bytes
    ) -> _Located: ...
    def answer(
        self,
        table: Matrix | None,
        target: Target,
        located: _Located,
        request: bytes,
        n_jobs: int | None,
    ) -> bytes: ...
    def merge(self, answers: Sequence[bytes]) -> bytes: ...
    def subtrees(self, state: bytes) -> list[tuple[int, int, bytes]]: ...
    def grow_subtree(
        self, table: Matrix, target: Target, origin: bytes, n_jobs: int | None
    ) -> bytes: ...
    def assemble(self, state: bytes, subtrees: Sequence[bytes]) -> _Grown | None: ...
