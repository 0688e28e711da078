"""How anything is divided between training and development."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

SPLITS = ("train", "dev")
DEV_EVERY = 3
# The accuracy benchmark is rendered from these meetings, so nothing may learn from them.
BENCHMARK_MEETINGS = "IS1008*"
Item = TypeVar("Item")


def share(items: Sequence[Item], split: str) -> list[Item]:
    """One split's items. Each split gets one as soon as there are two."""
    return [item for n, item in enumerate(items) if (n % DEV_EVERY == 1) == (split == "dev")]


def is_left_out(meeting: str, patterns: Collection[str] = ()) -> bool:
    return any(fnmatchcase(meeting.upper(), p.upper()) for p in (BENCHMARK_MEETINGS, *patterns))
