"""Nothing that the caller hands over is modified."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from problems import seeded_problems
from sparse_tables import sparse_forms


def snapshot(thing):
    """A copy that tells apart any two states, even NaNs and signed zeros."""
    if sparse.issparse(thing):
        return [snapshot(part) for part in (thing.data, thing.indices, thing.indptr)]
    if isinstance(thing, np.ndarray):
        return thing.tobytes(), thing.dtype, thing.shape, thing.flags.writeable
    return repr(thing)


def snapshots(problem):
    things = problem.X, problem.y, problem.sample_weight, *problem.params.values()
    return [snapshot(thing) for thing in things]


@given(seeded_problems(), st.data())
def test_fitting_and_predicting_modify_nothing(problem, data):
    dense = st.sampled_from([np.ascontiguousarray, np.asfortranarray])
    X = data.draw(sparse_forms(problem.X) | dense.map(lambda form: form(problem.X)))
    problem = problem.with_data(X=X, y=data.draw(dense)(problem.y))
    if "monotonic_cst" in problem.params:
        directions = np.array(problem.params["monotonic_cst"], np.int8)
        problem = problem.with_params(monotonic_cst=directions)
    before = snapshots(problem)

    model = problem.fit()
    assert snapshots(problem) == before
    methods = ["predict", "apply", "decision_path"]
    for method in methods + ["predict_proba"] * problem.classifies:
        getattr(model, method)(X)
        assert snapshots(problem) == before, method
