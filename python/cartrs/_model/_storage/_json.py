"""Strict JSON. The standard library's keeps any text, and can refuse repeated keys."""

import json
from collections import Counter
from typing import Any, NoReturn

from cartrs._model._storage._types import to_plain


def to_json(state: dict[str, Any]) -> bytes:
    """Write plain data and flat NumPy arrays, with floats that read back exactly."""
    text = json.dumps(to_plain(state), allow_nan=False, separators=(",", ":"))
    return f"{text}\n".encode("ascii")


def from_json(content: bytes) -> Any:
    """Parse JSON, refusing the extensions that Python's parser would allow."""
    try:
        return json.loads(content, object_pairs_hook=_as_dict, parse_constant=_refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply to be a model.") from None
    except ValueError as error:
        raise ValueError(f"it is not strict JSON ({error}).") from None


def _as_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the key {name!r:.80} is repeated")
    return fields


def _refuse(token: str) -> NoReturn:
    raise ValueError(f"{token} must be in quotes")
