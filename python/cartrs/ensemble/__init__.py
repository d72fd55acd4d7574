"""Random forests and extra trees, under the same names as in `sklearn.ensemble`."""

from typing import TYPE_CHECKING

from cartrs._lazy import lazy_getattr as _lazy_getattr

__all__ = [
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


# Each is imported on first use, so that loading a forest never waits for scikit-learn.
if TYPE_CHECKING:
    from cartrs.ensemble._classifier import ExtraTreesClassifier, RandomForestClassifier
    from cartrs.ensemble._regressor import ExtraTreesRegressor, RandomForestRegressor
else:
    __getattr__ = _lazy_getattr(
        __name__,
        {
            "ExtraTreesClassifier": "cartrs.ensemble._classifier",
            "ExtraTreesRegressor": "cartrs.ensemble._regressor",
            "RandomForestClassifier": "cartrs.ensemble._classifier",
            "RandomForestRegressor": "cartrs.ensemble._regressor",
        },
    )
