import copy
import io
import pickle

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris

from cartrs import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
    Model,
    export_text,
)

X, y = load_iris(return_X_y=True, as_frame=True)
X = X.mask(X > 6.5).assign(bed=np.resize(["north", "south", "west"], len(y)))

each_estimator = pytest.mark.parametrize(
    "Tree",
    [
        DecisionTreeClassifier,
        DecisionTreeRegressor,
        ExtraTreeClassifier,
        ExtraTreeRegressor,
    ],
)


def assert_same(restored, tree):
    assert restored.get_params() == tree.get_params()
    assert export_text(restored) == export_text(tree)
    assert_array_equal(restored.predict(X), tree.predict(X), strict=True)
    assert_array_equal(restored.feature_importances_, tree.feature_importances_)
    for ours, theirs in zip(restored.model_.nodes, tree.model_.nodes, strict=True):
        assert_array_equal(ours, theirs, strict=True)


def restore(state):
    model = Model.__new__(Model)
    model.__setstate__(state)
    return model


@each_estimator
def test_round_trips(Tree, tmp_path):
    tree = Tree(min_samples_leaf=2, random_state=0).fit(X, y)
    for protocol in range(2, pickle.HIGHEST_PROTOCOL + 1):
        assert_same(pickle.loads(pickle.dumps(tree, protocol)), tree)
    assert_same(copy.deepcopy(tree), tree)
    joblib.dump(tree, tmp_path / "tree")
    assert_same(joblib.load(tmp_path / "tree", mmap_mode="r"), tree)


@each_estimator
def test_a_pickle_names_only_public_classes_and_numpy_arrays(Tree):
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add("numpy" if module.startswith("numpy") else f"{module}.{name}")
            return super().find_class(module, name)

    tree = Tree(ccp_alpha="cv", cv=2, missing="surrogate", random_state=0).fit(X, y)
    # Whatever these cache must stay out of the pickle.
    assert tree.tree_.node_count == len(tree.model_.gains)
    pickled = pickle.dumps(tree)
    Recorder(io.BytesIO(pickled)).load()
    assert named == {f"cartrs.{Tree.__name__}", "cartrs.Model", "numpy"}
    assert b"sklearn" not in pickled


@each_estimator
def test_a_parameter_that_is_newer_than_the_pickle_takes_its_default(Tree):
    tree = Tree(max_depth=2, random_state=0).fit(X, y)
    older = copy.copy(tree)
    del older.n_jobs, older.max_surrogates
    assert_same(pickle.loads(pickle.dumps(older)), tree)


def test_a_pickle_from_a_machine_of_the_other_byte_order_opens():
    model = DecisionTreeRegressor().fit(X, y).model_
    state = model.__getstate__()
    for name, array in state["tree"].items():
        if isinstance(array, np.ndarray):
            state["tree"][name] = array.astype(array.dtype.newbyteorder())
    assert_array_equal(restore(state).predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda state, _: state.update(version=99), "Upgrade cartrs"),
        (lambda _, tree: np.put(tree["splits"], 1, 0), "splits are damaged"),
        (lambda _, tree: np.put(tree["values"], 0, np.nan), "value that is not finite"),
        (lambda _, tree: tree.update(values=np.zeros(2)), "lengths are not those"),
        (lambda _, tree: tree.update(splits=tree["values"]), "splits must be a flat"),
        (lambda _, tree: tree.update(values=np.zeros((2, 2))), "values must be a flat"),
    ],
)
def test_a_damaged_state_is_refused(damage, cause):
    state = DecisionTreeRegressor().fit(X, y).model_.__getstate__()
    damage(state, state["tree"])
    with pytest.raises(ValueError, match=cause):
        restore(state)
