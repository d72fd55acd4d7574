"""Measure cartrs beside other libraries, and print Markdown tables."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks import page
from benchmarks.settings import Settings

OTHER_SUITES = ["worst", "quality", "rare_levels", "optimal", "cluster"]

parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
parser.add_argument(
    "suite",
    choices=["page", *page.SUITES, *OTHER_SUITES],
    help="`page` runs the suites of docs/benchmarks.md, and writes their tables there",
)
parser.add_argument(
    "names",
    nargs="*",
    help="parts of the names of the cases to run, or `page`'s suites",
)
parser.add_argument("--data", type=Path, help="a folder of <name>.parquet tables")
parser.add_argument("--threads", type=int, default=2)
arguments = parser.parse_args()
suite = import_module(f"benchmarks.{arguments.suite}")
suite.run(Settings(arguments.names, arguments.data, arguments.threads))
