"""Predictions are lazy, and have the type and shape that they announce."""

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from dask.array.utils import assert_eq as assert_same_array
from dask.dataframe.utils import assert_eq as assert_same_frame
from sklearn.exceptions import NotFittedError

from cartrs import DecisionTreeClassifier as Classifier
from cartrs import DecisionTreeRegressor as Regressor
from cartrs.distributed import predict, predict_proba
from clusters import cut, two_workers

client = pytest.fixture(two_workers, name="client")

X = np.random.default_rng(0).normal(size=(50, 3))
FRAME = pd.DataFrame(X, 100 - np.arange(50), list("abc")).assign(d=list("vwxyz") * 10)
CODES = np.digitize(X[:, 0], [-0.5, 0.5])
TEXT = np.array(["low", "middle", "high"])[CODES]
FITS = [
    pytest.param(Regressor(), -X[:, 1], id="numbers"),
    pytest.param(Classifier(max_depth=1), CODES.astype(np.int8), id="codes"),
    pytest.param(Classifier(max_depth=1), TEXT, id="text"),
    pytest.param(Classifier(max_depth=1), TEXT.astype(object), id="objects"),
]


@pytest.mark.parametrize(("tree", "y"), FITS)
@pytest.mark.parametrize("rows", [da.from_array(X, (20, 2)), cut(X, [0, 9, 9])])
def test_an_array_gives_an_array(tree, y, rows):
    tree.fit(X, y)
    assert_same_array(predict(tree, rows), tree.predict(X))
    if hasattr(tree, "classes_"):
        assert_same_array(predict_proba(tree, rows), tree.predict_proba(X))


@pytest.mark.parametrize(("tree", "y"), FITS)
def test_a_frame_keeps_its_index(tree, y):
    tree.fit(FRAME, y)
    rows = cut(FRAME[list("dcba")], [0, 9, 9])
    expected = pd.Series(tree.predict(FRAME), FRAME.index)
    assert_same_frame(predict(tree, rows), expected)
    if hasattr(tree, "classes_"):
        expected = pd.DataFrame(tree.predict_proba(FRAME), FRAME.index, tree.classes_)
        assert_same_frame(predict_proba(tree, rows), expected)


def test_a_model_predicts_on_workers(client):
    model = Classifier().fit(FRAME, TEXT).model_
    assert predict(model, cut(FRAME, [20])).compute().tolist() == TEXT.tolist()


def test_nothing_is_computed_until_asked():
    def refuse(*_, **__):
        raise AssertionError("computed")

    tree = Classifier().fit(FRAME, CODES)
    with dask.config.set(scheduler=refuse):
        lazy = predict_proba(tree, cut(FRAME, [20]))
        assert lazy.npartitions == 2
        with pytest.raises(AssertionError, match="computed"):
            lazy.compute()


def test_mistakes_are_reported_at_once():
    rows, tree = cut(FRAME, []), Regressor().fit(FRAME, CODES)
    with pytest.raises(NotFittedError):
        predict(Regressor(), rows)
    with pytest.raises(TypeError, match="must be a cartrs tree"):
        predict("tree", rows)
    with pytest.raises(ValueError, match=r"now missing:\n- d"):
        predict(tree, rows[list("abc")])
    with pytest.raises(TypeError, match="must be a Dask array"):
        predict(tree, FRAME)
    with pytest.raises(TypeError, match="no class probabilities"):
        predict_proba(tree, rows)
    with pytest.raises(NotImplementedError, match="several outputs"):
        predict(Regressor().fit(FRAME, -X), rows)
