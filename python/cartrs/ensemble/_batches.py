"""What a forest remembers of each call to ``fit``, and its trees as estimators."""

import zlib
from collections.abc import Sequence
from copy import deepcopy
from itertools import takewhile
from typing import Any, NamedTuple, overload

import numpy as np

from cartrs._fit._sampling import Sampling
from cartrs._model._task import Target
from cartrs.ensemble._model import ForestModel
from cartrs.tree._base import BaseTree
from cartrs.tree._model import Model


class Batch(NamedTuple):
    """The trees that one call to ``fit`` grew. Only ``warm_start`` makes a second."""

    sampling: Sampling
    # Unfitted, with the parameters that the trees were grown by.
    prototype: BaseTree
    max_features: int
    target_checksum: int
    balances_samples: bool

    def to_state(self) -> dict[str, Any]:
        """Give plain data for a pickle, which must name no private module."""
        sampling = self.sampling
        if sampling.n_draws is None:
            # Only a draw needs the weights again, and they can tell each row's class.
            sampling = sampling._replace(weights=None)
        return self._asdict() | {"sampling": sampling._asdict()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Batch":
        """Rebuild a batch from what `to_state` gave."""
        return cls(**state)._replace(sampling=Sampling(**state["sampling"]))

    def draws_like(self, other: "Batch") -> bool:
        """Whether the two drew their samples from the same rows, in the same way."""
        own, others = self.sampling, other.sampling
        return (
            self.target_checksum == other.target_checksum
            and (own.n_rows, own.n_draws) == (others.n_rows, others.n_draws)
            and np.array_equal(np.asarray(own.weights), np.asarray(others.weights))
        )


def checksum(target: Target) -> int:
    """Sum up the targets in a number by which the training rows can be recognised."""
    return zlib.crc32(np.ascontiguousarray(target.values).data)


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
        if not -len(self) <= index < len(self):
            raise IndexError(f"The forest has {len(self)} trees, so no tree {index}.")
        position = range(len(self))[index]
        model = self._last_built.get(position)
        if model is None:
            model = self._model.tree(position)
            self._last_built = {position: model}
        return self._as_estimator(position, model)

    def _as_estimator(self, position: int, model: Model) -> BaseTree:
        in_batch = position
        for batch in self._batches:
            if in_batch < len(batch.sampling.seeds):
                break
            in_batch -= len(batch.sampling.seeds)
        tree = deepcopy(batch.prototype)
        tree.random_state = int(batch.sampling.seeds[in_batch])
        tree._adopt(model)
        tree.max_features_ = batch.max_features
        return tree

    def __repr__(self) -> str:
        return f"<{len(self):,} fitted {type(self._batches[-1].prototype).__name__}s>"

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)
