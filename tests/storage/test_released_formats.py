"""Files of each released format open, and mean what docs/reference/saving.md says."""

import json
import math
import pickle
import re

import pytest

from cartrs import load
from cartrs._model._storage._state import VERSION
from saved_trees import DATA, KINDS, answers, assert_same_bits, fitted, rows

FILES = sorted(DATA.glob("format_*/*.pickle"))
each_file = pytest.mark.parametrize(
    "file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}"
)


def test_every_version_has_fixtures_and_the_current_one_has_every_kind():
    versions = {file.parent.name for file in FILES}
    assert versions == {f"format_{n}" for n in range(1, VERSION + 1)}
    assert {file.stem for file in DATA.glob(f"format_{VERSION}/*.pickle")} == set(KINDS)


def test_the_fixtures_use_every_list_and_kind_of_column():
    states = [json.loads(file.with_suffix(".json").read_text()) for file in FILES]
    filled = {name for s in states for name, value in s["tree"].items() if value != []}
    assert filled == set(states[0]["tree"]) | set(states[-1]["tree"])
    split_kinds = {
        column["kind"]
        for state in states
        for column in state["schema"]["columns"]
        if column["feature"] in state["tree"]["feature"]
    }
    assert split_kinds == {
        *("boolean", "levels", "ordered", "datetime", "date", "time", "duration")
    }


@each_file
def test_a_file_and_a_pickle_give_the_recorded_answers(file):
    expected = json.loads(file.with_suffix(".answers.json").read_text())
    model, estimator = load(file.with_suffix(".json")), pickle.loads(file.read_bytes())
    assert answers(model, file.stem) == expected
    assert_same_bits(estimator.model_, model)
    assert estimator.predict(rows(file.stem)).tolist() == expected["predictions"]
    assert repr(estimator) == repr(fitted(file.stem))


@pytest.mark.parametrize("kind", KINDS)
def test_the_current_version_is_still_written_as_it_was(kind, tmp_path):
    fixture = DATA / f"format_{VERSION}" / f"{kind}.json"
    load(fixture).save(tmp_path / "tree.json")
    assert (tmp_path / "tree.json").read_bytes() == fixture.read_bytes()


def test_the_manual_names_every_field():
    manual = (DATA.parents[1] / "docs/reference/saving.md").read_text(encoding="utf-8")
    text = "".join(file.with_suffix(".json").read_text() for file in FILES)
    fields = set(re.findall(r'"(\w+)":', text))
    assert fields - set(re.findall(r"`(\w+)`", manual)) == set()


def read_splits(tree):
    """Follow the manual, without cartrs, to each split's questions and right child."""
    lists = {name: iter(value) for name, value in tree.items() if type(value) is list}

    def question(feature, threshold, is_reversed):
        if math.isnan(float(threshold)):
            count = range(next(lists["n_levels"]))
            sides = {
                next(lists["level"]): next(lists["level_goes_left"]) for _ in count
            }
            others = {-1: True, 1: False}.get(next(lists.get("others_side", iter([0]))))
            return lambda row: (
                None if math.isnan(row[feature]) else sides.get(row[feature], others)
            )
        return lambda row: (
            None
            if math.isnan(row[feature])
            else (row[feature] <= float(threshold)) != is_reversed
        )

    questions, right_child, waiting = {}, {}, []
    for node, feature in enumerate(tree["feature"]):
        if feature >= 0:
            waiting.append(node)
            questions[node] = [question(feature, tree["threshold"][node], False)]
            for _ in range(next(lists["n_surrogates"], 0)):
                parts = "feature", "threshold", "is_reversed"
                surrogate = (next(lists[f"surrogate_{part}"]) for part in parts)
                questions[node].append(question(*surrogate))
        elif waiting:
            right_child[waiting.pop()] = node + 1
    return questions, right_child


@each_file
def test_another_program_can_route_rows_by_the_manual(file):
    tree = json.loads(file.with_suffix(".json").read_text())["tree"]
    questions, right_child = read_splits(tree)

    def leaf(row):
        node = 0
        while node in questions:
            sides = [ask(row) for ask in questions[node]]
            sides.append(tree["missing_go_to_left"][node])
            goes_left = next(side for side in sides if side is not None)
            node = node + 1 if goes_left else right_child[node]
        return node

    schema = load(file.with_suffix(".json")).schema
    table = schema.read(rows(file.stem))
    columns = [
        schema.column_values(table, n).tolist() for n in range(len(schema.columns))
    ]
    expected = json.loads(file.with_suffix(".answers.json").read_text())["leaves"]
    assert list(map(leaf, zip(*columns, strict=True))) == expected
