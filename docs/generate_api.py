"""Write api.md from the docstrings: ``python docs/generate_api.py``."""

import inspect
import textwrap
from collections.abc import Iterator
from functools import cached_property  # noqa: TID251
from pathlib import Path
from typing import Any

from numpydoc.docscrape import NumpyDocString

import cartrs
from cartrs import distributed

PAGE = Path(__file__).with_name("api.md")
HEADING = """\
# API reference

<!-- Generated from the docstrings by generate_api.py. Edit those instead. -->

Every name here is imported from `cartrs`. The estimators also inherit scikit-learn's
`score`, `get_params` and `set_params`, and its `BaseDecisionTree` is re-exported."""
LISTED_SECTIONS = ("Parameters", "Attributes", "Returns", "Raises", "Warns")


def public_objects() -> dict[str, Any]:
    """Map each name that cartrs itself defines to its class or function."""
    exported = {name: getattr(cartrs, name) for name in cartrs.__all__}
    for name in distributed.__all__:
        exported[f"distributed.{name}"] = getattr(distributed, name)
    return {name: value for name, value in exported.items() if _is_ours(value)}


def members(kind: type) -> Iterator[tuple[str, type, Any]]:
    """Yield the name, defining class and value of each public method or property."""
    for name, value in inspect.getmembers_static(kind):
        owner = next(base for base in kind.__mro__ if name in vars(base))
        is_method = inspect.isfunction(value) and _is_ours(value)
        if name[0] != "_" and _is_ours(owner) and (is_method or _is_property(value)):
            yield name, owner, value


def render() -> str:
    """Make the whole page."""
    objects = public_objects()
    contents = [f"| {_link(n, n)} | {_summary(x)} |" for n, x in objects.items()]
    blocks = [HEADING, "\n".join(["| Name | Purpose |", "|---|---|", *contents])]
    first_seen: dict[tuple[type, str], str] = {}
    for name, value in objects.items():
        blocks += [f"## {name}", *_describe(name, value)]
        shared, own = [], []
        for member, owner, attribute in (
            members(value) if inspect.isclass(value) else ()
        ):
            title = first_seen.setdefault((owner, member), f"{name}.{member}")
            if title == f"{name}.{member}":
                own += [f"### {title}", *_describe(member, attribute)]
            else:
                shared.append(_link(member, title))
        if shared:
            blocks.append(f"Described above: {', '.join(shared)}.")
        blocks += own
    return "\n\n".join(filter(None, blocks)) + "\n"


def _describe(name: str, value: Any) -> Iterator[str]:
    doc = NumpyDocString(inspect.getdoc(value) or "")
    # Only fits make a model.
    if not _is_property(value) and value not in (cartrs.Model, cartrs.ForestModel):
        yield _code(_signature(name, value))
    yield "\n".join(doc["Summary"])
    yield "\n".join(doc["Extended Summary"])
    for section in LISTED_SECTIONS:
        if doc[section]:
            yield f"**{section}**"
            yield "\n".join(_item(*entry) for entry in doc[section])
    yield "\n".join(doc["Notes"])
    if doc["Examples"]:
        # doctest needs the blank line to tell the closing fence from output.
        yield _code("\n".join([*doc["Examples"], ""]))


def _signature(name: str, function: Any) -> str:
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    call = f"{name}{inspect.Signature(parameters)}"
    return textwrap.fill(call, 88, subsequent_indent="    ", break_on_hyphens=False)


def _item(name: str, kind: str, description: list[str]) -> str:
    head = f"`{name}` ({kind})" if name and kind else f"`{name}`" if name else kind
    return "\n  ".join([f"- {head}:" if description else f"- {head}", *description])


def _summary(value: Any) -> str:
    return (inspect.getdoc(value) or "").partition("\n")[0]


def _link(text: str, title: str) -> str:
    return f"[`{text}`](#{title.replace('.', '').lower()})"


def _code(text: str) -> str:
    return f"```python\n{text}\n```"


def _is_ours(value: Any) -> bool:
    return getattr(value, "__module__", "").partition(".")[0] == "cartrs"


def _is_property(value: Any) -> bool:
    return isinstance(value, property | cached_property)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
