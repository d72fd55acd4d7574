"""Finding the module that reads a given table or series.

pandas, polars and Arrow each have their own, since a common interface costs several
times as much for one row. narwhals converts any other library's frame to Arrow.
"""

import re
from functools import cache
from importlib import import_module
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cartrs._data import _numpy
from cartrs._data._cells import Cells
from cartrs._data._column import Kind

_READERS = {"pandas": "_pandas", "polars": "_polars", "pyarrow": "_arrow"}
# As in the extras, which bind only those who install cartrs with them.
OLDEST_VERSIONS = {"pandas": "2.2.2", "polars": "1.32.3", "pyarrow": "18"}


class Library(Protocol):
    """What each library's module provides."""

    def names(self, table: Any, /) -> list[Any]:
        """List a table's column names."""

    def kinds(self, table: Any, /) -> list[Kind | None]:
        """Say what each column holds, or None if its type alone does not settle it."""

    def matrix(self, table: Any, /) -> NDArray[Any] | None:
        """Give a table of numbers and booleans as one array, if that is quickest."""

    def first_row(self, table: Any, /) -> list[Any] | None:
        """List the Python values in a table's first row, if that is worth doing."""

    def column(self, table: Any, position: int, /) -> Any:
        """Take the column at this position."""

    def holds_floats(self, column: Any, /) -> bool:
        """Whether a column is of floats that lie together, and so is quick to read."""

    def read(self, column: Any, as_labels: bool, /) -> Cells:
        """Read a column; with ``as_labels``, as labels whatever its type."""


@cache
def library_of(container: type) -> Library | None:
    """Import the reader for a pandas, polars or pyarrow class, or a subclass of one."""
    for base in container.__mro__:
        package = base.__module__.partition(".")[0]
        if reader := _READERS.get(package):
            _check_version(package)
            return import_module(f"{__package__}.{reader}")
    return None


def _check_version(package: str) -> None:
    found, oldest = import_module(package).__version__, OLDEST_VERSIONS[package]
    # A build from source may have no version.
    if found and _release(found) < _release(oldest):
        raise ImportError(
            f"cartrs needs {package} {oldest} or later to read its data, but {found} "
            f"is installed: pip install --upgrade {package}"
        )


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


@cache
def frame_library(container: type) -> Library | None:
    """Do as `library_of` does, but only for a frame whose rows are in memory."""
    is_frame = hasattr(container, "columns") and hasattr(container, "shape")
    return library_of(container) if is_frame else None


def open_table(X: Any, has_labels: bool) -> tuple[Any, Library]:
    """Give ``X`` as a frame or an array, with the module that reads it."""
    if isinstance(X, np.ndarray):
        return np.asarray(X) if isinstance(X, np.matrix) else X, _numpy
    container: type = type(X)
    if library := frame_library(container):
        return X, library
    if hasattr(container, "columns") and (frame := _from_other_library(X)) is not None:
        return open_table(frame, has_labels)
    if isinstance(X, list | tuple) and any(
        hasattr(kind, "filled") for kind in set(map(type, X))
    ):
        return np.ma.array(X), _numpy  # np.asarray would drop the rows' masks.
    array = np.asarray(X)
    # NumPy gives all of a list's values one type: NaN would become text beside text,
    # and a long identifier would be rounded beside a float.
    if isinstance(X, list | tuple) and (has_labels or array.dtype.kind in "SU"):
        array = np.array(X, object)
    return array, _numpy


def _from_other_library(X: Any) -> Any:
    import narwhals.stable.v2 as nw  # Slow to import, and rarely needed.

    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(
            "X is a lazy frame. Collect or compute it first, or for Dask use "
            "cartrs.distributed."
        )
    if not isinstance(frame, nw.DataFrame):
        return None
    native = frame.to_native()
    container: type = type(native)
    return native if library_of(container) else frame.to_arrow()
