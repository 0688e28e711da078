"""ONNX Runtime as the box uses it: one thread, and nothing reported to anyone."""

import os
from typing import Any

from numpy.typing import NDArray

# Read once, when the library loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime


class Model:
    """An ONNX graph. Of the named inputs that it is offered, it takes its own."""

    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.widths: dict[str, int] = {i.name: i.shape[-1] for i in self._session.get_inputs()}
        self.inputs = [*self.widths]

    def __call__(self, **inputs: NDArray[Any]) -> NDArray[Any]:
        """The first output."""
        return self.outputs(**inputs)[0]

    def outputs(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return list(self._session.run(None, {name: inputs[name] for name in self.inputs}))
