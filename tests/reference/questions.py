"""What a split asks of a row, and the rule that sends the row to a child."""

import math
from fractions import Fraction
from typing import NamedTuple


class Question(NamedTuple):
    """A threshold, or else two sets of levels."""

    feature: int
    threshold: float | None = None
    left_levels: tuple = ()
    right_levels: tuple = ()
    is_reversed: bool = False
    others_go_left: bool | None = None  # Labels on neither side, if any were pooled.

    def sends_left(self, x):
        """None if the question cannot place the row."""
        value = x[self.feature]
        if value in self.left_levels + self.right_levels:
            return value in self.left_levels
        if math.isnan(value):
            return None
        if self.threshold is None:
            return self.others_go_left
        return (value <= self.threshold) != self.is_reversed


class Surrogate(NamedTuple):
    question: Question
    agreement: Fraction
    adjusted: Fraction


class Split(NamedTuple):
    question: Question
    missing_left: bool = False
    margin: Fraction = 0  # Zero without a finite gap, so that such splits go last.
    surrogates: tuple = ()

    @property
    def feature(self):
        return self.question.feature

    @property
    def questions(self):
        return self.question, *(surrogate.question for surrogate in self.surrogates)

    def sends_left(self, x):
        answers = (question.sends_left(x) for question in self.questions)
        return next((left for left in answers if left is not None), self.missing_left)

    def divide(self, rows):
        left, right = [], []
        for row in rows:
            (left if self.sends_left(row.x) else right).append(row)
        return left, right
