"""One check for a new model, from the repository to the ledger. A running box then takes it up.

The box runs this as a process of its own: it is given a `Job`, and prints an `Outcome`.
"""

import errno
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from edge.errors import InputError
from edge.formats.moments import utc_text
from edge.updates.bundle import read_bundle_manifest, shipped_bundle
from edge.updates.client import Client, DelayedError
from edge.updates.job import DEADLINE_SECONDS, Job
from edge.updates.slots import Outcome, Slots, utc_now
from edge.updates.trial import try_bundle


def update(job: Job) -> Outcome:
    """Whatever goes wrong, the models in use stay as they are."""
    slots, attempt = Slots(job.folder), _Attempt(job)
    try:
        with slots.locked("update.lock"), _deadline():
            outcome = Outcome(result=attempt.run(slots), version=attempt.version, time=utc_now())
    except (InputError, OSError) as error:
        outcome = Outcome(
            result="delayed" if isinstance(error, DelayedError) else "refused",
            version=attempt.version,
            error=_explained(error, job.folder),
            time=utc_now(),
        )
    with suppress(InputError, OSError), slots.changing() as ledger:
        ledger.expires = attempt.expires or ledger.expires
        ledger.failed_trial = attempt.failed_trial or ledger.failed_trial
        # The box may already have rolled back what was installed a moment ago.
        if outcome.result != "installed":
            ledger.last_update = outcome
    return outcome


class _Attempt:
    def __init__(self, job: Job) -> None:
        self.version: int | None = None
        self.expires: str | None = None
        self.failed_trial: tuple[str, str] | None = None
        self._job = job

    def run(self, slots: Slots) -> Literal["installed", "current"]:
        job = self._job
        client = Client(job.url, job.root, job.folder / "metadata", job.is_synced)
        offers, ledger = client.offers(job.board), slots.read()
        self.expires = utc_text(client.expires().timestamp())
        if not offers:
            return "current"
        active = (
            ledger.slots[0] if ledger.slots else read_bundle_manifest(shipped_bundle())
        ).version
        # A staged release that was rolled back must not hide the one for all.
        wanted = (
            o for o in offers if o[0].version > active and o[0].version not in ledger.rejected
        )
        release, target = next(wanted, offers[0])
        self.version = version = release.version
        if version == active:
            return "current"
        if version in ledger.rejected:
            raise InputError(
                f"version {version} is not tried again, as it was rolled back "
                f"({ledger.rejected[version]}); publish a higher version"
            )
        if version < active:
            raise InputError(f"version {version} is older than {active}; publish a higher version")
        incoming, sha256 = job.folder / "incoming", target.hashes["sha256"]
        if not job.is_asked and ledger.failed_trial and ledger.failed_trial[0] == sha256:
            raise InputError(ledger.failed_trial[1])
        try:
            client.download(target, incoming)
            try:
                try_bundle(incoming)
            except InputError as error:
                self.failed_trial = sha256, str(error)
                raise
            if (inside := read_bundle_manifest(incoming).version) != version:
                raise InputError(f"version {version} holds version {inside}; publish it again")
            slots.install(incoming, version)
        finally:
            incoming.unlink(missing_ok=True)
        return "installed"


@contextmanager
def _deadline() -> Iterator[None]:
    """A server can keep a download alive for ever, a byte at a time."""

    def give_up(*_: object) -> None:
        raise _OverdueError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(DEADLINE_SECONDS)
    try:
        yield
    except _OverdueError:
        raise DelayedError(
            f"the download is too slow to end within {DEADLINE_SECONDS} s; check the network"
        ) from None
    finally:
        signal.alarm(0)


class _OverdueError(BaseException):
    """No library takes it for an error of its own."""


def _explained(error: Exception, folder: Path) -> str:
    if not isinstance(error, OSError):
        return (
            str(error)
            .replace(str(folder / "incoming"), "the bundle")
            .replace("bundle/ ", "bundle ")
        )
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full; free some room"
    return f"cannot store the update in {folder} ({error.strerror}); make that folder writable"


if __name__ == "__main__":
    print(update(Job.model_validate_json(sys.argv[1])).model_dump_json())
