"""A damaged file gives a model that works, or a ValueError that names the cause."""

import json
import pickle
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cartrs
from cartrs import load
from cartrs._model._storage._state import VERSION
from damage import ABSENT, change, damage_field, damaged_content
from saved_trees import DATA, KINDS, rows

# An error that names none of these came from somewhere that was not checking the file.
SUBJECTS = re.compile(
    "whole_numbers|target_names|priors|monotonic_cst|"
    "JSON|format|version|criterion|quantile|missing|ccp_alpha|schema|feature_ranges|"
    "pooled_levels|class|label|cv_table|the model:|tree|node|loss_matrix|gain|survival"
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "tree.json"


def saved(kind, version=VERSION):
    return (DATA / f"format_{version}" / f"{kind}.json").read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not strict JSON"),
        (b"age,income\n1,2\n", "not strict JSON"),
        (pickle.dumps({"format": "cartrs"}), "not strict JSON"),
        (saved("array")[:-20], "not strict JSON"),
        (saved("array") * 2, "not strict JSON .Extra data"),
        (saved("array").replace(b"0.5,", b"NaN,"), "NaN must be in quotes"),
        (saved("array").replace(b"0.5,", b"-Infinity,"), "Infinity must be in quotes"),
        (saved("array").replace(b'"level":', b'"gain":'), "key 'gain' is repeated"),
        (b"[" * 500_000, "nested too deeply"),
        (b"[]", "not a cartrs model"),
        (b'{"learner": {}, "version": 3}', "not a cartrs model"),
        (b'{"format": "cartrs", "version": 9, "new": 1}', "format 9.*Upgrade cartrs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_a_model_is_refused(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=rf"Cannot load .*tree\.json: .*{cause}"):
        load(path)


@pytest.mark.parametrize(
    ("kind", "where", "value", "cause"),
    [
        ("array", "version", True, "version must be a whole number"),
        ("array", "version", 0, "version must be a whole number"),
        ("array", "missing", ABSENT, "missing required field `missing`"),
        ("array", "missing", "drop", "missing: Invalid enum value 'drop'"),
        ("array", "tree.colour", 1, "tree: .* unknown field `colour`"),
        ("array", "criterion", "poisson", "criterion must be one of .'gini'"),
        ("stump", "criterion", "gini", "criterion must be one of .'squared_error'"),
        ("quantile", "quantile", 1, "quantile: Expected `float` < 1"),
        ("quantile", "ccp_alpha", "NaN", "ccp_alpha: Invalid enum value 'NaN'"),
        ("quantile", "ccp_alpha", 10**400, "ccp_alpha: Number out of range"),
        ("array", "schema.n_features", 2**31 - 1, "n_features must be 3"),
        ("array", "had_missing.0", 1, r"had_missing\[0\]: Expected `bool`"),
        ("array", "feature_ranges.1", -1, r"feature_ranges\[1\]: .* >= 0"),
        ("array", "feature_ranges.1", ABSENT, "feature_ranges must have 3 items"),
        ("array", "classes", [], "classes: .* length >= 1"),
        ("array", "classes.0.labels.0", ABSENT, "tree.value must have"),
        ("array", "classes.0.labels.0", 1.5, "labels must be values of dtype int64"),
        ("array", "classes.0.labels.0", "1", "labels must be values of dtype int64"),
        ("array", "classes.0.labels.0", None, "None is not a saved label"),
        ("array", "classes.0.dtype", "i8,O", "dtype must be a NumPy type string"),
        ("losses", "classes.0.dtype", "<U2", "labels must be values of dtype <U2"),
        ("losses", "classes.0.dtype", "<U99999999", "dtype must be a NumPy type"),
        ("losses", "class_weights.0.1", -1, r"class_weights\[0\]\[1\]: .* >= 0"),
        ("stump", "class_weights", [[1]], "class_weights must be null"),
        ("losses", "tree.losses.0", 1, "zeros on its diagonal"),
        ("stump", "tree.losses", [0], "losses, but the model has no classes"),
        ("cross_validated", "cv_table.cp.0", ABSENT, "cv_table.cp must have"),
        ("cross_validated", "cv_table.n_leaves.1", 1, "rising counts"),
        ("cross_validated", "cv_table.alpha.1", 9, "at most the alpha before it"),
        ("cross_validated", "cv_table.cv_std.1", -1, r"cv_std\[1\]: .* >= 0"),
        ("cross_validated", "tree.class_counts.0", 0, "class counts of node 0"),
        ("array", "tree.n_outputs", 2, "for each node, output and class"),
        ("array", "tree.feature.0", 3, "node 0 asks about feature 3 of 3"),
        ("array", "tree.feature.0", 0.0, r"tree.feature\[0\]: Expected `int`"),
        ("array", "tree.feature.0", 2**63, r"feature\[0\]: Expected `int` <="),
        ("array", "tree.feature.0", -2, "more follow"),
        ("array", "tree.feature.-1", 0, "without two children"),
        ("array", "tree.threshold.0", "1.5", r"threshold\[0\]: Invalid"),
        ("array", "tree.threshold.0", True, r"threshold\[0\]: .* got `bool`"),
        ("array", "tree.threshold.0", "NaN", "node 0 .* incomplete"),
        ("array", "tree.impurity.0", ABSENT, "tree.impurity must have"),
        ("array", "tree.n_node_samples.0", 1, "rows of node 0"),
        ("array", "tree.value.0", -0.5, "node 0 has a value that is not a probab"),
        ("array", "tree.value.0", 0, "node 0 has probabilities that do not sum"),
        ("two_labels", "tree.value.5", 1e-12, "node 0 has a value that is not a prob"),
        ("levels", "tree.level.-1", 99, "lists level 99, but feature . has ."),
        ("levels", "schema.columns", [], 'levels, which .* as a "number" column'),
        ("levels", "schema.columns.1.kind", "levels", 'as a "levels" column'),
        ("levels", "schema.columns.1.levels", [30], 'as a "ordered" column'),
        ("levels", "schema.columns.0.dropped", ["x"], "list of types of label"),
        ("levels", "schema.columns.1.dropped", ["time"], "not of its levels' type"),
        ("times", "tree.threshold.0", 1e300, "has a threshold of 1e.300"),
        ("surrogates", "tree.surrogate_feature.0", 9, "feature 9 of 4"),
        ("surrogates", "schema.columns.1.levels", ["dark"], "feature 3 has 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_error_names_the_damage(path, kind, where, value, cause):
    state = json.loads(saved(kind))
    steps = [int(step) if step[-1].isdigit() else step for step in where.split(".")]
    change(state, steps, value)
    path.write_text(json.dumps(state))
    with pytest.raises(ValueError, match=cause):
        load(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_another_program_rewrote_still_loads(path, encoding):
    # As JavaScript would, write 2.0 as 2.
    state = json.loads(
        saved("levels"),
        parse_float=lambda text: int(text[:-2]) if text.endswith(".0") else float(text),
    )
    text = json.dumps(state, indent=2, sort_keys=True, ensure_ascii=False)
    path.write_text(text, encoding, newline="\r\n")
    load(path).save(path)
    assert path.read_bytes() == saved("levels")


@st.composite
def damaged_states(draw):
    file = draw(st.sampled_from(sorted(DATA.glob("format_*/*.pickle"))))
    kind, state = file.stem, json.loads(file.with_suffix(".json").read_bytes())
    for _ in range(draw(st.integers(1, 2))):
        damage_field(draw, state)
    return kind, json.dumps(state).encode()


@st.composite
def damaged_bytes(draw):
    kind = draw(st.sampled_from(KINDS))
    return kind, draw(damaged_content(saved(kind)))


def use(model, original, X, path):
    """Do all that a model can, with rows if the damage has spared its columns."""
    model.summary(), model.pruning_table, model.expected_value
    fewest = model.prune(float("inf")).n_leaves if len(model.pinned) else 1
    assert model.prune(n_leaves=fewest).n_leaves == fewest
    if fewest > 1:
        with pytest.raises(ValueError, match=f"set by hand need {fewest} leaves"):
            model.prune(n_leaves=fewest - 1)
    model.prune(cp=0.5)
    for name in ("text", "graphviz", "rules", "dict", "html"):
        getattr(cartrs, f"export_{name}")(model)
    if model.schema == original.schema:
        assert len(model.predict(X)) == len(model.explain(X)) == len(X)
        model.shap_values(X), model.decision_path(X)
    model.save(path)
    load(path)


@settings(max_examples=3 * settings.default.max_examples)
@given(damaged_states() | damaged_bytes())
@pytest.mark.filterwarnings("ignore:The tree is already pruned", "ignore:overflow")
def test_any_damage_gives_a_working_model_or_a_value_error(path, damage):
    kind, content = damage
    path.write_bytes(content)
    try:
        model = load(path)
    except ValueError as error:
        cause = str(error).removeprefix(f"Cannot load {path}: ")
        assert SUBJECTS.search(cause)
    else:
        use(
            model,
            load(DATA / f"format_{VERSION}" / f"{kind}.json"),
            rows(kind)[:8],
            path,
        )
