"""Growth: which nodes are split, in what order, and by which split."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import groupby, islice, product

from .costs import label_costs, with_costs
from .criteria import CLASSIFICATION, impurity_and_value
from .monotonic import UNBOUNDED, Doubt
from .pooling import Evidence, pooling
from .pruning import cut_back
from .rows import mass_of, outcomes, weight_of
from .splits import LevelColumn, NumberColumn, having, meets_missing, widest_splits
from .surrogates import with_surrogates
from .tolerances import ROUNDING, Ambiguous, at_least, gain_reaches, outweighs
from .tree import Node


@dataclass
class Grower:
    """The training rows and the settings, under the estimators' parameter names."""

    rows: list
    criterion: str
    quantile: float = 0.5
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_split: int | float = 2
    min_samples_leaf: int | float = 1
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0
    monotonic_cst: list | None = None
    feature_costs: list | None = None
    categorical_features: list | tuple = ()
    min_level_count: int | str = "auto"
    missing: str = "learn"
    max_surrogates: int = 5
    priors: list | None = None
    loss_matrix: list | None = None
    prune_on: str = "impurity"
    shrinkage: float | str = 0
    n_classes: int = 0

    def __post_init__(self):
        self.rows = with_costs(self.rows, self.priors, self.loss_matrix)
        level = Fraction(self.quantile)
        self.impurity_of, self.value_of = impurity_and_value(self.criterion, level)
        self.total_weight = weight_of(self.rows)
        features = range(len(self.rows[0].x))
        self.columns = list(map(self.column, features))
        self.directions = self.monotonic_cst or [0 for _ in features]
        self.doubt = Doubt.about([row.y[0] for row in self.rows])

    def column(self, feature):
        if feature in self.categorical_features:
            present = having(self.rows, feature)
            return LevelColumn(feature, pooling(present, feature, self.min_level_count))
        return NumberColumn(self.rows, feature)

    def grow(self):
        tree = self.leaf(self.rows)
        self.settle_pooling(tree, self.every_split)
        return self.grow_from(tree)

    def settle_pooling(self, root, every_split):
        """Pool nothing, if pooling would leave the root nothing to split on."""
        allowed = (split for split, _ in self.scored_splits(root, every_split(root)))
        if self.min_level_count == "auto" and not any(
            self.keeps_order(root, split) for split in allowed
        ):
            self.min_level_count = 1
            self.columns = [self.column(column.feature) for column in self.columns]

    def grow_from(self, tree):
        self.choose_split(tree, self.every_split(tree))
        while len(tree.leaves()) != self.max_leaf_nodes:
            frontier = [leaf for leaf in tree.leaves() if leaf.split]
            if not frontier:
                break
            node = most_gainful(frontier) if self.max_leaf_nodes else frontier[0]
            self.divide(node)
            for child in node.children:
                self.choose_split(child, self.every_split(child))
        return cut_back(tree, 0) if self.prune_on == "error" else tree

    def retrace(self, splits):
        """The tree with these splits in pre-order, None for a leaf, if it is legal."""
        tree = self.leaf(self.rows)
        for node, split in zip(tree.nodes(), splits, strict=True):
            if split:
                self.choose_split(node, [split])
                assert node.split, f"{split} breaks a limit or a constraint"
                self.divide(node)
        return tree

    def leaf(self, rows, depth=0, bounds=UNBOUNDED):
        values = [bounds.clip(value) for value in self.values(rows)]
        measures = self.impurity(rows), self.risk(rows), self.cost(rows)
        return Node(rows, depth, *measures, values, bounds)

    def divide(self, node):
        sides = node.split.divide(node.rows)
        bounds = node.bounds, node.bounds
        if direction := self.directions[node.split.feature]:
            (left,), (right,) = map(self.values, sides)
            bounds = node.bounds.divide(left, right, direction)
        node.children = tuple(map(self.leaf, sides, [node.depth + 1] * 2, bounds))
        handed_down, column = node.credible_rows, self.columns[node.split.feature]
        if isinstance(column, LevelColumn):
            _, n_rows = column.verdict(self.evidence_in(node))
            handed_down = handed_down | {column.feature: n_rows}
        for child in node.children:
            child.credible_rows = handed_down
        saving = node.cost - sum(child.cost for child in node.children)
        node.saving = beyond_rounding(saving, node.cost)

    def every_split(self, node):
        for column in self.columns:
            rows = self.scored_rows(node, column.feature)
            yield from column.splits(rows, self.evidence_in(node))

    def evidence_in(self, node):
        return Evidence(node.rows, self.outcomes_in(node.rows), node.credible_rows)

    def outcomes_in(self, rows):
        """What the levels of a node with these rows are told apart by."""
        outputs = range(len(rows[0].y))
        if self.criterion in CLASSIFICATION:
            return [
                lambda row, output=output, label=label: int(row.y[output] == label)
                for output, label in product(outputs, range(self.n_classes))
            ]
        centres = cache(lambda: self.values(rows))
        is_quantile = self.criterion in ("absolute_error", "quantile")

        def deviation(output, row):
            error = Fraction(row.y[output]) - centres()[output]
            return (error > 0) - (error < 0) if is_quantile else error

        return [partial(deviation, output) for output in outputs]

    def scored_rows(self, node, feature):
        return having(node.rows, feature) if self.missing == "surrogate" else node.rows

    def choose_split(self, node, candidates):
        """Give the node the best of the candidates that it may have, if any."""
        too_small = len(node.rows) < self.row_count(self.min_samples_split)
        if node.impurity == 0 or node.depth == self.max_depth or too_small:
            return
        gains = dict(self.scored_splits(node, candidates))
        if self.feature_costs:
            gains = self.best_for_their_cost(node, gains)
        # Order is checked only among the leaders, so a doubtful loser does no harm.
        ranked = sorted(gains, key=gains.get, reverse=True)
        leaders = list(islice((s for s in ranked if self.keeps_order(node, s)), 2))
        if not leaders:
            return
        best, runner_up, *_ = [*map(gains.get, leaders), -node.risk]
        gain = beyond_rounding(best, node.risk)
        if not self.gains_enough(gain, node.risk):
            return
        if gain:
            tied = [s for s in gains if gain_reaches(gains[s], best, node.risk)]
            tied = [s for s in tied if beyond_rounding(gains[s], node.risk)]
        else:
            tied = self.most_even(node, [s for s in gains if self.keeps_order(node, s)])
        winner = self.break_tie(node, [s for s in tied if self.keeps_order(node, s)])
        node.split = self.ready_for_missing(winner, node.rows)
        node.gain, node.lead = gain, best - runner_up

    def best_for_their_cost(self, node, gains):
        """The splits that gain most for their cost, or all if none gains anything."""
        costs = list(map(Fraction, self.feature_costs))
        gainful = [s for s in gains if beyond_rounding(gains[s], node.risk)]
        worth = {
            split: gains[split] / costs[split.feature]
            for split in gainful
            if self.keeps_order(node, split)
        }
        if not worth:
            return gains
        best = max(worth, key=worth.get)
        risk = node.risk / costs[best.feature]
        tied = [s for s in worth if gain_reaches(worth[s], worth[best], risk)]
        winner = self.break_tie(node, tied)
        return {winner: gains[winner]}

    def break_tie(self, node, splits):
        return widest_splits(splits)[0]

    def most_even(self, node, splits):
        """Those whose lighter side is heaviest."""
        lighter = {
            split: min(
                map(weight_of, split.divide(self.scored_rows(node, split.feature)))
            )
            for split in splits
        }
        most, total = max(lighter.values()), weight_of(node.rows)
        return [s for s in splits if gain_reaches(lighter[s], most, total)]

    def ready_for_missing(self, split, rows):
        if self.missing == "surrogate":
            return with_surrogates(split, rows, self.columns, self.max_surrogates)
        if meets_missing(rows, split.feature):
            return split
        left, right = map(weight_of, split.divide(rows))
        return split._replace(missing_left=outweighs(left, right))

    def scored_splits(self, node, candidates):
        for feature, splits in groupby(candidates, lambda split: split.feature):
            rows = self.scored_rows(node, feature)
            risk = self.risk(rows)
            for split in splits:
                left, right = split.divide(rows)
                if self.may_be_leaf(left) and self.may_be_leaf(right):
                    yield split, risk - self.risk(left) - self.risk(right)

    def keeps_order(self, node, split):
        direction = self.directions[split.feature]
        if not direction:
            return True
        (left,), (right,) = map(self.values, split.divide(node.rows))
        return node.bounds.admit(left, right, direction, self.doubt)

    def gains_enough(self, gain, risk):
        needed = Fraction(self.min_impurity_decrease)
        return not needed or (gain > 0 and gain_reaches(gain, needed, risk))

    def may_be_leaf(self, rows):
        if len(rows) < self.row_count(self.min_samples_leaf):
            return False
        needed = Fraction(self.min_weight_fraction_leaf)
        is_heavy_enough = not needed or at_least(self.share(rows), needed)
        return is_heavy_enough and self.has_a_value(rows)

    def has_a_value(self, rows):
        """A Poisson rate must be positive in every output, unless it is shrunk."""
        outputs = zip(*(row.y for row in rows), strict=True)
        return self.criterion != "poisson" or self.shrinkage or all(map(any, outputs))

    def row_count(self, limit):
        return limit if isinstance(limit, int) else math.ceil(limit * len(self.rows))

    def share(self, rows):
        return weight_of(rows) / self.total_weight

    def values(self, rows):
        return [self.value_of(shares) for shares in outcomes(rows, "mass")]

    def impurity(self, rows):
        return Fraction(sum(map(self.impurity_of, outcomes(rows))), len(rows[0].y))

    def risk(self, rows):
        return self.share(rows) * self.impurity(rows)

    def cost(self, rows):
        if self.prune_on == "impurity" or self.criterion not in CLASSIFICATION:
            return self.risk(rows)
        losses = [min(label_costs(p, self.loss_matrix)) for p in self.values(rows)]
        return mass_of(rows) / self.total_weight * sum(losses) / len(losses)


def beyond_rounding(fall, start):
    return fall if fall and not gain_reaches(0, fall, start) else 0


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
