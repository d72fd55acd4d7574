"""What the four forests share."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import is_classifier

from cartrs import _core, _sklearn, export
from cartrs._data._matrix import Matrix, table_shape
from cartrs._data._sparse import Sparse
from cartrs._data._targets import read_target_names
from cartrs._data._weights import Weights
from cartrs._estimator._base import Estimator
from cartrs._fit._forest import ForestProblem
from cartrs._fit._growth import Growth
from cartrs._fit._lost_columns import warn_of_lost_columns
from cartrs._fit._preparation import draw_seed, read_growth, read_problem
from cartrs._fit._problem import Problem
from cartrs._fit._sampling import Sampling, checksum, count_draws
from cartrs._model._forest import FittedForest
from cartrs._model._schema import Schema
from cartrs._model._task import Target
from cartrs._report import Report
from cartrs._warnings import warn
from cartrs.ensemble import _out_of_bag, _training
from cartrs.ensemble._assignment import gather
from cartrs.ensemble._batches import Batch, Trees, avoid_repeats, list_samples
from cartrs.ensemble._merging import MismatchError, Terms, common_schema, merge, recode
from cartrs.ensemble._model import ForestModel
from cartrs.tree._base import BaseTree

_OUT_OF_BAG = ("oob_score_", "oob_errors_", "oob_prediction_", "oob_decision_function_")
# Parameters that a tree has too, but with another meaning.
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
        if issparse(y):  # scikit-learn's forests raise this, and its trees TypeError.
            raise ValueError("sparse multilabel-indicator for y is not supported.")
        earlier = self._earlier_model(exposure is not None)
        if earlier is not None and earlier.n_trees == self.n_estimators:
            return self._fit_no_trees(X, y, sample_weight, exposure)
        problem = self._read_problem(X, y, sample_weight, exposure)
        schema = self._schema_for_all(problem, earlier)
        seed = self._choose_seed(earlier)
        batch = self._plan_batch(problem, seed, earlier)
        batches = (*self._batches, batch) if earlier else (batch,)
        planned = ForestProblem(problem, batch.sampling, self._balances_samples)
        grown = planned.grow(self.n_jobs, verbose=bool(self.verbose))
        model, scores = self._complete(grown, batches, problem, earlier, schema)
        return self._finish_fit(model, scores, y, seed, batches)

    def _earlier_model(self, has_exposure: bool) -> ForestModel | None:
        """Give the forest that ``warm_start`` adds to, if these settings allow it."""
        earlier: ForestModel | None = (
            vars(self).get("model_") if self.warm_start else None
        )
        self._check_warm_start(earlier)
        self._check_exposure(has_exposure, earlier)
        return earlier

    @staticmethod
    def _schema_for_all(problem: Problem, earlier: ForestModel | None) -> Schema:
        """Give columns that both the earlier trees and the new ones can read."""
        if earlier is None:
            return problem.schema
        try:
            return common_schema([Terms.of_model(earlier), Terms.of_problem(problem)])
        except MismatchError as reason:
            raise ValueError(
                f"warm_start cannot add to this forest: {reason}. Set warm_start=False "
                "to start again."
            ) from None

    def _read_problem(
        self, X: Any, y: Any, sample_weight: Any, exposure: Any = None
    ) -> Problem:
        problem = read_problem(
            self.estimator, self._read_target, X, y, sample_weight, 0, exposure
        )
        self._check_target(problem.target)
        # A tree divides exposure out of the weights when it chooses surrogates. Here it
        # sets the chances of the draw, and so is no factor of a tree's weights.
        return problem._replace(target=problem.target._replace(exposures=None))

    def _choose_seed(self, earlier: ForestModel | None) -> int:
        if earlier is None:
            return draw_seed(self.random_state)
        # Only a number gives the same seed again, so otherwise the first fit's is kept.
        is_number = isinstance(self.random_state, Integral)
        seed = draw_seed(self.random_state) if is_number else self._seed
        return avoid_repeats(seed, self._batches, self.n_estimators)

    def _complete(
        self,
        model: FittedForest,
        batches: Sequence[Batch],
        problem: Problem,
        earlier: ForestModel | None,
        schema: Schema,
    ) -> tuple[ForestModel, dict[str, Any]]:
        """Join any earlier trees, and do what needs the training rows.

        Gives the model, and any out-of-bag scores.
        """
        table, target, sampling = problem.table, problem.target, batches[-1].sampling
        if isinstance(table, Sparse) and (self.oob_score or self._keeps_targets):
            table = table.by_row()  # As the trees are walked.
        if self._keeps_targets:
            kept = _training.keep_targets(model, sampling, table, target, self.n_jobs)
            model = replace(model, kept_targets=kept)
        if earlier is not None:
            model = merge([earlier, model], schema)
        warn_of_lost_columns(model, sampling.n_rows, problem.growth)
        scores = {}
        if self.oob_score:
            table = recode(table, problem.schema, schema)
            scores = self._score_out_of_bag(model, batches, table, target)
        return ForestModel._of(model._trimmed()), scores

    def _finish_fit(
        self,
        model: ForestModel,
        scores: dict[str, Any],
        y: Any,
        seed: int,
        batches: tuple[Batch, ...],
    ) -> Self:
        self._replace_trees(replace(model, target_names=read_target_names(y)), batches)
        self.__dict__.update(scores, _seed=seed)
        return self

    def _replace_trees(self, model: ForestModel, batches: tuple[Batch, ...]) -> None:
        for name in _OUT_OF_BAG:
            self.__dict__.pop(name, None)
        self._batches = batches
        self._adopt(model)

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
            raise ValueError(
                "keep_targets is not supported together with exposure, since the "
                "quantiles of a rate depend on how long each row was watched."
            )

    def _check_target(self, target: Target) -> None:
        """Refuse a target that the trees could take, but these settings cannot."""

    @property
    def _keeps_targets(self) -> bool:
        return False

    @property
    def _balances_samples(self) -> bool:
        return False

    def _plan_batch(
        self, problem: Problem, seed: int, earlier: ForestModel | None
    ) -> Batch:
        n_rows, _ = table_shape(problem.table)
        given = problem.target.weights
        weights = None if given is None else given.copy()  # It may be the caller's.
        # The units of an exposure must not decide the size of a sample.
        sizes = weights if problem.target.task.classes else problem.given_weights
        sampling = self._plan_sampling(seed, earlier, n_rows, weights, sizes)
        return self._as_batch(sampling, problem.growth, checksum(problem.target.values))

    def _plan_sampling(
        self,
        seed: int,
        earlier: ForestModel | None,
        n_rows: int,
        weights: Weights | None,
        sizes: Weights | None,
    ) -> Sampling:
        """``weights`` set the chances, and ``max_samples`` is a share of ``sizes``."""
        n_draws = (
            count_draws(self.max_samples, n_rows, sizes) if self.bootstrap else None
        )
        n_earlier = earlier.n_trees if earlier else 0
        seeds = _core.tree_seeds(seed, self.n_estimators)[n_earlier:]
        return Sampling(seeds, n_rows, n_draws, weights)

    def _as_batch(
        self, sampling: Sampling, growth: Growth, target_checksum: int
    ) -> Batch:
        return Batch(
            sampling,
            self.estimator,
            growth.max_features,
            target_checksum,
            self._balances_samples,
            None if sampling.weights is None else checksum(sampling.weights),
            float(growth.ccp_alpha),
        )

    def _growth(self, n_rows: int, schema: Schema) -> Growth:
        return read_growth(self.estimator, n_rows, len(schema.columns), 0, schema)

    @property
    def _lacks_scores(self) -> bool:
        return bool(self.oob_score) and "oob_score_" not in vars(self)

    def _fit_no_trees(self, X: Any, y: Any, sample_weight: Any, exposure: Any) -> Self:
        warn(
            "Warm-start fitting without increasing n_estimators does not fit new trees."
        )
        if self._lacks_scores:
            batches, table, target = self._read_training_rows(
                X, y, sample_weight, exposure
            )
            self._check_target(target)
            scores = self._score_out_of_bag(self.model_, batches, table, target)
            self.__dict__.update(scores)
        if not self._keeps_targets and self.model_.kept_targets is not None:
            self._adopt(replace(self.model_, kept_targets=None))
        return self

    def _read_training_rows(self, *data: Any) -> tuple[Sequence[Batch], Matrix, Target]:
        """Read the last fit's data again, for the rows that the trees left out."""
        model = self._fitted_model()
        batch, table, target = _training.read_again(
            model, self._batches[-1], data, self.n_jobs
        )
        return (*self._batches[:-1], batch), table, target

    def _score_out_of_bag(
        self,
        model: FittedForest,
        batches: Sequence[Batch],
        table: Matrix,
        target: Target,
    ) -> dict[str, Any]:
        """Give the fitted attributes that ``oob_score`` asks for."""
        training = _training.out_of_bag_training(model, batches, table, target)
        found = _out_of_bag.predict_out_of_bag(training, self.n_jobs)
        return {
            "oob_errors_": found.errors,
            **self._out_of_bag_attributes(found, training.target),
        }

    @abstractmethod
    def _out_of_bag_attributes(
        self, found: _out_of_bag.OutOfBag, target: Target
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
