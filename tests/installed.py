"""Programs and packages that a test needs, and that a developer may not have.

Without one, the test is skipped, and the run ends by saying what to install.
When the variable CI is set the test fails instead, so that CI never passes on less.
Call these in a test or a fixture, or at the top of a module to cover all of its tests.
"""

import importlib
import importlib.util
import os
import shutil
from collections import Counter

import pytest

NOT_INSTALLED = "Not installed: "


def require_program(name, *, install, also_in=()):
    """The path of a program on PATH, or else in one of the folders `also_in`."""
    folders = [*os.get_exec_path(), *map(str, also_in)]
    path = shutil.which(name, path=os.pathsep.join(folders))
    return path or _go_without(name, install)


def require_package(name, *, install=None):
    """An imported package. One that is installed but fails to import is an error."""
    require_findable(name, install=install)
    return importlib.import_module(name)


def require_findable(name, *, install=None):
    """Require a package that only another process will import."""
    if importlib.util.find_spec(name) is None:
        _go_without(name, install or f"pip install {name}")


def require_graphviz():
    return require_program("dot", install="apt-get install graphviz")


def _go_without(name, install):
    message = f"{NOT_INSTALLED}{name}. To get it: {install}"
    if os.environ.get("CI"):
        pytest.fail(message, pytrace=False)
    pytest.skip(message, allow_module_level=True)


def report_what_to_install(terminal):
    """List the test files that skipped something, under what each of them lacked."""
    files_by_need = {}
    for report in terminal.stats.get("skipped", []):
        _, _, reason = report.longrepr
        if need := reason.partition(NOT_INSTALLED)[2]:
            files_by_need.setdefault(need, Counter())[report.fspath] += 1
    if files_by_need:
        terminal.section("skipped for want of a program or package", yellow=True)
    for need, files in sorted(files_by_need.items()):
        terminal.line(need)
        for file, count in sorted(files.items()):
            terminal.line(f"    {file}: {count} skipped")
