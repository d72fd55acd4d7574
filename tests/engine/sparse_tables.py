"""Sparse forms of a table, as untidy as SciPy allows."""

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

CONTAINERS = (sparse.csc_array, sparse.csr_array, sparse.csc_matrix, sparse.csr_matrix)


def addends(value, random):
    """Entries to store for a value; their sum is exact in any order."""
    if value == 0:
        return random.choice([[], [], [value], [1, -1]])
    half = value / 2
    return random.choice([[value], [value, 0], [half, value - half]])


def untidy(container, X, random):
    """X with explicit zeros, duplicate entries and unsorted indices."""
    matrix = container(X.shape, dtype=X.dtype)
    indices, values, ends = [], [], [0]
    for line in X.T if matrix.format == "csc" else X:
        entries = [
            (index, addend)
            for index, value in enumerate(line)
            for addend in (addends(value, random) if np.isfinite(value) else [value])
        ]
        random.shuffle(entries)
        indices += [index for index, _ in entries]
        values += [addend for _, addend in entries]
        ends.append(len(indices))
    return container((np.array(values, X.dtype), indices, ends), shape=X.shape)


def with_index_type(matrix, dtype):
    # Set afterwards, since some constructors narrow the indices that they are given.
    matrix.indices = matrix.indices.astype(dtype)
    matrix.indptr = matrix.indptr.astype(dtype)
    return matrix


@st.composite
def sparse_forms(draw, X):
    container = draw(st.sampled_from(CONTAINERS))
    if draw(st.booleans()):
        matrix = container(X)
    else:
        matrix = untidy(container, X, draw(st.randoms(use_true_random=True)))
    return with_index_type(matrix, draw(st.sampled_from([np.int64, np.int32])))


@st.composite
def with_many_zeros(draw, problems):
    problem = draw(problems)
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    densities = rng.choice([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1], problem.X.shape[1])
    is_kept = rng.random(problem.X.shape) < densities
    return problem.with_data(X=np.where(is_kept, problem.X, 0))
