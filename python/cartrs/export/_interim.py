"""To be deleted: import `Question` from `cartrs._nodes`."""

from cartrs._nodes import Question

__all__ = ["Question"]
