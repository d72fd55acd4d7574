"""A fitted estimator as the scikit-learn class that it stands in for."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from cartrs._model._survival import refuse_survival
from cartrs._model._tree import FittedTree
from cartrs._sklearn._trees import convert_model, foreign_split

_FITTED_ATTRIBUTES = (
    "classes_",
    "feature_names_in_",
    "max_features_",
    "n_classes_",
    "n_features_in_",
    "n_outputs_",
    "oob_decision_function_",
    "oob_prediction_",
    "oob_score_",
)


def to_sklearn(estimator: Any) -> Any:
    """Copy the parameters, the fitted attributes and the tree to a stock estimator."""
    model = estimator._fitted_model()
    refuse_survival(model.task, "to_sklearn", "scikit-learn has no such tree.")
    _require_same_rules(model)
    _require_float32_cuts(model)
    stock = _stock_copy(estimator)
    if stock.splitter != "random":  # The only other that scikit-learn has.
        stock.splitter = "best"
    stock.tree_ = convert_model(model, "to_sklearn")
    return stock


@dataclass(frozen=True)
class _Samples:
    """Draws a stock forest's ``estimators_samples_``, with cartrs's random stream."""

    draw: Callable[[], Any]

    def __call__(self) -> Any:
        return self.draw()

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # The pickle must open without cartrs, and tell nothing of the training rows.
        # What it holds instead raises an AttributeError when it is called.
        return partial, (getattr, None, "estimators_samples_, once it is unpickled")


def forest_to_sklearn(forest: Any, list_samples: Callable[[], Any]) -> Any:
    """Do the same for a forest, and for each of its trees."""
    if forest._fitted_model().loss_matrix is not None:
        raise ValueError(
            "scikit-learn would predict differently, because it has no loss_matrix."
        )
    stock = _stock_copy(forest)
    stock.estimator_ = stock.estimator
    stock._get_estimators_indices = _Samples(list_samples)
    stock.estimators_ = list(map(to_sklearn, forest.estimators_))
    for tree in stock.estimators_:  # The forest hands them arrays.
        vars(tree).pop("feature_names_in_", None)
    return stock


def _stock_copy(estimator: Any) -> Any:
    homes = ("sklearn.tree", "sklearn.ensemble")
    bases = type(estimator).__mro__
    stock = next(base for base in bases if base.__module__.startswith(homes))()
    for name in (*stock.get_params(), *_FITTED_ATTRIBUTES):
        if hasattr(estimator, name):
            setattr(stock, name, deepcopy(getattr(estimator, name)))
    stock.ccp_alpha, stock.is_categorical_ = estimator.model_.ccp_alpha, None
    return stock


def _require_same_rules(model: FittedTree) -> None:
    obstacle = foreign_split(model)
    is_leaf = model.nodes.feature < 0
    if model.loss_matrix is not None and not np.array_equal(
        model.node_classes[is_leaf], model.nodes.value[is_leaf].argmax(axis=2)
    ):
        obstacle = "leaves whose class was set by loss_matrix"
    if obstacle is not None:
        raise ValueError(
            f"scikit-learn would predict differently, because this tree has {obstacle}."
        )


def _require_float32_cuts(model: FittedTree) -> None:
    too_fine = np.flatnonzero(model.needs_float64)
    if len(too_fine) == 0:
        return
    node = too_fine[0]
    feature, threshold = model.nodes.feature[node], model.nodes.threshold[node]
    column = repr(model.feature_names[feature]) if model.feature_names else feature
    raise ValueError(
        "scikit-learn would predict differently, because it rounds X to float32. That "
        f"moves training rows across {len(too_fine)} of this tree's cuts, first at "
        f"node {node}: column {column} <= {threshold}. Fit on X.astype('float32'), or "
        "centre the column if it has a large offset."
    )
