"""The test inputs reach every search path; otherwise agreement would prove little."""

import pytest
from hypothesis import Phase, find, settings

from large_problems import large_problem
from problems import BINNED_CRITERIA, problems
from strategies import searching_by


def effort(problem, strategy):
    with searching_by(strategy) as search:
        problem.fit()
        return search.effort()


@pytest.mark.parametrize("variant", ["plain", "monotonic"])
@pytest.mark.parametrize("criterion", BINNED_CRITERIA)
@pytest.mark.parametrize(
    ("strategy", "counters"),
    [
        ("default", ["columns_ruled_out_by_bipartitions"]),
        ("presorted", ["presorted_subtrees"]),
        ("on_demand", ["on_demand_sorts"]),
        ("binned", ["binned_nodes"]),
        ("refined", ["opened_rows", "rebinned_nodes"]),
        ("refined", ["refined_columns"]),
        ("mixed", ["binned_nodes", "presorted_subtrees"]),
    ],
)
def test_small_problems_drive_the_counters(criterion, variant, strategy, counters):
    def drives_counters(problem):
        counts = effort(problem, strategy)
        return all(counts[counter] > 0 for counter in counters)

    unshrunk = settings(phases=[Phase.generate])
    assert find(problems([criterion], [variant]), drives_counters, settings=unshrunk)


def test_large_problems_are_binned_refined_and_presorted_by_default():
    counts = effort(large_problem("heavy_tails", "two_classes"), "default")
    for counter in (
        "binned_nodes",
        "columns_ruled_out_by_blocks",
        "opened_rows",
        "presorted_subtrees",
    ):
        assert counts[counter] > 0


def test_presorting_is_a_check_independent_of_bins():
    counts = effort(large_problem("heavy_tails", "two_classes"), "presorted")
    assert counts["binned_nodes"] == 0
