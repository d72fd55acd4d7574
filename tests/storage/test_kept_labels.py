"""A model keeps only the labels that its questions need, and predicts as if whole."""

import json
import pickle
import re
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import cartrs
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, load
from saved_trees import DATA, answers

ROW = np.arange(120)
MOMENT = pd.Timestamp("2024-03-30 10:00:00.000000001")
PEOPLE = pd.DataFrame(
    {
        "age": ROW % 60,
        "name": [f"Secret {row * 7 % 120}" for row in ROW],
        "rank": pd.Categorical.from_codes(ROW % 2, ["Secret a", "Secret b"], True),
        "ward": np.array(["Secret north", "Secret south", "Secret west"])[ROW % 3],
        "pay": 987654.0 * (ROW % 5 == 0),
        "seen": MOMENT + pd.to_timedelta(ROW % 7, "D"),
    }
)
IS_OLD = (PEOPLE["age"] >= 30).to_numpy()
# A little of the target lies in each other column, for pruning to take away.
NOISY = 100 * IS_OLD + ROW % 2 + ROW % 3 + ROW % 5 + ROW % 7


def everything_written(tree, tmp_path):
    tree.predict(PEOPLE), tree.tree_, tree.summary()  # Fill whatever is cached.
    tree.save(tmp_path / "tree.json")
    return b"\n".join(
        [
            (tmp_path / "tree.json").read_bytes(),
            pickle.dumps(tree),
            cartrs.export_onnx(tree).SerializeToString(),
            cartrs.export_sql(tree).encode(),
            tree.model_._repr_html_().encode(),
            repr(tree.model_.schema).encode(),
        ]
    )


def grown(**options):
    return DecisionTreeRegressor(min_level_count=1, **options).fit(PEOPLE, NOISY)


@pytest.mark.parametrize(
    "make",
    [
        lambda: grown(max_depth=1),
        lambda: grown(ccp_alpha=100),
        lambda: grown().prune(n_leaves=2),
        lambda: grown().prune(X=PEOPLE, y=100 * IS_OLD + 6.5),
        lambda: DecisionTreeClassifier(ccp_alpha="cv-1se").fit(PEOPLE, IS_OLD),
    ],
    ids=["shallow", "alpha", "pruned", "held out", "cv"],
)
@pytest.mark.filterwarnings("ignore:Column 'name' was ignored")
def test_unused_columns_leave_no_values(make, tmp_path):
    tree = make()
    assert tree.model_.nodes.feature.tolist() == [0, -2, -2]
    written = everything_written(tree, tmp_path)
    assert not re.search(b'secret|987654|origin":', written, re.IGNORECASE)
    assert tree.model_.feature_ranges.tolist() == [59, 0, 0, 0, 0, 0]
    kinds = [column.kind for column in tree.model_.schema.columns]
    assert kinds == ["number", "levels", "ordered", "levels", "number", "datetime"]
    anything = PEOPLE.assign(name=ROW, rank=True, ward=date(2020, 1, 1))
    assert_array_equal(tree.predict(anything), tree.predict(PEOPLE))


def test_the_search_for_labels_finds_those_in_use(tmp_path):
    assert b"Secret" in everything_written(grown(), tmp_path)


def split_on_two(levels):
    """Fit a tree that asks about the first two levels, where no other has rows."""
    codes = np.r_[0, 1, 0, 1, 2 : len(levels)]
    X = pd.DataFrame({"late": codes > 1, "x": pd.Series(levels).take(codes).array})
    tree = DecisionTreeRegressor(categorical_features=["x"], min_level_count=1)
    problem = tree._prepare(X, np.where(codes > 1, 100, codes), None, None)
    return problem.grow(1), tree.fit(X, np.where(codes > 1, 100, codes)).model_


@pytest.mark.filterwarnings("ignore:.*(differ only in|could be the level)")
@pytest.mark.parametrize(
    ("levels", "kept", "values"),
    [
        (["b", "d", "a", "c"], "bd", ["a", "b", "c", "D"]),
        (["Oslo", "Rome", "oslo", "x"], ["Oslo", "Rome", "oslo"], ["oslo", "ROME"]),
        (["Rome", "Oslo", "oslo", "x"], ["Oslo", "Rome", "oslo"], ["oslo", "OSLO"]),
        (["a", "1", "1.0", "2"], ["1", "1.0", "a"], ["1.0", " 1", "2"]),
        (["a", "b", "347082"], "ab", [347082]),
        (["a", "b", "2024-01-05"], "ab", [date(2024, 1, 5)]),
        ([5.5, 0.1, float(np.float32(0.1))], [0.1, float(np.float32(0.1)), 5.5], [0.1]),
    ],
)
def test_a_used_column_drops_the_rest_and_predicts_alike(levels, kept, values):
    whole, trimmed = split_on_two(levels)
    assert trimmed.schema.columns[1].levels == tuple(kept)
    X = pd.DataFrame({"late": False, "x": values})
    for model in (trimmed, pickle.loads(pickle.dumps(trimmed))):
        assert_array_equal(model.apply(X), whole.apply(X))


def test_codes_are_still_refused_once_labels_are_dropped():
    _, trimmed = split_on_two(["a", "b", "c"])
    with pytest.raises(ValueError, match="never by code"):
        trimmed.predict(pd.DataFrame({"late": False, "x": [0, 1]}))


_LABELS = ["a", "A", " a", "b", "B ", "1", "1.0", "é", "e\u0301", "ß", "SS", "c", None]


@settings(max_examples=50)
@given(
    st.lists(
        st.tuples(
            *[st.sampled_from(_LABELS)] * 2, st.integers(0, 3), st.integers(0, 9)
        ),
        min_size=4,
        max_size=30,
    ),
    st.sampled_from(["learn", "surrogate"]),
    st.sampled_from(["auto", 1, 3]),
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_dropping_labels_moves_no_row(rows, missing, min_level_count):
    X = pd.DataFrame(rows, columns=["u", "v", "w", "y"])
    y = X.pop("y")
    tree = DecisionTreeRegressor(
        missing=missing,
        min_level_count=min_level_count,
        max_depth=3,
        categorical_features=["u", "v"],
    )
    whole = tree._prepare(X, y, None, None).grow(1)
    labels = [*_LABELS, "É", "b", "ss", "1 ", "new"]
    new = pd.MultiIndex.from_product([labels, labels, [0, 3]], names=X.columns)
    new = new.to_frame(index=False)
    assert_array_equal(tree.fit(X, y).apply(new), whole.apply(new))


@pytest.mark.parametrize(
    "kind", [file.stem for file in sorted(DATA.glob("format_1/*.pickle"))]
)
def test_saving_a_first_format_file_again_drops_unused_labels(kind, tmp_path):
    old = DATA / "format_1" / f"{kind}.json"
    load(old).save(tmp_path / "tree.json")
    state = json.loads((tmp_path / "tree.json").read_text())
    asked = {*state["tree"]["feature"], *state["tree"]["surrogate_feature"]}
    for column in state["schema"]["columns"]:
        assert column["feature"] in asked or not column.get("levels")
    for feature, width in enumerate(state["feature_ranges"]):
        assert feature in asked or width == 0
    recorded = json.loads(old.with_suffix(".answers.json").read_text())
    assert answers(load(tmp_path / "tree.json"), kind) == recorded
