"""Runs the fusion network, which revises what it said of each tick until that has waited enough."""

from collections import deque
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from edge.config import Config
from edge.fusion.network.habits import SlotTable
from edge.fusion.network.observer import NetworkObserver
from edge.fusion.network.voices import Voices
from edge.fusion.scorer import LAG_TICKS, SILENT_LOG_ODDS, Scored
from edge.inference import Model
from edge.observer import Observation
from edge.roster import Participant, Slot
from edge.spatial.tracks import is_near
from edge.turns.roles import Roles
from edge.units import TICK_STEPS, Bools, Floats

# The network speaks of the newest tick, and of those that still wait.
OUTPUT_STEPS = (LAG_TICKS + 1) * TICK_STEPS
# A direction gets a name once its log-odds of being someone at this board pass this, and so do
# those of speech in so many of the latest steps.
NAMING_LOG_ODDS, NAMING_STEPS = 1.0, 6
OUTSIDER_DEGREES = 12.0


def deserves_name(log_odds: Floats, belongs: Floats) -> Bools:
    """For the network's outputs, (n, OUTPUT_STEPS) and (n, 1)."""
    speaking = (log_odds > NAMING_LOG_ODDS).sum(1) >= NAMING_STEPS
    return np.asarray(speaking & (belongs[:, 0] > NAMING_LOG_ODDS))


@dataclass
class _Waiting:
    seen: Observation
    timbre: Floats
    log_odds: dict[Slot, Floats] = field(default_factory=dict)


class NetworkScorer:
    # Its scores have already looked ahead, and need no smoothing.
    lag_ticks = smoothing_steps = 0

    def __init__(
        self, config: Config, model: Model, max_heard: int | None, wait_ticks: int = LAG_TICKS
    ) -> None:
        self.observer = NetworkObserver(config, max_heard)
        self._model, self._wait_ticks = model, wait_ticks
        self._states = SlotTable(model.widths["state"])
        self._waiting: deque[_Waiting] = deque()
        self._voices = Voices()
        # With a given number of speakers, names pass from one direction to another anyway.
        self._follows_voices = max_heard is None

    def push(self, seen: Observation, roles: Roles) -> list[Scored]:
        self._waiting.append(_Waiting(seen, self.observer.timbre))
        slots = [person.slot for person in seen.people]
        states = self._states.seat(slots)
        if seen.inputs:
            outputs = self._model.outputs(**seen.inputs, state=states)
            log_odds, belongs, after = (np.nan_to_num(each, nan=0) for each in outputs)
            log_odds[~np.isfinite(outputs[0])] = SILENT_LOG_ODDS
            states[:] = after
            ticks = log_odds.reshape(len(slots), -1, TICK_STEPS).swapaxes(0, 1)
            for waiting, rows in zip(reversed(self._waiting), ticks[::-1], strict=False):
                if waiting.seen.inputs:
                    waiting.log_odds.update(zip(slots, rows, strict=True))
            for person in compress(seen.people, deserves_name(log_odds, belongs)):
                if not person.name and self._may_belong(person):
                    self.observer.tracks.give_name(person.track)
        return self._release(self._wait_ticks)

    def finish(self) -> list[Scored]:
        return self._release(0)

    def forget(self) -> None:
        """Erase all that is known of anyone's voice."""
        self._states.seat([])
        self.observer.habits.forget()
        self._voices.forget()

    def _may_belong(self, person: Participant) -> bool:
        """A voice from behind the board is nobody, nor is that of someone seen outside the zone."""
        roster = self.observer.roster
        outside = is_near(person.bearing, roster.outsiders, OUTSIDER_DEGREES)
        return roster.is_within_reach(person.azimuth) and not outside

    def _release(self, keep: int) -> list[Scored]:
        return [self._settle(self._waiting.popleft()) for _ in range(len(self._waiting) - keep)]

    def _settle(self, waiting: _Waiting) -> Scored:
        """If the tick's one speaker has the voice of someone who has moved, they get that name."""
        for old, new in waiting.seen.renamed.items():
            self._voices.rename(old, new)
        scored = _scored(waiting)
        speakers = [*compress(scored.seen.people, scored.log_odds.min(1) > 0)]
        if len(speakers) != 1 or not self._follows_voices:
            return scored
        (speaker,) = speakers
        name = self._voices.hear(speaker, waiting.timbre)
        if not (name and speaker.track and self.observer.roster.move(name, speaker.track)):
            return scored
        self._voices.rename(speaker.name, name)
        waiting.seen = replace(waiting.seen, renamed=waiting.seen.renamed | {speaker.name: name})
        return _scored(waiting)


def _scored(waiting: _Waiting) -> Scored:
    """A direction may have been named while it waited. Those that have no name are left out."""
    # Someone who has moved is here twice for a moment, and where they now speak counts.
    named = {
        name: person if person.name == name else replace(person, name=name)
        for person in sorted(
            waiting.seen.people, key=lambda p: p.track.last_peak if p.track else -1
        )
        if (name := person.track.name if person.track else person.name)
    }
    people = tuple(named[name] for name in sorted(named))
    silent = np.full(TICK_STEPS, SILENT_LOG_ODDS)
    log_odds = np.reshape([waiting.log_odds.get(p.slot, silent) for p in people], (-1, TICK_STEPS))
    return Scored(replace(waiting.seen, people=people, inputs={}), log_odds)
