"""What a forest takes in memory and in a file, on Linux."""

import ctypes
import gc
import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import cartrs
from benchmarks.measure import best_time, process_bytes

# New processes are forked from one that has imported the forests and done nothing else.
FRESH = get_context("forkserver")
FRESH.set_forkserver_preload([__name__, "cartrs.ensemble", "sklearn.ensemble"])


def dump(forest: Any, path: Path) -> None:
    """Write a pickle."""
    with path.open("wb") as file:
        pickle.dump(forest, file, pickle.HIGHEST_PROTOCOL)


def unpickle(path: Path) -> Any:
    """Read a pickle."""
    with path.open("rb") as file:
        return pickle.load(file)


def held_bytes() -> int:
    """Read this process's resident data, after giving back what it has freed."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    return process_bytes("RssAnon")


def bytes_to_hold(path: Path, kind: type, rows: np.ndarray) -> int:
    """Measure what a pickled forest adds to a process, once it has predicted."""
    kind(1).fit([[0], [1]], [0, 1])
    before = held_bytes()
    forest = unpickle(path)
    forest.predict(rows)
    return held_bytes() - before


def measure_storage(forest: Any, library: str, rows: np.ndarray) -> dict[str, float]:
    """Size the forest, and time its file: a pickle, or cartrs's own format."""
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, FRESH) as process:
        pickled = saved = Path(folder, "pickled")
        save, load = partial(dump, forest), unpickle
        if library == "cartrs":
            dump(forest, pickled)
            saved, save, load = Path(folder, "saved"), forest.save, cartrs.load
        figures = {
            "Save": best_time(partial(save, saved)),
            "Load": best_time(partial(load, saved)),
            "Saved": saved.stat().st_size,
            "Pickled": pickled.stat().st_size,
        }
        held = process.submit(bytes_to_hold, pickled, type(forest), rows)
        return figures | {"In memory": held.result()}
