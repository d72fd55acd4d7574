"""Colours that readers with any common colour blindness can tell apart.

`_diagrams` keeps scikit-learn's colours instead.
"""

from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray

# Okabe and Ito's, with grey for their black, which a dark page would hide.
_HUES = "0072b2 e69f00 009e73 cc79a7 56b4e9 d55e00 f0e442 999999"
# Points along viridis, short of the ends that a light or a dark page would hide.
_RAMP = "46499a 2d708e 1f9e89 5ec962 d8e219"
# From calm blue to alarming red, since a rate is so often that of a bad event.
_RATE_RAMP = "3d85c6 8fb3cc f2c14e ec7f24 c0281e"
_RAMP_STEPS = 128


def class_colors(count: int) -> list[str]:
    """Colour classes with eight hues, then with tints and shades, then over again."""
    hues = _parse(_HUES)
    distinct = _write(np.concatenate([hues, (hues + 255) / 2, hues * 0.62]))
    return list(islice(cycle(distinct), count))


def value_ramp() -> list[str]:
    """List evenly spaced colours, from that of the lowest value to the highest."""
    return _ramp(_RAMP, np.linspace(0, 1, _RAMP_STEPS))


def rate_ramp() -> list[str]:
    """Do the same from a rate of zero. Colours change fastest where rare events lie."""
    return _ramp(_RATE_RAMP, np.linspace(0, 1, _RAMP_STEPS) ** 0.6)


def _ramp(colors: str, places: NDArray[np.float64]) -> list[str]:
    stops = _parse(colors)
    steps = places * (len(stops) - 1)
    channels = [np.interp(steps, range(len(stops)), channel) for channel in stops.T]
    return _write(np.column_stack(channels))


def heights(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Place each value between the lowest, 0, and the highest, 1."""
    rise = values / 2 - float(values.min()) / 2  # halved, or the range might overflow
    return rise / (float(rise.max()) or 1.0)


def _parse(colors: str) -> NDArray[np.float64]:
    return np.array(list(bytes.fromhex(colors)), np.float64).reshape(-1, 3)


def _write(colors: NDArray[np.float64]) -> list[str]:
    return ["#" + rgb.tobytes().hex() for rgb in np.rint(colors).astype(np.uint8)]
