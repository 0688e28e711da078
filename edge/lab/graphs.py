"""Fitted models as ONNX graphs."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

# Old enough for every ONNX Runtime that the box accepts.
OPSET, IR_VERSION = 17, 8
INTEGERS = TensorProto.INT64


class Graph:
    """A small builder: each call adds one node and returns the name of its output."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._inputs: dict[str, onnx.ValueInfoProto] = {}
        self._constants: list[TensorProto] = []
        self._nodes: list[onnx.NodeProto] = []

    def input(self, name: str, width: int, integers: bool = False) -> str:
        kind = INTEGERS if integers else TensorProto.FLOAT
        self._inputs[name] = helper.make_tensor_value_info(name, kind, ["n", width])
        return name

    def __call__(self, operator: str, *operands: str | ArrayLike, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        output = f"{operator.lower()}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def choose(self, options: list[str], index: str) -> str:
        """For each row, one of the `options` (n, 1)."""
        return self("GatherElements", self("Concat", *options, axis=1), index, axis=1)

    def finish(self, result: str, name: str, shape: list[int]) -> bytes:
        """The graph's bytes, with `result` as its one output, of shape (n, *shape)."""
        nodes = [*self._nodes, helper.make_node("Identity", [result], [name])]
        output = helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", *shape])
        model = helper.make_model(
            helper.make_graph(
                nodes, self._name, [*self._inputs.values()], [output], self._constants
            ),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
        onnx.checker.check_model(model, full_check=True)
        return bytes(model.SerializeToString())

    def _constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)
