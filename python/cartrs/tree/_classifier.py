"""The classification trees."""

from functools import partialmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn import tree

from cartrs import _sklearn
from cartrs._estimator._classifier import Classifier
from cartrs._estimator._docs import with_shared_docs
from cartrs._model._task import ByOutput
from cartrs.tree._base import BaseTree
from cartrs.tree._model import Model

_CRITERIA = {"gini", "entropy", "log_loss"}


@with_shared_docs
class DecisionTreeClassifier(Classifier[Model], BaseTree, tree.DecisionTreeClassifier):  # type: ignore[misc]
    """An exact CART classification tree.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss"}, default="gini"
        The impurity that splits reduce. The last two both mean entropy, in bits.
    class_weight : dict, list of dict or "balanced", optional
        A weight for each label, which multiplies ``sample_weight``; a list has a dict
        for each output. "balanced" weighs each class inversely to its total weight.
    priors : array-like or dict, optional
        Each class's share of the population, in ``classes_`` order or keyed by label,
        if that is not its share of the rows. It cannot be given with ``class_weight``.
    loss_matrix : array-like or dict of dicts, optional
        ``loss_matrix[true][predicted]`` is the cost of that mistake. It steers the
        splits and the predicted class, and not the probabilities.
    {parameters}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels. With several outputs, a list of such arrays.
    n_classes_ : int
        The number of classes. With several outputs, an array of them.
    {attributes}

    Examples
    --------
    >>> from cartrs import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit([[1], [2], [8], [9]], list("aabb"))
    >>> tree.predict([[4], [6]]).tolist()
    ['a', 'b']
    """

    __module__ = "cartrs"
    _parameter_constraints = _sklearn.constraints(
        tree.DecisionTreeClassifier, _CRITERIA
    )

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: int | np.random.RandomState | None = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: Any = None,
        ccp_alpha: float | str = 0.0,
        monotonic_cst: Any = None,
        feature_costs: Any = None,
        categorical_features: Any = "from_dtype",
        min_level_count: int | str = "auto",
        missing: str = "learn",
        max_surrogates: int = 5,
        shrinkage: float | str = 0.0,
        cv: Any = 10,
        prune_on: str = "impurity",
        priors: Any = None,
        loss_matrix: Any = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._store(locals())

    def predict_proba(self, X: Any, check_input: bool = True) -> ByOutput:
        """Predict each row's class probabilities.

        Parameters
        ----------
        X, check_input
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Each class's share of the weight in the row's leaf, in ``classes_`` order.
            With several outputs, a list of such arrays.
        """
        return self._fitted_model().predict_proba(X, n_jobs=self.n_jobs)


class ExtraTreeClassifier(DecisionTreeClassifier, tree.ExtraTreeClassifier):  # type: ignore[misc]
    """An extremely randomised classification tree, for use in ensembles.

    It is a `DecisionTreeClassifier` whose defaults are ``splitter="random"`` and
    ``max_features="sqrt"``. Its parameters and attributes are otherwise the same,
    but its only other splitter is "best".
    """

    __module__ = "cartrs"
    _parameter_constraints = _sklearn.constraints(
        tree.DecisionTreeClassifier, _CRITERIA, {"best", "random"}
    )

    if not TYPE_CHECKING:  # Type checkers then see the same parameters, inherited.
        __init__ = partialmethod(
            DecisionTreeClassifier.__init__, splitter="random", max_features="sqrt"
        )
