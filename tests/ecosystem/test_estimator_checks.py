"""scikit-learn's conformance checks for estimators."""

from sklearn.utils import estimator_checks

import cartrs

ESTIMATORS = [
    cartrs.DecisionTreeClassifier(),
    cartrs.DecisionTreeRegressor(),
    cartrs.ExtraTreeClassifier(),
    cartrs.ExtraTreeRegressor(),
]


@estimator_checks.parametrize_with_checks(ESTIMATORS)
def test_check_estimator(estimator, check):
    check(estimator)
