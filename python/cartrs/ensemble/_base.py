"""The public methods and attributes that the four forests share."""

import os
from collections.abc import Iterable, Sequence
from copy import copy, deepcopy
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier

from cartrs import _sklearn, export
from cartrs._fit._preparation import draw_seed
from cartrs._report import Report
from cartrs.ensemble import _out_of_bag, _training
from cartrs.ensemble._assignment import gather
from cartrs.ensemble._batches import Batch, Trees, list_samples
from cartrs.ensemble._fitting import FittableForest
from cartrs.tree._base import BaseTree

# Parameters that a tree has too, but with another meaning.
_NOT_FOR_TREES = {"random_state", "verbose", "class_weight"}


class BaseForest(FittableForest):
    """Overrides each of scikit-learn's methods that grows or predicts."""

    _tree_class: ClassVar[type[BaseTree]]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees, or with ``warm_start`` those that the forest still lacks.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Numbers, and in a frame also text, categories, booleans and times, any of
            which may be missing. Contiguous float arrays are read in place.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The class or the value of each row.
        sample_weight : array-like of shape (n_samples,), optional
            With ``bootstrap``, these set each row's chance of being drawn. Without it,
            they weigh the rows in every tree.

        Returns
        -------
        self
            The estimator. If fitting fails, it keeps any earlier model.
        """
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict each row's class or value.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Columns are matched by name, or by position if there are no names. A dict, a
            list of dicts, or one row as a series is read by name too.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The mean of the trees' values, or the class that is likeliest, or under a
            ``loss_matrix`` cheapest, by the mean of their probabilities.
        """
        return self._fitted_model().predict(X, n_jobs=self.n_jobs)

    def apply(self, X: Any) -> NDArray[np.intp]:
        """Find each row's leaf in each tree, as `ForestModel.apply` does."""
        return self._fitted_model().apply(X, n_jobs=self.n_jobs)

    def decision_path(self, X: Any) -> tuple[Any, NDArray[np.intp]]:
        """Mark the nodes on each row's paths, as `ForestModel.decision_path` does."""
        marks, starts = self._fitted_model().decision_path(X, n_jobs=self.n_jobs)
        return _sklearn.as_configured(marks), starts

    def oob_importances(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None
    ) -> Report:
        """Measure how much worse the trees do when each column is permuted.

        Each tree is scored on the rows that it never drew, by a regressor's criterion,
        or a classifier's ``loss_matrix`` or else half its Brier score. Unlike
        ``feature_importances_``, this does not favour columns with many values. It
        needs ``bootstrap=True``, but not ``oob_score``.

        Parameters
        ----------
        X, y, exposure
            The training data, with its rows in the same order.
        sample_weight : array-like of shape (n_samples,), optional
            The training weights. Only a forest that was unpickled needs them again.

        Returns
        -------
        list of dict
            For each column, largest first: its name as ``feature``, the mean rise in a
            tree's loss as ``importance``, and that mean's ``std_error`` over the trees.
            It shows as a table, and `pandas.DataFrame` takes it.
        """
        model = self._fitted_model()
        rows = self._read_training_rows(X, y, sample_weight, exposure)
        training = _training.out_of_bag_training(model, *rows)
        return _out_of_bag.rank_features(
            training, export.data_names(model), self.n_jobs
        )

    def summary(self, *, full: bool = False) -> "export.Summary":
        """Report what `ForestModel.summary` does, and any out-of-bag loss."""
        model, errors = self._fitted_model(), vars(self).get("oob_errors_")
        return export.forest_summary(
            model, None if errors is None else errors[-1], full
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write ``model_`` as a binary, data-only file, which `load` reads exactly."""
        self._fitted_model().save(path)

    def to_sklearn(self) -> Any:
        """Copy the forest to a stock estimator, for tools that look up the exact type.

        Returns
        -------
        sklearn.ensemble.BaseEnsemble
            A fitted estimator of the class with the same name.

        Raises
        ------
        ValueError
            If it would predict differently: because of splits on categories or times,
            surrogates, a loss matrix, or a cut too fine for float32.
        """
        self._fitted_model()
        return _sklearn.forest_to_sklearn(self, partial(list_samples, self._batches))

    @property
    def estimator_params(self) -> tuple[str, ...]:
        """The parameters that the forest hands on to its trees."""
        kinds: list[Any] = [type(self), self._tree_class]
        own, of_tree = map(_sklearn.defaults, kinds)
        return tuple(n for n in own if n in of_tree and n not in _NOT_FOR_TREES)

    @property
    def estimator(self) -> BaseTree:
        """An unfitted tree with those parameters."""
        return self._tree_class(**{n: getattr(self, n) for n in self.estimator_params})

    @property
    def estimator_(self) -> BaseTree:
        """The same, with the parameters of the last fit."""
        self._fitted_model()
        return self._batches[-1].prototype

    @property
    def estimators_(self) -> Sequence[BaseTree]:
        """The fitted trees, each a copy that is built when it is asked for.

        Assign a list of trees to slice or merge forests.
        """
        self._fitted_model()
        return self._trees

    @estimators_.setter
    def estimators_(self, trees: Iterable[BaseTree]) -> None:
        model, batches = gather(list(trees), is_classifier(self), self._keeps_targets)
        if "_seed" not in vars(self):
            self._seed = draw_seed(self.random_state)
        self._replace_trees(model, batches)

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """The rows that each tree drew, with a row as often as it was drawn.

        A forest that drew them by weight no longer has this once it is unpickled.
        """
        self._fitted_model()
        return list_samples(self._batches)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """The mean over the trees of each feature's share of the fall in impurity."""
        return self._fitted_model()._forest.feature_importances(self.n_jobs)

    def __copy__(self) -> Self:
        copied = type(self).__new__(type(self))
        copied.__dict__.update(vars(self))
        return copied

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Keep the rows' weights, which only a pickle must leave out."""
        copied = memo[id(self)] = copy(self)
        state = {name: each for name, each in vars(self).items() if name != "_trees"}
        copied.__dict__.update(deepcopy(state, memo))
        if "_batches" in state:
            copied._trees = Trees(copied.model_, copied._batches)
        return copied

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if state.pop("_trees", None) is not None:
            state["_batches"] = [batch.to_state() for batch in self._batches]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_batches" in state:
            self._batches = tuple(map(Batch.from_state, state["_batches"]))
            self._trees = Trees(self.model_, self._batches)
