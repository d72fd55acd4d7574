"""Measure cartrs beside other libraries, and print Markdown tables."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.settings import Settings

SUITES = [
    "peers",
    "forests",
    "kinds",
    "calls",
    "options",
    "procedure",
    "editing",
    "survival",
    "quality",
    "rare_levels",
    "optimal",
    "scaling",
    "cluster",
]

parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
parser.add_argument("suite", choices=SUITES)
parser.add_argument("names", nargs="*", help="parts of the names of the cases to run")
parser.add_argument("--data", type=Path, help="a folder of <name>.parquet tables")
parser.add_argument("--threads", type=int, default=2)
parser.add_argument("--chart", type=Path, help="where `peers` saves its chart")
arguments = parser.parse_args()
suite = import_module(f"benchmarks.{arguments.suite}")
suite.run(Settings(arguments.names, arguments.data, arguments.threads, arguments.chart))
