"""Running a function where a crash, a hang, a signal or a cap harms nothing else."""

import multiprocessing
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

# Far longer than any of these tests needs, even on a busy machine.
PATIENCE_SECONDS = 120
# Imported once, so that each child starts in milliseconds.
PRELOADED = ["cartrs._classifier", "cartrs._regressor", "pandas", "pytest"]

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


def count_engine_threads():
    names = Path("/proc/self/task").glob("*/comm")
    return sum(name.read_text().startswith("cartrs-") for name in names)
