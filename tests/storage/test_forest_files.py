"""A forest's file gives back the forest, and holds no more than it needs."""

import json
import os
import pickle
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from cartrs import (
    ForestModel,
    Model,
    RandomForestClassifier,
    RandomForestRegressor,
    load,
)
from saved_forests import FOLDER, KINDS, answers, fitted
from saved_trees import DATA, TABLE, assert_same_bits, rows, target


@pytest.fixture
def path(tmp_path):
    return tmp_path / "forest"


@pytest.mark.parametrize("kind", KINDS)
def test_a_forest_comes_back_exactly(kind, path):
    original = fitted(kind).model_
    fitted(kind).save(path)
    model = load(path)
    assert answers(model, kind) == answers(original, kind)
    assert_same_bits(
        replace(model, schema=replace(model.schema, needed=None)), original
    )


@pytest.mark.parametrize(
    "file",
    sorted(DATA.glob("format_*/forests/*.safetensors")),
    ids=lambda file: f"{file.parents[1].name}/{file.stem}",
)
def test_a_file_and_a_pickle_give_the_recorded_answers(file):
    expected = json.loads(file.with_suffix(".answers.json").read_text())
    importances = expected.pop("importances")
    estimator = pickle.loads(file.with_suffix(".pickle").read_bytes())
    for model in load(file), estimator.model_:
        said = answers(model, file.stem)
        # They are summed afresh, with logarithms that differ between platforms.
        assert_allclose(said.pop("importances"), importances, rtol=1e-12)
        assert said == expected


@pytest.mark.parametrize("kind", KINDS)
def test_the_current_version_is_still_written_as_it_was(kind, path):
    fixture = FOLDER / f"{kind}.safetensors"
    load(fixture).save(path)
    arrays = safetensors.numpy.load_file(path)
    del arrays["checksum"]  # It is optional, and the fixtures have none.
    assert safetensors.numpy.save(arrays) == fixture.read_bytes()


def test_no_flipped_bit_changes_a_forest_unnoticed(path):
    fitted("quantile").save(path)
    content = path.read_bytes()
    for position in range(0, len(content), 7):
        damaged = bytearray(content)
        damaged[position] ^= 1 << position % 8
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="Cannot load"):
            load(path)


def test_the_checksum_is_as_the_manual_says(path):
    fitted("quantile").save(path)
    arrays = safetensors.numpy.load_file(path)
    recorded = arrays.pop("checksum").tolist()
    assert recorded == [
        zlib.crc32(b"".join(arrays[n].tobytes() for n in sorted(arrays)))
    ]


def test_a_forests_trees_keep_its_constraints_and_priors(path):
    X = np.random.default_rng(0).random((200, 2))
    y = X[:, 0] > 0.5
    forest = RandomForestClassifier(2, monotonic_cst=[1, 0], priors=[0.9, 0.1])
    forest.fit(X, y).save(path)
    unpickled = pickle.loads(pickle.dumps(forest))
    for tree in forest[0].model_, unpickled[0].model_, load(path).tree(0):
        assert tree.monotonic_cst.tolist() == [1, 0]
        assert tree.priors.tolist() == [0.9, 0.1]
    reversed_trend = forest[0].refit(X, ~y).predict_proba([[0, 0.5], [1, 0.5]])[:, 1]
    assert reversed_trend[0] <= reversed_trend[1]


def test_the_manual_names_every_array_and_field():
    manual = (DATA.parents[1] / "docs/reference/saving.md").read_text(encoding="utf-8")
    arrays = safetensors.numpy.load_file(FOLDER / "two_amounts.safetensors")
    names = [*arrays, *json.loads(arrays["description"].tobytes())]
    assert [n for n in names if f"`{n.removeprefix('forest.')}`" not in manual] == []


def test_the_content_tells_a_forest_from_a_tree(tmp_path):
    forest, misnamed = fitted("array"), tmp_path / "tree.safetensors"
    forest.save(tmp_path / "forest.json")
    forest[0].save(misnamed)
    assert type(load(tmp_path / "forest.json")) is ForestModel
    for encoding in "utf-8", "utf-32-le", "utf-32-be":
        (tmp_path / "copy").write_text(misnamed.read_text(), encoding)
        assert type(load(tmp_path / "copy")) is Model


def test_a_loaded_forest_and_its_pickle_need_only_the_columns_asked_about(path):
    X = TABLE[["size", "colour"]].assign(constant=1)
    forest = RandomForestRegressor(3, random_state=0).fit(X, target("quantile"))
    forest.save(path)
    other = X[["colour", "size"]].assign(extra="text")
    for model in load(path), pickle.loads(pickle.dumps(load(path))):
        assert_array_equal(model.predict(other), forest.predict(X))


def test_the_file_holds_no_unused_label_and_no_target(path):
    y = np.arange(60) + np.pi
    X = pd.DataFrame(
        {"size": y.round(), "name": [f"secret {n % 2}" for n in range(60)]}
    )
    options = {"max_depth": 1, "min_samples_leaf": 9, "oob_score": True}
    RandomForestRegressor(30, random_state=0, **options).fit(X, y).save(path)
    content = path.read_bytes()
    assert b"secret" not in content
    assert y[0].tobytes() not in content
    assert y[-1].tobytes() not in content


def test_the_trees_of_one_fit_share_their_targets(path):
    fitted("two_amounts").save(path)
    load(path).save(path)
    arrays = safetensors.numpy.load(path.read_bytes())
    assert arrays["kept_targets.fits"].tolist() == [3, 120, 0, 2, 50, 1]
    assert len(arrays["kept_targets.targets"]) == 2 * (120 + 50)


def test_a_failed_save_keeps_the_old_file(path, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError(28, "No space left on device")

    fitted("array").save(path)
    monkeypatch.setattr(os, "fsync", fill_the_disk)
    with pytest.raises(OSError, match="No space left"):
        fitted("levels").save(path)
    with pytest.raises(NotFittedError):
        RandomForestRegressor().save(path)
    assert list(path.parent.iterdir()) == [path]
    X = rows("array")
    assert_array_equal(load(path).predict(X), fitted("array").predict(X))
