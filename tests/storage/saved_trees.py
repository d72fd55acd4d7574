"""A small fitted tree of every kind, and rows that reach each way of routing.

Run as a script, this writes the fixtures for a new version of the format.
"""

import datetime as dt
import json
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

from cartrs import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
    SurvivalTree,
)
from cartrs._model._storage._state import VERSION
from cartrs._model._task import Task

DATA = Path(__file__).parents[1] / "data"


def _table(row, colours):
    """Make rows by arithmetic alone, since the fixtures' answers depend on them."""
    size = row * 37 % 101 / 7
    hours = pd.to_timedelta(row * 29 % 83, unit="h")
    return pd.DataFrame(
        {
            "size": np.where(row % 9 == 4, np.nan, size),
            "bulk": np.where(row % 11 == 3, np.nan, row % 3 - size),
            "spike": np.choose(row % 5, [-np.inf, -0.0, 1e-300, np.inf, np.nan]),
            "colour": [colours[n] for n in row * 7 % 13 % len(colours)],
            "grade": pd.Categorical.from_codes(row % 4 - 1, [30, 10, 20], ordered=True),
            "shade": np.where(size + row % 2 > 8, "dark", "pale"),
            "paid": row % 7 < 3,
            "seen": pd.Timestamp("2024-03-30", tz="Europe/Paris") + hours,
            "born": [dt.date(1960 + n * 11 % 23, 2, 28) for n in row],
            "opens": [dt.time(n * 5 % 17, 30) for n in row],
            "wait": pd.to_timedelta(row * 3 % 19, unit="min"),
        }
    )


_ROW = np.arange(120)
_COLOURS = ["red", "grün", 'say "blue"', "NaN", None]
TABLE = _table(_ROW, _COLOURS)
NEW_ROWS = _table(np.arange(200, 240), [*_COLOURS, "unseen"])

_NUMBERS = ["size", "bulk", "spike"]
_AMOUNT = _ROW * 37 % 101 / 7 + 9 * TABLE["colour"].isin(["red", "NaN"]).to_numpy()
_BAND = np.array(["low", "middle", "high"])[np.digitize(_AMOUNT, [7, 14])]
_ELAPSED = (
    TABLE[["seen", "born", "opens", "wait", "paid"]].rank().sum(axis=1).to_numpy()
)

# Each kind's estimator, columns and target. Only "array" is fitted without names.
_KINDS = {
    "array": (DecisionTreeClassifier(max_depth=3), _NUMBERS, _ROW % 5 * 10),
    "stump": (DecisionTreeRegressor(), _NUMBERS, np.full(120, -0.0)),
    "levels": (
        DecisionTreeClassifier(criterion="entropy", max_depth=3),
        ["colour", "grade", "shade"],
        np.where(_ROW % 4 == 3, "other", _BAND),
    ),
    "times": (
        DecisionTreeRegressor(criterion="poisson", max_leaf_nodes=16),
        ["seen", "born", "opens", "wait", "paid"],
        _ELAPSED,
    ),
    "surrogates": (
        DecisionTreeRegressor(missing="surrogate", max_depth=3),
        ["size", "bulk", "colour", "shade"],
        _AMOUNT,
    ),
    "pooled": (
        DecisionTreeRegressor(min_level_count=25, max_depth=3),
        ["colour", "size"],
        _AMOUNT,
    ),
    "losses": (
        DecisionTreeClassifier(
            priors=[0.2, 0.5, 0.3],
            loss_matrix=[[0, 9, 4], [1, 0, 1], [1, 1, 0]],
            prune_on="error",
            max_depth=2,
        ),
        ["size", "paid"],
        _BAND,
    ),
    "cross_validated": (
        DecisionTreeClassifier(
            ccp_alpha="cv-1se", cv=3, class_weight="balanced", max_depth=4
        ),
        ["size", "colour", "paid"],
        _AMOUNT > 12,
    ),
    "quantile": (
        DecisionTreeRegressor(
            criterion="quantile", quantile=0.8, ccp_alpha=0.1, max_depth=3
        ),
        ["size", "colour"],
        _AMOUNT,
    ),
    "two_labels": (
        ExtraTreeClassifier(max_depth=3, random_state=0),
        _NUMBERS,
        np.column_stack([_BAND, np.where(_ROW % 5 < 2, "no", "yes")]),
    ),
    "two_amounts": (
        ExtraTreeRegressor(criterion="absolute_error", max_depth=3, random_state=0),
        _NUMBERS,
        np.column_stack([_AMOUNT, _ELAPSED]),
    ),
    "steered": (
        DecisionTreeClassifier(
            max_depth=2, priors=[0.5, 0.5], monotonic_cst={"size": 1}
        ),
        ["size", "colour", "paid"],
        _AMOUNT > 12,
    ),
    "survival": (
        SurvivalTree(max_depth=2),
        ["size", "colour"],
        pd.DataFrame({"time": 25 - _AMOUNT.round() + _ROW % 4, "event": _ROW % 3 > 0}),
    ),
}
KINDS = list(_KINDS)
_CACHES = {"_engine_labels", "_spans", "totals"}


