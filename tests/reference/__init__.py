"""CART by brute force, in exact arithmetic: the definition that cartrs must meet.

Every candidate split is scored from scratch in fractions. Only logarithms are
rounded, to 90 digits. Nothing here is shared with the engine.
"""

from .costs import label_costs
from .criteria import CLASSIFICATION, variance
from .forest import ForestGrower
from .growth import Grower
from .optimal import least_risks, risk_of_leaves
from .pruning import least_costs, prune, pruning_path
from .questions import Question, Split, Surrogate
from .rows import outcomes, weight_of, weighted_rows
from .splits import meets_missing
from .tolerances import Ambiguous
from .tree import importances

__all__ = [
    "CLASSIFICATION",
    "Ambiguous",
    "ForestGrower",
    "Grower",
    "Question",
    "Split",
    "Surrogate",
    "importances",
    "label_costs",
    "least_costs",
    "least_risks",
    "meets_missing",
    "outcomes",
    "prune",
    "pruning_path",
    "risk_of_leaves",
    "variance",
    "weight_of",
    "weighted_rows",
]
