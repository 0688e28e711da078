"""Carries out the commands that come over MQTT, and answers each once."""

import logging
import socket
from collections import deque
from collections.abc import Callable
from typing import Any

from edge.appliance.box import STILL_OPEN, Box
from edge.appliance.calibrating import Calibrating
from edge.appliance.checkup import Checkup
from edge.appliance.identity import hardware_mark
from edge.appliance.startable import check_startable
from edge.appliance.updater import OFF
from edge.errors import InputError
from edge.formats.board import read_config
from edge.mqtt.commands import (
    Calibrate,
    Command,
    Identify,
    Named,
    Plain,
    name_of,
    parse_command,
)
from edge.mqtt.connection import Broker, Message
from edge.units import Floats

log = logging.getLogger(__name__)

Result = dict[str, Any]
# Asked again and again until it gives the result, or raises InputError.
Errand = Callable[[], Result | None]

MOST_ERRANDS = 32
REMEMBERED = 32


class Desk:
    def __init__(self, box: Box) -> None:
        self._box = box
        self._errands: list[tuple[Named, Errand]] = []
        self._checkup: Checkup | None = None
        self._last_rollback: tuple[str | int, int] | None = None
        self._answered: deque[bytes] = deque(maxlen=REMEMBERED)

    def hear(self, samples: Floats) -> None:
        if self._checkup:
            self._checkup.hear(samples)

    def take(self, message: Message) -> None:
        # An empty message clears a retained one, which also comes again at each connection.
        if not message.payload or (message.retained and message.payload in self._answered):
            return
        self._answered.append(message.payload)
        named = name_of(message.payload)
        try:
            if message.retained:
                raise InputError(
                    "a retained command may be days old, so it is not run; send it without retain"
                )
            command = parse_command(message.payload)
            if len(self._errands) >= MOST_ERRANDS and command.command != "pause":
                raise InputError(f"{MOST_ERRANDS} commands are under way; send it again shortly")
            self._errands.append((named, self._begin(command)))
        except InputError as error:
            self._answer(named, error=str(error))

    def work(self) -> None:
        """Call it often."""
        errands, self._errands = self._errands, []
        for named, errand in errands:
            try:
                if (result := errand()) is None:
                    self._errands.append((named, errand))
                else:
                    self._answer(named, result=result)
            except InputError as error:
                self._answer(named, error=str(error))
        if self._checkup and self._checkup.report:
            self._checkup = None

    def close(self) -> None:
        if self._box.calibrating:
            self._box.calibrating.stop.set()
        else:
            self.work()
        for named, _ in self._errands:
            self._answer(named, error="the box stopped before it was done; send it again")

    def _begin(self, command: Command) -> Errand:
        match command:
            case Identify():
                return self._identify(command)
            case Calibrate():
                return self._calibrate(command)
            case Plain(command="doctor"):
                self._checkup = self._checkup or Checkup(self._box)
                return self._checkup.step
            case Plain(command="restart"):
                return self._restart()
            case Plain(command="update"):
                return self._update()
            case Plain(command="rollback"):
                return self._roll_back(command.id)
        return self._switch(command.command == "pause")

    def _roll_back(self, name: str | int) -> Errand:
        """It is the one command that does more when it comes twice."""
        models = self._box.models
        if (name, models.bundle.manifest.version) == self._last_rollback:
            raise InputError("this rollback is done; to go back further, give a new id")
        models.roll_back()
        self._last_rollback = name, (version := models.bundle.manifest.version)
        return lambda: {"version": version}

    def _switch(self, is_on: bool) -> Errand:
        box = self._box
        box.pause.switch(is_on)

        def settled() -> Result | None:
            if box.pause.cause and box.supply.is_stuck:
                raise InputError(STILL_OPEN)
            if box.pause.cause and not (box.state == "paused" and box.supply.is_closed):
                return None
            return {"paused_by": box.pause.cause, "saved": not box.pause.unsaved}

        return settled

    def _update(self) -> Errand:
        if (updater := self._box.updater) is None:
            raise InputError(
                "--model is given, so updates are off" if self._box.models.is_pinned else OFF
            )
        check = updater.ask()

        def finished() -> Result | None:
            if updater.finished < check or updater.outcome is None:
                return None
            if updater.outcome.error:
                raise InputError(updater.outcome.error)
            version = self._box.models.bundle.manifest.version
            return {"result": updater.outcome.result, "version": version}

        return finished

    def _identify(self, command: Identify) -> Errand:
        light = self._box.light
        if light:
            light.blink(command.seconds)
        found = {"hostname": socket.gethostname(), "hardware": hardware_mark()}
        return lambda: found | {"blinking": light is not None and not light.problem}

    def _restart(self) -> Errand:
        box = self._box
        if not (box.config_path and box.supply.is_live) or box.supply.recording():
            raise InputError("a replay or a recording cannot be restarted")
        # A box that cannot start again would be deaf to the command that puts it right.
        check_startable(config := read_config(box.config_path))
        Broker(config.mqtt)
        if box.pause.unsaved:
            raise InputError(box.pause.unsaved)
        box.wants_restart = True
        return dict

    def _calibrate(self, command: Calibrate) -> Errand:
        box, path = self._box, self._box.config_path
        if not (path and box.supply.is_live) or box.supply.recording():
            raise InputError("only a box that runs on its own devices can be calibrated")
        if box.wanted_state != "listening":
            raise InputError(f"the box is {box.wanted_state}; send it again once it listens")
        if command.camera > len(box.config.camera):
            raise InputError(f"there is no camera {command.camera}; give it a [[camera]]")
        box.calibrating = calibrating = Calibrating(command, path)

        def step() -> Result | None:
            if box.pause.cause:
                calibrating.stop.set()
            try:
                if box.session or (result := calibrating.step()) is None:
                    return None
                layout = read_config(path)
            except InputError:
                box.calibrating = None
                raise
            box.calibrating = None
            box.config = box.config.model_copy(
                update={"array": layout.array, "camera": layout.camera}
            )
            return result

        return step

    def _answer(self, named: Named, result: Result | None = None, error: str | None = None) -> None:
        if error is None:
            log.info("did the command %s", named.command)
        fields = {**named.model_dump(), "ok": error is None, "result": result, "error": error}
        self._box.publisher.reply("command/result", self._box.message(**fields))
