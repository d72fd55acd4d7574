"""A forest as the mean of its trees' CASE expressions."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from cartrs._model._forest import FittedForest
from cartrs._model._tree import FittedTree
from cartrs.export._arguments import require
from cartrs.export._averaging import TIE, check_size, class_scores, overflow_guard
from cartrs.export._portable import Splits
from cartrs.export._sql._cases import write_cases
from cartrs.export._sql._conditions import Conditions
from cartrs.export._sql._dialect import Dialect
from cartrs.export._sql._results import Result

_MOST_LEAVES = 50_000  # DuckDB takes tens of seconds to compile so many.
_MOST_CLASSES = 100  # Each is compared with every other.
_MOST_TERMS = 100  # Each term of a sum counts towards an engine's limit on depth.
_NESTING_USED = 2  # The sums and their binding leave room for this many fewer CASEs.


def check_forest(forest: FittedForest, dialect: Dialect, result: Result) -> None:
    """Refuse what cannot be written, before any tree is read."""
    expected = "'prediction' or 'probability', as a forest has a leaf in every tree"
    require(result.kind != "leaf", "result", result.kind, expected)
    n_means = forest.task.widths[result.output] if result.kind == "class" else 1
    if n_means > _MOST_CLASSES:
        raise ValueError(
            f"This forest is too large for SQL: it has {n_means:,} classes, and the "
            f"limit is {_MOST_CLASSES}. Export result='probability' for each label."
        )
    # Without a binding, a class's mean is repeated in each of its comparisons.
    n_copies = n_means * (1 if dialect.binds_forests else max(1, n_means - 1))
    what = f"leaves (each counts {n_copies:,} times, to choose a class)"
    what = what if n_copies > 1 else "leaves"
    check_size(forest.n_leaves * n_copies, _MOST_LEAVES, what, "SQL")


def write_forest(
    trees: Sequence[FittedTree],
    splits: Sequence[Splits],
    conditions: Conditions,
    result: Result,
) -> str:
    """Write the forest's value, probability or class."""
    dialect, scale = conditions.dialect, overflow_guard(len(trees))
    most_nested = dialect.most_nested_cases - _NESTING_USED

    def writer(values: NDArray[np.float64]) -> Callable[[int], str]:
        return lambda node: dialect.number(values.item(node) * scale)

    def mean(values: Sequence[NDArray[np.float64]]) -> str:
        terms = [
            write_cases(tree.nodes, its_splits, conditions, writer(column), most_nested)
            for tree, its_splits, column in zip(trees, splits, values, strict=True)
        ]
        # Where literals are decimals, each term must become a float before it is added.
        terms = [dialect.finish(term, {}, is_float=True) for term in terms]
        return f"({_sum(terms)} / {dialect.number(len(trees) * scale)})"

    if result.kind != "class":
        return mean([t.nodes.value[:, result.output, result.position] for t in trees])
    scores = [class_scores(tree, result.output).T for tree in trees]
    by_class = enumerate(zip(*scores, strict=True))
    means = {f"class_{position}": mean(values) for position, values in by_class}
    are_losses, label = (
        trees[0].loss_matrix is not None,
        result.class_writer(trees[0], dialect),
    )
    if not dialect.binds_forests:
        return _choose(dialect, list(means.values()), are_losses, label)
    names = [dialect.bound_name.format(name=name) for name in means]
    choice = _choose(dialect, names, are_losses, label)
    return dialect.finish(choice, means, is_float=False)


def _sum(terms: list[str]) -> str:
    while True:
        starts = range(0, len(terms), _MOST_TERMS)
        terms = ["(" + "\n+ ".join(terms[i : i + _MOST_TERMS]) + ")" for i in starts]
        if len(terms) == 1:
            return terms[0]


def _choose(
    dialect: Dialect, scores: list[str], are_losses: bool, label: Callable[[int], str]
) -> str:
    """Give the first class that no later one beats."""
    holds = "{own} * {tie} <= {other}" if are_losses else "{own} >= {other} * {tie}"
    tie, whens = dialect.number(TIE), []
    for position, own in enumerate(scores[:-1]):
        later = scores[position + 1 :]
        tests = (holds.format(own=own, other=other, tie=tie) for other in later)
        whens.append(f"  WHEN {' AND '.join(tests)} THEN {label(position)}")
    last = label(len(scores) - 1)
    return "\n".join(["CASE", *whens, f"  ELSE {last}", "END"]) if whens else last
