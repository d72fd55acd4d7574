"""The ONNX model passes the checker, and onnxruntime gives what the model gives."""

from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import shipped_cases as cases
from cartrs import DecisionTreeClassifier, DecisionTreeRegressor, export_onnx
from respelling import TWIN_WARNINGS, levels_and_values
from shipped import assert_onnx_agrees, memorize, onnx_inputs, run_onnx


def operators(tree):
    return {node.op_type for node in export_onnx(tree).graph.node}


@pytest.mark.parametrize("kind", cases.KINDS)
def test_each_kind_of_column(kind):
    for tree, rows in cases.column_cases(kind):
        assert_onnx_agrees(tree, rows)


@pytest.mark.parametrize("name", cases.TREES)
def test_each_kind_of_tree(name):
    assert_onnx_agrees(*cases.mixed_case(name))


@pytest.mark.parametrize("name", ["surrogates", "regression"])
def test_several_outputs(name):
    assert_onnx_agrees(*cases.mixed_case(name, n_outputs=2))


@pytest.mark.parametrize(
    ("arrow_type", "start"),
    [
        (pa.timestamp("ns"), 0),
        (pa.timestamp("ns", "UTC"), 1_700_000_000 * 10**9),
        (pa.duration("ns"), -(10**18)),
        (pa.time64("ns"), 10**13),
    ],
)
def test_nanoseconds(arrow_type, start):
    assert_onnx_agrees(*cases.nanosecond_case(arrow_type, start))


@settings(max_examples=40)
@given(cases.any_floats)
def test_floats_on_and_beside_thresholds(values):
    column = np.array(values)[:, None]
    for options in ({}, {"missing": "surrogate"}):
        tree = memorize(np.hstack([column, -column]), **options)
        rows = cases.with_thresholds(tree, values)
        gaps = np.full_like(rows, np.nan)
        assert_onnx_agrees(tree, np.c_[np.r_[rows, gaps], np.r_[gaps, -rows]])


@settings(max_examples=40)
@given(cases.awkward_text("\0"), cases.awkward_levels())
def test_awkward_names_levels_and_labels(name, levels):
    X = pa.table({name: levels})
    tree = DecisionTreeClassifier(min_level_count=1).fit(X, np.array(levels, object))
    assert_onnx_agrees(tree, pa.table({name: [*levels, None, "unseen"]}))


@settings(max_examples=60)
@given(levels_and_values(), st.booleans())
@pytest.mark.filterwarnings(TWIN_WARNINGS)
def test_respelled_labels(case, is_ordered):
    levels, values = case
    column = [*levels, None]
    X = pa.table({"x": cases.ordered(column, levels) if is_ordered else column})
    assert_onnx_agrees(memorize(X), pa.table({"x": values}))


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
@pytest.mark.parametrize("sign", [1, -1])
def test_pooled_and_unseen_labels_go_apart_from_missing_ones(missing, sign):
    labels = [*"ab" * 15, *(f"rare {n}" for n in range(20)), *[None] * 10]
    y = sign * np.r_[[0, 9] * 15, [10] * 20, [-5] * 10]
    X = pa.table({"x": labels, "twin": labels})
    tree = DecisionTreeRegressor(min_level_count=5, missing=missing).fit(X, y)
    asked = tree.model_.questions(0)
    assert len(asked) == 1 + (missing == "surrogate")
    assert None not in [question.others_go_left for question in asked]
    pairs = product(["a", "B", "rare 3", "new", " ", None], repeat=2)
    assert_onnx_agrees(tree, pa.table(list(zip(*pairs, strict=True)), X.column_names))


def test_every_kind_of_space():
    spaces = [c for c in map(chr, range(0x3001)) if c.isspace()] + ["\u200b", "\ufeff"]
    values = [text.replace("_", s) for s in spaces for text in ("_", "_a_b_")]
    assert_onnx_agrees(
        memorize(pa.table({"x": ["a b", None]})), pa.table({"x": values})
    )


def test_many_and_long_levels_in_another_case():
    levels = [f"Straße {n}" for n in range(400)] + ["s" * 40, "Sales staff " * 300]
    values = [*map(str.upper, levels), "ß" * 20, "s" + "ß" * 19 + "S", "ß" * 19]
    tree = memorize(pa.table({"x": [*levels, None]}))
    assert len(set(tree.apply(pa.table({"x": values})))) >= len(levels)
    assert_onnx_agrees(tree, pa.table({"x": values}))


