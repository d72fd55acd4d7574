"""Check an installed cartrs against this checkout. `check-package` runs it."""

import doctest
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


def check_readme() -> None:
    """Run the README's example, and compare what it prints."""
    failed, attempted = doctest.testfile(
        str(CHECKOUT / "README.md"), module_relative=False, encoding="utf-8"
    )
    if failed or not attempted:
        sys.exit(f"{attempted - failed} of the README's {attempted} statements passed.")


if __name__ == "__main__":
    check_files()
    check_names()
    check_readme()
