"""The training targets that a forest keeps for quantiles, as flat arrays, and back.

The engine indexes with them on trust, so all that it relies on is checked here.
"""

from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._model._forest import KeptTargets
from cartrs._model._storage._types import require

_DTYPES = {
    "fits": np.int64,
    "targets": np.float64,
    "weights": np.float64,
    "starts": np.uint32,
    "rows": np.uint32,
}


def write_kept_targets(
    kept: tuple[KeptTargets, ...], n_outputs: int
) -> dict[str, NDArray[Any]]:
    """Lay the arrays end to end. Those that a fit's trees share are written once."""
    parts: dict[str, list[Any]] = {name: [] for name in _DTYPES}
    for _, group in groupby(kept, lambda tree: (id(tree.targets), id(tree.weights))):
        trees = list(group)
        targets, weights = trees[0].targets, trees[0].weights
        n_rows = len(targets) // n_outputs
        parts["fits"].append([len(trees), n_rows, weights is not None])
        parts["targets"].append(targets)
        parts["weights"].append([] if weights is None else weights)
        parts["starts"] += [tree.starts for tree in trees]
        parts["rows"] += [tree.rows for tree in trees]
    return {name: np.concatenate(parts[name], dtype=_DTYPES[name]) for name in parts}


def read_kept_targets(
    saved: dict[str, Any], forest: _core.Forest
) -> tuple[KeptTargets, ...]:
    """Rebuild what each tree keeps, as views of the saved arrays."""
    require(set(saved) == set(_DTYPES), f"kept_targets must have {', '.join(_DTYPES)}")
    unread = {name: _flat(saved[name], name) for name in _DTYPES}

    def take(name: str, count: int) -> NDArray[Any]:
        require(count <= len(unread[name]), f"kept_targets.{name} is too short")
        taken, unread[name] = unread[name][:count], unread[name][count:]
        return taken

    kept: list[KeptTargets] = []
    for n_trees, n_rows, has_weights in _read_fits(unread.pop("fits"), len(forest)):
        targets = take("targets", n_rows * forest.n_outputs)
        weights = take("weights", n_rows) if has_weights else None
        require(np.isfinite(targets).all(), "kept_targets.targets must be finite")
        require(
            weights is None or ((weights >= 0) & (weights < np.inf)).all(),
            "kept_targets.weights must be finite, and not negative",
        )
        for _ in range(n_trees):
            starts = take("starts", forest[len(kept)].n_leaves + 1)
            require(
                starts[0] == 0 and (starts[:-1] < starts[1:]).all(),
                "kept_targets.starts must rise from 0 in each tree",
            )
            rows = take("rows", int(starts[-1]))
            require(rows.max() < n_rows, f"kept_targets.rows must be below {n_rows}")
            require(
                weights is None
                or np.maximum.reduceat(weights[rows], starts[:-1]).all(),
                "kept_targets.weights must give each leaf some weight",
            )
            kept.append(KeptTargets(starts, rows, targets, weights))
    for name, rest in unread.items():
        require(len(rest) == 0, f"kept_targets.{name} is too long")
    return tuple(kept)


def _flat(array: Any, name: str) -> NDArray[Any]:
    dtype = np.dtype(_DTYPES[name])
    require(
        isinstance(array, np.ndarray)
        and array.ndim == 1
        and array.dtype.newbyteorder("=") == dtype,
        f"kept_targets.{name} must be a flat array of {dtype}",
    )
    return np.require(array, dtype, ["C", "A", "E"])


def _read_fits(flat: NDArray[np.int64], n_trees: int) -> list[list[int]]:
    require(
        len(flat) % 3 == 0, "kept_targets.fits must have three numbers for each fit"
    )
    fits: list[list[int]] = flat.reshape(-1, 3).tolist()
    require(
        all(trees > 0 and rows > 0 and flag in (0, 1) for trees, rows, flag in fits),
        "kept_targets.fits must give each fit some trees, some rows, and 0 or 1",
    )
    require(
        sum(trees for trees, _, _ in fits) == n_trees,
        f"kept_targets.fits must account for {n_trees} trees",
    )
    return fits
