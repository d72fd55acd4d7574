"""A tree's nodes."""

from dataclasses import dataclass, field
from fractions import Fraction

from .monotonic import UNBOUNDED, Bounds
from .questions import Split


@dataclass
class Node:
    """Risk is impurity times the share of all the weight.

    A split's gain is the fall in risk among the rows that it is scored on. Cost is
    what pruning weighs, and a split's saving is the fall in cost among all the rows.
    """

    rows: list
    depth: int
    impurity: Fraction
    risk: Fraction
    cost: Fraction
    values: list  # One for each output.
    bounds: Bounds
    split: Split | None = None  # On a leaf, the split that it could still be given.
    gain: Fraction = 0
    lead: Fraction = 0  # By how much that split's gain beats the runner-up's.
    saving: Fraction = 0
    children: tuple = ()
    credible_rows: dict = field(default_factory=dict)  # Handed down, by feature.

    def nodes(self):
        """The node and those below it, in pre-order."""
        yield self
        for child in self.children:
            yield from child.nodes()

    def leaves(self):
        return [node for node in self.nodes() if not node.children]

    def forks(self):
        return [node for node in self.nodes() if node.children]

    def is_bounded(self):
        return self.bounds != UNBOUNDED

    def leaf_for(self, x):
        if not self.children:
            return self
        left, right = self.children
        return (left if self.split.sends_left(x) else right).leaf_for(x)


def importances(tree, n_features):
    gains = [0] * n_features
    for fork in tree.forks():
        gains[fork.split.feature] += fork.gain
        for question, _, adjusted in fork.split.surrogates:
            gains[question.feature] += adjusted * fork.gain
    return [gain and gain / sum(gains) for gain in gains]
