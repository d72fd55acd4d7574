"""What columns and classes are called: the caller's names, else the fitted ones."""

import math
import re
import reprlib
from collections.abc import Collection, Hashable, Iterable
from contextlib import suppress
from datetime import datetime
from numbers import Number
from typing import Any

from cartrs._model._fitted import FittedModel
from cartrs.export._arguments import TooFewNamesError, as_list
from cartrs.export._subject import AnyModel, Subject

# Control characters but the newline, and the code points that UTF-8 or XML refuse.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def column_names(
    model: Subject, given: Collection[object] | None, *, allow_extra: bool = False
) -> list[str] | None:
    """Return a name for each column, or None if the columns have none."""
    if given is not None:
        return list(map(printable, _given_columns(model, given, allow_extra)))
    if model.feature_names is None:
        return None
    return [printable(name) for name in model.feature_names]


def data_names(
    model: AnyModel | FittedModel, given: Collection[object] | None = None
) -> list[str]:
    """Return each column's name unaltered: ``feature_0`` and so on if it has none."""
    if given is not None:
        return _given_columns(model, given, allow_extra=False)
    if model.feature_names is None:
        return [f"feature_{feature}" for feature in range(model.n_features)]
    return list(model.feature_names)


def plain_names(
    model: AnyModel | FittedModel, given: Collection[object] | None = None
) -> list[str]:
    """Return the `data_names`, each fit to print on one line."""
    return [one_line(name) for name in data_names(model, given)]


def class_labels(
    model: AnyModel, given: Collection[object] | None, *, allow_extra: bool = False
) -> list[list[str]]:
    """Name each class of each output. Regression has none.

    As in scikit-learn, the caller's names apply only if there is one output.
    """
    classes = model.task.classes
    if given is not None and len(classes) == 1:
        names = _checked("class_names", given, len(classes[0]), allow_extra)
        return [list(map(printable, _aligned("class_names", names, classes[0])))]
    return [list(map(printable, labels)) for labels in classes]


def named_outcome(model: AnyModel, outcome: str, output: int | None = None) -> str:
    """Put the target's name, if it has one, before a class or value: ``sold = yes``."""
    name = target_name(model, output)
    return f"{name} = {outcome}" if name else outcome


def target_name(model: AnyModel | FittedModel, output: int | None = None) -> str:
    """Name what the tree predicts, on one line. It is empty if there is no name."""
    names = list(map(one_line, model.target_names or ()))
    if model.task.has_exposure:
        names = [f"rate of {name}" for name in names] or ["rate"] * model.n_outputs
    return across_outputs(names if output is None else names[output : output + 1])


def across_outputs(texts: Collection[str]) -> str:
    """Join a text for each output. A lone output needs no brackets."""
    return f"[{', '.join(texts)}]" if len(texts) > 1 else "".join(texts)


def has_worded_classes(model: Subject) -> bool:
    """Tell whether the fitted labels are anything other than numbers."""
    return any(not isinstance(labels[0], Number) for labels in model.task.classes[:1])


def _given_columns(
    model: AnyModel | FittedModel, given: Collection[object], allow_extra: bool
) -> list[str]:
    names = _checked("feature_names", given, model.n_features, allow_extra)
    return _aligned("feature_names", names, model.feature_names or ())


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


def _aligned(parameter: str, names: list[str], fitted: Iterable[object]) -> list[str]:
    """Keep `names` from giving one class or column the fitted name of another.

    A list of all the fitted names, such as ``y.unique()``, is put in their order. One
    with only some of them out of place is refused, since the others could be anyone's.
    """
    own = list(map(str, fitted))
    # If one list has both "a" and "A", only the exact spelling says which is meant.
    spellings = set(own), set(names)
    needs_exact = any(len(set(map(_meaning, s))) < len(s) for s in spellings)
    key = str if needs_exact else _meaning
    owners, keys = {key(name): i for i, name in enumerate(own)}, list(map(key, names))
    misplaced = [i for i, each in enumerate(keys) if owners.get(each, i) != i]
    if not misplaced:
        return names
    spelled = dict(zip(reversed(keys), reversed(names), strict=True))
    if owners.keys() <= spelled.keys():
        return [spelled[each] for each in owners]
    if _decodes(list(owners), keys):
        return names
    first = misplaced[0]
    raise ValueError(
        f"{parameter} has {names[first]!r} at position {first}, but the tree was "
        f"fitted with it at position {owners[keys[first]]}. Give the names in the "
        f"fitted order, {reprlib.repr(own)}, or leave {parameter} out."
    )


def _meaning(name: str) -> Hashable:
    """Make equal the ways to write one name: "Yes" and "yes", or "1" and "1.0"."""
    with suppress(ValueError):
        if math.isfinite(number := float(name)):
            return number
    with suppress(ValueError):
        return datetime.fromisoformat(name)
    return name.strip().casefold()


def _decodes(fitted: list[Hashable], given: list[Any]) -> bool:
    """Tell whether sorted numbers name the codes 0, 1, 2... that were made from them.

    A tree in a scikit-learn forest has such codes, as has one fitted on encoded labels.
    """
    are_numbers = all(isinstance(each, float) for each in given)
    are_codes = fitted == list(range(len(fitted)))
    return are_codes and are_numbers and given == sorted(set(given))


def one_line(name: object) -> str:
    """Spell out newlines too, which would break a layout made of lines."""
    return printable(name).replace("\n", r"\n")


def printable(name: object) -> str:
    """Spell out, as Python would, the characters that no format can show."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(name))
