"""Regular expressions, in RE2's syntax, for every spelling of a label.

ONNX can match a pattern but cannot rewrite text, and its one operator for letter case
follows the machine's locale. So the patterns spell out what `fold` would accept.
"""

from collections.abc import Collection
from functools import cache

from cartrs._data._spelling import replacements

# What Python's `str.isspace` accepts.
SPACE = r"[\t-\r\x1c-\x1f\x85\pZ]"
# RE2 refuses to compile a pattern not much longer than this.
_LONGEST = 200_000


def spelling_patterns(keys: Collection[str], *, keep_case: bool) -> list[str]:
    """Match, for each key, the texts that become it, less any spaces at their ends."""
    sources: dict[str, str] = {}
    for character, simple in replacements(keys, keep_case=keep_case).items():
        sources[simple] = sources.get(simple, "") + character
    widest = max(map(len, sources))

    @cache
    def pattern(text: str) -> str:
        if text == " ":
            return f"{SPACE}+"
        if len(text) <= 1:
            return _any_of(text + sources.get(text, ""))
        # Each half is matched on its own. But one character may stand for several, as ß
        # does for ss, so those that could straddle the halves are further alternatives.
        middle = len(text) // 2
        ways = [pattern(text[:middle]) + pattern(text[middle:])]
        ways += [
            pattern(text[:start]) + _any_of(spanning) + pattern(text[end:])
            for start in range(max(middle - widest + 1, 0), middle)
            for end in range(middle + 1, min(start + widest, len(text)) + 1)
            if (spanning := sources.get(text[start:end]))
        ]
        return _within_limit(f"(?:{'|'.join(ways)})" if ways[1:] else ways[0], text)

    def pieces(key: str) -> list[str]:
        """Cut a key wherever no character spans the cut, which keeps patterns short."""
        cuts, reach = [], 0
        for start in range(len(key)):
            if start >= reach:
                cuts.append(start)
            for end in range(start + 2, min(start + widest, len(key)) + 1):
                if key[start:end] in sources:
                    reach = max(reach, end)
        return [key[a:b] for a, b in zip(cuts, [*cuts[1:], None], strict=True)]

    return [_within_limit("".join(map(pattern, pieces(key))), key) for key in keys]


def padded(pattern: str) -> str:
    """Allow spaces at either end."""
    return f"{SPACE}*(?:{pattern}){SPACE}*"


def _any_of(characters: str) -> str:
    escaped = "".join(
        character if character.isalnum() else rf"\x{{{ord(character):x}}}"
        for character in characters
    )
    return f"[{escaped}]" if characters[1:] else escaped


def _within_limit(pattern: str, text: str) -> str:
    if len(pattern) > _LONGEST:
        raise ValueError(f"ONNX cannot match a level as long as {text[:40]!r}...")
    return pattern
