"""Text in aligned columns."""

from collections.abc import Collection, Iterable, Mapping, Sequence


def aligned(columns: Mapping[str, Sequence[str]], left: Collection[str]) -> list[str]:
    """Lay out a line of headings, then a line for each row.

    Columns whose headings are in `left` are set to the left, and others to the right.
    """
    cells: list[Iterable[str]] = []
    for position, (heading, texts) in enumerate(columns.items(), start=1):
        column = [heading, *texts]
        width = max(map(len, column))
        if heading not in left:
            column = [text.rjust(width) for text in column]
        elif position < len(columns):
            column = [text.ljust(width) for text in column]
        cells.append(column)
    return ["  ".join(row).rstrip() for row in zip(*cells, strict=True)]
