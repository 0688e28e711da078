"""Tries a bundle in a process of its own, where it can be slow, greedy or crash without harm."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from edge.errors import InputError
from edge.resources import give_way

if TYPE_CHECKING:
    from edge.updates.bundle import Bundle

MEMORY_MEGABYTES, CPU_SECONDS, WALL_SECONDS = 500, 20, 120
# Of a tick's 128 ms, with as many places as are ever listened to at once.
SLOWEST_MILLISECONDS, CROWD = 32, 12
TIMINGS = 5
REFUSED = 2
NICENESS = 10


def try_bundle(path: Path) -> None:
    """Raises InputError unless it loads, passes its self-test, is quick, and runs a pipeline."""
    call = [sys.executable, "-P", "-m", __name__, str(path)]
    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    try:
        done = subprocess.run(
            call, capture_output=True, env=os.environ | threads, timeout=WALL_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"the model is too slow: its trial took over {WALL_SECONDS} s") from None
    if done.returncode == REFUSED:
        raise InputError(os.fsdecode(done.stdout).strip())
    if done.returncode == -signal.SIGXCPU:
        raise InputError(f"the model is too slow: its trial took over {CPU_SECONDS} s of CPU")
    if done.returncode:
        last = os.fsdecode(done.stderr).strip().rpartition("\n")[2][:300]
        raise InputError(
            f"the model crashed in its trial, or needs over {MEMORY_MEGABYTES} MB of memory "
            f"({last or done.returncode}); train it again"
        )


def _main(path: Path) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_MEGABYTES * 1_000_000,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    give_way(NICENESS)

    from edge.config import Array, Config
    from edge.rehearsal import rehearse
    from edge.updates.bundle import load_bundle

    try:
        _try_crowds(bundle := load_bundle(path))
        pipeline, _ = rehearse(Config(array=Array(preset="respeaker-usb")), bundle)
        if pipeline.model_fault:
            raise InputError(f"{pipeline.model_fault}; train it again")
    except InputError as error:
        print(error)
        sys.exit(REFUSED)


def _try_crowds(bundle: "Bundle") -> None:
    import numpy as np

    from edge.methods import Method
    from edge.units import TICK_STEPS
    from edge.updates.packing import FUSION_NAME

    each = 1 if bundle.manifest.method == Method.FUSION else TICK_STEPS
    given, timings = bundle.manifest.files[FUSION_NAME].inputs(), []
    for people in [CROWD] * TIMINGS + [*range(1, CROWD)]:
        inputs = {name: np.resize(x, (people * each, x.shape[1])) for name, x in given.items()}
        began = time.process_time()
        if not all(np.isfinite(output).all() for output in bundle.fusion.outputs(**inputs)):
            raise InputError(f"the model gives NaN or infinity for {people} people; train it again")
        timings.append(1000 * (time.process_time() - began))
        if len(timings) == TIMINGS and min(timings) > SLOWEST_MILLISECONDS:
            raise InputError(
                f"the model is too slow: {CROWD} people take {min(timings):.0f} ms a tick on this "
                f"machine, and {SLOWEST_MILLISECONDS} is the limit; train a smaller one"
            )


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
