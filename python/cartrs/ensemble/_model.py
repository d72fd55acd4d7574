"""The public `ForestModel`: a fitted forest that can describe and save itself."""

import os
from dataclasses import dataclass
from typing import Any

from cartrs import export
from cartrs._model import _storage
from cartrs._model._forest import FittedForest
from cartrs._model._storage._forest import (
    forest_from_state,
    forest_to_state,
    save_forest,
)
from cartrs.tree._model import Model


@dataclass(frozen=True, eq=False, repr=False)
class ForestModel(FittedForest):
    """A fitted forest, as an estimator holds it in ``model_``.

    Attributes
    ----------
    schema, missing, had_missing, whole_numbers, feature_ranges, pooled_levels
        As for `Model`.
    target_names, priors
        As for `Model`.
    ccp_alpha : float
        The least alpha that any tree is pruned at.
    monotonic_cst : ndarray or None
        The constraints that every tree obeys, by feature.
    n_rows : int
        The number of rows in the training table.
    kept_targets : tuple or None
        With ``keep_targets=True``, each tree's training targets by leaf.
    """

    __module__ = "cartrs"

    def tree(self, position: int) -> Model:
        """Give one of the trees as a model of its own.

        Parameters
        ----------
        position : int
            From zero, or from the end if it is negative.

        Returns
        -------
        Model
            It holds only the labels that its own splits need.
        """
        return Model._of(self._untrimmed_tree(position)._trimmed())

    def summary(self, *, full: bool = False) -> "export.Summary":
        """Report the forest's size and importances.

        Parameters
        ----------
        full : bool, default=False
            Whether to list every feature, and not only the most important.

        Returns
        -------
        str
            Text that also displays as it is, at a prompt or in a notebook.
        """
        return export.forest_summary(self, None, full)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the forest as a binary, data-only file, which `load` reads exactly.

        Parameters
        ----------
        path : str or path-like
            A file that is there already is replaced in one step, or not at all.
        """
        save_forest(self, path)

    def __repr__(self) -> str:
        size = f"{self.n_trees:,} trees, {self.n_features:,} features"
        return f"<cartrs.ForestModel: {self.task.name} forest, {size}>"

    def __getstate__(self) -> dict[str, Any]:
        return _storage.pickled(self, forest_to_state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(_storage.unpickled(state, forest_from_state)))
