"""Which way one question sends one value."""

import math
from bisect import bisect_left, bisect_right

from cartrs._nodes import Question

Side = bool | None  # left, right, or not placed by this question


def side_of(question: Question, value: float) -> Side:
    """Tell whether `question` sends one of the engine's numbers left."""
    if math.isnan(value):
        return None
    if not math.isnan(question.threshold):
        return (value <= question.threshold) != question.is_reversed
    if _holds(question.left_levels, value):
        return True
    return False if _holds(question.right_levels, value) else None


def _holds(ascending: tuple[int, ...], level: float) -> bool:
    return bisect_left(ascending, level) < bisect_right(ascending, level)
