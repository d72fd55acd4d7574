"""Censored times: how long each row was followed, and whether its event ended that."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs._data._factorize import factorize
from cartrs._data._matrix import as_floats
from cartrs._data._row_values import as_array, refuse_missing
from cartrs._data._targets import read_target_names
from cartrs._data._text import meaning
from cartrs._data._weights import Weights

_ANSWERS: dict[Any, bool] = {
    **dict.fromkeys((1, "yes", "y", "t"), True),
    **dict.fromkeys((0, "no", "n", "f"), False),
}


class Lifetimes(NamedTuple):
    """Each row's time, whether it had the event then, and its weight."""

    times: NDArray[np.float64]
    events: NDArray[np.bool_]
    weights: Weights


def read_lifetimes(y: Any, weights: Weights | None, n_rows: int) -> Lifetimes:
    """Read a table of ``time`` and ``event``, or scikit-survival's structured array."""
    time, event = (_column(y, name, n_rows) for name in lifetime_names(y))
    times = read_times(time, "time")
    if np.isinf(times).any():
        raise ValueError("time contains infinity. Give when the row was last seen.")
    weights = np.ones(n_rows) if weights is None else weights
    return Lifetimes(times, _read_events(event), weights)


def lifetime_names(y: Any) -> tuple[str, str]:
    """Name the columns of ``y`` that hold the time and the event."""
    fields = y.dtype.names if isinstance(y, np.ndarray) else None
    names = list(y if isinstance(y, Mapping) else fields or read_target_names(y) or ())
    time, event = _named("time", names), _named("event", names)
    if time and event:
        return time, event
    if fields and len(fields) == 2 and y.dtype[0].kind == "b":
        return fields[1], fields[0]
    found = f"its columns are {names[:10]}" if names else "it has no column names"
    raise ValueError(
        "y must be a table with the columns 'time' and 'event', or a structured array "
        f"of a boolean event and then a time, but {found}."
    )


def read_times(values: Any, name: str) -> NDArray[np.float64]:
    """Read lengths of time, in whatever unit the caller counts them."""
    given = as_array(values, name)
    if given.dtype.kind in "bmM":
        raise ValueError(
            f"{name} must be numbers, such as days since the start, not {given.dtype}."
        )
    times = np.asarray(as_floats(given, name), np.float64)
    if np.isnan(times).any():
        raise ValueError(f"{name} contains NaN or another missing value.")
    if (times < 0).any():
        raise ValueError(f"{name} cannot be negative, but one is {times.min()}.")
    return times


def _named(wanted: str, names: list[Any]) -> str | None:
    """Find this name, or else the only one that differs just in case or spaces."""
    alike = [name for name in names if str(name).strip().lower() == wanted]
    return wanted if wanted in names else alike[0] if len(alike) == 1 else None


def _column(y: Any, name: str, n_rows: int) -> NDArray[Any]:
    values = as_array(y[name], name)
    if values.shape != (n_rows,):
        raise ValueError(f"y[{name!r}] has shape {values.shape}, not {(n_rows,)}.")
    return values


def _read_events(values: NDArray[Any]) -> NDArray[np.bool_]:
    distinct, codes = factorize(values)
    labels = distinct.tolist()
    refuse_missing(labels, "event")
    answers = [
        _ANSWERS.get(
            meaning(label.strip().lower()) if isinstance(label, str) else label
        )
        for label in labels
    ]
    if None in answers:
        raise ValueError(
            "event must be yes or no, true or false, or 1 or 0, but one is "
            f"{labels[answers.index(None)]!r:.60}."
        )
    return np.array(answers, np.bool_).take(codes)
