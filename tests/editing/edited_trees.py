"""A tree of every kind with its rows, and checks that hold for any edit."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import cartrs
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor
from cartrs._model._storage._state import to_state

N_ROWS = 1500


def make_rows(seed=0, n_rows=N_ROWS):
    random = np.random.default_rng(seed)
    sizes = random.choice(["S", "M", "L", "XL"], n_rows)
    X = pd.DataFrame(
        {
            "x": random.normal(size=n_rows),
            "age": random.integers(18, 70, n_rows),
            "colour": random.choice(["red", "green", "blue", "grey", "pink"], n_rows),
            "shop": [f"s{shop}" for shop in random.zipf(1.3, n_rows) % 200],
            "size": pd.Categorical(sizes, ["S", "M", "L", "XL"], ordered=True),
            "member": random.random(n_rows) < 0.4,
            "day": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 300, n_rows), "D"),
            "stamp": 1.7e9 + random.integers(0, 2000, n_rows),
            "noise": random.choice(["p", "q", "r"], n_rows),
        }
    )
    X["echo"] = X.x + random.normal(size=n_rows) / 2
    signal = (
        X.x
        + X.age / 25
        + X.colour.isin(["red", "blue"])
        + 2 * X.shop.isin(["s2", "s5"])
        + X["size"].cat.codes / 3
        + (X.stamp > 1.7e9 + 900)
    )
    X.loc[random.random(n_rows) < 0.15, "x"] = np.nan
    X.loc[random.random(n_rows) < 0.1, "colour"] = None
    return X, (signal + random.normal(size=n_rows) / 2).to_numpy()


def _two(y):
    return np.where(y > 3.8, "yes", "no")


def _three(y):
    return np.digitize(y, [2.5, 4])


def _same(y):
    return y


def _classifier(**parameters):
    return DecisionTreeClassifier(**{"max_depth": 4} | parameters)


def _regressor(**parameters):
    return DecisionTreeRegressor(**{"max_depth": 4} | parameters)


KINDS = {
    "classes": (_classifier(), _two),
    "entropy": (_classifier(criterion="entropy", min_samples_leaf=20), _three),
    "weighted": (_classifier(class_weight="balanced"), _three),
    "costs": (_classifier(priors=[0.8, 0.2], loss_matrix=[[0, 1], [4, 0]]), _two),
    "errors": (_classifier(prune_on="error", ccp_alpha=0.002), _two),
    "cross_validated": (_classifier(ccp_alpha="cv", cv=3), _two),
    "best_first": (_regressor(max_depth=None, max_leaf_nodes=14), _same),
    "surrogates": (_classifier(missing="surrogate", priors=[0.4, 0.6]), _two),
    "weighted_surrogates": (_regressor(missing="surrogate"), _same),
    "monotonic": (_regressor(monotonic_cst={"x": 1, "age": 1}), _same),
    "monotonic_classes": (_classifier(monotonic_cst={"x": 1}), _two),
    "shrunk": (_classifier(shrinkage=20, ccp_alpha=0.002), _two),
    "pooled": (_regressor(min_level_count=30), _same),
    "median": (_regressor(criterion="absolute_error", max_depth=3), _same),
    "weighted_quantile": (_regressor(criterion="quantile", quantile=0.8), _same),
    "poisson": (_regressor(criterion="poisson"), lambda y: np.floor(abs(y))),
    "huge": (_regressor(), lambda y: y * 1e200),
    "outputs": (_classifier(), lambda y: np.c_[_three(y), y > 3]),
    "sparse": (_regressor(), _same),
    "random": (ExtraTreeRegressor(max_depth=4, random_state=0), _same),
}


def rows_for(kind, seed=0, n_rows=N_ROWS):
    X, y = make_rows(seed, n_rows)
    if kind == "sparse":
        X = sparse.csr_array(X[["x", "age", "member", "echo"]].astype(float).clip(0))
    weights = np.arange(n_rows) % 4 / 2 if kind.startswith("weighted") else None
    return X, KINDS[kind][1](y), weights


@cache
def fitted(kind):
    X, y, weights = rows_for(kind)
    return KINDS[kind][0].fit(X, y, weights), X, y, weights


def assert_same_model(ours, theirs, *, ignoring=()):
    """Compare all that is saved, with figures to within rounding."""

    def compare(first, second, path):
        if isinstance(first, dict):
            for key in first.keys() - ignoring:
                compare(first[key], second[key], f"{path}.{key}")
        elif isinstance(first, list):
            for pair in zip(first, second, strict=True):
                compare(*pair, path)
        elif isinstance(first, np.ndarray) and first.dtype.kind == "f":
            assert_allclose(first, second, rtol=1e-9, atol=1e-13, err_msg=path)
        else:
            assert_array_equal(first, second, err_msg=path)

    compare(*(to_state(it) | {"tree": it._arrays} for it in (ours, theirs)), "model")


def assert_is_ordinary(tree, X, weights, folder):
    """Check that its counts are these rows', and that it explains, saves and shows."""
    model = tree.model_
    kept = slice(None) if weights is None else weights > 0
    counts = np.asarray(tree.decision_path(X)[kept].sum(axis=0)).ravel()
    assert_array_equal(model.nodes.n_node_samples, counts)
    if model.n_outputs == 1:
        predicted = tree.predict_proba(X) if model.classes else tree.predict(X)
        explained = tree.shap_values(X).sum(axis=1) + tree.expected_value_
        assert_allclose(explained, predicted, atol=1e-9 * abs(predicted).max())
    tree.save(folder / "tree.json")
    loaded = cartrs.load(folder / "tree.json")
    assert_same_model(loaded, model)
    assert_array_equal(loaded.predict(X), tree.predict(X))
    json.dumps(cartrs.export_dict(tree), default=str)
    assert len(cartrs.export_rules(tree)) == model.n_leaves
    views = [cartrs.export_rules, cartrs.export_text, cartrs.export_graphviz]
    # Where the root's risk overflows, so do the ratios in any tree's pruning table.
    summary = tree.summary(full=True) if np.isfinite(model.nodes.impurity[0]) else ""
    for text in [*(view(tree) for view in views), summary]:
        assert not re.search(r"\bnan\b", str(text))
    assert "nan%" not in str(cartrs.export_html(tree))
