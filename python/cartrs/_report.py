"""Results that are plain lists, and also read well at a prompt and in a notebook."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Self, SupportsIndex, TypeVar, overload

Item = TypeVar("Item")

_SIGNIFICANT_DIGITS = 4
_LONG_TEXT = 40  # characters


class TextColumn(NamedTuple):
    """A column of a table, ready to print."""

    heading: str
    cells: Sequence[str]
    is_words: bool = False  # Words are set to the left, and numbers to the right.


class Listing(list[Item]):
    """A list that `print` shows whole. A prompt or a notebook shows its start."""

    shown_at_a_prompt: ClassVar[int] = 40
    note: str = ""  # a line to go beneath

    def columns(self) -> list[TextColumn]:
        """Write the items, of which there is at least one, as a table."""
        raise NotImplementedError

    def text(self) -> str:
        return "\n".join(text_table(self.columns()))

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
        return "\n".join(filter(None, [self.text() if self else "[]", self.note]))

    def __repr__(self) -> str:
        start, remarks = self._excerpt()
        return "\n".join([start.text() if start else "[]", *remarks])

    def _repr_html_(self) -> str:
        start, remarks = self._excerpt()
        table = html_table(start.columns()) if start else "<p>[]</p>"
        return table + "".join(f"<p>{_escape(line)}</p>" for line in remarks)

    def _excerpt(self) -> tuple[Self, list[str]]:
        more = len(self) - self.shown_at_a_prompt
        remarks = [f"... {more:,} more, which print() shows" * (more > 0), self.note]
        return self[: self.shown_at_a_prompt], list(filter(None, remarks))


class Report(Listing[dict[str, Any]]):
    """A list of dicts that shows as a table, and that `pandas.DataFrame` takes.

    Parameters
    ----------
    records : iterable of dict
        The rows, all with the same keys. None and NaN show as blanks.
    formats : dict of str, optional
        For any key, a specification for `format`, such as ".1%". Other numbers get the
        decimals that give their column's largest four significant digits.
    note : str, optional
        A line to show beneath the table.
    """

    def __init__(
        self,
        records: Iterable[dict[str, Any]] = (),
        *,
        formats: Mapping[str, str] | None = None,
        note: str = "",
    ) -> None:
        super().__init__(records)
        self._formats = dict(formats or {})
        self.note = note

    def field(self, key: str) -> list[Any]:
        """List every record's value for one key."""
        return [record[key] for record in self]

    def columns(self) -> list[TextColumn]:
        """Write each field. Long text goes last, so that the figures stay together."""
        columns = [
            write_column(key, self.field(key), self._formats.get(key))
            for key in self[0]
        ]
        return sorted(columns, key=lambda each: max(map(len, each.cells)) > _LONG_TEXT)


def write_column(
    heading: str, values: Sequence[Any], spec: str | None = None
) -> TextColumn:
    """Write values by the `format` specification given, or by one that suits them."""
    if not all(isinstance(value, Real | None) for value in values):
        texts = ["" if value is None else str(value) for value in values]
        cells = [text if text.isprintable() else repr(text)[1:-1] for text in texts]
        return TextColumn(heading, cells, is_words=True)
    spec = spec or _suitable_spec([value for value in values if value is not None])
    cells = ["" if v is None or math.isnan(v) else format(v, spec) for v in values]
    return TextColumn(heading, cells)


def _suitable_spec(numbers: list[Any]) -> str:
    if all(isinstance(number, Integral) for number in numbers):
        return ","
    largest = max(filter(math.isfinite, map(abs, numbers)), default=0) or 1
    if not 1e-4 <= largest < 1e15:
        return f".{_SIGNIFICANT_DIGITS}g"
    return f",.{max(_SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(largest)), 0)}f"


def text_table(columns: Sequence[TextColumn]) -> list[str]:
    """Lay out a line of headings, then a line for each row."""
    padded = []
    for column in columns:
        texts = [column.heading, *column.cells]
        width = max(map(len, texts))
        if not column.is_words:
            texts = [text.rjust(width) for text in texts]
        elif column is not columns[-1]:
            texts = [text.ljust(width) for text in texts]
        padded.append(texts)
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def _escape(text: str) -> str:
    """Make text safe to place in HTML."""
    import html  # Slow to import, and only a notebook needs it.

    return html.escape(text)


def html_table(columns: Sequence[TextColumn]) -> str:
    """Write a table for a notebook, whose own style sets every cell to the right."""
    left = ' style="text-align: left; white-space: pre-wrap"'

    def row(tag: str, texts: Iterable[str]) -> str:
        cells = (
            f"<{tag}{left * column.is_words}>{_escape(text)}</{tag}>"
            for column, text in zip(columns, texts, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    head = row("th", (column.heading for column in columns))
    records = zip(*(column.cells for column in columns), strict=True)
    body = "".join(row("td", texts) for texts in records)
    # These classes stop Jupyter's MathJax from reading dollar signs as formulas.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<thead>{head}</thead><tbody>{body}</tbody></table>"
    )
