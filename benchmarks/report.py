"""Markdown tables, printed a row at a time."""

from collections.abc import Iterable
from statistics import geometric_mean

# The rows of the summaries that the README and its chart show. All are of fitting.
SHALLOW, DEEP, REAL, RANDOM_FORESTS, EXTRA_TREES = HEADLINES = (
    "A million rows, depth 8",
    "A million rows, any depth",
    "Real tables",
    "Random forests",
    "Extra trees",
)

# Each library's seconds for the same work.
Times = dict[str, float]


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


def times(ratio: float) -> str:
    """Show a ratio, with fewer decimals as it grows."""
    return f"{ratio:.{2 if ratio < 2 else 1 if ratio < 20 else 0}f}×"


def leads(found: Times) -> tuple[float, float]:
    """Say how many times faster cartrs is than scikit-learn, and than any peer."""
    fastest = min(time for name, time in found.items() if name != "cartrs")
    return found["scikit-learn"] / found["cartrs"], fastest / found["cartrs"]


def print_times(title: str, cases: dict[str, Times], names: Iterable[str]) -> None:
    """Print a row of milliseconds and leads for each case."""
    print_header(title, *names, "Over scikit-learn", "Over the fastest peer")
    for case, found in cases.items():
        cells = [milliseconds(found[name]) if name in found else "" for name in names]
        print_row(case, *cells, *map(times, leads(found)))


def print_summary(groups: dict[str, list[Times]]) -> None:
    """Print the geometric mean and the range of the leads in each group of cases."""
    print_header("Work", "Over scikit-learn", "Range", "Over the fastest peer", "Range")
    for work, cases in groups.items():
        cells = []
        for ratios in zip(*map(leads, cases), strict=True):
            spread = f"{times(min(ratios))[:-1]}–{times(max(ratios))}"
            cells += [times(geometric_mean(ratios)), spread]
        if cells:
            print_row(work, *cells)
