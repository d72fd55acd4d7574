"""Run suites, and put their tables in the docs.

A comment such as ``<!-- peers -->`` marks the place of a table. A suite's places take
its tables in order, and any further tables are only printed.
"""

import re
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.chart import draw_ratios
from benchmarks.report import HEADLINES
from benchmarks.settings import Settings

SUITES = [
    "versions",
    "peers",
    "forests",
    "options",
    "procedure",
    "scaling",
    "calls",
    "survival",
    "kinds",
    "editing",
    "worst",
]
ROOT = Path(__file__).parents[1]
PAGE, README = ROOT / "docs/benchmarks.md", ROOT / "README.md"
CHART = ROOT / "docs/images/benchmarks.png"
TABLE = r"(?:\|.*\n)+"


def with_tables(text: str, mark: str, tables: list[str]) -> str:
    """Put a table after each of the marks, in place of any that is there."""
    comment = f"<!-- {mark} -->\n"
    start, *rests = re.split(f"{comment}(?:\n{TABLE})?", text)
    if not 0 < len(rests) <= len(tables):
        raise ValueError(f"{mark} has {len(tables)} tables for {len(rests)} places")
    placed = zip(tables, rests, strict=False)
    return start + "".join(f"{comment}\n{table}{rest}" for table, rest in placed)


def write_tables(path: Path, mark: str, tables: list[str]) -> None:
    """Replace the marked tables of a file."""
    path.write_text(with_tables(path.read_text("utf-8"), mark, tables), "utf-8")


def tables_of(suite: str, settings: Settings) -> list[str]:
    """Run a suite in a process of its own, showing its output as it comes."""
    command = [sys.executable, "-X", "utf8", "-m", "benchmarks", suite]
    command += [f"--data={settings.folder}", f"--threads={settings.threads}"]
    lines = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            # Some peers print logs of their own.
            if line.startswith(("|", "\n")):
                lines.append(line)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return re.findall(TABLE, "".join(lines))


def write_headlines() -> None:
    """Draw the chart and fill the README's table, from the summaries on the page."""
    lines = PAGE.read_text("utf-8").splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")]
    table = "| Fitting | Over scikit-learn | Over the fastest peer |\n|---|---|---|\n"
    means = {}
    for work, *cells in rows:
        if work in HEADLINES:
            stock, stock_range, best, best_range = cells
            table += f"| {work} | {stock} ({stock_range}) | {best} ({best_range}) |\n"
            means[work] = float(stock.rstrip("×")), float(best.rstrip("×"))
    write_tables(README, "benchmarks", [table])
    draw_ratios(means, CHART)


def run(settings: Settings) -> None:
    """Write each suite's tables as it ends. One that fails keeps its old tables."""
    if unknown := set(settings.names) - set(SUITES):
        sys.exit(f"The page has no suite {min(unknown)}. It has {', '.join(SUITES)}.")
    if settings.folder is None or not any(settings.folder.glob("*.parquet")):
        sys.exit("The page needs --data, a folder of the public tables.")
    failed = []
    for suite in settings.names or SUITES:
        start = time.perf_counter()
        try:
            write_tables(PAGE, suite, tables_of(suite, settings))
            if suite in ("peers", "forests"):
                write_headlines()
        except (subprocess.CalledProcessError, ValueError) as error:
            print(error, file=sys.stderr)
            failed.append(suite)
        print(f"\n{suite} took {time.perf_counter() - start:.0f} s.", flush=True)
    if failed:
        sys.exit(f"These failed, so their figures are old: {' '.join(failed)}")
