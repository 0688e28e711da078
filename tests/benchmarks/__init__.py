"""`make bench`. Peers run inside these processes, so they are held to one thread here."""

import os

from edge.cli import THREAD_LIMITS

os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
