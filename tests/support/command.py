"""The installed command, run as users run it."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("posterboard"))


def program(name):
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    assert path, f"{name} is not installed; make test installs it"
    return path


def posterboard(*arguments, timeout=300):
    # Tests run side by side, and those that play in real time must not wait for these.
    call = ["nice", COMMAND, *map(str, arguments)]
    return subprocess.run(call, capture_output=True, text=True, timeout=timeout, check=False)


def output(*arguments):
    result = posterboard(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(*arguments):
    """The one line with which the command turns down bad input."""
    result = posterboard(*arguments)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    (line,) = result.stderr.splitlines()
    return line


def rttm_rows(text):
    rows = map(str.split, text.splitlines())
    return [(row[7], float(row[3]), float(row[3]) + float(row[4])) for row in rows]


def says(box, text):
    return wait_until(lambda: text in box.log.read_text(), text)


def wait_until(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result
