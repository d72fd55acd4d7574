"""A table from a library that is too old is refused, at the version that is stated."""

import re
import tomllib
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from cartrs import DecisionTreeRegressor
from cartrs._data._libraries import OLDEST_VERSIONS, frame_library, library_of

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
EXTRAS = PROJECT["project"]["optional-dependencies"]


@pytest.mark.parametrize("extra", EXTRAS)
def test_the_manual_and_the_check_have_the_extras_versions(extra):
    (requirement,) = EXTRAS[extra]
    package, version = requirement.split(">=")
    manual = (ROOT / "docs" / "install.md").read_text(encoding="utf-8")
    assert f"| {version} | `{extra}` |" in manual
    assert OLDEST_VERSIONS.get(package, version) == version


@pytest.mark.parametrize(
    ("library", "make", "too_old", "new_enough"),
    [
        (pd, pd.DataFrame, "2.2.1", "2.10.0.dev0+12.gabc"),
        (pl, pl.DataFrame, "1.9.0", "1.32.3"),
        (pa, pa.table, "17.0.0", "18.0.0"),
    ],
)
def test_an_old_library_is_named(monkeypatch, library, make, too_old, new_enough):
    X = make({"x": [0, 1]})
    library_of.cache_clear()
    frame_library.cache_clear()
    monkeypatch.setattr(library, "__version__", too_old)
    message = f"{too_old} is installed: pip install --upgrade {library.__name__}"
    with pytest.raises(ImportError, match=re.escape(message)):
        DecisionTreeRegressor().fit(X, [0, 1])
    monkeypatch.setattr(library, "__version__", new_enough)
    assert DecisionTreeRegressor().fit(X, [0, 1]).get_n_leaves() == 2
