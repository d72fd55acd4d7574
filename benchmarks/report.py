"""Markdown tables, printed a row at a time."""


def print_header(*titles: str) -> None:
    """Start a table."""
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells: object) -> None:
    """Print one row of a table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def milliseconds(seconds: float) -> str:
    """Show three significant digits, or more for a whole number."""
    return f"{seconds * 1e3:.3g}" if seconds < 0.1 else f"{seconds * 1e3:,.0f}"
