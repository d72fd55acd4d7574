"""Time cartrs beside its peers, and print Markdown tables of the ratios."""

import argparse
from pathlib import Path

from benchmarks import datasets
from benchmarks.measure import Result, measure
from benchmarks.peers import LIBRARIES


def main() -> None:
    """Run the cases that the command line selects."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help="data sets to run (default: all)")
    parser.add_argument("--data", type=Path, help="folder of <name>.parquet tables")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    loaders = datasets.available(arguments.data)
    if unknown := set(arguments.names) - loaders.keys():
        parser.error(f"no data for {sorted(unknown)}; there is {list(loaders)}")

    print_header("Data", "Depth", "Library", "Fit, ms", "Predict, ms", "Training error")
    summary = []
    for name in arguments.names or loaders:
        data = loaders[name]()
        for depth in (8, None):
            case, results = (name, depth or "any"), {}
            for library, build in LIBRARIES.items():
                if (estimator := build(data, depth, arguments.threads)) is not None:
                    fit, predict, error = results[library] = measure(estimator, data)
                    times = f"{fit * 1e3:.1f}", f"{predict * 1e3:.2f}"
                    print_row(*case, library, *times, f"{error:.5g}")
            summary.append(
                (*case, *ratios(results, "fit"), *ratios(results, "predict"))
            )

    print()
    rivals = "over scikit-learn", "over the fastest peer"
    print_header(
        "Data", "Depth", *(f"{w} {r}" for w in ("Fit", "Predict") for r in rivals)
    )
    for row in summary:
        print_row(*row)


def ratios(results: dict[str, Result], work: str) -> tuple[str, str]:
    """Say how many times faster cartrs is than scikit-learn, and than any peer."""
    times = {library: getattr(result, work) for library, result in results.items()}
    ours = times.pop("cartrs")
    fastest = min(times, key=times.__getitem__)
    return (
        f"{times['scikit-learn'] / ours:.1f}x",
        f"{times[fastest] / ours:.1f}x ({fastest})",
    )


def print_header(*titles: str) -> None:
    """Start a Markdown table."""
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
