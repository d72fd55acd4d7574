"""Reading an untrusted state by type, with errors that say where it is wrong."""

import reprlib
from collections.abc import Collection
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from cartrs._model._storage._json import NON_FINITE

_Scalar = TypeVar("_Scalar", np.bool_, np.int64, np.float64)

# For each type of array: what to call an item, and the types that JSON gives for one.
_ITEMS: dict[type, tuple[str, set[type]]] = {
    np.bool_: ("true or false", {bool}),
    np.int64: ("a whole number", {int}),
    np.float64: ("a number", {int, float}),
}


class Field:
    """A value in a saved state, and the path that leads to it."""

    def __init__(self, value: Any, path: str = "") -> None:
        self.value = value
        self.path = path

    def __getitem__(self, key: str | int) -> "Field":
        step = f".{key}" if isinstance(key, str) else f"[{key}]"
        path = (self.path + step).removeprefix(".")
        if isinstance(key, str) and not (
            isinstance(self.value, dict) and key in self.value
        ):
            raise ValueError(f"{path} is absent.")
        return Field(self.value[key], path)

    def refuse(self, expected: str) -> NoReturn:
        """Raise the error for a value that is not what it should be."""
        value = self.value.item() if isinstance(self.value, np.generic) else self.value
        raise ValueError(f"{self.path} must be {expected}, not {reprlib.repr(value)}.")

    def require_keys(self, keys: Collection[str]) -> None:
        """Check that this is an object with exactly these fields."""
        if not isinstance(self.value, dict):
            self.refuse("an object")
        prefix = f"{self.path}." if self.path else ""
        for key in keys:
            if key not in self.value:
                raise ValueError(f"{prefix}{key} is absent.")
        for key in self.value:
            if key not in keys:
                raise ValueError(f"{prefix}{key!s:.80} is no part of the format.")

    def items(self) -> list["Field"]:
        """Read a list that is not empty."""
        if not (isinstance(self.value, list) and self.value):
            self.refuse("a list with something in it")
        return [self[position] for position in range(len(self.value))]

    def choice(self, options: Collection[str]) -> Any:
        """Read one of a few words."""
        if not (isinstance(self.value, str) and self.value in options):
            self.refuse(f"one of {', '.join(map(repr, options))}")
        return self.value

    def integer(self, lowest: int, highest: int) -> int:
        """Read a whole number within bounds."""
        if not (type(self.value) is int and lowest <= self.value <= highest):
            self.refuse(f"a whole number from {lowest} to {highest}")
        return self.value

    def number(self) -> float:
        """Read a float, which may be one of the words for those that are not finite."""
        if isinstance(self.value, str) and self.value in NON_FINITE:
            return NON_FINITE[self.value]
        if type(self.value) not in (int, float):
            self.refuse("a number")
        try:
            return float(self.value)
        except OverflowError:
            self.refuse("within the range of a float")

    def array(self, kind: type[_Scalar], length: int | None = None) -> NDArray[_Scalar]:
        """Read a flat array into memory of its own."""
        return self.borrow(kind, length).copy()

    def borrow(
        self, kind: type[_Scalar], length: int | None = None
    ) -> NDArray[_Scalar]:
        """Read a flat array from a JSON list, or from a pickle's without a copy."""
        array: NDArray[_Scalar]
        if isinstance(self.value, list):
            array = self._convert(kind)
        elif (
            isinstance(self.value, np.ndarray)
            and self.value.ndim == 1
            and np.can_cast(self.value.dtype, kind, "equiv")
        ):
            array = np.require(self.value, kind, ["C", "A", "E"])
        else:
            self.refuse(f"a list in which each item is {_ITEMS[kind][0]}")
        if length is not None and len(array) != length:
            raise ValueError(f"{self.path} must have {length} items, not {len(array)}.")
        return array

    def require_each(self, holds: NDArray[np.bool_], expected: str) -> None:
        """Refuse the first item of an array for which something does not hold."""
        if not holds.all():
            self[int(holds.argmin())].refuse(expected)

    def _convert(self, kind: type[_Scalar]) -> NDArray[_Scalar]:
        # NumPy would take true or "1" for 1, and round 1.5, so types are checked first.
        description, allowed = _ITEMS[kind]
        items = self.value
        types = set(map(type, items))
        if kind is np.float64 and str in types:
            items = [NON_FINITE.get(x, x) if type(x) is str else x for x in items]
            types = set(map(type, items))
        if not types <= allowed:
            is_allowed = np.array([type(item) in allowed for item in items])
            self.require_each(is_allowed, description)
        try:
            return np.array(items, kind)
        except OverflowError:
            raise ValueError(f"{self.path} holds a number that is too large.") from None
