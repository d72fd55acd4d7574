"""The bridge to scikit-learn, and the only package that uses its private names."""

from typing import Any

from cartrs._sklearn._conventions import (
    as_configured,
    constraints,
    defaults,
    forest_constraints,
    metadata_routing,
    validate_parameters,
)
from cartrs._sklearn._dependence import partial_dependence
from cartrs._sklearn._private import private
from cartrs._sklearn._stock import forest_to_sklearn, to_sklearn
from cartrs._sklearn._trees import tree_view

__all__ = [
    "as_configured",
    "constraints",
    "defaults",
    "forest_constraints",
    "forest_to_sklearn",
    "metadata_routing",
    "partial_dependence",
    "to_sklearn",
    "tree_view",
    "validate_parameters",
]


def __getattr__(name: str) -> Any:
    if name == "_tree":
        return private(name, "cartrs._tree")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
