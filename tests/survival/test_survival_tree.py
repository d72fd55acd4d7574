"""The survival tree's input, figures, views, files and refusals."""

import json
import pickle
import sqlite3
from itertools import product

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold

import cartrs
from cartrs import SurvivalTree, distributed
from small_trials import CURVES, EXPECTED, TIMES, X, Y, small, trial


def test_ties_and_a_time_of_zero_give_the_figures_worked_by_hand():
    tree = small(shrinkage=0)
    np.testing.assert_allclose(tree.predict_survival(X[4:6], TIMES), CURVES)
    np.testing.assert_allclose(tree.predict(X[4:6]), [4, 1] / EXPECTED)


def test_a_leaf_without_events_has_a_level_curve_and_a_positive_risk():
    tree = small(Y | {"event": [1] * 5 + [0] * 5})
    assert tree.predict_survival(X[5:6], TIMES).tolist() == [[1] * len(TIMES)]
    # The average row expects half an event, and each of these five the whole hazard.
    average_rows = 5 * (1 / 10 + 2 / 9 + 2 / 7) / 0.5
    assert tree.predict(X[5:6]) == pytest.approx(1 / (1 + average_rows))


def test_every_time_may_be_zero():
    tree = small(Y | {"time": [0] * 10})
    np.testing.assert_allclose(tree.predict_survival(X[4:6], 0), [[0.2], [0.8]])


def test_a_median_is_the_middle_of_a_stay_at_one_half():
    tree = SurvivalTree().fit(X[:4], {"time": [1, 2, 5, 6], "event": [1] * 4})
    assert cartrs.export_dict(tree)["median_survival"] == 3.5


@pytest.mark.parametrize(
    "y",
    [
        pd.DataFrame(Y)[["event", "time"]],
        pl.DataFrame(Y),
        pa.table(Y),
        Y | {"event": ["Yes" if event else " no" for event in Y["event"]]},
        Y | {"event": ["Y", "1.0", "TRUE", "1", "n", "0.0", "y", "False", "0", "N"]},
        Y | {"event": ["T" if event else "F" for event in Y["event"]]},
        pd.DataFrame(Y).set_axis(["Time", " EVENT"], axis=1),
        Y | {"Time": [0] * 10},
        pd.DataFrame(Y).astype({"event": "boolean", "time": "Int64"}),
        np.rec.fromarrays([np.array(Y["event"], bool), Y["time"]], names="died,days"),
    ],
)
def test_each_form_of_y_gives_the_same_curves(y):
    np.testing.assert_allclose(small(y).predict_survival(X[4:6], TIMES), CURVES)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("time", -1, "time cannot be negative"),
        ("time", np.nan, "time contains NaN"),
        ("time", None, "time contains NaN"),
        ("time", np.inf, "time contains infinity"),
        ("event", 2, "event must be yes or no.* 2"),
        ("event", "dead", "event must be yes or no.*dead"),
        ("event", np.nan, "event contains NaN"),
        ("event", None, "event contains NaN"),
    ],
)
def test_a_bad_value_is_refused_and_the_earlier_model_stays(column, value, message):
    tree = small()
    with pytest.raises(ValueError, match=message):
        tree.fit(X, Y | {column: [value, *Y[column][1:]]})
    np.testing.assert_allclose(tree.predict_survival(X[4:6], TIMES), CURVES)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.ones((10, 2)), "columns 'time' and 'event'"),
        ({"Time": Y["time"], "TIME": Y["time"], "event": Y["event"]}, "columns 'time'"),
        (Y | {"event": [0] * 10}, "no events"),
        (Y | {"event": [1]}, "has shape"),
        (Y | {"time": np.arange(10).astype("m8[D]")}, "time must be numbers"),
    ],
)
def test_a_bad_target_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        small(y)


def test_a_time_left_in_the_table_is_warned_of():
    with pytest.warns(UserWarning, match="also the column 'time'"):
        SurvivalTree().fit(X.assign(time=Y["time"]), Y)


def test_columns_of_y_in_another_order_than_the_table_are_warned_of():
    with pytest.warns(UserWarning, match=r"y\['time'\] has the index of X in another"):
        small(Y | {"time": pd.Series(Y["time"])[::-1]})


def test_weights_may_span_any_range_up_to_the_stated_one():
    tree = small(weights=[1e-50] * 5 + [1e50] * 5)
    np.testing.assert_allclose(tree.predict_survival(X[4:6], TIMES), CURVES)
    for weight in 1e308, 1e-320:
        with pytest.raises(ValueError, match="sample_weight to be 0, or from"):
            small(weights=[weight] * 10)


