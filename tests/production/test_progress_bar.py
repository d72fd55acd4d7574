"""What ``verbose=True`` shows."""

import re

import pytest

from cartrs import DecisionTreeClassifier, _core
from chains import alternating


@pytest.mark.parametrize(
    ("parameters", "title"),
    [
        ({}, "Growing the tree"),
        ({"splitter": "lookahead", "max_depth": 3}, "Growing the tree"),
        ({"ccp_alpha": "cv", "cv": 3}, "Growing 4 trees"),
    ],
)
def test_the_bar_only_advances_and_ends_full(parameters, title, capsys):
    DecisionTreeClassifier(verbose=True, **parameters).fit(*alternating(3000))
    shown = capsys.readouterr()
    percents = list(map(int, re.findall(rf"{title}: +(\d+)%", shown.err)))
    assert (percents[0], percents[-1], shown.out) == (0, 100, "")
    assert percents == sorted(percents)


def test_nothing_is_shown_by_default(capfd):
    DecisionTreeClassifier().fit(*alternating(100))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("options", [{}, {"splitter": "lookahead", "max_depth": 30}])
def test_progress_is_heard_during_a_fit_and_a_failing_bar_ends_it(options, n_jobs):
    def fail_once_started(n_grown):
        if n_grown > 0:
            assert n_grown < 1
            raise BrokenPipeError

    problem = DecisionTreeClassifier(**options)._prepare(
        *alternating(300_000), None, None
    )
    with pytest.raises(BrokenPipeError):
        _core.grow(problem, n_jobs, None, fail_once_started)
