"""Many copies of a few rows give the reference's tree, past any limit of 16 bits."""

import numpy as np
import pytest
from scipy import sparse

from budget import combinations
from compare import assert_equivalent, assert_matches_reference
from large_problems import TARGETS, large_problem

N_DISTINCT = 40


@pytest.mark.parametrize(
    ("target", "table"), combinations(TARGETS, ["missing_and_infinite", "point_mass"])
)
@pytest.mark.parametrize("is_weighted", [False, True], ids=["unweighted", "weighted"])
def test_repeated_rows(target, table, is_weighted):
    rng = np.random.default_rng(0)
    few = large_problem(table, target).with_rows(slice(N_DISTINCT))
    counts = rng.integers(1_800, 2_600, N_DISTINCT)
    weights = 2.0 ** rng.integers(-9, 9, N_DISTINCT) if is_weighted else None
    few = few.with_params(max_depth=3).with_data(sample_weight=weights)
    many = few.with_rows(rng.permutation(np.arange(N_DISTINCT).repeat(counts)))
    few = few.with_data(sample_weight=counts * (weights if is_weighted else 1.0))

    model = few.fit()
    assert_matches_reference(model, few.reference_grower().grow())
    assert_equivalent(many.fit(), model)
    assert_equivalent(many.with_data(X=sparse.csc_array(many.X)).fit(), model)
