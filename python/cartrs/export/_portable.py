"""A model's columns as another system holds them, for the exports that run there."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from datetime import date, datetime, time, timedelta
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs._data._column import EPOCH, LABELLED, Column
from cartrs._data._labels import FLOAT64_INTEGERS
from cartrs._data._times import NANOSECOND_REACH, describe_labels
from cartrs._model._forest import FittedForest
from cartrs._model._nodes import Question
from cartrs._model._tree import FittedTree
from cartrs.export._branches import Split
from cartrs.export._subject import StockModel, as_any_model

Form: TypeAlias = Literal["number", "boolean", "text", "datetime", "time", "duration"]
Splits: TypeAlias = dict[int, Split]  # One tree's, by node. Leaves have none.

DAY = 86_400 * 10**6  # In microseconds.


class Feature(NamedTuple):
    """One column, by the type that its values have outside Python."""

    name: str
    form: Form
    # A categorical column's levels as numbers, text, or microseconds for a time.
    levels: tuple[Any, ...] | None = None
    is_zoned: bool = False
    origin: int = 0
    has_nanoseconds: bool = False


def as_model(given: Any) -> FittedTree | FittedForest:
    """Get the model of a fitted cartrs estimator, or pass one through."""
    model = as_any_model(given)
    if isinstance(model, StockModel):
        raise TypeError(
            "Expected a cartrs tree. scikit-learn's round their input to float32, so "
            "an exact export would not agree with them."
        )
    return model


def read_splits(model: FittedTree) -> Splits:
    """Describe a tree's splits, for a system that may store a date with a time.

    A cut between two dates moves to the end of the first, so that any hour of a day
    goes the same way, as it does in `predict`.
    """
    columns = model.schema.columns

    def to_end_of_day(question: Question) -> Question:
        if columns[question.feature].kind != "date" or question.threshold == np.inf:
            return question
        return question._replace(threshold=(question.threshold // DAY + 1) * DAY - 1)

    defaults = model.nodes.missing_go_to_left.tolist()
    return {
        node: Split.of(map(to_end_of_day, model.questions(node)), defaults[node])
        for node in np.flatnonzero(model.nodes.children_left >= 0).tolist()
    }


def check_names(
    names: list[str], needed: Collection[int], key: Callable[[str], object], system: str
) -> None:
    """Refuse names that `system` cannot write or tell apart, for the columns `needed`.

    It takes two names for one if `key` gives the same for both.
    """
    keys = [key(name) if is_unicode(name) else None for name in names]
    counts = Counter(keys)
    for feature in needed:
        name = names[feature]
        if not name or "\0" in name or keys[feature] is None:
            problem = f"A column cannot be named {name!r} in {system}."
        elif counts[keys[feature]] > 1:
            twins = [n for n, k in zip(names, keys, strict=True) if k == keys[feature]]
            problem = f"{system} cannot tell the columns {twins} apart."
        else:
            continue
        raise ValueError(f"{problem} Give other names in feature_names.")


def is_unicode(text: str) -> bool:
    """Tell whether UTF-8 can hold the text, which it cannot a lone surrogate."""
    return text.isascii() or text.encode(errors="replace").decode() == text


def describe_features(
    columns: Iterable[Column], splits: Iterable[Split], names: list[str]
) -> list[Feature]:
    """Describe every fitted column, as finely as any of `splits` cuts it."""
    # A cut between whole microseconds ends in .0 or .5. Any other needs nanoseconds.
    finely_cut = {
        question.feature
        for split in splits
        for question, _, _ in split.asked
        if abs(question.threshold) <= NANOSECOND_REACH and question.threshold % 0.5
    }
    return [
        _describe(names[feature], column, feature in finely_cut)
        for feature, column in enumerate(columns)
    ]


def used_features(splits: Iterable[Split]) -> list[int]:
    """List the columns that any split or surrogate asks about."""
    return sorted({sides.feature for split in splits for sides in split.asked})


def _describe(name: str, column: Column, is_finely_cut: bool) -> Feature:
    if column.kind in LABELLED:
        return describe_levels(name, column)
    if column.kind == "number" or column.kind == "boolean":
        return Feature(name, column.kind)
    form: Any = "datetime" if column.kind == "date" else column.kind
    has_nanoseconds = is_finely_cut or column.origin != 0
    return Feature(name, form, None, bool(column.zone), column.origin, has_nanoseconds)


def describe_levels(name: str, column: Column) -> Feature:
    """Describe a column of levels by the one type that holds them all."""
    levels, examples = column.levels, column.levels + column.placeholders
    if examples and all(isinstance(label, bool) for label in examples):
        return Feature(name, "boolean", levels)
    if examples and all(map(_is_exact_float, examples)):
        return Feature(name, "number", tuple(map(float, levels)))
    if examples and all(isinstance(e, date | time | timedelta) for e in examples):
        feature = _describe(name, describe_labels(list(examples)), is_finely_cut=False)
        return feature._replace(levels=tuple(map(_microseconds, levels)))
    return Feature(name, "text", tuple(map(str, levels)))


def _is_exact_float(level: Any) -> bool:
    is_short_integer = isinstance(level, int) and abs(level) < FLOAT64_INTEGERS
    return is_short_integer or isinstance(level, float)


def _microseconds(level: date | time | timedelta) -> int:
    if isinstance(level, timedelta):
        return level // timedelta(microseconds=1)
    if isinstance(level, time):
        level = datetime.combine(EPOCH, level)
    if isinstance(level, datetime):
        level = level.replace(tzinfo=None)  # Zoned levels are in UTC already.
    return int(np.datetime64(level, "us").astype(np.int64))


def plain_classes(classes: NDArray[Any]) -> NDArray[Any]:
    """Keep labels that are numbers or booleans, and make any others text."""
    if classes.dtype.kind in "biu":
        return classes
    if classes.dtype.kind == "f":
        return classes.astype(np.float64) if classes.itemsize > 8 else classes
    texts = [
        label.decode(errors="backslashreplace") if isinstance(label, bytes) else label
        for label in classes
    ]
    return np.array(list(map(str, texts)), object)
