import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cartrs
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from edited_trees import KINDS, assert_is_ordinary, assert_same_model, fitted, make_rows


def own_cut(model, node):
    question = model.questions(node)[0]
    column = model.schema.columns[question.feature]
    if column.kind == "levels":
        return question.feature, [column.levels[at] for at in question.left_levels]
    if column.kind == "number":
        return question.feature, question.threshold
    return question.feature, None


def splits_of(model):
    return np.flatnonzero(model.nodes.children_left >= 0).tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_forcing_the_split_that_the_tree_chose_changes_nothing(kind):
    tree, X, y, weights = fitted(kind)
    for node in splits_of(tree.model_)[::2]:
        feature, cut = own_cut(tree.model_, node)
        # A random splitter's cut is not the best one.
        for at in [cut, None] if kind != "random" else [cut] * (cut is not None):
            edited = tree.with_split(
                X, y, node, feature=feature, at=at, sample_weight=weights
            ).model_
            assert edited.pinned.tolist() == [node]
            assert_same_model(edited, tree.model_, ignoring={"pinned", "cv_table"})


@pytest.mark.parametrize("seed", range(4))
def test_forcing_a_look_ahead_trees_own_threshold_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(600, 5))
    y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + rng.normal(size=600) / 2
    tree = DecisionTreeRegressor(splitter="lookahead", max_leaf_nodes=10).fit(X, y)
    for node in splits_of(tree.model_):
        feature, cut = own_cut(tree.model_, node)
        edited = tree.with_split(X, y, node, feature=feature, at=cut).model_
        assert edited.pinned.tolist() == [node]
        assert_same_model(edited, tree.model_, ignoring={"pinned"})


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"random"}))
def test_the_best_competitor_is_the_trees_own_split(kind):
    tree, X, y, weights = fitted(kind)
    model = tree.model_
    names = model.feature_names or [f"feature_{at}" for at in range(model.n_features)]
    for node in splits_of(model)[::2]:
        report = tree.competitors(X, y, node, sample_weight=weights)
        assert report[0]["feature"] == names[model.nodes.feature[node]]
        assert_allclose(report[0]["gain"], model.gains[node], rtol=1e-9)
        gains = report.field("gain")
        assert gains[1:] == sorted(gains[1:], reverse=True)
        assert report[0]["feature"] in str(report)


@pytest.mark.parametrize("n_rows", [5, 300, 20_000])
def test_each_competitor_is_the_stump_of_its_column_alone(n_rows):
    X, y = make_rows(n_rows=n_rows)
    X = X.drop(columns="shop")
    stump = DecisionTreeRegressor(max_depth=1)
    found = {each["feature"]: each for each in stump.fit(X, y).competitors(X, y)}
    for name in X:
        rules = cartrs.export_rules(stump.fit(X[[name]], y))
        assert (name in found) == (len(rules) == 2)
        if name in found:
            assert_allclose(found[name]["gain"], stump.model_.gains[0], atol=1e-12)
            if X[name].dtype.kind in "if":
                assert found[name]["condition"] == rules[0]["rule"]


@pytest.mark.parametrize("kind", KINDS)
def test_an_edited_tree_is_an_ordinary_one(kind, tmp_path):
    tree, X, y, weights = fitted(kind)
    before = pickle.dumps(tree)
    feature, at = (2, 0.25) if kind == "sparse" else ("noise", {"q"})
    edited = tree.with_split(X, y, 1, feature=feature, at=at, sample_weight=weights)
    assert pickle.dumps(tree) == before
    assert_is_ordinary(edited, X, weights, tmp_path)
    assert_same_model(edited.refit(X, y, weights).model_, edited.model_)
    assert_is_ordinary(edited.prune(nodes=[2]), X, weights, tmp_path)


@pytest.mark.parametrize(
    ("feature", "at", "goes_left"),
    [
        ("age", 40, lambda X: X.age <= 40),
        ("noise", ["p", "R"], lambda X: X.noise != "q"),
        ("shop", "s77", lambda X: X.shop == "s77"),
        ("size", "M", lambda X: X["size"] <= "M"),
        ("member", False, lambda X: ~X.member),
        ("day", "2024-03-01", lambda X: X.day <= "2024-03-01"),
        ("x", np.inf, lambda X: X.x.notna()),
    ],
)
def test_a_cut_is_in_the_columns_own_terms_and_the_rest_is_grown(
    feature, at, goes_left
):
    X, y = make_rows()
    X.loc[:9, "shop"] = "s77"
    tree = DecisionTreeRegressor(max_depth=2, min_level_count=1).fit(X, y)
    edited = tree.with_split(X, y, feature=feature, at=at)
    is_left = goes_left(X).to_numpy()
    assert_array_equal(edited.decision_path(X).toarray()[:, 1], is_left)
    for rows in is_left, ~is_left:
        stump = DecisionTreeRegressor(max_depth=1, min_level_count=1)
        expected = stump.fit(X[rows], y[rows]).predict(X[rows])
        assert_allclose(edited.predict(X[rows]), expected)


def test_only_the_labels_that_the_edited_tree_needs_are_kept():
    X, y = make_rows()
    tree = DecisionTreeRegressor(max_depth=1, min_level_count=500).fit(X, y)
    by_shop = tree.with_split(X, y, feature="shop", at={"s3"})
    by_noise = by_shop.with_split(X, y, feature="noise", at="p")
    assert [c.levels for c in by_shop.model_.schema.columns if c.levels] == [("s3",)]
    assert [c.levels for c in by_noise.model_.schema.columns if c.levels] == [("p",)]


