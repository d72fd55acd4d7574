"""With levels, surrogates, priors and losses, cartrs grows the reference's tree."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from budget import examples
from compare import (
    assert_every_strategy_matches,
    assert_identical,
    assert_matches_reference,
    assert_predicts_as_reference,
    splits_of,
)
from problem_options import (
    UNCONSTRAINED,
    costly_problems,
    moderate_problems,
    tables_of_any_kind,
    with_levels,
    with_surrogates,
)
from problems import CRITERIA, VARIANTS, problems, rejecting_ambiguity, seeds
from strategies import STRATEGIES, searching_by

strategies = st.sampled_from(list(STRATEGIES))


@pytest.mark.parametrize("criterion", CRITERIA)
@examples(12)
@given(data=st.data())
def test_levels(criterion, data):
    plain = moderate_problems(criteria=[criterion], variants=VARIANTS)
    assert_every_strategy_matches(data.draw(with_levels(plain)))


@examples(20)
@given(with_levels(problems(variants=UNCONSTRAINED)), strategies)
def test_levels_reach_the_best_gain_whatever_the_weights_and_targets(problem, strategy):
    with searching_by(strategy):
        model = problem.fit()
    grower = problem.reference_grower()
    with rejecting_ambiguity():
        tree = grower.retrace(splits_of(model))
    assert_matches_reference(model, tree)
    for fork in tree.forks():
        rivals = grower.scored_splits(fork, grower.every_split(fork))
        assert fork.gain >= max(gain for _, gain in rivals) - fork.risk / 10**9


@pytest.mark.parametrize("criterion", CRITERIA)
@examples(8)
@given(data=st.data())
def test_surrogates_among_numbers(criterion, data):
    plain = problems([criterion], UNCONSTRAINED)
    assert_every_strategy_matches(data.draw(with_surrogates(plain)))


@examples(30)
@given(with_surrogates(with_levels(moderate_problems())))
def test_surrogates_among_levels(problem):
    assert_every_strategy_matches(problem)


@examples(40)
@given(costly_problems())
def test_priors_and_losses(problem):
    assert_every_strategy_matches(problem)


@examples(20)
@given(tables_of_any_kind(), st.integers(3, 8))
def test_best_first_growth(problem, n_leaves):
    assert_every_strategy_matches(problem.with_params(max_leaf_nodes=n_leaves))


@examples(30)
@given(tables_of_any_kind() | costly_problems(), strategies, seeds)
def test_random_splits_are_lawful(problem, strategy, seed):
    with searching_by(strategy):
        model = problem.with_params(splitter="random", random_state=seed).fit()
    with rejecting_ambiguity():
        tree = problem.reference_grower().retrace(splits_of(model))
    assert_matches_reference(model, tree)


@examples(30)
@given(tables_of_any_kind() | costly_problems(), seeds)
def test_predictions_with_gaps_and_unmet_levels(problem, seed):
    rng = np.random.default_rng(seed)
    recombined = rng.permuted(np.tile(problem.X, (3, 1)), axis=0)
    chance = rng.random(recombined.shape)
    recombined[chance < 0.3] = np.nan
    recombined[chance > 0.9] = 1_000
    tree, model = problem.reference_tree(), problem.fit()
    for X in (problem.X, recombined, np.asfortranarray(recombined), recombined[:1]):
        assert_predicts_as_reference(model, tree, X)


@examples(30)
@given(tables_of_any_kind() | costly_problems(), strategies, seeds)
def test_threads_and_row_order_change_nothing(problem, strategy, seed):
    shuffled = problem.with_rows(
        np.random.default_rng(seed).permutation(len(problem.y))
    )
    with searching_by(strategy):
        assert_identical(
            problem.with_params(n_jobs=1).fit(), shuffled.with_params(n_jobs=3).fit()
        )
