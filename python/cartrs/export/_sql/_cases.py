"""A tree as CASE expressions, nested only a few deep however deep the tree is.

A CASE tries its WHENs in turn, so one side of each split carries on in the same CASE
and only the other needs a new one. Giving that to the side that nests less makes the
nesting logarithmic in the leaves: it is the tree's Strahler order.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from cartrs._model._nodes import Nodes
from cartrs.export._portable import Splits
from cartrs.export._sql._conditions import Conditions


class Case(NamedTuple):
    """One CASE, or a bare value if it has no WHENs."""

    whens: list[tuple[tuple[str, ...], "Case"]]  # Conditions to AND; last WHEN first.
    otherwise: str


def write_cases(
    nodes: Nodes,
    splits: Splits,
    conditions: Conditions,
    value: Callable[[int], str],
    most_nested: int,
) -> str:
    """Write one tree as an expression that gives the `value` of each row's leaf."""
    lefts, rights = nodes.children_left.tolist(), nodes.children_right.tolist()
    orders = _orders(lefts, rights)
    # A node's order is how deeply the CASEs of its branch must nest. If the root's is
    # too deep for the engine, only every `stride`th order gets a new CASE. The others
    # join their parent's, with its test repeated in each WHEN.
    stride = max(1, -(-orders[0] // most_nested))
    cases: dict[int, Case] = {}
    for node in reversed(range(len(lefts))):
        left, right = lefts[node], rights[node]
        if left < 0:
            cases[node] = Case([], value(node))
            continue
        # On a tie, ask for the side without missing values: its test is shorter.
        is_left = orders[left] < orders[right] + (not splits[node].default_is_left)
        asked, rest = (left, right) if is_left else (right, left)
        test = conditions.goes(splits[node], is_left)
        branch, case = cases.pop(asked), cases.pop(rest)
        if orders[asked] % stride == 0:
            case.whens.append(((test,), branch))
        else:
            case.whens.append(((test,), Case([], branch.otherwise)))
            case.whens.extend(((test, *tests), then) for tests, then in branch.whens)
        cases[node] = case
    return "\n".join(_lines(cases[0], "")) if splits else f"({cases[0].otherwise})"


def _orders(lefts: list[int], rights: list[int]) -> list[int]:
    orders = [0] * len(lefts)
    for node in reversed(range(len(lefts))):
        if lefts[node] >= 0:
            left, right = orders[lefts[node]], orders[rights[node]]
            orders[node] = max(left, right) + (left == right)
    return orders


def _lines(case: Case, indent: str) -> Iterator[str]:
    """Recurses only as deep as the CASEs nest."""
    yield f"{indent}CASE"
    for tests, then in reversed(case.whens):
        when = f"{indent}  WHEN {' AND '.join(tests)} THEN"
        if then.whens:
            yield when
            yield from _lines(then, indent + "    ")
        else:
            yield f"{when} {then.otherwise}"
    yield f"{indent}  ELSE {case.otherwise}"
    yield f"{indent}END"
