from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray

from cartrs._data._matrix import Matrix
from cartrs._fit._editing import Site
from cartrs._fit._forest import ForestProblem
from cartrs._fit._growth import Growth
from cartrs._fit._problem import Problem
from cartrs._fit._sampling import Sampling
from cartrs._model._evaluation import Outcomes
from cartrs._model._forest import KeptTargets
from cartrs._model._nodes import Question
from cartrs._model._pruning import Path
from cartrs._model._task import Target
from cartrs.ensemble._training import Training

__all__ = [
    "Forest",
    "Plan",
    "Tree",
    "Tuning",
    "__version__",
    "competitors",
    "count_threads",
    "drawn_rows",
    "grow",
    "grow_drawn",
    "grow_forest",
    "leaf_rows",
    "make_plan",
    "merge_inventories",
    "out_of_bag_importances",
    "out_of_bag_scores",
    "pools_by_evidence",
    "quantiles_by_leaf",
    "read_objects",
    "refit",
    "set_thread_limit",
    "sum_by_leaf",
    "take_inventory",
    "thread_limit",
    "tree_seeds",
    "with_split",
]
__version__: str

_Floats: TypeAlias = NDArray[np.float64]
_Integers: TypeAlias = NDArray[np.int64]

@type_check_only
class _Usage(TypedDict):
    is_split_on: bool
    is_pooled: bool
    levels: list[int] | None
    thresholds: list[float] | None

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
    def shrinkage(self) -> float: ...
    @property
    def root_risk(self) -> float: ...
    @property
    def losses(self) -> _Floats: ...
    @property
    def n_bytes(self) -> int: ...
    def usage(self) -> dict[int, _Usage]: ...
    def with_levels(self, kept: dict[int, list[int]]) -> Tree: ...
    def summed(self, criterion: str) -> Tree: ...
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
    def masses(self) -> _Floats: ...
    def shrunk(
        self,
        strength: float,
        has_exposure: bool = False,
        monotonic_cst: list[int] = ...,
    ) -> Tree: ...
    def pruned(self, alpha: float) -> Tree: ...
    def with_leaves(self, nodes: set[int]) -> Tree: ...
    def pruned_by_validation(self, table: Matrix, target: Target) -> Tree: ...
    def pruning_path(self) -> Path: ...
    def shap_values(self, table: Matrix, n_jobs: int | None) -> _Floats: ...
    def expected_value(self) -> _Floats: ...
    def partial_dependence(self, grid: Matrix, features: list[int]) -> _Floats: ...

@final
class Forest:
    def __new__(cls, trees: Sequence[Tree]) -> Forest: ...
    @staticmethod
    def from_packed(
        arrays: Mapping[str, Any],
        n_features: int,
        n_classes: Sequence[int],
        n_jobs: int | None,
    ) -> Forest: ...
    def packed(self) -> dict[str, NDArray[Any]]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, position: int, /) -> Tree: ...
    @property
    def n_nodes(self) -> int: ...
    def usage(self) -> dict[int, _Usage]: ...
    def with_levels(self, kept: dict[int, list[int]]) -> Forest: ...
    @property
    def n_outputs(self) -> int: ...
    def renumbered(self, positions: dict[int, list[int]]) -> Forest: ...
    def classify(
        self, table: Matrix, labels: _Integers, n_jobs: int | None
    ) -> _Integers: ...
    def quantiles(
        self,
        kept: Sequence[KeptTargets],
        table: Matrix,
        quantiles: list[float],
        n_jobs: int | None,
    ) -> _Floats: ...
    def values(
        self, table: Matrix, n_jobs: int | None, chosen: NDArray[np.uint8] | None = None
    ) -> _Floats: ...
    def apply(
        self, table: Matrix, n_jobs: int | None, chosen: NDArray[np.uint8] | None = None
    ) -> NDArray[np.intp]: ...
    def shap_values(self, table: Matrix, n_jobs: int | None) -> _Floats: ...
    def expected_value(self, n_jobs: int | None = ...) -> _Floats: ...
    def partial_dependence(
        self, grid: Matrix, features: list[int], n_jobs: int | None = ...
    ) -> _Floats: ...
    def feature_importances(self, n_jobs: int | None = ...) -> _Floats: ...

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
        grows_in_place: bool = True,
        parallel_work: int | None = None,
    ) -> Tuning: ...
    def effort(self) -> dict[str, int]: ...

@type_check_only
class _Facts(TypedDict):
    had_missing: NDArray[np.bool_]
    whole_numbers: NDArray[np.bool_]
    feature_ranges: _Floats
    prior_factors: _Floats
    pooled_levels: list[int]

@type_check_only
class _Grown(_Facts):
    tree: Tree
    is_optimal: bool
    scores: tuple[Path, _Floats, _Floats] | None

@type_check_only
class _GrownForest(_Facts):
    forest: Forest

def read_objects(rows: Any) -> tuple[NDArray[np.float64], bytes] | None: ...
def count_threads(n_jobs: int | None) -> int: ...
def thread_limit() -> int | None: ...
def set_thread_limit(limit: int | None) -> None: ...
def grow(
    problem: Problem,
    n_jobs: int | None,
    tuning: Tuning | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> _Grown: ...
def refit(
    tree: Tree,
    tables: tuple[Matrix, Matrix],
    target: Target,
    priors: _Floats | None,
    monotonic_cst: list[int],
    n_jobs: int | None,
) -> _Grown: ...
def with_split(
    site: Site,
    feature: int,
    question: Question | None,
    alpha: float,
    n_jobs: int | None,
) -> _Grown: ...
def competitors(site: Site, n_jobs: int | None) -> dict[str, Any]: ...
def sum_by_leaf(outcomes: Outcomes, centres: _Floats) -> _Floats: ...
def quantiles_by_leaf(outcomes: Outcomes, shares: _Floats) -> _Floats: ...
def grow_forest(
    problem: ForestProblem,
    n_jobs: int | None,
    tuning: Tuning | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> _GrownForest: ...
def grow_drawn(
    problem: Problem, balances_samples: bool, inventory: bytes, n_jobs: int | None
) -> _GrownForest: ...
def tree_seeds(forest_seed: int, n_trees: int) -> NDArray[np.uint32]: ...
def drawn_rows(sampling: Sampling) -> list[NDArray[np.int32]]: ...
def out_of_bag_scores(
    training: Training, n_jobs: int | None
) -> tuple[_Floats, NDArray[np.uint32], int, _Floats]: ...
def out_of_bag_importances(
    training: Training, n_jobs: int | None
) -> tuple[list[float], list[float]]: ...
def leaf_rows(
    training: Training, n_jobs: int | None
) -> list[list[NDArray[np.uint32]]]: ...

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
def pools_by_evidence(inventory: bytes) -> bool: ...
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
