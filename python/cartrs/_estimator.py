"""What the classifier and the regressor share."""

from abc import abstractmethod
from copy import deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.tree import BaseDecisionTree
from sklearn.utils import Bunch, check_random_state

from cartrs import _core, _sklearn
from cartrs._growth import Growth, count_features, count_rows, limit, read_constraints
from cartrs._model import Model
from cartrs._schema import Schema, learn_schema
from cartrs._table import Matrix, table_shape
from cartrs._target import Target
from cartrs._weights import read_weights


class BaseTree(BaseDecisionTree):  # type: ignore[misc]
    """Overrides each of scikit-learn's methods that grows, prunes or predicts."""

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments untouched, as scikit-learn requires."""
        self.__dict__.update(item for item in arguments.items() if item[1] is not self)

    @abstractmethod
    def _read_target(
        self, y: Any, weights: NDArray[np.float64] | None, n_rows: int
    ) -> Target: ...

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True
    ) -> Self:
        """Grow the tree, and prune it if ``ccp_alpha`` is positive.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Numeric features, with NaN where a value is missing. Contiguous float32 and
            float64 arrays are read in place.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The class or the value of each row.
        sample_weight : array-like of shape (n_samples,), optional
            A weight of zero drops its row, and none may be negative.
        check_input : bool, default=True
            Accepted for scikit-learn's sake. The input is always checked.

        Returns
        -------
        self
            The estimator. If fitting fails, it keeps any earlier model.
        """
        return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any = None, **_: Any) -> Self:
        table, schema, target, growth = self._prepare(
            X, y, sample_weight, self.random_state
        )
        tree, had_missing, ranges = _core.grow(table, target, growth, self.n_jobs)
        if self.ccp_alpha > 0:
            tree = tree.pruned(self.ccp_alpha)
        self._adopt(
            Model(tree, target.criterion, target.classes, schema, had_missing, ranges)
        )
        self.max_features_ = growth.max_features
        return self

    def _prepare(
        self, X: Any, y: Any, sample_weight: Any, random_state: Any
    ) -> tuple[Matrix, Schema, Target, Growth]:
        _sklearn.validate_parameters(self)
        declared = getattr(self, "categorical_features", "from_dtype")
        table, schema = learn_schema(X, declared)
        n_rows, n_features = table_shape(table)
        target = self._read_target(y, read_weights(sample_weight, n_rows), n_rows)
        if target.weights is not None:
            n_rows = int(np.count_nonzero(target.weights))
        max_features = count_features(self.max_features, n_features)
        is_random = self.splitter == "random"
        draws = is_random or max_features < n_features
        growth = Growth(
            max_depth=limit(self.max_depth),
            min_samples_split=count_rows(self.min_samples_split, n_rows),
            min_samples_leaf=count_rows(self.min_samples_leaf, n_rows),
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
            min_impurity_decrease=self.min_impurity_decrease,
            max_leaf_nodes=limit(self.max_leaf_nodes),
            max_features=max_features,
            is_random=is_random,
            monotonic_cst=read_constraints(self.monotonic_cst),
            seed=_draw_seed(random_state) if draws else 0,
        )
        return table, schema, target, growth

    def _adopt(self, model: Model) -> None:
        """Set the fitted attributes. Nothing here can fail and leave half of them."""
        self.model_ = model
        self.n_features_in_ = model.n_features
        self.n_outputs_ = model.n_outputs
        self.is_categorical_ = model.schema.is_categorical
        if model.feature_names is None:
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = np.array(model.feature_names, dtype=object)

    def _fitted_model(self) -> Model:
        try:
            return self.model_
        except AttributeError:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' "
                "before using it."
            ) from None

    def cost_complexity_pruning_path(
        self, X: Any, y: Any, sample_weight: Any = None
    ) -> Bunch:
        """Find the values of ``ccp_alpha`` at which a tree grown on this data shrinks.

        The estimator itself is not changed.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        sklearn.utils.Bunch
            ``ccp_alphas``, which strictly increase from 0, and ``impurities``, the
            total weighted impurity of the leaves at each.
        """
        # A copy of the generator, so that the next fit grows this same tree.
        random_state = deepcopy(self.random_state)
        table, _, target, growth = self._prepare(X, y, sample_weight, random_state)
        tree, *_ = _core.grow(table, target, growth, self.n_jobs)
        alphas, impurities = tree.pruning_path()
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def predict(self, X: Any, check_input: bool = True) -> NDArray[Any]:
        """Predict each row's class or value.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Columns are matched by name, or by position if there are no names.
        check_input : bool, default=True
            Accepted for scikit-learn's sake. The input is always checked.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The likeliest class, or the value, of each row's leaf.
        """
        return self._fitted_model().predict(X, n_jobs=self.n_jobs)

    def apply(self, X: Any, check_input: bool = True) -> NDArray[np.intp]:
        """Find each row's leaf.

        Parameters
        ----------
        X, check_input
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Positions in the arrays of ``tree_``.
        """
        return self._fitted_model().apply(X, n_jobs=self.n_jobs)

    def decision_path(self, X: Any, check_input: bool = True) -> Any:
        """Mark the nodes that each row passes through.

        Parameters
        ----------
        X, check_input
            As for `predict`.

        Returns
        -------
        sparse matrix of shape (n_samples, n_nodes)
            In CSR format, with one where a row meets a node.
        """
        paths = self._fitted_model().decision_path(X, n_jobs=self.n_jobs)
        return _sklearn.as_configured(paths)

    def get_depth(self) -> int:
        """Return the most splits between the root and a leaf."""
        return self._fitted_model().depth

    def get_n_leaves(self) -> int:
        """Return the number of leaves."""
        return self._fitted_model().n_leaves

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of the total decrease in impurity."""
        return self._fitted_model().feature_importances

    @property
    def tree_(self) -> _sklearn.TreeView:
        """The nodes in pre-order, as a read-only scikit-learn ``Tree``."""
        return _sklearn.tree_view(self._fitted_model())

    def to_sklearn(self) -> Any:
        """Copy the tree to a stock estimator, for tools that look up the exact type.

        Returns
        -------
        sklearn.tree.BaseDecisionTree
            A fitted estimator of the class with the same name.

        Raises
        ------
        ValueError
            If it would predict differently, because float32 cannot make some cut.
        """
        return _sklearn.to_sklearn(self)


def _draw_seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**63, dtype=np.uint64))
