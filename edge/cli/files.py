"""The commands that read a recording."""

import csv
import json
import logging
import sys
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from edge.cli.options import ConfigPath, ModelPath, RecordingPath
from edge.errors import InputError

if TYPE_CHECKING:
    from edge.recording import Recording

log = logging.getLogger(__name__)

BLOCK_SECONDS = 1.024


class Method(StrEnum):
    """The shipped fusion model is the gaze paper's Model 3, so both names run it."""

    FUSION = "fusion"
    MODEL3 = "model3"


def diarize(
    path: RecordingPath,
    rttm: Annotated[
        Path | None, Option(metavar="FILE", help="Write segments here, not to standard output.")
    ] = None,
    scores: Annotated[
        Path | None, Option(metavar="FILE", help="Write CSV of time, person and log-odds here.")
    ] = None,
    method: Annotated[Method, Option(help="How people are scored.")] = Method.FUSION,
    no_camera: Annotated[bool, Option("--no-camera", help="Ignore heads.csv and videos.")] = False,
    speakers: Annotated[
        int | None, Option(min=1, max=12, help="Name at most this many people by sound alone.")
    ] = None,
    config: ConfigPath = None,
    model: ModelPath = None,
) -> None:
    """Say who spoke when in a recording, as RTTM."""
    from edge.events import Conversation, Scores, Segment
    from edge.formats.rttm import Speech, rttm_line
    from edge.formats.text import as_text_cell, writing
    from edge.pipeline import Pipeline
    from edge.recording import CONFIG_NAME
    from edge.updates.bundle import load_bundle
    from edge.vision.face_models import find_face_models

    recording = _open(path, config)
    inputs = (
        recording.audio.path,
        recording.heads,
        recording.reference,
        config,
        path / CONFIG_NAME,
        *recording.videos,
    )
    _refuse_overwriting(
        [each for each in (rttm, scores) if each], [each for each in inputs if each]
    )
    pipeline = Pipeline(recording.config, load_bundle(model), recording.audio.rate, speakers)
    with ExitStack() as stack:
        if not (no_camera or recording.heads) and recording.cameras():
            try:
                find_face_models()
            except InputError as error:
                raise InputError(f"{error}; or pass --no-camera") from None
        sight = None if no_camera else stack.enter_context(recording.sight())
        rttm_file = stack.enter_context(writing(rttm)) if rttm else sys.stdout
        table = None
        if scores:
            table = csv.writer(stack.enter_context(writing(scores)), lineterminator="\n")
            table.writerow(("time", "person", "score"))
        speech: list[Speech] = []
        for event in pipeline.run(recording.with_heads(BLOCK_SECONDS, sight)):
            match event:
                case Scores() if table:
                    table.writerows(
                        (f"{event.time:.3f}", as_text_cell(name), f"{score:.4f}")
                        for name, score in event.scores.items()
                    )
                case Segment():
                    speech.append(Speech(event.start, event.end, event.person))
                case Conversation():
                    for start, end, name in sorted(speech):
                        final = Speech(start, end, event.renamed.get(name, name))
                        rttm_file.write(rttm_line(recording.name, final))
                    speech.clear()
    for fault in sight.faults_so_far if sight else ():
        log.warning("%s", fault)
    _warn(recording, pipeline.faults_so_far)


def locate(
    path: RecordingPath,
    sources: Annotated[int, Option(min=1, max=8, help="How many directions to give.")] = 1,
    frames: Annotated[bool, Option("--frames", help="One line of JSON every 16 ms.")] = False,
    config: ConfigPath = None,
) -> None:
    """Print the azimuths of the talkers in a recording."""
    from edge.spatial.frames import frame_directions
    from edge.spatial.front import FrontEnd
    from edge.spatial.onsets import WIDE_BINS
    from edge.spatial.survey import survey_directions

    recording = _open(path, config)
    mics, rate = recording.config.require_array().positions(), recording.audio.rate
    blocks = recording.blocks(BLOCK_SECONDS)
    if frames:
        front = FrontEnd(mics)
        for chunk in frame_directions(front, blocks, rate, sources):
            lines = (f'{{"time": {time:.3f}, "azimuths": {found}}}\n' for time, found in chunk)
            sys.stdout.write("".join(lines))
    else:
        front = FrontEnd(mics, WIDE_BINS)
        azimuths = survey_directions(front, blocks, rate, sources)
        print(json.dumps({"azimuths": [round(azimuth, 1) % 360 for azimuth in azimuths]}))
    _warn(recording, front.faults_so_far)


def _open(path: Path, config: Path | None) -> "Recording":
    from edge.formats.board import read_config
    from edge.recording import open_recording

    return open_recording(path, read_config(config) if config else None)


def _refuse_overwriting(outputs: list[Path], inputs: list[Path]) -> None:
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken and not path.is_char_device():
            raise InputError(f"{path} is already an input or an output; name another file")
        taken.add(path.resolve())


def _warn(recording: "Recording", faults: list[str]) -> None:
    for fault in faults:
        log.warning("%s: %s", recording.audio.path, fault)
