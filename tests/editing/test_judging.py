import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import cartrs
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from edited_trees import KINDS, fitted, make_rows, rows_for

# A constraint, or shrinkage, moves a leaf's value from that of its rows.
UNMOVED = sorted(KINDS.keys() - {"outputs", "monotonic", "monotonic_classes", "shrunk"})


@pytest.mark.parametrize("kind", UNMOVED)
def test_on_the_training_rows_nothing_has_changed(kind):
    tree, X, y, weights = fitted(kind)
    report = tree.evaluate(X, y, sample_weight=weights)
    table = pd.DataFrame(report)
    assert_array_equal(table.rows, table.train_rows)
    assert_allclose(table.value, table.train_value, atol=1e-12)
    assert table.train_value.is_monotonic_decreasing
    assert_allclose(
        table.iloc[-1][["cumulative_rows", "cumulative_target"]].tolist(), 1
    )
    assert abs(report.drift) < 1e-12
    rules = {rule["leaf"]: rule["rule"] for rule in cartrs.export_rules(tree)}
    assert dict(zip(table.leaf, table.rule, strict=True)) == rules
    assert "nan" not in str(report) + report._repr_html_()


def test_rates_have_wilson_intervals_lift_and_gains():
    tree, *_ = fitted("classes")
    X, y, _ = rows_for("classes", seed=1)
    y[:50] = "new"
    leaves, n_rows, n_hits = tree.apply(X), 0, 0
    with pytest.warns(UserWarning, match="label 'new', which is not among"):
        report = tree.evaluate(X, y, "no")
    for record in report:
        hits = y[leaves == record["leaf"]] == "no"
        test = stats.binomtest(hits.sum(), len(hits))
        n_rows, n_hits = n_rows + len(hits), n_hits + hits.sum()
        assert record["rows"] == len(hits)
        assert_allclose(record["value"], hits.mean())
        assert_allclose(
            [record["low"], record["high"]],
            test.proportion_ci(method="wilson"),
            atol=1e-12,
        )
        assert_allclose(record["lift"], hits.mean() / (y == "no").mean())
        assert_allclose(record["cumulative_rows"], n_rows / len(y))
        assert_allclose(record["cumulative_target"], n_hits / (y == "no").sum())


@pytest.mark.parametrize("is_weighted", [False, True])
def test_means_have_student_intervals_and_quantiles(is_weighted):
    X, y = make_rows()
    tree = DecisionTreeRegressor(max_depth=3, min_samples_leaf=50).fit(X, y + 1e6)
    X, y = make_rows(seed=1)
    counts = np.arange(len(y)) % 3 if is_weighted else np.ones(len(y), int)
    leaves, y = tree.apply(X), y + 1e6
    for record in tree.evaluate(X, y, sample_weight=counts if is_weighted else None):
        values = np.repeat(y, counts * (leaves == record["leaf"]))
        assert_allclose(record["value"], values.mean(), rtol=1e-14)
        expected = np.quantile(values, [0.05, 0.95], method="averaged_inverted_cdf")
        assert_allclose([record["q05"], record["q95"]], expected, rtol=1e-14)
        if not is_weighted:
            interval = stats.ttest_1samp(values, 0).confidence_interval()
            assert_allclose([record["low"], record["high"]], interval, rtol=1e-12)


@pytest.mark.parametrize("criterion", ["squared_error", "quantile"])
def test_weighted_intervals_cover_the_truth_about_95_times_in_100(criterion):
    random, X = np.random.default_rng(0), np.repeat(np.arange(400.0), 200)[:, None]
    tree = DecisionTreeRegressor(criterion=criterion).fit(X[::200], X[::200, 0])
    y, weights = random.normal(size=len(X)), random.exponential(size=len(X))
    table = pd.DataFrame(tree.evaluate(X, y, sample_weight=weights))
    assert 0.92 < ((table.low < 0) & (table.high > 0)).mean() < 0.98


def test_drift_needs_no_y_and_survives_an_empty_leaf():
    tree = DecisionTreeClassifier().fit([[0], [0], [1], [1]], [0, 0, 1, 1])
    report = tree.evaluate([[0], [1], [1], [1]])
    assert_allclose(report.drift, 0.25 * np.log(1.5) + 0.25 * np.log(2))
    assert report.field("rows") == [3, 1]
    assert np.isnan(report.field("value") + report.field("lift")).all()
    assert "lift" not in str(report)
    lopsided = tree.evaluate([[0]] * 10, [0] * 10)
    assert_allclose(lopsided.drift, 0.5 * np.log(2) + 0.45 * np.log(10))
    assert lopsided.field("rows") == [0, 10]


