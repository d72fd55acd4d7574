"""A test that lacks a program or a package is reported, and fails in CI."""

from pathlib import Path

import pytest

NEEDY_TESTS = """
from installed import require_package, require_program

def test_program():
    require_program("no-such-program", install="make it")

def test_package():
    require_package("no_such_package")

def test_present_package():
    assert require_package("json").loads("1") == 1
"""


@pytest.fixture
def run_needy_tests(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.syspathinsert(Path(__file__).parents[1])
    pytester.makeconftest((Path(__file__).parents[1] / "conftest.py").read_text())
    pytester.makepyfile(test_needy=NEEDY_TESTS)
    return pytester.runpytest


def test_a_developer_is_told_what_to_install(run_needy_tests, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    result = run_needy_tests()
    result.assert_outcomes(passed=1, skipped=2)
    result.stdout.fnmatch_lines(
        [
            "no-such-program. To get it: make it",
            "    test_needy.py: 1 skipped",
            "no_such_package. To get it: pip install no_such_package",
        ]
    )


def test_ci_skips_nothing(run_needy_tests, monkeypatch):
    monkeypatch.setenv("CI", "true")
    run_needy_tests().assert_outcomes(passed=1, failed=2)
