"""Putting the template, styles, scripts and data into one file."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template
from typing import Any

_STYLES = ["page.css", "tree.css", "details.css", "sheet.css"]
# They share one scope, and each uses only those before it.
_SCRIPTS = [
    "elements",
    "outputs",
    "curves",
    "sizes",
    "tree",
    "camera",
    "branches",
    "cards",
    "details",
    "drawing",
    "gains",
    "sheet",
    "viewer",
    "pointer",
    "keyboard",
    "search",
    "main",
]


def render(content: dict[str, Any], title: str) -> str:
    """Write the page, with a policy under which it can load and run nothing else."""
    styles = "\n".join(map(_read, _STYLES))
    script = "\n".join(_read(f"scripts/{name}.js") for name in _SCRIPTS)
    data = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return Template(_read("page.html")).substitute(
        policy=f"default-src 'none'; style-src {_hash(styles)}; "
        f"script-src {_hash(script)}",
        title=html.escape(title).encode("ascii", "xmlcharrefreplace").decode(),
        styles=styles,
        script=script,
        data=data.replace("<", r"\u003c"),  # or a name could close the element
    )


def _read(name: str) -> str:
    return files("cartrs.export._html").joinpath(name).read_text(encoding="ascii")


def _hash(source: str) -> str:
    digest = hashlib.sha256(source.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
