"""A list that prints as a report, without flooding a prompt."""

from typing import ClassVar, Self, SupportsIndex, TypeVar, overload

Item = TypeVar("Item")


class Listing(list[Item]):
    """`print` shows all of it, and a prompt or a notebook shows the start."""

    shown_at_a_prompt: ClassVar[int]

    def text(self) -> str:
        """Write out the items, of which there is at least one."""
        raise NotImplementedError

    @overload
    def __getitem__(self, index: SupportsIndex) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Item | Self:
        if not isinstance(index, slice):
            return super().__getitem__(index)
        part = type(self)(super().__getitem__(index))
        vars(part).update(vars(self))
        return part

    def __str__(self) -> str:
        return self.text() if self else "[]"

    def __repr__(self) -> str:
        start = str(self[: self.shown_at_a_prompt])
        more = len(self) - self.shown_at_a_prompt
        return f"{start}\n{left_out(more)}" if more > 0 else start


def left_out(count: int) -> str:
    return f"... {count:,} more, which print() shows"
