"""A vehicle that the user's own loop steps."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from grouser.contact.collisions import ContactEvent
from grouser.contact.sight import RutSight, surface_at
from grouser.control.checking import check_steering
from grouser.control.commands import COMMANDS, check_direction, read_commands, read_duration, read_speed
from grouser.control.external_load import ExternalLoad, LoadAxes, read_loads
from grouser.control.joints import describe_joints
from grouser.control.yaw_rate import YawRateControl
from grouser.engine.contacts import contact_events
from grouser.engine.initialisation import prepare
from grouser.engine.model import Equipment, Model
from grouser.engine.setup import SETUP_KEYS, Request, Setup, keyword_overrides, read_setup
from grouser.engine.stepper import Stepper
from grouser.engine.stops import Stop
from grouser.files.cautions import collecting
from grouser.files.documents import Source
from grouser.files.specs import refuse_unknown_keys
from grouser.ground.soil.regions import pack_regions, soils_at
from grouser.numerics.records import named_state_tables
from grouser.numerics.structs import Array
from grouser.recording.accelerometers import Accelerometers
from grouser.recording.channels import vehicle_meter
from grouser.recording.fatigue.keys import refuse_outside_runs
from grouser.recording.hull_state import hull_state, is_z_down, z_down
from grouser.recording.sensors.sensed import SensedVehicles
from grouser.simulation.arrays import Coordinates, of_one, surveyed
from grouser.state.migrations import STATE
from grouser.state.snapshots import (
    Origin,
    Snapshot,
    origin_of,
    prefixed,
    records_of,
    request_as_made,
    restore_snapshot,
    take_snapshot,
)
from grouser.state.totals import Totals

log = logging.getLogger("grouser")

_KIND = "simulation"
LOOP_EQUIPMENT = (YawRateControl, Accelerometers)  # of any vehicle that a user's own loop steps


class Stopped(RuntimeError):
    """The vehicle cannot go on. `status`, `time` and `part` say why, when and where."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(str(stop))
        self.status, self.time, self.part = stop.status, stop.time, stop.part


