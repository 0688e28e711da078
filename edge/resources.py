"""How a process asks for memory and for the processor."""

import os
from contextlib import suppress
from pathlib import Path


def keep_heap() -> None:
    """Once it has freed one large block, glibc keeps its heap.

    Otherwise it returns pictures and NumPy's temporaries to the kernel and faults them in again,
    which is a fifth of MUSIC's time.
    """
    bytes(24 << 20)


def give_way(niceness: int) -> None:
    """It runs after the sound, and is the first that the kernel takes when memory runs out."""
    os.nice(niceness)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
