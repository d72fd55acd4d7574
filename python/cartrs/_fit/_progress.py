"""The progress bar that ``verbose=True`` shows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}"


@contextmanager
def progress_bar(n_trees: int) -> Iterator[Callable[[float], None]]:
    """Show a bar, and give a function that takes the number of trees grown so far."""
    from tqdm.auto import tqdm  # Slow to import, and needed only here.

    title = "Growing the tree" if n_trees == 1 else f"Growing {n_trees} trees"
    with tqdm(desc=title, total=n_trees, bar_format=_FORMAT, miniters=0) as bar:

        def show(n_grown: float) -> None:
            bar.update(min(n_grown, n_trees) - bar.n)

        yield show
        bar.n = n_trees
