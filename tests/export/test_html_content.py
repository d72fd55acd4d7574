"""What the page says about each kind of tree, on its own and in a notebook."""

import html

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn import tree as sklearn_tree

from browsing import chromium_tab
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, export_html
from cartrs.export._html import notebook_html
from cartrs.export._wording._values import label_text
from sample_trees import chain, classifier, column, iris, noise, regressor

PIECES = [
    *"\\\"'`<>&é木א😀\u202e\u2028a",
    *["</script>", "<!--", "<script>", "</title>", "</iframe>", "<img src=x>"],
    *["&lt;", "&#35;", "$data", "${script}", "__proto__", r"\u003c"],
]
awkward_names = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium_tab(tmp_path_factory.mktemp("pages")) as tab:
        yield tab


def figures(tab):
    return dict(zip(tab.texts("#panel dt"), tab.texts("#panel dd"), strict=True))


def test_details_and_bars_of_a_classifier(tab):
    page = tab.open(iris(2), class_names=["setosa", "versicolor", "virginica"])
    assert tab.texts("#size") == ["3 leaves · depth 2 · 150 rows"]
    assert tab.texts("#legend .named") == ["setosa", "versicolor", "virginica"]
    page.click("#node-3")
    assert figures(tab) == {"Rows": "54 (36%)", "Impurity (gini)": "0.168"}
    assert tab.texts("td") == ["versicolor", "90.7%", "49", "virginica", "9.3%", "5"]
    most, rest = (s.bounding_box() for s in page.locator("#node-3 .bar > *").all())
    assert most["width"] / rest["width"] == pytest.approx(49 / 5, rel=0.01)


def test_weights_and_losses_set_probabilities_and_labels_but_not_rows(tab):
    tree = DecisionTreeClassifier(loss_matrix=[[0, 1], [9, 0]])
    tab.open(tree.fit(column([0, 0, 0]), ["no", "no", "yes"], [2, 2, 1]))
    tab.press("Enter")
    assert tab.texts(".prediction") == ["yes"]
    assert tab.texts("td") == ["no", "80%", "2", "yes", "20%", "1"]


def test_a_rare_class_is_not_rounded_away(tab):
    tab.open(DecisionTreeClassifier().fit(column([0, 0]), ["a", "b"], [1e7, 1]))
    tab.press("Enter")
    assert tab.texts("td") == ["a", "99.99999%", "1", "b", "1e-05%", "1"]
    assert figures(tab)["Weight"] == "10000001"


def test_small_rates_and_shares_of_rows_are_told_apart(tab):
    x = [0] * 5000 + [1] * 5000 + [2]
    y = [1] + [0] * 4999 + [1] * 4 + [0] * 4996 + [1]
    page = tab.open(classifier(x, y))
    shown = []
    for leaf in 2, 3, 4:
        page.click(f"#node-{leaf}")
        shown.append((figures(tab)["Rows"], *tab.texts("td")[1::3]))
    assert shown == [
        ("5,000 (50%)", "99.98%", "0.02%"),
        ("5,000 (50%)", "99.92%", "0.08%"),
        ("1 (0.01%)", "100%"),
    ]


