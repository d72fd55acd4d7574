"""Plain trees, timed in cartrs and in every peer."""

from benchmarks import datasets
from benchmarks.libraries import LIBRARIES
from benchmarks.measure import Result, measure
from benchmarks.report import print_header, print_row
from benchmarks.settings import Settings


def run(settings: Settings) -> None:
    """Print each library's times, and then the ratios."""
    print_header("Data", "Depth", "Library", "Fit, ms", "Predict, ms", "Training error")
    summary = []
    for name, load in datasets.available(settings).items():
        data = load()
        for depth in (8, None):
            case, results = (name, depth or "any"), {}
            for library, build in LIBRARIES.items():
                if (estimator := build(data, depth, settings.threads)) is not None:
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