def rows(kind, table=NEW_ROWS):
    columns = table[_KINDS[kind][1]]
    return columns.to_numpy(np.float32) if kind == "array" else columns


def target(kind):
    return _KINDS[kind][2]


@cache
def fitted(kind):
    estimator, _, y = _KINDS[kind]
    estimator.fit(rows(kind, TABLE), y)
    if kind == "steered":
        return estimator.with_split(rows(kind, TABLE), y, feature="paid")
    return estimator


def answers(model, kind):
    """What a model says of the rows of a kind of tree, as JSON data."""
    X = rows(kind)
    said = {
        "predictions": model.predict(X).tolist(),
        "leaves": model.apply(X).tolist(),
        "importances": model.feature_importances.tolist(),
    }
    if model.classes is not None:
        said["probabilities"] = np.column_stack(
            model.predict_proba(X) if model.n_outputs > 1 else [model.predict_proba(X)]
        ).tolist()
    if model.task.name == "survival":
        said["survival"] = model.predict_survival(X, [5, 12, 20]).tolist()
    return said


def assert_same_bits(ours, theirs):
    """Compare models by their own fields, so that one the state forgets is noticed."""
    assert type(ours) is type(theirs)
    for name in ours.__dataclass_fields__:
        _assert_same(getattr(ours, name), getattr(theirs, name), name)


def _assert_same(ours, theirs, name):
    assert type(ours) is type(theirs), name
    if hasattr(ours, "arrays"):
        _assert_same(ours.arrays(), theirs.arrays(), name)
    elif hasattr(ours, "packed"):
        _assert_same(ours.packed(), theirs.packed(), name)
    elif isinstance(ours, Task):
        for key in {*vars(ours), *vars(theirs)} - _CACHES:
            _assert_same(getattr(ours, key), getattr(theirs, key), f"{name}.{key}")
    elif isinstance(ours, dict):
        assert list(ours) == list(theirs), name
        for key in ours:
            _assert_same(ours[key], theirs[key], f"{name}.{key}")
    elif isinstance(ours, tuple):
        for pair in zip(ours, theirs, strict=True):
            _assert_same(*pair, name)
    elif isinstance(ours, np.ndarray):
        assert_array_equal(ours, theirs, strict=True, err_msg=name)
        assert ours.dtype == object or ours.tobytes() == theirs.tobytes(), name
    else:
        assert repr(ours) == repr(theirs), name


def write_fixtures():
    folder = DATA / f"format_{VERSION}"
    folder.mkdir()  # Fails if it exists: a released format's files never change.
    for kind in KINDS:
        fitted(kind).save(folder / f"{kind}.json")
        (folder / f"{kind}.pickle").write_bytes(pickle.dumps(fitted(kind), protocol=4))
        said = json.dumps(answers(fitted(kind).model_, kind))
        (folder / f"{kind}.answers.json").write_text(said + "\n")


if __name__ == "__main__":
    write_fixtures()
