"""The chart of how much faster cartrs fits."""

from pathlib import Path

from matplotlib.figure import Figure

RIVALS = {"scikit-learn": "#0072B2", "the fastest peer": "#E69F00"}


def draw_ratios(ratios: dict[str, tuple[float, float]], path: Path) -> None:
    """Draw a pair of bars for each case, on a logarithmic axis that starts at a tie."""
    figure = Figure(figsize=(7, 0.9 + 0.3 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    for index, (rival, colour) in enumerate(RIVALS.items()):
        found = [pair[index] for pair in ratios.values()]
        places = [row + 0.4 * index - 0.2 for row in range(len(found))]
        lengths = [ratio - 1 for ratio in found]
        bars = axes.barh(places, lengths, 0.4, 1, color=colour, label=f"than {rival}")
        axes.bar_label(bars, [f"{x:.3g}" for x in found], padding=2, fontsize=7)
    axes.set(xscale="log", xlabel="Times faster to fit", ylim=(len(ratios) - 0.4, -0.6))
    axes.set_yticks(range(len(ratios)), list(ratios), fontsize=8)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=110)
