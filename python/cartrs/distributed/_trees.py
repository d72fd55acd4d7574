"""One tree from a cluster's partitions: its top in rounds, and then its subtrees."""

import math
from collections.abc import Callable
from contextlib import nullcontext

from dask.distributed import Client, as_completed

from cartrs import _core
from cartrs._fit._growth import Growth
from cartrs._fit._progress import progress_bar
from cartrs.distributed._budget import Budget
from cartrs.distributed._rounds import grow_top
from cartrs.distributed._shards import Shards
from cartrs.distributed._subtrees import start_subtrees


def grow_tree(
    client: Client,
    handed_over: list[Shards],
    growth: Growth,
    budget: Budget,
    n_jobs: int,
    on_round: Callable[[int | None], None] = lambda depth: None,
    verbose: bool = False,
) -> "_core._Grown | None":
    """Grow the tree, or give None if pooling rare levels left nothing to split on.

    The shards are taken out of their list, so that they can be freed part-way.
    """
    shards = handed_over.pop()
    # For the progress bar: each depth takes about as long, and a balanced tree has
    # this many.
    n_rows = shards.targets.n_rows
    n_depths = min(growth.max_depth or math.inf, math.log2(n_rows + 1)) + 1
    with progress_bar(1) if verbose else nullcontext(lambda _: None) as show:
        done = 0.0

        def start_round(depth: int) -> None:
            nonlocal done
            on_round(depth)
            show(done := max(done, depth / max(n_depths, depth + 1)))

        top = grow_top(client, shards, growth, budget, n_jobs, start_round)
        plan, state = top.plan.result(), top.state
        on_round(None)
        bundles = []
        if subtrees := plan.subtrees(state):
            most_rows = budget.subtree_rows
            bundles = start_subtrees(client, shards, top, subtrees, most_rows, n_jobs)
        del shards, top  # Each table can now be freed as soon as its rows are sent.
        for n_grown, _ in enumerate(as_completed(bundles, loop=client.loop), 1):
            show(done + (1 - done) * n_grown / len(bundles))
        parts = [part for bundle in client.gather(bundles) for part in bundle]

    grown: _core._Grown | None = plan.assemble(state, parts)
    return grown
