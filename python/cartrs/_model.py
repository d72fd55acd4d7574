"""A fitted tree with the names of its columns and classes. Needs no scikit-learn."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._schema import align
from cartrs._table import Matrix, read_table

_STATE_VERSION = 1


class Nodes(NamedTuple):
    """A tree's nodes in pre-order, as read-only arrays named as in scikit-learn."""

    children_left: NDArray[np.int64]
    children_right: NDArray[np.int64]
    feature: NDArray[np.int64]
    threshold: NDArray[np.float64]
    missing_go_to_left: NDArray[np.bool_]
    impurity: NDArray[np.float64]
    n_node_samples: NDArray[np.int64]
    weighted_n_node_samples: NDArray[np.float64]
    value: NDArray[np.float64]


class Model:
    """A fitted tree, as an estimator holds it in ``model_``.

    Attributes
    ----------
    criterion : str
        The impurity that the tree was grown by.
    classes : ndarray or None
        The sorted labels, or None for regression.
    feature_names : tuple of str or None
        The names of the fitted columns, if they had any.
    had_missing : ndarray of bool
        Whether each feature had missing values in training.
    """

    def __init__(
        self,
        tree: _core.Tree,
        criterion: str,
        classes: NDArray[Any] | None,
        feature_names: tuple[str, ...] | None,
        had_missing: NDArray[np.bool_],
    ) -> None:
        self._tree = tree
        self.criterion = criterion
        self.classes = classes
        self.feature_names = feature_names
        self.had_missing = had_missing

    @property
    def n_features(self) -> int:
        """The number of fitted columns."""
        return len(self.had_missing)

    @property
    def depth(self) -> int:
        """The most splits between the root and a leaf."""
        return self._tree.depth

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return self._tree.n_leaves

    @property
    def feature_importances(self) -> NDArray[np.float64]:
        """Each feature's share of the total decrease in impurity."""
        return self._tree.feature_importances()

    @cached_property
    def nodes(self) -> Nodes:
        """The nodes in pre-order, as read-only arrays named as in scikit-learn."""
        arrays = self._tree.arrays()
        for array in arrays.values():
            array.flags.writeable = False
        return Nodes(*(arrays[field] for field in Nodes._fields))

    def predict(self, X: Any, *, n_jobs: int | None = None) -> NDArray[Any]:
        """Predict each row's class or value.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows.
        n_jobs : int, optional
            The number of threads; by default, all that the process may use.

        Returns
        -------
        ndarray of shape (n_samples,)
            The likeliest class, or the mean, of each row's leaf.
        """
        table, classes = self._read(X), self.classes
        if classes is None:
            return self._tree.values(table, n_jobs)
        # The engine can write eight-byte labels itself, which saves a pass.
        if classes.itemsize == 8 and not classes.dtype.hasobject:
            words = self._tree.classify(table, classes.view(np.int64), n_jobs)
            return words.view(classes.dtype)
        codes = np.arange(len(classes), dtype=np.int64)
        return np.asarray(classes.take(self._tree.classify(table, codes, n_jobs)))

    def predict_proba(
        self, X: Any, *, n_jobs: int | None = None
    ) -> NDArray[np.float64]:
        """Predict each row's class probabilities.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows.
        n_jobs : int, optional
            The number of threads; by default, all that the process may use.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Each class's share of the weight in the row's leaf.
        """
        if self.classes is None:
            raise TypeError("A regression tree has no class probabilities.")
        return self._tree.values(self._read(X), n_jobs).reshape(-1, len(self.classes))

    def apply(self, X: Any, *, n_jobs: int | None = None) -> NDArray[np.intp]:
        """Find each row's leaf.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows.
        n_jobs : int, optional
            The number of threads; by default, all that the process may use.

        Returns
        -------
        ndarray of shape (n_samples,)
            Positions in `nodes`.
        """
        return self._tree.apply(self._read(X), n_jobs)

    def decision_path(self, X: Any, *, n_jobs: int | None = None) -> Any:
        """Mark the nodes that each row passes through.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows.
        n_jobs : int, optional
            The number of threads; by default, all that the process may use.

        Returns
        -------
        scipy.sparse.csr_array of shape (n_samples, n_nodes)
            One where a row meets a node.
        """
        from scipy.sparse import csr_array  # Slow to import, and needed only here.

        ends, nodes = self._tree.paths(self._read(X), n_jobs)
        shape = (len(ends) - 1, 2 * self.n_leaves - 1)
        return csr_array((np.ones(len(nodes), np.intp), nodes, ends), shape=shape)

    def _read(self, X: Any) -> Matrix:
        return align(read_table(X), self.feature_names, self.n_features)

    def __getstate__(self) -> dict[str, Any]:
        arrays = self._tree.arrays()
        del arrays["children_left"], arrays["children_right"]
        return {
            "version": _STATE_VERSION,
            "nodes": arrays,
            "gain_exponent": self._tree.gain_exponent,
            "criterion": self.criterion,
            "classes": self.classes,
            "feature_names": self.feature_names,
            "had_missing": self.had_missing,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != _STATE_VERSION:
            raise ValueError(
                f"This model was saved in format {state['version']}, and this cartrs "
                f"reads format {_STATE_VERSION}. Upgrade cartrs to open it."
            )
        self.criterion = state["criterion"]
        self.classes = state["classes"]
        self.feature_names = state["feature_names"]
        self.had_missing = state["had_missing"]
        arrays = {
            field: np.require(array, array.dtype.newbyteorder("="), "ALIGNED")
            for field, array in state["nodes"].items()
        }
        self._tree = _core.Tree(arrays, self.n_features, state["gain_exponent"])


def as_model(tree: Any) -> Model:
    """Get the model of a fitted cartrs estimator, or pass a model through."""
    if isinstance(tree, Model):
        return tree
    if not hasattr(type(tree), "_fitted_model"):
        kind = f"{type(tree).__module__}.{type(tree).__qualname__}"
        raise TypeError(f"Expected a fitted cartrs tree, but got a {kind}.")
    model: Model = tree._fitted_model()
    return model
