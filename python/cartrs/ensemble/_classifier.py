"""The classification forests."""

from collections.abc import Callable
from functools import partialmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn import ensemble
from sklearn.metrics import accuracy_score

from cartrs import _sklearn
from cartrs._estimator._classifier import Classifier
from cartrs._model._task import ByOutput, Target
from cartrs.ensemble._base import BaseForest
from cartrs.ensemble._docs import with_forest_docs
from cartrs.ensemble._model import ForestModel
from cartrs.ensemble._out_of_bag import OutOfBag
from cartrs.tree._classifier import DecisionTreeClassifier, ExtraTreeClassifier


class ForestClassifier(Classifier[ForestModel], BaseForest):
    """What the two classifiers share."""

    _parameter_constraints = _sklearn.forest_constraints(
        DecisionTreeClassifier._parameter_constraints
    )

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        bootstrap: bool = True,
        oob_score: bool | Callable[[Any, Any], float] = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
        warm_start: bool = False,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        max_samples: float | None = None,
        monotonic_cst: Any = None,
        feature_costs: Any = None,
        categorical_features: Any = "from_dtype",
        min_level_count: int | str = "auto",
        missing: str = "learn",
        max_surrogates: int = 5,
        priors: Any = None,
        loss_matrix: Any = None,
    ) -> None:
        self._store(locals())

    def predict_proba(self, X: Any) -> ByOutput:
        """Predict each row's class probabilities.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The mean of the trees' probabilities, in ``classes_`` order. With several
            outputs, a list of such arrays.
        """
        return self._fitted_model().predict_proba(X, n_jobs=self.n_jobs)

    @property
    def _balances_samples(self) -> bool:
        return bool(self.bootstrap and self.class_weight == "balanced_subsample")

    def _whole_class_weight(self) -> Any:
        if self.class_weight == "balanced_subsample":
            return None if self.bootstrap else "balanced"
        return self.class_weight

    def _check_target(self, target: Target) -> None:
        if self.oob_score and len(target.task.classes) > 1 and target.n_classes > 2:
            raise ValueError(
                "The type of target cannot be used to compute OOB estimates: with "
                "several outputs, each may have only two classes."
            )

    def _out_of_bag_attributes(self, found: OutOfBag, target: Target) -> dict[str, Any]:
        actual = target.by_output.T
        shares, predicted = found.values.transpose(0, 2, 1), found.classes
        if actual.shape[1] == 1:
            shares, predicted, actual = shares[..., 0], predicted[:, 0], actual[:, 0]
        measure = self.oob_score if callable(self.oob_score) else accuracy_score
        scored = (each[found.is_scored].astype(np.intp) for each in (actual, predicted))
        score = measure(*scored) if found.is_scored.any() else np.nan
        return {"oob_decision_function_": shares, "oob_score_": score}


@with_forest_docs
class RandomForestClassifier(ForestClassifier, ensemble.RandomForestClassifier):  # type: ignore[misc]
    """A random forest of exact classification trees.

    Parameters
    ----------
    criterion, priors, loss_matrix
        As for `DecisionTreeClassifier`. Priors and losses weigh each tree's sample, and
        the forest predicts the class that its mean probabilities make cheapest.
    class_weight : dict, list of dict, "balanced" or "balanced_subsample", optional
        A weight for each label, which multiplies ``sample_weight``; a list has a dict
        for each output. "balanced" weighs each class inversely to its total weight, and
        "balanced_subsample" does so within each tree's sample, after it is drawn.
    max_features : int, float, "sqrt", "log2" or None, default="sqrt"
        How many features each node draws at random: a count, a fraction, or a function
        of their number. Those that are constant in the node do not count.
    {parameters}

    Attributes
    ----------
    classes_, n_classes_
        As for `DecisionTreeClassifier`.
    oob_decision_function_ : ndarray of shape (n_samples, n_classes)
        With ``oob_score``, each training row's probabilities by the trees that never
        drew it, or NaN if there are none. Several outputs add a last axis.
    {attributes}

    Examples
    --------
    >>> from cartrs import RandomForestClassifier
    >>> X, y = [[1], [2], [3], [7], [8], [9]], list("aaabbb")
    >>> RandomForestClassifier(random_state=0).fit(X, y).predict([[0], [10]]).tolist()
    ['a', 'b']
    """

    __module__ = "cartrs"
    _tree_class = DecisionTreeClassifier


class ExtraTreesClassifier(ForestClassifier, ensemble.ExtraTreesClassifier):  # type: ignore[misc]
    """A forest of extremely randomised classification trees.

    Each node tries one random threshold for each feature that it draws, and the default
    is ``bootstrap=False``. The rest is as for `RandomForestClassifier`.
    """

    __module__ = "cartrs"
    _tree_class = ExtraTreeClassifier

    if not TYPE_CHECKING:  # Type checkers then see the same parameters, inherited.
        __init__ = partialmethod(ForestClassifier.__init__, bootstrap=False)
