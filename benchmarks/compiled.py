"""Inference engines, each given an exact tree to predict with."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnxruntime
import sklearn.ensemble
import tl2cgen
import treelite

from benchmarks.datasets import Dataset
from cartrs import export_onnx

# The C compiler takes minutes over larger trees, and the converter seconds.
MOST_COMPILED_NODES = 10_000
MOST_CONVERTED_NODES = 500_000

Predict = Callable[[], object]


def _onnxruntime(fitted: dict[str, Any], data: Dataset, threads: int) -> Predict | None:
    if 2 * fitted["cartrs"].get_n_leaves() > MOST_CONVERTED_NODES:
        return None
    model = export_onnx(fitted["cartrs"])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    wanted = [session.get_outputs()[0].name]
    feed = {session.get_inputs()[0].name: data.X}
    return lambda: session.run(wanted, feed)


def _tl2cgen(fitted: dict[str, Any], data: Dataset, threads: int) -> Predict | None:
    tree = fitted["scikit-learn"]
    if tree.tree_.node_count > MOST_COMPILED_NODES:
        return None
    # Treelite imports only ensembles, so the tree is dressed as a forest of one.
    kind = "RandomForestClassifier" if data.n_classes else "RandomForestRegressor"
    sample = np.unique(data.y, return_index=True)[1][:1000]
    forest = getattr(sklearn.ensemble, kind)(1).fit(data.X[sample], data.y[sample])
    forest.estimators_ = [tree]
    with TemporaryDirectory() as folder:
        library = Path(folder) / "tree.so"
        tl2cgen.export_lib(treelite.sklearn.import_model(forest), "gcc", library)
        predictor = tl2cgen.Predictor(library, nthread=threads)
    return lambda: predictor.predict(tl2cgen.DMatrix(data.X))


ENGINES = {"onnxruntime": _onnxruntime, "tl2cgen": _tl2cgen}
