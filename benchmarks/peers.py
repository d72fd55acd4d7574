"""Plain trees, fitted and used in cartrs and in every peer."""

from benchmarks import datasets
from benchmarks.chart import draw_ratios
from benchmarks.compiled import ENGINES
from benchmarks.libraries import LIBRARIES
from benchmarks.measure import best_time, measure
from benchmarks.report import milliseconds, print_header, print_row
from benchmarks.settings import Settings

Times = dict[str, float]


def time_all(
    data: datasets.Dataset, depth: int | None, threads: int
) -> tuple[Times, Times, Times]:
    """Find each library's times to fit and to predict, and its training error."""
    fits, predictions, errors, fitted = {}, {}, {}, {}
    for name, build in LIBRARIES.items():
        if (estimator := build(data, depth, threads)) is not None:
            fits[name], predictions[name], errors[name] = measure(estimator, data)
            fitted[name] = estimator
    for name, prepare in ENGINES.items():
        if (predict := prepare(fitted, data, threads)) is not None:
            predictions[name] = best_time(predict)
    return fits, predictions, errors


def ratios(times: Times) -> tuple[float, float]:
    """Say how many times faster cartrs is than scikit-learn, and than any peer."""
    fastest = min(time for name, time in times.items() if name != "cartrs")
    return times["scikit-learn"] / times["cartrs"], fastest / times["cartrs"]


def print_times(cases: dict[str, Times], names: list[str]) -> None:
    """Print a row of milliseconds and ratios for each case."""
    print_header("Data, depth", *names, "Over scikit-learn", "Over the fastest peer")
    for case, times in cases.items():
        cells = [milliseconds(times[name]) if name in times else "" for name in names]
        print_row(case, *cells, *(f"{ratio:.1f}x" for ratio in ratios(times)))


def run(settings: Settings) -> None:
    """Print the times to fit, those to predict, and the training errors."""
    fits, predictions, errors = {}, {}, {}
    for name, load in datasets.available(settings).items():
        data = load()
        for depth in (8, None):
            case = f"{name}, {depth or 'any'}"
            found = time_all(data, depth, settings.threads)
            fits[case], predictions[case], errors[case] = found
    print_times(fits, [*LIBRARIES])
    print_times(predictions, [*LIBRARIES, *ENGINES])
    print_header("Data, depth", *LIBRARIES)
    for case, error in errors.items():
        print_row(case, *(f"{error[n]:.5g}" if n in error else "" for n in LIBRARIES))
    if settings.chart is not None:
        draw_ratios(
            {case: ratios(times) for case, times in fits.items()}, settings.chart
        )
