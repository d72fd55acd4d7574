"""What the expression gives at each leaf."""

from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple

from cartrs._model._classification import Classification
from cartrs._model._fitted import FittedModel
from cartrs._model._tree import FittedTree
from cartrs.export._arguments import check_output, require
from cartrs.export._portable import plain_classes
from cartrs.export._sql._dialect import Dialect

_RESULTS = ("prediction", "probability", "leaf")


class Result(NamedTuple):
    """What to compute. A value is the one at `position` among those of the `output`."""

    kind: Literal["leaf", "class", "value"]
    output: int = 0
    position: int = 0

    def is_float(self, model: FittedModel) -> bool:
        if self.kind == "class":
            return model.task.classes[self.output].dtype.kind == "f"
        return self.kind == "value"

    def class_writer(
        self, model: FittedModel, dialect: Dialect
    ) -> Callable[[int], str]:
        """Make a writer of the label at each position."""
        labels = plain_classes(model.task.classes[self.output])
        return cache(lambda position: _label(dialect, labels.item(position)))

    def leaf_writer(self, tree: FittedTree, dialect: Dialect) -> Callable[[int], str]:
        """Make a writer of a lone tree's result at each leaf."""
        if self.kind == "leaf":
            return str
        if self.kind == "class":
            write_class = self.class_writer(tree, dialect)
            positions = tree.node_classes[:, self.output].tolist()
            return lambda node: write_class(positions[node])
        values = tree.nodes.value[:, self.output, self.position].tolist()
        return lambda node: dialect.number(values[node])


def choose_result(
    model: FittedModel, result: str, label: Any, output: int | None
) -> Result:
    """Check the arguments of `export_sql` that say what to compute."""
    require(result in _RESULTS, "result", result, f"one of {_RESULTS}")
    if result != "probability":
        require(label is None, "label", label, 'None unless result="probability"')
    if result == "leaf":
        return Result("leaf")
    if output is not None or model.n_outputs > 1:
        check_output(output, model.n_outputs)
    output = int(output or 0)
    if result == "prediction" and isinstance(model.task, Classification):
        return Result("class", output)
    position = 0 if result == "prediction" else _class_position(model, output, label)
    return Result("value", output, position)


def _class_position(model: FittedModel, output: int, label: Any) -> int:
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
