"""scikit-learn's way of checking parameters, and its global settings."""

from collections.abc import Iterator, Set
from copy import deepcopy
from functools import cache, lru_cache
from inspect import signature
from numbers import Integral, Real
from typing import Any

import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator

from cartrs._sklearn._private import PrivateNameError, private
from cartrs._warnings import warn

_CHECKING = "Checking the parameters"
_SPLITTERS = frozenset({"best", "random", "lookahead", "optimal"})


def constraints(
    stock: Any, criteria: set[str], splitters: Set[str] = _SPLITTERS
) -> dict[str, list[Any]]:
    """List the values that each parameter of a stock estimator may take here.

    The list is empty if scikit-learn cannot check them, as `validate_parameters` warns.
    """
    try:
        return _constraints(stock, criteria, splitters)
    except PrivateNameError as error:
        return _Unchecked(error)


class _Unchecked(dict[str, list[Any]]):
    """No constraints, and the reason why."""

    def __init__(self, error: PrivateNameError) -> None:
        self.error = error


def _constraints(
    stock: Any, criteria: set[str], splitters: Set[str]
) -> dict[str, list[Any]]:
    HasMethods, Interval, StrOptions = (
        private(name, _CHECKING) for name in ("HasMethods", "Interval", "StrOptions")
    )
    # Looked up now, so that its absence too leaves the parameters unchecked.
    private("validate_parameter_constraints", _CHECKING)
    allowed = {
        **private(f"{stock.__name__}._parameter_constraints", _CHECKING),
        "criterion": [StrOptions(criteria)],
        "time_limit": [Interval(Real, 0, float("inf"), closed="both"), None],
        "splitter": [StrOptions(set(splitters))],
        "ccp_alpha": [
            Interval(Real, 0, None, closed="left"),
            StrOptions({"cv", "cv-1se"}),
        ],
        "shrinkage": [Interval(Real, 0, None, closed="left"), StrOptions({"cv"})],
        "cv": [
            Interval(Integral, 2, None, closed="left"),
            HasMethods(["split", "get_n_splits"]),
            "array-like",
            Iterator,
        ],
        "prune_on": [StrOptions({"impurity", "error"})],
        "categorical_features": ["array-like", StrOptions({"from_dtype"}), None],
        "feature_costs": ["array-like", dict, None],
        "min_level_count": [
            Interval(Integral, 1, None, closed="left"),
            StrOptions({"auto"}),
        ],
        "missing": [StrOptions({"learn", "surrogate"})],
        "max_surrogates": [Interval(Integral, 0, None, closed="left")],
        "verbose": ["verbose"],
        "n_jobs": [
            Interval(Integral, 1, None, closed="left"),
            Interval(Integral, None, -1, closed="right"),
            None,
        ],
    }
    if "quantile" in criteria:
        allowed["quantile"] = [Interval(Real, 0, 1, closed="neither")]
    else:
        allowed["priors"] = allowed["loss_matrix"] = ["array-like", dict, None]
    return allowed


def forest_constraints(of_tree: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """List the values that a forest's parameters may take, given those of its trees."""
    if isinstance(of_tree, _Unchecked):
        return of_tree
    Interval, StrOptions = (private(n, _CHECKING) for n in ("Interval", "StrOptions"))
    count = Interval(Integral, 1, None, closed="left")
    allowed = of_tree | {
        "n_estimators": [count],
        "bootstrap": ["boolean"],
        "max_samples": [count, Interval(Real, 0, None, closed="neither"), None],
        "oob_score": ["boolean", callable],
        "warm_start": ["boolean"],
        "ccp_alpha": [Interval(Real, 0, None, closed="left")],
    }
    if "class_weight" in allowed:
        presets = StrOptions({"balanced", "balanced_subsample"})
        allowed["class_weight"] = [presets, dict, list, None]
    else:
        allowed["keep_targets"] = ["boolean"]
    for name in ("splitter", "time_limit", "cv", "prune_on", "shrinkage"):
        del allowed[name]
    return allowed


def validate_parameters(estimator: Any) -> None:
    """Raise scikit-learn's own error for a parameter that breaks its constraints."""
    if sklearn.get_config()["skip_parameter_validation"]:
        return
    # Checking them all would take longer than fitting a small table.
    changed = {
        name: value
        for name, default in defaults(estimator.__class__).items()
        if (value := getattr(estimator, name)) is not default
    }
    allowed = estimator._parameter_constraints
    if not isinstance(allowed, _Unchecked):
        for name, value in changed.items():
            is_plain = type(value) in (int, float, str)
            (_check_once if is_plain else _check)(estimator.__class__, name, value)
    elif changed:
        warn(f"{allowed.error} These were not checked: {', '.join(changed)}.")


def _check(kind: Any, name: str, value: Any) -> None:
    validate = private("validate_parameter_constraints", _CHECKING)
    validate(kind._parameter_constraints, {name: value}, kind.__name__)


_check_once = lru_cache(maxsize=256, typed=True)(_check)


@cache
def defaults(kind: Any) -> dict[str, Any]:
    """Map each parameter of an estimator class to its default."""
    _, *parameters = signature(kind.__init__).parameters.values()
    return {p.name: p.default for p in parameters if p.kind is not p.VAR_KEYWORD}


def metadata_routing(estimator: Any) -> Any:
    """Decline ``groups`` by default, unless the fit has folds to keep them in.

    Routers refuse metadata that a method takes but has said nothing about, which would
    stop a tree from standing in for scikit-learn's under a group splitter.
    """
    routing = deepcopy(BaseEstimator.get_metadata_routing(estimator))
    is_unset = routing.fit.requests.get("groups") is None
    if is_unset and not estimator._has_folds():
        routing.fit.add_request(param="groups", alias=False)
    return routing


def as_configured(matrix: Any) -> Any:
    """Convert to a CSR matrix or a CSR array, as scikit-learn is set to use."""
    is_array = sklearn.get_config()["sparse_interface"] == "sparray"
    return (sparse.csr_array if is_array else sparse.csr_matrix)(matrix)
