"""What every tree estimator shares: fitting, pruning and predicting."""

import os
from collections.abc import Iterable
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import BaseDecisionTree
from sklearn.utils import Bunch, estimator_html_repr

from cartrs import _sklearn, export
from cartrs._data._row_values import warn_of_row_order
from cartrs._data._targets import read_target_names
from cartrs._fit._growth import Growth
from cartrs._fit._preparation import (
    check_splitter,
    read_growth,
    read_problem,
    with_folds,
)
from cartrs._fit._problem import Problem
from cartrs._model import _pruning
from cartrs._model._schema import Schema
from cartrs._model._tree import FittedTree
from cartrs.tree._editable import EditableTree
from cartrs.tree._model import Model


class BaseTree(EditableTree, BaseDecisionTree):  # type: ignore[misc]
    """Overrides each of scikit-learn's methods that grows, prunes or predicts."""

    _is_optimal = False

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        check_input: bool = True,
        *,
        groups: Any = None,
    ) -> Self:
        """Grow the tree, and prune and shrink it as the parameters say.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Numbers, and in a frame also text, categories, booleans and times, any of
            which may be missing. Contiguous float arrays are read in place.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The class or the value of each row.
        sample_weight : array-like of shape (n_samples,), optional
            A weight of zero drops its row, and none may be negative.
        check_input : bool, default=True
            Accepted for scikit-learn's sake. The input is always checked.
        groups : array-like of shape (n_samples,), optional
            Rows with the same label stay in one fold when ``cv`` is a count. A splitter
            is given them to use as it will.

        Returns
        -------
        self
            The estimator. If fitting fails, it keeps any earlier model.
        """
        return self._fit(X, y, sample_weight, groups=groups)

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        exposure: Any = None,
        **_: Any,
    ) -> Self:
        problem = self._prepare(X, y, sample_weight, self.random_state, exposure)
        if self._has_folds():
            warn_of_row_order(X, groups=groups)
            problem = with_folds(self, problem, (X, y, groups))
        model, is_optimal = problem.solve(self.n_jobs, verbose=self.verbose)
        self._finish_fit(model, problem.growth, y)
        self._is_optimal = is_optimal
        return self

    def _has_folds(self) -> bool:
        return isinstance(self.ccp_alpha, str) or isinstance(self.shrinkage, str)

    def _growth(self, n_rows: int, n_features: int, schema: Schema) -> Growth:
        return read_growth(self, n_rows, n_features, self.random_state, schema)

    def _prepare(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        random_state: Any,
        exposure: Any = None,
    ) -> Problem:
        self._validate_params()
        check_splitter(self)
        return read_problem(
            self, self._read_target, X, y, sample_weight, random_state, exposure
        )

    def _finish_fit(self, grown: FittedTree, growth: Growth, y: Any) -> Self:
        """Prune and shrink a tree as the parameters say, and make it the fitted one."""
        if names := read_target_names(y):
            grown = replace(grown, target_names=names)
        model = self._pruned(Model._of(grown))
        if self.shrinkage and not self._has_folds():
            model = model._shrunk(float(self.shrinkage))
        self._adopt(model)
        self.max_features_ = growth.max_features
        return self

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        self._is_optimal = False

    def _pruned(self, model: Model) -> Model:
        if model.cv_table is not None:
            return model.prune(_pruning.choose_alpha(model.cv_table, self.ccp_alpha))
        if self.ccp_alpha > 0 or self.prune_on == "error":
            return model.prune(self.ccp_alpha)
        return model._trimmed()

    def cost_complexity_pruning_path(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None
    ) -> Bunch:
        """Find the values of ``ccp_alpha`` at which a tree grown on this data shrinks.

        The estimator itself is not changed.

        Parameters
        ----------
        X, y, sample_weight, exposure
            As for `fit`.

        Returns
        -------
        sklearn.utils.Bunch
            ``ccp_alphas``, which strictly increase from 0, and ``impurities``, the
            leaves' total weighted impurity at each, or error if ``prune_on`` says so.
        """
        # A copy of the generator, so that the next fit grows this same tree.
        random_state = deepcopy(self.random_state)
        problem = self._prepare(X, y, sample_weight, random_state, exposure)
        problem = problem._replace(growth=problem.growth._replace(ccp_alpha=0.0))
        model = problem.grow(self.n_jobs, verbose=self.verbose)
        alphas, risks, _ = model._tree.pruning_path()
        return Bunch(ccp_alphas=alphas, impurities=risks)

    def prune(
        self,
        alpha: float | None = None,
        *,
        cp: float | None = None,
        n_leaves: int | None = None,
        nodes: Iterable[int] | None = None,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Make a pruned copy without refitting, chosen in one of five ways.

        Parameters
        ----------
        alpha, cp, n_leaves, nodes, X, y, sample_weight, exposure
            As for `Model.prune`.

        Returns
        -------
        estimator
            A fitted copy. Unless nodes or rows chose the tree, its ``ccp_alpha`` is
            the alpha that it is pruned at, and its ``shrinkage`` is ``shrinkage_``.
            Those grow the same tree again, unless the splitter compares whole trees.
        """
        pruned = copy(self)
        pruned.model_ = self._fitted_model().prune(
            alpha,
            cp=cp,
            n_leaves=n_leaves,
            nodes=nodes,
            X=X,
            y=y,
            sample_weight=sample_weight,
            exposure=exposure,
        )
        # What is left is the best part of this tree, but may not be the best tree.
        pruned._is_optimal = False
        if X is None and nodes is None:
            pruned.ccp_alpha = pruned.model_.ccp_alpha
            pruned.shrinkage = pruned.model_.shrinkage
        return pruned

    def predict(self, X: Any, check_input: bool = True) -> NDArray[Any]:
        """Predict each row's class or value.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Columns are matched by name, or by position if there are no names. A dict, a
            list of dicts, or one row as a series is read by name too.
        check_input : bool, default=True
            Accepted for scikit-learn's sake. The input is always checked.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The class, or the value, of each row's leaf.
        """
        return self._fitted_model().predict(X, n_jobs=self.n_jobs)

    def apply(self, X: Any, check_input: bool = True) -> NDArray[np.intp]:
        """Find each row's leaf.

        Parameters
        ----------
        X, check_input
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Positions in the arrays of ``tree_``.
        """
        return self._fitted_model().apply(X, n_jobs=self.n_jobs)

    def decision_path(self, X: Any, check_input: bool = True) -> Any:
        """Mark the nodes that each row passes through.

        Parameters
        ----------
        X, check_input
            As for `predict`.

        Returns
        -------
        sparse matrix of shape (n_samples, n_nodes)
            In CSR format, with one where a row meets a node.
        """
        paths = self._fitted_model().decision_path(X, n_jobs=self.n_jobs)
        return _sklearn.as_configured(paths)

    def explain(self, X: Any, *, target_class: object = None) -> "export.Explanations":
        """Put each row's path into words, as `Model.explain` does."""
        return self._fitted_model().explain(X, target_class=target_class)

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        target_class: object = None,
        *,
        sample_weight: Any = None,
        exposure: Any = None,
    ) -> "export.Evaluation":
        """Report how each leaf does on these rows, as `Model.evaluate` does."""
        return self._fitted_model().evaluate(
            X,
            y,
            target_class,
            sample_weight=sample_weight,
            exposure=exposure,
            n_jobs=self.n_jobs,
        )

    def summary(
        self, *, target_class: object = None, full: bool = False
    ) -> "export.Summary":
        """Report the tree in a screen or two, as `Model.summary` does."""
        return self._fitted_model().summary(target_class=target_class, full=full)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write ``model_`` as versioned JSON, which `load` reads back exactly."""
        self._fitted_model().save(path)

    def get_depth(self) -> int:
        """Return the most splits between the root and a leaf."""
        return self._fitted_model().depth

    def get_n_leaves(self) -> int:
        """Return the number of leaves."""
        return self._fitted_model().n_leaves

    @property
    def is_optimal_(self) -> bool:
        """Whether ``splitter="optimal"`` proved that no tree is better than this."""
        self._fitted_model()
        return self._is_optimal

    @property
    def ccp_alpha_(self) -> float:
        """The alpha that the tree is pruned at."""
        return self._fitted_model().ccp_alpha

    @property
    def shrinkage_(self) -> float:
        """The strength that the values are shrunk with."""
        return self._fitted_model().shrinkage

    @property
    def pruning_table_(self) -> _pruning.Table:
        """The best subtrees, smallest first; see `Model.pruning_table`."""
        return self._fitted_model().pruning_table

    @property
    def tree_(self) -> Any:
        """The nodes in pre-order, as read-only arrays.

        It is a scikit-learn ``Tree`` if that can describe every split.
        """
        return _sklearn.tree_view(self._fitted_model())

    def to_sklearn(self) -> Any:
        """Copy the tree to a stock estimator, for tools that look up the exact type.

        Returns
        -------
        sklearn.tree.BaseDecisionTree
            A fitted estimator of the class with the same name.

        Raises
        ------
        ValueError
            If it would predict differently: because of splits on categories or times,
            surrogates, a loss matrix, or a cut too fine for float32.
        """
        return _sklearn.to_sklearn(self)

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn's routers what each method takes."""
        return _sklearn.metadata_routing(self)

    def _html_repr(self) -> str:
        diagram: str = estimator_html_repr(self)
        return (
            diagram + self.model_._repr_html_() if "model_" in vars(self) else diagram
        )
