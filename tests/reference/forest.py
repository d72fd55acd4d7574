"""One tree of a forest: its random streams, its draws of features, and its ties."""

import math
from copy import copy
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from .costs import with_costs
from .growth import Grower
from .questions import Question, Split
from .rows import weight_of
from .splits import LevelColumn, meets_missing, values_met, widest_splits

WORD = 2**64


class Stream(NamedTuple):
    """SplitMix64, and the way that nodes and features branch from it."""

    state: int

    def words(self):
        state = self.state
        while True:
            state = (state + 0x9E3779B97F4A7C15) % WORD
            mixed = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % WORD
            mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB % WORD
            yield mixed ^ mixed >> 31

    def branch(self, key):
        return Stream(next(Stream(self.state ^ next(Stream(key).words())).words()))

    def for_feature(self, feature):
        return self.branch(2 + feature)

    def shuffled(self, n_features):
        drawn, words = [], self.words()
        while len(drawn) < n_features:
            if (feature := next(words) * n_features // WORD) not in drawn:
                drawn.append(feature)
        return drawn


class ForestGrower(Grower):
    """Its columns, and so its margins and pooling, are those of the whole table."""

    def tree(self, rows, seed, max_features, splitter="best"):
        """The tree of one sample, whose `rows` have their counts as weights."""
        self.settle_pooling(self.leaf(self.rows), super().every_split)
        own = copy(self)
        own.min_samples_split = self.row_count(self.min_samples_split)
        own.min_samples_leaf = self.row_count(self.min_samples_leaf)
        own.rows = with_costs(rows, self.priors, self.loss_matrix)
        own.total_weight = weight_of(own.rows)
        own.max_features, own.splitter = max_features, splitter
        root = own.leaf(own.rows)
        root.stream = Stream(seed)
        return own.grow_from(root)

    def divide(self, node):
        super().divide(node)
        for side, child in enumerate(node.children):
            child.stream = node.stream.branch(side)

    def every_split(self, node):
        order = node.stream.shuffled(len(self.columns))
        varying = (feature for feature in order if self.varies(node, feature))
        for feature in sorted(islice(varying, self.max_features)):
            if self.splitter == "random":
                yield self.random_split(node, feature)
            else:
                rows = self.scored_rows(node, feature)
                yield from self.columns[feature].splits(rows, self.evidence_in(node))

    def varies(self, node, feature):
        """Being missing counts as a value."""
        column = self.columns[feature]
        if isinstance(column, LevelColumn):
            groups = column.groups(self.evidence_in(node)._replace(rows=node.rows))
        else:
            groups = values_met(node.rows, feature)
        return len(groups) + meets_missing(node.rows, feature) > 1

    def random_split(self, node, feature):
        """For a column of finite numbers, whose missing values learn a side."""
        values = values_met(node.rows, feature)
        if len(values) == 1:
            return Split(Question(feature, math.inf))
        side, word = islice(node.stream.for_feature(feature).words(), 2)
        share = (word >> 11) / 2**53
        cut = values[0] * (1 - share) + values[-1] * share
        cut = cut if values[0] <= cut < values[-1] else values[0]
        below = max(value for value in values if value <= cut)
        above = min(value for value in values if value > cut)
        missing_left = side < WORD // 2 and meets_missing(node.rows, feature)
        margin = Fraction(self.columns[feature].margin(below, above))
        return Split(Question(feature, cut), missing_left, margin)

    def break_tie(self, node, splits):
        """Features that tie on their margins too draw lots."""
        return min(
            widest_splits(splits), key=lambda s: node.stream.for_feature(s.feature)
        )
