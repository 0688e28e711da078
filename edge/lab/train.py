"""Trains bundles: a method's scorer, the role trigram, and the decoder's settings."""

import logging
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import numpy as np

from edge.errors import InputError
from edge.events import ROLES
from edge.formats.text import make_folder
from edge.lab.examples import Examples, Labelled, read_labelled
from edge.lab.ngram import RoleNgram, changes
from edge.lab.scorers import Scorer
from edge.lab.splits import SPLITS, share
from edge.lab.tuning import Scored, tune_decoder
from edge.lab.workers import Workers
from edge.methods import Method
from edge.recording import HEADS_NAME, find_recordings
from edge.turns.speech import floor_holders
from edge.units import Ints
from edge.updates.bundle import (
    FEATURE_VERSION,
    FUSION_NAME,
    MANIFEST_NAME,
    PRIOR_NAME,
    Manifest,
    load_bundle,
)
from edge.updates.stored import ModelFile, store

log = logging.getLogger(__name__)

SELF_TESTS = 4
# With the development recordings, that makes four, as in the gaze paper.
TRAINING_FOLDS = 3


def train(
    folders: list[Path], outs: Mapping[Method, Path], *, version: int, seed: int, credit: str
) -> list[Manifest]:
    """Train on the recordings in and under `folders`, and write each method's bundle."""
    splits = _split(find_recordings(folders))
    for out in outs.values():
        make_folder(out)
    with closing(Workers()) as workers:
        learn, dev = (_read(name, splits[name], workers) for name in SPLITS)
        turns = _floor_changes(learn)
        prior = RoleNgram.fit(turns, len(ROLES))
        facts = {
            "data": credit,
            "seed": seed,
            "recordings": {"train": len(learn), "dev": len(dev)},
            "training_minutes": round(sum(each.seconds for each in learn) / 60, 1),
            "training_turns": len(turns),
            "dev_turn_perplexity": round(prior.perplexity(_floor_changes(dev)), 3),
        }
        groups = [dev, *filter(None, (learn[n::TRAINING_FOLDS] for n in range(TRAINING_FOLDS)))]
        dev_examples, *folds = (Examples.join([r.examples for r in group]) for group in groups)
        tests = dev_examples[np.random.default_rng(seed).choice(len(dev_examples), SELF_TESTS)]

        for method, out in outs.items():
            scorer = Scorer(method, dev_examples, folds, seed, workers)
            graphs = {FUSION_NAME: scorer.export(), PRIOR_NAME: prior.export()}
            scored = [Scored.of(recording, scorer(recording.examples)) for recording in dev]
            decoder, dev_error = tune_decoder(scored, graphs[PRIOR_NAME], workers)
            manifest = Manifest(
                version=version,
                feature_version=FEATURE_VERSION,
                method=method,
                decoder=decoder,
                training={**facts, **scorer.weights, "dev_weighted_error": round(dev_error, 4)},
                files={
                    FUSION_NAME: ModelFile.of(graphs[FUSION_NAME], tests.inputs, scorer(tests)),
                    PRIOR_NAME: prior.describe(),
                },
            )
            store(out / MANIFEST_NAME, manifest, graphs)
    return [load_bundle(out).manifest for out in outs.values()]


def _split(found: list[Path]) -> dict[str, list[Path]]:
    """Recordings in a folder named dev are for tuning. With none, some are set aside for it."""
    dev = [path for path in found if path.parent.name == "dev"]
    splits = {"train": [path for path in found if path not in dev], "dev": dev}
    if not dev:
        splits = {name: share(found, name) for name in SPLITS}
    if not all(splits.values()):
        raise InputError("give at least one recording to train on and one to tune on")
    return splits


def _read(split: str, folders: list[Path], workers: Workers) -> list[Labelled]:
    problem = f"nobody who speaks in the reference is seen under that name in {HEADS_NAME}"
    recordings = workers.map(read_labelled, folders, f"Reading {split}")
    if not any(recordings):
        raise InputError(f"{folders[0]}: {problem}; give people the same names in both")
    for folder, recording in zip(folders, recordings, strict=True):
        if recording is None:
            log.warning("leaving out %s: %s", folder, problem)
    return [recording for recording in recordings if recording]


def _floor_changes(recordings: list[Labelled]) -> Ints:
    holders = [(floor_holders(each.speech), each) for each in recordings]
    turns = [(names, {name: each.role(name) for name in names}) for names, each in holders]
    return changes(turns, len(ROLES))
