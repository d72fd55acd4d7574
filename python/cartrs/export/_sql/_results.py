"""What the expression gives at each leaf."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from cartrs._model._task import Classification
from cartrs._model._tree import FittedTree
from cartrs.export._arguments import check_output, require
from cartrs.export._portable import plain_classes
from cartrs.export._sql._dialect import Dialect

_RESULTS = ("prediction", "probability", "leaf")


class Result(NamedTuple):
    """A writer of each leaf's value."""

    write: Callable[[int], str]
    is_float: bool


def choose_result(
    model: FittedTree, dialect: Dialect, result: str, label: Any, output: int | None
) -> Result:
    """Check the arguments of `export_sql` that say what to compute."""
    require(result in _RESULTS, "result", result, f"one of {_RESULTS}")
    if result != "probability":
        require(label is None, "label", label, 'None unless result="probability"')
    if result == "leaf":
        return Result(str, is_float=False)
    if output is not None or model.n_outputs > 1:
        check_output(output, model.n_outputs)
    output = int(output or 0)
    if result == "prediction" and isinstance(model.task, Classification):
        labels = plain_classes(model.task.classes[output])
        write_class = cache(lambda position: _label(dialect, labels.item(position)))
        positions = model.node_classes[:, output].tolist()
        return Result(lambda n: write_class(positions[n]), labels.dtype.kind == "f")
    position = 0 if result == "prediction" else _class_position(model, output, label)
    values = model.nodes.value[:, output, position].tolist()
    return Result(lambda node: dialect.number(values[node]), is_float=True)


def _class_position(model: FittedTree, output: int, label: Any) -> int:
    if not isinstance(model.task, Classification):
        raise ValueError(f"A {model.task.name} tree has no class probabilities.")
    classes = model.task.classes[output]
    if label is None and len(classes) == 2:
        return 1
    matches = [position for position, known in enumerate(classes) if known == label]
    require(bool(matches), "label", label, f"one of the classes {classes}")
    return matches[0]


def _label(dialect: Dialect, label: bool | int | float | str) -> str:
    if isinstance(label, bool):
        return dialect.boolean(label)
    if isinstance(label, int):
        return dialect.integer(label)
    return dialect.number(label) if isinstance(label, float) else dialect.text(label)
