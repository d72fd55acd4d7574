"""Cost-complexity pruning."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

from .tolerances import GAIN_SLACK, reaches


def critical_alpha(branch):
    """The price per leaf at which a branch stops paying for itself."""
    forks = branch.forks()
    return Fraction(sum(fork.saving for fork in forks), len(forks))


def cut_back(node, alpha):
    """The tree without the branches whose critical alpha is at most `alpha`."""
    if not node.children:
        return node
    node = replace(node, children=tuple(cut_back(c, alpha) for c in node.children))
    critical = critical_alpha(node)
    forks = node.forks()
    magnitude = sum(fork.cost for fork in forks if fork.saving) / len(forks)
    if not critical or (
        alpha and reaches(alpha, critical, GAIN_SLACK * critical, magnitude)
    ):
        return replace(node, children=())
    return node


def prune(tree, alpha):
    return cut_back(tree, Fraction(alpha)) if alpha else tree


def pruning_path(tree):
    """Each alpha at which the tree shrinks, with the tree that it leaves."""
    path = [(0, tree)]
    tree = cut_back(tree, 0)
    while tree.children:
        alpha = min(map(critical_alpha, tree.forks()))
        tree = cut_back(tree, alpha)
        path.append((alpha, tree))
    return path


def least_costs(node, cost_of):
    """For each number of leaves, the least total cost of any subtree with that many.

    This owes nothing to weakest links, so it can judge them.
    """
    least = {1: cost_of(node)}
    if node.children:
        left, right = (least_costs(child, cost_of) for child in node.children)
        for i, j in product(left, right):
            cost = left[i] + right[j]
            least[i + j] = min(cost, least.get(i + j, cost))
    return least
