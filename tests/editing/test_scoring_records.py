import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import cartrs
from cartrs import DecisionTreeRegressor
from edited_trees import assert_same_model, fitted, make_rows


def loaded(tree, folder):
    tree.save(folder / "tree.json")
    return cartrs.load(folder / "tree.json")


def asked(model):
    nodes = range(2 * model.n_leaves - 1)
    features = {each.feature for node in nodes for each in model.questions(node)}
    return [model.feature_names[feature] for feature in sorted(features, reverse=True)]


@pytest.mark.parametrize("kind", ["classes", "surrogates"])
def test_a_loaded_model_needs_only_the_columns_that_it_asks_about(kind, tmp_path):
    tree, X, y, _ = fitted(kind)
    tree = tree.prune(n_leaves=3)
    model = loaded(tree, tmp_path)
    assert len(asked(model)) < X.shape[1]
    records = X[asked(model)].assign(note=[["any", "thing"]] * len(X), id=X.index)
    expected = tree.apply(X)
    for copy in model, pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.apply(records), expected)
    assert_array_equal(model.apply(pl.from_pandas(records)), expected)
    assert_array_equal(model.apply(records.to_dict("records")), expected)
    for row in (
        records[:1],
        records.iloc[0],
        records.drop(columns="note").iloc[0].to_dict(),
    ):
        assert_array_equal(model.apply(row), expected[:1])
    assert model.explain(records[:20]) == tree.explain(X[:20])
    assert str(model.evaluate(records, y)) == str(tree.evaluate(X, y))
    assert_same_model(model.refit(records, y), model)

    by_name = pd.DataFrame(tree.shap_values(X)[..., 1], columns=X.columns)
    in_order = by_name.reindex(columns=records.columns, fill_value=0)
    assert_array_equal(model.shap_values(records)[..., 1], in_order)

    with pytest.raises(ValueError, match=f"lacks columns(?s:.*)- {asked(model)[0]}"):
        model.predict(records.iloc[:, 1:])
    with pytest.raises(ValueError, match="feature names should match"):
        tree.predict(records)


def test_numbers_alone_and_a_tree_that_asks_nothing(tmp_path):
    X, y = make_rows()
    X = X[["x", "age", "echo"]]
    tree = DecisionTreeRegressor(max_depth=1).fit(X, y)
    model = loaded(tree, tmp_path)
    assert_array_equal(model.predict(X[asked(model)].assign(z=1.0)), tree.predict(X))
    assert np.allclose(model.prune(nodes=[0]).predict({"other": 1}), y.mean())
    with pytest.raises(ValueError, match="expecting 3 features"):
        model.predict(np.zeros((2, 4)))
