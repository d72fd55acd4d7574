"""Searching or splitting one node of a fitted tree, under an estimator's parameters."""

import math
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from cartrs import _core
from cartrs._data._cells import Labels
from cartrs._data._encoding import encode
from cartrs._data._labels import plain_labels
from cartrs._data._matrix import table_shape
from cartrs._data._names import find_column
from cartrs._data._row_values import warn_of_row_order
from cartrs._data._weights import read_weights
from cartrs._fit._costs import Costs
from cartrs._fit._preparation import read_growth
from cartrs._fit._problem import Problem, describe_model
from cartrs._model._exposure import as_rates
from cartrs._model._nodes import Question, read_node
from cartrs._model._refit import reread_target
from cartrs._model._schema import Column
from cartrs._model._tree import FittedTree


class Site(NamedTuple):
    """One node of a tree, and the rows to search it or to split it by."""

    model: FittedTree
    node: int
    problem: Problem
    # For each column of levels, where each of the model's is in the problem's.
    levels: dict[int, list[int]]

    @property
    def tree(self) -> _core.Tree:
        return self.model._tree


def read_site(
    settings: Any, model: FittedTree, node: Any, data: tuple[Any, Any, Any, Any]
) -> Site:
    """Read the caller's X, y, weights and exposure as a fit of this model would."""
    X, y, sample_weight, exposure = data
    node = read_node(node, model.n_leaves)
    warn_of_row_order(X, y=y, sample_weight=sample_weight, exposure=exposure)
    table, schema = model.schema.relearn(X, model._tree.usage(), settings.n_jobs)
    n_rows, n_features = table_shape(table)
    weights = read_weights(sample_weight, n_rows)
    class_weight = getattr(settings, "class_weight", None)
    target = as_rates(reread_target(model, y, weights, n_rows, class_weight), exposure)
    # A copy of the generator, since the estimator is to be left as it is.
    random_state = deepcopy(settings.random_state)
    growth = read_growth(
        settings, target.n_weighted_rows, n_features, random_state, schema
    )
    growth = growth.before_shrinking(model.shrinkage)
    if growth.min_level_count is None and not model.pooled_levels.any():
        # The fit pooled nothing, perhaps because that left nothing to split on.
        growth = growth._replace(min_level_count=1)
    losses = None if model.loss_matrix is None else model.loss_matrix.ravel()
    problem = Problem(table, schema, target, Costs(model.priors, losses), growth, None)
    levels = {
        feature: _positions(column.levels, schema.columns[feature])
        for feature, column in model.schema._non_numeric.items()
        if column.kind == "levels"
    }
    return Site(model, node, problem, levels)


def require_rows(site: Site, X: Any, nodes: Iterable[int]) -> None:
    """Refuse rows that do not reach each of these nodes, which must keep some."""
    if site.node == 0:
        return
    nodes, weights = list(nodes), site.problem.target.weights
    reached = site.model.apply(X)
    reached = reached if weights is None else reached[weights > 0]
    counts = np.bincount(reached, minlength=2 * site.model.n_leaves - 1).cumsum()
    for node in nodes:
        before = counts[node - 1] if node else 0
        if counts[site.model._branch(node)[-1]] == before:
            raise ValueError(
                f"None of these rows reaches node {node}. Pass the rows that the tree "
                "was fitted on, or prune that node's parent."
            )


def around_path(site: Site) -> Iterator[int]:
    """List both children of each split above the node."""
    node, right_children = 0, site.model.nodes.children_right
    while node != site.node:
        left, right = node + 1, int(right_children[node])
        yield from (left, right)
        node = left if site.node < right else right


def find_competitors(
    site: Site, n_jobs: int | None
) -> tuple[FittedTree, list[tuple[Question, bool, float]]]:
    """List each column's best split, with a model whose columns describe them."""
    found = _core.competitors(site, n_jobs)
    splits = [(Question(*asked), side, gain) for asked, side, gain in found["splits"]]
    problem = site.problem
    grown: Any = {**found, "tree": site.tree, "scores": None}
    return describe_model(grown, *problem[1:5]), splits