@pytest.mark.parametrize("fitted", [np.float32, np.float64])
def test_levels_that_have_passed_through_float32(fitted):
    levels = np.array([0.1, 0.7, 2.0, np.nan])
    tree = memorize(pa.table({"x": levels.astype(fitted)}), categorical_features=["x"])
    values = np.r_[levels, levels.astype(np.float32), levels + 1e-9]
    assert_onnx_agrees(tree, pa.table({"x": values}))


def test_an_unused_column_keeps_its_type_of_input():
    X = pa.table({"x": [0, 1], "code": [5, 5], "id": [2**60] * 2, "town": ["a", "a"]})
    proto = export_onnx(memorize(X, categorical_features=["code", "id"]))
    is_text = [port.doc_string.startswith("Text") for port in proto.graph.input]
    assert is_text == [False, False, True, True]


@pytest.mark.parametrize("categorical", ["from_dtype", [0]])
@pytest.mark.parametrize("pair", [(1, 0), (True, False), (1, 2**60)])
def test_gaps_and_numbers_in_a_matrix_of_text(pair, categorical):
    X = np.array([[pair[0], "a"], [None, "a"], [pair[1], "a"], [pair[1], "b"]], object)
    tree = memorize(X, categorical_features=categorical)
    texts = ["", " ", "None", "nan", "N/A", "<NA>", "1", " 1.0 ", str(pair[1])]
    texts += ["TRUE", "false", "1e0"] * (pair[1] < 2)
    assert_onnx_agrees(tree, np.array([[text, "a"] for text in texts], object))


def test_text_that_only_starts_as_a_number_is_an_error():
    tree = memorize(np.array([[1, "a"], [2, "a"]], object))
    with pytest.raises(Exception, match="Cast"):
        run_onnx(export_onnx(tree), {"X": np.array([["1,5", "a"]], object)})


def test_columns_may_have_the_names_of_the_graphs_own_values():
    names = ["prediction", "leaf", "step", "rows", "constant_0", "Unsqueeze_1", "X"]
    X = pa.table({name: ["a", "b", "c"] for name in names})
    assert_onnx_agrees(memorize(X), X)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u2", "i8", "u8", "?"])
@pytest.mark.parametrize("categorical", [None, [1]])
def test_an_array_gives_one_input_of_its_dtype(dtype, categorical):
    X = np.random.default_rng(0).uniform(0, 3, (40, 3)).round(1).astype(dtype)
    X[:, 0] = 0
    assert_onnx_agrees(memorize(X, categorical_features=categorical), X)


def test_a_sparse_matrix_is_fed_dense():
    X = np.eye(5, 50, dtype=np.float32)
    assert_onnx_agrees(memorize(csr_array(X)), X)


def test_arrays_of_text_objects_and_times():
    text = np.array([["a", "1.5"], ["b", "1.5"], ["b", "nan"], ["a", "-2"]])
    assert_onnx_agrees(memorize(text), text)
    mixed = np.array([["a", 0.1, True], ["b", 0.1, True], ["b", 0.3, True]] * 2, object)
    mixed[3:, 2] = False
    assert_onnx_agrees(memorize(mixed), mixed)
    numbers = np.array([[1, None], [2.5, 3]], object)
    assert_onnx_agrees(memorize(numbers), numbers, numbers.astype(float))
    times = np.array([["2020-01-01"], ["NaT"], ["2021-01-01"]], "M8[us]")
    assert_onnx_agrees(memorize(times), times, times.view(np.int64))
    identifiers = np.array([[2**60], [2**60 + 1]])
    assert_onnx_agrees(memorize(identifiers, categorical_features=[0]), identifiers)


def test_long_integers_find_the_float_levels_that_they_became():
    tree = memorize(pa.table({"x": [2.0**60, 2.0**61]}), categorical_features=["x"])
    rows = pa.table({"x": [2**60 + 1, 2**61 - 1]})
    floats = rows["x"].to_numpy().astype(float)
    prediction, *_ = run_onnx(export_onnx(tree), {"x": floats})
    assert prediction.tolist() == tree.predict(rows).tolist() == [0, 1]


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f4", "f8"])
def test_labels_keep_their_dtype(dtype):
    X, y = np.array([[0.0], [1.0]]), np.array([0, 1], dtype)
    prediction, *_ = run_onnx(export_onnx(DecisionTreeClassifier().fit(X, y)), {"X": X})
    np.testing.assert_array_equal(prediction, y, strict=True)


