"""One column's values, in the three forms that every library's columns are read as."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs._data._column import Kind
from cartrs._data._matrix import Floats

# Listing this many rows is quicker than finding their distinct values.
FEW_ROWS = 32
# Copying a column this short is quicker than handling it on its own.
SHORT_COLUMN = 2048


class Numbers(NamedTuple):
    """Floats, with NaN where a value is missing."""

    values: Floats
    is_boolean: bool = False


class Times(NamedTuple):
    """A datetime64 or timedelta64 array of any unit, in UTC if there is a zone."""

    values: NDArray[Any]
    kind: Kind
    zone: str | None = None


class Labels(NamedTuple):
    """Each row's position in a list of values, or -1 if it is missing.

    Every value is some row's, but one may be listed twice or stand for missing.
    ``order`` lists all categories if the type is ordered, which only fitting asks.
    """

    codes: NDArray[np.integer[Any]]
    labels: list[Any]
    is_category: bool = False
    order: Callable[[], list[Any] | None] = lambda: None

    @classmethod
    def listed(cls, values: list[Any]) -> "Labels":
        """Give each row its own entry."""
        return cls(np.arange(len(values)), values)

    @classmethod
    def from_dictionary(
        cls,
        codes: NDArray[np.integer[Any]],
        size: int,
        take: Callable[[NDArray[np.intp]], list[Any]],
    ) -> "Labels":
        """Take the entries in use, at a cost that a large dictionary does not raise."""
        if len(codes) < size:
            used = np.unique(codes[codes >= 0]).astype(np.intp)
            return cls(np.where(codes < 0, -1, used.searchsorted(codes)), take(used))
        is_used = np.zeros(size + 1, bool)
        is_used[codes] = True
        (used,) = is_used[:size].nonzero()
        if len(used) < size:
            codes = np.append(np.cumsum(is_used[:size]) - 1, -1).take(codes)
        return cls(codes, take(used))

    def spread(self, values: Floats) -> Floats:
        """Give each row the value of its label."""
        lookup = np.empty(len(values) + 1, values.dtype)
        lookup[:-1], lookup[-1] = values, np.nan
        return np.asarray(lookup.take(self.codes))


Cells: TypeAlias = Numbers | Times | Labels


def representatives(codes: NDArray[np.integer[Any]], size: int) -> NDArray[np.intp]:
    """Find a row that has each of ``size`` codes."""
    rows = np.empty(size, np.intp)
    rows[codes] = np.arange(len(codes))
    return rows
