"""Default digits hide no threshold and no value; explicit digits are obeyed."""

import json
import re
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cartrs import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    export_graphviz,
    export_html,
    export_rules,
    export_text,
)
from sample_trees import alternating, classifier, column, regressor


def whole_text(tree):
    return export_text(tree, max_depth=None)


both_exports = pytest.mark.parametrize("export", [whole_text, export_graphviz])


def thresholds(output):
    return sorted(re.findall(r"<= ([^\s\\]+)", output), key=float)


def leaf_values(tree, **options):
    return re.findall(r"value: \[(.*)\]", export_text(tree, **options))


@both_exports
@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ([0.001, 0.002, 0.003], ["0.0015", "0.0025"]),
        ([2e-9, 3e-9], ["2.5e-09"]),
        ([-0.0004, 0.0], ["-0.0002"]),
        ([0.13, 0.14], ["0.135"]),
        ([1000.001, 1000.002], ["1000.0015"]),
        ([1e300, 2e300], ["1.5e+300"]),
        ([-np.inf, 0.0], ["-inf"]),
    ],
)
def test_default_shows_the_threshold(export, x, expected):
    assert thresholds(export(alternating(x))) == expected


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_binary_rounding_adds_no_digits(dtype):
    assert thresholds(export_text(alternating([4.8, 5.1], dtype))) == ["4.95"]
    assert thresholds(export_text(alternating([np.e, np.pi], dtype))) == ["2.93"]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_one_decimal_reached_in_two_branches_prints_once(dtype):
    X = np.array([[0, 4.8], [0, 5.1], [1, 4.9], [1, 5.0]], dtype=dtype)
    tree = DecisionTreeRegressor().fit(X, [0, 1, 100, 101])
    assert thresholds(export_text(tree)) == ["0.50", "4.95", "4.95"]


@both_exports
def test_neighbouring_floats_print_apart(export):
    x = 1 + np.arange(5) * np.spacing(1.0)
    assert len(set(thresholds(export(alternating(x))))) == 4


@both_exports
@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=12, unique=True))
def test_thresholds_of_a_column_stay_close_and_distinct(export, x):
    tree = alternating(sorted(x))
    actual = np.sort(tree.tree_.threshold[tree.tree_.feature >= 0])
    printed = [float(text) for text in thresholds(export(tree))]
    assert len(set(printed)) == len(actual)
    assert printed == pytest.approx(actual, rel=0.011, abs=0)


@both_exports
@pytest.mark.parametrize(("dtype", "digits"), [(np.float32, 4), (np.float64, 10)])
@given(data=st.data(), exponent=st.integers(-12, 6))
def test_printed_thresholds_separate_decimal_data(
    export, dtype, digits, data, exponent
):
    start = data.draw(st.integers(0, 10**digits - 50))
    steps = data.draw(st.sets(st.integers(0, 49), min_size=2, max_size=6))
    x = [Decimal(start + step).scaleb(exponent) for step in sorted(steps)]
    printed = thresholds(export(alternating(x, dtype)))
    for below, text, above in zip(x[:-1], printed, x[1:], strict=True):
        assert below < Decimal(text) < above


def test_explicit_digits_are_obeyed():
    tree = classifier([0.001, 0.002, 0.003], [0, 1, 0])
    assert thresholds(export_text(tree, decimals=2)) == ["0.00", "0.00"]
    assert thresholds(export_text(tree, decimals=6)) == ["0.001500", "0.002500"]
    assert thresholds(export_graphviz(tree, precision=1)) == ["0.0", "0.0"]
    assert thresholds(export_graphviz(tree, precision=400)) == ["0.0015", "0.0025"]
    assert leaf_values(regressor([1e-9, 2e-9]), decimals=2) == ["0.00", "0.00"]


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([1.234, 56.789], ["1.23", "56.79"]),
        ([1e-9, 2e-9], ["1e-09", "2e-09"]),
        ([0.001, 0.002, 5000], ["0.001", "0.002", "5000.00"]),
        ([100.001, 100.002], ["100.001", "100.002"]),
        ([1e20, 3e20], ["1e+20", "3e+20"]),
        ([0.055, 0.064, 5], ["0.055", "0.064", "5.00"]),
        ([0.054, 0.056, 5], ["0.05", "0.06", "5.00"]),
        ([10.001, 10.002, 900], ["10.001", "10.002", "900.00"]),
        ([0.001, 0.002, 1e12], ["0.001", "0.002", "1000000000000.00"]),
        ([3e-7], ["3e-07"]),
        ([0.0], ["0.00"]),
        ([0.3 - 0.1 - 0.2, 1], ["0.00", "1.00"]),
    ],
)
def test_default_shows_regression_values(y, expected):
    assert leaf_values(regressor(y)) == expected


def page_output(tree):
    page = export_html(tree)
    data, _ = json.JSONDecoder().raw_decode(page, page.index('{"depth"'))
    return data["outputs"][0]


def leaf_boxes(tree, **options):
    source = export_graphviz(tree, impurity=False, **options)
    return re.findall(r'label="samples = (.*?)\\nvalue = (.*?)"', source)


def leaf_reports(tree, pattern, **options):
    """Find what the summary, and each leaf's own explanation, print after `pattern`."""
    leaves = dict(re.findall(rf"leaf (\d+): .*?{pattern}", tree.summary(**options)))
    yield [leaves[leaf] for leaf in sorted(leaves, key=int)]
    told = [tree.explain([[x]], **options)[0] for x in range(tree.get_n_leaves())]
    yield [re.search(pattern, text)[1] for text in told]


