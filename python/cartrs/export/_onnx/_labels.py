"""Finding each value's position among a column's levels, as `predict` does."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from cartrs._data._levels import UNSEEN, narrowed
from cartrs._data._spelling import Spellings, grouped
from cartrs.export._onnx._graph import TEXT, Graph
from cartrs.export._onnx._patterns import SPACE, padded, spelling_patterns
from cartrs.export._portable import is_unicode

# RE2 slows down sharply once a pattern's automaton outgrows its fixed memory.
_BATCH_LENGTH = 10_000


def number_positions(graph: Graph, numbers: str, levels: Sequence[float]) -> str:
    """Find numbers, even if they or the levels have passed through float32."""
    by_narrowed = grouped(map(narrowed, levels))
    known = {key: first for key, (first, *others) in by_narrowed.items() if not others}
    known |= {level: position for position, level in enumerate(levels)}
    found = _look_up(graph, numbers, known, np.float64)
    singles = {
        level: position
        for position, level in enumerate(levels)
        if level % 1 and float(np.float32(level)) == level
    }
    if singles:
        rounded = graph.cast(graph.cast(numbers, np.float32), np.float64)
        found = _or_else(graph, found, _look_up(graph, rounded, singles, np.float64))
    is_present = graph.add("Equal", numbers, numbers)
    return graph.add("Where", is_present, found, graph.constant(np.nan))


def text_positions(graph: Graph, texts: str, levels: Sequence[str]) -> str:
    """Find a vector of texts, in any spelling."""
    exact = _writable({level: position for position, level in enumerate(levels)})
    found = _look_up(graph, texts, exact, TEXT)
    # Patterns are slow, so they see each text once, and only if it is not a level.
    strays = graph.add("Where", _is_unknown(graph, found), texts, graph.text(""))
    distinct, places = graph.distinct(strays)
    is_blank = graph.matches(distinct, f"{SPACE}*")
    respelled = graph.add(
        "Where", is_blank, graph.constant(np.nan), graph.constant(UNSEEN)
    )
    keys = Spellings(levels).keys()
    for table, keep_case in [(keys.tidied, True), (keys.folded, False)]:
        if table := _writable(table):
            patterns = spelling_patterns(table, keep_case=keep_case)
            for batch in _batches(zip(patterns, table.values(), strict=True)):
                respelled = _or_else(graph, respelled, _search(graph, distinct, batch))
    return _or_else(graph, found, graph.add("Gather", respelled, places))


def _search(graph: Graph, texts: str, batch: dict[str, int]) -> str:
    """Give the position that goes with the one pattern, if any, that a text matches.

    A match says only yes or no. So the patterns are numbered from 1, and each binary
    digit of the number is found by matching all those that have it.
    """
    number = zero = graph.constant(0)
    for digit in (1 << place for place in range(len(batch).bit_length())):
        chosen = "|".join(p for n, p in enumerate(batch, start=1) if n & digit)
        has_digit = graph.matches(texts, padded(chosen))
        worth = graph.add("Where", has_digit, graph.constant(digit), zero)
        number = graph.add("Add", number, worth)
    return graph.take([UNSEEN, *batch.values()], number)


def _batches(entries: Iterator[tuple[str, int]]) -> Iterator[dict[str, int]]:
    batch: dict[str, int] = {}
    length = 0
    for pattern, position in entries:
        if batch and length + len(pattern) > _BATCH_LENGTH:
            yield batch
            batch, length = {}, 0
        batch[pattern] = position
        length += len(pattern)
    yield batch


def _writable(table: dict[str, int]) -> dict[str, int]:
    """Leave out what is not valid UTF-8, which a runtime cannot be given."""
    return {text: position for text, position in table.items() if is_unicode(text)}


def _look_up(graph: Graph, labels: str, known: dict[Any, int], dtype: DTypeLike) -> str:
    if not known:
        shape = graph.add("Shape", labels)
        return graph.add("ConstantOfShape", shape, value=np.array([UNSEEN]))
    positions = np.fromiter(known.values(), np.float64)
    return graph.look_up(labels, np.array(list(known), dtype), positions, UNSEEN)


def _is_unknown(graph: Graph, positions: str) -> str:
    return graph.add("Equal", positions, graph.constant(UNSEEN))


def _or_else(graph: Graph, positions: str, others: str) -> str:
    return graph.add("Where", _is_unknown(graph, positions), others, positions)


def without_unknown(graph: Graph, positions: str) -> str:
    """Make unknown labels missing, since an order has no place for them."""
    return _or_else(graph, positions, graph.constant(np.nan))
