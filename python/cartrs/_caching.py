"""A cached property that makes no thread wait for another."""

import sys
from contextlib import nullcontext
from functools import cached_property as _standard  # noqa: TID251
from typing import TYPE_CHECKING

if TYPE_CHECKING or sys.version_info >= (3, 12):
    cached_property = _standard
else:

    def cached_property(compute):
        """Drop Python 3.11's lock, which all instances of a class would share."""
        cached = _standard(compute)
        cached.lock = nullcontext()
        return cached
