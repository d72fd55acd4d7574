"""Timing a call, and reading the memory in use."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

BUDGET_SECONDS = 0.25
FIT_BUDGET_SECONDS = 0.8
THREE_RUNS_SECONDS = 2
SLOW_SECONDS = 0.5
N_SPELLS = 4


def best_time(
    call: Callable[[], object],
    budget: float = BUDGET_SECONDS,
    patience: float = THREE_RUNS_SECONDS,
) -> float:
    """Repeat a call until the budget is spent, and return its quickest run."""
    times: list[float] = []
    spent = 0.0
    # A first run may be all set-up, so a call gets three unless patience runs out.
    while spent < budget or (len(times) < 3 and spent < patience):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return min(times)


def library_time(
    library: str, call: Callable[[], object], budget: float = BUDGET_SECONDS
) -> float:
    """Time a library's call, but only once if it is a slow one of scikit-learn's."""
    if library == "scikit-learn":
        return best_time(call, min(budget, SLOW_SECONDS), SLOW_SECONDS)
    return best_time(call, budget)


def best_times(calls: Sequence[Callable[[], object]]) -> list[float]:
    """Time calls in alternating spells, so that the machine's slow ones slow all."""
    budget, patience = BUDGET_SECONDS / N_SPELLS, SLOW_SECONDS / N_SPELLS
    spells = [
        [best_time(call, budget, patience) for call in calls] for _ in range(N_SPELLS)
    ]
    return list(map(min, zip(*spells, strict=True)))


def process_bytes(kind: str) -> int:
    """Read one of the sizes that Linux gives for this process."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return int(dict(line.split(":", 1) for line in lines)[kind].split()[0]) * 1024
