"""CART by brute force, in exact arithmetic: the definition that cartrs must meet.

Every candidate split is scored from scratch in fractions. Only logarithms are
rounded, to 90 digits. Nothing here is shared with the engine.
"""

import math
from collections import Counter
from dataclasses import dataclass, replace
from decimal import Context
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

# Tolerances

GAIN_SLACK = Fraction(1, 10**10)
RATIO_SLACK = Fraction(1, 10**12)
ROUNDING = Fraction(1, 10**14)


class Ambiguous(Exception):
    """Rounding could put a quantity on either side of a tolerance."""


def reaches(amount, goal, slack, magnitude):
    """Whether `amount` falls short of `goal` by less than `slack`.

    `magnitude` is the size of the numbers that the two are computed from.
    """
    spare = amount + slack - goal
    if abs(spare) < ROUNDING * magnitude:
        raise Ambiguous
    return spare > 0


def gain_reaches(gain, goal, risk):
    return reaches(gain, goal, GAIN_SLACK * risk, risk)


def at_least(amount, goal):
    return reaches(amount, goal, RATIO_SLACK * goal, goal)


# Criteria


class Row(NamedTuple):
    x: list
    y: object
    weight: Fraction


def weight_of(rows):
    return sum(row.weight for row in rows)


def class_shares(rows):
    weights = Counter()
    for row in rows:
        weights[row.y] += row.weight
    total = weights.total()
    return {label: weight / total for label, weight in weights.items()}


def mean(rows):
    return sum(row.weight * Fraction(row.y) for row in rows) / weight_of(rows)


@lru_cache(maxsize=10_000)
def log(number):
    digits = Context(prec=90)
    return Fraction(digits.ln(digits.divide(number.numerator, number.denominator)))


def gini(rows):
    return 1 - sum(share**2 for share in class_shares(rows).values())


def entropy(rows):
    return -sum(share * log(share) for share in class_shares(rows).values()) / log(2)


def squared_error(rows):
    mean_square = sum(row.weight * Fraction(row.y) ** 2 for row in rows)
    return mean_square / weight_of(rows) - mean(rows) ** 2


# Each criterion's impurity, and what a leaf predicts under it.
CRITERIA = {
    "gini": (gini, class_shares),
    "entropy": (entropy, class_shares),
    "log_loss": (entropy, class_shares),
    "squared_error": (squared_error, mean),
}


# Splits


class Split(NamedTuple):
    feature: int
    threshold: float
    missing_left: bool
    margin: Fraction  # Zero where there is no finite gap, so that such splits go last.

    def sends_left(self, x):
        value = x[self.feature]
        return self.missing_left if math.isnan(value) else value <= self.threshold

    def divide(self, rows):
        left = [row for row in rows if self.sends_left(row.x)]
        right = [row for row in rows if not self.sends_left(row.x)]
        return left, right


def meets_missing(rows, feature):
    return any(math.isnan(row.x[feature]) for row in rows)


def finite_range(rows, feature):
    finite = [Fraction(row.x[feature]) for row in rows if math.isfinite(row.x[feature])]
    return max(finite, default=0) - min(finite, default=0)


def threshold_and_margin(low, high, column_range):
    if math.isinf(low) or math.isinf(high):
        return low, 0
    midpoint = float((Fraction(low) + Fraction(high)) / 2)
    margin = (Fraction(high) - Fraction(low)) / column_range
    return (midpoint if midpoint < high else low), margin


def candidate_splits(rows, feature, column_range):
    """Every way to split on a feature, in the order that settles a tie."""
    values = {row.x[feature] for row in rows if not math.isnan(row.x[feature])}
    has_missing = meets_missing(rows, feature)
    for low, high in pairwise(sorted(values)):
        threshold, margin = threshold_and_margin(low, high, column_range)
        yield Split(feature, threshold, False, margin)
        if has_missing:
            yield Split(feature, threshold, True, margin)
    if values and has_missing:
        yield Split(feature, math.inf, False, 0)


def break_tie(splits):
    """Each feature's first split; of those the widest margin, then the first."""
    firsts = {}
    for split in splits:
        firsts.setdefault(split.feature, split)
    widest = max(split.margin for split in firsts.values())
    return next(
        split
        for split in firsts.values()
        if split.margin == widest or at_least(split.margin, widest)
    )


def send_unmet_missing_to_heavier_side(split, rows):
    if meets_missing(rows, split.feature):
        return split
    left, right = split.divide(rows)
    return split._replace(missing_left=not at_least(weight_of(right), weight_of(left)))


# Trees


@dataclass
class Node:
    """Risk is impurity times the share of all the weight; gain is the fall in risk."""

    rows: list
    depth: int
    impurity: Fraction
    risk: Fraction
    value: object
    split: Split | None = None  # On a leaf, the split that it could still be given.
    gain: Fraction = 0
    lead: Fraction = 0  # By how much that split's gain beats the runner-up's.
    children: tuple = ()

    def nodes(self):
        """The node and those below it, in pre-order."""
        yield self
        for child in self.children:
            yield from child.nodes()

    def leaves(self):
        return [node for node in self.nodes() if not node.children]

    def forks(self):
        return [node for node in self.nodes() if node.children]

    def leaf_for(self, x):
        if not self.children:
            return self
        left, right = self.children
        return (left if self.split.sends_left(x) else right).leaf_for(x)


