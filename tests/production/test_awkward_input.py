"""Awkward input gives the tree of its plain form, or an error naming the cause."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from child_process import in_child, linux_only

N_ROWS, N_COLUMNS = 9, 3
Y = np.arange(N_ROWS) ** 2 % 7


def small_numbers(*shape, least=0):
    return arrays(np.int64, shape, elements=st.integers(least, 4), fill=st.nothing())


def describe(Tree, X, y=Y, weights=None):
    tree = Tree().fit(X, y, weights)
    nodes = tree.model_.nodes
    return nodes.feature, nodes.threshold, nodes.value, tree.predict(X)


def assert_same_trees(awkward, plain):
    for Tree in (DecisionTreeClassifier, DecisionTreeRegressor):
        np.testing.assert_equal(describe(Tree, *awkward), describe(Tree, *plain))


def misaligned(array):
    return np.ndarray(array.shape, array.dtype, b"\0" + array.tobytes(), offset=1)


def record_field(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


LAYOUTS = [
    misaligned,
    record_field,
    np.asfortranarray,
    lambda array: array.astype(array.dtype.newbyteorder()),
    lambda array: np.flip(np.flip(array).copy()),
    lambda array: array.repeat(2, axis=-1)[..., ::2],
]


@st.composite
def rearranged(draw, array):
    array = array.astype(
        draw(st.sampled_from(["f8", "f4", "f2", "g", "i8", "i4", "u2", "u8"]))
    )
    for layout in draw(st.lists(st.sampled_from(LAYOUTS), max_size=2)):
        array = layout(array)
    return array


@given(
    small_numbers(N_ROWS, N_COLUMNS),
    small_numbers(N_ROWS),
    small_numbers(N_ROWS, least=1),
    st.data(),
)
def test_byte_order_alignment_and_strides_change_nothing(X, y, weights, data):
    plain = X, y, weights
    assert_same_trees([data.draw(rearranged(array)) for array in plain], plain)


@given(small_numbers(N_ROWS, N_COLUMNS), st.data())
def test_nor_do_they_in_the_columns_of_a_frame(X, data):
    columns = {i: data.draw(rearranged(column)) for i, column in enumerate(X.T)}
    assert_same_trees([pd.DataFrame(columns, copy=False)], [X])


@given(small_numbers(N_ROWS, N_COLUMNS), arrays(bool, (N_ROWS, N_COLUMNS)), st.data())
def test_a_masked_value_is_missing(X, mask, data):
    values = data.draw(
        rearranged(X) | st.sampled_from([X.astype(object), X.astype(str)])
    )
    masked = np.ma.array(values, mask=mask)
    assert_same_trees([masked], [np.where(mask, np.nan, X)])


@pytest.mark.filterwarnings("ignore:.*masked element")
def test_a_list_of_masked_rows_keeps_its_masks():
    masked = np.ma.masked_equal(np.c_[np.arange(N_ROWS) % 4, Y % 2], 1)
    assert_same_trees([list(masked)], [masked])


def test_masked_weights_are_refused():
    with pytest.raises(ValueError, match="sample_weight"):
        DecisionTreeRegressor().fit(Y[:, None], Y, np.ma.masked_equal(Y, 1))


SPELLINGS = st.sampled_from([int, float, np.float32, np.uint8, str])


@given(
    st.lists(st.tuples(st.integers(0, 4), SPELLINGS), min_size=N_ROWS, max_size=N_ROWS)
)
def test_numbers_of_mixed_types_are_numbers(cells):
    mixed = pd.DataFrame({"x": [spell(n) for n, spell in cells]}, dtype=object)
    assert_same_trees([mixed], [[[number] for number, _ in cells]])


ANYTHING = st.one_of(
    st.sampled_from([None, pd.NA, pd.NaT, 10**400, 1j, (1,), [], {}, object()]),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.decimals(),
    st.fractions(),
    st.text(max_size=3),
    st.binary(max_size=2),
    st.dates(),
    st.datetimes(),
    st.times(),
    st.timedeltas(),
)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=4 * settings().max_examples)
@given(st.lists(ANYTHING, min_size=1, max_size=3), ANYTHING)
def test_a_column_of_anything_is_read_or_named(cells, new_cell):
    def frame(cells):
        return pd.DataFrame({"odd": pd.Series(cells, dtype=object)})

    tree, refusal = DecisionTreeRegressor(), "'odd'"
    try:
        tree.fit(frame(cells), range(len(cells)))
        # Each row must come back to the leaf that it was fitted in.
        leaves, counts = np.unique(tree.apply(frame(cells)), return_counts=True)
        assert counts.tolist() == tree.model_.nodes.n_node_samples[leaves].tolist()
        tree.predict(frame([new_cell]))
    except (TypeError, ValueError) as error:
        refusal = str(error)
    assert "'odd'" in refusal


@pytest.mark.parametrize(
    "frame",
    [
        lambda X, names: pd.DataFrame(X, columns=names),
        lambda X, names: pa.table(list(X.T), names=names),
    ],
    ids=["pandas", "pyarrow"],
)
@given(X=small_numbers(N_ROWS, 3), names=st.tuples(*[st.sampled_from("abc")] * 3))
@settings(max_examples=30)
def test_a_repeated_name_is_refused(frame, X, names):
    tree = DecisionTreeRegressor().fit(frame(X, list("abc")), Y)
    table = frame(X[:, ["abc".index(name) for name in names]], list(names))
    if len(set(names)) == 3:
        assert (
            tree.predict(table).tolist() == tree.predict(frame(X, list("abc"))).tolist()
        )
        return
    for use in (tree.predict, lambda table: tree.fit(table, Y)):
        with pytest.raises(ValueError, match=repr(max(names, key=names.count))):
            use(table)


def index_arrays(matrix):
    if matrix.format == "lil":
        return [row for row in matrix.rows if row]
    return matrix.coords if matrix.format == "coo" else [matrix.indptr, matrix.indices]


def written_out(matrix):
    """Follow the indices in Python. Give None if any points where it should not."""
    lines, dense = range(N_COLUMNS if matrix.format == "csc" else N_ROWS), {}
    if matrix.format == "coo":
        entries = zip(*matrix.coords, matrix.data, strict=True)
    elif matrix.format == "lil":
        rows, data = matrix.rows, matrix.data
        entries = [(i, *e) for i in lines for e in zip(rows[i], data[i], strict=True)]
    else:
        ends, indices, data = (
            matrix.indptr.tolist(),
            matrix.indices,
            matrix.data.ravel(),
        )
        if ends[0] != 0 or ends != sorted(ends) or ends[-1] > len(indices):
            return None
        entries = [
            (i, indices[at], data[at]) for i in lines for at in range(*ends[i : i + 2])
        ]
    dense = np.zeros((N_ROWS, N_COLUMNS))
    by_line = dense.T if matrix.format == "csc" else dense
    for line, index, value in entries:
        if not (0 <= line < len(by_line) and 0 <= index < by_line.shape[1]):
            return None
        by_line[line, index] += value
    return dense


@settings(max_examples=3 * settings().max_examples)
@given(
    small_numbers(N_ROWS, N_COLUMNS).filter(np.any),
    st.sampled_from(["csr", "csc", "coo", "lil", "bsr"]),
    st.data(),
)
def edit_sparse_indices(X, form, data):
    tree = DecisionTreeRegressor().fit(X, Y)
    matrix = sparse.csr_array(X)
    matrix = matrix.tobsr((1, 1)) if form == "bsr" else matrix.asformat(form)
    tree.predict(matrix)  # SciPy may now remember that the indices were in order.
    for _ in range(data.draw(st.integers(1, 2))):
        indices = data.draw(st.sampled_from(index_arrays(matrix)))
        indices[data.draw(st.integers(-1, len(indices) - 1))] = data.draw(
            st.integers(-1, N_ROWS) | st.sampled_from([2**31 - 1, -(2**31)])
        )
    if (dense := written_out(matrix)) is not None:
        return assert_same_trees([matrix], [dense])
    for use in (tree.predict, lambda matrix: tree.fit(matrix, Y)):
        with pytest.raises(ValueError, match="X is a malformed sparse matrix"):
            use(matrix)


def _edit_sparse_indices():
    edit_sparse_indices()


@linux_only
def test_edited_sparse_indices_are_followed_or_refused():
    in_child(_edit_sparse_indices)
