"""Bad input raises an ordinary error that names its cause, and loses nothing."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor

X = np.array([[1.0, 5], [2, 6], [3, 7], [4, 8]])
y = np.array([0, 0, 1, 1])

each_estimator = pytest.mark.parametrize(
    "Tree", [DecisionTreeClassifier, DecisionTreeRegressor]
)

BAD_TABLES = [
    (X[:, 0], ValueError, "Expected 2D array, got 1D"),
    (X[None], ValueError, "got 3D"),
    (None, ValueError, "got 0D"),
    (X[:0], ValueError, r"0 sample\(s\)"),
    (X[:, :0], ValueError, r"0 feature\(s\)"),
    (X * 1j, ValueError, "Complex data"),
    (X.astype("timedelta64[M]"), ValueError, "Column 0: months"),
    (np.zeros((4, 2), "f8,f8"), TypeError, "must hold numbers"),
    ([[1, {}]] * 4, TypeError, "dict"),
    ([[1, 2], [3]] * 2, ValueError, "inhomogeneous"),
]

BAD_FITS = [
    *[({"X": table}, error, cause) for table, error, cause in BAD_TABLES],
    ({"y": None}, ValueError, "y is None"),
    ({"y": y[:3]}, ValueError, "labels=3 does not match number of samples=4"),
    ({"y": y.reshape(4, 1, 1)}, ValueError, r"\(4, 1, 1\)"),
    ({"y": [0, np.nan, 1, 1]}, ValueError, "y contains NaN"),
    ({"y": [0, None, 1, 1]}, ValueError, "y contains NaN"),
    ({"y": pd.Series([0, None, 1, 1], dtype="Int64")}, ValueError, "y contains NaN"),
    ({"y": [0, np.inf, 1, 1]}, ValueError, "y contains inf"),
    ({"y": np.ma.masked_equal(y, 0)}, ValueError, "masked"),
    ({"y": y * 1j}, ValueError, "Complex data"),
    ({"sample_weight": [1, 1, 1]}, ValueError, r"sample_weight.shape == \(3,\)"),
    ({"sample_weight": [1, -1, 1, 1]}, ValueError, "Negative values in sample_weight"),
    ({"sample_weight": [1, np.nan, 1, 1]}, ValueError, "sample_weight contains NaN"),
    ({"sample_weight": [1, np.inf, 1, 1]}, ValueError, "sample_weight .* infinity"),
    ({"sample_weight": [0, 0, 0, 0]}, ValueError, "at least one non-zero"),
    ({"sample_weight": [1e308] * 4}, ValueError, "weights sum to more"),
]


@each_estimator
@pytest.mark.parametrize(("change", "error", "cause"), BAD_FITS)
def test_a_failed_fit_names_the_cause_and_keeps_the_model(Tree, change, error, cause):
    frame = pd.DataFrame({"a": [1, 2, 3], "b": [0, 0, 0], "c": [1, 1, 1]})
    tree = Tree().fit(frame, [7, 8, 9])
    before = dict(vars(tree))
    with pytest.raises(error, match=cause):
        tree.fit(**{"X": X, "y": y, **change})
    assert vars(tree).keys() == before.keys()
    assert all(getattr(tree, name) is value for name, value in before.items())
    assert tree.predict(frame).tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    "method", ["predict", "predict_proba", "apply", "decision_path"]
)
@pytest.mark.parametrize(
    ("table", "error", "cause"),
    [
        *BAD_TABLES,
        (X[:, :1], ValueError, "X has 1 features, but .* expecting 2"),
        (X.astype("datetime64[D]"), ValueError, "Column 0: .* holds dates"),
        ([[1, "oak"]] * 4, ValueError, "Column 1: .*oak"),
    ],
)
def test_prediction_refuses_a_bad_table(method, table, error, cause):
    tree = DecisionTreeClassifier().fit(X, y)
    with pytest.raises(error, match=cause):
        getattr(tree, method)(table)


@each_estimator
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("criterion", "mean"),
        ("splitter", "worst"),
        ("max_depth", 0),
        ("max_depth", 2.5),
        ("min_samples_split", 1),
        ("min_samples_leaf", 0),
        ("min_weight_fraction_leaf", 0.6),
        ("min_impurity_decrease", -1),
        ("max_leaf_nodes", 1),
        ("max_features", "all"),
        ("ccp_alpha", np.nan),
        ("random_state", "seed"),
        ("n_jobs", 0),
    ],
)
def test_a_bad_parameter_is_named(Tree, name, value):
    with pytest.raises(ValueError, match=f"'{name}' parameter"):
        Tree(**{name: value}).fit(X, y)


@each_estimator
def test_limits_beyond_any_machine_integer_do_not_bind(Tree):
    huge = dict.fromkeys(["max_depth", "max_leaf_nodes", "max_features"], 10**30)
    assert Tree(**huge).fit(X, y).get_n_leaves() == 2
    assert Tree(min_samples_leaf=10**30).fit(X, y).get_n_leaves() == 1


@pytest.mark.parametrize(
    ("labels", "error", "cause"),
    [
        ([0.5, 1, 2, 3], ValueError, "Unknown label type: continuous"),
        ([0, 1.5, 2, 3], ValueError, "Unknown label type: continuous"),
        (np.array(["a", 1, "b", 2], dtype=object), TypeError, "put in order"),
        (pd.Series(["a", None, "b", "b"], dtype="string"), ValueError, "missing"),
    ],
)
def test_labels_must_be_classes(labels, error, cause):
    with pytest.raises(error, match=cause):
        DecisionTreeClassifier().fit(X, labels)


@pytest.mark.parametrize(
    ("class_weight", "cause"),
    [
        ({"0": 1, "1": 2}, r"The classes, \[0, 1\], are not in class_weight"),
        ({0: -1}, "Negative values in class_weight"),
        ([{0: 1}, {0: 2}], "one dict for each output"),
    ],
)
def test_bad_class_weights_are_refused(class_weight, cause):
    with pytest.raises(ValueError, match=cause):
        DecisionTreeClassifier(class_weight=class_weight).fit(X, y)


@each_estimator
@pytest.mark.parametrize(
    "use",
    [
        lambda tree: tree.predict(X),
        lambda tree: tree.apply(X),
        lambda tree: tree.decision_path(X),
        lambda tree: tree.score(X, y),
        lambda tree: tree.get_depth(),
        lambda tree: tree.get_n_leaves(),
        lambda tree: tree.feature_importances_,
        lambda tree: tree.tree_,
    ],
)
def test_an_unfitted_tree_says_so(Tree, use):
    with pytest.raises(NotFittedError, match=Tree.__name__):
        use(Tree())


@pytest.mark.parametrize("quantile", [0, 1e-30, 1 - 1e-12, 1])
def test_a_quantile_too_near_an_end_is_refused(quantile):
    with pytest.raises(ValueError, match="quantile"):
        DecisionTreeRegressor(criterion="quantile", quantile=quantile).fit(X, y)


def test_a_panic_in_the_engine_is_an_ordinary_exception():
    engine_tree = DecisionTreeClassifier().fit(X, y).model_._tree
    too_few_labels = np.zeros(1, np.int64)
    with pytest.raises(RuntimeError, match="internal error in cartrs"):
        engine_tree.classify(X, too_few_labels, 1)
