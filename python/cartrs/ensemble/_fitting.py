"""The steps of a forest's fit, which a fit on a cluster takes too."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

from scipy.sparse import issparse

from cartrs import _core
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
from cartrs._warnings import warn
from cartrs.ensemble import _out_of_bag, _training
from cartrs.ensemble._batches import Batch, Trees, avoid_repeats
from cartrs.ensemble._merging import MismatchError, Terms, common_schema, merge, recode
from cartrs.ensemble._model import ForestModel

_OUT_OF_BAG = ("oob_score_", "oob_errors_", "oob_prediction_", "oob_decision_function_")


class FittableForest(Estimator[ForestModel]):
    """Plans a batch of trees, joins it to earlier ones, and scores it out of bag."""

    _batches: tuple[Batch, ...]
    _seed: int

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
