"""Run rpart on every case, and rewrite the recordings that the tests read.

It needs R with rpart and jsonlite (Debian's r-cran-rpart and r-cran-jsonlite):

    python tests/breiman/record_rpart.py
"""

import json
import lzma
import subprocess
from pathlib import Path

import numpy as np

from rpart_cases import CASES, RATE_CASES

SCRIPT = Path(__file__).with_suffix(".R")
RECORDINGS = Path(__file__).with_name("rpart.json.xz")


def described(table):
    def column(values):
        if values.dtype != "category":
            return {"values": values.replace(np.nan, None).tolist()}
        return {
            "values": (values.cat.codes + 1).tolist(),
            "levels": values.cat.categories.tolist(),
            "ordered": values.cat.ordered,
        }

    return {name: column(values) for name, values in table.items()}


def fitting(case):
    data = {"y": case.y.tolist(), "weights": case.weights.tolist()}
    if case.exposure is not None:
        data["exposure"] = case.exposure.tolist()
    return {"X": described(case.X), **data, **case.params}


def request(case):
    return fitting(case) | {
        "X_with_gaps": described(case.X_with_gaps),
        "folds": (case.folds.test_fold + 1).tolist(),
        "parts": dict(enumerate(map(fitting, case.training_parts()))),
    }


def record(cases):
    requests = json.dumps({name: request(case) for name, case in cases.items()})
    return subprocess.check_output(["Rscript", SCRIPT], input=requests.encode())


if __name__ == "__main__":
    RECORDINGS.write_bytes(lzma.compress(record(CASES | RATE_CASES)))
