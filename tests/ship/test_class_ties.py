"""Exports state the engine's tolerance for tied classes, so the two must agree."""

import pytest

from cartrs import RandomForestClassifier
from cartrs.export._averaging import TIE


@pytest.mark.parametrize(("share_of_tolerance", "winner"), [(0.9, "a"), (1.1, "b")])
def test_the_engine_ties_classes_where_the_exports_do(share_of_tolerance, winner):
    weights = [1 - share_of_tolerance * (1 - TIE), 1]
    forest = RandomForestClassifier(1, bootstrap=False)
    assert forest.fit([[0], [0]], ["a", "b"], weights).predict([[0]]) == [winner]
