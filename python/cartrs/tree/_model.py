"""The public `Model`: a fitted tree that can also explain, show and save itself."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cartrs import export
from cartrs._model import _storage
from cartrs._model._refit import refit
from cartrs._model._tree import FittedTree


@dataclass(frozen=True, eq=False, repr=False)
class Model(FittedTree):
    """A fitted tree, as `load` returns it and an estimator holds it in ``model_``.

    Attributes
    ----------
    schema : Schema
        The fitted columns: their names, their kinds, and the levels in use.
    missing : {"learn", "surrogate"}
        How missing values are placed.
    had_missing : ndarray of bool
        Whether each feature had missing values in training.
    whole_numbers : ndarray of bool
        Whether each feature held only whole numbers in training.
    feature_ranges : ndarray of float
        The width of each feature's finite range in training, or 0 if it is not used.
    pooled_levels : ndarray of int
        For each feature whose levels could be pooled, how many it had; otherwise 0.
    target_names : tuple of str, or None
        The name of each output, if ``y`` was a named series or a data frame.
    ccp_alpha : float
        The alpha that the tree has been pruned at.
    cv_table : dict or None
        The `pruning_table`, if cross-validation made it.
    priors, monotonic_cst : ndarray or None
        Those of the fit, by class and by feature, which `refit` obeys.
    """

    __module__ = "cartrs"

    @property
    def criterion(self) -> str:
        """The impurity that the tree was grown by."""
        return self.task.criterion

    @property
    def quantile(self) -> float:
        """The quantile that the tree predicts, if that is its criterion."""
        return self.task.quantile

    @property
    def class_weights(self) -> tuple[NDArray[np.float64], ...] | None:
        """What ``class_weight`` or ``priors`` multiplied each class's weight by."""
        return self.task.class_weights

    def explain(self, X: Any, *, target_class: object = None) -> "export.Explanations":
        """Put each row's path into words, in the table's own units and labels.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            The rows.
        target_class : label, optional
            The class whose probability to give. By default, the second of two, or else
            the one that is predicted.

        Returns
        -------
        list of str
            For each row, its prediction and then its steps. A step says so if a missing
            value, an unseen level or a surrogate decided it. Each text also has
            ``leaf``, ``prediction`` and ``steps`` as attributes.
        """
        return export.explain(self, X, target_class)

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        target_class: object = None,
        *,
        sample_weight: Any = None,
        exposure: Any = None,
        n_jobs: int | None = None,
    ) -> "export.Evaluation":
        """Report how each leaf does on these rows, beside how it did in training.

        A leaf's value is the rate of ``target_class``, or the mean or the quantile
        that a regression predicts. Class weights and priors count in neither value.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,), optional
            Their classes or values. Without it, the figures that need it are NaN.
        target_class : label, optional
            By default, the second of two classes. With more, each leaf's own.
        sample_weight : array-like of shape (n_samples,), optional
            It counts in every figure but ``rows``. A weight of zero drops its row.
        exposure : array-like of shape (n_samples,), optional
            What each count in ``y`` was observed over, if the tree predicts rates.
            Values are then rates, and it multiplies the weights.
        n_jobs : int, optional
            The number of threads; by default, all that the process may use.

        Returns
        -------
        list of dict
            A record for each leaf, highest training value first. The list prints as a
            table, and its ``drift`` is the population stability index of the leaves.

            - ``leaf`` and ``rule``, as in `export_rules`.
            - ``train_rows`` and ``train_value``.
            - ``rows`` and ``value``, with its 95% interval from ``low`` to ``high``.
            - ``lift``: the leaf's rate, or its mean, over that of all the rows.
            - ``cumulative_rows`` and ``cumulative_target``: the shares of the rows,
              and of the class or the total of ``y``, in the leaves so far.
            - For a regression, the 5% and 95% quantiles, ``q05`` and ``q95``.
        """
        return export.evaluate(
            self, X, y, target_class, sample_weight, n_jobs, exposure
        )

    def refit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        exposure: Any = None,
        n_jobs: int | None = None,
    ) -> Self:
        """Keep the tree's questions, and work out every figure from these rows.

        A node that no row reaches takes its parent's value. Without shrinkage, a
        Poisson branch with no events takes its parent's rate over one more than its
        rows. Priors, losses, shrinkage and monotonic constraints apply as in the fit.
        Classes keep their weights.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Their values, or their classes, which must be among the fitted ones.
        sample_weight : array-like of shape (n_samples,), optional
            A weight of zero drops its row.
        exposure : array-like of shape (n_samples,), optional
            What each count in ``y`` was observed over, if the tree predicts rates.
        n_jobs : int, optional
            The number of threads; by default, all that the process may use.

        Returns
        -------
        Model
            A copy, which sends every row to the same leaf.
        """
        return refit(self, (X, y, sample_weight, exposure), None, n_jobs)

    def summary(
        self, *, target_class: object = None, full: bool = False
    ) -> "export.Summary":
        """Report the tree's size, importances, pruning table and splits.

        Parameters
        ----------
        target_class : label, optional
            The class whose probability to give. By default, the second of two, or else
            the one that is predicted.
        full : bool, default=False
            Whether to list every feature, subtree and split. Otherwise the report keeps
            to a screen or two.

        Returns
        -------
        str
            Text that also displays as it is, at a prompt or in a notebook.
        """
        return export.summary(self, target_class, full)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as versioned JSON, which `load` reads back exactly.

        Parameters
        ----------
        path : str or path-like
            A file that is there already is replaced in one step, or not at all.
        """
        _storage.save(self, path)

    def __repr__(self) -> str:
        size = f"{self.n_leaves:,} leaves, depth {self.depth:,}"
        features = f"{self.n_features:,} features"
        return f"<cartrs.Model: {self.task.name} tree, {size}, {features}>"

    def _repr_html_(self) -> str:
        return export.notebook_html(self)

    def __getstate__(self) -> dict[str, Any]:
        return _storage.pickled(self, _storage.to_state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(_storage.unpickled(state, _storage.from_state)))
