"""The chart of how much faster cartrs fits."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.report import times

RIVALS = {"scikit-learn": "#0072B2", "the fastest peer": "#E69F00"}


def draw_ratios(ratios: dict[str, tuple[float, float]], path: Path) -> None:
    """Draw a pair of bars for each case, on a logarithmic axis that starts at a tie."""
    # The README shows it about as wide as this, so the type keeps its size.
    figure = Figure(figsize=(4, 0.9 + 0.55 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    for index, (rival, colour) in enumerate(RIVALS.items()):
        found = [pair[index] for pair in ratios.values()]
        places = [row + 0.4 * index - 0.2 for row in range(len(found))]
        lengths = [ratio - 1 for ratio in found]
        bars = axes.barh(places, lengths, 0.4, 1, color=colour, label=rival)
        axes.bar_label(bars, list(map(times, found)), padding=3, fontsize=12)
    longest = max(map(max, ratios.values()))
    axes.set(xscale="log", xlim=(1, 5 * longest), ylim=(len(ratios) - 0.5, -0.5))
    axes.set_xlabel("Logarithmic scale", color="dimgrey")
    names = [name.replace(", ", ",\n") for name in ratios]
    axes.set_yticks(range(len(ratios)), names, fontsize=12)
    axes.tick_params(which="both", length=0, labelbottom=False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.legend(
        title="Times faster to fit than",
        title_fontproperties={"size": 13, "weight": "bold"},
        loc="outside upper center",
        ncols=2,
        fontsize=12,
        handlelength=1,
        frameon=False,
    )
    figure.savefig(path, dpi=150)
