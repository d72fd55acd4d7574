"""Class labels keep their values and their dtype in a file and in a pickle."""

import datetime as dt
import enum
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from numpy.testing import assert_array_equal

from cartrs import DecisionTreeClassifier, load

X = [[0], [1]]


class Size(enum.Enum):
    SMALL = 1
    LARGE = 2


def objects(*labels):
    return np.fromiter(labels, object)


def labelled(labels):
    return DecisionTreeClassifier().fit(X, [0, 1]).model_.relabelled([labels])


@pytest.mark.parametrize(
    "y",
    [
        np.array([False, True]),
        np.array([-128, 127], np.int8),
        np.array([-(2**63), 2**63 - 1]),
        np.array([2**53 + 1, 2**64 - 1], np.uint64),
        np.array([1, 2048], np.float16),
        np.array([-1e38, 3], np.float32),
        np.array([-1e308, 1e308]),
        np.array([1, 2**63 + 1], np.longdouble),
        np.array(["Infinity", "NaN"], "U40"),
        np.array(['"\\\n\0.', "木\U0001f333\ud800"]),
        np.array([b"", b"\xff\0a"]),
        np.array(["a", "a\0"], np.dtypes.StringDType()),
        np.array(["2020-01", "2021-02"], "datetime64[M]"),
        np.array([1, 2**62 + 1], "datetime64[ns]"),
        np.array([-5, 5], "timedelta64[15m]"),
        objects("1", "a\0"),
        objects(1, 10**30),
        objects(b"a", b"b"),
        objects(Decimal("1.0"), Decimal("2.50")),
        objects(dt.date(1, 1, 1), dt.date(2024, 2, 29)),
        objects(
            dt.datetime(2020, 1, 1, tzinfo=dt.UTC),
            dt.datetime.max.replace(tzinfo=dt.UTC),
        ),
        objects(dt.time(0), dt.time(23, 59, 59, 999_999)),
        objects(dt.timedelta.min, dt.timedelta.max),
        pd.Series(["no", "yes"], dtype="category"),
        pd.Series(["no", "yes"], dtype="string"),
        pd.Series([1, 2], dtype="Int64"),
    ],
    ids=lambda y: f"{y.dtype}-{type(y[0]).__name__}",
)
def test_fitted_labels_come_back_the_same(y, tmp_path):
    model = DecisionTreeClassifier().fit(X, y).model_
    model.save(tmp_path / "tree")
    for restored in (load(tmp_path / "tree"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(restored.predict(X), model.predict(X), strict=True)
        assert repr(restored.predict(X).tolist()) == repr(model.predict(X).tolist())


@given(
    npst.arrays(
        st.one_of(
            npst.integer_dtypes(),
            npst.unsigned_integer_dtypes(),
            npst.floating_dtypes(),
            npst.datetime64_dtypes(),
            npst.timedelta64_dtypes(),
            npst.byte_string_dtypes(),
            npst.unicode_string_dtypes(),
        ),
        2,
    )
)
def test_any_array_of_labels_comes_back_the_same(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "labels.json"
    labelled(labels).save(path)
    assert_array_equal(load(path).classes[0], labels, strict=True)


@pytest.mark.parametrize(
    "labels",
    [
        objects(Size.SMALL, Size.LARGE),
        objects((1, 2), (3, 4)),
        objects(pd.Timestamp(1), pd.Timestamp(2)),
        np.array([1j, 2j]),
        np.array([(1, 2), (3, 4)], "i4,i4"),
    ],
    ids=["enum", "tuple", "nanoseconds", "complex", "record"],
)
def test_labels_that_json_cannot_hold_are_refused_but_can_be_pickled(labels, tmp_path):
    model = labelled(labels)
    with pytest.raises(TypeError, match="cannot be saved"):
        model.save(tmp_path / "tree")
    assert list(tmp_path.iterdir()) == []
    assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(X), labels, strict=True
    )