def assert_in_strict_order(texts, count):
    numbers = [float(text.removesuffix("%").replace(",", "")) for text in texts]
    assert len(numbers) == count
    assert numbers == sorted(set(numbers))


@given(
    steps=st.sets(st.integers(-2000, 2000), min_size=2, max_size=8),
    exponent=st.integers(-7, 0),
    offset=st.sampled_from([0, 0.06, 1000]),
)
def test_leaves_that_differ_print_in_order_in_every_view(steps, exponent, offset):
    y = [*(offset + step * 10.0**exponent for step in sorted(steps)), 5000]
    tree = regressor(y)
    is_leaf = tree.tree_.children_left < 0
    for texts in (
        leaf_values(tree),
        [value for _, value in leaf_boxes(tree)],
        [line.split()[1] for line in str(export_rules(tree)).splitlines()[1:]],
        np.array(page_output(tree)["scale"]["texts"])[is_leaf],
        *leaf_reports(tree, r"[Pp]redict(?:s|ed) (\S+)"),
    ):
        assert_in_strict_order(texts, len(y))


def with_rates(rates):
    """Fit a leaf for each rate of the second class."""
    weights = [weight for rate in rates for weight in (1 - rate, rate)]
    x = np.arange(len(weights))
    return DecisionTreeClassifier().fit(column(x // 2), x % 2, weights)


def test_small_rates():
    tree = with_rates([0.0002, 0.0008])
    assert re.findall(r"\S+%", str(export_rules(tree)))[1::2] == ["0.02%", "0.08%"]
    assert list(leaf_reports(tree, r"([\d.]+%)")) == [["0.02%", "0.08%"]] * 2
    values = [value for _, value in leaf_boxes(tree, proportion=True)]
    assert values == ["[0.9998, 0.0002]", "[0.9992, 0.0008]"]


@given(
    steps=st.sets(st.integers(1, 400), min_size=2, max_size=6),
    exponent=st.integers(-7, -4),
    offset=st.sampled_from([0, 0.3]),
)
def test_rates_that_differ_print_in_order_and_short_of_all(steps, exponent, offset):
    rates = [offset + step * 10.0**exponent for step in sorted(steps, reverse=True)]
    tree = with_rates(rates)
    shares = page_output(tree)["shares"]
    for texts in (
        re.findall(r"\S+%", str(export_rules(tree, target_class=0)))[1::2],
        [shares[leaf][0][1] for leaf in np.flatnonzero(tree.tree_.children_left < 0)],
        *leaf_reports(tree, r"([\d.]+%)", target_class=0),
    ):
        assert_in_strict_order([*texts, "100%"], len(rates) + 1)
    weights = re.findall(r"weights: (.*) class", export_text(tree, show_weights=True))
    for pairs in weights, [value for _, value in leaf_boxes(tree, proportion=True)]:
        rare = [pair.strip("[]").split(", ")[1] for pair in reversed(pairs)]
        assert_in_strict_order(["0", *rare], len(rates) + 1)


def test_a_few_rows_are_some_share_of_all():
    tree = classifier([0] * 9999 + [1], [0] * 9999 + [1])
    assert [rows for rows, _ in leaf_boxes(tree, proportion=True)] == [
        "99.99%",
        "0.01%",
    ]
    assert "gini = 0.0002" in export_graphviz(tree)


def test_close_thresholds_are_apart_in_explanations():
    x = np.pi + np.arange(3) * 1e-5
    tree = alternating([*x, 100])
    told = "".join(tree.explain(column([value]))[0] + "\n" for value in x)
    assert len(set(re.findall(r"(?:at most|above) (3\S+)", told))) == 2


def test_a_surrogates_threshold_is_apart_from_a_splits():
    z = np.pi + np.array([0, 0, 2, 2, 4, 4]) * 1e-5
    X = np.column_stack([[0, 0, 9, 9, 9, 9, 9], [*z, 100]])
    tree = DecisionTreeRegressor(missing="surrogate").fit(X, [0, 0, 8, 8, 9, 9, 9])
    assert len(set(re.findall(r"feature_1 <= (\S+)", tree.summary()))) == 2


def test_the_rows_of_the_pruning_table_are_apart():
    report = regressor([0, 1, 1000, 1001.00001]).summary()
    assert re.findall(r"^ +[23] +(\S+)", report, re.MULTILINE) == ["0.125003", "0.1250"]


def test_diagram_shows_tiny_values_and_impurities():
    source = export_graphviz(regressor([1e-6, 3e-6]))
    assert r"squared_error = 1e-12\nsamples = 2\nvalue = 2e-06" in source


def test_tiny_weights_are_not_zeros():
    tree = DecisionTreeClassifier().fit(column([0, 0]), [0, 1], [1e-6, 3e-6])
    assert "weights: [1e-06, 3e-06]" in export_text(tree, show_weights=True)
    assert "value = [1e-06, 3e-06]" in export_graphviz(tree)


def test_counts_are_integers():
    # 1 / 49 * 49 is not 1 in floating point.
    assert "value = [1, 48]" in export_graphviz(classifier([0] * 49, [0] + [1] * 48))


def test_a_threshold_in_a_narrow_column_far_from_zero():
    tree = classifier([47.6061, 47.6063, 47.6071, 47.6075], [0, 0, 1, 1], np.float32)
    assert export_text(tree).startswith("|--- feature_0 <= 47.6067\n")
