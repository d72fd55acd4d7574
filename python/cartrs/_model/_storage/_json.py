"""Strict JSON, with words for the floats that it has no numbers for."""

import json
import math
from collections import Counter
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

NON_FINITE = {
    "Infinity": math.inf,
    "-Infinity": -math.inf,
    "NaN": math.nan,
    "-NaN": -math.nan,
}


def to_json(state: dict[str, Any]) -> bytes:
    """Write plain data and flat NumPy arrays, with floats that read back exactly."""
    fields = {
        name: _spell(value) if isinstance(value, float) else value
        for name, value in state.items()
    }
    text = json.dumps(fields, allow_nan=False, separators=(",", ":"), default=_as_list)
    return f"{text}\n".encode("ascii")


def from_json(content: bytes) -> Any:
    """Parse JSON, refusing the extensions that Python's parser would allow."""
    try:
        return json.loads(content, object_pairs_hook=_as_dict, parse_constant=_refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply to be a model.") from None
    except ValueError as error:
        raise ValueError(f"it is not strict JSON ({error}).") from None


def _as_list(array: NDArray[Any]) -> list[Any]:
    items: list[Any] = array.tolist()
    for position in np.flatnonzero(~np.isfinite(array)).tolist():
        items[position] = _spell(items[position])
    return items


def _spell(number: float) -> float | str:
    if math.isfinite(number):
        return number
    sign = "-" if math.copysign(1, number) < 0 else ""
    return sign + ("NaN" if math.isnan(number) else "Infinity")


def _as_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the key {name!r:.80} is repeated")
    return fields


def _refuse(token: str) -> NoReturn:
    raise ValueError(f"{token} must be in quotes")
