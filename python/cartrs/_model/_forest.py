"""A fitted forest with its schema and task: all that exports and storage read."""

from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cartrs import _core
from cartrs._data._matrix import as_floats
from cartrs._data._weights import Weights
from cartrs._model._fitted import FittedModel
from cartrs._model._tree import FittedTree
from cartrs._model._trimming import trim


class KeptTargets(NamedTuple):
    """What one tree keeps of its training rows, for quantiles."""

    # The rows of leaf i, counted from the left, are rows[starts[i] : starts[i + 1]].
    starts: NDArray[np.uint32]
    rows: NDArray[np.uint32]
    # Trees that were fitted together share these. The outputs lie end to end.
    targets: NDArray[np.float64]
    weights: Weights | None


@dataclass(frozen=True, eq=False, repr=False)
class FittedForest(FittedModel):
    """The engine's forest. `cartrs.ForestModel` describes the fields."""

    _forest: _core.Forest
    _: KW_ONLY
    n_rows: int
    kept_targets: tuple[KeptTargets, ...] | None = None

    @property
    def _engine(self) -> _core.Forest:
        return self._forest

    @property
    def n_trees(self) -> int:
        """The number of trees."""
        return len(self._forest)

    @property
    def n_leaves(self) -> int:
        """The number of leaves in all the trees."""
        return (self._forest.n_nodes + self.n_trees) // 2

    @property
    def loss_matrix(self) -> NDArray[np.float64] | None:
        """The cost of each prediction (columns) for each true class (rows), if set."""
        return self._untrimmed_tree(-1).loss_matrix

    def _untrimmed_tree(self, position: int) -> FittedTree:
        """Give a tree that reads the same tables as the forest."""
        shared = {each.name: getattr(self, each.name) for each in fields(FittedModel)}
        return FittedTree(self._forest[position], **shared)

    def apply(self, X: Any, *, n_jobs: int | None = None) -> NDArray[np.intp]:
        """Find each row's leaf in each tree.

        Parameters
        ----------
        X, n_jobs
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_trees)
            Positions among each tree's nodes.
        """
        leaves = self._forest.apply(self._read(X, n_jobs), n_jobs)
        return leaves.reshape(-1, self.n_trees)

    def decision_path(
        self, X: Any, *, n_jobs: int | None = None
    ) -> tuple[Any, NDArray[np.intp]]:
        """Mark the nodes that each row passes through, in every tree.

        Parameters
        ----------
        X, n_jobs
            As for `predict`.

        Returns
        -------
        marks : scipy.sparse.csr_array of shape (n_samples, n_nodes)
            One where a row meets a node. The trees' nodes lie end to end.
        starts : ndarray of shape (n_trees + 1,)
            The column at which each tree starts, and then the number of nodes.
        """
        from scipy.sparse import hstack  # Slow to import, and needed only here.

        table = self._read(X, n_jobs)
        trees = map(self._untrimmed_tree, range(self.n_trees))
        marks = [tree._mark_paths(table, n_jobs) for tree in trees]
        return hstack(marks, "csr"), np.cumsum([0, *(each.shape[1] for each in marks)])

    def predict_quantiles(
        self, X: Any, quantiles: ArrayLike, *, n_jobs: int | None = None
    ) -> NDArray[np.float64]:
        """Predict quantiles of each row's target, as Meinshausen's forest does.

        Each tree spreads an equal weight over its training rows in the row's leaf. A
        quantile is the least target with that share of the weight at or below it.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            The rows.
        quantiles : float or array-like of shape (n_quantiles,)
            From 0 to 1, in any order.
        n_jobs : int, optional
            The number of threads; by default, all that the process may use.

        Returns
        -------
        ndarray of shape (n_samples, n_quantiles)
            With several outputs, of shape (n_samples, n_outputs, n_quantiles).

        Raises
        ------
        ValueError
            Unless this is a regressor that was fitted with ``keep_targets=True``.
        """
        if self.kept_targets is None:
            raise ValueError(
                "Quantiles need the training targets, which this forest did not keep. "
                "Fit a regressor with keep_targets=True."
            )
        wanted = np.atleast_1d(as_floats(quantiles, "quantiles"))
        if wanted.ndim > 1:
            raise ValueError(f"quantiles must be a list, but has shape {wanted.shape}.")
        table = self._read(X, n_jobs)
        found = self._forest.quantiles(
            self.kept_targets, table, wanted.tolist(), n_jobs
        )
        by_output = (self.n_outputs,) if self.n_outputs > 1 else ()
        return found.reshape(-1, *by_output, len(wanted))

    def _trimmed(self) -> Self:
        forest, schema, ranges = trim(self._forest, self.schema, self.feature_ranges)
        return replace(self, _forest=forest, schema=schema, feature_ranges=ranges)
