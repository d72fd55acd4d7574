"""A fitted tree with the names of its columns and classes. Needs no scikit-learn."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cartrs import _core
from cartrs._schema import Schema
from cartrs._table import Matrix

Probabilities = NDArray[np.float64] | list[NDArray[np.float64]]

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
    classes : tuple of ndarray, or None
        Each output's sorted labels, or None for regression.
    schema : Schema
        The fitted columns: their names, kinds and levels.
    had_missing : ndarray of bool
        Whether each feature had missing values in training.
    feature_ranges : ndarray of float
        Each feature's finite range in training.
    """

    def __init__(
        self,
        tree: _core.Tree,
        criterion: str,
        classes: tuple[NDArray[Any], ...] | None,
        schema: Schema,
        had_missing: NDArray[np.bool_],
        feature_ranges: NDArray[np.float64],
    ) -> None:
        self._tree = tree
        self.criterion = criterion
        self.classes = classes
        self.schema = schema
        self.had_missing = had_missing
        self.feature_ranges = feature_ranges

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The names of the fitted columns, if they had any."""
        return self.schema.names

    @property
    def n_features(self) -> int:
        """The number of fitted columns."""
        return len(self.had_missing)

    @property
    def n_outputs(self) -> int:
        """The number of targets that the tree predicts."""
        return self._tree.n_outputs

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

    @property
    def needs_float64(self) -> NDArray[np.bool_]:
        """Whether rounding to float32 would move a training row across each split."""
        return self._tree.arrays()["needs_float64"]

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
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            The rows.
        n_jobs : int, optional
            The number of threads; by default, all that the process may use.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The likeliest class, or the value, of each row's leaf.
        """
        table = self._read(X)
        if self.classes is None:
            values = self._tree.values(table, n_jobs)
            return values if self.n_outputs == 1 else values.reshape(-1, self.n_outputs)
        first, *others = self.classes
        # The engine can write eight-byte labels itself, which saves a pass.
        if not others and first.itemsize == 8 and not first.dtype.hasobject:
            words = self._tree.classify(table, first.view(np.int64), n_jobs)
            return words.view(first.dtype)
        positions = np.arange(max(map(len, self.classes)), dtype=np.int64)
        codes = self._tree.classify(table, positions, n_jobs).reshape(
            -1, self.n_outputs
        )
        outputs = list(map(np.take, self.classes, codes.T))
        return np.column_stack(outputs) if others else np.asarray(outputs[0])

    def predict_proba(self, X: Any, *, n_jobs: int | None = None) -> Probabilities:
        """Predict each row's class probabilities.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            The rows.
        n_jobs : int, optional
            The number of threads; by default, all that the process may use.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Each class's share of the weight in the row's leaf. With several outputs, a
            list of such arrays.
        """
        if self.classes is None:
            raise TypeError("A regression tree has no class probabilities.")
        sizes = list(map(len, self.classes))
        shares = self._tree.values(self._read(X), n_jobs)
        shares = shares.reshape(-1, len(sizes), max(sizes))
        outputs = [shares[:, output, :size] for output, size in enumerate(sizes)]
        return outputs if len(outputs) > 1 else outputs[0]

    def apply(self, X: Any, *, n_jobs: int | None = None) -> NDArray[np.intp]:
        """Find each row's leaf.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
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
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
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

    def relabelled(self, classes: Sequence[ArrayLike]) -> "Model":
        """Copy the model, with other labels for its classes.

        Parameters
        ----------
        classes : sequence of array-like
            For each output, a label to replace each of the present ones.

        Returns
        -------
        Model
            The same tree, predicting the new labels.
        """
        labels = tuple(np.array(output) for output in classes)
        given = [output.shape for output in labels]
        expected = [output.shape for output in self.classes or ()]
        if given != expected:
            raise ValueError(f"Expected labels of shapes {expected}, but got {given}.")
        return Model(
            self._tree,
            self.criterion,
            labels or None,
            self.schema,
            self.had_missing,
            self.feature_ranges,
        )

    def _read(self, X: Any) -> Matrix:
        return self.schema.read(X)

    def __getstate__(self) -> dict[str, Any]:
        arrays = self._tree.arrays()
        del arrays["children_left"], arrays["children_right"]
        return {
            "version": _STATE_VERSION,
            "nodes": arrays,
            "gain_exponent": self._tree.gain_exponent,
            "criterion": self.criterion,
            "classes": self.classes,
            "schema": self.schema.to_state(),
            "had_missing": self.had_missing,
            "feature_ranges": self.feature_ranges,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != _STATE_VERSION:
            raise ValueError(
                f"This model was saved in format {state['version']}, and this cartrs "
                f"reads format {_STATE_VERSION}. Upgrade cartrs to open it."
            )
        self.criterion = state["criterion"]
        self.classes = state["classes"]
        self.schema = Schema.from_state(state["schema"])
        self.had_missing = state["had_missing"]
        self.feature_ranges = state["feature_ranges"]
        arrays = {
            field: np.require(array, array.dtype.newbyteorder("="), ["A"])
            for field, array in state["nodes"].items()
        }
        self._tree = _core.Tree(arrays, self.n_features, state["gain_exponent"])
