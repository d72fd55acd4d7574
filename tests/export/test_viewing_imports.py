"""What the page and the surface need to have installed."""

import subprocess
import sys

import pytest

from cartrs import plot_surface
from sample_trees import iris

VIEW_A_SAVED_MODEL = """
import sys
from matplotlib.figure import Figure
import cartrs
from cartrs.export._html import notebook_html

model = cartrs.load(sys.argv[1])
cartrs.export_html(model)
notebook_html(model)
cartrs.plot_surface(model, [[5, 3, 1, 0], [7, 3, 6, 2]], [0, 2], ax=Figure().gca())
assert "sklearn" not in sys.modules
assert "matplotlib.pyplot" not in sys.modules
"""


def test_a_loaded_model_is_shown_without_scikit_learn(tmp_path):
    iris().save(file := tmp_path / "iris.json")
    subprocess.run([sys.executable, "-c", VIEW_A_SAVED_MODEL, file], check=True)


def test_without_matplotlib_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(
        ImportError, match=r"plot_surface requires .*pip install matplotlib"
    ):
        plot_surface(iris(), [[5, 3, 1, 0]])