def test_a_hundred_classes_are_all_listed(tab):
    tab.open(classifier(range(300), np.arange(300) // 3))
    tab.press("Enter")
    assert tab.texts("td .named") == tab.texts("#legend .named")
    assert tab.texts("td .named") == list(map(str, range(100)))


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_every_output_is_in_the_details(tab, estimator):
    tab.open(estimator().fit(column([0, 1]), [[1, 2, 3, 4], [5, 2, 7, 8]]))
    tab.press("End", "Enter")
    assert tab.texts(".prediction") == ["5", "2", "7", "8"]
    assert tab.texts("#node-2 .named") == ["5", "2", "7"]


def test_a_long_set_of_levels_is_whole_in_the_details(tab):
    towns = [f"town{number:03}" for number in range(400)]
    tree = DecisionTreeRegressor(min_level_count=1)
    tab.open(tree.fit(pd.DataFrame({"town": towns}), np.arange(400) % 2))
    tab.press("ArrowDown", "Enter")
    assert tab.texts(".path .condition") == [f"town in {{{', '.join(towns[::2])}}}"]
    assert tab.box(1)["width"] < 300


def test_dates_and_surrogates(tab):
    days = pd.date_range("2024-03-01", periods=10).date
    X = pd.DataFrame({"day": days, "stock": [9, 8, 7, 6, 1, 2, 3, 4, 5, 10]})
    tree = DecisionTreeClassifier(missing="surrogate")
    tab.open(tree.fit(X, np.arange(10) > 3))
    tab.press("Enter")
    assert tab.texts(".steps .condition") == ["day <= 2024-03-04", "day > 2024-03-04"]
    assert tab.texts("td")[-3:] == ["stock >= 6", "90%", "75%"]
    assert "takes the second branch" in tab.texts("#panel")[0]


def test_a_stock_tree_keeps_its_own_node_numbers(tab):
    stock = sklearn_tree.DecisionTreeClassifier(max_leaf_nodes=3)
    tab.open(stock.fit(column(range(7)), [0, 1, 1, 2, 2, 2, 2]))
    assert tab.cards() == [0, 1, 3, 4, 2]
    tab.press("End", "Enter")
    assert tab.texts("td") == ["2", "100%"]


def test_max_depth_marks_what_it_cuts(tab):
    page = tab.open(chain(6), max_depth=0)
    assert tab.cards() == [0, 1, 2]
    assert page.get_attribute(".cut", "aria-label").endswith("5 leaves not shown")
    tab.press("End", "ArrowRight", "Space", "Enter")
    assert "left out of the page" in tab.texts("#panel")[0]


def named_tree(name):
    X = pd.DataFrame({name: [f"a{name}a", "b", "b"]})
    return DecisionTreeClassifier().fit(X, [f"1{name}", f"2{name}", f"2{name}"])


def assert_shows(view, name):
    view.press("#tree", "ArrowDown")
    view.press("#tree", "Enter")
    level = label_text(f"a{name}a")
    assert view.text_content(".path .condition") == f"{name} = {level}"
    assert view.text_content("#node-2 .named") == f"100% 2{name}"


@settings(max_examples=6)
@given(name=awkward_names)
@example(name="".join(PIECES))
def test_names_stay_text(tab, name):
    page = tab.open(named_tree(name), title=name)
    assert page.text_content("h1") == page.text_content("title") == name
    assert_shows(page, name)


def test_names_stay_text_in_a_notebook(tab):
    name = "".join(PIECES)
    assert_shows(tab.open_source(notebook_html(named_tree(name))).frames[1], name)


@given(name=st.text() | awkward_names)
def test_no_name_adds_markup_to_the_source(name):
    def markup(name):
        page = export_html(iris(1), title=name, class_names=[name] * 3)
        assert page.isascii()
        return page.count("<"), page.count("\n")

    assert markup(name) == markup("plain")


def test_characters_that_no_page_can_hold_are_spelled_out(tab):
    tab.open(regressor([0, 1]), title="a\0\ud800", feature_names=["b\n\ud800"])
    assert tab.texts("h1") == [r"a\x00\ud800"]
    assert tab.texts("#node-1 .name") == [r"b\n\ud800"]


def test_displays_in_one_notebook_keep_to_themselves(tab):
    cells = notebook_html(iris(2)) * 2
    page = tab.open_source(f"<style>.card {{ display: none }}</style>{cells}")
    first, second = page.frames[1:]
    first.click("#node-0 .toggle")
    assert first.locator(".card:visible").count() == 1
    assert second.locator(".card:visible").count() == 5
    assert "export_html" not in cells


def test_a_display_that_starts_hidden_opens_when_it_is_shown(tab):
    page = tab.open_source(f"<div id=cell hidden>{notebook_html(iris(2))}</div>")
    page.evaluate("document.getElementById('cell').hidden = false")
    page.frames[1].click("#node-4")
    assert page.frames[1].text_content("h2") == "Leaf 4"


@pytest.mark.parametrize(
    "options", [{}, {"n_classes": 100}, {"n_classes": 30, "n_outputs": 8}]
)
def test_a_huge_tree_is_cut_down_for_a_notebook(tab, options):
    tree = noise(2000, **options)
    source = notebook_html(tree)
    assert len(source) < 201_000
    page = tab.open_source(source)
    n_splits = tree.get_n_leaves() - 1
    assert f"of {n_splits:,} splits that have most rows" in page.text_content("p")
    assert page.frames[1].text_content("#size").startswith(f"{n_splits + 1:,} leaves")


def test_a_notebook_keeps_the_splits_with_most_rows():
    page = html.unescape(notebook_html(chain(1000)))
    assert "Showing the 255 of 999 splits" in page
    assert '">= 255"' in page
    assert '">= 256"' not in page


@pytest.mark.parametrize(
    "options", [{"title": 5}, {"max_depth": -1}, {"feature_names": ["a"]}]
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        export_html(iris(), **options)
