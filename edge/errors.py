"""The one exception that is meant for users, and where messages go."""

import logging
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """A file, setting or device is unusable. The message names the cause and the remedy."""


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around imports that only an optional part of the installation provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        sudo = "" if os.access(sys.prefix, os.W_OK) else "sudo "
        raise InputError(
            f"{error.name} is not installed; in the posterboard checkout, run: "
            f"{sudo}{shlex.quote(sys.executable)} -m pip install '.[{extra}]'"
        ) from None


def report_to_stderr() -> logging.Logger:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("posterboard: %(message)s"))
    log = logging.getLogger("edge")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    return log
