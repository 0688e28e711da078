"""A model bundle: manifest.json and two ONNX files. docs/models.md gives the format."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from edge.errors import InputError
from edge.events import ROLES, Role
from edge.formats.text import reading
from edge.inference import Model
from edge.turns.decoder import DecoderSettings

# Raised whenever a feature changes meaning, so that a model is never fed what it did not learn.
FEATURE_VERSION = 1
MANIFEST_NAME = "manifest.json"
FUSION_NAME, PRIOR_NAME = "fusion.onnx", "prior.onnx"


class ModelFile(BaseModel):
    """A graph's hash, and inputs with the output that its trainer computed for them."""

    sha256: str
    test_inputs: dict[str, list[list[int]] | list[list[float]]]
    test_output: list[Any]


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: Literal[1] = 1
    version: int
    feature_version: int
    method: str
    roles: tuple[Role, ...] = ROLES
    decoder: DecoderSettings
    training: dict[str, Any]
    files: dict[str, ModelFile]


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    fusion: Model
    prior: Model


def default_folder() -> Path:
    """The shipped bundle: inside the package once it is built, and in models/ in a checkout."""
    here = Path(__file__).resolve().parent
    return here / "default" if (here / "default").is_dir() else here.parents[1] / "models/default"


def load_bundle(folder: Path | None = None) -> Bundle:
    folder = folder or default_folder()
    with reading(folder / MANIFEST_NAME) as file:
        text = file.read()
    try:
        manifest = Manifest.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        problem = " ".join([*map(str, first["loc"]), first["msg"]])
        raise InputError(
            f"{folder / MANIFEST_NAME} is not a manifest that this version reads: {problem}"
        ) from None
    if manifest.feature_version != FEATURE_VERSION:
        raise InputError(
            f"{folder} was trained on feature version {manifest.feature_version}, but this "
            f"program computes version {FEATURE_VERSION}; train it again"
        )
    return Bundle(manifest, *(_load(folder / name, manifest) for name in (FUSION_NAME, PRIOR_NAME)))


def _load(path: Path, manifest: Manifest) -> Model:
    entry = manifest.files.get(path.name)
    graph = path.read_bytes() if path.is_file() else b""
    if entry is None or hashlib.sha256(graph).hexdigest() != entry.sha256:
        raise InputError(f"{path} is missing or does not match its manifest; copy the bundle again")
    model = Model(graph)
    arrays = {name: np.array(rows) for name, rows in entry.test_inputs.items()}
    inputs = {k: v.astype(np.float32) if v.dtype.kind == "f" else v for k, v in arrays.items()}
    if not np.allclose(model(**inputs), entry.test_output, rtol=1e-3, atol=1e-2):
        raise InputError(f"{path} fails its self-test on this machine; train it again")
    return model
