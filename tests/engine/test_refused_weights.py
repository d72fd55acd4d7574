"""One negative weight is refused, however slight and whatever the options."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budget import examples
from problems import seeded_problems


@examples(30)
@given(seeded_problems(always_weighted=True), st.floats(-1e300, -5e-324), st.data())
def test_a_negative_weight_anywhere(problem, weight, data):
    weights = problem.sample_weight.copy()
    weights[data.draw(st.integers(0, len(weights) - 1))] = weight
    with pytest.raises(ValueError, match=r"(?i)negative"):
        problem.with_data(sample_weight=weights).fit()
