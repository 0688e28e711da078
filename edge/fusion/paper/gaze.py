"""The five kinds of gaze feature in section 3.2 of the gaze paper.

Capitals are the presenter's gaze (P poster, I audience) and small letters a visitor's (p poster,
i presenter, o another visitor). A joint event belongs to one visitor: its I means that the
presenter faces that visitor, and P and p stand for facing anything else. The presenter's row holds
the largest value of each joint feature over the visitors.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from edge.units import TICK_SECONDS, Floats
from edge.vision.gaze import POSTER, UNSEEN

SCOPE_SECONDS = 10.0  # C in the paper
SCOPE_TICKS = round(SCOPE_SECONDS / TICK_SECONDS)

EVENTS = ("Ii", "Ip", "Pi", "Pp")
TIMED = ("I", "i", *EVENTS[:3])
NAMES = (
    *("P", "I", "p", "i", "o"),
    *EVENTS,
    *(f"{before}>{after}" for before in EVENTS for after in EVENTS if before != after),
    *(f"duration {name}" for name in TIMED),
)
COLUMN = {name: n for n, name in enumerate(NAMES)}
TIMED_COLUMNS = [COLUMN[name] for name in TIMED]
POOLED_COLUMNS = [n for name, n in COLUMN.items() if name not in ("P", "I", "duration I")]


@dataclass
class _History:
    event: str | None = None
    event_before: str | None = None
    recent: deque[Floats] = field(default_factory=deque)
    counts: Floats = field(default_factory=lambda: np.zeros(len(TIMED)))

    def durations(self, now: Floats) -> Floats:
        """The share of the scope for which each timed feature has held."""
        self.recent.append(now)
        self.counts += now
        if len(self.recent) > SCOPE_TICKS:
            self.counts -= self.recent.popleft()
        return self.counts / SCOPE_TICKS


class GazeFeatures:
    def __init__(self) -> None:
        self._histories: dict[str, _History] = {}

    def update(self, people: Sequence[str], targets: list[int], presenter: str | None) -> Floats:
        """One tick's features (people, NAMES). They are all zero for people nobody has seen."""
        self._histories = {name: self._histories.get(name) or _History() for name in people}
        lead = people.index(presenter) if presenter in people else None
        lead_target = UNSEEN if lead is None else targets[lead]
        features = np.zeros((len(people), len(NAMES)), np.float32)
        for n, (history, target) in enumerate(zip(self._histories.values(), targets, strict=True)):
            if n == lead:
                holding = {"P": target == POSTER, "I": target >= 0}
            else:
                holding = {
                    "P": lead_target == POSTER,
                    "I": lead_target == n,
                    "p": target == POSTER,
                    "i": target == lead,
                    "o": target >= 0 and target != lead,
                }
                if UNSEEN not in (target, lead_target):
                    event = "PI"[holding["I"]] + "pi"[holding["i"]]
                    if event != history.event:
                        history.event_before, history.event = history.event, event
                    holding[event] = True
                    if history.event_before:
                        holding[f"{history.event_before}>{event}"] = True
            features[n, [COLUMN[name] for name, holds in holding.items() if holds]] = 1
            features[n, -len(TIMED) :] = history.durations(features[n, TIMED_COLUMNS])
        if lead is not None:
            features[lead, POOLED_COLUMNS] = features[:, POOLED_COLUMNS].max(0)
        return features
