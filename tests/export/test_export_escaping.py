"""The real `dot` renders names as they were typed."""

import json
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cartrs import export_graphviz
from installed import require_graphviz
from sample_trees import classifier

require_graphviz()
pytestmark = pytest.mark.parametrize("special_characters", [False, True])

PIECES = [*"\\\"'<>&;#[]{}|$é木a ", r"\N", r"\n", r"\l", "&lt;", "&#35;", "<b>", "]]>"]
awkward_names = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


def rendered(**options):
    """Return the lines of text that `dot` draws in each box of a stump."""
    source = export_graphviz(classifier([1, 2], [0, 1]), **options)
    result = subprocess.run(
        ["dot", "-Tjson"], input=source.encode(), capture_output=True, check=True
    )
    return [
        [step["text"] for step in box["_ldraw_"] if step["op"] == "T"]
        for box in json.loads(result.stdout)["objects"]
    ]


@settings(max_examples=25)
@given(feature=awkward_names, low=awkward_names, high=awkward_names)
@example(feature="R&D", low="<5", high=">=5")
@example(feature="".join(PIECES), low="ends in \\", high='"quoted"')
def test_names(special_characters, feature, low, high):
    root, left, right = rendered(
        feature_names=[feature],
        class_names=[low, high],
        special_characters=special_characters,
    )
    assert root[0] == f"{feature} {'≤' if special_characters else '<='} 1.5"
    assert left[-1] == f"class = {low}"
    assert right[-1] == f"class = {high}"


def test_newlines_break_and_other_controls_are_spelled_out(special_characters):
    _, left, right = rendered(
        class_names=["two\nlines", "a\0\t\ud800"], special_characters=special_characters
    )
    assert left[-2:] == ["class = two", "lines"]
    assert right[-1] == r"class = a\x00\t\ud800"


@pytest.mark.parametrize("fontname", ['a"] ; extra [x="', "ends in \\"])
def test_fontname_adds_nothing_to_the_graph(special_characters, fontname):
    assert len(rendered(fontname=fontname, special_characters=special_characters)) == 3
