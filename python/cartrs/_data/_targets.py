"""Labels and numeric targets, as the engine takes them."""

from itertools import starmap
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._data._cells import FEW_ROWS, Labels
from cartrs._data._factorize import Factorized, factorize
from cartrs._data._libraries import library_of
from cartrs._data._limits import check_count
from cartrs._data._matrix import as_floats
from cartrs._data._row_values import as_array, refuse_missing
from cartrs._data._spelling import describe_look_alikes
from cartrs._warnings import warn


def read_target_names(y: Any) -> tuple[str, ...] | None:
    """Find each output's name, if ``y`` is a series or a frame named in text."""
    container = type(y)  # pandas would look for a missing attribute among the labels.
    if hasattr(container, "columns"):
        names = y.column_names if hasattr(container, "column_names") else [*y.columns]
    else:
        names = [y.name] if hasattr(container, "name") else []
    are_text = all(isinstance(name, str) and name for name in names)
    return tuple(map(str, names)) if names and are_text else None


def read_numbers(y: Any, n_rows: int) -> NDArray[np.float64]:
    """Read a row for each output. The engine refuses values that are not finite."""
    return np.require(as_floats(_outputs(y, n_rows), "y"), np.float64, ["F", "A"])


def read_labels(
    y: Any, n_rows: int
) -> tuple[tuple[NDArray[Any], ...], NDArray[np.uint32]]:
    """Find each output's sorted classes, and every row's position among them."""
    classes, codes = encode_labels(y, n_rows)
    _check_classes(classes, n_rows)
    return classes, codes


def encode_labels(
    y: Any, n_rows: int
) -> tuple[tuple[NDArray[Any], ...], NDArray[np.uint32]]:
    """Do as `read_labels` does, without judging the classes: y may be only a part."""
    series = _factorize_text_series(y, n_rows)
    outputs = [series] if series else map(factorize, _outputs(y, n_rows))
    classes, codes = zip(*starmap(_as_classes, outputs), strict=True)
    return classes, np.stack(codes) if len(codes) > 1 else codes[0][None]


def _check_classes(classes: tuple[NDArray[Any], ...], n_rows: int) -> None:
    """Refuse too many classes, and warn of ones that look like a mistake."""
    check_count("y", max(map(len, classes)), "classes")
    if n_rows > 20 and max(map(len, classes)) > round(n_rows / 2):
        warn(
            "The number of unique classes is greater than 50% of the number of "
            "samples. If y is a quantity, use DecisionTreeRegressor."
        )
    for labels in classes:
        if labels.dtype.kind in "OU" and (
            alike := describe_look_alikes(labels, keep_case=True)
        ):
            warn(f"y has the classes {alike}")


def mark_correct(predicted: NDArray[Any], y: Any) -> NDArray[np.bool_]:
    """Mark the rows whose predicted class is their label, in every output."""
    n_rows = len(predicted)
    outputs = predicted.reshape(n_rows, -1).T
    given, codes = encode_labels(y, n_rows)
    if len(given) != len(outputs):
        raise ValueError(f"y has {len(given)} outputs, not {len(outputs)}.")
    is_correct = np.ones(n_rows, bool)
    for labels, rows, output in zip(given, codes, outputs, strict=True):
        label, guess = labels[0], output[0]
        if isinstance(label, str) != isinstance(guess, str):
            raise ValueError(
                f"Only one of y and the fitted classes is text, so a label such as "
                f"{label!r} could never equal a class such as {guess!r}."
            )
        is_correct &= labels.take(rows) == output
    return is_correct


def _outputs(y: Any, n_rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("A tree requires y to be passed, but the target y is None.")
    if hasattr(y, "tocsr"):
        raise TypeError("Sparse data was passed for y, but dense data is required.")
    values = as_array(y, "y")
    if values.ndim not in (1, 2) or 0 in values.shape[1:]:
        raise ValueError(
            "y should be a 1d array, or have a column for each output, but its shape "
            f"is {values.shape}."
        )
    if len(values) != n_rows:
        raise ValueError(
            f"Number of labels={len(values)} does not match number of samples={n_rows}"
        )
    return values.reshape(n_rows, -1).T


def _factorize_text_series(y: Any, n_rows: int) -> Factorized | None:
    """Let a series' own library find its distinct text. Give None for any other y."""
    container: type = type(y)
    library = library_of(container)
    # Series have `unique`, and frames `columns`; polars' frames have both.
    is_series = hasattr(container, "unique") and not hasattr(container, "columns")
    if library is None or not is_series or not FEW_ROWS < n_rows == len(y):
        return None
    if getattr(getattr(y, "dtype", None), "kind", "O") in "biufmM":
        return None
    first = np.asarray(y.head(1) if hasattr(y, "head") else y[:1])
    if not isinstance(first[0], str):
        return None
    cells = library.read(y, True)
    if not isinstance(cells, Labels) or cells.codes.min() < 0:
        return None
    refuse_missing(cells.labels, "y")
    distinct = np.fromiter(cells.labels, object)
    return distinct.astype(str) if first.dtype.kind == "U" else distinct, cells.codes


def _as_classes(
    distinct: NDArray[Any], codes: NDArray[np.integer[Any]]
) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    """Check one output's labels, and number them in sorted order."""
    labels, dtype = distinct.tolist(), distinct.dtype
    if dtype.kind not in "biu":
        for label in reversed(labels):  # NaN sorts last, and should be reported first.
            _check_label(label)
    if dtype.kind in "biufmM":
        return distinct, codes.astype(np.uint32, copy=False)
    try:
        code_of = {label: code for code, label in enumerate(sorted(set(labels)))}
    except TypeError as error:
        raise TypeError(f"The labels in y cannot be put in order: {error}") from None
    classes = np.fromiter(code_of, dtype, len(code_of))
    if dtype.kind == "O" and all(isinstance(label, Real) for label in code_of):
        classes = np.array(list(code_of))  # scikit-learn's metrics refuse objects.
    return classes, np.fromiter(map(code_of.get, labels), np.uint32).take(codes)


def _check_label(label: Any) -> None:
    refuse_missing([label], "y")
    if isinstance(label, str):
        return
    if isinstance(label, complex):
        raise ValueError(f"Complex data not supported, but y contains {label}.")
    if label in (np.inf, -np.inf):
        raise ValueError("Input y contains infinity.")
    if isinstance(label, Real) and label % 1 != 0:
        raise ValueError(
            f"Unknown label type: continuous. y contains {label}, but a classifier "
            "expects discrete classes; use DecisionTreeRegressor for a quantity."
        )
