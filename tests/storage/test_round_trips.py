"""Whatever can be fitted comes back from a file or a pickle with the same bits."""

import json
import math
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from scipy import sparse

import cartrs
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, load
from saved_trees import KINDS, assert_same_bits, fitted, rows, target


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("round_trips") / "tree.json"


def assert_survives(model, path):
    model.save(path)
    json.loads(path.read_text("ascii"), parse_constant=pytest.fail)
    assert_same_bits(load(path), model)
    assert_same_bits(pickle.loads(pickle.dumps(model)), model)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_tree_survives_at_each_size(kind, path):
    model = fitted(kind).model_
    for size in (model, model.prune(n_leaves=2), model.prune(math.inf)):
        assert_survives(size, path)


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_model_explains_prunes_and_exports_as_the_estimator_did(kind, path):
    def uses(tree):
        X = rows(kind)
        yield tree.explain(X), tree.summary()
        yield [part.tolist() for part in tree.shap_values(X)]
        yield tree.prune(n_leaves=2).apply(X).tolist()
        y = target(kind)[:9] if kind == "survival" else tree.predict(X[:9])
        yield tree.prune(X=X[:9], y=y).apply(X).tolist()
        for name in ("text", "graphviz", "rules", "dict", "html"):
            yield getattr(cartrs, f"export_{name}")(tree)

    fitted(kind).save(path)
    assert repr(list(uses(load(path)))) == repr(list(uses(fitted(kind))))


def test_saving_what_was_loaded_gives_the_same_bytes(path):
    fitted("surrogates").save(path)
    first = path.read_bytes()
    load(path).save(path)
    assert path.read_bytes() == first


def test_awkward_floats_keep_their_bits(path):
    model = fitted("cross_validated").model_
    awkward = [math.nan, -math.nan, math.inf, -0.0, 5e-324, 1 / 3, np.finfo(float).max]
    for number in awkward:
        spread = np.full_like(model.cv_table["cv_std"], number)
        assert_survives(
            replace(model, cv_table=model.cv_table | {"cv_std": spread}), path
        )


def test_sparse_input_and_numpy_parameters_survive(path):
    tree = DecisionTreeRegressor(
        criterion=np.str_("quantile"), quantile=np.float32(0.25), ccp_alpha=np.int8(1)
    )
    tree.fit(sparse.eye_array(3, 1000, dtype=np.int16), [1, 50, 90]).save(path)
    loaded = load(path)
    assert (loaded.criterion, loaded.quantile, loaded.ccp_alpha) == (
        "quantile",
        0.25,
        1,
    )
    assert loaded.schema == tree.model_.schema


@given(st.lists(st.text(min_size=1), min_size=3, max_size=3, unique=True))
@pytest.mark.filterwarnings("ignore:.*differ only")
def test_any_text_survives_as_a_name_a_level_or_a_label(path, words):
    table = pd.DataFrame({words[0]: pd.Series(words, dtype=object)})
    tree = DecisionTreeClassifier(categorical_features=[0])
    assert_survives(tree.fit(table, np.array(words, object)).model_, path)


CRITERIA = ["gini", "entropy", "squared_error", "absolute_error", "poisson", "quantile"]
FINITE = st.floats(allow_nan=False, allow_infinity=False)


@given(
    X=npst.arrays(float, (8, 2), elements=st.floats(), fill=st.nothing()),
    y=npst.arrays(float, 8, elements=FINITE, fill=st.nothing()),
    weights=st.none() | npst.arrays(float, 8, elements=FINITE.map(abs)),
    criterion=st.sampled_from(CRITERIA),
    options=st.fixed_dictionaries(
        {},
        optional={
            "missing": st.just("surrogate"),
            "prune_on": st.just("error"),
            "splitter": st.just("random"),
            "ccp_alpha": st.just("cv"),
        },
    ),
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")
def test_the_checks_pass_every_fit_of_extreme_numbers(
    path, X, y, weights, criterion, options
):
    if criterion in ("gini", "entropy"):
        tree, y = DecisionTreeClassifier(class_weight="balanced"), np.sign(y)
    else:
        tree, y = DecisionTreeRegressor(), abs(y) if criterion == "poisson" else y
    tree.set_params(criterion=criterion, cv=2, random_state=0, **options)
    try:
        tree.fit(X, y, weights)
    except ValueError:
        reject()
    assert_survives(tree.model_, path)


def test_a_tree_twenty_thousand_levels_deep_survives(path):
    fitted("stump").save(path)
    state, depth = json.loads(path.read_text()), 20_000
    # Each split sends one row to a leaf on its left.
    counts = [n for rows in range(depth + 1, 1, -1) for n in (rows, 1)] + [1]
    position = [n // 2 for n in range(len(counts))]
    state["tree"] |= {
        "feature": [0 if n > 1 else -2 for n in counts],
        "threshold": position,
        "value": position,
        **dict.fromkeys(["n_node_samples", "weighted_n_node_samples"], counts),
        "impurity": [n - 1 for n in counts],
        "gain": [n - 1 for n in counts],
        "missing_go_to_left": [False] * len(counts),
        "float32_misplaced": [0] * len(counts),
    }
    path.write_text(json.dumps(state))
    model = load(path)
    assert model.depth == depth
    assert model.predict(rows("stump")[:1].assign(size=19_998.5)).tolist() == [19_999]
    assert_survives(model, path)
