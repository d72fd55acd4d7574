"""The fill of each box in a diagram: a class's hue, paler where it is less likely."""

import colorsys
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs.export._arguments import as_list
from cartrs.export._extras import import_extra
from cartrs.export._outline import Visit
from cartrs.export._palette import heights
from cartrs.export._subject import Subject, predicted_classes

# scikit-learn's palette: hues evenly spaced round the wheel, starting from orange.
_FIRST_HUE, _SATURATION, _BRIGHTNESS = 25, 0.75, 0.9


def node_fills(
    model: Subject,
    visits: list[Visit],
    fill_colors: Collection[Any] | None,
    target: int | None,
    caller: str,
) -> dict[int, str]:
    """Map each node within the depth limit to a colour written as ``#rrggbb``."""
    shown = [visit.node for visit in visits if not visit.is_beyond]
    count = model.task.widths[0]
    palette = (
        _even_hues(count) if fill_colors is None else _parse(fill_colors, count, caller)
    )
    nodes = model.nodes
    if target is not None:
        rates = nodes.value[shown, 0, target]
        # A square root tells low rates apart, as a rare class needs.
        choice, strength = [target] * len(shown), np.sqrt(rates / (rates.max() or 1))
    elif model.n_outputs == 1 and count > 1:
        (choice,) = predicted_classes(model, shown)
        strength = _lead(nodes.value[shown, 0], model.loss_matrix)
    else:
        measure = nodes.value[:, 0, 0] if model.n_outputs == 1 else -nodes.impurity
        choice, strength = [0] * len(shown), heights(measure)[shown]
    hues = (255 * np.array(palette)).astype(int)[choice]
    blends = strength[:, None] * hues + (1 - strength[:, None]) * 255
    return {
        node: "#" + bytes(rgb).hex()
        for node, rgb in zip(shown, np.rint(blends).astype(int).tolist(), strict=True)
    }


def _lead(
    fractions: NDArray[np.float64], losses: NDArray[np.float64] | None
) -> NDArray[np.float64]:
    """Score the predicted class against the next, from 0 for a tie to 1 if pure."""
    if losses is not None:
        least, next_least = np.sort(fractions @ losses, axis=1).T[:2]
        return np.asarray((next_least - least) / np.where(next_least, next_least, 1))
    ranked = np.sort(fractions, axis=1)
    first, second = ranked[:, -1], ranked[:, -2]
    return (first - second) / (1 - second)


def _even_hues(count: int) -> list[tuple[float, float, float]]:
    degrees = (int(_FIRST_HUE + index * (360 / count)) for index in range(count))
    return [colorsys.hsv_to_rgb(hue / 360, _SATURATION, _BRIGHTNESS) for hue in degrees]


def _parse(
    fill_colors: Collection[Any], count: int, caller: str
) -> list[tuple[float, float, float]]:
    import_extra("matplotlib", purpose=f"{caller} with fill_colors")
    from matplotlib.colors import to_rgb

    colors = as_list("fill_colors", fill_colors)
    if len(colors) != count:
        raise ValueError(
            f"fill_colors must have one colour per class, or one for regression: "
            f"expected {count}, got {len(colors)}"
        )
    return [to_rgb(color) for color in colors]
