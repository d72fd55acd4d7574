"""Ticks, titles and keys, in the user's own terms."""

import math
import textwrap
from typing import Any, Literal

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from cartrs._data._column import find_zone
from cartrs._model._schema import Column
from cartrs.export._diagrams._fitting import LITERAL_TEXT
from cartrs.export._surface._axis import Axis, LevelAxis, NumberAxis
from cartrs.export._surface._units import dates
from cartrs.export._wording._names import one_line

OTHER_LEVELS = "(other)"  # for the labels that a model does not list

# In characters.
_LONGEST_LABEL, _LONGEST_TITLE, _CAPTION_LINE, _LEVELS_SIDE_BY_SIDE = 32, 60, 62, 40
_SHORTEST_LINE = 24
# As multiples of the font's size.
_CHARACTER_WIDTH, _CAPTION_SPACING = 0.55, 1.8
_MOST_LEVEL_TICKS, _MOST_KEYS, _KEYS_IN_A_COLUMN = 25, 32, 16
# A format for ticks that are years, months, days, hours, minutes or seconds apart.
_CLOCK = ["%H:%M"] * 5 + ["%H:%M:%S"]
_TIME_OF_DAY = {"formats": _CLOCK, "zero_formats": _CLOCK, "show_offset": False}


def label_axis(ax: Axes, letter: str, axis: Axis, name: str, column: Column) -> None:
    """Set the limits, ticks and title of the x or y axis of `ax`."""
    target = getattr(ax, f"{letter}axis")
    ax.set(**{f"{letter}lim": axis.limits})
    unit = ""
    if isinstance(axis, LevelAxis):
        _tick_levels(target, axis, may_turn=letter == "x" and ax.name != "3d")
    elif isinstance(axis, NumberAxis):
        unit = axis.units.caption
        if axis.units.is_date:
            _tick_dates(target, column)
            unit = column.zone or ""
    title = shortened(name, _LONGEST_TITLE)
    target.set_label_text(f"{title} ({unit})" if unit else title, **LITERAL_TEXT)

    if axis.missing is not None:
        start, end = axis.missing
        # Numbered ticks stop short of the band for missing values, and its label.
        last = start - (end - start) * (1.2 if ax.name == "3d" else 0.7)
        ticks = target.get_majorticklocs()
        if isinstance(axis, NumberAxis):
            kept = ticks[(axis.limits.low <= ticks) & (ticks <= last)]
            target.set_major_locator(ticker.FixedLocator(kept))
        target.set_ticks([(start + end) / 2], ["missing"], minor=True, style="italic")
        if ax.name != "3d":
            turn = target.get_majorticklabels()[0].get_rotation() if ticks.size else 0
            target.set_tick_params(which="minor", labelrotation=turn, length=3.5)


def _tick_levels(target: Any, axis: LevelAxis, may_turn: bool) -> None:
    step = math.ceil(len(axis.levels) / _MOST_LEVEL_TICKS) or 1
    labels = [shortened(one_line(level)) for level in axis.levels[::step]]
    ticks = list(range(0, len(axis.levels), step))
    if axis.has_others:
        ticks.append(len(axis.levels))
        labels.append(OTHER_LEVELS if axis.levels else "(any)")
    is_crowded = len(labels) * max(map(len, labels), default=0) > _LEVELS_SIDE_BY_SIDE
    turn = {"rotation": 90} if may_turn and is_crowded else {}
    target.set_ticks(ticks, labels, **turn, **LITERAL_TEXT)


def _tick_dates(target: Any, column: Column) -> None:
    zone = find_zone(column.zone or "+00:00")
    locator = dates.AutoDateLocator(zone, minticks=3, maxticks=8)
    target.set_major_locator(locator)
    style = _TIME_OF_DAY if column.kind == "time" else {}
    target.set_major_formatter(dates.ConciseDateFormatter(locator, zone, **style))


def add_caption(ax: Axes, sentences: list[str]) -> None:
    """Say above the plot, and below any title, what cannot be seen in it."""
    text = " ".join(filter(None, sentences))
    if not text:
        return
    # An axes' titles share a line, which matplotlib raises until they all clear the
    # plot. The caption hangs from that line, so the caller's title stands above it.
    caption = ax.set_title(
        "",
        loc="left",
        fontsize="small",
        verticalalignment="top",
        linespacing=_CAPTION_SPACING,
        **LITERAL_TEXT,
    )
    em = caption.get_fontproperties().get_size_in_points() * ax.figure.dpi / 72
    fitting = int(ax.bbox.width / (_CHARACTER_WIDTH * em))
    lines = textwrap.wrap(text, min(max(fitting, _SHORTEST_LINE), _CAPTION_LINE))
    # Nothing is raised once the caller gives a title its own y.
    height = len(lines) * _CAPTION_SPACING * em / ax.bbox.height
    caption.set(text="\n".join(lines), y=1 + height)


def add_class_key(ax: Axes, names: list[str], colors: list[str], below: bool) -> None:
    """List the classes beside or below the plot, unless there are too many to read."""
    if len(names) > _MOST_KEYS:
        return
    side: Literal["upper center", "upper left"]
    if below:
        side, anchor, columns = (
            "upper center",
            (0.5, -0.04 if ax.name == "3d" else -0.14),
            min(len(names), 4),
        )
    else:
        side, anchor = "upper left", (1.0, 1.0)
        columns = math.ceil(len(names) / _KEYS_IN_A_COLUMN)
    handles = [Patch(color=color) for color in colors]
    # Named afterwards, since matplotlib drops a label that starts with an underscore.
    legend = ax.legend(
        handles,
        ["?"] * len(names),
        loc=side,
        bbox_to_anchor=anchor,
        ncols=columns,
        frameon=False,
        handlelength=0.8,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=shortened(one_line(name)), **LITERAL_TEXT)


def shortened(text: str, length: int = _LONGEST_LABEL) -> str:
    """Cut the middle out of a long name, whose two ends best tell it from others."""
    half = (length - 1) // 2
    return text if len(text) <= length else f"{text[:half]}…{text[-half:]}"
