"""Counts over an exposure are fitted, judged and edited as rates."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.base import clone
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.metrics import mean_poisson_deviance, r2_score
from sklearn.model_selection import KFold, cross_validate

import cartrs
from cartrs import DecisionTreeRegressor, ExtraTreesRegressor, RandomForestRegressor
from cartrs.export._html._new_rows import NewRows
from compare import assert_identical

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(5, size=(300, 2))
YEARS, WEIGHTS = RANDOM.uniform(0.1, 2, (2, 300))
Y = RANDOM.poisson(YEARS * (0.2 + X[:, 0]))


def poisson(kind=DecisionTreeRegressor, **params):
    return kind(criterion="poisson", max_depth=3, random_state=0, **params)


def test_a_leaf_predicts_its_events_over_its_exposure():
    tree = poisson().fit(X, Y, WEIGHTS, exposure=YEARS)
    leaves = tree.apply(X)
    events, years = (np.bincount(leaves, WEIGHTS * v)[leaves] for v in (Y, YEARS))
    assert_allclose(tree.predict(X), events / years)


def test_dividing_a_policy_in_two_changes_nothing():
    first = Y // 2
    halves = np.r_[X, X], np.r_[first, Y - first]
    divided = poisson().fit(*halves, exposure=np.r_[0.25 * YEARS, 0.75 * YEARS])
    assert_allclose(divided.predict(X), poisson().fit(X, Y, exposure=YEARS).predict(X))


@pytest.mark.parametrize(
    "model",
    [
        poisson(ccp_alpha="cv", cv=3),
        poisson(cartrs.ExtraTreeRegressor),
        poisson(RandomForestRegressor, n_estimators=3),
        poisson(ExtraTreesRegressor, n_estimators=3),
    ],
)
@pytest.mark.parametrize("y", [Y, np.c_[Y, Y[::-1]]])
def test_a_fit_is_that_of_weighted_rates(model, y):
    rates, weights = (y.T / YEARS).T, WEIGHTS * YEARS
    expected = model.fit(X, rates, weights).predict(X), model.score(X, rates, weights)
    model.fit(X, y, WEIGHTS, exposure=YEARS)
    assert_equal(
        (model.predict(X), model.score(X, y, WEIGHTS, exposure=YEARS)), expected
    )


def test_the_units_of_exposure_do_not_size_a_forests_samples():
    forest = poisson(RandomForestRegressor, n_estimators=2, max_samples=0.5)
    forest.fit(X, Y, exposure=365 * YEARS)
    assert list(map(len, forest.estimators_samples_)) == [150, 150]


USES = {
    "prune": lambda tree, y, **rows: tree.prune(X=X[::-1], y=y, **rows).predict(X),
    "refit": lambda tree, y, **rows: tree.refit(X[::-1], y, **rows).predict(X),
    "with_split": lambda t, y, **rows: t.with_split(X, y, feature=1, **rows).predict(X),
    "evaluate": lambda tree, y, **rows: tree.evaluate(X, y, **rows).field("lift"),
    "competitors": lambda tree, y, **rows: list(tree.competitors(X, y, **rows)),
    "stability": lambda tree, y, **rows: list(tree.stability(X, y, 3, **rows)),
    "score": lambda tree, y, **rows: tree.score(X, y, **rows),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_other_rows_need_their_exposure_too(use):
    plain = poisson().fit(X, Y / YEARS, YEARS)
    tree = pickle.loads(pickle.dumps(poisson().fit(X, Y, exposure=YEARS)))
    expected = use(plain, Y / YEARS, sample_weight=YEARS)
    assert_equal(use(tree, Y, exposure=YEARS), expected)
    for fitted in tree, plain.refit(X, Y, exposure=YEARS), tree.prune(n_leaves=2):
        with pytest.raises(ValueError, match="was fitted with exposure"):
            use(fitted, Y)
    assert_equal(use(tree.fit(X, Y), Y), use(poisson().fit(X, Y), Y))
    with pytest.raises(ValueError, match=r"exposure needs .* criterion='poisson'"):
        use(DecisionTreeRegressor(max_depth=1).fit(X, Y), Y, exposure=YEARS)


def test_the_path_and_a_loaded_model_take_exposure(tmp_path):
    tree = poisson().fit(X, Y, exposure=YEARS)
    path = tree.cost_complexity_pruning_path(X, Y, exposure=YEARS)
    assert_allclose(path.ccp_alphas, tree.pruning_table_["alpha"][::-1])
    tree.save(tmp_path / "tree.json")
    model = cartrs.load(tmp_path / "tree.json")
    assert_allclose(
        model.refit(X, Y, exposure=2 * YEARS).predict(X), tree.predict(X) / 2
    )
    with pytest.raises(ValueError, match="was fitted with exposure"):
        model.refit(X, Y)
    assert model.evaluate(X, exposure=YEARS).drift == pytest.approx(0, abs=1e-12)


def test_a_row_without_exposure_or_events_is_dropped():
    is_kept = (Y > 0) | (X[:, 1] > 2)
    tree = poisson().fit(X, Y, exposure=YEARS * is_kept)
    assert_identical(
        tree, poisson().fit(X[is_kept], Y[is_kept], exposure=YEARS[is_kept])
    )


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, RandomForestRegressor])
@pytest.mark.parametrize(
    ("y", "exposure", "message"),
    [
        ([1, 0], [1, -1], "Negative values in exposure"),
        ([1, 0], [1, np.nan], "exposure contains NaN"),
        ([1, 0], [1, np.inf], "exposure contains NaN or infinity"),
        ([1, 2], [1, 0], "events where exposure is zero, first in row 1"),
        ([0, 0], [0, 0], "exposure is zero in every row"),
        ([1, 2], [1, 1e-320], "exposure gives rates"),
        ([1, 2], [1, 2, 3], "exposure.shape"),
        ([1, 2], "years", "exposure is the text"),
        ([1, -2], [1, 1], "y are negative"),
    ],
)
def test_bad_exposure_is_refused_by_name(kind, y, exposure, message):
    with pytest.raises(ValueError, match=message):
        poisson(kind).fit([[0], [1]], y, exposure=exposure)


def test_a_forest_refuses_what_would_ignore_exposure():
    with pytest.raises(ValueError, match=r"keep_targets .* exposure"):
        poisson(RandomForestRegressor, keep_targets=True).fit(X, Y, exposure=YEARS)
    forest = poisson(RandomForestRegressor, n_estimators=2, warm_start=True)
    forest.fit(X, Y, exposure=YEARS).set_params(n_estimators=3)
    with pytest.raises(ValueError, match="was fitted with exposure"):
        forest.oob_importances(X, Y)
    with pytest.raises(ValueError, match="y over exposure differs"):
        forest.oob_importances(X, Y, exposure=2 * YEARS)
    with pytest.raises(ValueError, match="exposure"):
        forest.fit(X, Y)


def test_out_of_bag_results_are_those_of_weighted_rates():
    forest = poisson(RandomForestRegressor, n_estimators=100, oob_score=True)
    plain = clone(forest).fit(X, Y / YEARS, YEARS)
    rates = forest.fit(X, Y, exposure=YEARS).oob_prediction_
    assert_array_equal(rates, plain.oob_prediction_)
    assert_array_equal(forest.oob_errors_, plain.oob_errors_)
    assert forest.oob_score_ == r2_score(Y / YEARS, rates, sample_weight=YEARS)
    importances = forest.oob_importances(X, Y, exposure=YEARS)
    assert importances == plain.oob_importances(X, Y / YEARS)

    forest.set_params(oob_score=mean_poisson_deviance).fit(X, Y, exposure=YEARS)
    assert forest.oob_score_ == pytest.approx(mean_poisson_deviance(Y, rates * YEARS))
    late = poisson(RandomForestRegressor, n_estimators=100, warm_start=True)
    late.fit(X, Y, exposure=YEARS).set_params(oob_score=mean_poisson_deviance)
    with pytest.warns(UserWarning, match="does not fit new trees"):
        assert late.fit(X, Y, exposure=YEARS).oob_score_ == forest.oob_score_


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, RandomForestRegressor])
def test_a_saved_model_still_knows_that_it_predicts_rates(kind, tmp_path):
    fitted = poisson(kind).fit(X, pd.Series(Y, name="claims"), exposure=YEARS)
    fitted.save(tmp_path / "model")
    summary = cartrs.load(tmp_path / "model").summary()
    assert "target: rate of claims, for each unit of exposure" in summary


def test_every_view_says_that_values_are_rates():
    tree = poisson().fit(X, pd.Series(Y, name="claims"), exposure=YEARS)
    assert "rate: [" in cartrs.export_text(tree)
    assert "rate = " in cartrs.export_graphviz(tree)
    for view in (
        cartrs.export_rules(tree),
        tree.explain(X[:1]),
        cartrs.export_html(tree),
    ):
        assert "rate of claims" in str(view)
    assert "Values are rates" in str(tree.evaluate(X, Y, exposure=YEARS))


@pytest.mark.parametrize("weight", [None, 1e-3])
def test_a_leafs_interval_is_that_of_its_count(weight):
    X, years = [[0], [0], [1], [1], [1]], [1, 3, 2, 3, 0]
    tree = poisson().fit(X, [1, 1, 5, 5, 0], exposure=years)
    report = tree.evaluate(X, [0, 0, 4, 6, 0], sample_weight=weight, exposure=years)
    # As R's poisson.test(10, 5) and poisson.test(0, 4).
    expected = [[2, 0.9590777, 3.6780712], [0, 0, 0.9222199]]
    found = [[leaf[key] for key in ("value", "low", "high")] for leaf in report]
    assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize("method", ["score", "evaluate"])
def test_negative_counts_are_refused_in_other_rows_too(method):
    tree = poisson().fit(X, Y, exposure=YEARS)
    with pytest.raises(ValueError, match="y are negative"):
        getattr(tree, method)(X, Y - 1, exposure=YEARS)


def test_rows_without_events_have_no_lift_and_no_shares_of_them():
    report = poisson().fit(X, Y, exposure=YEARS).evaluate(X, 0 * Y, exposure=YEARS)
    assert not any(report.field("value"))
    assert np.isnan([report.field("lift"), report.field("cumulative_target")]).all()


def test_the_training_rows_have_not_drifted_with_their_exposure_or_without():
    years = YEARS * (1 + 10 * X[:, 0])
    tree = poisson().fit(X, Y, exposure=years)
    for exposure in years, None:
        assert tree.evaluate(X, exposure=exposure).drift == pytest.approx(0, abs=1e-12)


def test_a_page_shows_the_rates_of_new_rows():
    tree, years = poisson().fit(X, Y, exposure=YEARS), YEARS * (1 + X[:, 0])
    paths = tree.decision_path(X).T
    shown = NewRows(tree.model_, X, Y, years, None).values
    assert_allclose(shown, (paths @ Y) / (paths @ years))
    assert '"measure":"exposure"' in cartrs.export_html(tree, X=X, y=Y, exposure=years)
    with pytest.raises(ValueError, match="exposure is that of new rows"):
        cartrs.export_html(tree, exposure=years)


def test_a_surface_draws_the_rate_of_each_row_that_has_exposure():
    X, y, years = [[0], [1], [2]], [1, 6, 0], [4, 2, 0]
    tree, ax = poisson().fit(X, y, exposure=years), Figure().add_subplot()
    with pytest.raises(ValueError, match="was fitted with exposure"):
        cartrs.plot_surface(tree, X, y, ax=ax)
    cartrs.plot_surface(tree, X, y, exposure=years, ax=ax)
    assert sorted(ax.collections[-1].get_offsets()[:, 1]) == [0.25, 3]


@sklearn.config_context(enable_metadata_routing=True)
@pytest.mark.parametrize("kind", [DecisionTreeRegressor, RandomForestRegressor])
def test_routed_exposure_reaches_fit_and_score(kind):
    model, options = poisson(kind), {"cv": KFold(2), "params": {"exposure": YEARS}}
    with pytest.raises(UnsetMetadataPassedError):
        cross_validate(model, X, Y, **options)
    model.set_fit_request(exposure=True).set_score_request(exposure=True)
    expected = [
        model.fit(X[train], Y[train], exposure=YEARS[train]).score(
            X[test], Y[test], exposure=YEARS[test]
        )
        for train, test in KFold(2).split(X)
    ]
    assert_array_equal(cross_validate(model, X, Y, **options)["test_score"], expected)
