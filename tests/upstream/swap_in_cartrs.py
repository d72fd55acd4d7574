"""A pytest plugin that puts cartrs in the place of scikit-learn's trees and forests.

A passing run shows that the swap took effect: scikit-learn's own fitting code is made
to fail, and enough cases must pass after calling cartrs's. Other ensembles are imported
after the swap, so they are grown from cartrs trees too.
"""

from collections import Counter
from importlib import import_module
from unittest import mock

import pytest
import sklearn.tree

import cartrs.ensemble
from cartrs._fit._forest import ForestProblem
from cartrs.tree._base import BaseTree
from exclusions import EXCLUSIONS
from pinning import pin_failures, require_failures
from private_names import lend_private_names

APPLIED = "passed, having fitted a cartrs tree or forest"
UNRELATED = "passed without fitting a tree"
FEWEST_APPLIED = 1028

_tally = Counter()


def pytest_configure():
    for name in sklearn.tree.__all__:
        setattr(sklearn.tree, name, getattr(cartrs, name))
    sklearn.tree.BaseDecisionTree._fit = _refuse_to_fit
    forests = {name: getattr(cartrs, name) for name in cartrs.ensemble.__all__}
    stock = import_module("sklearn.ensemble")
    for name, forest in forests.items():
        getattr(stock, name).fit = _refuse_to_fit
        setattr(stock, name, forest)
    lend_private_names()


def _refuse_to_fit(*_, **__):
    pytest.fail("scikit-learn's own model was fitted, so the swap has a gap.")


def _exclusions(item):
    return [entry for entry in EXCLUSIONS if entry.covers(item.name)]


@pytest.fixture(autouse=True)
def _apply_exclusions_and_watch_fits(request, monkeypatch):
    item = request.node
    failures = [entry.failure for entry in _exclusions(item)]
    item.pins = pin_failures(item.function, failures, monkeypatch)
    with _watched(BaseTree, "_fit") as tree, _watched(ForestProblem, "grow") as forest:
        item.fits = tree, forest
        yield


def _watched(kind, name):
    return mock.patch.object(kind, name, autospec=True, side_effect=getattr(kind, name))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    yield
    require_failures(item.pins)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item, call):
    """Label the report, which is all that reaches the main process from a worker."""
    report = yield
    if call.when == "call" and report.passed:
        if entries := _exclusions(item):
            report.verdict = f"passed but for a step that {entries[0].cause.value}"
        else:
            has_fitted = any(fit.called for fit in item.fits)
            report.verdict = APPLIED if has_fitted else UNRELATED
    return report


def pytest_runtest_logreport(report):
    if hasattr(report, "verdict"):
        _tally[report.verdict] += 1


def _too_few_applied(config):
    is_partial = config.option.keyword or config.option.collectonly
    is_worker = hasattr(config, "workerinput")
    return _tally[APPLIED] < FEWEST_APPLIED and not (is_partial or is_worker)


def pytest_sessionfinish(session):
    if _too_few_applied(session.config):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.section(f"cartrs in scikit-learn {sklearn.__version__}")
    for verdict, count in _tally.most_common():
        terminalreporter.line(f"{count:5} {verdict}")
    if _too_few_applied(config):
        terminalreporter.line(f"At least {FEWEST_APPLIED} cases must apply.", red=True)
