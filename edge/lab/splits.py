"""How anything is divided between training and development."""

from collections.abc import Sequence
from typing import TypeVar

SPLITS = ("train", "dev")
DEV_EVERY = 3
Item = TypeVar("Item")


def share(items: Sequence[Item], split: str) -> list[Item]:
    """One split's items. Each split gets one as soon as there are two."""
    return [item for n, item in enumerate(items) if (n % DEV_EVERY == 1) == (split == "dev")]
