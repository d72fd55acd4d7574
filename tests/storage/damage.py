"""Ways to damage a saved model's fields and bytes."""

import json
from functools import reduce
from operator import getitem

from hypothesis import strategies as st

ABSENT = object()
NUMBERS = st.one_of(
    st.integers(-3, 12),
    st.sampled_from([2**31, 2**32 - 1, 2**63, -(2**63), 10**400]),
    st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from(["NaN", "Infinity", "-Infinity"]),
)
ANYTHING = st.recursive(
    NUMBERS | st.none() | st.booleans() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["int", "x"]), inner)
    ),
    max_leaves=3,
)


def places(value, steps=()):
    """List the steps to every value within a state, and its siblings."""
    if isinstance(value, dict | list):
        children = value if isinstance(value, dict) else dict(enumerate(value))
        yield [(*steps, key) for key in children]
        for key, child in children.items():
            yield from places(child, (*steps, key))


def change(state, steps, value):
    holder = reduce(getitem, steps[:-1], state)
    if value is ABSENT:
        del holder[steps[-1]]
    else:
        holder[steps[-1]] = value


def damage_field(draw, state):
    groups = list(filter(None, places(state)))
    siblings = st.sampled_from(draw(st.sampled_from(groups)))
    # A sibling's value has the right type, so it reaches the deeper checks.
    borrowed = json.loads(json.dumps(reduce(getitem, draw(siblings), state)))
    value = st.one_of(st.just(borrowed), NUMBERS, ANYTHING, st.just(ABSENT))
    change(state, draw(siblings), draw(value))


@st.composite
def damaged_content(draw, content):
    start = draw(st.integers(0, len(content)))
    digits = st.text("0123456789-e.,", max_size=3).map(str.encode)
    patch = draw(st.binary(max_size=2) | digits)
    return content[:start] + patch + content[start + draw(st.integers(0, 3)) :]
