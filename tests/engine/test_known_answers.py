"""Small inputs whose right answers can be worked out on paper."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from compare import assert_close, assert_same_tree
from problems import REGRESSION
from sparse_tables import with_index_type
from strategies import STRATEGIES, searching_by


@pytest.fixture(autouse=True, params=list(STRATEGIES))
def every_strategy(request):
    with searching_by(request.param):
        yield


def column(values):
    return np.array(values, np.float64).reshape(-1, 1)


def test_tiny_feature_values_are_told_apart():
    model = DecisionTreeClassifier().fit(column([2e-9, 3e-9, 7e-9, 8e-9]), [0, 0, 1, 1])
    assert model.get_n_leaves() == 2


def test_timestamps_are_told_apart():
    X = 1_700_000_000 + column([0, 10, 20, 30])
    model = DecisionTreeClassifier().fit(X, [0, 0, 1, 1])
    assert model.tree_.threshold[0] == 1_700_000_015


def test_prediction_does_not_narrow_to_float32():
    model = DecisionTreeClassifier().fit(column([4, 5]), [0, 1])
    assert model.predict(column([4.5, 4.5000001])).tolist() == [0, 1]


def test_an_offset_target_keeps_its_impurity():
    y = 1e8 + np.array([0, 0, 0, 0, 0, 1, 1, 1])
    model = DecisionTreeRegressor().fit(column(range(8)), y)
    assert_close(model.tree_.impurity, [15 / 64, 0, 0])


def test_a_constant_target_makes_one_pure_leaf():
    model = DecisionTreeRegressor().fit(column(range(10)), [1234.56] * 10)
    assert model.tree_.impurity.tolist() == [0]


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier, DecisionTreeRegressor])
@pytest.mark.parametrize("weights", [None, [0.3] * 12])
def test_rounding_does_not_break_a_tie(estimator, weights):
    model = estimator(max_depth=1).fit(column(range(12)), [1, *[0] * 10, 1], weights)
    assert model.tree_.threshold[0] == 0.5


def test_margins_too_small_for_a_float_still_break_a_tie():
    # Both columns isolate the first row by the same gap, in ranges of 3 and 2.
    X = np.array([[0, 0], [5e-324, 5e-324], [3, 2]])
    assert DecisionTreeClassifier().fit(X, [0, 1, 1]).tree_.feature[0] == 1


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_rounding_does_not_breach_a_weight_limit(estimator):
    model = estimator(min_weight_fraction_leaf=0.5)
    model.fit(column(range(6)), [0, 0, 0, 1, 1, 1], [0.1] * 6)
    assert model.get_n_leaves() == 2


def test_class_weights_find_labels_that_look_like_numbers():
    model = DecisionTreeClassifier(class_weight={"7": 1, "8": 3})
    model.fit(column([0, 0]), ["7", "8"])
    assert_close(model.predict_proba(column([0])), [[0.25, 0.75]])


def test_balanced_classes_count_a_weight_as_repeated_rows():
    model = DecisionTreeClassifier(class_weight="balanced")
    model.fit(column([0, 0]), [0, 1], [1, 3])
    assert_close(model.predict_proba(column([0])), [[0.5, 0.5]])


def test_a_label_of_zero_weight_stays_among_the_classes():
    model = DecisionTreeClassifier().fit(column(range(3)), ["a", "b", "c"], [1, 0, 1])
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.tree_.threshold.tolist() == [1, -2, -2]


def test_a_negative_weight_is_refused():
    with pytest.raises(ValueError, match=r"(?i)negative"):
        DecisionTreeClassifier().fit(column([0, 0, 0]), [0, 1, 2], [3, 2, -1])


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_an_array_of_constraints_is_left_unchanged(estimator):
    directions = np.array([1], np.int8)
    model = estimator(monotonic_cst=directions).fit(column(range(4)), [0, 0, 1, 1])
    assert directions.tolist() == [1]
    assert model.get_n_leaves() == 2


def test_a_sparse_table_with_64_bit_indices_gives_the_dense_tree():
    X, y = column([0, -2, 0, 3, 5]), [0, 1, 0, 1, 0]
    stored = with_index_type(sparse.csc_array(X), np.int64)
    model = DecisionTreeClassifier().fit(stored, y)
    assert_same_tree(model, DecisionTreeClassifier().fit(X, y))
    assert model.predict(stored).tolist() == y


@pytest.mark.parametrize(
    ("params", "weights", "value", "impurity"),
    [
        ({"criterion": "absolute_error"}, None, 3, 9 / 4),
        ({"criterion": "absolute_error"}, [0.1, 0.2, 0.15, 0.15], 3, 13 / 6),
        ({"criterion": "absolute_error"}, [1, 1, 2, 1], 4, 9 / 5),
        ({"criterion": "quantile"}, None, 3, 9 / 8),
        ({"criterion": "quantile", "quantile": 0.75}, None, 6, 17 / 16),
        ({"criterion": "quantile", "quantile": 0.1}, None, 1, 11 / 40),
        ({"criterion": "poisson"}, None, 3.75, 8.5 * np.log(2) - 3.75 * np.log(3.75)),
    ],
)
def test_value_and_impurity_of_a_leaf(params, weights, value, impurity):
    model = DecisionTreeRegressor(**params).fit(column([0] * 4), [1, 2, 4, 8], weights)
    assert_close(model.tree_.value, [[[value]]])
    assert_close(model.tree_.impurity, [impurity])


def test_no_poisson_leaf_has_a_rate_of_zero():
    model = DecisionTreeRegressor(criterion="poisson")
    model.fit(column(range(4)), [0, 0, 3, 5])
    assert_close(model.predict(column(range(4))), [1, 1, 1, 5])


@pytest.mark.parametrize(
    ("y", "weights"),
    [([2, -1], None), ([0, 0], None), ([0, 1], [1, 0]), ([[1, 0], [2, 0]], None)],
)
def test_poisson_refuses_targets_without_a_positive_rate(y, weights):
    with pytest.raises(ValueError, match=r"(?i)poisson"):
        DecisionTreeRegressor(criterion="poisson").fit(column([0, 1]), y, weights)


def test_class_weights_multiply_across_outputs():
    model = DecisionTreeClassifier(class_weight=[{1: 2}, {0: 3, 2: 5}])
    model.fit(column([0] * 3), [[0, 0], [1, 1], [1, 2]])
    assert_close(model.tree_.value * 15, [[[3, 12, 0], [3, 2, 10]]])


@pytest.mark.parametrize("criterion", REGRESSION)
@pytest.mark.parametrize("y", [[1e-323, 5e-324], [1e15 + 1, 1e15]])
def test_a_constraint_sees_a_slight_step_the_wrong_way(criterion, y):
    model = DecisionTreeRegressor(criterion=criterion, monotonic_cst=[1])
    assert model.fit(column([0, 1]), y).get_n_leaves() == 1


def test_a_value_is_clipped_to_the_bound_that_a_constraint_sets():
    # The root's children have means 2 and 5, so no leaf on the left may exceed 3.5.
    X = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    model = DecisionTreeRegressor(monotonic_cst=[1, 0]).fit(X, [0, 4, 5, 5])
    assert_close(model.predict(X), [0, 3.5, 5, 5])


def test_tied_branches_leave_the_pruning_path_together():
    model = DecisionTreeRegressor()
    path = model.cost_complexity_pruning_path(column(range(4)), [0, 1, 10, 11])
    assert_close(path.ccp_alphas, [0, 1 / 8, 25])
    assert_close(path.impurities, [0, 1 / 4, 101 / 4])


@pytest.mark.parametrize(("least_gain", "n_leaves"), [(0.0, 4), (5e-324, 1)])
def test_xor_is_learned_unless_a_gain_is_required(least_gain, n_leaves):
    X = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    model = DecisionTreeClassifier(min_impurity_decrease=least_gain)
    assert model.fit(X, [0, 1, 1, 0]).get_n_leaves() == n_leaves


def test_levels_are_matched_by_label():
    def trees(names):
        return pd.DataFrame({"tree": pd.Categorical(names)})

    model = DecisionTreeRegressor().fit(trees(["ash", "elm", "oak"]), [1, 2, 3])
    assert model.predict(trees(["elm", "oak"])).tolist() == [2, 3]