def test_weights_count_as_repeated_rows():
    table, y = trial(200)
    weights = np.arange(200) % 3
    rows = np.arange(200).repeat(weights)
    settings = {"max_depth": 2, "min_samples_leaf": 1, "shrinkage": 0}
    weighted = SurvivalTree(**settings).fit(table, y, weights)
    repeated = SurvivalTree(**settings).fit(table.iloc[rows], y.iloc[rows])
    kept = table.iloc[rows]
    np.testing.assert_allclose(weighted.predict(kept), repeated.predict(kept))
    np.testing.assert_allclose(
        weighted.predict_survival(kept, TIMES), repeated.predict_survival(kept, TIMES)
    )


def test_cross_validation_finds_the_four_groups():
    table, y = trial(1500)
    tree = SurvivalTree(ccp_alpha="cv-1se", missing="surrogate").fit(table, y)
    assert tree.get_n_leaves() == 4
    assert tree.score(*trial(500, seed=1)) > 0.7


def test_folds_share_the_events_and_one_with_none_to_fit_is_refused():
    y = {"time": np.arange(10), "event": [1, 1] + [0] * 8}
    for seed, cv in product(range(5), [2, StratifiedKFold(2)]):
        tree = small(y, ccp_alpha="cv", cv=cv, random_state=seed)
        assert np.isfinite(tree.pruning_table_["cv_error"]).all()
    with pytest.raises(ValueError, match="fold of cv holds out every event"):
        small(y, ccp_alpha="cv", cv=KFold(2))


def test_a_model_keeps_no_censored_time_and_does_not_grow_with_late_ones(tmp_path):
    def saved(n_late):
        times = np.r_[Y["time"], 2.71828, 31.4159 + np.arange(n_late)]
        y = {"time": times, "event": np.r_[Y["event"], np.zeros(n_late + 1)]}
        tree = SurvivalTree(max_depth=1, min_samples_split=2, min_samples_leaf=1)
        tree.fit(np.r_[X["dose"], np.ones(n_late + 1)][:, None], y)
        assert np.float64(2.71828).tobytes() not in pickle.dumps(tree)
        tree.save(tmp_path / "tree.json")
        return json.loads((tmp_path / "tree.json").read_text())["survival"]

    few, many = saved(1), saved(1000)
    assert many["event_times"] == [0, 1, 2, 4]
    assert few["periods"] == many["periods"] == [1, 2, 3, 3, 4]


def test_a_sparse_table_gives_the_same_curves():
    tree = SurvivalTree(min_samples_split=2, min_samples_leaf=1)
    rows = sparse.csr_array(X.to_numpy())
    found = tree.fit(rows, Y).predict_survival(rows[4:6], TIMES)
    np.testing.assert_allclose(found, CURVES)


def test_a_grid_search_scores_by_concordance():
    search = GridSearchCV(SurvivalTree(), {"max_depth": [1, 2]}, cv=2).fit(*trial(400))
    assert search.best_params_ == {"max_depth": 2}


def test_evaluate_sets_events_against_the_training_baseline():
    report = small().evaluate(X, Y)
    assert report.drift == 0
    assert report.field("events") == [4, 1]
    np.testing.assert_allclose(report.field("value"), [4, 1] / EXPECTED)
    # The exact limits for Poisson counts of four and one.
    np.testing.assert_allclose(report.field("low") * EXPECTED, [1.09, 0.0253], 1e-3)
    np.testing.assert_allclose(report.field("high") * EXPECTED, [10.24, 5.572], 1e-3)
    np.testing.assert_equal(report.field("median_survival"), [1, np.nan])
    unreached = small().evaluate(X[:5], pd.DataFrame(Y)[:5])[1]
    assert (unreached["rows"], np.isnan(unreached["value"])) == (0, True)


def test_the_text_views_give_risk_events_and_median():
    tree = small(shrinkage=0)
    phrase = "relative risk: 2.389, events: 4, median survival: 1"
    views = cartrs.export_text(tree), tree.summary(), tree.explain(X)[0]
    for text in views:
        assert phrase in text
    assert "not reached" in str(tree.evaluate(X, Y))
    assert "events = 1\\nmedian survival = not reached" in cartrs.export_graphviz(tree)
    assert str(cartrs.export_rules(tree)).splitlines()[1].split()[:5] == (
        ["1", "2.389", "5", "4", "1"]
    )
    root = cartrs.export_dict(tree)
    assert (root["events"], root["weight"], root["median_survival"]) == (5, 10, 4)


