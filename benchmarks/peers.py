"""Plain trees, timed in cartrs and in every peer."""

from pathlib import Path

from benchmarks import datasets
from benchmarks.libraries import LIBRARIES
from benchmarks.measure import Result, measure
from benchmarks.report import print_header, print_row


def run(names: list[str], folder: Path | None, threads: int) -> None:
    """Print times and ratios for data sets whose name contains one of ``names``."""
    print_header("Data", "Depth", "Library", "Fit, ms", "Predict, ms", "Training error")
    summary = []
    for name, load in datasets.available(folder).items():
        if not any(part in name for part in names or [""]):
            continue
        data = load()
        for depth in (8, None):
            case, results = (name, depth or "any"), {}
            for library, build in LIBRARIES.items():
                if (estimator := build(data, depth, threads)) is not None:
                    fit, predict, error = results[library] = measure(estimator, data)
                    times = f"{fit * 1e3:.1f}", f"{predict * 1e3:.2f}"
                    print_row(*case, library, *times, f"{error:.5g}")
            summary.append(
                (*case, *ratios(results, "fit"), *ratios(results, "predict"))
            )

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