def test_a_very_deep_tree():
    tree, rows = cases.chain_case(3000)
    assert "Loop" in operators(tree)
    assert_onnx_agrees(tree, rows)


def test_a_plain_tree_uses_the_tree_operator():
    tree, rows = cases.chain_case(500)
    assert "TreeEnsembleRegressor" in operators(tree)
    assert export_onnx(tree).opset_import[0].version == 19
    assert_onnx_agrees(tree, rows)


@pytest.mark.parametrize("n_rows", [0, 1])
@pytest.mark.parametrize("name", ["surrogates", "one leaf", "plain"])
def test_few_rows(name, n_rows):
    tree, rows = cases.chain_case(5) if name == "plain" else cases.mixed_case(name)
    proto = export_onnx(tree)
    prediction, *_ = run_onnx(proto, onnx_inputs(proto, rows[:n_rows]))
    assert prediction.tolist() == tree.predict(rows)[:n_rows].tolist()


def test_the_names_of_inputs_and_outputs():
    X = pd.DataFrame([[0, 0], [0, 1]])
    tree = DecisionTreeClassifier().fit(X, [0, 1])
    graph = export_onnx(tree).graph
    assert [port.name for port in graph.input] == ["feature_0", "feature_1"]
    assert [port.name for port in graph.output] == [
        "prediction",
        "probabilities",
        "leaf",
    ]
    renamed = export_onnx(tree, feature_names=["a", "A"]).graph
    assert [port.name for port in renamed.input] == ["a", "A"]


def test_refusals():
    X = pa.table({"a": [0, 1], "b": [0, 0]})
    tree = DecisionTreeClassifier().fit(X, [0, 1])
    with pytest.raises(ValueError, match="cannot be named ''"):
        export_onnx(tree, feature_names=["a", ""])
    with pytest.raises(ValueError, match="cannot tell"):
        export_onnx(tree, feature_names=["c", "c"])
    with pytest.raises(ValueError, match="not UTF-8"):
        export_onnx(tree.model_.relabelled([["a", "\ud800"]]))
    with pytest.raises(ValueError, match="a level as long as 'ssss"):
        export_onnx(memorize(pa.table({"x": ["s" * 5000, "t"]})))
    with pytest.raises(ValueError, match="takes one matrix"):
        export_onnx(memorize(np.eye(2)), feature_names=["a", "b"])
    with pytest.raises(ValueError, match="Fit it on a data frame"):
        export_onnx(memorize(np.array([["2020-01-01"], ["2021-01-01"]])))


@pytest.mark.parametrize("text", ["02", "+2", "2e0", "2.00", f"0{2**60}"])
def test_among_long_integers_predict_refuses_text_that_an_export_would_miss(text):
    tree = memorize(pa.table({"x": [2, 3, 2**60]}), categorical_features=["x"])
    for rows in pa.table({"x": [text, "3"]}), {"x": text}:
        with pytest.raises(ValueError, match="must have the same digits as a level"):
            tree.predict(rows)


def test_that_text_is_refused_even_if_no_split_names_a_long_integer():
    X = pa.table({"x": [2] * 9 + [2**60 + step for step in range(30)]})
    tree = DecisionTreeClassifier(categorical_features=["x"], min_level_count=5)
    tree.fit(X, [1] * 9 + [0] * 30)
    with pytest.raises(ValueError, match="Write '02' as '2'"):
        tree.predict({"x": "02"})


def test_among_long_integers_plain_digits_match():
    tree = memorize(pa.table({"x": [2, 3, 2**60]}), categorical_features=["x"])
    texts = ["2", " 2 ", "3.0", str(2**60)]
    prediction, *_ = run_onnx(export_onnx(tree), {"x": np.array(texts, object)})
    expected = tree.predict(pa.table({"x": texts}))
    assert prediction.tolist() == expected.tolist() == [0, 0, 1, 2]
