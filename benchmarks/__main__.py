"""Time cartrs beside other libraries, and print Markdown tables of the ratios."""

import argparse
from pathlib import Path

from benchmarks import options, peers

parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
parser.add_argument("names", nargs="*", help="parts of the names of the cases to run")
parser.add_argument(
    "--options",
    action="store_true",
    help="time each option beside scikit-learn, not plain trees beside every peer",
)
parser.add_argument("--rows", type=int, default=50_000, help="rows for --options")
parser.add_argument("--data", type=Path, help="a folder of <name>.parquet tables")
parser.add_argument("--threads", type=int, default=2)
arguments = parser.parse_args()
if arguments.options:
    options.run(arguments.names, arguments.data, arguments.threads, arguments.rows)
else:
    peers.run(arguments.names, arguments.data, arguments.threads)
