"""A forest's state as a safetensors file: its arrays, and one more of JSON."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._model._storage._json import from_json, to_json
from cartrs._model._storage._state import check_version
from cartrs._model._storage._types import require

# An array, since the container's own place for text is limited to 100 MB.
_DESCRIPTION = "description"
_CHECKSUM = "checksum"
# The fields that hold arrays by name. Each array is stored as "field.name".
_GROUPS = ("forest", "kept_targets")


def to_binary(state: dict[str, Any]) -> bytes:
    """Write a state whose arrays are flat and contiguous."""
    import safetensors.numpy  # Not imported by a process that only unpickles.

    plain = {name: value for name, value in state.items() if name not in _GROUPS}
    arrays = {_DESCRIPTION: np.frombuffer(to_json(plain), np.uint8)}
    for group in _GROUPS:
        for name, array in (state[group] or {}).items():
            arrays[f"{group}.{name}"] = array
    return safetensors.numpy.save(arrays | {_CHECKSUM: _checksum(arrays)})


def from_binary(content: bytes) -> dict[str, Any]:
    """Read the state that `to_binary` wrote."""
    arrays = _read_arrays(content)
    require(
        _DESCRIPTION in arrays, "it is not a cartrs model, as it has no description"
    )
    recorded = arrays.pop(_CHECKSUM, None)
    is_intact = recorded is None or np.array_equal(recorded, _checksum(arrays))
    try:
        state: dict[str, Any] = from_json(arrays.pop(_DESCRIPTION).tobytes())
    except ValueError as error:
        raise ValueError(f"{_DESCRIPTION}: {error}") from None
    check_version(state)  # First, since a newer version may have another checksum.
    require(is_intact, "it is damaged, as its arrays do not match their checksum")
    groups: dict[str, dict[str, Any]] = {group: {} for group in _GROUPS}
    for key, array in arrays.items():
        group, _, name = key.partition(".")
        require(group in groups, f"it has an unknown array, {key!r:.80}")
        groups[group][name] = array
    return state | {group: found or None for group, found in groups.items()}


def _checksum(arrays: dict[str, NDArray[Any]]) -> NDArray[np.uint32]:
    crc = 0
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].data, crc)
    return np.array([crc], np.uint32)


def _read_arrays(content: bytes) -> dict[str, NDArray[Any]]:
    import safetensors.numpy

    try:
        return safetensors.numpy.load(content)
    except KeyError as error:
        cause = f"NumPy has no type {error}"
    except (safetensors.SafetensorError, ValueError) as error:
        cause = str(error)
    raise ValueError(f"it is not a sound safetensors file ({cause:.200}).")
