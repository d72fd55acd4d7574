"""Which values of one column can reach a node, after every split above it."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Self, TypeAlias

from cartrs.export._outline import Visit
from cartrs.export._subject import Subject


class Interval(NamedTuple):
    """The values of a column that is split by thresholds."""

    above: float | None  # inf if only missing values are left
    at_most: float | None  # inf if all that are present are
    takes_missing: bool  # whatever the other columns hold
    may_take_missing: bool  # that, or if surrogates send them

    def __and__(self, other: Self) -> "Interval":
        lows = [low for low in (self.above, other.above) if low is not None]
        highs = [high for high in (self.at_most, other.at_most) if high is not None]
        return Interval(
            max(lows, default=None),
            min(highs, default=None),
            self.takes_missing and other.takes_missing,
            self.may_take_missing and other.may_take_missing,
        )

    @property
    def by_surrogate(self) -> bool:
        return self.may_take_missing and not self.takes_missing

    @property
    def is_only_missing(self) -> bool:
        return self.above == math.inf


class Levels(NamedTuple):
    """Some levels or, if `is_inverted`, every other level, unseen or missing."""

    positions: frozenset[int]
    is_inverted: bool

    def __and__(self, other: Self) -> "Levels":
        if self.is_inverted and other.is_inverted:
            return Levels(self.positions | other.positions, True)
        if self.is_inverted:
            return Levels(other.positions - self.positions, False)
        if other.is_inverted:
            return Levels(self.positions - other.positions, False)
        return Levels(self.positions & other.positions, False)


class Subset(NamedTuple):
    """The values of a column that is split by sets of levels."""

    certain: Levels  # whatever the other columns hold
    possible: Levels  # those, and the ones that surrogates may send

    def __and__(self, other: Self) -> "Subset":
        return Subset(self.certain & other.certain, self.possible & other.possible)

    @property
    def takes_missing(self) -> bool:
        return self.certain.is_inverted

    @property
    def by_surrogate(self) -> bool:
        return self.certain != self.possible


Reach: TypeAlias = Interval | Subset


def walk_reach(
    model: Subject, visits: list[Visit]
) -> Iterator[tuple[Visit, Mapping[int, Reach]]]:
    """Pair each visit with what reaches it, by feature.

    The mapping is in the order that the path first asks of each feature. It is reused
    from one visit to the next, so that a long path is not copied at every step.
    """
    reach: dict[int, Reach] = {}
    replaced: list[tuple[int, Reach | None]] = []  # by each step of the path
    yield visits[0], reach
    for visit in visits[1:]:
        while len(replaced) >= visit.depth:
            feature, earlier = replaced.pop()
            if earlier is None:
                del reach[feature]
            else:
                reach[feature] = earlier
        feature = model.nodes.feature.item(visit.parent)
        earlier = reach.get(feature)
        replaced.append((feature, earlier))
        reach[feature] = _narrowed(earlier, model, visit)
        yield visit, reach


def _narrowed(earlier: Reach | None, model: Subject, visit: Visit) -> Reach:
    own, *surrogates = model.questions(visit.parent)
    is_default = model.nodes.missing_go_to_left.item(visit.parent) == visit.is_left
    takes_missing = is_default and not surrogates
    may_take_missing = is_default or bool(surrogates)
    if math.isnan(own.threshold):
        sides = own.left_levels, own.right_levels
        this, other = sides if visit.is_left else sides[::-1]
        listed = Levels(frozenset(this), is_inverted=False)
        all_but = Levels(frozenset(other), is_inverted=True)
        subset = Subset(
            all_but if takes_missing else listed,
            all_but if may_take_missing else listed,
        )
        return earlier & subset if isinstance(earlier, Subset) else subset
    above, at_most = (None, own.threshold) if visit.is_left else (own.threshold, None)
    interval = Interval(above, at_most, takes_missing, may_take_missing)
    return earlier & interval if isinstance(earlier, Interval) else interval
