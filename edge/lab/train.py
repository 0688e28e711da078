"""Trains a bundle: Model 3, the role trigram, and the decoder's settings."""

import hashlib
import logging
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.events import ROLES
from edge.formats.text import writing
from edge.lab.examples import Examples, Labelled, read_labelled
from edge.lab.model3 import Model3
from edge.lab.ngram import RoleTrigram, changes, floor_holders
from edge.lab.splits import SPLITS, share
from edge.lab.tuning import Scored, tune_decoder
from edge.lab.workers import Workers
from edge.recording import AUDIO_NAMES, HEADS_NAME, REFERENCE_NAME
from edge.units import Ints
from edge.updates.bundle import (
    FEATURE_VERSION,
    FUSION_NAME,
    MANIFEST_NAME,
    PRIOR_NAME,
    Manifest,
    ModelFile,
    load_bundle,
)

log = logging.getLogger(__name__)

SELF_TESTS = 4


def train(folders: list[Path], out: Path, *, version: int, seed: int, credit: str) -> Manifest:
    """Train on the recordings in and under `folders`, and write the bundle to `out`."""
    splits = _find_recordings(folders)
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {out}: {error.strerror}") from None
    rng = np.random.default_rng(seed)
    with closing(Workers()) as workers:
        learn, dev = (_read(name, splits[name], workers) for name in SPLITS)
        dev_examples = Examples.join([recording.examples for recording in dev])
        fusion = Model3(Examples.join([each.examples for each in learn]), dev_examples, rng)
        turns, dev_turns = _floor_changes(learn), _floor_changes(dev)
        prior = RoleTrigram.fit(turns, len(ROLES))
        scored = [Scored.of(recording, fusion(recording.examples)) for recording in dev]
        decoder, dev_error = tune_decoder(scored, prior.export(), workers)

    tests = dev_examples[rng.choice(len(dev_examples.role), SELF_TESTS)]
    history = rng.integers(len(ROLES) + 1, size=(SELF_TESTS, 2))
    graphs = {FUSION_NAME: fusion.export(), PRIOR_NAME: prior.export()}
    manifest = Manifest(
        version=version,
        feature_version=FEATURE_VERSION,
        method="model3",
        decoder=decoder,
        training={
            "data": credit,
            "seed": seed,
            "recordings": {"train": len(learn), "dev": len(dev)},
            "training_minutes": round(sum(each.seconds for each in learn) / 60, 1),
            "training_turns": len(turns),
            "beta": {role: round(beta, 3) for role, beta in fusion.betas.items()},
            "dev_turn_perplexity": round(prior.perplexity(dev_turns), 3),
            "dev_weighted_error": round(dev_error, 4),
        },
        files={
            FUSION_NAME: _describe(graphs[FUSION_NAME], tests.inputs, fusion(tests)),
            PRIOR_NAME: _describe(graphs[PRIOR_NAME], {"history": history}, prior(history)),
        },
    )
    for name, graph in graphs.items():
        (out / name).write_bytes(graph)
    with writing(out / MANIFEST_NAME) as file:
        file.write(manifest.model_dump_json(indent=1) + "\n")
    return load_bundle(out).manifest


def _find_recordings(folders: list[Path]) -> dict[str, list[Path]]:
    """Recordings in a folder named dev are for tuning. With none, some are set aside for it."""
    found: set[Path] = set()
    for folder in folders:
        here = {audio.parent.resolve() for name in AUDIO_NAMES for audio in folder.rglob(name)}
        if not here:
            raise InputError(f"{folder} holds no recording: a folder with {AUDIO_NAMES[0]} in it")
        found |= here
    dev = {path for path in found if path.parent.name == "dev"}
    splits = {"train": sorted(found - dev), "dev": sorted(dev)}
    if not dev:
        splits = {name: share(sorted(found), name) for name in SPLITS}
    if not all(splits.values()):
        raise InputError("give at least one recording to train on and one to tune on")
    return splits


def _read(split: str, folders: list[Path], workers: Workers) -> list[Labelled]:
    problem = f"nobody who speaks in {REFERENCE_NAME} is seen under that name in {HEADS_NAME}"
    recordings = workers.map(read_labelled, folders, f"Reading {split}")
    if not any(recordings):
        raise InputError(f"{folders[0]}: {problem}; give people the same names in both")
    for folder, recording in zip(folders, recordings, strict=True):
        if recording is None:
            log.warning("leaving out %s: %s", folder, problem)
    return [recording for recording in recordings if recording]


def _floor_changes(recordings: list[Labelled]) -> Ints:
    rows = []
    for recording in recordings:
        holders = floor_holders(recording.speech)
        rows.append(changes(holders, {name: recording.role(name) for name in holders}, len(ROLES)))
    return np.concatenate(rows)


def _describe(graph: bytes, inputs: dict[str, NDArray[Any]], output: NDArray[Any]) -> ModelFile:
    return ModelFile(
        sha256=hashlib.sha256(graph).hexdigest(),
        test_inputs={name: rows.tolist() for name, rows in inputs.items()},
        test_output=output.round(5).tolist(),
    )
