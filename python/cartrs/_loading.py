"""The public `load`, which opens a saved tree or forest."""

import os

import cartrs
from cartrs._model import _storage
from cartrs._model._tree import FittedTree
from cartrs.tree._model import Model


def load(path: str | os.PathLike[str]) -> "Model | cartrs.ForestModel":
    """Read a model that ``save`` wrote, in this release of cartrs or an earlier one.

    The file is data only, and every field is checked. Neither loading nor predicting
    imports scikit-learn.

    Parameters
    ----------
    path : str or path-like
        A tree's or a forest's file, of at most 4 GiB. Its content tells which.

    Returns
    -------
    Model or ForestModel
        The saved estimator's ``model_``. Given columns with names, it needs only those
        that it asks about.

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
    model = _storage.load(path)
    # The package imports ForestModel on first use, so a tree does not wait for it.
    return (Model if isinstance(model, FittedTree) else cartrs.ForestModel)._of(model)
