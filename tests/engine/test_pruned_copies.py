"""The pruning table is the reference's, and `prune` gives the best subtrees."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import reference
from budget import examples
from compare import (
    assert_close,
    assert_identical,
    assert_matches_reference,
    floats,
    node_numbers,
)
from problem_options import prunable_problems
from problems import rejecting_ambiguity, seeds
from row_losses import row_losses, weights_and_prior_factors
from strategies import STRATEGIES, searching_by


def sequence(problem):
    """The reference's alphas and trees, smallest tree first."""
    with rejecting_ambiguity():
        path = reference.pruning_path(problem.reference_tree())
    assume(len(path) > 1)
    return zip(*reversed(path), strict=True)


def cost_of(tree):
    return sum(leaf.cost for leaf in tree.leaves())


def assert_table_lists(table, alphas, trees):
    root_cost = trees[0].cost
    assert list(table) == ["alpha", "cp", "n_leaves", "rel_error"]
    assert table["n_leaves"].tolist() == [len(tree.leaves()) for tree in trees]
    assert_close(table["alpha"], floats(alphas))
    assert_close(table["cp"], floats(Fraction(alpha) / root_cost for alpha in alphas))
    expected = floats(cost_of(tree) / root_cost for tree in trees)
    assert table["rel_error"] == pytest.approx(expected, abs=1e-9)


@examples(30)
@given(prunable_problems())
def test_table(problem):
    alphas, trees = sequence(problem)
    for strategy in STRATEGIES:
        with searching_by(strategy):
            model = problem.fit()
        assert_matches_reference(model, trees[-1])
        assert_table_lists(model.pruning_table_, alphas, trees)


@examples(20)
@given(prunable_problems(), st.data())
def test_each_way_to_name_a_row_of_the_table(problem, data):
    alphas, trees = sequence(problem)
    model = problem.fit()
    row = data.draw(st.integers(0, len(trees) - 1))
    table = model.pruning_table_
    refitted = problem.with_params(ccp_alpha=table["alpha"][row]).fit()
    assert_matches_reference(refitted, trees[row])
    for name in ("alpha", "cp", "n_leaves"):
        pruned = model.prune(**{name: table[name][row]})
        assert_identical(pruned, refitted)
        assert_close(pruned.ccp_alpha_, table["alpha"][row])
        assert_table_lists(pruned.pruning_table_, alphas[: row + 1], trees[: row + 1])
    assert_matches_reference(model, trees[-1])


@examples(15)
@given(prunable_problems())
def test_a_number_of_leaves_gives_the_largest_tree_within_it(problem):
    model = problem.fit()
    sizes = {1, *model.pruning_table_["n_leaves"].tolist()}
    for n_leaves in range(1, max(sizes) + 2):
        expected = max(size for size in sizes if size <= n_leaves)
        assert model.prune(n_leaves=n_leaves).get_n_leaves() == expected


def leaves_kept(pruned, tree):
    """The nodes of the reference's tree at which the pruned copy ends."""
    pending, nodes = [(0, tree)], pruned.tree_
    while pending:
        number, node = pending.pop()
        assert nodes.n_node_samples[number] == len(node.rows)
        below = nodes.children_left[number], nodes.children_right[number]
        if below[0] == -1:
            yield node
        else:
            pending += zip(below, node.children, strict=True)


@examples(25)
@given(prunable_problems())
def test_no_subtree_is_better_for_its_alpha_nor_as_good_and_smaller(problem):
    grown = problem.with_params(prune_on="impurity").reference_tree()
    grower, model = problem.reference_grower(), problem.fit()
    least = reference.least_costs(grown, lambda node: grower.cost(node.rows))
    alphas = model.pruning_table_["alpha"]
    for alpha in np.outer(alphas[alphas > 0], [1, 0.999, 0.7, 1.4]).ravel():
        kept = list(leaves_kept(model.prune(alpha=alpha), grown))
        assert sum(grower.cost(leaf.rows) for leaf in kept) == least[len(kept)]
        # Just above alpha, so that a tie goes to the smaller tree despite rounding.
        price = Fraction(alpha) * (1 + Fraction(1, 10**10))
        assert len(kept) == min(least, key=lambda size: least[size] + price * size)


def node_predictions(model):
    if not hasattr(model, "classes_"):
        return model.tree_.value[:, :, 0]
    by_output = map(np.take, model.model_.classes, model.model_.node_classes.T)
    return np.column_stack(list(by_output))


@examples(40)
@given(prunable_problems(), seeds, st.booleans())
def test_reduced_error_pruning_gives_the_smallest_best_subtree(problem, seed, weighs):
    tree, model = problem.reference_tree(), problem.fit()
    rng = np.random.default_rng(seed)
    fitted_weights, prior_factors = weights_and_prior_factors(problem)
    rows, others = rng.choice(np.flatnonzero(fitted_weights), size=(2, 20))
    labelled_as = np.where(rng.random(20) < 0.3, others, rows)
    X, y = problem.X[rows], problem.y[labelled_as]
    X[rng.random(X.shape) < 0.1] = np.nan
    weights = rng.integers(4, size=20) if weighs else np.ones(20)
    given = 1 if problem.sample_weight is None else problem.sample_weight[labelled_as]
    class_factors = (fitted_weights * prior_factors)[labelled_as] / given
    numbers, predictions = node_numbers(tree), node_predictions(model)
    passes = model.decision_path(X).toarray().T

    def error_at(node):
        number = numbers[id(node)]
        predicted = np.tile(predictions[number], (len(y), 1))
        losses = row_losses(problem.params, np.unique(problem.y), y, predicted)
        return sum(map(Fraction, passes[number] * weights * class_factors * losses))

    least = reference.least_costs(tree, error_at)
    pruned = model.prune(X=X, y=y, sample_weight=weights if weighs else None)
    kept = list(leaves_kept(pruned, tree))
    assert sum(map(error_at, kept)) <= min(least.values()) + error_at(tree) / 10**9
    assert len(kept) <= min(sorted(least), key=least.get)
