"""What the four forests share."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from cartrs import _core, _sklearn, export
from cartrs._data._matrix import Matrix, table_shape
from cartrs._data._row_values import warn_of_row_order
from cartrs._data._sparse import Sparse
from cartrs._data._targets import read_target_names
from cartrs._estimator._base import Estimator
from cartrs._fit._forest import ForestProblem
from cartrs._fit._lost_columns import warn_of_lost_columns
from cartrs._fit._preparation import draw_seed, read_problem
from cartrs._fit._problem import Problem
from cartrs._fit._sampling import Sampling, count_draws
from cartrs._model._exposure import as_rates
from cartrs._model._forest import FittedForest
from cartrs._model._task import Target
from cartrs._report import Report
from cartrs._warnings import warn
from cartrs.ensemble import _training, _warm_start
from cartrs.ensemble._batches import Batch, Trees, checksum
from cartrs.ensemble._model import ForestModel
from cartrs.tree._base import BaseTree

_OUT_OF_BAG = ("oob_score_", "oob_errors_", "oob_prediction_", "oob_decision_function_")
# A forest's own mean something else.
_NOT_FOR_TREES = {"random_state", "verbose", "class_weight"}


class BaseForest(Estimator[ForestModel]):
    """Overrides each of scikit-learn's methods that grows or predicts."""

    _tree_class: ClassVar[type[BaseTree]]
    _batches: tuple[Batch, ...]
    _seed: int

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

    def _fit(self, X: Any, y: Any, sample_weight: Any, exposure: Any = None) -> Self:
        self._validate_params()
        if issparse(y):  # A tree raises TypeError, each as in scikit-learn.
            raise ValueError("sparse multilabel-indicator for y is not supported.")
        earlier = vars(self).get("model_") if self.warm_start else None
        self._check_warm_start(earlier)
        self._check_exposure(exposure is not None, earlier)
        if earlier is not None and earlier.n_trees == self.n_estimators:
            return self._fit_no_trees(X, y, exposure)
        problem = self._read_problem(X, y, sample_weight, exposure)
        seed = self._choose_seed(earlier)
        batch = self._plan_batch(problem, seed, earlier.n_trees if earlier else 0)
        batches = (*self._batches, batch) if earlier else (batch,)
        grown = self._grow(problem, batch.sampling, earlier)

        table = problem.table
        if isinstance(table, Sparse) and (self.oob_score or self._keeps_targets):
            table = grown.schema.read(X)  # By row, as the trees are walked.
        model, scores = self._complete(grown, batches, table, problem.target, earlier)
        return self._finish_fit(model, scores, y, seed, batches)

    def _read_problem(
        self, X: Any, y: Any, sample_weight: Any, exposure: Any = None
    ) -> Problem:
        problem = read_problem(
            self.estimator, self._read_target, X, y, sample_weight, 0, exposure
        )
        self._check_target(problem.target)
        # A sample that is drawn by exposure cannot have it taken out of its votes.
        return problem._replace(target=problem.target._replace(exposures=None))

    def _choose_seed(self, earlier: ForestModel | None) -> int:
        # Only a number can give the same seed twice, so any other's first is kept.
        keeps_seed = earlier is not None and not isinstance(self.random_state, Integral)
        return self._seed if keeps_seed else draw_seed(self.random_state)

    def _complete(
        self,
        model: FittedForest,
        batches: Sequence[Batch],
        table: Matrix,
        target: Target,
        earlier: ForestModel | None = None,
    ) -> tuple[ForestModel, dict[str, Any]]:
        """Do what needs the training rows. Give the model and any out-of-bag scores."""
        scores = {}
        if self.oob_score:
            scores = self._score_out_of_bag(model, batches, table, target)
        if self._keeps_targets:
            before = earlier.kept_targets if earlier else None
            kept = _training.keep_targets(
                model, batches[-1].sampling, table, target, self.n_jobs
            )
            model = replace(model, kept_targets=(before or ()) + kept)
        return ForestModel._of(model._trimmed()), scores

    def _finish_fit(
        self,
        model: ForestModel,
        scores: dict[str, Any],
        y: Any,
        seed: int,
        batches: tuple[Batch, ...],
    ) -> Self:
        model = replace(model, target_names=read_target_names(y))
        for name in _OUT_OF_BAG:
            self.__dict__.pop(name, None)
        self.__dict__.update(scores, _seed=seed, _batches=batches)
        self._adopt(model)
        return self

    def _validate_params(self) -> None:
        super()._validate_params()
        if not self.bootstrap and self.max_samples is not None:
            raise ValueError(
                "max_samples sizes the bootstrap samples, so it needs bootstrap=True."
            )
        if not self.bootstrap and self.oob_score:
            raise ValueError("Out of bag estimation only available if bootstrap=True.")

    def _check_warm_start(self, earlier: ForestModel | None) -> None:
        if earlier is None:
            return
        if self.n_estimators < earlier.n_trees:
            raise ValueError(
                f"n_estimators={self.n_estimators} must be larger or equal to "
                f"len(estimators_)={earlier.n_trees} when warm_start==True."
            )
        if self._keeps_targets and earlier.kept_targets is None:
            raise ValueError(
                "keep_targets cannot be switched on under warm_start, since the "
                "earlier trees kept none. Set warm_start=False to start again."
            )

    def _check_exposure(self, is_given: bool, earlier: ForestModel | None) -> None:
        if earlier is not None and is_given != earlier.task.has_exposure:
            raise ValueError(
                "Under warm_start, every fit must have an exposure, or none may."
            )
        if is_given and self._keeps_targets:
            raise ValueError("keep_targets is not supported together with exposure.")

    def _check_target(self, target: Target) -> None:
        """Refuse a target that the trees could take, but these settings cannot."""

    @property
    def _keeps_targets(self) -> bool:
        return False

    @property
    def _balances_samples(self) -> bool:
        return False

    def _plan_batch(self, problem: Problem, seed: int, n_earlier: int) -> Batch:
        n_rows, _ = table_shape(problem.table)
        given = problem.target.weights
        weights = None if given is None else given.copy()  # It may be the caller's.
        # The units of an exposure must not decide the size of a sample.
        sizes = weights if problem.target.task.classes else problem.given_weights
        n_draws = (
            count_draws(self.max_samples, n_rows, sizes) if self.bootstrap else None
        )
        seeds = _core.tree_seeds(seed, self.n_estimators)[n_earlier:]
        sampling = Sampling(seeds, n_rows, n_draws, weights)
        max_features = problem.growth.max_features
        return Batch(
            sampling,
            self.estimator,
            max_features,
            checksum(problem.target),
            self._balances_samples,
        )

    def _grow(
        self, problem: Problem, sampling: Sampling, earlier: ForestModel | None
    ) -> FittedForest:
        if earlier is not None:
            trees = _warm_start.adapt(earlier, problem)
        planned = ForestProblem(problem, sampling, self._balances_samples)
        model = planned.grow(self.n_jobs, verbose=bool(self.verbose))
        if earlier is not None:
            model = _warm_start.join(earlier, trees, model)
        warn_of_lost_columns(model, sampling.n_rows, problem.growth)
        return model

    def _fit_no_trees(self, X: Any, y: Any, exposure: Any) -> Self:
        warn(
            "Warm-start fitting without increasing n_estimators does not fit new trees."
        )
        if self.oob_score and "oob_score_" not in vars(self):
            table, target = self._read_training_rows(X, y, exposure)
            self._check_target(target)
            scores = self._score_out_of_bag(self.model_, self._batches, table, target)
            self.__dict__.update(scores)
        if not self._keeps_targets and self.model_.kept_targets is not None:
            self._adopt(replace(self.model_, kept_targets=None))
        return self

    def _read_training_rows(
        self, X: Any, y: Any, exposure: Any
    ) -> tuple[Matrix, Target]:
        """Read the last fit's data again, for the rows that the trees left out."""
        model = self._fitted_model()
        batch = self._batches[-1]
        sampling = batch.sampling
        if sampling.n_draws is None:
            raise ValueError("No row is out of bag, since the fit had bootstrap=False.")
        warn_of_row_order(X, y=y, exposure=exposure)
        table = model.schema.read(X, self.n_jobs)
        n_rows, _ = table_shape(table)
        advice = "Pass the X and y that the forest was fitted on, in the same order."
        if n_rows != sampling.n_rows:
            raise ValueError(
                f"X has {n_rows:,} rows, and the training table had "
                f"{sampling.n_rows:,}. {advice}"
            )
        target = model.task.read(y, None, n_rows)
        # A row without weight may have events and no exposure.
        is_weighed = None if sampling.weights is None else np.sign(sampling.weights)
        target = as_rates(target._replace(weights=is_weighed), exposure)
        if checksum(target) != batch.target_checksum:
            name = "y" if exposure is None else "y over exposure"
            raise ValueError(f"{name} differs from the training targets. {advice}")
        if not _training.refills_leaves(model, sampling, table, self.n_jobs):
            raise ValueError(f"X differs from the training table. {advice}")
        return table, target

    def _score_out_of_bag(
        self,
        model: FittedForest,
        batches: Sequence[Batch],
        table: Matrix,
        target: Target,
    ) -> dict[str, Any]:
        """Give the fitted attributes that ``oob_score`` asks for."""
        training = _training.out_of_bag_training(model, batches, table, target)
        found = _training.predict_out_of_bag(training, self.n_jobs)
        return {
            "oob_errors_": found.errors,
            **self._out_of_bag_attributes(found, training.target),
        }

    @abstractmethod
    def _out_of_bag_attributes(
        self, found: _training.OutOfBag, target: Target
    ) -> dict[str, Any]:
        """Name the predictions and their score."""

    def _adopt(self, model: ForestModel) -> None:
        super()._adopt(model)
        self._trees = Trees(model, self._batches)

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

    def oob_importances(self, X: Any, y: Any, *, exposure: Any = None) -> Report:
        """Measure how much worse the trees do when each column is permuted.

        Each tree is scored on the rows that it never drew, by the loss of
        ``oob_errors_``. Unlike ``feature_importances_``, this does not favour columns
        with many values. It needs ``bootstrap=True``, but not ``oob_score``.

        Parameters
        ----------
        X, y, exposure
            The training data, with its rows in the same order.

        Returns
        -------
        list of dict
            For each column, largest first: its name as ``feature``, the mean rise in a
            tree's loss as ``importance``, and that mean's ``std_error`` over the trees.
            It shows as a table, and `pandas.DataFrame` takes it.
        """
        model = self._fitted_model()
        table, target = self._read_training_rows(X, y, exposure)
        training = _training.out_of_bag_training(model, self._batches, table, target)
        return _training.rank_features(training, export.data_names(model), self.n_jobs)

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
        return _sklearn.forest_to_sklearn(self)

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
        """The fitted trees, each built when it is asked for. They are only copies."""
        self._fitted_model()
        return self._trees

    @property
    def estimators_samples_(self) -> list[NDArray[np.int32]]:
        """The rows that each tree drew, with a row as often as it was drawn."""
        self._fitted_model()
        return [rows for batch in self._batches for rows in batch.sampling.rows()]

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """The mean over the trees of each feature's share of the fall in impurity."""
        return self._fitted_model()._forest.feature_importances(self.n_jobs)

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
