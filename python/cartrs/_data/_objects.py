"""Python objects that are all plainly numbers or booleans, which the engine can read.

That includes NumPy's scalars, decimals, and text such as "1.5". It is only a short cut:
the floats and kinds are those that reading each distinct value as a label would give.
"""

from typing import Any

import numpy as np

from cartrs import _core
from cartrs._data._cells import Numbers
from cartrs._data._column import Kind
from cartrs._data._matrix import Floats

# The engine's bits for what a column holds. Other mixtures are not settled here.
_NUMBERS, _BOOLEANS, _TEXT = 1, 2, 4
_KINDS: dict[int, Kind] = {
    _NUMBERS: "number",
    _NUMBERS | _TEXT: "number",
    _BOOLEANS: "boolean",
}


def plain_floats(rows: Any) -> Floats | None:
    """Convert a matrix of objects, or a list of rows, whatever its columns' kinds."""
    read = _core.read_objects(rows)
    return read[0] if read else None


def plain_table(rows: Any) -> tuple[Floats | None, list[Kind | None]]:
    """Also say what each column holds, or give no floats if any is not settled."""
    floats, bits = _core.read_objects(rows) or (None, b"")
    kinds = list(map(_KINDS.get, bits))
    return None if None in kinds else floats, kinds


def plain_column(values: Any) -> Numbers | None:
    """Read a list or an array of objects, if it settles the column's kind."""
    if type(values) is list:
        values = np.fromiter(values, object, len(values))
    elif type(values) is not np.ndarray or values.dtype.kind != "O":
        return None
    floats, kinds = plain_table(values[:, None])
    return None if floats is None else Numbers(floats[:, 0], kinds == ["boolean"])
