"""Keeping Dask's expressions from deadlocking on Python 3.11.

There, each `cached_property` has one lock for all instances. A frame's ``npartitions``
and ``divisions`` call each other, so a caller that is planning and a scheduler in the
same process can take their locks in opposite orders. Python 3.12 dropped the lock.
"""

import sys
from contextlib import nullcontext
from functools import cached_property  # noqa: TID251

from dask import Expr


def unlock_expressions() -> None:
    """Drop that lock from every expression class that has been imported so far."""
    if sys.version_info < (3, 12):
        kinds: list[type] = [Expr]
        while kinds:
            kind = kinds.pop()
            kinds += kind.__subclasses__()
            for member in vars(kind).values():
                if isinstance(member, cached_property):
                    vars(member)["lock"] = nullcontext()
