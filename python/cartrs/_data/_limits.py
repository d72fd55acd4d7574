"""The largest tables and targets taken, which docs/reference/limits.md lists."""

MOST = {
    # The engine numbers nodes in 32 bits, and a tree has up to two for each row.
    "rows": 2**31 - 1,
    # A fit keeps facts about each column, even an empty one of a sparse matrix.
    "columns": 2**26,
    # Each node keeps a share for each class.
    "classes": 2**24,
}


def check_count(name: str, count: int, things: str) -> None:
    """Refuse an argument that has too many "rows", "columns" or "classes"."""
    if count > MOST[things]:
        raise ValueError(
            f"{name} has {count:,} {things}, but the limit is {MOST[things]:,}."
        )
