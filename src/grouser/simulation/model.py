"""A vehicle on a ground as one set of tables, ready to step."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from grouser.driveline.driveline import Chassis, RunningDriveline
from grouser.driveline.fitting import fit_to_vehicle
from grouser.driveline.speed_control import pack_speed_control
from grouser.files.documents import Source
from grouser.ground.ground import GRAVITY, Ground
from grouser.multibody.dynamics import advance_tree, refresh_tree
from grouser.multibody.element_packing import PackedElements
from grouser.multibody.elements import apply_elements
from grouser.multibody.packing import PackedTree
from grouser.numerics.structs import Array, Table
from grouser.simulation.meter import Channel
from grouser.simulation.settings import FASTEST, Settings
from grouser.simulation.soil_gauge import PackedSoilGauge
from grouser.simulation.step import (
    Clock,
    DrivenJoint,
    Errand,
    Gauges,
    Gear,
    Machine,
    refresh_machine,
    run_steps,
)
from grouser.simulation.step_bound import bound_step
from grouser.track.packing import PackedTrack
from grouser.track.stepping import refresh_track, step_track
from grouser.vehicle.footing import footing_of, ground_run
from grouser.vehicle.footprint import footprint_of
from grouser.vehicle.layout import lay_track
from grouser.vehicle.skids import PackedSkid, refresh_skid, step_skid
from grouser.vehicle.vehicle import Vehicle

_SAFETY = 0.9  # of the step bound
_LONGEST_STEP = 5e-4  # s, whatever the bound allows, for accuracy
_SHORTEST_STEP = 1e-7
_COMMON_PERIOD = 0.01  # s; the default step divides it, so that usual control periods are whole steps
_TICK = 1e-3  # s between refreshes, at the default step
_SKID_SPACING = 1.3  # pitches between the contact points of a belly

IDLE = Table(Errand, distance=math.inf)


class Equipment(Protocol):
    """What a trial attaches to the vehicle."""

    gear: dict[str, Any]  # the fields of its `Gear`

    def channels(self) -> Iterator[Channel]: ...


class Model:
    """The vehicle starts as drawn, with its tracks just touching the ground; `chores` makes it ready."""

    def __init__(
        self,
        vehicle: Vehicle,
        ground: Ground,
        settings: Settings,
        driveline: Sequence[Source] = (),
        equipment: Sequence[Callable[["Model"], Equipment]] = (),
    ) -> None:
        self.vehicle, self.ground, self.settings = vehicle, ground, settings
        self.tree = tree = PackedTree(vehicle.assembly.bodies)
        self.elements = PackedElements(vehicle.assembly.elements, tree)
        routes = [lay_track(vehicle, side, tree) for side in vehicle.sides]
        footprint = footprint_of(vehicle)
        self._radius = 2 * math.hypot(max(footprint.ahead, footprint.behind), footprint.aside)  # m, amply
        self.conditions = ground.new_conditions()
        self.tracks = [
            PackedTrack(side.design, route, tree, ground, self.conditions)
            for side, route in zip(vehicle.sides, routes, strict=True)
        ]
        designs = [track.design for track in self.tracks]
        spacing = _SKID_SPACING * designs[0].link.pitch
        shapes = [shape for shape in vehicle.assembly.shapes if shape.spec.contact]
        self.skids = [PackedSkid(shape, spacing, tree, ground, self.conditions) for shape in shapes]
        self.mass = vehicle.mass + sum(len(track.links) * track.design.link.mass for track in self.tracks)
        radii = [design.sprocket.mean_radius for design in designs]
        self.drive = pack_speed_control(
            settings.control, radii, self.mass, self.weight, settings.turning == "one-sided"
        )
        self.driveline: RunningDriveline | None = None
        if driveline:  # speed control still does the chores
            fitted = fit_to_vehicle(driveline, Chassis(self.mass, radii, vehicle.gauge), vehicle.spec.power)
            fitted.check_spin(float(np.linalg.eigvalsh(tree.bodies[0].inertia)[0]))
            self.driveline = RunningDriveline(fitted, self.drive, settings.step_scale)
            self.drive = self.driveline.packed

        self.bound = bound_step(designs, tree, self.elements, self.drive, self.skids)
        if self.bound.step < _SHORTEST_STEP:
            raise vehicle.source.error(
                (),
                f"{self.bound.cause} would need a step of {self.bound.step:.2g} s; check stiffness and mass there",
            )
        self.safe_step = _COMMON_PERIOD / math.ceil(
            _COMMON_PERIOD / min(_SAFETY * self.bound.step, _LONGEST_STEP, self.drive.longest_step)
        )
        self.step = self.safe_step * settings.step_scale
        # A smaller step shortens the tick with it, so that the errors of both shrink together.
        tick_steps = max(1, round(_TICK / max(self.safe_step, self.step)))
        self.clock, self.gauges = Table(Clock, step=self.step, tick_steps=tick_steps), Table(Gauges)
        self.footing = footing_of(vehicle, self.mass)
        lowest = min(track.lowest_point() for track in self.tracks)
        self.centre_height = float(
            tree.bodies[0].centre[2] - lowest
        )  # m above the tracks' underside, as drawn
        self.soil_gauges = [
            PackedSoilGauge(t, *ground_run(vehicle, t.design)) for t in self.tracks if ground.soil
        ]
        self.equipment = [build(self) for build in equipment]
        self.machine = self._wire()
        self.conditions["is_levelled"] = 1
        self.shift(np.array([*-tree.bodies[0].centre[:2], -lowest]))

    @property
    def weight(self) -> float:
        return self.mass * GRAVITY

    @property
    def time(self) -> float:
        return float(self.clock.item("steps") * self.clock.item("step"))

    @property
    def tooth_skips(self) -> int:
        return sum(track.state.item("tooth_skips") for track in self.tracks)

    def advance(self, duration: float, errand: Table[Errand] = IDLE) -> None:
        self.run(round(duration / self.clock.item("step")), errand)

    def run(self, steps: int, errand: Table[Errand] = IDLE) -> None:
        self._load_ground(steps * self.clock.item("step"))
        run_steps(self.machine, errand, steps)
        self.ground.merge_ruts()

    def refresh(self) -> None:
        self._load_ground(0.0)
        refresh_machine(self.machine)

    def shift(self, offset: Array) -> None:
        """Move the whole vehicle. Its probes then ask the ground afresh."""
        if self.ground.soil:
            self.ground.soil.lift(self.conditions)
        self.tree.motions["position"][0] += offset
        self.tree.place()
        for track in self.tracks:
            track.shift(offset)
        for probes in (*(track.probes for track in self.tracks), *(skid.probes for skid in self.skids)):
            probes["reach"] = 0.0
        self.refresh()

    def _load_ground(self, duration: float) -> None:
        """All that the vehicle could reach in that time, even if it fell."""
        if self.ground.layout and self.ground.layout.terrain:
            hull = self.tree.motions
            speed = float(np.linalg.norm(hull["velocity"][0]))
            place = np.zeros((1, 3)) if self.conditions.item("is_levelled") else hull["position"][:1]
            if np.isfinite(place).all() and speed < 2 * FASTEST:
                self.ground.load_near(place, self._radius + (speed + 2 * GRAVITY * duration) * duration)

    def _wire(self) -> Table[Machine]:
        gears = [
            *(
                {"step": step_track.address, "refresh": refresh_track.address, "data": t.table}
                for t in self.tracks
            ),
            *(
                {"step": step_skid.address, "refresh": refresh_skid.address, "data": s.table}
                for s in self.skids
            ),
            *(part.gear for part in self.soil_gauges),
            *(part.gear for part in self.equipment),
        ]
        sprockets = [track.design.wheels[0].body for track in self.tracks]
        drag_area = self.vehicle.spec.hull.drag_coefficient * self.vehicle.frontal_area
        return Table(
            Machine,
            clock=self.clock,
            tree=self.tree.table,
            advance_tree=advance_tree.address,
            refresh_tree=refresh_tree.address,
            elements=self.elements.table,
            apply_elements=apply_elements.address,
            drive=self.drive.drive,
            driven_joints=Table(DrivenJoint, len(sprockets), body=sprockets),
            gears=Table.of(Gear, gears),
            conditions=self.conditions,
            drag=0.5 * self.settings.air_density * drag_area,
            to_level=self.ground.to_level.T,
            gauges=self.gauges,
        )
