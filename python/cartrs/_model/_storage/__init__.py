"""Saving and loading. A JSON file and a pickle hold the same versioned state."""

import os

from cartrs._model._storage._classes import write_classes
from cartrs._model._storage._files import read_file, replace_file
from cartrs._model._storage._json import from_json, to_json
from cartrs._model._storage._state import from_state, to_state
from cartrs._model._tree import Model

__all__ = ["from_state", "load", "save", "to_state"]


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model as JSON. If that fails, any file at ``path`` stays as it was."""
    path = os.fspath(path)
    state = to_state(model)
    if model.classes is not None:
        state["classes"] = list(map(write_classes, model.classes))
    try:
        replace_file(path, to_json(state))
    except ValueError as error:
        raise ValueError(f"Cannot save {path}: {error}") from None


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that ``save`` wrote, in this release of cartrs or an earlier one.

    The file is data only, and every field is checked. Neither loading nor predicting
    imports scikit-learn.

    Parameters
    ----------
    path : str or path-like
        A JSON file of at most 4 GiB.

    Returns
    -------
    Model
        The saved estimator's ``model_``, which predicts, explains, prunes and exports.

    Raises
    ------
    ValueError
        If the file is not a model, is damaged, is too large, or is in a newer format.
    OSError
        If it cannot be read.

    Examples
    --------
    >>> import tempfile
    >>> from cartrs import DecisionTreeClassifier, load
    >>> tree = DecisionTreeClassifier().fit([[1], [9]], ["low", "high"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tree.save(f"{folder}/tree.json")
    ...     model = load(f"{folder}/tree.json")
    >>> model.predict([[2], [8]]).tolist()
    ['low', 'high']
    """
    path = os.fspath(path)
    try:
        return from_state(from_json(read_file(path)))
    except ValueError as error:
        raise ValueError(f"Cannot load {path}: {error}") from None
