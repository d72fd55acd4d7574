"""Answers the private names by which scikit-learn's tests read levels and weights.

Without them, those tests would stop before they reached what they check.
"""

import numpy as np

from cartrs.ensemble._base import BaseForest
from cartrs.tree._base import BaseTree


class TreeWithLevels:
    def __init__(self, tree, model):
        # Absent before scikit-learn 1.10, whose tests name no categorical features.
        from sklearn.tree._utils import SPLIT_CATEGORICAL_BITSET, SPLIT_NUMERIC

        self._tree = tree
        self._n_categories = np.array([n or -1 for n in model.schema.n_levels])
        on_levels = np.isnan(tree.threshold)
        self.split_kind = np.where(on_levels, SPLIT_CATEGORICAL_BITSET, SPLIT_NUMERIC)
        goes_left = np.zeros((tree.node_count, max(model.schema.n_levels)), bool)
        for node in np.flatnonzero(on_levels):
            goes_left[node, model.questions(node)[0].left_levels] = True
        self._left_cat_bitset = np.packbits(goes_left, axis=1, bitorder="little")

    def __getattr__(self, name):
        return getattr(self._tree, name)


def _tree(estimator, _get=BaseTree.tree_.fget):
    tree, model = _get(estimator), estimator.model_
    return TreeWithLevels(tree, model) if model.schema.n_levels else tree


def _positions_for_levels(estimator, X, reset):
    schema = estimator.model_.schema
    table, features = schema.read(X), range(estimator.n_features_in_)
    positions = np.column_stack([schema.column_values(table, f) for f in features])
    # A model keeps no levels of a column that no split asks about.
    for feature in np.flatnonzero(estimator.is_categorical_):
        if not schema.n_levels[feature]:
            values = np.asarray(X[:, feature], float)
            _, ranks = np.unique(values, return_inverse=True)
            positions[:, feature] = np.where(np.isnan(values), np.nan, ranks)
    return positions


def _class_weights(forest, y, sample_weight):
    target, _ = forest._read_target(y, sample_weight.astype(float), len(y))
    by_class = target.task.class_weights
    return y, by_class and by_class[0][target.values]


def _sampling(field):
    return property(lambda forest: getattr(forest._batches[-1].sampling, field))


def lend_private_names():
    BaseForest._sample_weight = _sampling("weights")
    BaseForest._n_samples_bootstrap = _sampling("n_draws")
    BaseForest._validate_y_class_weight = _class_weights
    BaseTree.tree_ = property(_tree)
    BaseTree._preprocess_X = _positions_for_levels
