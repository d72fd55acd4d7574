"""The lazy names are those that type checkers see, and each is documented."""

import ast
import inspect
import re
from functools import cached_property
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString

import cartrs
from cartrs import distributed

API_INDEX = Path(__file__).parents[2] / "docs" / "api" / "index.md"


def is_ours(value):
    return getattr(value, "__module__", "").partition(".")[0] == "cartrs"


def public_objects():
    named = {name: getattr(cartrs, name) for name in cartrs.__all__}
    for name in distributed.__all__:
        named[f"distributed.{name}"] = getattr(distributed, name)
    return {name: value for name, value in named.items() if is_ours(value)}


def public_members(kind):
    for name, value in inspect.getmembers_static(kind):
        owner = next(base for base in kind.__mro__ if name in vars(base))
        is_method = inspect.isfunction(value) and is_ours(value)
        is_property = isinstance(value, property | cached_property)
        if name[0] != "_" and is_ours(owner) and (is_method or is_property):
            yield name, value


def documented():
    for name, value in public_objects().items():
        yield pytest.param(value, id=name)
        if inspect.isclass(value):
            for member, attribute in public_members(value):
                yield pytest.param(attribute, id=f"{name}.{member}")


def test_type_checkers_see_the_names_that_are_imported_lazily():
    source = ast.parse(inspect.getsource(cartrs))
    for_types = next(node for node in source.body if isinstance(node, ast.If)).body
    modules = {alias.name: line.module for line in for_types for alias in line.names}
    assert modules | {"distributed": "cartrs.distributed"} == cartrs._MODULES


def test_a_star_import_and_dir_give_every_public_name():
    namespace = {}
    exec("from cartrs import *", namespace)
    assert set(namespace) - {"__builtins__"} == {*cartrs._MODULES, "__version__"} - {
        "_tree",
        "distributed",
    }
    assert {*cartrs.__all__, "_tree", "distributed"} <= set(dir(cartrs))


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="has no attribute 'export_txt'"):
        _ = cartrs.export_txt


@pytest.mark.parametrize("value", list(documented()))
def test_each_public_name_has_a_docstring_that_agrees_with_its_signature(value):
    doc = NumpyDocString(inspect.cleandoc(value.__doc__ or ""))
    assert any(doc["Summary"])
    if doc["Parameters"]:
        names = {name for entry in doc["Parameters"] for name in entry.name.split(", ")}
        assert names == set(inspect.signature(value).parameters) - {"self"}


def test_the_api_reference_lists_every_public_name():
    page = API_INDEX.read_text(encoding="utf-8")
    listed = re.findall(r"^   ([\w.]+)$", page, re.MULTILINE)
    assert sorted(listed) == sorted(public_objects())
