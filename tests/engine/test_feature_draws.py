"""Under `max_features`, a node draws again only if all that it drew is constant."""

import numpy as np
import pytest
from scipy import sparse

from cartrs import DecisionTreeClassifier
from strategies import STRATEGIES, searching_by

y = np.arange(12) // 6
LONE_ROW = np.arange(12) == 0


def roots(columns, strategy, form, **limits):
    X = form(np.column_stack(columns).astype(float))
    trees = [
        DecisionTreeClassifier(max_features=1, random_state=seed, **limits)
        for seed in range(40)
    ]
    with searching_by(strategy):
        return {tree.fit(X, y).tree_.feature[0] for tree in trees}


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("strategy", STRATEGIES)
class TestDraws:
    def test_constant_features_are_passed_over(self, strategy, form):
        constants = [np.full(12, value) for value in (0, 7, np.nan)]
        assert roots([*constants, y], strategy, form) == {3}

    def test_a_feature_whose_cuts_are_all_refused_makes_a_leaf(self, strategy, form):
        assert roots([LONE_ROW, y], strategy, form, min_samples_leaf=2) == {-2, 1}
