"""A batch in which no label is known draws a warning, unless that is to be expected."""

import pickle

import pandas as pd
import pytest

from cartrs import DecisionTreeRegressor

WARNING = "Column 'town' has none of the levels .* 'Lima', in 20 rows.* such as 'LIM'"


def fit(towns, y, **options):
    X = pd.DataFrame({"town": towns, "late": [value > 9 for value in y]})
    return DecisionTreeRegressor(**options).fit(X[["late", "town"]], y)


def predict(tree, towns):
    return tree.predict(pd.DataFrame({"late": False, "town": towns}))


@pytest.mark.parametrize("is_ordered", [False, True])
@pytest.mark.parametrize("towns", [["LIM"] * 20, [None, "LIM", "OSL", "LIM"] * 5])
def test_recoded_labels_warn_the_caller(towns, is_ordered):
    tree = fit(pd.Categorical(["Lima", "Oslo"], ordered=is_ordered), [0, 1])
    for model in (tree, pickle.loads(pickle.dumps(tree))):
        with pytest.warns(UserWarning, match=WARNING) as caught:
            predict(model, towns)
        assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("towns", [["LIM"] * 19, ["LIM"] * 30 + ["OSLO"], [None] * 30])
def test_few_rows_one_known_level_or_no_labels_pass(towns):
    assert len(predict(fit(["Lima", "Oslo"], [0, 1]), towns)) == len(towns)


def test_a_column_that_pooled_or_was_pruned_away_expects_nothing():
    towns = ["Lima", "Oslo"] * 5 + ["a", "b", "c"]
    pooled = fit(towns, [0, 1] * 5 + [1] * 3, min_level_count=3)
    assert predict(pooled, ["LIM", "OSL"] * 10).tolist() == [1] * 20
    pruned = fit(["Lima", "Oslo"], [0, 1]).prune(n_leaves=1)
    assert predict(pruned, ["LIM", "OSL"] * 10).tolist() == [0.5] * 20


def test_a_batch_of_one_dropped_label_passes():
    tree = fit(["Lima", "Oslo", "Rome"], [0, 1, 50])
    assert tree.model_.schema.columns[1].levels == ("Lima", "Oslo")
    predict(tree, ["Rome"] * 20)
    with pytest.warns(UserWarning, match=WARNING):
        predict(tree, ["LIM", "OSL"] * 10)
