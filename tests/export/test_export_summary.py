"""The report of `summary`."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from sklearn.datasets import load_iris

from cartrs import DecisionTreeClassifier, DecisionTreeRegressor
from raw_tables import cases
from sample_trees import chain, regressor


def test_the_whole_report():
    frame = pd.DataFrame(
        {"x": [1, 2, 3, 7, 8, 9, 9, 9], "z": [*"aabbbbbb"], "same": [0] * 8}
    )
    tree = DecisionTreeClassifier(missing="surrogate")
    report = tree.fit(frame, ["no"] * 3 + ["yes"] * 5).summary()
    assert isinstance(report, str)
    assert repr(report) == report
    assert report.splitlines() == [
        "Classification tree: 2 leaves, depth 1",
        "  fitted on: 8 rows, 3 features",
        "  classes: {no, yes}",
        "  criterion: gini",
        "  missing values: placed by surrogates",
        "",
        "Importances",
        "  importance  feature",
        "       60.0%  x",
        "       40.0%  z",
        "          0%  (1 other)",
        "",
        "Pruning table (cp and errors are relative to the root's)",
        "  n_leaves   alpha     cp  rel_error",
        "         1  0.4688  1.000      1.000",
        "         2   0.000  0.000      0.000  <- this tree",
        "",
        "Splits, level by level",
        "  node 0: 8 rows, predicts yes (rate of yes: 62.5%); gain 0.4688",
        "    left   x <= 5  ->  leaf 1: 3 rows, predicts no (rate of yes: 0%)",
        "    right  x > 5  ->  leaf 2: 5 rows, predicts yes (rate of yes: 100%)",
        "    surrogate for left  z = a  (agreement 0.875, adjusted 0.667)",
    ]


@settings(max_examples=30)
@given(cases(awkward_names=True))
def test_every_split_and_surrogate_has_its_line(case):
    model = case.tree.model_
    lines = case.tree.summary(full=True).partition("\n\nSplits")[2].split("\n")[1:]
    questions = [model.questions(node) for node in range(2 * model.n_leaves - 1)]
    assert len(lines) == sum(2 + len(asked) for asked in questions if asked)
    for line in lines:
        if match := re.fullmatch(r"  node (\d+): .*; gain (\S+)", line):
            assert float(match[2]) == float(f"{model.gains[int(match[1])]:.4g}")


def test_the_chosen_row_of_the_pruning_table_is_marked():
    tree = DecisionTreeClassifier(ccp_alpha="cv-1se").fit(*load_iris(return_X_y=True))
    (line,) = re.findall(".*<- this tree", tree.summary())
    assert int(line.split()[0]) == tree.get_n_leaves()
    assert "cv_error" in tree.summary()


@pytest.mark.parametrize("missing", ["learn", "surrogate"])
@pytest.mark.parametrize("ccp_alpha", [0.0, 0.01, "cv-1se"])
def test_it_fits_two_screens_unless_it_is_to_be_full(missing, ccp_alpha):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1)) + rng.normal(size=(400, 30))
    tree = DecisionTreeRegressor(missing=missing, ccp_alpha=ccp_alpha, cv=3)
    report = tree.fit(X, X[:, 0] + rng.normal(size=400)).summary()
    assert len(report.splitlines()) <= 120
    assert "<- this tree" in report
    assert "more, which full=True shows" in report
    whole = tree.summary(full=True)
    assert "more, which" not in whole
    assert whole.count("; gain ") == tree.get_n_leaves() - 1


def test_a_single_leaf():
    assert (
        regressor([2.5]).summary().endswith("leaf 0: 1 row, predicts 2.5 (std dev 0)")
    )


def test_a_very_deep_tree():
    report = chain(20_001).summary(full=True)
    assert report.startswith("Classification tree: 20,001 leaves, depth 20,000\n")
    assert max(map(len, report.splitlines())) < 110


def test_a_loaded_model_is_read_without_scikit_learn(tmp_path):
    path = tmp_path / "tree.json"
    tree = DecisionTreeClassifier().fit([["a"], ["b"]], [0, 1])
    tree.save(path)
    script = """if True:
        import sys, cartrs
        model = cartrs.load(sys.argv[1])
        print(model.summary(), model.explain([["c"]]), cartrs.export_rules(model))
        cartrs.export_dict(model), cartrs.export_text(model), cartrs.plot_pruning(model)
        assert "sklearn" not in sys.modules
    """
    command = [sys.executable, "-c", script, path]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.startswith(f"{tree.summary()} {tree.explain([['c']])} leaf")
