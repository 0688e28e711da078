"""What the command loads."""

import subprocess
import sys


def test_the_box_imports_nothing_from_the_lab():
    code = "import sys, edge.cli, edge.appliance.service, edge.audio.capture; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "onnxruntime" in modules
    assert not {"edge.lab", "sklearn", "onnx", "pyroomacoustics"} & set(modules)
