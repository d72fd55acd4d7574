"""A damaged forest's file gives a model that works, or a ValueError with the cause."""

import json
import re

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from cartrs import load
from damage import damage_field, damaged_content
from saved_forests import FOLDER, KINDS
from saved_trees import rows

# An error that names none of these came from somewhere that was not checking the file.
SUBJECTS = re.compile(
    "safetensors|JSON|description|array|format|version|the model:|criterion|quantile|"
    "missing|ccp_alpha|schema|whole_numbers|feature_ranges|pooled_levels|target_names|"
    "class|label|n_rows|kept_targets|forest|tree|node|loss_matrix|shrinkage|gain"
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "model"


def saved(kind):
    """Leave out any checksum, which would hide the checks behind it."""
    arrays = safetensors.numpy.load_file(FOLDER / f"{kind}.safetensors")
    return safetensors.numpy.save({n: a for n, a in arrays.items() if n != "checksum"})


def with_arrays(kind, changes):
    arrays = safetensors.numpy.load(saved(kind)) | changes
    return safetensors.numpy.save({n: a for n, a in arrays.items() if a is not None})


def as_bytes(text):
    return np.frombuffer(text.encode(), np.uint8)


def with_header(content, edit):
    end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:end])
    edit(header)
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + content[end:]


def as_bfloat16(header):
    entry = header["forest.trees"]
    entry.update(dtype="BF16", shape=[4 * entry["shape"][0]])


NEWER = as_bytes('{"format": "cartrs", "version": 9}')
KEPT = {
    name: array
    for name, array in safetensors.numpy.load(saved("two_amounts")).items()
    if name.startswith("kept_targets")
}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (saved("array")[:-1], "not a sound safetensors file"),
        (saved("array")[:9], "not a sound safetensors file"),
        (saved("array") * 2, "not a sound safetensors file"),
        (with_header(saved("array"), as_bfloat16), "no type 'BF16'"),
        (safetensors.numpy.save({"weight": np.ones(3)}), "not a cartrs model"),
        (with_arrays("array", {"description": as_bytes("{")}), "description: .*JSON"),
        (with_arrays("array", {"description": NEWER, "new": NEWER}), "Upgrade cartrs"),
        (with_arrays("array", {"checksum": np.zeros(1, np.uint32)}), "is damaged"),
        (with_arrays("array", {"new": NEWER}), "unknown array, 'new'"),
        (with_arrays("array", {"forest.splits": None}), "splits must be a flat array"),
        (with_arrays("array", KEPT), "absent from a model with classes"),
        (with_arrays("quantile", {"kept_targets.rows": None}), "must have fits, "),
        (with_arrays("quantile", {"kept_targets.rows": NEWER}), "array of uint32"),
        (with_arrays("quantile", {"kept_targets.weights": np.ones(1)}), "too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_a_forest_is_refused(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"Cannot load .*model: .*{cause}"):
        load(path)


@pytest.mark.parametrize(
    ("name", "position", "value", "cause"),
    [
        ("fits", 0, 2**62, "fits must account for 5 trees"),
        ("fits", 1, -1, "fits must give each fit"),
        ("fits", 1, 2**62, "targets is too short"),
        ("targets", 0, np.nan, "targets must be finite"),
        ("weights", 0, -1, "weights must be finite, and not negative"),
        ("weights", slice(None), 0, "weights must give each leaf some weight"),
        ("starts", 1, 0, "starts must rise from 0"),
        ("starts", -1, 2**32 - 1, "rows is too short"),
        ("rows", -1, 50, "rows must be below 50"),
    ],
)
def test_the_error_names_the_damaged_targets(path, name, position, value, cause):
    array = KEPT[f"kept_targets.{name}"].copy()
    array[position] = value
    path.write_bytes(with_arrays("two_amounts", {f"kept_targets.{name}": array}))
    with pytest.raises(ValueError, match=f"kept_targets.{cause}"):
        load(path)


def damaged_bytes(draw, kind):
    return draw(damaged_content(saved(kind)))


def damaged_header(draw, kind):
    return with_header(saved(kind), lambda header: damage_field(draw, header))


def damaged_description(draw, kind):
    state = json.loads(safetensors.numpy.load(saved(kind))["description"].tobytes())
    damage_field(draw, state)
    return with_arrays(kind, {"description": as_bytes(json.dumps(state))})


def damaged_array(draw, kind):
    arrays = safetensors.numpy.load(saved(kind))
    name = draw(st.sampled_from(sorted(n for n in arrays if len(arrays[n]))))
    array, flipped = arrays[name], arrays[name].copy()
    bit = draw(st.integers(0, 8 * array.nbytes - 1))
    flipped.view(np.uint8)[bit // 8] ^= 1 << bit % 8
    others = [None, array[:0], array[:-1], np.tile(array, 2), array[None], array > 0]
    others += [np.zeros_like(array), np.roll(array, 1), np.array(array[0])]
    is_flipped = draw(st.integers(0, 3)) < 3
    return with_arrays(
        kind, {name: flipped if is_flipped else draw(st.sampled_from(others))}
    )


def use(model, kind, path):
    """Do all that a forest can, with rows if the damage has spared its columns."""
    model.summary(), model.expected_value, model.loss_matrix, model.tree(0).summary()
    if model.schema == load(FOLDER / f"{kind}.safetensors").schema:
        X = rows(kind)
        assert len(model.predict(X)) == len(model.apply(X)) == len(X)
        model.shap_values(X), model.decision_path(X)
        if model.kept_targets is not None:
            assert np.isfinite(model.predict_quantiles(X, [0, 0.5, 1])).all()
    model.save(path)
    load(path)


@pytest.mark.parametrize(
    "damage", [damaged_bytes, damaged_header, damaged_description, damaged_array]
)
@given(st.sampled_from(KINDS), st.data())
@pytest.mark.filterwarnings("ignore:overflow")
def test_any_damage_gives_a_working_forest_or_a_value_error(path, damage, kind, data):
    path.write_bytes(damage(data.draw, kind))
    try:
        model = load(path)
    except ValueError as error:
        cause = str(error).removeprefix(f"Cannot load {path}: ")
        assert SUBJECTS.search(cause)
    else:
        use(model, kind, path)
