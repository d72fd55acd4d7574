"""Every private name of scikit-learn's that cartrs reads.

Any release may drop one. So each is looked up only by the feature that needs it, which
then fails alone.
"""

from functools import cache
from pkgutil import resolve_name
from typing import Any

import sklearn

HOMES = {
    "_tree": "sklearn.tree",
    "NODE_DTYPE": "sklearn.tree._tree",
    "Tree": "sklearn.tree._tree",
    "HasMethods": "sklearn.utils._param_validation",
    "Interval": "sklearn.utils._param_validation",
    "StrOptions": "sklearn.utils._param_validation",
    "validate_parameter_constraints": "sklearn.utils._param_validation",
    "DecisionTreeClassifier._parameter_constraints": "sklearn.tree",
    "DecisionTreeRegressor._parameter_constraints": "sklearn.tree",
}


class PrivateNameError(ImportError):
    """The installed scikit-learn lacks one of these names."""


@cache
def private(name: str, feature: str) -> Any:
    """Look up a name in `HOMES`, or raise an error that says which feature is lost."""
    try:
        return resolve_name(f"{HOMES[name]}:{name}")
    except (AttributeError, ImportError) as error:
        raise PrivateNameError(
            f"{feature} needs {HOMES[name]}.{name}, which scikit-learn "
            f"{sklearn.__version__} does not have. Upgrade cartrs, or install an "
            "earlier scikit-learn."
        ) from error
