"""ONNX Runtime as the box uses it: one thread, and nothing reported to anyone."""

import os
from typing import Any

from numpy.typing import NDArray

# Read once, when the library loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime


class Model:
    """An ONNX graph with one output. Of the named inputs that it is offered, it takes its own."""

    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.inputs: list[str] = [each.name for each in self._session.get_inputs()]

    def __call__(self, **inputs: NDArray[Any]) -> NDArray[Any]:
        output: NDArray[Any] = self._session.run(None, {n: inputs[n] for n in self.inputs})[0]
        return output
