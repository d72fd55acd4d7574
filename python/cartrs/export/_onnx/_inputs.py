"""The model's inputs, and their conversion to the floats that the engine compares."""

from typing import Any

import numpy as np

from cartrs._data._text import MISSING_MARKERS, NUMBER
from cartrs._model._fitted import FittedModel
from cartrs._model._schema import Column
from cartrs.export._onnx._graph import ROWS, TEXT, Graph
from cartrs.export._onnx._labels import (
    number_positions,
    text_positions,
    without_unknown,
)
from cartrs.export._onnx._patterns import padded, spelling_patterns
from cartrs.export._portable import Feature

MATRIX = "X"

_NOT_A_TIME = np.iinfo(np.int64).min
_NANOSECONDS = 1000
_TIMES = ("datetime", "time", "duration")


def column_inputs(
    graph: Graph, model: FittedModel, features: list[Feature], used: list[int]
) -> tuple[list[Any], list[str]]:
    """Declare an input for each column, and convert those in use to (rows, 1)."""
    ports = [graph.port(f.name, _dtype(f), [ROWS], _feeding(f)) for f in features]
    fitted = [(features[i], model.schema.columns[i]) for i in used]
    return ports, [_encode(graph, f.name, _dtype(f), f, column) for f, column in fitted]


def matrix_input(
    graph: Graph, model: FittedModel, features: list[Feature], used: list[int]
) -> tuple[list[Any], list[str]]:
    """Declare one matrix, and convert the columns in use, singly or all together."""
    dtype = _matrix_dtype(np.dtype(model.schema.array_dtype), features)
    doc = _feeding(features[0]) if features[0].form in _TIMES else ""
    ports = [graph.port(MATRIX, dtype, [ROWS, len(features)], doc)]

    def gather(positions: int | list[int]) -> str:
        return graph.add("Gather", MATRIX, graph.constant(positions), axis=1)

    columns = model.schema.columns
    if used and dtype != TEXT and all(columns[i].kind == "number" for i in used):
        numbers = MATRIX if len(used) == len(features) else gather(used)
        return ports, [graph.cast(numbers, np.float64)]
    return ports, [
        _encode(graph, gather(i), dtype, features[i], columns[i]) for i in used
    ]


def _dtype(feature: Feature) -> np.dtype[Any]:
    if feature.form == "text":
        return TEXT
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
    return TEXT if has_text else np.dtype(np.float64)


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


def _encode(
    graph: Graph, values: str, dtype: np.dtype[Any], feature: Feature, column: Column
) -> str:
    """Convert a vector of one column's values to the engine's floats, as (rows, 1)."""
    if feature.form == "text":
        # Integers too long for a float are matched by their digits.
        texts = values if dtype == TEXT else graph.cast(values, TEXT)
        if dtype == TEXT and not column.holds_text:
            texts = _replaced(graph, texts, _missing_markers(), "")
        floats = text_positions(graph, texts, feature.levels or ())
    else:
        if feature.form in _TIMES:
            floats = _microseconds(graph, values, feature)
        else:
            numerals = _numerals(graph, values) if dtype == TEXT else values
            floats = graph.cast(numerals, np.float64)
        if feature.levels is not None:
            floats = number_positions(graph, floats, list(map(float, feature.levels)))
    if column.kind == "ordered":
        floats = without_unknown(graph, floats)
    return graph.add("Unsqueeze", floats, graph.constant([1]))


def _numerals(graph: Graph, texts: str) -> str:
    """Rewrite text so that a cast reads it as `predict` does, or fails as that does."""
    texts = _replaced(graph, texts, _missing_markers(), "nan")
    texts = _replaced(graph, texts, "(?i)true", "1")
    texts = _replaced(graph, texts, "(?i)false", "0")
    # A cast would stop at the comma of "1,5", and say nothing.
    is_number = graph.matches(texts, padded(f"(?i){NUMBER.pattern}"))
    return graph.add("Where", is_number, texts, graph.text("refused"))


def _missing_markers() -> str:
    markers = spelling_patterns(sorted(MISSING_MARKERS), keep_case=False)
    return "|".join(["", *markers])


def _replaced(graph: Graph, texts: str, pattern: str, replacement: str) -> str:
    is_found = graph.matches(texts, padded(pattern))
    return graph.add("Where", is_found, graph.text(replacement), texts)


def _microseconds(graph: Graph, ticks: str, feature: Feature) -> str:
    """Round exactly as `cartrs._data._times.microseconds` does."""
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
