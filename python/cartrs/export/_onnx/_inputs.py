"""The model's inputs, and their conversion to the floats that the engine compares."""

from typing import Any

import numpy as np

from cartrs._model import Model
from cartrs.export._onnx._graph import ROWS, Graph
from cartrs.export._portable import Feature, is_unicode

MATRIX = "X"

_TEXT = np.dtype(object)
_NOT_A_TIME = np.iinfo(np.int64).min
_NANOSECONDS = 1000
_TIMES = ("datetime", "time", "duration")


def column_inputs(
    graph: Graph, features: list[Feature], used: list[int]
) -> tuple[list[Any], list[str]]:
    """Declare an input for each column, and convert those in use to (rows, 1)."""
    ports = [graph.port(f.name, _dtype(f), [ROWS], _feeding(f)) for f in features]
    axis = graph.constant([1]) if used else ""
    columns = [
        _encode(graph, graph.add("Unsqueeze", f.name, axis), _dtype(f), f)
        for f in map(features.__getitem__, used)
    ]
    return ports, columns


def matrix_input(
    graph: Graph, model: Model, features: list[Feature], used: list[int]
) -> tuple[list[Any], list[str]]:
    """Declare one matrix, and convert the columns in use, singly or all together."""
    dtype = _matrix_dtype(np.dtype(model.schema.array_dtype), features)
    doc = _feeding(features[0]) if features[0].form in _TIMES else ""
    ports = [graph.port(MATRIX, dtype, [ROWS, len(features)], doc)]

    def gather(positions: list[int]) -> str:
        if len(positions) == len(features):
            return MATRIX
        return graph.add("Gather", MATRIX, graph.constant(positions), axis=1)

    if used and all(model.schema.columns[i].kind == "number" for i in used):
        return ports, [graph.cast(gather(used), np.float64)]
    return ports, [_encode(graph, gather([i]), dtype, features[i]) for i in used]


def _dtype(feature: Feature) -> np.dtype[Any]:
    if feature.form == "text":
        return _TEXT
    return np.dtype(np.int64 if feature.form in _TIMES else np.float64)


def _matrix_dtype(fitted: np.dtype[Any], features: list[Feature]) -> np.dtype[Any]:
    if fitted.kind in "biuf":
        return fitted if fitted.itemsize <= 8 else np.dtype(np.float64)
    if any(feature.form in _TIMES for feature in features):
        if fitted.kind in "mM" and len(set(map(_feeding, features))) == 1:
            return np.dtype(np.int64)
        raise ValueError(
            "This tree was fitted on an array whose times are objects, text or of "
            "several precisions, which no ONNX matrix can hold. Fit it on a data frame."
        )
    has_text = fitted.kind != "O" or any(f.form == "text" for f in features)
    return _TEXT if has_text else np.dtype(np.float64)


def _counts_nanoseconds(feature: Feature) -> bool:
    """Only datetimes can be out of the 292 years that nanoseconds reach."""
    return feature.form != "datetime" or feature.has_nanoseconds


def _feeding(feature: Feature) -> str:
    if feature.form == "text":
        return "Text. An empty string is missing."
    if feature.form not in _TIMES:
        return "Numbers, with 0 and 1 for booleans. NaN is missing."
    unit = "Nanoseconds" if _counts_nanoseconds(feature) else "Microseconds"
    since = {"datetime": " since 1970", "time": " since midnight", "duration": ""}
    zone = ", in UTC" * feature.is_zoned
    return f"{unit}{since[feature.form]}{zone}. The least int64 is missing."


def _encode(graph: Graph, values: str, dtype: np.dtype[Any], feature: Feature) -> str:
    if feature.form == "text":
        # Integers too long for a float are matched by their digits.
        texts = values if dtype == _TEXT else graph.cast(values, _TEXT)
        return _positions(graph, texts, feature, _TEXT)
    if feature.form == "boolean" and dtype == _TEXT:
        spellings = np.array(["False", "false", "0", "True", "true", "1"], _TEXT)
        numbers = graph.look_up(values, spellings, np.repeat([0.0, 1.0], 3), np.nan)
    elif feature.form in _TIMES:
        numbers = _microseconds(graph, values, feature)
    else:
        numbers = graph.cast(values, np.float64)
    if feature.levels is None:
        return numbers
    return _positions(graph, numbers, feature, np.dtype(np.float64))


def _positions(
    graph: Graph, labels: str, feature: Feature, dtype: np.dtype[Any]
) -> str:
    levels = feature.levels or ()
    # A runtime cannot be given a level that is not valid UTF-8.
    known = [i for i, level in enumerate(levels) if is_unicode(str(level))]
    keys = np.array(levels, dtype)[known]
    return graph.look_up(labels, keys, np.array(known, np.float64), np.nan)


def _microseconds(graph: Graph, ticks: str, feature: Feature) -> str:
    """Round exactly as `cartrs._tables._times.microseconds` does."""
    whole, fraction = ticks, None
    if _counts_nanoseconds(feature):
        rest = graph.add("Mod", ticks, graph.constant(_NANOSECONDS))
        whole = graph.add("Sub", ticks, rest)
        whole = graph.add("Div", whole, graph.constant(_NANOSECONDS))
        rest = graph.cast(rest, np.float64)
        fraction = graph.add("Div", rest, graph.constant(float(_NANOSECONDS)))
    floats = graph.cast(whole, np.float64)
    if feature.origin:
        floats = graph.add("Sub", floats, graph.constant(float(feature.origin)))
    if fraction:
        floats = graph.add("Add", floats, fraction)
    is_missing = graph.add("Equal", ticks, graph.constant(_NOT_A_TIME))
    return graph.add("Where", is_missing, graph.constant(np.nan), floats)
