"""How anything is divided between training and development."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from edge.errors import InputError

TRAIN, DEV = SPLITS = ("train", "dev")
# Rendered with the development split's voices and meetings, in other rooms and for other arrays.
UNSEEN = "unseen"
DEV_EVERY = 3
# The accuracy benchmark is rendered from these meetings, so nothing may learn from them.
BENCHMARK_MEETINGS = "IS1008*"
Item = TypeVar("Item")


def share(items: Sequence[Item], split: str) -> list[Item]:
    """One split's items. Each split gets one as soon as there are two."""
    return [item for n, item in enumerate(items) if (n % DEV_EVERY == 1) == (split != TRAIN)]


def split_recordings(found: list[Path]) -> tuple[list[Path], list[Path]]:
    """Those to learn from, and those in a folder named dev. With none, some are set aside."""
    found = [path for path in found if path.parent.name != UNSEEN] or found
    dev = [path for path in found if path.parent.name == DEV]
    dev = dev if 0 < len(dev) < len(found) else share(found, DEV)
    learn = sorted({*found} - {*dev})
    if not (learn and dev):
        raise InputError("give at least two recordings, since one is held out of training")
    return learn, dev


def is_left_out(meeting: str, patterns: Collection[str] = ()) -> bool:
    return any(fnmatchcase(meeting.upper(), p.upper()) for p in (BENCHMARK_MEETINGS, *patterns))
