"""What a fitted column holds, and what the engine's numbers mean in it."""

import math
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, Literal, TypeAlias

import numpy as np

from cartrs._caching import cached_property
from cartrs._data._level_types import PLACEHOLDERS
from cartrs._data._levels import UNSEEN, LevelIndex

Kind: TypeAlias = Literal[
    "number", "boolean", "levels", "ordered", "datetime", "date", "time", "duration"
]

NUMERIC: frozenset[Kind | None] = frozenset({"number", "boolean"})
LABELLED: tuple[Kind, ...] = ("levels", "ordered")
TEMPORAL: tuple[Kind, ...] = ("datetime", "date", "time", "duration")
EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Column:
    """How one feature's values map to the floats that the engine compares.

    Attributes
    ----------
    kind : str
        "number"; "boolean", as 0 or 1; "levels" or "ordered", as a position in
        `levels`; "datetime" or "date", as microseconds since 1970; "time", as
        microseconds since midnight; or "duration", as microseconds.
    levels : tuple
        The labels: sorted for "levels", and in their own order for "ordered". A
        model keeps only those that its questions need.
    zone : str or None
        A datetime's zone, by name or as an offset such as "+05:30". With one, the
        microseconds are counted in UTC.
    origin : int
        Microseconds taken from every value, so that floats can tell nanoseconds apart.
    dropped : tuple of str
        The types of the labels that were in training and are not among `levels`.
    expects_levels : bool
        Whether a table with none of `levels` deserves a warning, because the tree
        splits on them and pooled none. It follows from the tree, and is not saved.
    """

    kind: Kind = "number"
    levels: tuple[Any, ...] = ()
    zone: str | None = None
    origin: int = 0
    dropped: tuple[str, ...] = ()
    expects_levels: bool = field(default=False, compare=False, repr=False)

    @property
    def placeholders(self) -> tuple[Any, ...]:
        """A made-up label of each type that was dropped."""
        return tuple(PLACEHOLDERS[name] for name in self.dropped)

    @property
    def holds_text(self) -> bool:
        """Whether its labels were text, or it had none."""
        examples = self.levels[:1] or self.placeholders or ("",)
        return str in map(type, examples)

    @cached_property
    def level_index(self) -> LevelIndex:
        """The lookup from labels to positions, kept between predictions."""
        # An order has no place for an unseen label, so there it is missing.
        unseen = UNSEEN if self.kind == "levels" else math.nan
        return LevelIndex(self.levels, self.placeholders, unseen)

    def decode(self, number: float) -> Any:
        """Give back the user's value for one of the engine's numbers.

        Parameters
        ----------
        number : float
            A value, or a threshold between two values.

        Returns
        -------
        object
            None for NaN. Otherwise the greatest value of the column's type that is not
            above ``number``, so ``x <= threshold`` still holds after decoding. Times
            stop at microseconds, and are NumPy's outside the years 1 to 9999.
        """
        if math.isnan(number):
            return None
        if self.kind == "number" or math.isinf(number):
            return float(number)
        whole = math.floor(number)
        if self.kind == "boolean":
            return whole > 0
        if self.kind in LABELLED:
            return self.levels[whole]
        try:
            return self._decode_time(timedelta(microseconds=whole + self.origin))
        except OverflowError:
            scalar = np.timedelta64 if self.kind == "duration" else np.datetime64
            return scalar((whole + self.origin) // 10**6, "s")

    def _decode_time(self, elapsed: timedelta) -> Any:
        if self.kind == "duration":
            return elapsed
        moment = EPOCH + elapsed
        if self.kind == "date":
            return moment.date()
        if self.kind == "time":
            return moment.time()
        if self.zone is None:
            return moment
        return moment.replace(tzinfo=UTC).astimezone(find_zone(self.zone))


NUMBER = Column()
BOOLEAN = Column("boolean")


def find_zone(name: str) -> tzinfo:
    """Look up a zone's name or offset. UTC stands in for one this machine lacks."""
    from zoneinfo import ZoneInfo  # Slow to import, and needed only to show a time.

    try:
        if name.startswith(("+", "-")):
            return datetime.strptime(name, "%z").tzinfo or UTC
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return UTC