@pytest.mark.parametrize(
    "costs",
    [
        {"class_weight": {"no": 1, "yes": 10}},
        {"loss_matrix": [[0, 1], [9, 0]]},
        {"priors": [0.9, 0.1], "loss_matrix": [[0, 2], [5, 0]]},
    ],
)
@pytest.mark.parametrize(
    ("moving", "is_weighted"),
    [
        ({"shrinkage": 50}, True),
        ({"monotonic_cst": {"x": 1, "echo": -1}}, False),
        ({"monotonic_cst": {"x": 1, "echo": -1}, "shrinkage": 50}, False),
    ],
)
def test_moved_values_do_not_make_the_training_rows_drift(costs, moving, is_weighted):
    X, y, _ = rows_for("classes", n_rows=500)
    X = X.drop(columns="shop")
    weights = np.where(y == "no", 3, 1) * (np.arange(500) % 4) if is_weighted else None
    tree = DecisionTreeClassifier(max_depth=4, **costs, **moving).fit(X, y, weights)
    assert tree.evaluate(X, sample_weight=weights).drift < 1e-12
    assert tree.refit(X[:12], y[:12]).evaluate(X[:12]).drift < 1e-12


def test_centred_values_have_no_lift():
    tree, X, y, _ = fitted("pooled")
    report = tree.evaluate(X, y - y.mean())
    assert np.isnan(report.field("lift") + report.field("cumulative_target")).all()


@pytest.mark.parametrize("moving", [{"shrinkage": 4}, {"monotonic_cst": [1, 0]}])
def test_rules_do_not_call_a_moved_rate_weighted(moving):
    X = [[0, 0]] * 4 + [[0, 1]] + [[1, 0]] * 4
    tree = DecisionTreeClassifier(**moving).fit(X, [0, 0, 0, 0, 1, 1, 1, 1, 0])
    assert "raw rate of 1  adjusted rate of 1" in str(cartrs.export_rules(tree))


def test_what_cannot_be_evaluated_is_refused():
    tree, X, y, _ = fitted("outputs")
    with pytest.raises(ValueError, match="one output"):
        tree.evaluate(X, y)
    tree, X, y, _ = fitted("classes")
    with pytest.raises(ValueError, match="target_class has the label 'maybe'"):
        tree.evaluate(X, y, "maybe")
    with pytest.raises(ValueError, match="No label in y"):
        tree.evaluate(X, y == "yes")
    with pytest.raises(ValueError, match=r"label 'yes\.'.* no row of the class"):
        tree.evaluate(X, np.where(y == "yes", "yes.", y))
    with pytest.raises(ValueError, match="non-zero"):
        tree.evaluate(X, y, sample_weight=0)
    with pytest.raises(ValueError, match="NaN"):
        fitted("pooled")[0].evaluate(X, X.x)


def test_stability_tells_a_sure_split_from_a_toss_up():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((600, 4)), columns=["sure", "one", "twin", "idle"])
    X["twin"] = X.one + random.normal(size=600) / 200
    y = 4 * (X.sure > 0.3) + (X.one + X.twin > 1) + random.normal(size=600) / 4
    tree = DecisionTreeRegressor(ccp_alpha=0.02).fit(X, y)
    report = tree.stability(X, y, 40)
    assert report == tree.stability(X, y, 40)
    table = pd.DataFrame(report).set_index("feature")
    assert table.index[0] == "sure"
    assert table.share_at_root.tolist() == [1, 0, 0, 0]
    assert 0.29 < table.threshold_q05["sure"] <= table.threshold_q95["sure"] < 0.31
    assert (table.share_used[["one", "twin"]] > 0.1).all()
    assert table.share_used["idle"] == 0
    with pytest.raises(ValueError, match="n_resamples"):
        tree.stability(X, y, 0)


@pytest.mark.parametrize("kind", KINDS)
def test_stability_reports_on_every_kind_of_tree(kind):
    tree, X, y, weights = fitted(kind)
    report = tree.stability(X, y, 3, sample_weight=weights)
    assert len(report) == len(str(report).splitlines()) - 1 == X.shape[1]
    assert_allclose(sum(report.field("share_at_root")), 1)


@pytest.mark.parametrize("pattern", ["normal", "tied", "periodic"])
def test_quantiles_of_a_large_leaf_are_exact(pattern):
    y = np.random.default_rng(0).normal(size=512 * 20)
    # A sample of every twentieth row is then far from the truth.
    y = {"normal": y, "tied": y.round(), "periodic": y + np.arange(len(y)) % 20}[
        pattern
    ]
    X = np.zeros((len(y), 1))
    (record,) = DecisionTreeRegressor().fit(X, y).evaluate(X, y)
    expected = np.quantile(y, [0.05, 0.95], method="averaged_inverted_cdf")
    assert_allclose([record["q05"], record["q95"]], expected)


def test_stability_prints_large_thresholds_in_full():
    X, y = [[1.7e9]] * 20 + [[1.7e9 + 1]] * 20, [0] * 20 + [1] * 20
    report = DecisionTreeClassifier().fit(X, y).stability(X, y, n_resamples=2)
    assert "1,700,000,000.5" in str(report)
