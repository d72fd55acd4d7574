"""The benchmark's data, as C-ordered float32 arrays that every peer can read."""

import gzip
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer

from benchmarks.settings import Settings


class Dataset(NamedTuple):
    """Features, and integer classes or a float target."""

    X: NDArray[np.float32]
    y: NDArray[np.int64 | np.float64]

    @property
    def n_classes(self) -> int:
        """The number of classes, or 0 for regression."""
        return int(self.y.max()) + 1 if self.y.dtype.kind == "i" else 0


class Source(NamedTuple):
    """How to read a public table from its Parquet file."""

    target: str
    is_regression: bool = False
    leaks: tuple[str, ...] = ()


SOURCES = {
    "weatherAUS": Source("RainTomorrow"),
    "covertype": Source("Cover_Type"),
    "flights": Source("arr_delay", is_regression=True, leaks=("arr_time", "air_time")),
    "adult": Source("income"),
    "magic_gamma": Source("class"),
    "letter": Source("lettr"),
    "california_housing": Source("median_house_value", is_regression=True),
    "nci60": Source("labs"),
}

# Where Debian's dataset-fashion-mnist package puts it.
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def available(settings: Settings) -> dict[str, Callable[[], Dataset]]:
    """List the generated data, and each public table that is at hand."""
    loaders: dict[str, Callable[[], Dataset]] = {
        "gaussian-classes": partial(gaussian, is_regression=False),
        "gaussian-regression": partial(gaussian, is_regression=True),
    }
    for name, source in SOURCES.items():
        if settings.has(name):
            loaders[name] = partial(public_table, settings.path(name), source)
    if FASHION_MNIST.exists():
        loaders["fashion-mnist"] = fashion_mnist
    return {name: load for name, load in loaders.items() if settings.wants(name)}


def gaussian(
    is_regression: bool, n_rows: int = 1_000_000, n_columns: int = 20
) -> Dataset:
    """Draw normal columns, six of which shape a noisy target or its sign."""
    random = np.random.default_rng(0)
    X = random.standard_normal((n_rows, n_columns), dtype=np.float32)
    x = [X[:, column % n_columns] for column in range(6)]
    signal = x[0] * x[1] + np.sin(2 * x[2]) + 0.7 * x[3] + 0.5 * abs(x[4]) + 0.3 * x[5]
    y = signal - 0.4 + 0.6 * random.standard_normal(n_rows)
    return Dataset(X, y if is_regression else (y > 0).astype(np.int64))


def raw_table(path: Path, source: Source) -> tuple[pd.DataFrame, pd.Series]:
    """Read a table as it is, less the rows that have no target."""
    frame = pd.read_parquet(path).dropna(subset=source.target, ignore_index=True)
    return frame.drop(columns=[source.target, *source.leaks]), frame[source.target]


def as_codes(frame: pd.DataFrame) -> pd.DataFrame:
    """Replace levels and dates with their ranks."""
    frame = frame.copy()
    for name in frame.select_dtypes(exclude="number"):
        codes = frame[name].astype("category").cat.codes
        frame[name] = codes.where(codes >= 0)
    return frame


def public_table(path: Path, source: Source) -> Dataset:
    """Read a table with its levels and dates as codes and its gaps mean-filled."""
    frame, target = raw_table(path, source)
    frame = as_codes(frame)
    X = np.ascontiguousarray(frame.fillna(frame.mean()), dtype=np.float32)
    if source.is_regression:
        return Dataset(X, target.to_numpy(np.float64))
    return Dataset(X, pd.factorize(target, sort=True)[0].astype(np.int64))


def fashion_mnist() -> Dataset:
    """Read the 10,000 test images, of 784 pixels and ten classes."""

    def read(name: str, header: int) -> NDArray[np.uint8]:
        data = gzip.decompress((FASHION_MNIST / f"t10k-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header)

    pixels = read("images-idx3", 16).reshape(-1, 784)
    return Dataset(pixels.astype(np.float32), read("labels-idx1", 8).astype(np.int64))


def sms_spam(path: Path) -> tuple[sparse.csr_matrix, NDArray[np.int64]]:
    """Weigh the words of 5,574 text messages by tf-idf."""
    frame = pd.read_parquet(path)
    y = pd.factorize(frame.pop("label"))[0]
    return TfidfVectorizer(dtype=np.float32).fit_transform(frame.squeeze()), y


def documents(
    n_rows: int = 20_000, n_words: int = 20_000, length: int = 50
) -> tuple[sparse.csr_matrix, NDArray[np.int64]]:
    """Draw words by Zipf's law; a few hundred common ones lean towards a class."""
    random = np.random.default_rng(0)
    frequency = 1 / np.arange(10, n_words + 10)
    words = random.choice(n_words, n_rows * length, p=frequency / frequency.sum())
    rows = np.repeat(np.arange(n_rows), length)
    counts = sparse.csr_matrix((np.ones(len(words), np.float32), (rows, words)))
    lean = np.zeros(counts.shape[1])
    lean[:300] = random.standard_normal(300)
    score = counts @ lean + random.standard_normal(n_rows)
    X = TfidfTransformer().fit_transform(counts)
    return X, (score > np.median(score)).astype(np.int64)
