"""Lets one statement of someone else's test fail, while the rest of the test counts."""

import ast
import inspect
import re
from typing import NamedTuple

import pytest

_HANDLER = """
try:
    STATEMENT
except BaseException as failure:
    if not _pins[{index}].excuses(failure):
        raise
"""


class Failure(NamedTuple):
    """Where and how a test is expected to fail, and what must be true instead."""

    at: str  # how the statement starts, as `ast.unparse` writes it
    error: str = "AssertionError"  # a regular expression for "Type: message"
    instead: str = ""  # code to run there, among the test's own variables
    within: str = ""  # the function that has the statement, if not the test itself


class Pin:
    """An expected failure, in one run of a test."""

    def __init__(self, failure):
        self.failure, self.has_happened = failure, False

    def excuses(self, error):
        described = f"{type(error).__name__}: {error}"
        is_expected = bool(re.match(self.failure.error, described, re.DOTALL))
        self.has_happened |= is_expected
        return is_expected


class _Excuser(ast.NodeTransformer):
    def __init__(self, failure, index):
        self._failure, self._index = failure, index

    def visit(self, node):
        is_statement = isinstance(node, ast.stmt)
        if not (is_statement and ast.unparse(node).startswith(self._failure.at)):
            return self.generic_visit(node)
        (wrapped,) = ast.parse(_HANDLER.format(index=self._index)).body
        wrapped.handlers[0].body += ast.parse(self._failure.instead).body
        for part in ast.walk(wrapped):
            ast.copy_location(part, node)
        wrapped.body = [node]
        return wrapped


def pin_failures(test, failures, monkeypatch):
    """Recompile a test's functions with the failing statements in `try` blocks."""
    pins, definitions = [Pin(failure) for failure in failures], {}
    test = inspect.unwrap(test)  # A decorator has the globals of its own module.
    monkeypatch.setitem(test.__globals__, "_pins", pins)
    for index, failure in enumerate(failures):
        function = test.__globals__[failure.within] if failure.within else test
        function = inspect.unwrap(function)
        if function not in definitions:
            lines, first = inspect.getsourcelines(function)
            definitions[function] = ast.parse("\n" * (first - 1) + "".join(lines))
        _Excuser(failure, index).visit(definitions[function])
    for function, module in definitions.items():
        module.body[0].decorator_list, compiled = [], {}
        code = compile(module, inspect.getfile(function), "exec")
        exec(code, function.__globals__, compiled)
        monkeypatch.setattr(function, "__code__", compiled[function.__name__].__code__)
    return pins


def require_failures(pins):
    for pin in pins:
        if not pin.has_happened:
            pytest.fail(f"This exclusion is out of date: {pin.failure}")
