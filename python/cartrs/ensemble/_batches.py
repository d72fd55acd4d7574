"""What a forest remembers of each call to ``fit``, and its trees as estimators."""

import operator
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple, NoReturn, overload
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from cartrs import _core
from cartrs._fit._sampling import Sampling
from cartrs._model._forest import KeptTargets
from cartrs.ensemble._model import ForestModel
from cartrs.tree._base import BaseTree
from cartrs.tree._model import Model

UNKNOWN_SAMPLE = "a tree that was assigned to estimators_ has no record of its sample"


class Batch(NamedTuple):
    """The trees that one call to ``fit`` grew, or one tree that was assigned."""

    sampling: Sampling
    # Unfitted, with the parameters that the trees were grown by.
    prototype: BaseTree
    max_features: int
    # None for a tree from outside any forest, whose sample is not known.
    target_checksum: int | None
    balances_samples: bool
    # It outlives the sampling's weights, which a pickle leaves out.
    weights_checksum: int | None = None
    # The model records only the least of its batches'.
    ccp_alpha: float = 0.0

    def to_state(self) -> dict[str, Any]:
        """Give plain data for a pickle, which must name no private module."""
        # A row's weight often tells its class, and a pickle is often shared.
        sampling = self.sampling._replace(weights=None)
        return self._asdict() | {"sampling": sampling._asdict()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Batch":
        """Rebuild a batch from what `to_state` gave."""
        return cls(**state)._replace(sampling=Sampling(**state["sampling"]))

    @property
    def lacks_weights(self) -> bool:
        """Whether the rows cannot be drawn again until their weights are given."""
        _, _, n_draws, weights = self.sampling
        return None not in (n_draws, self.weights_checksum) and weights is None

    def rows(self) -> list[NDArray[np.int32]]:
        """List each tree's rows, or raise the AttributeError that `hasattr` needs."""
        if self.target_checksum is None:
            raise AttributeError(f"There is no estimators_samples_: {UNKNOWN_SAMPLE}.")
        if self.lacks_weights:
            raise AttributeError(
                "There is no estimators_samples_: drawing them again needs each row's "
                "weight, which a pickle leaves out since it can tell the row's class. "
                "Read estimators_samples_ before pickling."
            )
        return self.sampling.rows()

    def draws_like(self, other: "Batch") -> bool:
        """Whether the two drew their samples from the same rows, in the same way."""
        own, others = self.sampling, other.sampling
        return (
            self.target_checksum == other.target_checksum
            and self.weights_checksum == other.weights_checksum
            and (own.n_rows, own.n_draws) == (others.n_rows, others.n_draws)
        )


class Source(NamedTuple):
    """What a forest knows of one of its trees, beyond the tree's own model."""

    batch: Batch
    kept_targets: tuple[KeptTargets, ...] | None


# Kept beside the trees that forests hand out, so that a tree's pickle holds nothing of
# the training rows, and so that refitting or editing a tree breaks the link.
_SOURCES: WeakKeyDictionary[Model, Source] = WeakKeyDictionary()


def source_of(tree: BaseTree) -> Source:
    """Find how a fitted tree drew its rows, if a forest handed it out."""
    if source := _SOURCES.get(tree.model_):
        return source
    sampling = Sampling(np.zeros(1, np.uint32), tree.model_._tree.n_rows, None, None)
    batch = Batch(sampling, clone(tree), tree.max_features_, None, False)
    return Source(batch._replace(ccp_alpha=tree.ccp_alpha_), None)


def list_samples(batches: Sequence[Batch]) -> list[NDArray[np.int32]]:
    """List the rows of each tree of each batch."""
    return [rows for batch in batches for rows in batch.rows()]


def avoid_repeats(seed: int, batches: Sequence[Batch], n_trees: int) -> int:
    """Give a forest's seed under which no tree that is added repeats one of these.

    A tree's seed follows from its position, which slicing ``estimators_`` changes.
    """
    used = np.concatenate([batch.sampling.seeds for batch in batches])
    while True:
        earlier, added = np.split(_core.tree_seeds(seed, n_trees), [len(used)])
        if np.array_equal(earlier, used) or not np.isin(added, used).any():
            return seed
        seed += 1


def latest_sampling(batches: Sequence[Batch]) -> Sampling:
    """Join the last batch with those just before it that drew from the same rows."""
    alike = list(takewhile(batches[-1].draws_like, reversed(batches)))
    seeds = np.concatenate([batch.sampling.seeds for batch in reversed(alike)])
    return batches[-1].sampling._replace(seeds=seeds)


class Trees(Sequence[BaseTree]):
    """A forest's trees as fitted estimators, each built when it is asked for."""

    def __init__(self, model: ForestModel, batches: Sequence[Batch]) -> None:
        self._model, self._batches = model, batches
        # Code often names one tree many times, as in estimators_[0].tree_.value[i].
        # Only its model is shared, since a caller may edit or refit the estimator.
        self._last_built: dict[int, Model] = {}

    def __len__(self) -> int:
        return self._model.n_trees

    @overload
    def __getitem__(self, index: int) -> BaseTree: ...
    @overload
    def __getitem__(self, index: slice) -> list[BaseTree]: ...
    def __getitem__(self, index: int | slice) -> BaseTree | list[BaseTree]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"The forest has {len(self)} trees, so no tree {index}.")
        position = range(len(self))[index]
        batch, kept = self._batch_of(position), self._model.kept_targets
        model = self._last_built.get(position)
        if model is None:
            alpha = max(batch.ccp_alpha, self._model.ccp_alpha)
            model = replace(self._model.tree(position), ccp_alpha=alpha)
            self._last_built = {position: model}
            _SOURCES[model] = Source(batch, kept and (kept[position],))
        tree = deepcopy(batch.prototype)
        if batch.target_checksum is not None:
            tree.random_state = batch.sampling.seeds.item()
        tree._adopt(model)
        tree.max_features_ = batch.max_features
        return tree

    def _batch_of(self, position: int) -> Batch:
        """Give a tree's batch, with only that tree's seed."""
        for batch in self._batches:
            if position < len(batch.sampling.seeds):
                break
            position -= len(batch.sampling.seeds)
        seeds = batch.sampling.seeds[[position]]
        return batch._replace(sampling=batch.sampling._replace(seeds=seeds))

    def __add__(self, others: Iterable[BaseTree]) -> list[BaseTree]:
        return [*self, *others]

    def __radd__(self, others: Iterable[BaseTree]) -> list[BaseTree]:
        return [*others, *self]

    def __getattr__(self, name: str) -> NoReturn:
        message = f"estimators_ has no attribute {name!r}"
        if hasattr(list, name):
            message += ". Edit list(forest.estimators_), and assign it to estimators_"
        raise AttributeError(f"{message}.")

    def __repr__(self) -> str:
        return f"<{len(self):,} fitted {type(self._batches[-1].prototype).__name__}s>"

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)
