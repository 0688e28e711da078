import json
import shutil

import pytest

from edge.errors import InputError
from edge.updates.bundle import load_bundle, shipped_bundle


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(shipped_bundle(), tmp_path / "bundle")


def test_the_shipped_bundle_credits_its_data(bundle):
    assert "LibriSpeech" in bundle.manifest.training["data"]
    assert "AMI" in bundle.manifest.training["data"]


def test_a_changed_byte_is_refused(copy):
    data = bytearray((copy / "fusion.onnx").read_bytes())
    data[5000] ^= 1
    (copy / "fusion.onnx").write_bytes(data)
    with pytest.raises(InputError, match="does not match its manifest"):
        load_bundle(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format=2), "not a manifest that this version reads"),
        (lambda manifest: manifest.update(feature_version=9), "feature version 9"),
        (
            lambda manifest: manifest["files"]["fusion.onnx"].update(test_output=[[50] * 16] * 2),
            "self-test",
        ),
    ],
)
def test_a_bundle_that_does_not_fit_this_program_is_refused(copy, change, message):
    manifest = json.loads((copy / "manifest.json").read_text())
    change(manifest)
    (copy / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=message):
        load_bundle(copy)
