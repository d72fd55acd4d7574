"""Markdown tables, printed a row at a time."""


def print_header(*titles: str) -> None:
    """Start a table."""
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells: object) -> None:
    """Print one row of a table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