def importances(tree, n_features):
    gains = [0] * n_features
    for fork in tree.forks():
        gains[fork.split.feature] += fork.gain
    return [gain and gain / sum(gains) for gain in gains]


# Growth


def weighted_rows(X, y, sample_weight, class_weight):
    weights = [1] * len(y) if sample_weight is None else sample_weight.tolist()
    rows = map(Row, X.tolist(), y.tolist(), map(Fraction, weights))
    rows = [row for row in rows if row.weight]
    if class_weight == "balanced":
        shares = class_shares(rows)
        class_weight = {label: 1 / (len(shares) * shares[label]) for label in shares}
    factors = class_weight or {}
    rows = [Row(x, y, weight * Fraction(factors.get(y, 1))) for x, y, weight in rows]
    return [row for row in rows if row.weight]


@dataclass
class Grower:
    """The training rows and the settings, under the estimators' parameter names."""

    rows: list
    criterion: str
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0

    def __post_init__(self):
        self.impurity, self.value = CRITERIA[self.criterion]
        self.total_weight = weight_of(self.rows)
        features = range(len(self.rows[0].x))
        self.ranges = [finite_range(self.rows, feature) for feature in features]

    def grow(self):
        tree = self.leaf(self.rows, depth=0)
        while len(tree.leaves()) != self.max_leaf_nodes:
            frontier = [leaf for leaf in tree.leaves() if leaf.split]
            if not frontier:
                break
            node = most_gainful(frontier) if self.max_leaf_nodes else frontier[0]
            sides = node.split.divide(node.rows)
            node.children = tuple(self.leaf(side, node.depth + 1) for side in sides)
        return tree

    def leaf(self, rows, depth):
        node = Node(rows, depth, self.impurity(rows), self.risk(rows), self.value(rows))
        too_small = len(rows) < self.row_count(self.min_samples_split)
        if node.impurity == 0 or depth == self.max_depth or too_small:
            return node
        return self.with_best_split(node)

    def with_best_split(self, node):
        gains = dict(self.scored_splits(node))
        if not gains:
            return node
        best, runner_up, *_ = [*sorted(gains.values(), reverse=True), -node.risk]
        gain = 0 if gain_reaches(0, best, node.risk) else best
        if not self.gains_enough(gain, node.risk):
            return node
        tied = [split for split in gains if gain_reaches(gains[split], best, node.risk)]
        split = send_unmet_missing_to_heavier_side(break_tie(tied), node.rows)
        return replace(node, split=split, gain=gain, lead=best - runner_up)

    def scored_splits(self, node):
        for feature, column_range in enumerate(self.ranges):
            for split in candidate_splits(node.rows, feature, column_range):
                left, right = split.divide(node.rows)
                if self.may_be_leaf(left) and self.may_be_leaf(right):
                    yield split, node.risk - self.risk(left) - self.risk(right)

    def gains_enough(self, gain, risk):
        needed = Fraction(self.min_impurity_decrease)
        return not needed or (gain > 0 and gain_reaches(gain, needed, risk))

    def may_be_leaf(self, rows):
        if len(rows) < self.row_count(self.min_samples_leaf):
            return False
        needed = Fraction(self.min_weight_fraction_leaf)
        return not needed or at_least(self.share(rows), needed)

    def row_count(self, limit):
        return limit if isinstance(limit, int) else math.ceil(limit * len(self.rows))

    def share(self, rows):
        return weight_of(rows) / self.total_weight

    def risk(self, rows):
        return self.share(rows) * self.impurity(rows)


def most_gainful(frontier):
    """The first node whose gain ties with the best node's."""
    best = max(node.gain for node in frontier)
    # The best node's risk sets the tolerance, and several nodes may be the best.
    risks = [node.risk for node in frontier if node.gain >= best * (1 - ROUNDING)]
    strict, lenient = (
        next(node for node in frontier if gain_reaches(node.gain, best, risk))
        for risk in (min(risks), max(risks))
    )
    if strict is not lenient:
        raise Ambiguous
    return strict


def grow(X, y, sample_weight=None, class_weight=None, **settings):
    return Grower(weighted_rows(X, y, sample_weight, class_weight), **settings).grow()


# Pruning


def critical_alpha(branch):
    """The price per leaf at which a branch stops paying for itself."""
    forks = branch.forks()
    return Fraction(sum(fork.gain for fork in forks), len(forks))


def cut_back(node, alpha):
    """The tree without the branches whose critical alpha is at most `alpha`."""
    if not node.children:
        return node
    node = replace(node, children=tuple(cut_back(c, alpha) for c in node.children))
    critical = critical_alpha(node)
    magnitude = sum(fork.risk for fork in node.forks() if fork.gain) / len(node.forks())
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
