"""The page as a report: its rates and bars, its PDF and its SVG."""

import io
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

from browsing import chromium_tab
from cartrs import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    export_html,
    export_rules,
)
from sample_trees import chain, iris, loans, noise, prices, rare_events, regressor


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium_tab(tmp_path_factory.mktemp("pages")) as tab:
        yield tab


def bars(page):
    return [part.bounding_box() for part in page.locator(".leaf .bar > *").all()]


def printed(page):
    """Print the page, and give the text of each sheet."""
    sheets = PdfReader(io.BytesIO(page.pdf())).pages
    return [" ".join(sheet.extract_text().split()) for sheet in sheets]


def test_cards_show_and_are_coloured_by_a_rare_classs_rate(tab):
    page = tab.open(rare_events())
    assert tab.texts(".leaf .named") == ["0.4%", "5.0%", "38.0%"]
    assert tab.texts("#legend .faint") == ["Rate of default = 1"]
    colors = "all => all.map(swatch => swatch.style.background)"
    assert len(set(page.eval_on_selector_all(".leaf .swatch", colors))) == 3


def test_bars_start_from_zero(tab):
    short, long = bars(tab.open(regressor([0.136, 0.202])))
    assert short["width"] / long["width"] == pytest.approx(0.136 / 0.202, rel=0.01)
    loss, profit = bars(tab.open(regressor([-1, 3])))
    assert loss["x"] + loss["width"] == pytest.approx(profit["x"], abs=0.1)
    assert profit["width"] / loss["width"] == pytest.approx(3, rel=0.01)


def test_the_table_of_leaves_can_be_seen_on_the_screen(tab):
    page = tab.open(prices())
    page.click("#leaves")
    assert page.is_hidden("#stage")
    assert tab.texts("#sheet th") == [
        "leaf",
        "predicted price",
        "rows",
        "std dev",
        "rule",
    ]
    assert tab.texts("#sheet td")[:5] == ["2", "388,040", "2", "96,938", "rooms >= 1"]
    page.click("#leaves")
    assert tab.is_in_view(2)


@pytest.mark.parametrize("tree", [rare_events(), chain(14), noise(40)])
def test_it_prints_the_whole_tree_and_its_leaves_whatever_is_on_the_screen(tab, tree):
    page = tab.open(tree, title="Report")
    page.click("#node-0")
    page.click("#node-0 .toggle")
    sheets = printed(page)
    text = " ".join(sheets)
    assert sheets[0].startswith("Report")
    assert "All rows" in sheets[0]
    assert all(sheets)
    assert not any(word in text for word in ["Unfold", "Theme", "Gain of the split"])
    rules = export_rules(tree)
    for record, rule in zip(rules, rules.columns()[-1].cells, strict=True):
        assert f"leaf {record['leaf']}" in text
        assert rule.replace(" ", "") in text.replace(" ", "")

    page.emulate_media(media="print")
    edges = "all => all.map(each => each.getBoundingClientRect().right - innerWidth)"
    overhang = max(page.eval_on_selector_all("#sheet :is(svg, table)", edges))
    page.emulate_media(media="null")
    assert overhang <= 0


def test_a_huge_tree_prints_its_busiest_part(tab):
    sheets = printed(tab.open(noise(2000)))
    assert len(sheets) < 40
    assert "leaves)" in " ".join(sheets)


def test_it_downloads_as_svg(tab):
    name = "<b>&amp;"
    page = tab.open(rare_events(), feature_names=[name])
    page.click("#node-0 .toggle")
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "Classification tree for default.svg"
    drawing = ElementTree.parse(download.value.path())
    texts = {each.text for each in drawing.iterfind(".//{*}text")}
    assert {name, "0.4%", "5.0%", "38.0%", "Rate of default = 1"} <= texts
    assert len(drawing.findall(".//{*}path")) == 4


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_new_rows_are_beside_the_training_ones(tab, class_weight):
    tree = DecisionTreeClassifier(class_weight=class_weight).fit(*loans())
    X, y = loans(events=(10, 90, 300))
    page = tab.open(tree, X=X, y=y)
    assert tab.texts("#node-0 .line") == ["14.5%3,000 rows", "13.3%3,000 new rows"]
    rates = ["0.4%", "1.0%", "5.0%", "9.0%", "38.0%", "30.0%"]
    assert tab.texts(".leaf .named") == rates
    *_, trained, new = bars(page)
    assert new["width"] / trained["width"] == pytest.approx(30 / 38, rel=0.01)

    text = " ".join(printed(page))
    assert "drift (PSI) 0.000" in text
    assert "1,000 30.0% 27.2% to 32.9% 2.25 grade >= 2" in text
    assert "Share of events" in text
    points = page.get_attribute(".curve", "points").split()
    heights = [float(point.split(",")[1]) for point in points]
    shares = [(heights[0] - each) / (heights[0] - heights[-1]) for each in heights]
    assert shares == pytest.approx([0, 300 / 400, 390 / 400, 1])


@pytest.mark.parametrize(
    ("criterion", "at_the_root"), [("squared_error", "4"), ("absolute_error", "")]
)
def test_a_node_has_only_the_figures_that_are_known(tab, criterion, at_the_root):
    tree = DecisionTreeRegressor(criterion=criterion).fit([[0], [1], [2]], [1, 2, 9])
    tab.open(tree, X=[[0], [0], [2]], y=[1, 1, 10])
    assert tab.texts("#node-0 .named")[1] == at_the_root
    assert tab.texts(".leaf .line")[1::2] == [
        "12 new rows",
        "0 new rows",
        "101 new row",
    ]


@pytest.mark.parametrize("y", [None, [0, 2]])
def test_new_rows_without_targets_or_a_target_class_have_no_gains(tab, y):
    page = tab.open(iris(2), X=[[0] * 4, [9] * 4], y=y)
    page.click("#leaves")
    assert "new rows" in tab.texts("#sheet th")
    assert ("new rate" in tab.texts("#sheet th")) == (y is not None)
    assert not tab.texts(".gains")


def test_targets_need_their_rows():
    with pytest.raises(ValueError, match="needs X"):
        export_html(iris(), y=[0])
