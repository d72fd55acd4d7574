"""scikit-learn's conformance checks for estimators."""

from sklearn.utils import estimator_checks

import cartrs

ESTIMATORS = [
    cartrs.DecisionTreeClassifier(),
    cartrs.DecisionTreeRegressor(),
    cartrs.ExtraTreeClassifier(),
    cartrs.ExtraTreeRegressor(),
    cartrs.ExtraTreesClassifier(5),
    cartrs.ExtraTreesRegressor(5),
    cartrs.RandomForestClassifier(5),
    cartrs.RandomForestRegressor(5),
]


def expected_failures(estimator):
    reason = (
        "Repeated rows lengthen the bootstrap sample, as in scikit-learn's forests."
    )
    names = (
        f"check_sample_weight_equivalence_on_{x}_data" for x in ("dense", "sparse")
    )
    return dict.fromkeys(names, reason) if getattr(estimator, "bootstrap", 0) else {}


@estimator_checks.parametrize_with_checks(
    ESTIMATORS, expected_failed_checks=expected_failures, xfail_strict=True
)
def test_check_estimator(estimator, check):
    check(estimator)
