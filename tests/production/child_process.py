"""Running a function where a crash, a hang, a signal or a cap harms nothing else."""

import multiprocessing
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

# Far longer than any of these tests needs, even on a busy machine.
PATIENCE_SECONDS = 120
# Imported once, so that each child starts in milliseconds.
PRELOADED = ["cartrs.tree._classifier", "cartrs.tree._regressor", "pandas", "pytest"]

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="forks, or reads /proc")


def in_child(function, *arguments, start="forkserver"):
    """Return its result. A crash or a hang raises `BrokenProcessPool`."""
    context = multiprocessing.get_context(start)
    context.set_forkserver_preload(PRELOADED)
    with ProcessPoolExecutor(1, context, signal.alarm, (PATIENCE_SECONDS,)) as pool:
        return pool.submit(function, *arguments).result()


def memory_in_use(kind):
    """Read this process's "VmSize", "VmRSS" or the like, in bytes."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * int(dict(line.split(":", 1) for line in lines)[kind].split()[0])


def count_engine_threads(prefix="cartrs-"):
    """Count the pools' threads, which Linux lists by name."""
    count = 0
    for task in Path("/proc/self/task").iterdir():
        with suppress(OSError):  # It has just ended.
            count += (task / "comm").read_text().startswith(prefix)
    return count


def wait_until(condition):
    """For use in a child, whose alarm fails the test if this never returns."""
    while not condition():
        time.sleep(0.01)