def test_the_views_count_rows_that_were_censored_before_the_first_event(tmp_path):
    y = Y | {"event": [0, *Y["event"][1:]]}
    small(y).save(tmp_path / "tree.json")
    for tree in small(y), cartrs.load(tmp_path / "tree.json"):
        assert cartrs.export_rules(tree).field("rows") == [5, 5]
        assert tree.evaluate(X, y).field("train_rows") == [5, 5]
        assert "fitted on: 10 rows" in tree.summary()
        assert "5 training rows" in tree.explain(X)[0]
        assert "samples = 10" in cartrs.export_graphviz(tree)
        assert '"rows":[10,5,5]' in cartrs.export_html(tree)


@pytest.mark.parametrize(("max_depth", "n_curves"), [(None, 2), (0, 0)])
def test_plot_tree_draws_each_leafs_curve_in_its_box(max_depth, n_curves):
    figure = Figure()
    cartrs.plot_tree(small(), ax=figure.add_subplot(), max_depth=max_depth)
    FigureCanvasAgg(figure).draw()
    artists = [each for each in figure.axes[0].artists if hasattr(each, "_lines")]
    curves = [pair for artist in artists for pair in artist._lines.items()]
    assert len(curves) == n_curves
    # The first leaf has nobody left at the last event.
    steps = [[0, 0, 1, 2, 2], [1, 0.8, 0.4, 0.2, 0.2]], [[0, 4, 4], [1, 0.75, 0.75]]
    widths = set()
    for (box, (_, line)), (times, heights) in zip(curves, steps, strict=False):
        np.testing.assert_allclose(line.get_data(), [np.divide(times, 4), heights])
        points = line.get_transform().transform(line.get_xydata())
        frame = box.get_bbox_patch().get_window_extent()
        assert frame.count_contains(points) == len(points)
        widths.add(line.get_transform().get_matrix()[0, 0].round(6))
    assert len(widths) <= 1


def test_sql_and_onnx_give_the_risk():
    tree, database = small(), sqlite3.connect(":memory:")
    X.to_sql("rows", database)
    query = f"SELECT {cartrs.export_sql(tree, 'sqlite')} FROM rows"
    assert [risk for (risk,) in database.execute(query)] == tree.predict(X).tolist()
    database.close()
    session = onnxruntime.InferenceSession(cartrs.export_onnx(tree).SerializeToString())
    (port,) = session.get_inputs()
    values = X.to_numpy() if len(port.shape) == 2 else X["dose"].to_numpy()
    assert (
        session.run(None, {port.name: values})[0].tolist() == tree.predict(X).tolist()
    )


def test_a_file_and_a_pickle_keep_every_figure(tmp_path):
    table, y = trial(300)
    tree = SurvivalTree(missing="surrogate").fit(table, y, np.linspace(0, 2, 300))
    tree.save(tmp_path / "tree.json")
    for copy in cartrs.load(tmp_path / "tree.json"), pickle.loads(pickle.dumps(tree)):
        np.testing.assert_array_equal(
            copy.predict_survival(table, TIMES), tree.predict_survival(table, TIMES)
        )
        assert str(copy.evaluate(table, y)) == str(tree.evaluate(table, y))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("event_times", [0, 2, 1, 4]),
        ("event_times", [0, 1, 2]),
        ("event_times", [0, 1, 2, 4, 5]),
        ("n_events", [1, 4, 1]),
        ("n_events", [0, 1, 1]),
        ("n_early", []),
        ("n_early", [0, 1, 0]),
        ("n_lines", [0, 5]),
        ("n_lines", [0, 2, 1]),
        ("periods", [1, 2, 2, 3, 4]),
        ("periods", [1, 2, 3, 3, 5]),
        ("failed", [1, 2, 1, 0, 0]),
        ("failed", [1, 2, 1, -1, 1]),
        ("censored", [0, 0, 1, 0, 3]),
        ("censored", [0, 0, 1, 1e308, 1e308]),
    ],
)
def test_damaged_curves_are_refused(tmp_path, field, value):
    path = tmp_path / "tree.json"
    small().save(path)
    state = json.loads(path.read_text())
    state["survival"][field] = value
    path.write_text(json.dumps(state))
    with pytest.raises(ValueError, match=f"survival.*{field}"):
        cartrs.load(path)


REFUSED = {
    "exposure": lambda tree: tree.cost_complexity_pruning_path(X, Y, exposure=1),
    "to_sklearn": lambda tree: tree.to_sklearn(),
    "plot_surface": lambda tree: cartrs.plot_surface(tree, X),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_would_be_false_is_refused_by_name(name):
    with pytest.raises(TypeError, match=f"survival tree does not support.*{name}"):
        REFUSED[name](small())


def test_a_fit_on_a_cluster_is_refused():
    with pytest.raises(NotImplementedError, match="SurvivalTree"):
        distributed.fit(SurvivalTree(), X, Y)
