"""CART by brute force, in exact arithmetic: the definition that cartrs must meet.

Every candidate split is scored from scratch in fractions. Only logarithms are
rounded, to 90 digits. Nothing here is shared with the engine.
"""

from .criteria import CLASSIFICATION, variance
from .growth import Grower
from .pruning import prune, pruning_path
from .rows import outcomes, weight_of, weighted_rows
from .splits import Split, meets_missing
from .tolerances import Ambiguous
from .tree import importances

__all__ = [
    "CLASSIFICATION",
    "Ambiguous",
    "Grower",
    "Split",
    "importances",
    "meets_missing",
    "outcomes",
    "prune",
    "pruning_path",
    "variance",
    "weight_of",
    "weighted_rows",
]
