"""A survival tree's page: its figures and its curves, on the screen and on paper."""

import re

import numpy as np
import pytest

from browsing import chromium_tab
from cartrs import SurvivalTree, export_html
from small_trials import X, Y, small, trial


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium_tab(tmp_path_factory.mktemp("pages")) as tab:
        yield tab


def drawn(curve, width, height):
    """Each step's share of the time axis, and its survival."""
    steps = np.array(re.findall(r"H([\d.]+)V([\d.]+)", curve.get_attribute("d")), float)
    return np.column_stack([steps[:, 0] / width, 1 - steps[:, 1] / height])


def test_each_card_has_its_risk_events_and_median(tab):
    tab.open(small(shrinkage=0))
    times = "\N{MULTIPLICATION SIGN}"
    assert tab.texts("#node-1 .line > *") == (
        [f"2.389{times} risk", "5 rows", "4 events", "median 1"]
    )
    assert tab.texts("#node-2 .line > *")[2:] == ["1 event", "median not reached"]
    assert tab.texts("#node-0 .line > *")[2:] == ["5 events", "median 4"]


def test_a_leaf_has_its_curve_for_as_long_as_any_of_its_rows_was_at_risk(tab):
    page = tab.open(small())
    assert page.locator("#node-0 svg").count() == 0
    for leaf, steps in (
        (1, [[0, 0.8], [0.25, 0.4], [0.5, 0.2]]),
        (2, [[0, 1], [1, 0.75]]),
    ):
        picture = page.locator(f"#node-{leaf} svg")
        size = (float(picture.get_attribute(side)) for side in ("width", "height"))
        found = drawn(picture.locator(".curve"), *size)
        np.testing.assert_allclose(found, steps, atol=0.005)
        card, box = tab.box(leaf), picture.bounding_box()
        assert box["y"] + box["height"] <= card["y"] + card["height"]


def test_the_details_chart_a_curve_on_labelled_axes(tab):
    page = tab.open(small())
    page.click("#node-1")
    figures = dict(zip(tab.texts("#panel dt"), tab.texts("#panel dd"), strict=True))
    assert (figures["Events"], figures["Expected events"]) == ("4", "1.675")
    assert tab.texts("#panel svg text")[5:] == ["0", "1", "2", "3", "4"]
    assert page.locator("#panel .curve").count() == 1


def test_the_report_has_the_curves_and_the_figures_of_new_rows(tab):
    page = tab.open(small(), X=X[1:], y={name: Y[name][1:] for name in Y})
    page.click("#leaves")
    assert page.locator("#sheet .printed .curve").count() == 2
    cells = tab.texts("#sheet th"), tab.texts("#sheet tbody tr:first-child td")
    first = dict(zip(*cells, strict=True))
    assert (first["events"], first["new events"], first["new median"]) == (
        "4",
        "3",
        "1.5",
    )


@pytest.mark.parametrize("unit", [0, 5e-324, 1e-300, 1e-3, 7, 4e307 / 7])
def test_times_of_any_size_have_a_page(tab, unit):
    page = tab.open(small(Y | {"time": np.multiply(Y["time"], unit)}))
    page.click("#node-1")
    assert 2 <= len(tab.texts("#panel svg text")[5:]) <= 6


def test_a_page_does_not_grow_with_the_events_in_a_leaf():
    table, y = trial(20_000)
    y["time"] += np.arange(20_000) * 1e-7
    tree = SurvivalTree(max_depth=1).fit(table, y)
    assert len(export_html(tree)) < len(export_html(small())) + 8000
    assert "<iframe" in tree._repr_html_()
