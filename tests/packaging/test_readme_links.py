"""The README's links lead somewhere. Sphinx checks only those of the manual."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")
LINKS = re.findall(r'(?:\]\(|(?:src|href)=")(?!https?:)([^)"]+)', README)


def anchors(page):
    """Name each heading as GitHub does."""
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def test_links_and_pictures_are_both_found():
    assert {"docs/install.md", "docs/images/tree.png"} <= set(LINKS)


@pytest.mark.parametrize("link", sorted(set(LINKS)))
def test_each_link_has_a_target(link):
    path, _, anchor = link.partition("#")
    target = ROOT / (path or "README.md")
    assert target.exists()
    assert not anchor or anchor in anchors(target)