def test_pruning_keeps_a_split_that_was_set_by_hand(tmp_path):
    tree, X, y, _ = fitted("classes")
    edited = tree.with_split(X, y, 1, feature="noise", at="p")
    edited.save(tmp_path / "tree.json")
    loaded = cartrs.load(tmp_path / "tree.json")
    for model in edited.model_, loaded, pickle.loads(pickle.dumps(edited)).model_:
        ways = {"alpha": np.inf}, {"cp": 1}, {"n_leaves": 3}, {"X": X[:1], "y": y[:1]}
        for way in ways:
            pruned = model.prune(**way)
            assert pruned.pinned.tolist() == [1]
            assert pruned.n_leaves == 3 or "X" in way
        assert model.pruning_table["n_leaves"][0] == 3
        with pytest.raises(ValueError, match="set by hand need 3 leaves"):
            model.prune(n_leaves=2)
        assert model.prune(nodes=[1]).pinned.tolist() == []


def test_a_leaf_is_split_whatever_the_stopping_rules_say():
    X, y = np.arange(8.0)[:, None], [0] * 4 + [1] * 4
    tree = DecisionTreeClassifier(max_depth=1, max_leaf_nodes=2, ccp_alpha=0.1).fit(
        X, y
    )
    edited = tree.with_split(X, y, 2, feature=0, at=4).with_split(
        X, y, 1, feature=0, at=0
    )
    assert edited.tree_.n_node_samples.tolist() == [8, 4, 1, 3, 4, 1, 3]
    assert edited.model_.pinned.tolist() == [1, 4]


def test_named_nodes_become_leaves():
    tree, *_ = fitted("cross_validated")
    right = tree.model_.nodes.children_right[0]
    pruned = tree.prune(nodes=[1, 2, right])
    assert_array_equal(
        pruned.model_.nodes.value, tree.model_.nodes.value[[0, 1, right]]
    )
    assert pruned.ccp_alpha == "cv"
    assert pruned.pruning_table_["n_leaves"].tolist() == [1, 2]


def test_a_refitted_tree_is_pruned_by_its_own_weaker_splits():
    tree, X, y, _ = fitted("cross_validated")
    refitted = tree.refit(X, np.roll(y, 1))
    assert refitted.pruning_table_["alpha"][-2] < tree.ccp_alpha_
    for n_leaves in refitted.pruning_table_["n_leaves"]:
        assert refitted.prune(n_leaves=n_leaves).get_n_leaves() == n_leaves


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"feature": "age", "at": 99}, "node 0: that would leave the right side empty"),
        ({"feature": "age", "at": 0, "node": 1}, "node 1: .* left side empty"),
        ({"feature": "noise", "at": list("pqr")}, "right side empty"),
        ({"feature": "noise", "at": []}, "left side empty"),
        ({"feature": "noise", "at": ["z"]}, "'z' is not among its levels"),
        ({"feature": "age", "at": [30, 40]}, "give one to cut at"),
        ({"feature": "age", "at": "old"}, "Cannot split 'age' at 'old'"),
        ({"feature": "age", "at": np.nan}, "cannot be missing"),
        ({"feature": "height"}, "feature names 'height', but the columns are"),
        ({"feature": "age", "node": 999}, "no node 999"),
        ({"feature": "age", "node": -1}, "no node -1"),
    ],
)
def test_an_edit_that_cannot_be_made_is_refused(edit, message):
    tree, X, y, _ = fitted("classes")
    with pytest.raises(ValueError, match=message):
        tree.with_split(X, y, **edit)


def test_rows_that_miss_part_of_the_tree_are_refused():
    tree, X, y, _ = fitted("classes")
    with pytest.raises(ValueError, match="None of these rows reaches node"):
        tree.with_split(X[:3], y[:3], 2, feature="age")


def test_a_cut_against_a_constraint_or_the_criterion_is_refused():
    X, y = pd.DataFrame({"x": np.arange(6.0)}), [1, 1, 5, 5, 0, 0]
    tree = DecisionTreeRegressor(monotonic_cst={"x": 1}).fit(X, y)
    with pytest.raises(ValueError, match="goes against monotonic_cst"):
        tree.with_split(X, y, feature="x", at=3)
    tree = DecisionTreeRegressor(criterion="poisson").fit(X, y)
    with pytest.raises(ValueError, match="Poisson"):
        tree.with_split(X, y, feature="x", at=3)


def test_constraints_by_name_are_those_by_position():
    X, y = make_rows()
    X = X[["x", "age", "echo"]]
    by_name = DecisionTreeRegressor(max_depth=4, monotonic_cst={"echo": -1, "x": 1})
    in_order = DecisionTreeRegressor(max_depth=4, monotonic_cst=[1, 0, -1])
    assert_same_model(by_name.fit(X, y).model_, in_order.fit(X, y).model_)
    with pytest.raises(ValueError, match="monotonic_cst names 'echo', but the columns"):
        by_name.fit(X[["x"]], y)
    with pytest.raises(ValueError, match="-1, 0 or 1"):
        DecisionTreeRegressor(monotonic_cst={"x": 2}).fit(X, y)
