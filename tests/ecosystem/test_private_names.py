"""A private name that scikit-learn drops costs only the feature that needs it."""

import ast
import sys
import warnings
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
import sklearn

import cartrs
from cartrs._sklearn._private import HOMES

X, Y = np.arange(8.0)[:, None], [0, 0, 0, 0, 1, 1, 1, 1]
COMPILED_TREE = {"tree_.apply", "to_sklearn"}
CHECKS = {"classifier's checks", "regressor's checks"}
LOST_WITH = {
    "_tree": {"_tree"},
    "NODE_DTYPE": COMPILED_TREE,
    "Tree": COMPILED_TREE,
    "HasMethods": CHECKS,
    "Interval": CHECKS,
    "StrOptions": CHECKS,
    "validate_parameter_constraints": CHECKS,
    "DecisionTreeClassifier._parameter_constraints": {"classifier's checks"},
    "DecisionTreeRegressor._parameter_constraints": {"regressor's checks"},
}


@pytest.fixture
def import_afresh(monkeypatch):
    """Give a function that imports cartrs again. The first import is put back."""

    def own_modules():
        names = (name for name in sys.modules if name.partition(".")[0] == "cartrs")
        return set(names) - {"cartrs._core", "cartrs._thread_limit"}

    def import_again():
        for name in own_modules():
            monkeypatch.delitem(sys.modules, name)
        return __import__("cartrs")

    monkeypatch.setattr("cartrs._thread_limit.obey_threadpoolctl", lambda: None)
    before = own_modules()
    yield import_again
    for name in own_modules() - before:
        del sys.modules[name]


def hide(monkeypatch, home, name):
    owner, _, attribute = f"{home}.{name}".rpartition(".")
    for holder in getattr(resolve_name(owner), "__mro__", [resolve_name(owner)]):
        if attribute in vars(holder):
            monkeypatch.delattr(holder, attribute)


def lost_features(package):
    """Use every feature that meets scikit-learn, and give each failure's message."""
    classifier = package.DecisionTreeClassifier().fit(X, Y)
    regressor = package.DecisionTreeRegressor().fit(X, Y)
    assert classifier.predict(X).tolist() == regressor.predict(X).tolist() == Y
    assert classifier.tree_.threshold[0] == 3.5
    assert classifier.decision_path(X).sum() == 16
    assert "3.5" in package.export_text(classifier)
    assert classifier.get_metadata_routing().fit.requests["groups"] is False
    with warnings.catch_warnings(action="ignore"):
        assert package.DecisionTreeRegressor(max_depth=1).fit(X, Y).get_depth() == 1
    features = {
        "_tree": lambda: package._tree,
        "tree_.apply": lambda: classifier.tree_.apply(X.astype(np.float32)),
        "to_sklearn": classifier.to_sklearn,
        "classifier's checks": lambda: classifier.set_params(max_depth=2).fit(X, Y),
        "regressor's checks": lambda: regressor.set_params(max_depth=2).fit(X, Y),
    }
    lost = {}
    for feature, use in features.items():
        try:
            use()
        except (ImportError, UserWarning, ValueError) as error:
            lost[feature] = str(error)
    return lost


@pytest.mark.parametrize("name", HOMES)
def test_a_name_that_goes_costs_only_its_own_features(name, import_afresh, monkeypatch):
    hide(monkeypatch, HOMES[name], name)
    lost = lost_features(import_afresh())
    assert set(lost) == LOST_WITH[name]
    for message in lost.values():
        assert (
            f"{HOMES[name]}.{name}, which scikit-learn {sklearn.__version__}" in message
        )


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("sklearn.tree._tree", COMPILED_TREE),
        ("sklearn.utils._param_validation", CHECKS),
        ("sklearn.utils._sparse", set()),
    ],
)
def test_so_does_a_module_that_goes(module, expected, import_afresh, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    assert set(lost_features(import_afresh())) == expected


def test_no_private_name_is_imported_in_another_way():
    imported = set()
    for path in Path(cartrs.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                imported |= {f"{node.module}.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
    private = {name for name in imported if name.startswith("sklearn") and "._" in name}
    assert "sklearn.tree.BaseDecisionTree" in imported
    assert not private
