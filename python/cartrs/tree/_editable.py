"""Editing a fitted tree by hand, and weighing the alternatives to its splits."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

from cartrs import export
from cartrs._estimator._base import Estimator
from cartrs._fit import _editing
from cartrs._model._refit import refit
from cartrs._model._tree import FittedTree
from cartrs._report import Report
from cartrs.tree._model import Model


class EditableTree(Estimator[Model]):
    """The methods that search or count rows again, and leave the estimator alone."""

    def with_split(
        self,
        X: Any,
        y: Any,
        node: int = 0,
        *,
        feature: Any,
        at: Any = None,
        sample_weight: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Make a copy in which one node asks the question that you choose.

        What lies below it is grown again under the estimator's parameters, and pruned
        at ``ccp_alpha_``. Pruning never removes the split itself. Other nodes keep
        their questions, and every figure is worked out from these rows.

        Parameters
        ----------
        X, y
            As for `fit`, and usually the same rows.
        node : int, default=0
            A split to replace, or a leaf to split.
        feature : str or int
            The column's name or position.
        at : value or collection of levels, optional
            The greatest value that goes left, in the column's own units; or the levels
            that go left. By default, the column's best cut.
        sample_weight, exposure : array-like of shape (n_samples,), optional
            As for `fit`.

        Returns
        -------
        estimator
            A fitted copy.

        Raises
        ------
        ValueError
            If a side would be empty, or the cut goes against ``monotonic_cst``.
        """
        site = self._site(node, (X, y, sample_weight, exposure))
        replaced, whole = site.model._branch(site.node), site.model._branch(0)
        kept = [*whole[: site.node + 1], *whole[replaced.stop :]]
        _editing.require_rows(site, X, kept)
        return self._holding(_editing.set_split(site, feature, at, self.n_jobs))

    def refit(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None
    ) -> Self:
        """Make a copy with the same questions, and every figure from these rows.

        Parameters
        ----------
        X, y, sample_weight, exposure
            As for `Model.refit`, except that ``class_weight`` is worked out anew.

        Returns
        -------
        estimator
            A fitted copy.
        """
        model, class_weight = self._fitted_model(), getattr(self, "class_weight", None)
        data = X, y, sample_weight, exposure
        return self._holding(refit(model, data, class_weight, self.n_jobs))

    def competitors(
        self,
        X: Any,
        y: Any,
        node: int = 0,
        *,
        sample_weight: Any = None,
        exposure: Any = None,
    ) -> Report:
        """Report each column's best split of one node's rows, best first.

        Parameters
        ----------
        X, y
            As for `fit`, and usually the same rows.
        node : int, default=0
            A split or a leaf.
        sample_weight, exposure : array-like of shape (n_samples,), optional
            As for `fit`.

        Returns
        -------
        list of dict
            For each column that has a cut within the limits on a leaf: ``feature``;
            the ``condition`` that sends rows left; and ``gain``, as in `Model.gains`.
            They are ranked by that gain over any ``feature_costs``.
        """
        site = self._site(node, (X, y, sample_weight, exposure))
        _editing.require_rows(site, X, _editing.around_path(site))
        return export.competitors(*_editing.find_competitors(site, self.n_jobs))

    def stability(
        self,
        X: Any,
        y: Any,
        n_resamples: int = 100,
        *,
        sample_weight: Any = None,
        exposure: Any = None,
    ) -> Report:
        """Report how often each column is chosen, over trees on bootstrap samples.

        Each tree is grown from its root under the estimator's parameters, and pruned at
        ``ccp_alpha_``. The samples follow ``random_state``, or seed 0 if there is none.

        Parameters
        ----------
        X, y
            As for `fit`, and usually the same rows.
        n_resamples : int, default=100
            The number of trees.
        sample_weight, exposure : array-like of shape (n_samples,), optional
            As for `fit`. A weight is multiplied by the times that a row is drawn.

        Returns
        -------
        list of dict
            For each column: ``feature``; the shares of the trees that split on it at
            the root, ``share_at_root``, and anywhere, ``share_used``; and quantiles of
            the threshold of its largest split: ``threshold_q05``, ``threshold_median``
            and ``threshold_q95``, which are None for unordered levels.
        """
        model, _, problem, _ = self._site(0, (X, y, sample_weight, exposure))
        refits = _editing.resample(problem, n_resamples, model.ccp_alpha, self)
        return export.stability(replace(model, schema=problem.schema), refits)

    def _site(self, node: Any, data: tuple[Any, Any, Any, Any]) -> _editing.Site:
        model = self._fitted_model()
        self._validate_params()
        return _editing.read_site(self, model, node, data)

    def _holding(self, model: FittedTree) -> Self:
        edited = copy(self)
        edited._adopt(Model._of(model))
        return edited
