"""Running an exported tree, and comparing every result with the model's own."""

import numpy as np
import onnx
import onnxruntime
import pyarrow as pa

from cartrs import DecisionTreeRegressor, export_onnx, export_sql


def memorize(X, **options):
    """Fit a tree that cuts between every two rows that differ."""
    tree = DecisionTreeRegressor(min_level_count=1, **options)
    return tree.fit(X, np.arange(X.shape[0]))


def assert_sql_agrees(engine, tree, table):
    expression = export_sql(tree, engine.dialect)
    rows = table.to_pylist()
    table = table.filter([all(map(engine.can_hold, row.values())) for row in rows])
    assert engine.evaluate(expression, table) == tree.predict(table).tolist()


def run_onnx(proto, inputs):
    onnx.checker.check_model(proto, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    return session.run(None, inputs)


def onnx_inputs(proto, table):
    """Feed each column as its input's type and description say."""
    return {port.name: _fed(table[port.name], port) for port in proto.graph.input}


def _fed(column, port):
    element_type = port.type.tensor_type.elem_type
    if element_type == onnx.TensorProto.STRING:
        texts = ["" if value is None else str(value) for value in column.to_pylist()]
        return np.array(texts, object)
    if element_type == onnx.TensorProto.DOUBLE:
        return np.array(column.to_pylist(), np.float64)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_time(column.type):
        column = column.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    times = column.to_numpy()
    unit = "ns" if port.doc_string.startswith("Nanoseconds") else "us"
    return times.astype(f"{times.dtype.kind}8[{unit}]").view(np.int64)


def assert_onnx_agrees(tree, X, matrix=None):
    proto = export_onnx(tree)
    if isinstance(X, pa.Table):
        inputs = onnx_inputs(proto, X)
    else:
        inputs = {"X": X if matrix is None else matrix}
    expected = [tree.predict(X)]
    if hasattr(tree, "predict_proba"):
        shares = tree.predict_proba(X)
        expected += shares if isinstance(shares, list) else [shares]
    expected.append(tree.apply(X))
    results = run_onnx(proto, inputs)
    assert [array.tolist() for array in results] == [a.tolist() for a in expected]
