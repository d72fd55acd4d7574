"""The table of a tree's best subtrees, and ways to choose among them."""

import math
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs._report import Report
from cartrs._warnings import warn

Table: TypeAlias = dict[str, NDArray[Any]]
Path: TypeAlias = tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]

# Errors or alphas that differ by less than this share are equal.
TOLERANCE = 1e-10


class PruningTable(dict[str, NDArray[Any]]):
    """A dict of columns that shows as a table in a notebook."""

    def _repr_html_(self) -> str:
        rows = zip(*(column.tolist() for column in self.values()), strict=True)
        records = (dict(zip(self, row, strict=True)) for row in rows)
        report = Report(records, formats={"alpha": ".4g", "cp": ".4g"})
        return report._repr_html_()


def tabulate(path: Path, root_risk: float, **held_out: NDArray[np.float64]) -> Table:
    """List the subtrees on a pruning path, smallest first."""
    alphas, risks, n_leaves = path
    with np.errstate(invalid="ignore"):
        columns = {
            "alpha": alphas,
            "cp": alphas / (root_risk or 1.0),
            "n_leaves": n_leaves,
            "rel_error": risks / root_risk if root_risk else np.ones(len(risks)),
            **held_out,
        }
    return {name: column[::-1].copy() for name, column in columns.items()}


def choose_alpha(table: Table, rule: str) -> float:
    """Take the smallest tree at, or within a standard error of, the least error."""
    errors = table["cv_error"]
    if table["n_leaves"][0] > 1:  # No split gains anything, so the root has no row.
        return alpha_for_size(table, 1)

    def first_within(limit: float) -> int:
        return int(np.argmax(errors <= limit * (1 + TOLERANCE)))

    row = first_within(errors.min())
    if rule == "cv-1se":
        row = first_within(errors[row] + table["cv_std"][row])
    return float(table["alpha"][row])


def first_alpha(path: Path, pruned_at: float) -> float:
    """Give the whole tree's alpha. An edit may have left splits weaker than it was."""
    return 0.0 if (path[0][1:2] <= pruned_at).any() else pruned_at


def limit_alpha(cost: float, current: float) -> float:
    """Give an alpha to prune at, which cannot be below the tree's ``current`` one."""
    if cost < current * (1 - TOLERANCE):
        warn(
            f"The tree is already pruned at alpha {current:.6g}, so it "
            f"stays as it is. For the larger tree, fit with ccp_alpha={cost!r}."
        )
    return max(cost, current)


def alpha_for_size(table: Table, n_leaves: Any) -> float:
    """Find the alpha of the largest subtree that has at most ``n_leaves``."""
    if not isinstance(n_leaves, Integral) or isinstance(n_leaves, bool) or n_leaves < 1:
        raise ValueError(f"n_leaves must be a whole number from 1, not {n_leaves!r}.")
    alphas = table["alpha"][table["n_leaves"] <= int(n_leaves)]
    # Splits that gain nothing go at any positive alpha, so they have no row.
    return float(alphas[-1]) if len(alphas) else math.ulp(0.0)


def read_cost(cost: Any, name: str) -> float:
    """Read an alpha or a cp."""
    if not isinstance(cost, Real) or isinstance(cost, bool) or not float(cost) >= 0:
        raise ValueError(f"{name} must be a number from 0 up, not {cost!r:.60}.")
    return float(cost)
