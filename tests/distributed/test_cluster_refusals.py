"""What a cluster cannot do is refused by name, and bad data as it is locally."""

import re
import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from scipy import sparse

from cartrs import DecisionTreeClassifier as Classifier
from cartrs import DecisionTreeRegressor as Regressor
from cartrs import ExtraTreeRegressor, distributed
from clusters import collect, cut, two_workers

client = pytest.fixture(two_workers, scope="module", name="client")

X, Y = np.arange(12.0).reshape(6, 2), np.array([0, 1, 0, 1, 1, 2])
LAZY_X, LAZY_Y = da.from_array(X, 2), da.from_array(Y, 2)


class NoCluster:
    """A client on which any work is an AttributeError."""


@pytest.mark.parametrize(
    ("tree", "named"),
    [
        (Classifier(missing="surrogate"), "missing='surrogate'"),
        (Classifier(ccp_alpha="cv-1se"), "ccp_alpha='cv-1se'"),
        (Regressor(splitter="lookahead", max_depth=2), "splitter='lookahead'"),
        (Regressor(shrinkage="cv"), "shrinkage='cv'"),
        (Classifier(priors=np.ones(3) / 3), "priors"),
        (Classifier(loss_matrix=1 - np.eye(3)), "loss_matrix"),
        (Regressor(monotonic_cst=[1, 0]), "monotonic_cst"),
        (Regressor(splitter="optimal", max_depth=2), "splitter='optimal'"),
        (Regressor(time_limit=1), "time_limit"),
        (Regressor(criterion="absolute_error"), "criterion='absolute_error'"),
        (
            ExtraTreeRegressor(criterion="quantile"),
            "criterion='quantile', splitter='random'",
        ),
    ],
)
def test_an_unsupported_option_is_named_before_any_work(tree, named):
    with pytest.raises(NotImplementedError, match=f"does not support {named}"):
        distributed.fit(tree, LAZY_X, LAZY_Y, client=NoCluster())


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"estimator": sklearn.tree.DecisionTreeRegressor()}, TypeError, "not sklearn"),
        ({"estimator": Regressor(max_depth=-1)}, ValueError, "max_depth"),
        (
            {"estimator": Classifier(priors=[0.5, 0.5], class_weight="balanced")},
            ValueError,
            "priors or class_weight, not both",
        ),
        ({"y": "sold"}, ValueError, "Pass the column itself"),
        ({"X": X}, TypeError, "X must be a Dask array.*not numpy.ndarray"),
        ({"X": LAZY_Y}, ValueError, "Expected 2D array"),
        ({"X": LAZY_X[:, :0]}, ValueError, "0 feature"),
        ({"X": LAZY_X[:, LAZY_X[0] > 0]}, ValueError, "number of columns is unknown"),
        ({"X": LAZY_X.map_blocks(sparse.csr_matrix)}, NotImplementedError, "sparse"),
        ({"y": None}, TypeError, "y must be a Dask array"),
        ({"y": LAZY_X}, NotImplementedError, "several outputs"),
        ({"y": LAZY_X[None]}, ValueError, "y should have one dimension"),
        ({"sample_weight": Y}, TypeError, "sample_weight must be a Dask array"),
        ({"sample_weight": LAZY_X}, ValueError, "must be 1D"),
    ],
)
def test_a_wrong_argument_is_refused_before_any_work(change, error, message):
    arguments = {"estimator": Regressor(), "X": LAZY_X, "y": LAZY_Y}
    with pytest.raises(error, match=message):
        distributed.fit(**arguments | change, client=NoCluster())


