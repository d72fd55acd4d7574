"""Raising a constrained feature never moves a prediction the wrong way."""

from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from budget import combinations, examples
from large_problems import SINGLE_NUMBER_TARGETS, large_problem
from problem_options import moderate_problems, with_levels, with_surrogates
from problems import seeded_problems
from strategies import STRATEGIES, searching_by


def heights_along(model, rows, feature):
    """Each row's prediction in every interval that the feature is cut into."""
    asked = map(model.model_.questions, range(model.tree_.node_count))
    cuts = [q.threshold for q in chain.from_iterable(asked) if q.feature == feature]
    values = np.unique([*cuts, np.inf])
    X = np.repeat(rows.astype(np.float64), len(values), axis=0)
    X[:, feature] = np.tile(values, len(rows))
    is_classifier = hasattr(model, "classes_")
    heights = model.predict_proba(X)[:, -1] if is_classifier else model.predict(X)
    return heights.reshape(len(rows), -1)


def assert_monotone(model, rows):
    for feature in np.flatnonzero(model.monotonic_cst):
        heights = heights_along(model, rows, feature)
        rising = heights[:, :: model.monotonic_cst[feature]]
        # No tolerance: clipping must absorb whatever rounding let through.
        assert (rising[:, :-1] <= rising[:, 1:]).all()


@given(seeded_problems(variants=["monotonic"]), st.sampled_from(list(STRATEGIES)))
def test_small_trees(problem, strategy):
    with searching_by(strategy):
        assert_monotone(problem.fit(), problem.X)


constrained = moderate_problems(variants=["monotonic"])


@examples(60)
@given(with_levels(constrained) | with_surrogates(constrained))
def test_small_trees_with_levels_or_surrogates(problem):
    assert_monotone(problem.fit(), problem.X)


@pytest.mark.parametrize(
    ("target", "splitter"), combinations(SINGLE_NUMBER_TARGETS, ["best", "random"])
)
def test_large_trees(target, splitter):
    problem = large_problem("missing_and_infinite", target).with_params(
        monotonic_cst=[1, -1, 0, 1], splitter=splitter, random_state=0, max_depth=10
    )
    model = problem.fit()
    assert model.get_n_leaves() > 10
    assert_monotone(model, problem.X[:300])
