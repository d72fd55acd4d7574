"""What is drawn for each cell and each row: a value, a probability or a class."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs._data._targets import read_labels, read_numbers
from cartrs._model._classification import Classification
from cartrs._model._exposure import as_rates, require_poisson
from cartrs.export._arguments import check_output
from cartrs.export._subject import AnyModel, choose_target, find_classes
from cartrs.export._surface._labelling import shortened
from cartrs.export._wording._names import (
    class_labels,
    named_outcome,
    one_line,
    target_name,
)


class Output(NamedTuple):
    """The output to draw. Regression has no `class_names`."""

    position: int
    class_names: list[str]
    target_class: int | None


class Response(NamedTuple):
    """That output's prediction in each cell."""

    output: Output
    title: str
    heights: NDArray[np.float64]  # values, or the probabilities that `title` names
    probabilities: NDArray[np.float64]  # a column for each class
    predicted: NDArray[np.intp] | None

    @property
    def shows_classes(self) -> bool:
        """Whether cells take the colour of a class, and not of their height."""
        return self.predicted is not None and self.output.target_class is None


def choose_output(
    model: AnyModel,
    output: int,
    class_names: Collection[object] | None,
    target_class: object,
) -> Output:
    """Check the arguments of the same names."""
    check_output(output, model.n_outputs)
    names = class_labels(model, class_names)
    target = choose_target(model, target_class, output)
    return Output(output, list(map(one_line, names[output])) if names else [], target)


def read_response(
    model: AnyModel,
    by_output: NDArray[np.float64],
    classes: NDArray[np.int64] | None,
    output: Output,
) -> Response:
    """Pick what to draw from each cell's values and classes for every output."""
    position, class_names, target = output
    values = by_output[:, position]
    probabilities = values[:, : len(class_names)]
    suffix = f" (output {position})" if model.n_outputs > 1 else ""
    if classes is None:
        title = f"Prediction{suffix}"
        if name := target_name(model, position):
            title = f"Predicted {shortened(name)}"
        return Response(output, title, values[:, 0], probabilities, None)

    predicted = classes[:, position]
    if target is None:
        name, heights = "the predicted class", values[range(len(values)), predicted]
    else:
        name = shortened(named_outcome(model, class_names[target], position))
        heights = values[:, target]
    title = f"Probability of {name}{suffix}"
    return Response(output, title, heights, probabilities, predicted)


def read_targets(
    model: AnyModel, y: Any, exposure: Any, n_rows: int, output: int
) -> NDArray[Any]:
    """Read one output of `y`: its values, its rates, or positions among classes."""
    labels, outputs = (
        ((), read_numbers(y, n_rows))
        if not isinstance(model.task, Classification)
        else read_labels(y, n_rows)
    )
    if len(outputs) != model.n_outputs:
        raise ValueError(
            f"y has {len(outputs)} outputs, but the tree has {model.n_outputs}."
        )
    if exposure is not None or model.task.has_exposure:
        require_poisson(model.task.criterion)
        rates = as_rates(model.task.read(y, None, n_rows), exposure)
        assert rates.weights is not None
        return np.where(rates.weights > 0, rates.by_output[output], np.nan)
    if not labels:
        return np.asarray(outputs[output])
    positions = np.array(find_classes(model, labels[output], "y", output))
    return np.asarray(positions[outputs[output]])
