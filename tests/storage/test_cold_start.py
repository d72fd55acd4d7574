"""A process that only loads and predicts stays clear of the slow imports."""

import pickle
import subprocess
import sys

from saved_trees import DATA, fitted

PREDICT = """
import sys, numpy
before = set(sys.modules)
import cartrs, pickle
path = sys.argv[1]
is_file = not path.endswith(".pickle")
model = cartrs.load(path) if is_file else pickle.loads(open(path, "rb").read())
rows = numpy.ones((2, 3))
model.predict(rows), model.predict_proba(rows), model.apply(rows)
"""
WORK = """
model.explain(rows), model.summary(), model.shap_values(rows), model.save(sys.argv[2])
pruned = model.prune(n_leaves=2)
for name in "text", "graphviz", "rules", "dict", "html":
    getattr(cartrs, f"export_{name}")(pruned)
"""
REPORT = """
new = {name.partition(".")[0] for name in set(sys.modules) - before}
print(*new - sys.stdlib_module_names)
"""


def packages_imported(script, *arguments):
    command = [sys.executable, "-c", script + REPORT, *arguments]
    return set(subprocess.check_output(command, text=True).split())


def test_loading_and_predicting_imports_only_numpy_and_msgspec():
    imported = packages_imported(PREDICT, DATA / "format_1" / "array.json")
    assert imported - {"numpy", "msgspec", "typing_extensions"} == {"cartrs"}


def test_loading_a_tree_imports_nothing_for_forests():
    check = "assert not [name for name in sys.modules if name.endswith('._forest')]"
    packages_imported(PREDICT + check, DATA / "format_1" / "array.json")


def test_a_forests_file_adds_only_safetensors():
    path = DATA / "format_2" / "forests" / "array.safetensors"
    imported = packages_imported(PREDICT, path) - {"msgspec", "typing_extensions"}
    assert imported - {"numpy"} == {"cartrs", "safetensors"}


def test_a_pickled_model_adds_nothing(tmp_path):
    path = tmp_path / "model.pickle"
    path.write_bytes(pickle.dumps(fitted("array").model_))
    assert packages_imported(PREDICT, path) - {
        "numpy",
        "msgspec",
        "typing_extensions",
    } == {"cartrs"}


def test_explaining_pruning_and_exporting_need_no_scikit_learn(tmp_path):
    path = DATA / "format_1" / "array.json"
    imported = packages_imported(PREDICT + WORK, path, tmp_path / "copy.json")
    assert imported.isdisjoint({"sklearn", "scipy", "pandas"})
