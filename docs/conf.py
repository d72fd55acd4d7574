"""Sphinx's settings for the manual, which ``./dev docs`` builds."""

import re
from functools import cached_property  # noqa: TID251

import cartrs

project = "cartrs"
release = cartrs.__version__

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]

# Headings get the anchors that GitHub gives them, so a link works in both places.
myst_heading_anchors = 4
# Dashes only: quotes stay straight, since a docstring's "gini" is there to be typed.
smartquotes_action = "D"

# In a docstring, `name` links to what it names.
default_role = "py:obj"
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
napoleon_use_param = napoleon_use_rtype = False
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"cartrs {release}"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_show_copyright = False
html_copy_source = False
# Summaries are fetched, which fails where the site is opened as files.
html_show_search_summary = False

# A copied example has neither its prompts nor its output.
copybutton_prompt_text = r">>> |\.\.\. ?"
copybutton_prompt_is_regexp = True


def _is_from_scikit_learn(app, what, name, member, skip, options):
    """Skip the members that scikit-learn supplies, which its own manual describes."""
    if isinstance(member, property):
        member = member.fget
    elif isinstance(member, cached_property):
        member = member.func
    # None leaves the choice to Sphinx.
    return (getattr(member, "__module__", None) or "").startswith("sklearn") or None


def _trim_examples(app, page, source):
    """Drop the blank line that doctest needs before an example's closing fence."""
    source[0] = re.sub(r"(```python\n.*?)\n+```", r"\1\n```", source[0], flags=re.S)


def setup(app):
    """Add the hooks to Sphinx."""
    app.connect("autodoc-skip-member", _is_from_scikit_learn)
    app.connect("source-read", _trim_examples)
