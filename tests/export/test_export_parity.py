"""With explicit digits, a plain tree prints exactly as in scikit-learn."""

import inspect

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import tree as sklearn_tree

import cartrs
from sample_trees import chain, classifier, iris, noise


def trees(n_classes, n_outputs):
    return st.builds(
        noise,
        n_rows=st.integers(40, 60),
        n_classes=st.sampled_from(n_classes),
        weighted=st.booleans(),
        seed=st.integers(0, 1000),
        n_outputs=st.sampled_from(n_outputs),
    )


CLASS_COUNTS = [None, 2, 3, 7, 17]
FLAGS = [
    "filled",
    "leaves_parallel",
    "impurity",
    "node_ids",
    "proportion",
    "rotate",
    "rounded",
    "special_characters",
]


def names_for(tree):
    count = tree.tree_.n_classes[0]
    return {
        "feature_names": ["age", "body mass", "naïveté"],
        "class_names": [f"kind {index}" for index in range(count)],
    }


@settings(max_examples=80)
@given(
    # scikit-learn's text names no real class for a classifier with several outputs.
    trees(CLASS_COUNTS, [1]) | trees([None], [2, 3]),
    st.booleans(),
    st.fixed_dictionaries(
        {
            "max_depth": st.integers(0, 12),
            "spacing": st.integers(1, 5),
            "decimals": st.integers(0, 8),
            "show_weights": st.booleans(),
        }
    ),
)
def test_text(tree, is_named, options):
    options |= names_for(tree) if is_named else {}
    expected = sklearn_tree.export_text(tree, **options)
    assert cartrs.export_text(tree, **options) == expected


@settings(max_examples=160)
@given(
    trees(CLASS_COUNTS, [1]) | trees(CLASS_COUNTS, [2, 3]),
    st.booleans(),
    st.fixed_dictionaries(
        {
            "max_depth": st.none() | st.integers(0, 4),
            "label": st.sampled_from(["all", "root", "none"]),
            "precision": st.integers(0, 8),
            "class_names": st.sampled_from([None, True]),
        }
        | dict.fromkeys(FLAGS, st.booleans())
    ),
)
def test_graphviz(tree, is_named, options):
    options |= names_for(tree) if is_named else {}
    expected = sklearn_tree.export_graphviz(tree, **options)
    assert cartrs.export_graphviz(tree, **options) == expected


def test_graphviz_of_more_than_ten_rows_or_a_single_leaf():
    options = {"leaves_parallel": True, "filled": True, "precision": 3}
    for tree in chain(14), chain(1), classifier([1, 2], [0, 0]):
        expected = sklearn_tree.export_graphviz(tree, **options)
        assert cartrs.export_graphviz(tree, **options) == expected


@pytest.mark.parametrize("export", ["export_text", "export_graphviz"])
def test_defaults_agree_when_they_hide_nothing(export):
    tree = iris(max_depth=1)
    assert getattr(cartrs, export)(tree) == getattr(sklearn_tree, export)(tree)


@pytest.mark.parametrize("export", ["export_text", "export_graphviz", "plot_tree"])
def test_signatures(export):
    ours = inspect.signature(getattr(cartrs, export)).parameters
    theirs = inspect.signature(getattr(sklearn_tree, export)).parameters
    assert list(ours)[: len(theirs)] == list(theirs)
    for name, parameter in theirs.items():
        assert ours[name].kind == parameter.kind
        is_adaptive = name in ("decimals", "precision")
        assert ours[name].default == (None if is_adaptive else parameter.default)
