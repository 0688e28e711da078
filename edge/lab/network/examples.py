"""A labelled recording as the network meets it, through the same observer that the box runs."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edge.errors import InputError
from edge.formats.heads import open_heads
from edge.fusion.network.observer import NetworkObserver
from edge.lab.observing import observe
from edge.lab.workers import Workers
from edge.recording import HEADS_NAME, TRUE_HEADS_NAME, Recording, open_recording
from edge.roster import Slot
from edge.spatial.geometry import turn_between
from edge.spatial.tracks import Tracks
from edge.turns.speech import Speech, activity
from edge.units import STEP_SECONDS, TICK_SECONDS, TICK_STEPS, Bools, Floats, Ints

# A place stands for a person within this angle.
MATCH_DEGREES = 16.0
SECTOR_DEGREES = 4


@dataclass(frozen=True)
class Lesson:
    """A row for each place that is listened to at each tick, in order of time."""

    name: str
    seconds: float
    speech: list[Speech]
    widths: dict[str, int]  # of the inputs
    inputs: Floats  # (rows, all widths), in half precision
    tick: Ints
    run: Ints  # the same for as long as one place is listened to without a break
    placed: Bools
    stands_for: Bools  # (rows, speakers)
    spoken: Bools  # (speakers, steps)


@dataclass(frozen=True)
class _Places:
    """Where each row of a lesson listens."""

    tick: Ints
    run: Ints
    bearing: Floats
    heard: Floats  # a track's peaks so far
    seen_as: NDArray[np.str_]  # empty for a track


def read_lessons(folders: list[Path], workers: Workers) -> list[Lesson]:
    lessons = [each for each in workers.map(read_lesson, folders, "Reading") if each]
    if not any(each.speech for each in lessons):
        raise InputError(f"nobody is heard to speak in {folders[0]} or its fellows; add recordings")
    return lessons


def read_lesson(folder: Path) -> Lesson | None:
    """Nothing, if nobody is ever seen or heard."""
    recording = open_recording(folder)
    speech = recording.reference()
    observer = NetworkObserver(recording.config)
    inputs, rows, widths = [], [], {}
    runs: dict[Slot, int] = {}
    numbers = count()
    for seen in observe(recording, observer, None):
        widths = {name: each.shape[1] for name, each in seen.inputs.items()}
        inputs.append(np.concatenate([*seen.inputs.values()], 1).astype(np.float16))
        runs = {p.slot: runs[p.slot] if p.slot in runs else next(numbers) for p in seen.people}
        for each in seen.people:
            heard, name = (each.track.peaks, "") if each.track else (0, each.name.casefold())
            rows.append((seen.first_step // TICK_STEPS, runs[each.slot], each.bearing, heard, name))
    if not inputs:
        return None
    places = _Places(*map(np.array, zip(*rows, strict=True)))
    steps = (np.arange((places.tick[-1] + 1) * TICK_STEPS) + 0.5) * STEP_SECONDS
    spoken = activity(speech, steps)
    known = _true_bearings(recording, observer.tracks, places.tick)
    in_view = {*places.seen_as} - {""}
    # A visitor who speaks under another name would be learned as a silent one.
    if in_view and len(spoken) > 1 and not known and in_view.isdisjoint(map(str.casefold, spoken)):
        raise InputError(
            f"{folder}: nobody who speaks in the reference is seen under that name; "
            f"give people the same names there as in {HEADS_NAME}"
        )
    stands_for = [_stand_ins(places, name, spoken[name], known.get(name)) for name in spoken]
    return Lesson(
        recording.name,
        recording.audio.seconds,
        speech,
        widths,
        np.concatenate(inputs),
        places.tick,
        places.run,
        places.seen_as != "",
        np.array(stands_for, bool).reshape(len(spoken), len(rows)).T,
        np.array([*spoken.values()], bool).reshape(len(spoken), len(steps)),
    )


def _stand_ins(places: _Places, name: str, speaks: Bools, bearings: Floats | None) -> Bools:
    """The rows that stand for one speaker: their own where they are seen, or the nearest track."""
    own, tracks = places.seen_as == name.casefold(), places.seen_as == ""
    if bearings is None:
        unseen = tracks & ~np.isin(places.tick, places.tick[own])
        misses = np.abs(turn_between(places.bearing, _likeliest_bearing(places, unseen, speaks)))
    else:
        misses = np.abs(turn_between(places.bearing, bearings))
        own &= misses <= 1.5 * MATCH_DEGREES
    misses = np.where(tracks & (misses <= MATCH_DEGREES), misses, np.inf)
    misses[own] = -1
    least = np.full(places.tick[-1] + 1, MATCH_DEGREES)
    np.minimum.at(least, places.tick, misses)
    return np.asarray(misses == least[places.tick])


def _true_bearings(recording: Recording, tracks: Tracks, ticks: Ints) -> dict[str, Floats]:
    """Each person's at these ticks, if the recording was rendered. NaN while they are away."""
    path = recording.audio.path.with_name(TRUE_HEADS_NAME)
    if not path.is_file():
        return {}
    paths = defaultdict(list)
    with open_heads(path) as heads:
        for head in heads:
            paths[head.person].append((head.time, head.x, head.y, head.z))
    bearings = {}
    for name, rows in paths.items():
        times, places = np.array(rows)[:, 0], np.array(rows)[:, 1:]
        turning = np.unwrap(tracks.bearings(places), period=360)
        now = ticks * TICK_SECONDS
        there = (times[0] - 1 <= now) & (now <= times[-1] + 1)
        bearings[name] = np.where(there, np.interp(now, times, turning), np.nan)
    return bearings


def _likeliest_bearing(places: _Places, unseen: Bools, speaks: Bools) -> float:
    """Where a speaker whom no camera sees must be: more sound comes from there when they speak."""
    order = np.argsort(places.run, kind="stable")
    gains = np.diff(places.heard[order]).clip(0) * (np.diff(places.run[order]) == 0)
    news = np.zeros(len(order))
    news[order[1:]] = np.sqrt(gains)
    speaking = speaks.reshape(-1, TICK_STEPS).mean(1)
    excess = news * (speaking[places.tick] - 0.9 * speaking.mean()) * unseen
    sector = (places.bearing // SECTOR_DEGREES).astype(int)
    sums = np.bincount(sector, excess, 360 // SECTOR_DEGREES)
    sums = sums + 0.7 * (np.roll(sums, 1) + np.roll(sums, -1))
    return float(sums.argmax() + 0.5) * SECTOR_DEGREES if sums.max() > 0 else np.nan
