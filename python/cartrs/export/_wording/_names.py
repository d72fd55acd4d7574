"""What columns and classes are called: the caller's names, else the fitted ones."""

import re
from collections.abc import Collection
from numbers import Number

from cartrs.export._arguments import TooFewNamesError, as_list
from cartrs.export._subject import Subject

# Control characters but the newline, and the code points that UTF-8 or XML refuse.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def column_names(
    model: Subject, given: Collection[object] | None, *, allow_extra: bool = False
) -> list[str] | None:
    """Return a name for each column, or None if the columns have none."""
    if given is not None:
        names = _checked("feature_names", given, model.n_features, allow_extra)
        return list(map(printable, names))
    if model.feature_names is None:
        return None
    return [printable(name) for name in model.feature_names]


def data_names(model: Subject, given: Collection[object] | None = None) -> list[str]:
    """Return each column's name unaltered: ``feature_0`` and so on if it has none."""
    if given is not None:
        return _checked("feature_names", given, model.n_features, allow_extra=False)
    if model.feature_names is None:
        return [f"feature_{feature}" for feature in range(model.n_features)]
    return list(model.feature_names)


def plain_names(model: Subject, given: Collection[object] | None = None) -> list[str]:
    """Return the `data_names`, each fit to print on one line."""
    return [one_line(name) for name in data_names(model, given)]


def class_labels(
    model: Subject, given: Collection[object] | None, *, allow_extra: bool = False
) -> list[list[str]]:
    """Name each class of each output. Regression has none.

    As in scikit-learn, the caller's names apply only if there is one output.
    """
    if model.classes is None:
        return []
    if given is not None and model.n_outputs == 1:
        names = _checked("class_names", given, len(model.classes[0]), allow_extra)
        return [list(map(printable, names))]
    return [[printable(label) for label in labels] for labels in model.classes]


def has_worded_classes(model: Subject) -> bool:
    """Tell whether the fitted labels are anything other than numbers."""
    return model.classes is not None and not isinstance(model.classes[0][0], Number)


def _checked(
    parameter: str, given: Collection[object], count: int, allow_extra: bool
) -> list[str]:
    names = as_list(parameter, given)
    problem = f"{parameter} must have {count} names for this tree, got {len(names)}"
    if len(names) < count:
        raise TooFewNamesError(problem)
    if len(names) > count and not allow_extra:
        raise ValueError(problem)
    return list(map(str, names))


def one_line(name: object) -> str:
    """Spell out newlines too, which would break a layout made of lines."""
    return printable(name).replace("\n", r"\n")


def printable(name: object) -> str:
    """Spell out, as Python would, the characters that no format can show."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(name))