def set_split(site: Site, feature: Any, at: Any, n_jobs: int | None) -> FittedTree:
    """Give the node its new question, and grow and prune what lies below."""
    model, node, problem, _ = site
    if (splitter := problem.growth.splitter) == "optimal":
        raise ValueError(
            f"with_split cannot grow a branch with splitter={splitter!r}. To grow it "
            "greedily, call set_params(splitter='best') on the fitted tree first."
        )
    position = find_column(feature, model.schema.header, model.n_features, "feature")
    title = f"{(model.feature_names or range(model.n_features))[position]!r}"
    try:
        question = None if at is None else _read_question(site, position, at)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Cannot split {title} at {at!r:.200}: {error}") from None
    grown = _core.with_split(site, position, question, model.ccp_alpha, n_jobs)
    edited = describe_model(grown, *problem[1:5])
    if edited.monotonic_cst is not None and edited.monotonic_cst[position]:
        nodes = edited.nodes
        left, right = nodes.value[[node + 1, nodes.children_right[node]]]
        # The constraint has then pulled both sides to one value.
        if edited.gains[node] > 0 and (left == right).all():
            raise ValueError(
                f"Cannot split node {node}: that cut of {title} goes against "
                "monotonic_cst."
            )
    edited = replace(
        edited._shrunk(model.shrinkage),
        target_names=model.target_names,
        ccp_alpha=model.ccp_alpha,
    )
    return edited._with_leaves_of(problem.table, n_jobs)._trimmed()


def _read_question(site: Site, feature: int, at: Any) -> Question:
    column = site.problem.schema.columns[feature]
    is_several = isinstance(at, Iterable) and not isinstance(at, str | bytes)
    if column.kind == "levels":
        left = tuple(sorted(_positions(list(at) if is_several else [at], column)))
        return _level_question(site, feature, left)
    if is_several:
        raise ValueError("its values have an order, so give one to cut at.")
    if column.kind == "ordered":
        return Question(feature, _positions([at], column)[0] + 0.5)
    threshold = encode(Labels.listed(plain_labels([at])), column).item()
    if math.isnan(threshold):
        raise ValueError("a threshold cannot be missing.")
    if column.kind == "boolean":
        return Question(feature, math.floor(threshold) + 0.5)
    return Question(feature, threshold)


def _level_question(site: Site, feature: int, left: tuple[int, ...]) -> Question:
    """Send these levels left and all others right, unless the node does so already.

    It then keeps its own treatment of levels that it has not met.
    """
    for own in site.model.questions(site.node)[:1]:
        if own.feature == feature:
            own_left, own_right = (
                tuple(sorted(site.levels[feature][level] for level in side))
                for side in (own.left_levels, own.right_levels)
            )
            if own_left == left:
                return own._replace(left_levels=left, right_levels=own_right)
    return Question(feature, math.nan, left, others_go_left=False)


def _positions(labels: Iterable[Any], column: Column) -> list[int]:
    labels = list(labels)
    found = column.level_index.positions(plain_labels(labels)).tolist()
    for label, position in zip(labels, found, strict=True):
        if not position >= 0:
            raise ValueError(
                f"{label!r:.60} is not among its levels, such as "
                f"{', '.join(f'{each!r:.30}' for each in column.levels[:5])}."
            )
    return list(map(int, found))


def resample(
    problem: Problem, n_resamples: Any, alpha: float, settings: Any
) -> Iterator[dict[int, float]]:
    """Grow a tree on each bootstrap sample, and give its features' first thresholds.

    A feature's first split is the one with the most rows, so the root's comes first.
    """
    if not isinstance(n_resamples, Integral) or n_resamples < 1:
        raise ValueError(
            f"n_resamples must be a whole number from 1, not {n_resamples!r}."
        )
    random = check_random_state(deepcopy(settings.random_state) or 0)
    (n_rows, _), target = table_shape(problem.table), problem.target
    weights = np.ones(n_rows) if target.weights is None else target.weights
    rows = np.flatnonzero(weights)
    for _ in range(int(n_resamples)):
        counts = np.bincount(random.choice(rows, len(rows)), minlength=n_rows)
        if target.criterion == "poisson" and not (target.by_output @ counts).any():
            yield {}  # A sample without events has nothing to split.
            continue
        sample = problem._replace(
            target=target._replace(weights=weights * counts),
            growth=problem.growth._replace(seed=int(random.randint(2**31))),
        )
        nodes = _core.grow(sample, settings.n_jobs)["tree"].pruned(alpha).arrays()
        order = np.argsort(-nodes["n_node_samples"], kind="stable")
        features, first = np.unique(nodes["feature"][order], return_index=True)
        splits = order[np.sort(first[features >= 0])]
        found = nodes["feature"][splits].tolist(), nodes["threshold"][splits].tolist()
        yield dict(zip(*found, strict=True))
