"""The job of a drive, which keeps a vehicle to the clock under the controls of a page."""

import math
import time
from pathlib import Path
from typing import Any

from grouser.control.stick import Stick, StickDriver
from grouser.engine.settings import LONGEST_RUN
from grouser.engine.stops import Stop
from grouser.files.errors import InputError
from grouser.files.text import noting_reads
from grouser.results.live.frames import LiveScene
from grouser.scenario.driving import HandDrive, driving_source
from grouser.studio.jobs.worker import JobLine
from grouser.studio.running.broadcast import FRAME, Broadcast, Timekeeper, noting_compiles
from grouser.studio.running.journals import Heading, Journal, stamps_of
from grouser.studio.server.folder import Folder

_TELLING = 0.5  # s between reports of the pace and the warnings
_DOZING = 10.0  # s of standing without a command, after which time waits for the next
_STANDING = 0.01  # m/s


def drive(channel: JobLine, path: str, options: dict[str, Any]) -> None:
    broadcast = Broadcast(channel)
    with noting_compiles(lambda stage, share: broadcast.tell(stage=stage, share=round(share or 0.0, 2))):
        cockpit = _Cockpit(broadcast, path, options)
        while True:
            cockpit.turn()


class _Cockpit:
    def __init__(self, broadcast: Broadcast, path: str, options: dict[str, Any]) -> None:
        self._broadcast, self._path, self._options = broadcast, path, options
        self._keeper, self._top_speed, self._resets = Timekeeper(), None, 0
        self._start()

    def _start(self) -> None:
        """Put the vehicle at its start, on fresh ground and as its files are now."""
        self._broadcast.tell(stage="Settling", share=None, stop=None, warnings=[], factor=None, journal=None)
        folder, source = Folder(Path()), driving_source(self._path, self._options)
        with noting_reads() as read:
            self._drive = drive = HandDrive(source)
        about = {"path": self._path, "options": self._options, "files": stamps_of(folder, sorted(read))}
        self._journal = Journal(folder, Heading.model_validate(about | {"scenario": drive.document}))
        self._unkept: list[str] = []
        self._driver, self._scene = StickDriver(drive.model), LiveScene(drive.model, drive.values)
        self._driver.top_speed = self._top_speed or self._driver.top_speed
        self._stick, self._active_at, self._told = Stick(), -math.inf, 0.0
        self._is_paused, self._resets = False, self._resets + 1
        opening = {"drive": {"number": self._resets}, **self._scene.opening()}
        self._broadcast.post(opening | self._scene.frame(drive.values))
        vehicle = drive.model.vehicle
        self._broadcast.tell(
            vehicle=vehicle.name,
            tracks=drive.model.settings.tracks if vehicle.tracks else None,
            top_speed=self._driver.top_speed,
            can_reverse=self._driver.can_reverse,
        )

    def turn(self) -> None:
        """Take one frame when it is due, or else wait for an order."""
        drive, now = self._drive, self._drive.model.time
        if self._stick != Stick():
            self._active_at = now
        if drive.stop or self._is_paused or now > self._active_at + _DOZING:
            stop = drive.stop and {"status": drive.stop.status, "reason": drive.stop.reason}
            stage = "Stopped" if stop else "Paused" if self._is_paused else "Ready"
            self._broadcast.tell(stage=stage, share=None, stop=stop, warnings=self._warnings, factor=None)
            self._obey(None)
            self._keeper.start(self._drive.model.time)
            return
        self._obey(self._keeper.lead(now))
        if drive is self._drive and not self._is_paused and not self._keeper.lead(now):
            self._step()

    def _step(self) -> None:
        drive = self._drive
        drive.go(*self._driver.commands(self._stick, FRAME), FRAME)
        if drive.model.time > LONGEST_RUN - 2:
            drive.stop = Stop("interrupted", drive.model.time, "", "a run cannot be longer than this")
        if abs(drive.values["speed"][0]) > _STANDING:
            self._active_at = drive.model.time
        if len(drive.log) > 1:
            self._keep()
        self._broadcast.post(self._scene.frame(drive.values))
        self._broadcast.tell(stage="Driving")
        if time.perf_counter() > self._told + _TELLING:
            self._told = time.perf_counter()
            self._broadcast.tell(factor=self._keeper.factor(drive.model.time), warnings=self._warnings)

    def _keep(self) -> None:
        """A disk that is full or read-only does not end the drive."""
        try:
            self._journal.note(self._drive.log, self._drive.model.time)
        except (InputError, OSError) as error:
            self._unkept = [f"This drive cannot be kept or saved: {error}."]
        else:
            self._unkept = []
        self._broadcast.tell(journal=None if self._unkept else self._journal.name)

    @property
    def _warnings(self) -> list[str]:
        return self._unkept + self._drive.warnings

    def _obey(self, timeout: float | None) -> None:
        for order in self._broadcast.orders(timeout):
            match order["type"]:
                case "stick":
                    earlier = self._stick
                    self._stick = Stick(order["ahead"], order["left"], order["is_braking"])
                    # Keys that were down at a pause are let go one by one, which must not end it.
                    self._is_paused &= earlier != Stick() or self._stick == Stick()
                case "pages":  # A page that leaves may have had a key down.
                    self._stick = Stick()
                    self._is_paused |= not order["count"] and self._active_at > -math.inf
                case "pause":
                    self._is_paused = order["is_paused"]
                case "top_speed":
                    self._driver.top_speed = self._top_speed = order["speed"]
                    self._broadcast.tell(top_speed=order["speed"])
                case "reset":
                    self._start()
