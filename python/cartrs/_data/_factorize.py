"""A column's distinct values, and each row's position among them.

X's levels and y's classes are both found here, unless a frame's own library finds them.
"""

from collections import defaultdict
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cartrs._data._cells import representatives

Factorized: TypeAlias = tuple[NDArray[Any], NDArray[np.integer[Any]]]

# Whole numbers of smaller magnitude are counted, which is much quicker than sorting.
_COUNTED_SPAN = 1 << 16
# Counting visits every number in the range, so the range must not dwarf the rows.
_COUNTED_PER_ROW = 16
_SAMPLED_ROWS = 8192
# Fewer texts would not repay the table of hashes.
_HASHED_ROWS = 8192


def factorize(values: NDArray[Any]) -> Factorized:
    """Factorize a 1-D array. Numbers and times come sorted, and others in any order."""
    kind = values.dtype.kind
    if kind in "biuf" and (counted := _by_counting(values)):
        return counted
    if kind in "biufmM":
        return np.unique(values, return_inverse=True)
    if kind == "U" and len(values) > _HASHED_ROWS and (hashed := _by_hash(values)):
        return hashed
    distinct, codes = factorize_objects(values.tolist())
    return np.fromiter(distinct, values.dtype, len(distinct)), codes


def factorize_objects(objects: list[Any]) -> tuple[list[Any], NDArray[np.intp]]:
    """Factorize hashable objects, visiting each row only from compiled code."""
    code_of: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(code_of.__getitem__, objects), np.intp, len(objects))
    return list(code_of), codes


def _by_counting(values: NDArray[Any]) -> Factorized | None:
    """Give None unless all are small whole numbers."""
    lowest, highest = values.min().item(), values.max().item()
    is_small = max(-lowest, highest) < _COUNTED_SPAN  # False if there is a NaN.
    if not is_small or highest - lowest > _COUNTED_PER_ROW * len(values):
        return None
    whole = values.astype(np.int32)
    if values.dtype.kind == "f" and (whole != values).any():
        return None
    if lowest:
        whole -= int(lowest)
    codes, used = whole.view(np.uint32), np.arange(int(highest - lowest) + 1)
    if len(used) > 2:  # The two extremes are known to be used.
        used, codes = _renumber(codes, len(used))
    return (used + int(lowest)).astype(values.dtype), codes


def _by_hash(texts: NDArray[np.str_]) -> Factorized | None:
    """Group fixed-width text without making objects, or give None if hashes collide."""
    letters = np.ascontiguousarray(texts).view(np.uint32).reshape(len(texts), -1)
    factors = np.random.default_rng(0).integers(0, 2**32, letters.shape[1], np.uint32)
    hashes = np.einsum("rl,l->r", letters, factors) // (2**32 // _COUNTED_SPAN)
    used, codes = _renumber(hashes, _COUNTED_SPAN)
    if len(used) ** 2 > 16 * _COUNTED_SPAN:  # A collision is all but certain.
        return None
    rows = representatives(codes, len(used))
    is_exact = np.array_equal(letters[rows].take(codes, axis=0), letters)
    return (texts[rows], codes) if is_exact else None


def _renumber(
    codes: NDArray[np.uint32], size: int
) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """Find which of ``size`` codes are used, and close the gaps between those."""
    is_used = np.zeros(size, bool)
    # A sample often holds every code, which saves reading the rest.
    for rows in (codes[:: 1 + len(codes) // _SAMPLED_ROWS], codes):
        is_used[rows] = True
        (used,) = is_used.nonzero()
        if len(used) == size:
            return used, codes
    return used, (np.cumsum(is_used) - 1).astype(np.uint32).take(codes)
