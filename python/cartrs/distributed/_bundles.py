"""Some of a forest's trees, as they travel from the worker that grew them."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from cartrs import _core
from cartrs._fit._progress import progress_bar
from cartrs._model._forest import FittedForest
from cartrs._model._storage._tree import read_packed

if TYPE_CHECKING:
    from cartrs.ensemble._base import BaseForest
    from cartrs.ensemble._batches import Batch
    from cartrs.ensemble._model import ForestModel


class Bundle(NamedTuple):
    """The trees as flat arrays, and their model's other fields."""

    packed: dict[str, Any]
    fields: dict[str, Any]

    @classmethod
    def of(cls, model: FittedForest) -> Self:
        """Pack a model that has yet to drop its unused labels."""
        fields = dict(vars(model))
        return cls(fields.pop("_forest").packed(), fields)


class Grown(NamedTuple):
    """The whole forest, any out-of-bag scores, and the record of the new trees."""

    model: "ForestModel"
    scores: dict[str, Any]
    batch: "Batch"


def join_bundles(bundles: Sequence[Bundle]) -> FittedForest:
    """Lay the trees of one fit end to end."""
    fields = bundles[0].fields
    n_classes = list(map(len, fields["task"].classes))
    parts = [read_packed(each.packed, fields["schema"], n_classes) for each in bundles]
    trees = _core.Forest([part[i] for part in parts for i in range(len(part))])
    return FittedForest(trees, **fields)


def watch_trees(
    forest: "BaseForest", n_trees: int
) -> AbstractContextManager[Callable[[float], None]]:
    """Give a function to tell how many trees are grown, which ``verbose`` shows."""
    return progress_bar(n_trees) if forest.verbose else nullcontext(lambda _: None)
