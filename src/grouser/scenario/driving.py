"""A drive by hand, and the scenario that repeats it.

The drive is the trial `steer` with its commands given as it goes. It takes the same steps as a run of its log, so
that run follows it bit for bit on one machine and version.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from grouser.control.yaw_rate import turn_of
from grouser.engine.setup import SETUP_KEYS
from grouser.engine.stepper import Stepper
from grouser.engine.stops import Stop
from grouser.files import library
from grouser.files.cautions import collecting
from grouser.files.documents import Source, parse_key, read_document
from grouser.files.errors import InputError
from grouser.files.xml import is_xml
from grouser.numerics.structs import Array
from grouser.recording.channels import vehicle_meter
from grouser.scenario.scenario import FORMAT, read_scenario, request_of

# A command is logged again after so many s, so that a held one is not taken for a gap in the log.
_REMINDER = 0.5


def driving_source(subject: str, changes: Mapping[str, Any]) -> Source:
    """The keys that set a drive up: those of a scenario without its trial, or else a vehicle on level ground.

    `subject` is a file or a name in the library. `changes` replace top-level keys.
    """
    is_file = library.is_file_name(subject)
    path = Path(subject) if is_file else library.entries("scenarios").get(subject)
    source = read_document(path) if path and not is_xml(path) else Source(subject, {})
    folder = Path(subject).parent
    if not source.data.keys() & {"trial", "vehicle"}:
        return Source(subject, {"vehicle": Path(subject).name, **changes}, folder)
    data = {key: value for key, value in source.data.items() if key in SETUP_KEYS}
    own = source.data.get("set", {})
    if isinstance(own, dict):
        own = {key: value for key, value in own.items() if parse_key(key)[0] in {*SETUP_KEYS} - {*changes}}
    if source.data.get("trial") == "route" and "ground" not in changes:
        setup = read_scenario(request_of(source, [])).setup
        layout, soils = setup.ground.layout, setup.ground.soils
        # Obstacles and soil regions count from the ground's own start, so that start must stay if there are any.
        if layout and soils and not (layout.obstacles or soils.polygons):
            own |= {f"ground.{key}": value for key, value in layout.start_keys().items()}
    return replace(source, data=data | dict(changes) | ({"set": own} if own else {}), folder=folder)


class HandDrive:
    """A vehicle that has settled at rest. `source` is as `driving_source` gives it.

    `document`, in the source's folder, repeats the drive once it has `log` as its `commands`, and a `duration`.
    """

    def __init__(self, source: Source) -> None:
        self.document = {"format": FORMAT, "trial": "steer", "ends_when_stuck": False} | source.data
        standing = replace(source, data=self.document | {"speed": 0.0, "yaw_rate": 0.0})
        scenario = read_scenario(request_of(standing, []))
        trial = scenario.trial
        with collecting(list(scenario.warnings)) as self._warnings, scenario.source.blamed():
            self.model = model = trial.new_model(scenario.setup)
            self._meter = vehicle_meter(model)
            preparation = trial.prepare(model, trial.plan(), lambda: None)
        self._warnings += preparation.warnings
        self.stop: Stop | None = preparation.stop
        model.fit_tick(trial.sample_rate)
        self._stepper = Stepper(model, self._meter)
        self._stepper.start()
        self._turn = turn_of(model)
        self._turn["is_held"], model.drive.commands["is_coasting"] = 1, 0
        self.log = [(0.0, 0.0, 0.0)]  # each command: its time, its speed and its rate of turn
        self.values: dict[str, Array] = self._meter.since(self._meter.raw(), 0.0)
        self.go(0.0, 0.0, 0.02)  # A run starts at its log's first speed, and forces are means over some time.

    def go(self, speed: float, yaw_rate: float, seconds: float) -> None:
        """Advance by the whole ticks that fit into the time, unless it has stopped. `values` are their means."""
        if self.stop:
            return
        model, start = self.model, self.model.time
        if (speed, yaw_rate) != self.log[-1][1:] or (
            start > self.log[-1][0] + _REMINDER and (speed or yaw_rate)
        ):
            self.log.append((start, speed, yaw_rate))
        model.drive.commands["speed"], self._turn["rate"] = speed, yaw_rate
        tick, earlier = int(model.clock.item("tick_steps")), self._meter.raw()
        try:
            with collecting(self._warnings):  # Terrain is read as the vehicle nears it.
                self._stepper.run(max(1, math.floor(seconds / model.step / tick)) * tick)
            self.stop = self._stepper.find_stop()
        except InputError as failure:
            self.stop = Stop("failed", model.time, "ground", str(failure))
        if model.time > start:
            self.values = self._meter.since(earlier, model.time - start)

    @property
    def warnings(self) -> list[str]:
        audit = self._stepper.audit
        stuck = [f"The vehicle was {audit.stuck}."] if audit.stuck else []
        return list(dict.fromkeys(self._warnings + audit.warnings() + stuck))