@pytest.mark.parametrize(
    ("tree", "features", "y", "weights"),
    [
        (Regressor(), X[:0], Y[:0], None),
        (Regressor(), X, Y, np.r_[np.ones(5), -1]),
        (Regressor(), X, Y, np.zeros(6)),
        (Regressor(criterion="poisson"), X, Y - 1, None),
        (Regressor(criterion="poisson"), X, Y * 0, None),
        (Classifier(), X, np.r_[Y[:5], 0.5], None),
        (Classifier(), X, np.array([1, 2, 3, "a", "b", "c"], object), None),
        (Classifier(class_weight={0: 1, 5: 2}), X, Y, None),
        (Classifier(class_weight=dict.fromkeys(range(3), 0)), X, Y, None),
        (Classifier(categorical_features=[2]), X, Y, None),
        (Classifier(), pd.DataFrame({"tags": [[n] for n in Y]}), Y, None),
    ],
)
def test_bad_data_gets_the_local_error(client, tree, features, y, weights):
    with pytest.raises((TypeError, ValueError)) as local:
        tree.fit(features, y, weights)
    data = [v if v is None else cut(v, [3]) for v in (features, y, weights)]
    # The rest may quote a value, and either partition may be the first to fail.
    with pytest.raises(local.type, match=re.escape(str(local.value)[:40])):
        distributed.fit(tree, *data)


def test_a_bad_target_can_be_found(client):
    y = cut(np.r_[Y[:5], np.nan], [])
    with pytest.raises(ValueError, match=r"NaN in row 1.*\n.*start, at row 4"):
        distributed.fit(Regressor(), LAZY_X, y)


@pytest.mark.parametrize("name", ["y", "sample_weight"])
def test_lengths_that_differ_leave_the_earlier_model(client, name):
    tree = Regressor().fit(X, Y)
    model = tree.model_
    with pytest.raises(ValueError, match=f"{name} has 5 rows, but X has 6"):
        distributed.fit(tree, LAZY_X, **{"y": LAZY_Y, name: cut(Y[:5], [2])})
    assert tree.model_ is model


def test_ordered_categories_must_agree_between_partitions(client):
    parts = [
        pd.DataFrame({"size": pd.Categorical(list("sml"), list(order), ordered=True)})
        for order in ("sml", "lms")
    ]
    with pytest.raises(TypeError, match=r"Column 'size'.*ordered"):
        distributed.fit(Regressor(), collect(parts), LAZY_Y)


@pytest.mark.parametrize(
    "reorder",
    [
        lambda rows: rows.sort_values("key"),
        lambda rows: rows.merge(rows[["x"]], on="x", broadcast=False),
        lambda rows: rows.shuffle("key", shuffle_method="disk"),
        lambda rows: rows.shuffle("key", shuffle_method="tasks"),
    ],
    ids=["sorted", "merged", "on_disk", "by_tasks"],
)
def test_rows_that_are_reordered_separately_are_refused(client, reorder):
    x = np.arange(60.0)
    rows = reorder(dd.from_pandas(pd.DataFrame({"x": x, "key": x % 7, "y": x > 29}), 3))
    X, y, tree = rows[["x"]], rows.y, Classifier(max_depth=1)
    for pair in [(X, y.values), (X.values, y.values), (X.persist(), y)]:
        with pytest.raises(ValueError, match="X and y are shuffled, sorted or merged"):
            distributed.fit(tree, *pair)
    with pytest.raises(ValueError, match="X and sample_weight are shuffled"):
        distributed.fit(tree, X, y, rows.key.values)
    held = rows.persist()
    for pair in [(X, y), (held[["x"]].persist(), held.y.values)]:
        assert distributed.fit(tree, *pair).tree_.impurity.tolist() == [0.5, 0, 0]


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_without_a_client_the_error_says_how_to_start_one():
    code = (
        "import cartrs, dask.array as da; X = da.ones((2, 1));"
        "cartrs.distributed.fit(cartrs.DecisionTreeRegressor(), X, X)"
    )
    assert "No Dask client is running. Connect with" in run(code).stderr


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['distributed'] = None; import cartrs.distributed"
    assert 'pip install "dask[array,dataframe,distributed]"' in run(code).stderr


def test_workers_need_not_import_scikit_learn():
    code = "import sys, cartrs.distributed; print('sklearn' in sys.modules)"
    assert run(code).stdout.strip() == "False"
