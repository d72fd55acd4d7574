"""Which rows each tree of a forest learns from."""

import zlib
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._data._weights import Weights
from cartrs._warnings import warn

# A larger count is cut to this, so that it fits the engine's integers and is refused.
_TOO_MANY_DRAWS = 2**62


class Sampling(NamedTuple):
    """Each tree's seed, and all else that is needed to draw its rows again."""

    seeds: NDArray[np.uint32]
    n_rows: int
    # None without a bootstrap, where every tree has every row.
    n_draws: int | None
    # The rows' chances in a bootstrap, and otherwise their weights in each tree.
    weights: Weights | None

    def rows(self) -> list[NDArray[np.int32]]:
        """List each tree's rows, with a row as often as it was drawn."""
        if self.n_draws is None:
            return [np.arange(self.n_rows, dtype=np.int32) for _ in self.seeds]
        return _core.drawn_rows(self)


def checksum(values: NDArray[Any], before: int = 0) -> int:
    """Sum up targets or weights in a number, by which they can be recognised."""
    return zlib.crc32(np.ascontiguousarray(values).data, before)


def count_draws(max_samples: float | None, n_rows: int, weights: Weights | None) -> int:
    """Read ``max_samples``. A fraction is of the total weight, as in scikit-learn."""
    if max_samples is None:
        return n_rows
    if isinstance(max_samples, Integral):
        return min(int(max_samples), _TOO_MANY_DRAWS)
    total = n_rows if weights is None else weights.sum()
    n_draws = max(1, int(min(max_samples * total, _TOO_MANY_DRAWS)))
    if n_draws < max(10, n_rows ** (1 / 3)):
        whole = f"{n_rows:,} rows" if weights is None else f"a weight of {total:.6g}"
        warn(
            f"Using the fractional value max_samples={max_samples!r} of {whole} "
            f"results in a low number ({n_draws}) of bootstrap samples. Pass "
            "max_samples as an integer to say how many."
        )
    return n_draws
