from collections.abc import Mapping
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from cartrs._growth import Growth
from cartrs._table import Matrix
from cartrs._target import Target

__version__: str

@final
class Tree:
    def __new__(
        cls, arrays: Mapping[str, NDArray[Any]], n_features: int, gain_exponent: int
    ) -> Tree: ...
    @property
    def depth(self) -> int: ...
    @property
    def n_leaves(self) -> int: ...
    @property
    def n_outputs(self) -> int: ...
    @property
    def gain_exponent(self) -> int: ...
    def arrays(self) -> dict[str, NDArray[Any]]: ...
    def feature_importances(self) -> NDArray[np.float64]: ...
    def apply(self, table: Matrix, n_jobs: int | None) -> NDArray[np.intp]: ...
    def values(self, table: Matrix, n_jobs: int | None) -> NDArray[np.float64]: ...
    def classify(
        self, table: Matrix, labels: NDArray[np.int64], n_jobs: int | None
    ) -> NDArray[np.int64]: ...
    def paths(
        self, table: Matrix, n_jobs: int | None
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
    def pruned(self, alpha: float) -> Tree: ...
    def pruning_path(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...

@final
class Tuning:
    def __new__(
        cls,
        *,
        presort_rows: int | None = None,
        screen_rows: int | None = None,
        max_bins: int | None = None,
        page_rows: int | None = None,
        on_demand_ratio: int | None = None,
        parallel_work: int | None = None,
    ) -> Tuning: ...
    def effort(self) -> dict[str, int]: ...

def grow(
    table: Matrix,
    target: Target,
    params: Growth,
    n_jobs: int | None,
    tuning: Tuning | None = None,
) -> tuple[Tree, NDArray[np.bool_], NDArray[np.float64]]: ...
