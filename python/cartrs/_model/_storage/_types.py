"""The types of a saved state's fields, which msgspec checks."""

import math
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

import msgspec
import numpy as np
from msgspec import Meta

_Saved = TypeVar("_Saved")

# JSON has no numbers for these. `float` and NumPy both read the words.
Float: TypeAlias = float | Literal["Infinity", "-Infinity", "NaN", "-NaN"]
Amount: TypeAlias = Annotated[float, Meta(ge=0)] | Literal["Infinity"]
Integer: TypeAlias = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Count: TypeAlias = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class Saved(msgspec.Struct, forbid_unknown_fields=True):
    """A part of a state, with just the fields that it declares."""


def checked(value: Any, kind: type[_Saved], where: str = "") -> _Saved:
    """Read plain data as ``kind``, or raise a ValueError that names the field."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        complaint, _, path = str(error).partition(" - at `$")
        path = (where + path.removesuffix("`")).removeprefix(".")
        raise ValueError(f"{path or 'the model'}: {complaint:.200}.") from None


def require(holds: Any, complaint: str) -> None:
    """Refuse a state in which something does not hold."""
    if not holds:
        raise ValueError(f"{complaint}.")


def to_plain(value: Any) -> Any:
    """Turn the arrays within a state into lists, and non-finite floats into words."""
    match value:
        case dict():
            return {name: to_plain(item) for name, item in value.items()}
        case [np.ndarray(), *_]:
            return list(map(to_plain, value))
        case np.ndarray(ndim=1):
            items = value.tolist()
            if value.dtype.kind == "f":
                for position in np.flatnonzero(~np.isfinite(value)).tolist():
                    items[position] = to_plain(items[position])
            return items
        case float() if not math.isfinite(value):
            sign = "-" if math.copysign(1, value) < 0 else ""
            return sign + ("NaN" if math.isnan(value) else "Infinity")
        case _:
            return value
