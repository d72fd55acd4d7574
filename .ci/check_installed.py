"""Check an installed cartrs against this checkout. `check-package` runs it."""

import subprocess
import sys
from pathlib import Path

import cartrs

CHECKOUT = Path(__file__).resolve().parents[1]
INSTALLED = Path(cartrs.__file__).resolve().parent


def check_files() -> None:
    """Look for every tracked file, including py.typed, stubs, scripts and styles."""
    if not INSTALLED.is_relative_to(Path(sys.prefix).resolve()):
        sys.exit(f"cartrs came from {INSTALLED}, which is outside {sys.prefix}.")
    tracked = subprocess.check_output(
        ["git", "ls-files"], cwd=CHECKOUT / "python" / "cartrs", text=True
    )
    expected = {"py.typed", "_core.pyi", *tracked.splitlines()}
    if absent := sorted(name for name in expected if not (INSTALLED / name).is_file()):
        sys.exit(f"The package lacks {', '.join(absent)}.")


def check_names() -> None:
    """Import every public name, which must work without the extras."""
    for name in cartrs.__all__:
        getattr(cartrs, name)


def check_fit() -> None:
    """Fit and print a tree, which must also work without them."""
    tree = cartrs.DecisionTreeClassifier().fit([[1], [3]], ["no", "yes"])
    if "feature_0 <= 2.00" not in (text := cartrs.export_text(tree)):
        sys.exit(f"The tree should split at 2:\n{text}")


if __name__ == "__main__":
    check_files()
    check_names()
    check_fit()
