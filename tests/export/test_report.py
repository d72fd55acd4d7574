"""The list of dicts that rules and other results come in."""

import pickle

import numpy as np
import pandas as pd

from cartrs import DecisionTreeClassifier, export_rules
from cartrs._report import Report

RECORDS = [
    {"feature": "age", "rows": 12000, "mean": 388040.083, "gain": 0.25, "share": 0.5},
    {"feature": "a\nb", "rows": 7, "mean": None, "gain": 0.00123, "share": np.nan},
]


def test_a_report_prints_as_a_table_and_is_its_records():
    report = Report(RECORDS, formats={"share": ".1%"}, note="drift: 0.02")
    assert str(report).splitlines() == [
        "feature    rows     mean    gain  share",
        "age      12,000  388,040  0.2500  50.0%",
        "a\\nb          7           0.0012",
        "drift: 0.02",
    ]
    assert report == RECORDS
    assert repr(pickle.loads(pickle.dumps(report))) == str(report)
    assert pd.DataFrame(report).equals(pd.DataFrame(RECORDS))
    assert "50.0%" in str(report[:1])
    assert str(Report()) == "[]"


def test_long_text_is_printed_last():
    report = Report([{"rule": "x" * 50, "rows": 1}])
    assert str(report).splitlines()[0] == "rows  rule"


def test_a_prompt_and_a_notebook_show_only_the_start():
    report = Report({"n": n} for n in range(100))
    assert len(str(report).splitlines()) == 101
    assert repr(report).splitlines()[41:] == ["... 60 more, which print() shows"]
    assert report._repr_html_().count("<td>") == 40


def test_names_stay_text_in_a_notebook():
    X = pd.DataFrame({"<b>": [1.0, 2.0]})
    tree = DecisionTreeClassifier().fit(X, ["<i>", "no"])
    for listing in export_rules(tree), tree.explain(X):
        page = listing._repr_html_()
        assert page.count("<tr>") == 3
        assert "&lt;b&gt;" in page
        assert "&lt;i&gt;" in page
        assert "<b>" not in page
