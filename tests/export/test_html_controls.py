"""What a reader can do with the page, by mouse and by keyboard."""

import numpy as np
import pytest

from browsing import chromium_tab
from cartrs import DecisionTreeRegressor
from sample_trees import chain, column, iris, regressor

# A full tree of depth 2. Nodes 1 and 4 are the root's children.
FULL = regressor([0, 1, 10, 11])


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium_tab(tmp_path_factory.mktemp("pages")) as tab:
        yield tab


def test_folding_hides_a_branch_and_leaves_its_node_in_place(tab):
    page = tab.open(FULL)
    assert tab.cards() == [0, 1, 2, 3, 4, 5, 6]
    place = tab.box(1)
    page.click("#node-1 .toggle")
    assert tab.cards() == [0, 1, 4, 5, 6]
    assert tab.box(1) == pytest.approx(place)
    assert tab.texts("[aria-expanded=false] .toggle") == ["+2"]
    page.dblclick("#node-1")
    assert tab.cards() == [0, 1, 2, 3, 4, 5, 6]


def test_folding_away_the_selection_moves_it_to_the_fold(tab):
    page = tab.open(FULL)
    page.click("#node-6")
    page.click("#node-4 .toggle")
    assert tab.selected() == 4
    assert tab.texts("h2") == ["Node 4"]


def test_a_step_of_the_path_leads_to_its_node(tab):
    page = tab.open(FULL)
    page.click("#node-5")
    assert tab.texts(".path .condition") == ["feature_0 >= 2", "feature_0 <= 2"]
    page.click(".path button")
    assert tab.selected() == 4
    assert page.evaluate("document.activeElement.id") == "tree"


def test_dragging_and_scrolling_pan_and_select_nothing(tab):
    page = tab.open(FULL)
    before = tab.box(4)
    x, y = before["x"] + 20, before["y"] + 20
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 90, y - 40, steps=3)
    page.mouse.up()
    page.mouse.wheel(0, 25)
    tab.settled()
    after = tab.box(4)
    moved = after["x"] - before["x"], after["y"] - before["y"]
    assert moved == pytest.approx((90, -65), abs=1)
    assert tab.selected() == 0


def test_zooming_keeps_the_point_under_the_pointer(tab):
    page = tab.open(FULL)
    before = tab.box(2)
    page.mouse.move(before["x"], before["y"])
    page.keyboard.down("Control")
    page.mouse.wheel(0, -200)
    page.keyboard.up("Control")
    tab.settled()
    doubled = {"width": 2 * before["width"], "height": 2 * before["height"]}
    assert tab.box(2) == pytest.approx(before | doubled, abs=1.5)
    page.click("#fit")
    assert tab.box(2) == pytest.approx(before)


def test_the_arrow_keys_follow_the_aria_tree_pattern(tab):
    tab.open(FULL)
    assert [tab.press("ArrowDown") for _ in range(7)] == [1, 2, 3, 4, 5, 6, 6]
    assert tab.press("ArrowUp", "PageUp") == 3
    assert tab.press("ArrowLeft", "ArrowLeft") == 1
    assert tab.cards() == [0, 1, 4, 5, 6]
    assert tab.press("ArrowDown") == 4
    assert tab.press("ArrowUp", "ArrowRight", "ArrowRight", "ArrowRight") == 2
    assert [tab.press("End"), tab.press("Home")] == [6, 0]


def test_keys_fold_inspect_pan_and_zoom(tab):
    page = tab.open(FULL)
    start = tab.box(0)
    tab.press("ArrowDown", "Space", "Home", "Space")
    assert tab.cards() == [0]
    tab.press("*", "0", "Shift+ArrowRight")
    assert tab.box(0)["x"] < start["x"]
    assert len(tab.cards()) == 7
    tab.press("+")
    assert tab.box(0)["width"] > start["width"]
    tab.press("Enter")
    assert page.is_visible("#panel")
    tab.press("Escape")
    assert page.is_hidden("#panel")


def test_a_screen_reader_is_told_each_nodes_place(tab):
    page = tab.open(iris(2))
    tab.press("End")
    item = page.get_by_role("tree").get_by_role("treeitem", selected=True, level=3)
    label = "feature_3 > 1.75: predicts 2; 46 rows; leaf"
    assert item.get_attribute("aria-label") == label
    assert item.get_attribute("aria-posinset") == "2"
    assert item.get_attribute("aria-expanded") is None
    assert page.get_by_role("treeitem", expanded=True).count() == 2


def test_branches_are_as_wide_as_their_rows(tab):
    page = tab.open(regressor([0] * 30 + [1] * 10))
    ink = """([x, y]) => {
        const canvas = document.getElementById("branches");
        const top = y - canvas.getBoundingClientRect().top;
        const { data } = canvas.getContext("2d").getImageData(x + 2, top, 1, 60);
        return data.reduce((sum, value, i) => sum + (i % 4 === 3) * value, 0);
    }"""
    # Each branch ends level, at the edge of its card.
    boxes = [tab.box(node) for node in (1, 2)]
    wide, narrow = (page.evaluate(ink, [b["x"] - 3, b["y"]]) for b in boxes)
    assert wide / narrow == pytest.approx(3, rel=0.15)


def test_the_theme_follows_the_system_until_it_is_switched(tab):
    def is_dark():
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(paper.removeprefix("rgb(").split(",")[0]) < 128

    page = tab.open(FULL)
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()
    page.emulate_media(color_scheme="light")


def test_ten_thousand_nodes_cost_only_the_cards_in_view(tab):
    y = np.random.default_rng(0).normal(size=5001)
    tree = DecisionTreeRegressor().fit(column(range(len(y))), y)
    page = tab.open(tree)
    assert all(map(tab.is_in_view, tab.cards()))
    page.click("#unfold-all")
    assert tab.cards() == [0]
    assert tab.press("End") == 10_000
    assert tab.is_in_view(10_000)
    assert 1 < len(tab.cards()) < 100

    page.click("#fit")
    distant = tab.box(10_000)
    tab.press("Home", "0")
    page.mouse.click(distant["x"] + 1, distant["y"])
    assert tab.selected() > 9_900
    assert tab.is_in_view(tab.selected())


def test_search_unfolds_the_way_to_each_match(tab):
    page = tab.open(chain(50))
    page.fill("#query", "FEATURE_0 >= 4")
    assert tab.texts("#found") == ["11 matches"]  # 4, and 40 to 49
    for key in "Enter", "Enter", "Enter", "Shift+Enter":
        page.press("#query", key)
    assert tab.texts(".path .test")[-1] == ">= 40"
    page.fill("#query", "#97")
    page.press("#query", "Enter")
    assert tab.selected() == 97
    assert tab.is_in_view(97)


def test_the_end_of_a_very_deep_chain_can_be_reached(tab):
    page = tab.open(chain(20_001))
    assert tab.press("*", "End", "Enter") == 40_000
    assert tab.is_in_view(40_000)
    steps = tab.texts(".path button")
    assert len(steps) == 31
    assert steps[15] == "Show 19,970 more steps"
    assert steps[-1].startswith("feature_0 >= 20000")

    page = tab.open(chain(50))
    tab.press("*", "End", "Enter")
    page.get_by_text("Show 19 more steps").click()
    assert len(tab.texts(".path .condition")) == 49
