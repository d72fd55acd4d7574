"""A small builder of ONNX graphs that names every value itself."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from cartrs.export._extras import import_extra

ML = "ai.onnx.ml"
# The oldest with a LabelEncoder of doubles, so that most runtimes can open the model.
_OPSETS = {"": 19, ML: 4}
_OPSET_WITH_PATTERNS = 20
_IR_VERSION = 9
ROWS = "rows"
TEXT = np.dtype(object)


class Graph:
    """Nodes and constants, added in the order in which they run."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._onnx = import_extra("onnx", purpose="export_onnx")
        self._taken = set(taken)
        self._numbers = count()
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._opsets = dict(_OPSETS)

    def inner(self) -> Self:
        """Start a graph within this one. They must not use the same names."""
        inner = type(self)()
        inner._taken, inner._numbers = self._taken, self._numbers
        inner._opsets = self._opsets
        return inner

    def name(self, wanted: str) -> str:
        """Reserve a name, with underscores after it if a column has it already."""
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def constant(self, values: ArrayLike) -> str:
        name = self.name(f"constant_{next(self._numbers)}")
        self._constants.append(self._tensor(np.asarray(values), name))
        return name

    def text(self, value: str) -> str:
        return self.constant(np.array(value, TEXT))

    def add(self, operator: str, *inputs: str, name: str = "", **options: Any) -> str:
        """Add an operator, and return the name of its one output."""
        output = self.name(name or f"{operator}_{next(self._numbers)}")
        for key, value in options.items():
            if isinstance(value, np.ndarray):
                options[key] = self._tensor(value)
        node = self._onnx.helper.make_node(operator, inputs, [output], **options)
        self._nodes.append(node)
        return output

    def cast(self, value: str, dtype: DTypeLike) -> str:
        return self.add("Cast", value, to=self._element_type(dtype))

    def take(self, table: ArrayLike, positions: str, name: str = "") -> str:
        """Pick rows of a constant table."""
        return self.add("Gather", self.constant(table), positions, name=name)

    def matches(self, texts: str, pattern: str) -> str:
        """Tell whether each text is, as a whole, of a pattern in RE2's syntax."""
        self._opsets[""] = _OPSET_WITH_PATTERNS
        return self.add("RegexFullMatch", texts, pattern=pattern)

    def distinct(self, vector: str) -> tuple[str, str]:
        """Give the distinct values, and each element's position among them."""
        values = self.add("Unique", vector)
        places = self.name(f"{values}_places")
        self._nodes[-1].output.extend(["", places])
        return values, places

    def look_up(
        self, key: str, keys: NDArray[Any], values: NDArray[Any], default: float
    ) -> str:
        """Map keys to values through a hash table."""
        return self.add(
            "LabelEncoder",
            key,
            domain=ML,
            keys_tensor=keys,
            values_tensor=values,
            default_tensor=np.array([default], values.dtype),
        )

    def port(
        self, name: str, dtype: DTypeLike, shape: Sequence[str | int], doc: str = ""
    ) -> Any:
        """Describe an input or an output."""
        element_type = self._element_type(dtype)
        return self._onnx.helper.make_tensor_value_info(name, element_type, shape, doc)

    def to_graph(self, name: str, inputs: list[Any], outputs: list[Any]) -> Any:
        make_graph = self._onnx.helper.make_graph
        return make_graph(self._nodes, name, inputs, outputs, self._constants)

    def to_model(self, inputs: list[Any], outputs: list[Any]) -> Any:
        helper = self._onnx.helper
        return helper.make_model(
            self.to_graph("tree", inputs, outputs),
            producer_name="cartrs",
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid(*pair) for pair in self._opsets.items()],
        )

    def _element_type(self, dtype: DTypeLike) -> int:
        return int(self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def _tensor(self, values: NDArray[Any], name: str | None = None) -> Any:
        return self._onnx.numpy_helper.from_array(values, name)