class Simulation:
    """One vehicle. It takes the keywords of `grouser.run` that set a run up, and `speed`, at which it starts.

    It is settled when made, and its time starts at 0. `external_load` lets `step` load the hull, and names the axes of
    that load: those of the "start" frame or of the "hull".
    """

    _setup: Setup | None = None  # a trial's simulation is given its model, and is never restored

    def __init__(
        self,
        vehicle: str | Path | dict[str, Any],
        *,
        speed: float | str = 0.0,
        external_load: LoadAxes | None = None,
        **options: Any,
    ) -> None:
        request = Request(Source("grouser.Simulation", {})).changed(
            keyword_overrides({"vehicle": vehicle, **options})
        )
        with request.source.blamed():
            refuse_outside_runs(request.source.data)
            refuse_unknown_keys(request.source.data, list(SETUP_KEYS))
        self._build(request, read_speed("speed", speed), external_load)

    def _build(self, request: Request, start_speed: float, load_axes: LoadAxes | None) -> None:
        equipment: list[Callable[[Model], Equipment]] = [*LOOP_EQUIPMENT]
        arguments: dict[str, Any] = {"speed": start_speed}
        if load_axes is not None:
            equipment.append(partial(ExternalLoad, axes=load_axes))
            arguments["external_load"] = load_axes
        with collecting() as raised:
            setup = read_setup(request)
            with request.source.blamed():
                check_steering(setup.vehicle, request.source.data)
            model = Model(setup.vehicle, setup.ground, setup.settings, setup.driveline, equipment)
            self._blank = records_of(named_state_tables(model.compiled))
            check_direction(model, start_speed)
            preparation = prepare(model, start_speed)
        standing = raised + preparation.warnings
        for warning in standing:
            log.warning("%s", warning)
        if preparation.stop:
            raise Stopped(preparation.stop)
        stepper = Stepper(model, vehicle_meter(model))
        stepper.start()
        self._setup = setup
        self._start_speed, self._load_axes = start_speed, load_axes
        self._begin(stepper, origin_of(setup, **arguments), standing)

    def _begin(self, stepper: Stepper, origin: Origin, standing: list[str]) -> None:
        """`standing` are the warnings of the set-up, which no restoring takes back."""
        self._stepper, self._model, self._meter = stepper, stepper.model, stepper.meter
        self._origin = origin
        self._standing = standing
        self._totals = Totals(self._meter, self._meter.from_start, stepper.audit.state)
        self._channels = self._meter.since(self._meter.raw(), 0.0)
        self._asked_time = 0.0
        self._stop: Stop | None = None
        self._channels |= self._first_rates()
        self._scanner = None
        if self._model.sensors and self._model.sensors.scans:
            from grouser.recording.sensors.scanning import Scanner  # most vehicles have no scans

            self._scanner = Scanner(SensedVehicles(self._model))
            self._scan()

    def _scan(self) -> None:
        if self._scanner:
            with collecting(self._standing):  # terrain is read as far as the rays go
                self._scanner.scan(self._model.ground)

    @property
    def time(self) -> float:
        """The time in seconds, which is within half an inner step of the sum of the steps asked for."""
        return self._model.time

    @property
    def tooth_skips(self) -> int:
        return self._model.tooth_skips

    @property
    def warnings(self) -> list[str]:
        """All that a run would warn of so far, and whether the vehicle has been stuck or has stopped."""
        return list(dict.fromkeys(self._standing + self._stepper.audit.loop_warnings(self._stop)))

    @property
    def notes(self) -> list[str]:
        """Which of the soil's values are estimated. Unlike a warning, that casts no doubt on the run."""
        return self._model.ground.notes

    @property
    def contacts(self) -> list[ContactEvent]:
        """Each time that a part has met a wall or an obstacle so far, in the order in which they began."""
        return contact_events(self._model)

    @property
    def joints(self) -> dict[str, dict[str, Any]]:
        """The driven joints by name, each with its `unit` and the `lower` and `upper` positions of any stops."""
        return describe_joints(self._model)

    @property
    def channels(self) -> dict[str, Any]:
        """Every channel after the last `step`: floats, and arrays for those per link, wheel or joint.

        Forces and rates are means over that step, or before the first, over the coming 10 ms.
        """
        values = {
            name: value[0] if value.ndim > 1 else float(value[0]) for name, value in self._channels.items()
        }
        return {"time": self.time, **values}

    def state(self, frame: Literal["z-up", "z-down"] = "z-up") -> dict[str, Any]:
        """The hull's pose and velocity at this moment, as `World.state` gives them for one vehicle."""
        state = hull_state(self._model) | {"is_stopped": np.array([self._stop is not None])}
        return of_one(z_down(state) if is_z_down(frame) else state)

    def ground(self, x: Coordinates, y: Coordinates) -> dict[str, Any]:
        """`height` and `normal` of the surface without ruts, `soil` and `rut_depth`, in the shape of x and y."""
        with collecting(self._standing):
            return surveyed(x, y, self._survey)

    def _survey(self, places: Array) -> dict[str, Array]:
        ground = self._model.ground
        assert ground.soils
        height, normal, ungraded = surface_at(ground, places)
        names = np.array([soil.name for soil in ground.soils.soils])
        soils = names[soils_at(pack_regions(ground.soils.polygons, ground.classes), ungraded)]
        depths = RutSight(ground.soil).depths(ungraded) if ground.soil else np.zeros(len(places))
        return {"height": height, "normal": normal, "soil": soils, "rut_depth": depths}

    def sensors(self) -> dict[str, dict[str, Any]]:
        """By name, the last sample of each of the vehicle's sensors."""
        from grouser.recording.sensors.readings import read_sensors  # most vehicles have none

        found = read_sensors(SensedVehicles(self._model), np.zeros(1, int))
        return {name: of_one(reading) for name, reading in found.items()}

    def step(
        self,
        duration: float | str,
        *,
        speed: float | str | None = None,
        delta_v: float | str | None = None,
        yaw_rate: float | str | None = None,
        track_speed_left: float | str | None = None,
        track_speed_right: float | str | None = None,
        coast: bool | None = None,
        throttle: float | str | None = None,
        clutch: float | str | None = None,
        gear: int | str | None = None,
        brake: float | str | None = None,
        steering: float | str | None = None,
        low_range: bool | str | None = None,
        joint_position: Mapping[str, float | str] | None = None,
        joint_speed: Mapping[str, float | str] | None = None,
        external_force: Sequence[float | str] | Array | None = None,
        external_torque: Sequence[float | str] | Array | None = None,
    ) -> dict[str, Any]:
        """Advance, and return `channels`. A command that is left out keeps its last value.

        `yaw_rate` steers by feedback until the hull turns at that rate. The two track speeds go together, in place
        of `speed` and `delta_v`.

        Without a driveline, `throttle` and `brake` give torque directly, `gear` is 1, N or R, and there is no `clutch`
        or `low_range`. "auto" gives a control back to the driver, as `speed` does the throttle and the brake, and
        `delta_v` the steering.

        `joint_position` and `joint_speed` command the driven `joints` by name. A speed beside a position is that at
        which the joint goes there.

        `external_force` and `external_torque` act on the hull's centre of gravity, each as x, y and z.

        Raises `Stopped` if the vehicle derails, overturns, leaves the terrain or diverges.
        """
        seconds = read_duration(duration)
        speeds = (speed, delta_v, yaw_rate, track_speed_left, track_speed_right)
        controls = (throttle, clutch, gear, brake, steering, low_range)
        model = self._model
        orders = read_commands(
            model, dict(zip(COMMANDS, (*speeds, coast, *controls, joint_position, joint_speed), strict=True))
        )
        loads = read_loads(model, external_force, external_torque)
        if self._stop:
            raise Stopped(self._stop)
        orders.give(model)
        for table, field, load in loads:
            table[field] = load
        earlier, start = self._meter.raw(), model.time
        self._asked_time += seconds
        with collecting(self._standing):  # terrain is read as the vehicle nears it
            while not self._stop and round((self._asked_time - model.time) / model.step) > 0:
                self._stop = self._run_chunk(self._asked_time - model.time)
        if model.time > start:
            self._stepper.refresh()
            self._channels = self._meter.between(earlier, self._read_meter(), model.time - start)
            self._stop = self._stop or self._stepper.find_stop()
            self._scan()
        if self._stop:
            raise Stopped(self._stop)
        return self.channels

    def _run_chunk(self, seconds: float) -> Stop | None:
        return self._stepper.advance(seconds)

    def _read_meter(self) -> Array:
        row = self._meter.raw()
        self._meter.clear_peaks()
        return row

    def _first_rates(self) -> dict[str, Array]:
        """Forces and rates are means over time, so those at time zero come from a moment that is then undone."""
        start, sampled = self.snapshot(), self._meter.spans["sampled"]
        earlier, row, duration = self._stepper.first_moment()
        restore_snapshot(self._model, start, _KIND, self._origin, start.within(STATE))
        row[sampled] = earlier[sampled]
        return self._meter.between(earlier, row, duration)

    def snapshot(self) -> Snapshot:
        meter = self._meter
        facts = {
            "asked_time": self._asked_time,
            "stop": self._stop and asdict(self._stop),
            "layout": self._totals.layout,
        }
        arrays = {
            **prefixed("channels/", {name: value.copy() for name, value in self._channels.items()}),
            **prefixed("totals/", self._totals.of(meter.raw()[None, meter.spans["sampled"]] - meter.zeros)),
            "zeros": meter.zeros.copy(),
            "audit": self._stepper.audit.save(),
        }
        edition = self._setup.edition if self._setup else {}
        return take_snapshot(self._model, _KIND, self._origin, facts, arrays, edition)

    def restore(self, snapshot: Snapshot) -> None:
        """The simulation then repeats, bit for bit, what it did after the snapshot was taken.

        If the library has changed since then, it goes on with the entries as they were, and says so in `warnings`.
        """
        assert self._setup
        if request := request_as_made(snapshot, _KIND, self._setup.request, self._setup.edition):
            rebuilt = Simulation.__new__(Simulation)  # so that a refusal leaves this one as it is
            rebuilt._build(request, self._start_speed, self._load_axes)
            rebuilt._restore(snapshot)
            vars(self).update(vars(rebuilt))
        else:
            self._restore(snapshot)

    def _restore(self, snapshot: Snapshot) -> None:
        restore_snapshot(self._model, snapshot, _KIND, self._origin, self._blank)
        self._asked_time, stop = snapshot.facts["asked_time"], snapshot.facts["stop"]
        self._stop = Stop(**stop) if stop else None
        channels = {name: value.copy() for name, value in snapshot.within("channels/").items()}
        if snapshot.facts.get("layout") == self._totals.layout:
            self._meter.zeros = snapshot.arrays["zeros"].copy()
            self._stepper.audit.restore(snapshot.arrays["audit"])
            self._channels = channels
            return
        # Another release saved it, with other channels. In format 1 the last channels stand for the totals, unless
        # the last step was cut short.
        is_current = abs(self._asked_time - self.time) < self._model.step
        if totals := snapshot.within("totals/") or (channels if is_current else {}):
            sampled = self._meter.raw()[None, self._meter.spans["sampled"]]
            self._meter.zeros = self._totals.zeros_for(sampled, totals)[0]
        self._stepper.audit.start(self.time)
        fresh = self._meter.since(self._meter.raw(), 0.0) if self._stop else self._first_rates()
        self._channels = {name: channels.get(name, value) for name, value in fresh.items()}
