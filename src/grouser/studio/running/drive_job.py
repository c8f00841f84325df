"""The job of a drive, which keeps a vehicle to the clock under the controls of a page."""

import math
import time
from pathlib import Path
from typing import Any

import tomli_w

from grouser.control.stick import Stick, StickDriver
from grouser.engine.settings import LONGEST_RUN
from grouser.engine.stops import Stop
from grouser.files.errors import InputError
from grouser.results.live.frames import LiveScene
from grouser.scenario.driving import HandDrive, driving_source
from grouser.studio.jobs.worker import JobLine
from grouser.studio.running.broadcast import FRAME, Broadcast, Timekeeper, noting_compiles
from grouser.studio.running.request import as_argument, command_line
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
        self._broadcast.tell(stage="Settling", share=None, stop=None, warnings=[], factor=None, saved=None)
        self._source = driving_source(self._path, self._options)
        self._drive = drive = HandDrive(self._source)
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
            self._broadcast.tell(stage=stage, share=None, stop=stop, warnings=drive.warnings, factor=None)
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
        self._broadcast.post(self._scene.frame(drive.values))
        self._broadcast.tell(stage="Driving")
        if time.perf_counter() > self._told + _TELLING:
            self._told = time.perf_counter()
            self._broadcast.tell(factor=self._keeper.factor(drive.model.time), warnings=drive.warnings)

    def _obey(self, timeout: float | None) -> None:
        for order in self._broadcast.orders(timeout):
            match order["type"]:
                case "stick":
                    self._stick = Stick(order["ahead"], order["left"], order["is_braking"])
                    self._is_paused &= self._stick == Stick()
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
                case "save":
                    self._broadcast.tell(saved={"ticket": order["ticket"], **self._save(order["name"])})

    def _save(self, name: str) -> dict[str, Any]:
        """Write the scenario and its log beside the file that is driven. Neither replaces a file."""
        folder, stem = Folder(Path()), name.removesuffix(".toml")
        scenario, log = ((self._source.folder / f"{stem}{suffix}").as_posix() for suffix in (".toml", ".csv"))
        try:
            if not stem.strip(". ") or set(stem) & set("/\\#") or stem[0] in ".~":
                raise InputError("give a plain name, without a folder, a leading dot or #")
            if not self._drive.model.time:
                raise InputError("the vehicle has not been driven, so there is nothing to repeat")
            if taken := [path for path in (scenario, log) if folder.digest(path)]:
                raise InputError(f"{taken[0]} exists already; choose another name")
            command = command_line("run", as_argument(scenario))
            heading = f"# A drive by hand, with its commands in {stem}.csv.\n#     {command}\n"
            folder.save(log, self._drive.log_text().encode(), None)
            folder.save(
                scenario, (heading + tomli_w.dumps(self._drive.scenario(f"{stem}.csv"))).encode(), None
            )
        except InputError as error:
            return {"error": str(error)}
        return {"path": scenario, "command": command, "time": self._drive.model.time}
