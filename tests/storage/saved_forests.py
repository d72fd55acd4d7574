"""A small fitted forest of every kind, each on the table of the tree of that name.

Run as a script, this writes the fixtures for a new version of the format.
"""

import json
import pickle
from functools import cache

import numpy as np

import saved_trees
from cartrs import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from cartrs._model._storage._state import VERSION
from saved_trees import DATA, TABLE, rows, target

FOLDER = DATA / f"format_{VERSION}" / "forests"

_SMALL = {"n_estimators": 3, "max_depth": 3, "random_state": 0}
_KINDS = {
    "array": RandomForestClassifier(**_SMALL),
    "levels": ExtraTreesClassifier(criterion="entropy", **_SMALL),
    "times": RandomForestRegressor(criterion="poisson", **_SMALL),
    "surrogates": RandomForestRegressor(missing="surrogate", **_SMALL),
    "losses": RandomForestClassifier(
        loss_matrix=[[0, 9, 4], [1, 0, 1], [1, 1, 0]], **_SMALL
    ),
    "quantile": RandomForestRegressor(keep_targets=True, **_SMALL),
    "two_labels": ExtraTreesClassifier(**_SMALL),
    "two_amounts": ExtraTreesRegressor(keep_targets=True, warm_start=True, **_SMALL),
}
KINDS = list(_KINDS)


@cache
def fitted(kind):
    forest, X, y = _KINDS[kind], rows(kind, TABLE), target(kind)
    forest.fit(X, y)
    if forest.warm_start:  # A second fit, which keeps other targets, and weights.
        forest.set_params(n_estimators=5).fit(X[:50], y[:50], np.arange(50) % 3 / 2)
    return forest


def answers(model, kind):
    said = saved_trees.answers(model, kind)
    if model.kept_targets is not None:
        said["quantiles"] = model.predict_quantiles(rows(kind), [0.1, 0.9]).tolist()
    return said


def write_fixtures():
    FOLDER.mkdir()  # Fails if it exists: a released format's files never change.
    for kind in KINDS:
        fitted(kind).save(FOLDER / f"{kind}.safetensors")
        (FOLDER / f"{kind}.pickle").write_bytes(pickle.dumps(fitted(kind), protocol=4))
        said = json.dumps(answers(fitted(kind).model_, kind))
        (FOLDER / f"{kind}.answers.json").write_text(said + "\n")


if __name__ == "__main__":
    write_fixtures()
