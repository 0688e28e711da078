"""Which model the box runs: the ledger's if it works, else the one before, else the shipped one."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from edge.appliance.identity import state_dir
from edge.config import Config
from edge.errors import InputError
from edge.updates.bundle import Bundle, load_bundle
from edge.updates.releases import ASKED_FOR, expiry_warning
from edge.updates.slots import Ledger, Outcome, Slot, Slots, utc_now

log = logging.getLogger(__name__)

PROBATION_SECONDS = 600.0
MOST_CRASHES = 3


def board_slots(config: Config) -> Slots:
    return Slots(state_dir(config.board) / "models")


class Models:
    def __init__(self, config: Config, pinned: Path | None = None, boot: str | None = None) -> None:
        """A `pinned` bundle is used whatever the ledger says.

        Only the box itself gives its `boot`. Without that, looking changes nothing on disk.
        """
        self.is_pinned = pinned is not None
        self.is_updating = config.updates.are_on and not pinned
        self._slots, self._boot = board_slots(config), boot
        self._ledger = Ledger()
        self._stamp: object = None
        # Also kept here, so that a disk that cannot be written does not bring a bad model back.
        self._rejected: set[int] = set()
        self._unsaved: Outcome | None = None
        self._version: int | None = None  # of the slot in use
        self._has_passed = False
        self._fallback = self.bundle = load_bundle(pinned)
        if not pinned:
            self._choose()

    @contextmanager
    def running(self) -> Iterator["Models"]:
        """Around the box's whole run. Any other end than these is a crash."""
        try:
            yield self
        except InputError:
            self._change_slot(self._version, _stopped)
            raise
        self._change_slot(self._version, _stopped)

    def excuse(self) -> None:
        """The box is about to be restarted for something that is not the model's doing."""
        if any(s.version == self._version and s.unfinished_starts for s in self._ledger.slots):
            self._change_slot(self._version, _stopped)

    def follow(self) -> None:
        """Take up what an update or a rollback has put in the ledger. Call it often."""
        if not self.is_pinned and self._slots.stamp() != self._stamp:
            self._choose()

    def served(self, seconds: float) -> None:
        """The model has scored people for so long, in one go and with no fault."""
        if seconds >= PROBATION_SECONDS and not self._has_passed:
            self._has_passed = True
            self._change_slot(self._version, lambda slot: setattr(slot, "on_probation", False))

    def failed(self, bundle: Bundle, reason: str) -> None:
        """The shipped model is the last resort, so that one stays."""
        if bundle is self.bundle and self._version is not None:
            self._reject(self._version, reason)
            self._choose()

    def roll_back(self) -> None:
        if self._version is None:
            raise InputError("the box runs its shipped model or --model, and none lies before that")
        try:
            with self._slots.changing() as ledger:
                ledger.reject(self._version, ASKED_FOR)
        except OSError as error:
            raise InputError(f"cannot write {self._slots.folder}: {error.strerror}") from None
        self._choose()

    def note(self, outcome: Outcome) -> None:
        """Of a check, which may not have been able to write the ledger."""
        self.follow()
        if outcome.error and outcome != self._ledger.last_update:
            self._unsaved = outcome

    def state(self) -> dict[str, Any]:
        ledger, last = self._ledger, self._unsaved or self._ledger.last_update
        slots = [slot for slot in ledger.slots if slot.version not in self._rejected]
        source = "shipped" if self._version is None else "update"
        return {
            "version": self.bundle.manifest.version,
            "source": "pinned" if self.is_pinned else source,
            "on_probation": any(slot.on_probation for slot in slots[:1]),
            "previous": slots[1].version if slots[1:] else None,
            "rejected": sorted(ledger.rejected),
            "updates": "on" if self.is_updating else "off",
            "last_update": last and last.model_dump(),
            "expires": ledger.expires,
            "warning": expiry_warning(ledger.expires) if self.is_updating else None,
        }

    def _choose(self) -> None:
        self._read()
        chosen, version = self._fallback, None
        for slot in [slot for slot in self._ledger.slots if slot.version not in self._rejected]:
            if bundle := self.bundle if slot.version == self._version else self._load(slot):
                chosen, version = bundle, slot.version
                break
        if version != self._version:
            if self._boot:
                log.info("the model is now version %d", chosen.manifest.version)
            self._change_slot(self._version, _stopped)
            self.bundle, self._version, self._has_passed = chosen, version, False

    def _read(self) -> None:
        before, self._stamp = self._ledger.last_update, self._slots.stamp()
        try:
            self._ledger = self._slots.read()
        except (InputError, OSError) as error:
            self._unsaved = Outcome(result="refused", error=str(error), time=utc_now())
        if self._ledger.last_update != before:
            self._unsaved = None

    def _load(self, slot: Slot) -> Bundle | None:
        # The count starts again at each boot, since switching off at the wall is no crash.
        crashes = slot.unfinished_starts if slot.on_probation and slot.boot == self._boot else 0
        if crashes >= MOST_CRASHES:
            self._reject(slot.version, f"the box crashed {crashes} times with it")
            return None

        def started(slot: Slot) -> None:
            slot.boot, slot.unfinished_starts = self._boot or "", crashes + 1

        self._change_slot(slot.version, started)
        try:
            return load_bundle(self._slots.path(slot.version))
        except (InputError, OSError) as error:
            # The fault may be the disk's, so the same version may be fetched again.
            self._reject(slot.version, str(error), for_good=False)
            return None

    def _reject(self, version: int, reason: str, for_good: bool = True) -> None:
        log.warning("model version %d is rolled back: %s", version, reason)
        self._rejected.add(version)
        self._unsaved = Outcome(result="rolled_back", version=version, error=reason, time=utc_now())
        with suppress(InputError, OSError):
            if self._boot:
                with self._slots.changing() as ledger:
                    ledger.reject(version, reason, for_good)
                self._rejected.remove(version)
                self._ledger, self._unsaved = ledger, None

    def _change_slot(self, version: int | None, change: Callable[[Slot], None]) -> None:
        """It only matters on probation, and the box goes on if it cannot be saved."""
        if self._boot and any(s.version == version and s.on_probation for s in self._ledger.slots):
            with suppress(InputError, OSError), self._slots.changing() as ledger:
                for slot in ledger.slots:
                    if slot.version == version:
                        change(slot)


def _stopped(slot: Slot) -> None:
    slot.unfinished_starts = 0
